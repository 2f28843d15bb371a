"""Telling from the labels' ids whether a table has its examples in rows or in columns."""

from hashbench.data.files.array import Array
from hashbench.data.files.formats.ids import are_made_up
from hashbench.data.files.id_checks import ids_of, shared_share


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
    rows, columns = array.values.shape
    in_rows = shared_share(ids_of(array), known)
    in_columns = shared_share(array.column_names, known)
    # Mere numbers, such as a count of the features or their wavelengths, may equal some ids by chance.
    if array.ids and not array.ids.are_names and columns == len(known) != rows:
        in_rows = 0
    headings_are_numbers = all(map(str.isdecimal, array.column_names))
    if are_made_up(array.column_names) or (headings_are_numbers and rows == len(known)):
        in_columns = 0
    if max(in_rows, in_columns) <= 0.5:
        return None
    return "columns" if in_columns > in_rows else "rows"
