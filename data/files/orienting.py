"""Telling from the labels' ids whether a table has its examples in rows or in columns."""

from collections.abc import Sequence

from hashbench.data.files.array import Array
from hashbench.data.files.formats.ids import are_made_up
from hashbench.data.files.id_checks import MIN_SHARED, ids_of, shared_share


def oriented_by_ids(arrays: list[Array]) -> list[Array]:
    """State for each table whether its examples are its rows or its columns, if the labels' ids show that."""
    labels = next((array for array in arrays if array.is_labels), None)
    if not labels or not labels.ids or labels.how.examples == "columns":
        return arrays
    shared_lengths = set.intersection(*(set(array.values.shape) for array in arrays))
    if not labels.ids.are_names and shared_lengths - {1}:
        return arrays  # Row counters are weaker evidence than the shapes are.
    layouts = [None if array is labels else _layout_by_ids(array, labels) for array in arrays]
    if not any(layouts):
        return arrays
    oriented = []
    for array, layout in zip(arrays, layouts, strict=True):
        if array is labels:
            oriented.append(array.stating("rows"))
        elif layout and not array.how.examples:
            oriented.append(array.stating(layout))
        else:
            oriented.append(array)
    return oriented


def _layout_by_ids(array: Array, labels: Array) -> str | None:
    """Return `rows` or `columns`, whichever of the two bear the labels' ids, or None if neither does."""
    known = ids_of(labels)
    if array.how.id is False or array.values.ndim != 2:
        return None
    in_rows = _share_in_rows(array, known)
    in_columns = _share_in_headings(array, known)
    if max(in_rows, in_columns) <= MIN_SHARED:
        return None
    return "columns" if in_columns > in_rows else "rows"


def _share_in_rows(array: Array, known: Sequence[str]) -> float:
    rows, columns = array.values.shape
    has_a_column_for_each = columns == len(known) and rows != len(known)
    if array.ids and not array.ids.are_names and has_a_column_for_each:
        return 0  # Its index counts the features.
    return shared_share(ids_of(array), known)


def _share_in_headings(array: Array, known: Sequence[str]) -> float:
    headings = array.column_names
    if are_made_up(headings):
        return 0
    if all(map(str.isdecimal, headings)) and array.values.shape[0] == len(known):
        return 0  # Headings such as wavelengths may equal some ids by chance.
    return shared_share(headings, known)
