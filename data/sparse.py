"""Products of a sparse matrix with a tall dense one, in single precision."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hashbench.core.compiled import intrinsic, kernel

_SIGNATURE = "i4[::1], i4[::1], f4[::1], f4[:, ::1], f4[:, ::1]"
_LOOK_AHEAD = 8
_CACHE_LINE = 64


def compact(matrix: Any) -> csr_array:
    """The one form of a sparse matrix that kernels and digests take."""
    result = csr_array(matrix, dtype=np.float32, copy=True)
    result.sum_duplicates()
    result.eliminate_zeros()
    result.indices, result.indptr = result.indices.astype(np.int32), result.indptr.astype(np.int32)
    return result


def as_dense(matrix: Any) -> Any:
    """Return a sparse matrix as a NumPy array. Anything else is returned as it is."""
    return matrix.toarray() if issparse(matrix) else matrix


def parts(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data,
    )


def product(S: csr_array, M: np.ndarray, add_to: np.ndarray | None = None) -> np.ndarray:
    """S M, added in place to `add_to` if that is given."""
    if S.shape[1] != len(M):
        raise ValueError(f"cannot multiply shapes {S.shape} and {M.shape}")
    out = np.zeros((S.shape[0], M.shape[1]), np.float32) if add_to is None else add_to
    _gather(*parts(S), np.require(M, np.float32, ("C", "W")), out)
    return out


def transposed_product(S: csr_array, M: np.ndarray) -> np.ndarray:
    """S' M, reading M once and in order."""
    if S.shape[0] != len(M):
        raise ValueError(f"cannot multiply shapes {S.shape[::-1]} and {M.shape}")
    out = np.zeros((S.shape[1], M.shape[1]), np.float32)
    _scatter(*parts(S), np.require(M, np.float32, ("C", "W")), out)
    return out


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    from llvmlite import ir
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(types.intp), generate


@kernel(_SIGNATURE, fastmath={"contract"})
def _gather(starts: Any, columns: Any, values: Any, M: Any, out: Any) -> None:
    # A graph's neighbours lie anywhere in M, so the loop waits on memory unless it asks early.
    origin, width, last = np.intp(M.ctypes.data), M.shape[1], len(columns) - 1
    for i in range(len(starts) - 1):
        for entry in range(starts[i], starts[i + 1]):
            ahead = origin + 4 * width * columns[min(entry + _LOOK_AHEAD, last)]
            for offset in range(0, 4 * width, _CACHE_LINE):
                _prefetch(ahead + offset)
            value, j = values[entry], np.uintp(columns[entry])
            for k in range(width):
                out[i, k] += value * M[j, k]


@kernel(_SIGNATURE, fastmath={"contract"})
def _scatter(starts: Any, columns: Any, values: Any, M: Any, out: Any) -> None:
    for i in range(len(starts) - 1):
        for entry in range(starts[i], starts[i + 1]):
            value, j = values[entry], np.uintp(columns[entry])
            for k in range(M.shape[1]):
                out[j, k] += value * M[i, k]
