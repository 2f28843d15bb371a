"""Discrete Latent Factor Hashing (Jiang and Li, IEEE TIP 2019).

The codes U of the images and V of the texts come from the labels alone. S_ij is 1 if examples i and j
share a label, and T = (lambda / b) U V':

    max  sum_ij S_ij T_ij - log(1 + exp(T_ij)),     U and V of -1 and +1

Each round looks at b random columns of S, and sets one bit at a time. The hash functions are ridge
regressions onto the codes. Images search V, and texts search U.
"""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy.special import expit

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import blocks
from hashbench.hashing.method import Model, SeparateCodes, linear_model
from hashbench.hashing.numerics.regression import projector
from hashbench.hashing.numerics.supervision import label_flags, random_signs


class DLFH(FilledMethod):
    """Supervised. One code for each modality, from the likelihood of the labels' similarity."""

    supervised = True
    separate_codes = True
    drops_constant_columns = True
    tunes_at_full_size = True
    grid: ClassVar[dict[str, list[Any]]] = {"lambda": [2, 4, 8, 16], "gamma": [1e-6, 0.1, 1, 10]}

    lambda_: float = Field(8.0, gt=0, le=1000, alias="lambda")
    """The largest log-odds that two codes can give."""
    gamma: float = Field(1e-6, ge=0)
    """The ridge of the hash functions."""
    rounds: int = Field(30, ge=1)
    """The number of rounds."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        codes = train.shared(latent_factors, self.lambda_, self.rounds, bits, seed)
        W = [projector(train, t, absolute=self.gamma)(codes[t]) for t in (0, 1)]
        return linear_model(SeparateCodes(codes), W)


def latent_factors(train: TrainingSet, lam: float, rounds: int, bits: int, seed: int) -> list[np.ndarray]:
    Y, rng = label_flags(train).astype(np.float32), stream(seed, "codes")
    U, V = (random_signs(rng, train.size, bits).astype(np.float32) for _ in range(2))
    for _ in range(rounds):
        J = rng.choice(train.size, min(bits, train.size), replace=False)
        S = Y @ Y[J].T > 0
        update_bits(U, V[J], S, lam)
        update_bits(V, U[J], S, lam)
    return [U, V]


def update_bits(U: np.ndarray, VJ: np.ndarray, S: np.ndarray, lam: float) -> None:
    """For each bit j in turn: U_j = sign((lambda/b) (S - sigmoid(T)) V_j + m lambda^2 / (4 b^2) U_j).

    A row of T changes only when one of that row's bits flips, so only such rows are computed again.
    """
    m, bits = VJ.shape
    scale = np.float32(lam / bits)
    for rows in blocks(len(U), 2048):
        codes, similar = U[rows], S[rows]
        products = codes @ VJ.T
        residual = similar - expit(scale * products)
        for j, v in enumerate(np.ascontiguousarray(VJ.T)):
            is_set = residual @ v + m * scale / 4 * codes[:, j] >= 0
            flipped = np.flatnonzero(is_set != (codes[:, j] > 0))
            codes[flipped, j] *= -1
            products[flipped] += 2 * codes[flipped, j, None] * v
            residual[flipped] = similar[flipped] - expit(scale * products[flipped])
