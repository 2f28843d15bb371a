"""Latent Semantic Sparse Hashing (Zhou, Ding and Guo, SIGIR 2014).

X_1 holds the images on their principal axes, and the rows of both views have length 1. S holds sparse
codes on a dictionary D, and V is the text's latent factor:

    min  |X_1 - S D|^2 + 2 sum_i rho_i |s_i|_1 + lambda |V - S R|^2 + mu |X_2 - V U|^2

Every row of D, R and U has length at most 1. As in the authors' code, rho_i = rho max_j |x_i d_j'|, and the
lasso takes a fixed number of steps.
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
        """With the longest step that is safe for every row."""
        return cls(D.astype(np.float32), rho, 1 / max(float(np.linalg.eigvalsh(D.T @ D)[-1]), 1e-12))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        codes, pull = np.empty((len(X), len(self.D)), np.float32), np.float32(self.step) * self.D.T
        for rows in blocks(len(X), 128):
            x = X[rows].astype(np.float32)
            threshold = np.float32(self.rho) * np.abs(x @ pull).max(axis=1, keepdims=True)
            s = ahead = np.zeros((len(x), len(self.D)), np.float32)
            t = 1.0
            for _ in range(_LASSO_STEPS):
                new = (x - ahead @ self.D) @ pull
                new += ahead
                new -= np.minimum(np.maximum(new, -threshold), threshold)
                t, before = (1 + (1 + 4 * t**2) ** 0.5) / 2, t
                ahead = new + np.float32((before - 1) / t) * (new - s)
                s = new
            codes[rows] = s
        return codes


class LSSH(FilledMethod):
    """Sparse codes of the images, tied to a latent factor of the texts."""

    citation = """@inproceedings{zhou2014latent, author={Jile Zhou and Guiguang Ding and Yuchen Guo},
        title={Latent Semantic Sparse Hashing for Cross-Modal Similarity Search}, booktitle={ACM SIGIR
        Conference on Research and Development in Information Retrieval}, year={2014}}"""
    pace = Pace(digits_seconds=4.5, nus_wide_seconds=60)
    factorises_wide_views = False
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {"mu": [0.05, 0.5, 2, 8], "rho": [0.2, 0.5], "lambda": [0.2, 1]}

    mu: float = Field(0.5, gt=0)
    """The weight of the text's factorisation."""
    rho: float = Field(0.2, gt=0, lt=1)
    """The sparsity weight, relative to each row's largest product with an atom."""
    lambda_: float = Field(1.0, gt=0, alias="lambda")
    """How closely the sparse codes must predict the text's factor."""
    atoms: int = Field(512, ge=1, le=4096)
    """The size of the dictionary."""
    axes: int = Field(64, ge=1)
    """How many principal axes of the images are kept."""
    sample: int = Field(5000, ge=10)
    """The most examples that it trains on. The others are coded afterwards."""
    rounds: int = Field(20, ge=1)
    """The number of rounds."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        images, texts = train.views
        to_axes = Linear(spectrum(images.T @ images)[1][:, : self.axes])
        all_X1, all_X2 = UnitRows()(to_axes(images)), _unit_rows(texts)
        rng = stream(seed, "dictionary")
        rows = np.sort(rng.permutation(train.size)[: self.sample])
        X1, X2, c, root = all_X1[rows], all_X2[rows], self.lambda_ / self.mu, self.lambda_**0.5

        shapes = (self.atoms, max(X1.shape[1], 1)), (self.atoms, bits), (bits, X2.shape[1])
        D, R, U = map(rng.standard_normal, shapes)
        S = ProximalLasso.on(D, self.rho)(X1)
        for _ in range(self.rounds):
            V = _latent(X2, S @ R.astype(np.float32), U, c)
            _bounded_fit(U, V.T @ V, (X2.T @ V).T)
            S = ProximalLasso.on(np.hstack([D, root * R]), self.rho)(np.hstack([X1, root * V]))
            SS = moment(S, S)
            _bounded_fit(D, SS, moment(S, X1))
            _bounded_fit(R, SS, moment(S, V.astype(np.float32)))

        coder, to_bits = ProximalLasso.on(D, self.rho), Linear(R)
        predicted = np.vstack([to_bits(coder(all_X1[block])) for block in blocks(train.size)])
        from_text = Linear(ridge_solver(U @ U.T, c)(U).T)
        steps: list[Any] = [[to_axes, UnitRows(), coder, to_bits], [from_text]]
        return Model(_latent(all_X2, predicted, U, c), HashFunctions(steps))


def _unit_rows(X: View) -> View:
    lengths = np.sqrt(X.squared_norms)
    return mix(diags_array(1 / np.where(lengths > 0, lengths, 1)), X)


def _latent(X2: View, SR: np.ndarray, U: np.ndarray, c: float) -> np.ndarray:
    """V = (X_2 U' + c S R) (U U' + c)^-1."""
    return ridge_solver(U @ U.T, c)((X2 @ U.T + c * SR).T).T


def _bounded_fit(D: np.ndarray, AA: np.ndarray, AT: np.ndarray) -> None:
    """Move D toward the least-squares fit of T on A whose rows have length at most 1. An unused row is 0."""
    D[np.diag(AA) == 0] = 0
    for _ in range(_SWEEPS):
        update_atoms(D, AA, AT)
