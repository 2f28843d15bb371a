"""One modality's preprocessed features, dense or sparse, behind one matrix interface."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hashbench.data.sparse import compact, product, transposed_product

Matrix = Any
"""Single-precision features, one row an example: a NumPy array or a SciPy `csr_array`."""

_BLOCK = 4096


def blocks(rows: int, size: int = _BLOCK) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def squared_row_norms(matrix: Matrix) -> np.ndarray:
    if issparse(matrix):
        return matrix.astype(np.float64).power(2).sum(axis=1)
    return np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)


class View:
    """A centred matrix X that supports `X @ M`, `X.T @ M`, `X.T @ Y`, `X[rows]` and `np.asarray(X)`.

    Sparse features stay sparse: X is held as S - u m', for the mean m and a share u of it in each row.
    Products with arrays are in single precision, and products of two views in double.
    """

    __array_ufunc__ = None

    def __init__(self, matrix: Matrix, mean: np.ndarray | None = None, shares: np.ndarray | None = None):
        self._matrix = matrix
        self._mean = np.zeros(matrix.shape[1], np.float32) if mean is None else mean
        self._shares = np.ones(matrix.shape[0], np.float32) if shares is None else shares
        self._sparse = issparse(matrix)
        self.shape: tuple[int, int] = matrix.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> View:
        return View(self._matrix[rows], self._mean, self._shares[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self._sparse:
            return np.asarray(self._matrix.toarray() - np.outer(self._shares, self._mean), dtype)
        return np.array(self._matrix, dtype)

    def __matmul__(self, M: np.ndarray) -> np.ndarray:
        M = np.asarray(M, np.float32)
        if not self._sparse:
            return self._matrix @ M
        if M.ndim == 1:
            return (self @ M[:, None])[:, 0]
        return product(self._matrix, M, add_to=np.outer(self._shares, -self._mean @ M))

    @property
    def T(self) -> _Transposed:
        return _Transposed(self)

    @cached_property
    def _row_norms(self) -> np.ndarray:
        """The squared norm of each row."""
        norms = squared_row_norms(self._matrix)
        if self._sparse:
            mean = self._mean.astype(np.float64)
            norms += self._shares * (self._shares * (mean @ mean) - 2 * (self._matrix @ mean))
        return np.maximum(norms, 0)


def row_norms(X: View) -> np.ndarray:
    """The squared norm of each row."""
    return X._row_norms


def mix(W: csr_array, X: View) -> View:
    """W X for a sparse W: each row of the result is a weighted sum of rows of X."""
    W = compact(W)
    return View(compact(W @ X._matrix), X._mean, W @ X._shares) if X._sparse else View(product(W, X._matrix))


@dataclass(frozen=True)
class _Transposed:
    view: View

    def __matmul__(self, other: View | np.ndarray) -> np.ndarray:
        X = self.view
        if isinstance(other, View):
            return _gram(X, other)
        M = np.asarray(other, np.float32)
        if not X._sparse:
            return X._matrix.T @ M
        if M.ndim == 1:
            return (self @ M[:, None])[:, 0]
        return transposed_product(X._matrix, M) - np.outer(X._mean, X._shares @ M)


def _gram(X: View, Y: View) -> np.ndarray:
    """X' Y in double precision, a block of rows at a time."""
    if len(X) != len(Y):
        raise ValueError(f"cannot multiply shapes {X.shape[::-1]} and {Y.shape}")
    if Y._sparse and not X._sparse:
        return _gram(Y, X).T
    total = np.zeros((X.shape[1], Y.shape[1]))
    u, v = X._shares.astype(np.float64), Y._shares.astype(np.float64)
    left_sum, right_sum = np.zeros(X.shape[1]), np.zeros(Y.shape[1])
    for rows in blocks(len(X), 8 * _BLOCK if Y._sparse else _BLOCK):
        left = X._matrix[rows].astype(np.float64)
        right = left if Y is X else Y._matrix[rows].astype(np.float64)
        block = left.T @ right
        total += block.toarray() if issparse(block) else block
        if X._sparse:
            left_sum += v[rows] @ left
            right_sum += u[rows] @ right
    if X._sparse:
        total -= np.column_stack([X._mean, left_sum]) @ np.vstack([right_sum - (u @ v) * Y._mean, Y._mean])
    return total


@dataclass(frozen=True)
class Preprocessor:
    """Subtracts `mean`, then multiplies by `factor`."""

    mean: np.ndarray
    factor: float

    @classmethod
    def fit(cls, matrix: Matrix, scale: bool) -> Preprocessor:
        """Centre `matrix` and, with `scale`, bring its mean squared row norm to 1."""
        total = sum(matrix[rows].astype(np.float64).sum(axis=0) for rows in blocks(matrix.shape[0]))
        mean = total / matrix.shape[0]
        energy = squared_row_norms(matrix).mean()
        variance = energy - mean @ mean
        return cls(mean, float(variance**-0.5) if scale and variance > 1e-14 * energy else 1.0)

    def __call__(self, matrix: Matrix) -> View:
        if issparse(matrix):
            return View(matrix * np.float32(self.factor), (self.mean * self.factor).astype(np.float32))
        centred = matrix - self.mean.astype(np.float32)
        centred *= np.float32(self.factor)
        return View(centred)
