"""One modality's preprocessed features, dense or sparse, behind one matrix interface."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array, issparse

from hashbench.data.sparse import as_dense, compact, product, transposed_product

Matrix = Any
"""Features in single precision, with one row for each example: a NumPy array or a SciPy `csr_array`."""

_BLOCK_ROWS = 4096


def blocks(rows: int, size: int = _BLOCK_ROWS) -> list[slice]:
    """Cut this many rows into consecutive slices of at most `size` rows."""
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def sample_rows(array: Any, max_rows: int) -> Any:
    """Return at most `max_rows` evenly spaced rows of a matrix, or entries of a vector."""
    step = 1 + array.shape[0] // max_rows
    return array[::step]


def squared_row_norms(matrix: Matrix) -> np.ndarray:
    if issparse(matrix):
        return matrix.astype(np.float64).power(2).sum(axis=1)
    return np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)


class _OnlyProducts:
    """A base class that refuses an array's other operations, with a message that says what to use."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(_unsupported_message(f"`.{name}`"))

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(_unsupported_message("this operation"))

    __array_ufunc__ = __rmatmul__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __truediv__ = __rtruediv__ = __pow__ = __neg__ = __abs__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


def _unsupported_message(operation: str) -> str:
    return (
        f"a view of the training set is not a NumPy array, and does not support {operation}. A view X "
        "supports X @ M, X.T @ M, X[rows], X.shape and len(X). For anything else, use np.asarray(X), which "
        "gives a dense array."
    )


class View(_OnlyProducts):
    """A centred matrix X that supports `X @ M`, `X.T @ M`, `X.T @ Y`, `X[rows]` and `np.asarray(X)`.

    Sparse features stay sparse: X is held as S - u m', for the mean m and a share u of it in each row.
    Products with arrays are in single precision, and products of two views in double.

    Attributes:
        stored: X itself if it is dense, and S if it is sparse.
        sparse: Whether the view is held in the sparse form.
    """

    def __init__(self, matrix: Matrix, mean: np.ndarray | None = None, shares: np.ndarray | None = None):
        self.stored = matrix
        self.sparse = issparse(matrix)
        self.shape: tuple[int, int] = matrix.shape
        self._mean = np.zeros(matrix.shape[1], np.float32) if mean is None else mean
        self._shares = np.ones(matrix.shape[0], np.float32) if shares is None else shares

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> View:
        if isinstance(rows, tuple | int | np.integer):
            raise TypeError(_unsupported_message("indexing by column or by a single row"))
        return View(self.stored[rows], self._mean, self._shares[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self.sparse:
            return np.asarray(self.stored.toarray() - np.outer(self._shares, self._mean), dtype)
        return np.array(self.stored, dtype)

    def __matmul__(self, M: np.ndarray) -> np.ndarray:
        M = np.asarray(M, np.float32)
        if not self.sparse:
            return self.stored @ M
        if M.ndim == 1:
            return (self @ M[:, None])[:, 0]
        return product(self.stored, M, add_to=np.outer(self._shares, -self._mean @ M))

    @property
    def T(self) -> _Transposed:
        return _Transposed(self)

    @cached_property
    def squared_norms(self) -> np.ndarray:
        """The squared norm of each row."""
        norms = squared_row_norms(self.stored)
        if self.sparse:
            mean = self._mean.astype(np.float64)
            norms += self._shares * (self._shares * (mean @ mean) - 2 * (self.stored @ mean))
        return np.maximum(norms, 0)


def mix(W: csr_array, X: View) -> View:
    """Return W X for a sparse W. Each row of the result is a weighted sum of rows of X."""
    W = compact(W)
    if X.sparse:
        return View(compact(W @ X.stored), X._mean, W @ X._shares)
    return View(product(W, X.stored))


@dataclass(frozen=True)
class _Transposed(_OnlyProducts):
    view: View

    def __matmul__(self, other: View | np.ndarray) -> np.ndarray:
        X = self.view
        if isinstance(other, View):
            return _gram(X, other)
        M = np.asarray(other, np.float32)
        if not X.sparse:
            return (M.T @ X.stored).T  # This is X' M, and faster for a narrow M.
        if M.ndim == 1:
            return (self @ M[:, None])[:, 0]
        return transposed_product(X.stored, M) - np.outer(X._mean, X._shares @ M)


def _gram(X: View, Y: View) -> np.ndarray:
    """Return X' Y in double precision. It is computed one block of rows at a time."""
    if len(X) != len(Y):
        raise ValueError(f"cannot multiply shapes {X.shape[::-1]} and {Y.shape}")
    if Y.sparse and not X.sparse:
        return _gram(Y, X).T
    total = np.zeros((X.shape[1], Y.shape[1]))
    u = X._shares.astype(np.float64)
    v = Y._shares.astype(np.float64)
    left_sum = np.zeros(X.shape[1])
    right_sum = np.zeros(Y.shape[1])
    block_rows = 8 * _BLOCK_ROWS if Y.sparse else _BLOCK_ROWS
    for rows in blocks(len(X), block_rows):
        left = X.stored[rows].astype(np.float64)
        right = left if Y is X else Y.stored[rows].astype(np.float64)
        total += as_dense(left.T @ right)
        if X.sparse:
            left_sum += v[rows] @ left
            right_sum += u[rows] @ right
    if X.sparse:
        # (S - u m')' (T - v n') = S' T - m (u' T - u' v n') - (S' v) n'
        total -= np.column_stack([X._mean, left_sum]) @ np.vstack([right_sum - (u @ v) * Y._mean, Y._mean])
    return total
