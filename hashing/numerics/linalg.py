"""The small linear algebra that methods share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.linalg

from hashbench.data.training import TrainingSet
from hashbench.data.view import blocks

RANK_TOLERANCE = 1e-10
"""Variances below this share of the largest are round-off: features are held in single precision."""
MIN_SINGLE_PRECISION_SIZE = 2048
"""A single-precision Gram matrix of at least this size is factorised without a copy in double precision."""
_SINGLE_TOLERANCE = 1e-6
"""The relative round-off of such a factorisation."""
Spectrum = tuple[np.ndarray, np.ndarray]
"""Eigenvalues, and their vectors as columns."""


def inner(A: np.ndarray, B: np.ndarray) -> float:
    """Compute tr(A' B). The rows' products are summed in double precision."""
    return float(np.einsum("ij,ij->i", A, B).sum(dtype=np.float64))


def moment(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Compute A' B. Blocks of rows are multiplied in single precision, and summed in double precision."""
    total = np.zeros((A.shape[1], B.shape[1]))
    for rows in blocks(len(A)):
        total += A[rows].T @ B[rows]
    return total


def signs(values: np.ndarray) -> np.ndarray:
    """Give +1 where a value is above 0, and -1 elsewhere, in single precision."""
    result = (values > 0).astype(np.float32)
    result *= 2
    result -= 1
    return result


def grams(train: TrainingSet) -> list[np.ndarray]:
    """Compute the Gram matrix X_t' X_t of each view."""
    return [X.T @ X for X in train.views]


def _precision(G: np.ndarray) -> Any:
    """Choose the precision in which a Gram matrix is factorised."""
    if G.dtype == np.float32 and len(G) >= MIN_SINGLE_PRECISION_SIZE:
        return np.float32
    return np.float64


def ridge_for_shape(train: TrainingSet, view: int) -> float:
    """Choose a ridge, relative to the mean variance, that grows with the number of features for each row.

    A regression with about as many features as rows fits any codes, and so learns nothing about new items.
    The ridge is 0 while there are ten rows or more for each feature, as in the baselines' own papers.
    """
    return 3 * max(0.0, train.views[view].shape[1] / train.distinct_rows(view) - 0.1)


def shifted_gram(G: np.ndarray, ridge: float) -> np.ndarray:
    """Compute G + ridge I. The ridge is raised to G's round-off, which could leave the sum indefinite."""
    shifted = G.astype(_precision(G))
    round_off = _SINGLE_TOLERANCE if shifted.dtype == np.float32 else np.finfo(G.dtype).eps
    floor = max(float(np.trace(G) * round_off), float(np.finfo(shifted.dtype).tiny) * 1e8)
    shifted[np.diag_indices_from(G)] += max(ridge, floor)
    return shifted


def ridge_solver(G: np.ndarray, ridge: float) -> Callable[[np.ndarray], np.ndarray]:
    """Factorise a Gram matrix G once, and return the function M -> (G + ridge I)^-1 M."""
    # The matrix is symmetric, and its transpose saves LAPACK a copy.
    factor, is_lower = scipy.linalg.cho_factor(shifted_gram(G, ridge).T, overwrite_a=True)

    def solve(M: np.ndarray) -> np.ndarray:
        right_side = M.astype(factor.dtype, copy=False)
        return scipy.linalg.cho_solve((factor, is_lower), right_side, check_finite=False)

    return solve


def times_inverse(M: np.ndarray, G: np.ndarray, shift: float) -> np.ndarray:
    """Compute M (G + shift I)^-1."""
    return M @ ridge_solver(G, shift)(np.eye(len(G)))


def spectrum(G: np.ndarray, tolerance: float = RANK_TOLERANCE, count: int | None = None) -> Spectrum:
    """Find the eigenvalues of a Gram matrix that stand above round-off, largest first, and their vectors.

    With `count`, at most that many are computed.
    """
    G = G.astype(_precision(G))
    leading = _leading(G, count) if count else None
    if leading is not None:
        values, vectors = leading
    elif G.dtype == np.float32:
        values, vectors = scipy.linalg.eigh(G.T, driver="evd", overwrite_a=True)
    else:
        values, vectors = np.linalg.eigh(G)
    if G.dtype == np.float32:
        tolerance = max(tolerance, _SINGLE_TOLERANCE)
    ascending = np.flatnonzero(values > tolerance * values.max(initial=0))
    kept = ascending[::-1][:count]
    return values[kept].astype(np.float64), vectors[:, kept]


def _leading(G: np.ndarray, count: int) -> Spectrum | None:
    """Find only the `count` largest eigenvalues, or return None if the caller should compute them all.

    The whole spectrum costs little more if `count` is a large share of it. LAPACK can also fail, or return
    too few values, when eigenvalues are equal.
    """
    if 4 * count >= len(G):
        return None
    try:
        values, vectors = scipy.linalg.eigh(G, subset_by_index=(len(G) - count, len(G) - 1))
    except np.linalg.LinAlgError:
        return None
    if len(values) != count:
        return None
    return values, vectors


def view_weights(balance: float, views: int) -> list[float]:
    """Give the views weights with mean 1. Each later view's weight is `balance` times the first view's."""
    total = 1 + (views - 1) * balance
    first = views / total
    later = views * balance / total
    return [first] + [later] * (views - 1)


def times(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Compute A B in A's precision. NumPy would first copy a large single-precision A into double."""
    return A @ B.astype(A.dtype, copy=False)


def consecutive_slices(sizes: Sequence[int]) -> list[slice]:
    """Say where blocks of these sizes lie once they are stacked. Sizes 2 and 3 give 0:2 and 2:5."""
    ends = np.cumsum(sizes)
    return [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]
