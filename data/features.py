"""A matrix of features, checked and put in the storage that suits it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hashbench.core.errors import InputError
from hashbench.data.sparse import compact
from hashbench.data.view import Matrix, blocks

_SPARSE_BELOW = 0.1
_GAPLESS = 0.95
"""A view with a larger share of nonzero values holds measurements, and not counts."""
_NEARLY_EMPTY = 2
"""The most nonzero values of a row that is nearly empty."""
_SAMPLE_ROWS = 2000
_NOTICED = 1e-3
"""The share of a view's spread that rounding may take."""
LARGEST = 1e15  # Squares, and sums of them, must fit single precision.


def features(
    matrix: Any, name: str, hidden: np.ndarray | None = None, sparse: bool | None = None, copy: bool = True
) -> tuple[Matrix, np.ndarray]:
    """Checked features, and which rows are present: those that are neither all NaN nor `hidden`.

    Unless `sparse` says which, storage follows the share of zeros. It never follows the source, so a
    dense and a sparse copy give one result. Without `copy`, the matrix may be altered.
    """
    matrix = csr_array(matrix) if issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be a matrix of real numbers, with one row for each example, but has shape "
            f"{matrix.shape} and type {matrix.dtype}."
        )
    with np.errstate(over="ignore"):
        matrix = (
            compact(matrix)
            if issparse(matrix)
            else np.array(matrix, np.float32, order="C", copy=copy or None)
        )

    present = _count_in_rows(matrix, np.isnan) < matrix.shape[1]
    if hidden is not None:
        present &= ~hidden
    if issparse(matrix):
        matrix.data[np.repeat(~present, np.diff(matrix.indptr))] = 0
    else:
        matrix[~present] = 0

    values = matrix.data if issparse(matrix) else matrix
    if not (values.max(initial=0) < LARGEST and values.min(initial=0) > -LARGEST):
        row = np.flatnonzero(_count_in_rows(matrix, lambda part: ~(np.abs(part) < LARGEST)))[0]
        raise InputError(
            f"{name} has an infinite, NaN or huge (over {LARGEST:g}) value in example {row + 1}. "
            "Correct it, or make the whole example NaN to mark this view as missing."
        )
    if sparse is None:
        sparse = np.count_nonzero(values) < _SPARSE_BELOW * present.sum() * matrix.shape[1]
    if sparse:
        return compact(matrix), present
    dense = matrix.toarray() if issparse(matrix) else matrix
    dense += 0  # Turns -0.0, which sparse storage drops, into 0.0.
    return dense, present


def is_blurred(sample: np.ndarray) -> bool:
    """Whether these rows lie so far from zero that single precision would lose some of their spread."""
    sample = sample.astype(np.float64)
    sample = sample[(np.abs(sample) < LARGEST).all(axis=1)]
    if not sample.size or np.array_equal(sample, sample.astype(np.float32)):
        return False
    spread, size = sample.std(axis=0), np.abs(sample).max(axis=0)
    rounding = np.spacing(size.astype(np.float32)).astype(np.float64) * (np.ptp(sample, axis=0) > 0)
    in_one_column = ((rounding > _NOTICED * spread) & (size > 1e4)).any()
    return bool(in_one_column or np.linalg.norm(rounding) > _NOTICED * np.linalg.norm(spread))


def offset_of(matrix: Any, present: np.ndarray) -> list[float]:
    """What to subtract before a blurred matrix is rounded: one of its own rows. Empty for any other.

    All-zero rows are passed over. They may stand for missing views, and would hide how close the others lie.
    """
    if issparse(matrix) or np.ndim(matrix) != 2 or (matrix := np.asarray(matrix)).dtype.kind not in "iuf":
        return []
    rows = np.flatnonzero(present & matrix.any(axis=1))
    sample = matrix[rows[:: 1 + len(rows) // 300]]
    return sample[np.isfinite(sample).all(axis=1)][0].astype(float).tolist() if is_blurred(sample) else []


def check_offset(name: str, offset: Sequence[float], only_centred: bool) -> None:
    if offset and not only_centred:
        raise InputError(
            f"{name} lies so far from zero that single precision would blur it, unless it is centred first. "
            "Remove `normalize` and `centre`, or subtract its mean."
        )


def shifted(matrix: Any, offset: Sequence[float]) -> Any:
    return matrix - np.array(offset) if len(offset) and np.shape(matrix)[1:] == (len(offset),) else matrix


def zeros_mean_missing(view: Matrix, observed: np.ndarray, is_zero: np.ndarray) -> bool:
    """Whether a view's rows of zeros stand for missing views, judging by its other rows.

    A row of tags can be all zero, and so can a row of small counts. Then there are nearly empty rows as well.
    A row of signed or gapless measurements cannot, and nor can a row of features that a ReLU half empties.
    """
    rows = np.flatnonzero(observed & ~is_zero)
    if not len(rows):
        return False
    sample = view[rows[:: 1 + len(rows) // _SAMPLE_ROWS]]
    values = sample.data if issparse(sample) else sample
    if values.min() < 0 or np.count_nonzero(values) > _GAPLESS * np.prod(sample.shape):
        return True
    marks_gaps_otherwise = not observed.all()  # By NaN or by a mask, so its zeros are meant as values.
    if holds_tags(sample) or marks_gaps_otherwise:
        return False
    nonzero_counts = _count_in_rows(view, lambda part: part != 0)[rows]
    nearly_empty = np.count_nonzero(nonzero_counts <= _NEARLY_EMPTY)
    return bool(2 * nearly_empty < np.count_nonzero(is_zero))


def holds_tags(matrix: Matrix) -> bool:
    """Whether the matrix is 0/1, or was before each row was rescaled. A sample of the rows decides."""
    sample = csr_array(matrix[:: 1 + matrix.shape[0] // _SAMPLE_ROWS])
    first_in_row = np.repeat(sample.indptr[:-1], np.diff(sample.indptr))
    return bool((sample.data == sample.data[first_in_row]).all())


def zero_rows(matrix: Matrix) -> np.ndarray:
    """Whether each row is all zeros."""
    return _count_in_rows(matrix, lambda part: part != 0) == 0


def _count_in_rows(matrix: Matrix, test: Any) -> np.ndarray:
    """How many stored values of each row pass the test."""
    if not issparse(matrix):
        return np.concatenate([test(matrix[rows]).sum(axis=1) for rows in blocks(len(matrix))])
    row_of_value = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return np.bincount(row_of_value[test(matrix.data)], minlength=matrix.shape[0])
