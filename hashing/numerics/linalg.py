"""The small linear algebra that methods share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import scipy.linalg

from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks

RANK_TOLERANCE = 1e-10
"""Variances below this share of the largest are round-off: features are held in single precision."""
LARGE, _SINGLE_TOLERANCE = 2048, 1e-6
"""From this size on, a single-precision Gram matrix is factorised as it is, with this round-off."""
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


def _precision(G: np.ndarray) -> Any:
    return np.float32 if G.dtype == np.float32 and len(G) >= LARGE else np.float64


def ridge_for_shape(X: View) -> float:
    """A ridge, relative to the mean variance, that grows with the features for each row.

    A regression with about as many features as rows fits any codes, and so learns nothing about new items.
    The ridge is 0 while there are ten rows or more for each feature, as in the baselines' own papers.
    """
    return 3 * max(0.0, X.shape[1] / len(X) - 0.1)


def shifted_gram(G: np.ndarray, ridge: float) -> np.ndarray:
    """G + ridge I. The ridge is at least G's own round-off, which could otherwise leave it indefinite."""
    shifted = G.astype(_precision(G))
    round_off = _SINGLE_TOLERANCE if shifted.dtype == np.float32 else np.finfo(G.dtype).eps
    floor = max(float(np.trace(G) * round_off), float(np.finfo(shifted.dtype).tiny) * 1e8)
    shifted[np.diag_indices_from(G)] += max(ridge, floor)
    return shifted


def ridge_solver(G: np.ndarray, ridge: float) -> Callable[[np.ndarray], np.ndarray]:
    """The map M -> (G + ridge I)^-1 M, for a Gram matrix G."""
    factor = scipy.linalg.cho_factor(shifted_gram(G, ridge).T, overwrite_a=True)  # .T saves LAPACK a copy.
    return lambda M: scipy.linalg.cho_solve(factor, M.astype(factor[0].dtype, copy=False), check_finite=False)


def times_inverse(M: np.ndarray, G: np.ndarray, shift: float) -> np.ndarray:
    """M (G + shift I)^-1."""
    return M @ ridge_solver(G, shift)(np.eye(len(G)))


def spectrum(G: np.ndarray, tolerance: float = RANK_TOLERANCE, count: int | None = None) -> Spectrum:
    """The eigenvalues of a Gram matrix that stand above round-off, largest first, and their vectors.

    With `count`, only so many are computed.
    """
    G = G.astype(_precision(G))
    if count and (leading := _leading(G, count)):
        values, vectors = leading
    elif G.dtype == np.float32:
        values, vectors = scipy.linalg.eigh(G.T, driver="evd", overwrite_a=True)
    else:
        values, vectors = np.linalg.eigh(G)
    tolerance = max(tolerance, _SINGLE_TOLERANCE) if G.dtype == np.float32 else tolerance
    kept = np.flatnonzero(values > tolerance * values.max(initial=0))[::-1][:count]
    return values[kept].astype(np.float64), vectors[:, kept]


def _leading(G: np.ndarray, count: int) -> Spectrum | None:
    """None where all cost little more, or where equal eigenvalues make LAPACK return too few."""
    if 4 * count < len(G):
        with suppress(np.linalg.LinAlgError):
            values, vectors = scipy.linalg.eigh(G, subset_by_index=(len(G) - count, len(G) - 1))
            return (values, vectors) if len(values) == count else None
    return None


def view_weights(balance: float, views: int) -> list[float]:
    """Weights with mean 1, each later one `balance` times the first."""
    total = 1 + (views - 1) * balance
    return [views / total] + [views * balance / total] * (views - 1)


def times(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A B, in A's precision. NumPy would first copy a large single-precision A into double."""
    return A @ B.astype(A.dtype, copy=False)
