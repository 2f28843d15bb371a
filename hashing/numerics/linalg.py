"""The small linear algebra that methods share."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.linalg

from hashbench.data.training import TrainingSet

RANK_TOLERANCE = 1e-10
"""Variances below this share of the largest are round-off: features are held in single precision."""


def inner(A: np.ndarray, B: np.ndarray) -> float:
    """tr(A' B), summed over the rows in double precision."""
    return float(np.einsum("ij,ij->i", A, B).sum(dtype=np.float64))


def grams(train: TrainingSet) -> list[np.ndarray]:
    """X_t' X_t for each view."""
    return [X.T @ X for X in train.views]


def ridge_solver(G: np.ndarray, ridge: float) -> Callable[[np.ndarray], np.ndarray]:
    """The map M -> (G + ridge I)^-1 M, for a Gram matrix G."""
    shifted = G.astype(np.float64)
    # A ridge below G's own round-off could leave it indefinite.
    shifted[np.diag_indices_from(G)] += max(ridge, float(np.trace(G) * np.finfo(G.dtype).eps), 1e-300)
    factor = scipy.linalg.cho_factor(shifted, overwrite_a=True)
    return lambda M: scipy.linalg.cho_solve(factor, M, check_finite=False)


def view_solvers(train: TrainingSet, ridge: float) -> list[Callable[[np.ndarray], np.ndarray]]:
    """M -> (X_t' X_t + ridge I)^-1 M for each view."""
    return [ridge_solver(G, ridge) for G in train.shared(grams)]


def spectrum(G: np.ndarray, tolerance: float = RANK_TOLERANCE) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of a Gram matrix that stand above round-off, largest first, and their vectors."""
    values, vectors = np.linalg.eigh(G.astype(np.float64))
    kept = np.flatnonzero(values > tolerance * values.max(initial=0))[::-1]
    return values[kept], vectors[:, kept]


def view_weights(balance: float) -> tuple[float, float]:
    """Weights with mean 1, the second `balance` times the first."""
    return 2 / (1 + balance), 2 * balance / (1 + balance)


class PrincipalAxes:
    """Two views' second moments along their principal axes, where each Gram matrix is diagonal."""

    def __init__(self, G: Sequence[np.ndarray], C: np.ndarray):
        """`G` holds X_t' X_t, and `C` is X_1' X_2."""
        self.variances, self.axes = zip(*map(spectrum, G), strict=True)
        self.cross = self.axes[0].T @ C @ self.axes[1]


def principal_axes(train: TrainingSet) -> PrincipalAxes:
    """For a training set with no missing view."""
    return PrincipalAxes([X.T @ X for X in train.views], train.views[0].T @ train.views[1])
