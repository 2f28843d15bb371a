"""Aligning arrays that describe the same examples, so that row i of every array is the same example.

A file may hold one example in each row or in each column. In a table, the examples lie where the labels'
ids do. Otherwise the number of examples is the length that all the arrays share, and an array that has this
length only as its width is transposed.
"""

from collections.abc import Sequence
from dataclasses import replace

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.array import ABOUT_SEVERAL_CAPTIONS, Array
from hashbench.data.files.id_checks import ids_of
from hashbench.data.files.joining import joined_by_id
from hashbench.data.files.orienting import oriented_by_ids
from hashbench.data.files.reading import with_chosen_columns

_SAY_HOW = (
    "Write `examples: rows` or `examples: columns` among the array's options, as in {variable: ..., "
    "examples: rows}."
)


def aligned(
    parts: Sequence[Sequence[Array]], rows_by_default: bool = False, absent_is_missing: bool = False
) -> list[list[Array]]:
    """Return the arrays with one row for each example, and with the rows of a part in one order.

    Args:
        parts: The arrays of each set of examples, such as the queries. Each part lists them in one order.
        rows_by_default: Whether a square matrix has its examples in rows if nothing shows otherwise. Without
            this, such a matrix is refused.
        absent_is_missing: Whether a table may lack some of the ids that the others have.
    """
    result = []
    for part in _with_layouts_stated([oriented_by_ids(list(part)) for part in parts], rows_by_default):
        arrays = [with_chosen_columns(array.with_examples_in_rows()) for array in part]
        result.append(joined_by_id(arrays, absent_is_missing))
    for arrays in result[1:]:
        for place, first in enumerate(result[0][: len(arrays)]):
            arrays[place] = with_column_order_of(arrays[place], first)
    return result


def _with_layouts_stated(parts: list[list[Array]], rows_by_default: bool) -> list[list[Array]]:
    """Return the arrays with the option `examples` set for each, from their shapes."""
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
            if array.how.examples:
                in_columns = array.how.examples == "columns"
            elif array.values.shape == (count, count):
                # A square matrix lies as it does in the other parts, or else as this part's other arrays do.
                in_other_parts = {other[place] for other in layouts if place < len(other)} - {None}
                evidence = in_other_parts or (set(part_layouts) - {None})
                in_columns = _square_lies_in_columns(array, evidence, rows_by_default)
            else:
                in_columns = array.values.shape[0] != count
            arrays.append(array.stating("columns" if in_columns else "rows"))
        result.append(arrays)
    return result


def with_column_order_of(array: Array, first: Array) -> Array:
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
            f"{array.name} has the shape {shape}, but a matrix is needed, with one row for each example. "
            "Average over the extra axes, or flatten them in Python and save the result:\n"
            "  X = X.reshape(len(X), -1)"
        )
    if array.how.examples == "rows":
        return {shape[0]}
    if array.how.examples == "columns":
        return {shape[-1]}
    return set(shape)


def _count_examples(part: Sequence[Array], likely_widths: set[int]) -> int:
    """Return the number of examples in a part, or refuse a part whose shapes do not settle that number."""
    if all(array.how.examples and (array.ids or array.has_header) for array in part):
        return 0  # No layout is left to settle, and the ids will settle the number.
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
        raise InputError(_about_unequal_counts(part, count))
    if max(candidates) > count:
        raise InputError(f"{part[0].name} may hold {count:,} or {max(candidates):,} examples. {_SAY_HOW}")
    return count


def _about_unequal_counts(part: Sequence[Array], shared_width: int) -> str:
    sizes = "; ".join(f"{array.name} is {' x '.join(map(str, array.values.shape))}" for array in part)
    sentences = [
        f"the arrays have unequal row counts: {sizes}. Every array needs one row (or one column) for each "
        "example. Check whether a file is cut short."
    ]
    if not any(array.is_labels for array in part):
        sentences.append(ABOUT_SEVERAL_CAPTIONS)
    if shared_width:
        stated = part[0].with_option("examples: columns")
        sentences.append(f"If each column is an example, transpose the arrays, or say so, as in {stated}.")
    named = [array for array in part if array.ids and array.ids.are_names]
    if named:
        sentences.append(
            "Tables are joined by id only if the labels and every view have the same kind of ids."
        )
    for array in named:
        columns = f", and its columns {abridged(array.column_names)}" if len(array.column_names) > 1 else ""
        sentences.append(f"The rows of {array.source.name} are called {abridged(ids_of(array))}{columns}.")
    sentences += [array.remark for array in part if array.remark]
    return " ".join(dict.fromkeys(sentences))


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
