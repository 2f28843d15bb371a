"""Sparse matrices: their standard form, and their products with tall dense matrices in single precision."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hashbench.core.compiled import intrinsic, kernel

_SIGNATURE = "i4[::1], i4[::1], f4[::1], f4[:, ::1], f4[:, ::1]"
_PREFETCH_ENTRIES = 8
"""A row of the dense matrix is fetched from memory this many entries before it is needed."""
_CACHE_LINE_BYTES = 64


def compact(matrix: Any) -> csr_array:
    """Return a sparse copy in the standard form that kernels and digests need.

    That form has single precision, 32-bit indices, and no repeated entry or stored zero.
    """
    result = csr_array(matrix, dtype=np.float32, copy=True)
    result.sum_duplicates()
    result.eliminate_zeros()
    result.indices = result.indices.astype(np.int32)
    result.indptr = result.indptr.astype(np.int32)
    return result


def as_dense(matrix: Any) -> Any:
    """Return a sparse matrix as a NumPy array. Anything else is returned as it is."""
    return matrix.toarray() if issparse(matrix) else matrix


def stored_values(matrix: Any) -> np.ndarray:
    """Return the array that holds a dense or sparse matrix's values. A change to it changes the matrix."""
    return matrix.data if issparse(matrix) else matrix


def csr_parts(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the start of each row, the column of each entry and the value of each entry, for a kernel."""
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data,
    )


def product(S: csr_array, M: np.ndarray, add_to: np.ndarray | None = None) -> np.ndarray:
    """Return S M. If `add_to` is given, the product is added to that array in place."""
    if S.shape[1] != len(M):
        raise ValueError(f"cannot multiply shapes {S.shape} and {M.shape}")
    out = np.zeros((S.shape[0], M.shape[1]), np.float32) if add_to is None else add_to
    _gather(*csr_parts(S), np.require(M, np.float32, ("C", "W")), out)
    return out


def transposed_product(S: csr_array, M: np.ndarray) -> np.ndarray:
    """Return S' M. The rows of M are read once and in order."""
    if S.shape[0] != len(M):
        raise ValueError(f"cannot multiply shapes {S.shape[::-1]} and {M.shape}")
    out = np.zeros((S.shape[1], M.shape[1]), np.float32)
    _scatter(*csr_parts(S), np.require(M, np.float32, ("C", "W")), out)
    return out


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    """Ask the CPU to start loading the memory at this address into its cache."""
    from llvmlite import ir
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        word = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(types.intp), generate


@kernel(_SIGNATURE, fastmath={"contract"})
def _gather(starts: Any, columns: Any, values: Any, M: Any, out: Any) -> None:
    """Add S M to `out`.

    A row of S may need any rows of M. Those are prefetched, or the loop would mostly wait for memory.
    """
    origin = np.intp(M.ctypes.data)
    width = M.shape[1]
    last = len(columns) - 1
    for i in range(len(starts) - 1):
        for entry in range(starts[i], starts[i + 1]):
            ahead = origin + 4 * width * columns[min(entry + _PREFETCH_ENTRIES, last)]
            for offset in range(0, 4 * width, _CACHE_LINE_BYTES):
                _prefetch(ahead + offset)
            value = values[entry]
            j = np.uintp(columns[entry])
            for k in range(width):
                out[i, k] += value * M[j, k]


@kernel(_SIGNATURE, fastmath={"contract"})
def _scatter(starts: Any, columns: Any, values: Any, M: Any, out: Any) -> None:
    """Add S' M to `out`."""
    for i in range(len(starts) - 1):
        for entry in range(starts[i], starts[i + 1]):
            value = values[entry]
            j = np.uintp(columns[entry])
            for k in range(M.shape[1]):
                out[j, k] += value * M[i, k]
