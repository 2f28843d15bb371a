"""Checking a matrix of features, and choosing whether to store it as a dense or as a sparse matrix."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hashbench.core.errors import InputError
from hashbench.data.sparse import as_dense, compact, stored_values
from hashbench.data.view import Matrix, blocks, sample_rows

MAX_VALUE = 1e15
"""Every feature must be smaller than this, so that sums of squares fit single precision."""
_SPARSE_BELOW = 0.1
"""A matrix with a smaller share of nonzero values is stored as a sparse matrix."""
_MAX_DENSITY_OF_COUNTS = 0.95
"""A view with a larger share of nonzero values holds measurements, and not counts."""
_MAX_NEARLY_EMPTY = 2
"""A row with at most this many nonzero values is nearly empty."""
_MAX_ROUNDING_SHARE = 1e-3
"""Rounding to single precision may change a value by at most this share of the view's spread."""
_SAMPLE_ROWS = 2000
_OFFSET_SAMPLE_ROWS = 300


def features(
    matrix: Any, name: str, hidden: np.ndarray | None = None, sparse: bool | None = None, copy: bool = True
) -> tuple[Matrix, np.ndarray]:
    """Return the checked features, and whether each row is present.

    A row is missing if it is all NaN or if `hidden` marks it. A missing row is set to zero.

    Unless `sparse` is given, the share of zeros decides the storage. The storage of the input plays no part,
    so a dense and a sparse copy give the same result. With `copy=False`, the input may be altered.
    """
    matrix = _in_single_precision(matrix, name, copy)
    present = _count_in_rows(matrix, np.isnan) < matrix.shape[1]
    if hidden is not None:
        present &= ~hidden
    if issparse(matrix):
        matrix.data[np.repeat(~present, np.diff(matrix.indptr))] = 0
    else:
        matrix[~present] = 0

    values = stored_values(matrix)
    if not (values.max(initial=0) < MAX_VALUE and values.min(initial=0) > -MAX_VALUE):
        bad_counts = _count_in_rows(matrix, lambda part: ~(np.abs(part) < MAX_VALUE))
        row = np.flatnonzero(bad_counts)[0]
        raise InputError(
            f"{name} has an infinite, NaN or huge (over {MAX_VALUE:g}) value in example {row + 1}. Correct "
            "the value. If the example lacks this modality, make its whole row NaN."
        )
    if sparse is None:
        sparse = np.count_nonzero(values) < _SPARSE_BELOW * present.sum() * matrix.shape[1]
    if sparse:
        return compact(matrix), present
    dense = as_dense(matrix)
    dense += 0  # This turns -0.0 into 0.0, as sparse storage does.
    return dense, present


def _in_single_precision(matrix: Any, name: str, copy: bool) -> Matrix:
    """Convert a matrix of real numbers to single precision, and refuse anything else."""
    matrix = csr_array(matrix) if issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be a matrix of real numbers, with one row for each example, but has shape "
            f"{matrix.shape} and type {matrix.dtype}."
        )
    with np.errstate(over="ignore"):
        if issparse(matrix):
            return compact(matrix)
        # With `copy=None`, NumPy copies only if it has to.
        return np.array(matrix, np.float32, order="C", copy=copy or None)


def needs_double_precision(sample: np.ndarray) -> bool:
    """Return whether these rows lie so far from zero that single precision would lose some of their spread.

    For example, single precision cannot tell 1e9 + 1 from 1e9 + 2.
    """
    sample = sample.astype(np.float64)
    sample = sample[(np.abs(sample) < MAX_VALUE).all(axis=1)]
    if not sample.size or np.array_equal(sample, sample.astype(np.float32)):
        return False
    spread = sample.std(axis=0)
    magnitude = np.abs(sample).max(axis=0)
    varies = np.ptp(sample, axis=0) > 0
    rounding = np.spacing(magnitude.astype(np.float32)).astype(np.float64) * varies
    harms_a_column = ((rounding > _MAX_ROUNDING_SHARE * spread) & (magnitude > 1e4)).any()
    harms_the_view = np.linalg.norm(rounding) > _MAX_ROUNDING_SHARE * np.linalg.norm(spread)
    return bool(harms_a_column or harms_the_view)


def offset_of(matrix: Any, present: np.ndarray) -> list[float]:
    """Return a row to subtract from the matrix, so that single precision is enough for what is left.

    The offset is one of the matrix's own rows. It is an empty list if the matrix needs no offset.

    Rows of zeros are ignored. They may stand for missing views, and would hide how close the other rows lie.
    """
    if issparse(matrix) or np.ndim(matrix) != 2:
        return []
    matrix = np.asarray(matrix)
    if matrix.dtype.kind not in "iuf":
        return []
    rows = np.flatnonzero(present & matrix.any(axis=1))
    sample = matrix[sample_rows(rows, _OFFSET_SAMPLE_ROWS)]
    if not needs_double_precision(sample):
        return []
    finite_rows = sample[np.isfinite(sample).all(axis=1)]
    return finite_rows[0].astype(float).tolist()


def check_offset(name: str, offset: Sequence[float], only_centred: bool) -> None:
    """Refuse a view with an offset, unless its preprocessing begins by centring, which cancels the offset."""
    if offset and not only_centred:
        raise InputError(
            f"the values of {name} lie so far from zero that single precision would lose their differences, "
            "unless the values are centred first. Remove the options `normalize` and `centre`, or subtract "
            "the mean from the features yourself."
        )


def shifted(matrix: Any, offset: Sequence[float]) -> Any:
    """Subtract the offset from every row. A matrix of another width is returned as it is."""
    if len(offset) and np.shape(matrix)[1:] == (len(offset),):
        return matrix - np.array(offset)
    return matrix


def zeros_mean_missing(view: Matrix, observed: np.ndarray, is_zero: np.ndarray) -> bool:
    """Return whether a view's rows of zeros stand for missing views, judging by its other rows.

    A real row of tags or of small counts can be all zero, and such a view has nearly empty rows as well.
    A real row cannot be all zero if the view has negative values, has hardly any zeros, or has no nearly
    empty rows. The output of a ReLU is an example of the last kind.
    """
    rows = np.flatnonzero(observed & ~is_zero)
    if not len(rows):
        return False
    sample = view[sample_rows(rows, _SAMPLE_ROWS)]
    values = stored_values(sample)
    if values.min() < 0 or np.count_nonzero(values) > _MAX_DENSITY_OF_COUNTS * np.prod(sample.shape):
        return True
    # If NaN or a mask already marks missing rows, the zeros are meant as values.
    has_marked_gaps = not observed.all()
    if holds_tags(sample) or has_marked_gaps:
        return False
    nonzero_counts = _count_in_rows(view, lambda part: part != 0)[rows]
    nearly_empty = np.count_nonzero(nonzero_counts <= _MAX_NEARLY_EMPTY)
    return bool(2 * nearly_empty < np.count_nonzero(is_zero))


def holds_tags(matrix: Matrix) -> bool:
    """Return whether the matrix is 0/1, or was before each row was rescaled. A sample of the rows decides."""
    sample = csr_array(sample_rows(matrix, _SAMPLE_ROWS))
    first_in_row = np.repeat(sample.indptr[:-1], np.diff(sample.indptr))
    return bool((sample.data == sample.data[first_in_row]).all())


def zero_rows(matrix: Matrix) -> np.ndarray:
    """Return whether each row is all zeros."""
    return _count_in_rows(matrix, lambda part: part != 0) == 0


def _count_in_rows(matrix: Matrix, test: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return how many stored values of each row pass the test."""
    if not issparse(matrix):
        return np.concatenate([test(matrix[rows]).sum(axis=1) for rows in blocks(len(matrix))])
    row_of_value = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return np.bincount(row_of_value[test(matrix.data)], minlength=matrix.shape[0])
