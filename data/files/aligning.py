"""Aligning arrays that describe the same examples, so that row i of every array is the same example.

A file may hold one example in each row or in each column. The number of examples is the length that all the
arrays share, and an array that has this length only as its width is transposed.
"""

from collections.abc import Sequence
from dataclasses import replace

from hashbench.core.errors import InputError
from hashbench.data.files.joining import joined_by_id
from hashbench.data.files.reading import Array, with_chosen_columns

_SAY_HOW = "Say how it lies, with {variable: ..., examples: rows} or `columns`."


def aligned(parts: Sequence[Sequence[Array]], rows_by_default: bool = False) -> list[list[Array]]:
    """Return the arrays with one row for each example, and with the rows of a part in one order.

    Args:
        parts: The arrays of each set of examples, such as the queries. Each part lists them in one order.
        rows_by_default: Whether a square matrix has its examples in rows if nothing shows otherwise. Without
            this, such a matrix is refused.
    """
    # A length that every array of every part has is more likely a width than a number of examples.
    common_lengths = set.intersection(*(_possible_counts(array) for part in parts for array in part))
    likely_widths = common_lengths if len(parts) > 1 else set()
    counts = [_count_examples(part, likely_widths) for part in parts]
    layouts = []
    for part, count in zip(parts, counts, strict=True):
        layouts.append([_lies_in_columns(array, count) for array in part])

    result = []
    for part, count, part_layouts in zip(parts, counts, layouts, strict=True):
        arrays = []
        for place, array in enumerate(part):
            if array.values.shape == (count, count) and not array.how.examples:
                # A square matrix lies as it does in the other parts, or else as this part's other arrays do.
                in_other_parts = {other[place] for other in layouts} - {None}
                evidence = in_other_parts or (set(part_layouts) - {None})
                in_columns = _square_lies_in_columns(array, evidence, rows_by_default)
            else:
                in_columns = array.values.shape[0] != count or array.how.examples == "columns"
            arrays.append(_transposed(array) if in_columns else array)
        result.append(joined_by_id([with_chosen_columns(array) for array in arrays]))

    for arrays in result[1:]:
        for place, first in enumerate(result[0][: len(arrays)]):
            arrays[place] = _with_column_order_of(arrays[place], first)
    return result


def _with_column_order_of(array: Array, first: Array) -> Array:
    """Reorder the array's columns if it has the same distinct headings as `first`, in another order."""
    headings = list(array.headings)
    are_distinct = len(set(headings)) == len(headings)
    if headings == list(first.headings) or not are_distinct or sorted(headings) != sorted(first.headings):
        return array
    order = [headings.index(heading) for heading in first.headings]
    return replace(array, values=array.values[:, order], headings=first.headings)


def _possible_counts(array: Array) -> set[int]:
    """Return the numbers of examples that the array may hold."""
    shape = array.values.shape
    if not 1 <= len(shape) <= 2:
        raise InputError(
            f"{array.name} has the shape {shape}, and a matrix is needed, with one row for each example. "
            "Pool or flatten the other axes, as with X.mean(axis=1) or X.reshape(len(X), -1)."
        )
    if array.how.examples == "rows":
        return {shape[0]}
    if array.how.examples == "columns":
        return {shape[-1]}
    return set(shape)


def _count_examples(part: Sequence[Array], likely_widths: set[int]) -> int:
    """Return the number of examples in a part, or refuse a part whose shapes do not settle that number."""
    shared = set.intersection(*map(_possible_counts, part))
    # A length of 1, or a likely width, is taken only if the arrays share no other length.
    candidates = (shared - {1} - likely_widths) or (shared - {1}) or shared
    row_counts = {array.values.shape[0] for array in part}
    if len(row_counts) == 1 and row_counts <= candidates:
        (count,) = row_counts
    else:
        count = max(candidates, default=0)
    # If every array has more rows than that, the shared length is only a width that happens to be equal.
    is_stated = any(array.how.examples for array in part)
    is_only_a_width = min(row_counts) > count and not is_stated
    if not count or is_only_a_width:
        sizes = "; ".join(f"{array.name} is {' x '.join(map(str, array.values.shape))}" for array in part)
        remarks = " ".join(array.remark for array in part if array.remark)
        message = (
            f"unequal row counts: {sizes}. Each needs one row (or one column) for each example; check "
            f"whether a file is cut short. {remarks}"
        )
        raise InputError(message.strip())
    if max(candidates) > count:
        raise InputError(f"{part[0].name} may hold {count:,} or {max(candidates):,} examples. {_SAY_HOW}")
    return count


def _lies_in_columns(array: Array, count: int) -> bool | None:
    """Return whether the array has one column for each example, or None if it is no evidence either way.

    A square matrix is no evidence. Nor is a vector, because people save vectors either way round.
    """
    if array.how.examples:
        return array.how.examples == "columns"
    shape = array.values.shape
    if len(set(shape)) == 2 and 1 not in shape:
        return shape[0] != count
    return None


def _square_lies_in_columns(array: Array, evidence: set[bool | None], rows_by_default: bool) -> bool:
    """Decide for a square matrix. `evidence` holds what `_lies_in_columns` says about related arrays."""
    if len(evidence) == 1 and not array.ids:
        return evidence == {True}
    if rows_by_default or array.headings or _is_symmetric(array):
        return False
    raise InputError(f"{array.name} is square, so its rows or its columns may be the examples. {_SAY_HOW}")


def _is_symmetric(array: Array) -> bool:
    return not (array.values != array.values.T).sum()


def _transposed(array: Array) -> Array:
    """Transpose the array. A table's headings then become the ids of its rows."""
    headings = [str(place + 1) for place in range(array.values.shape[0])] if array.headings else []
    return replace(array, values=array.values.T, ids=array.headings, headings=headings, transposed=True)
