"""The small linear algebra that methods share."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import scipy.linalg

from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks

RANK_TOLERANCE = 1e-10
"""Variances below this share of the largest are round-off: features are held in single precision."""
Spectrum = tuple[np.ndarray, np.ndarray]
"""Eigenvalues, and their vectors as columns."""


def inner(A: np.ndarray, B: np.ndarray) -> float:
    """tr(A' B), summed over the rows in double precision."""
    return float(np.einsum("ij,ij->i", A, B).sum(dtype=np.float64))


def moment(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A' B, from single-precision blocks summed in double precision."""
    return sum((A[rows].T @ B[rows] for rows in blocks(len(A))), np.zeros((A.shape[1], B.shape[1])))


def signs(values: np.ndarray) -> np.ndarray:
    """+1 where a value is above 0, and -1 elsewhere, in single precision."""
    result = (values > 0).astype(np.float32)
    result *= 2
    result -= 1
    return result


def grams(train: TrainingSet) -> list[np.ndarray]:
    """X_t' X_t for each view."""
    return [X.T @ X for X in train.views]


def ridge_for_shape(X: View) -> float:
    """A ridge, relative to the mean variance, that grows with the features for each row.

    A regression with about as many features as rows fits any codes, and so learns nothing about new items.
    The ridge is 0 while there are ten rows or more for each feature, as in the baselines' own papers.
    """
    return 3 * max(0.0, X.shape[1] / len(X) - 0.1)


def ridge_solver(G: np.ndarray, ridge: float) -> Callable[[np.ndarray], np.ndarray]:
    """The map M -> (G + ridge I)^-1 M, for a Gram matrix G."""
    shifted = G.astype(np.float64)
    # A ridge below G's own round-off could leave it indefinite.
    shifted[np.diag_indices_from(G)] += max(ridge, float(np.trace(G) * np.finfo(G.dtype).eps), 1e-300)
    factor = scipy.linalg.cho_factor(shifted, overwrite_a=True)
    return lambda M: scipy.linalg.cho_solve(factor, M, check_finite=False)


def times_inverse(M: np.ndarray, G: np.ndarray, shift: float) -> np.ndarray:
    """M (G + shift I)^-1."""
    return M @ ridge_solver(G, shift)(np.eye(len(G)))


def spectrum(G: np.ndarray, tolerance: float = RANK_TOLERANCE, count: int | None = None) -> Spectrum:
    """The eigenvalues of a Gram matrix that stand above round-off, largest first, and their vectors.

    With `count`, only so many are computed.
    """
    if count and 4 * count < len(G):
        values, vectors = scipy.linalg.eigh(
            G.astype(np.float64), subset_by_index=(len(G) - count, len(G) - 1)
        )
    else:
        values, vectors = np.linalg.eigh(G.astype(np.float64))
    kept = np.flatnonzero(values > tolerance * values.max(initial=0))[::-1][:count]
    return values[kept], vectors[:, kept]


def view_spectrum(X: View) -> Spectrum:
    """The spectrum of X' X. With fewer rows than features, it is found from the smaller X X'."""
    if len(X) >= X.shape[1]:
        return spectrum(X.T @ X)
    rows = np.asarray(X, np.float64)
    values, vectors = spectrum(rows @ rows.T)
    return values, rows.T @ (vectors / np.sqrt(values))


def view_weights(balance: float, views: int) -> list[float]:
    """Weights with mean 1, each later one `balance` times the first."""
    total = 1 + (views - 1) * balance
    return [views / total] + [views * balance / total] * (views - 1)


class PrincipalAxes:
    """The views' second moments along their principal axes, where each Gram matrix is diagonal."""

    def __init__(self, spectra: Sequence[Spectrum], C: dict[tuple[int, int], np.ndarray]):
        """`spectra[t]` is that of X_t' X_t, and `C[s, t]` is X_s' X_t for each s < t."""
        self.variances, self.axes = zip(*spectra, strict=True)
        self.cross = {(s, t): self.axes[s].T @ Cst @ self.axes[t] for (s, t), Cst in C.items()}

    def product(self, t: int, W: Sequence[np.ndarray]) -> np.ndarray:
        """X_t' (sum over s of X_s W_s), with everything along the principal axes."""
        total = self.variances[t][:, None] * W[t]
        for s in range(len(W)):
            if s != t:
                total += (self.cross[t, s] if t < s else self.cross[s, t].T) @ W[s]
        return total


def principal_axes(train: TrainingSet) -> PrincipalAxes:
    """For a training set with no missing view."""
    X = train.views
    cross = {(s, t): X[s].T @ X[t] for s, t in combinations(range(len(X)), 2)}
    return PrincipalAxes([view_spectrum(Xt) for Xt in X], cross)
