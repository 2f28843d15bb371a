"""Latent Semantic Sparse Hashing (Zhou, Ding and Guo, SIGIR 2014).

X_1 holds the images on their principal axes, and the rows of both views have length 1. S holds sparse
codes on a dictionary D, and V is the text's latent factor:

    min  |X_1 - S D|^2 + 2 sum_i rho_i |s_i|_1 + lambda |V - S R|^2 + mu |X_2 - V U|^2

Every row of D, R and U has length at most 1. As in the authors' code, the lasso takes a fixed number of
steps, and each image has its own strength of penalty, rho_i = rho max_j |x_i d_j'|. That is the parameter
`rho` times the largest absolute inner product between the image and a row of D.

Two solvers differ from those of the released code:

- The lasso uses one step size, which is small enough to converge for every image. The released code searches
  for a step size for each image.
- D, R and U are each fitted by five sweeps over their rows. The released code solves the dual problem.

The default of `sample` is the same as in one copy of the released code.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse import diags_array

from hashbench.baselines.filling import FilledMethod
from hashbench.core.saveable import saveable
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks, mix
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.layers import UnitRows
from hashbench.hashing.method import Model
from hashbench.hashing.numerics.dictionary import update_atoms
from hashbench.hashing.numerics.linalg import moment, ridge_solver, spectrum

_LASSO_STEPS = 30
_SWEEPS = 5


@saveable("proximal lasso")
@dataclass(frozen=True)
class ProximalLasso:
    """Accelerated proximal steps from 0 on |x - s D|^2 / 2 + rho_i |s|_1 (Beck and Teboulle, 2009)."""

    D: np.ndarray
    rho: float
    step: float

    @classmethod
    def on(cls, D: np.ndarray, rho: float) -> "ProximalLasso":
        """Make the lasso on the dictionary D, with the longest step that is safe for every row."""
        largest_eigenvalue = max(float(np.linalg.eigvalsh(D.T @ D)[-1]), 1e-12)
        return cls(D.astype(np.float32), rho, 1 / largest_eigenvalue)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        codes = np.empty((len(X), len(self.D)), np.float32)
        scaled_atoms = np.float32(self.step) * self.D.T
        for rows in blocks(len(X), 128):
            x = X[rows].astype(np.float32)
            threshold = np.float32(self.rho) * np.abs(x @ scaled_atoms).max(axis=1, keepdims=True)
            s = np.zeros((len(x), len(self.D)), np.float32)
            ahead = s
            t = 1.0
            for _ in range(_LASSO_STEPS):
                # Take a gradient step from the point `ahead`, and apply the soft threshold.
                next_s = (x - ahead @ self.D) @ scaled_atoms
                next_s += ahead
                next_s -= np.minimum(np.maximum(next_s, -threshold), threshold)
                # The next step starts a little further along the direction in which s moved.
                next_t = (1 + (1 + 4 * t**2) ** 0.5) / 2
                ahead = next_s + np.float32((t - 1) / next_t) * (next_s - s)
                s = next_s
                t = next_t
            codes[rows] = s
        return codes


class LSSH(FilledMethod):
    """Latent Semantic Sparse Hashing.

    LSSH describes each image by a few learned patterns, and each text by its weights on hidden topics. It
    learns to map the patterns to the topics, and the signs of the topics' weights are the bits.

    It was published by Zhou, Ding and Guo at SIGIR 2014.

    This version follows third parties' copies of the released code, apart from some numerical details.
    """

    citation = """@inproceedings{zhou2014latent, author={Jile Zhou and Guiguang Ding and Yuchen Guo},
        title={Latent Semantic Sparse Hashing for Cross-Modal Similarity Search}, booktitle={ACM SIGIR
        Conference on Research and Development in Information Retrieval}, year={2014}}"""
    pace = Pace(digits_seconds=4.5, nus_wide_seconds=60)
    factorises_wide_views = False
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {"mu": [0.05, 0.5, 2, 8], "rho": [0.2, 0.5], "lambda": [0.2, 1]}

    mu: float = Field(0.5, gt=0)
    """The weight of the error in rebuilding the texts from their topics."""
    rho: float = Field(0.2, gt=0, lt=1)
    """How strongly an image is penalised for using many patterns. A higher value gives fewer patterns."""
    lambda_: float = Field(1.0, gt=0, alias="lambda")
    """How closely an image's mixture of patterns must predict the topics of its text."""
    atoms: int = Field(512, ge=1, le=4096)
    """The number of learned image patterns, which are also called atoms."""
    axes: int = Field(64, ge=1)
    """How many principal components of the images are kept."""
    sample: int = Field(5000, ge=10)
    """The largest number of examples that are used for training. The others are hashed afterwards."""
    rounds: int = Field(20, ge=1)
    """The number of training rounds."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        images, texts = train.views
        _, principal_axes = spectrum(images.T @ images)
        to_axes = Linear(principal_axes[:, : self.axes])
        all_X1 = UnitRows()(to_axes(images))
        all_X2 = _unit_rows(texts)
        rng = stream(seed, "dictionary")
        rows = np.sort(rng.permutation(train.size)[: self.sample])
        X1 = all_X1[rows]
        X2 = all_X2[rows]
        c = self.lambda_ / self.mu
        root = self.lambda_**0.5

        D = rng.standard_normal((self.atoms, max(X1.shape[1], 1)))
        R = rng.standard_normal((self.atoms, bits))
        U = rng.standard_normal((bits, X2.shape[1]))
        S = ProximalLasso.on(D, self.rho)(X1)
        for _ in range(self.rounds):
            V = _latent(X2, S @ R.astype(np.float32), U, c)
            _bounded_fit(U, V.T @ V, (X2.T @ V).T)
            # The two squares that hold S are one square, of [X_1, root V] - S [D, root R].
            joint_lasso = ProximalLasso.on(np.hstack([D, root * R]), self.rho)
            S = joint_lasso(np.hstack([X1, root * V]))
            SS = moment(S, S)
            _bounded_fit(D, SS, moment(S, X1))
            _bounded_fit(R, SS, moment(S, V.astype(np.float32)))

        coder = ProximalLasso.on(D, self.rho)
        to_bits = Linear(R)
        predicted = np.vstack([to_bits(coder(all_X1[block])) for block in blocks(train.size)])
        from_text = Linear(ridge_solver(U @ U.T, c)(U).T)
        steps: list[Any] = [[to_axes, UnitRows(), coder, to_bits], [from_text]]
        return Model(_latent(all_X2, predicted, U, c), HashFunctions(steps))


def _unit_rows(X: View) -> View:
    lengths = np.sqrt(X.squared_norms)
    return mix(diags_array(1 / np.where(lengths > 0, lengths, 1)), X)


def _latent(X2: View, SR: np.ndarray, U: np.ndarray, c: float) -> np.ndarray:
    """Solve for the text's factor: V = (X_2 U' + c S R) (U U' + c I)^-1, where c = lambda / mu."""
    return ridge_solver(U @ U.T, c)((X2 @ U.T + c * SR).T).T


def _bounded_fit(D: np.ndarray, AA: np.ndarray, AT: np.ndarray) -> None:
    """Move D toward the minimum of |T - A D|^2 with rows of length at most 1, given A' A and A' T.

    A row of D that A never uses is set to 0.
    """
    D[np.diag(AA) == 0] = 0
    for _ in range(_SWEEPS):
        update_atoms(D, AA, AT)
