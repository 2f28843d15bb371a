"""Scalable Asymmetric Discrete Cross-Modal Hashing, BATCH (Wang et al., IEEE TKDE 2021).

K_1 and K_2 are the views' kernel features, K_0 is the label matrix Y, and G is Y with rows of length 1:

    min  |b G G' - B V'|^2 + omega |B - V|^2 + sum_t eta_t |K_t - V U_t|^2,     V' V = n I, V' 1 = 0

eta_0 is the parameter `eta_labels`. G G' is never formed. The hash functions are ridge regressions from the
kernel features onto B.

The data can leave some directions of V undetermined. Unlike the authors' code, this version makes those
directions orthogonal to the others and to the constant vector, so that the constraints hold exactly.

An item is described by its similarities to the anchors. An item at the distance d from an anchor has the
similarity exp(-d² / (2 × `width` × m)), where m is the mean squared distance from an example to an anchor.
The authors use a `width` of 1.
"""

from typing import Any

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.method import Model, OneAtATime
from hashbench.hashing.numerics.kernels import kernel_views
from hashbench.hashing.numerics.linalg import grams, ridge_solver, signs
from hashbench.hashing.numerics.regression import ridge
from hashbench.hashing.numerics.supervision import label_flags, orthogonal_codes, random_signs, unit_rows


class BATCH(FilledMethod):
    """Scalable Asymmetric Discrete Cross-Modal Hashing.

    BATCH learns one code for each example from its labels and both its modalities, and then learns nonlinear
    hash functions that predict the code.

    It was published by Wang et al. in IEEE Transactions on Knowledge and Data Engineering in 2021.

    This version follows the authors' released code, apart from some numerical details.
    """

    citation = """@article{wang2021batch, author={Yongxin Wang and Xin Luo and Liqiang Nie and Jingkuan Song
        and Wei Zhang and Xin-Shun Xu}, title={{BATCH}: A Scalable Asymmetric Discrete Cross-Modal Hashing},
        journal={IEEE Transactions on Knowledge and Data Engineering}, volume={33}, number={11},
        pages={3507--3519}, year={2021}}"""
    pace = Pace(digits_seconds=0.13, nus_wide_seconds=20)
    supervised = True
    skips_unlabelled = True
    drops_constant_columns = True
    grid = OneAtATime(
        {
            "gamma": [1e-5, 1e-4, 0.001, 0.01, 0.1, 1, 10],
            "width": [0.06, 0.125, 0.25, 0.5, 1, 2, 4],
            "omega": [0.01, 100],
        }
    )

    eta_labels: float = Field(0.9, ge=0)
    """BATCH learns a vector of real numbers alongside each example's binary code. This is the weight of the
    error in rebuilding the example's labels from that vector."""
    eta_1: float = Field(0.05, ge=0)
    """The weight of the error in rebuilding an example's first modality from its vector of real numbers."""
    eta_2: float = Field(0.05, ge=0)
    """The weight of the error in rebuilding an example's second modality from its vector of real numbers."""
    omega: float = Field(0.01, ge=0)
    """How close each example's binary code must be to its vector of real numbers."""
    gamma: float = Field(0.01, gt=0)
    """The ridge penalty of the regressions that give the hash functions."""
    anchors_1: int = Field(500, ge=2, le=10_000)
    """The largest number of examples that serve as anchors for the first modality."""
    anchors_2: int = Field(1000, ge=2, le=10_000)
    """The largest number of examples that serve as anchors for the second modality."""
    width: float = Field(1.0, ge=0.01, le=100)
    """How slowly an item's similarity to an anchor falls as the two get farther apart."""
    rounds: int = Field(6, ge=1)
    """The number of training rounds."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        kernels, features = train.shared(kernel_views, (self.anchors_1, self.anchors_2), self.width, seed)
        etas = self.eta_labels, self.eta_1, self.eta_2
        B = features.shared(learn_codes, etas, self.omega, self.rounds, bits, seed)

        KK = features.shared(grams)
        steps: list[Any] = []
        for t, K in enumerate(features.views):
            W = ridge_solver(KK[t], self.gamma)(K.T @ B)
            steps.append([kernels[t], Linear(W)])
        return Model(B, HashFunctions(steps))

    def working_columns(self, bits: int) -> int:
        return 2 * bits + (self.anchors_1 + self.anchors_2) // 8


def learn_codes(
    features: TrainingSet, etas: tuple[float, ...], omega: float, rounds: int, bits: int, seed: int
) -> np.ndarray:
    """Learn the codes B. `etas` weigh the labels, and then each view's kernel features."""
    rng = stream(seed, "codes")
    Y = label_flags(features)
    G = unit_rows(Y)
    terms: list[tuple[float, Any]] = list(zip(etas, [Y, *features.views], strict=True))

    B = random_signs(rng, features.size, bits)
    V = rng.standard_normal((features.size, bits))
    for _ in range(rounds):
        # Each basis U_t is the ridge regression of K_t on V, and V needs only sum_t eta_t K_t U_t'.
        KU = sum(eta * (K @ ridge(V, K, 1e-3).T) for eta, K in terms)
        V = orthogonal_codes(G @ (bits * (G.T @ B)) + omega * B + KU, 1e-6, rng)
        B = signs(G @ (bits * (G.T @ V)) + omega * V).astype(np.float64)
    return B
