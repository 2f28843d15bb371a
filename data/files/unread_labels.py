"""Looking for labels that a config does not name. Its author may have forgotten them."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from hashbench.data.files.array import Array
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.cells import is_absent
from hashbench.data.files.formats.table import Table
from hashbench.data.files.formats.tables import read_table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.parts import stem_of
from hashbench.data.sparse import stored_values

_LABELS_NAME = re.compile(
    r"(?i)(.*[_. ])?(\w*labels?|l|lall|gt|gnd|truth|class(es)?|categor(y|ies)|targets?)"
    r"([_ ]?(id|name))?(\[0\])?"
)
_MAX_VALUES = 200_000_000
"""A larger array is not read for this."""


def is_named_like_labels(name: str) -> bool:
    return bool(_LABELS_NAME.fullmatch(stem_of(name)))


def could_be_classes(values: Sequence[str] | np.ndarray) -> bool:
    """Return whether a column holds names or whole numbers, of which most occur more than once."""
    column = np.asarray(values)
    if column.dtype.kind == "f":
        column = column[~np.isnan(column)]
        if (column != np.round(column)).any():
            return False
    elif column.dtype.kind == "U":
        column = np.array([text for text in column.tolist() if not is_absent(text)])
    _, counts = np.unique(column, return_counts=True)
    return bool(len(counts) > 1 and 2 * np.count_nonzero(counts == 1) < len(column))


def labels_in_file(file: ArrayFile, read: Sequence[Variable], lengths: Collection[int]) -> list[str]:
    """Return the arrays that were not `read` and may be labels. `lengths` are the numbers of examples."""
    used = {file.entry(variable.variable).name for variable in read}
    found = []
    for name, shape in file.shapes.items():
        if name in used or not set(shape) & set(lengths):
            continue
        if is_named_like_labels(name) or (np.prod(shape) <= _MAX_VALUES and _holds_labels(file, name)):
            found.append(f"{name} in {file.source.name}")
    return found


def _holds_labels(file: ArrayFile, name: str) -> bool:
    shape = file.shapes[name]
    values = stored_values(file[name])
    if np.prod(shape) == max(shape):
        return could_be_classes(values.ravel())
    if len(shape) != 2 or values.dtype.kind not in "biuf":
        return False
    return bool(((values == 0) | (np.abs(values) == 1) | np.isnan(values)).all())


def labels_in_table(arrays: Sequence[Array]) -> list[str]:
    """Return the columns that may be labels, given all the arrays that were read from one table."""
    first = arrays[0]
    unread = set.intersection(
        *(set(array.unread.column or []) if array.unread else set() for array in arrays)
    )
    if not (unread and first.unread):
        return []
    table = read_table(first.source, first.unread.model_copy(update={"column": sorted(unread)}))
    headings = columns_like_labels(table, table.columns.chosen)
    return [f"the column {heading} of {first.source.name}" for heading in headings]


def columns_like_labels(table: Table, places: list[int], rows: Sequence[int] | None = None) -> list[str]:
    """Return the headings of those columns that may hold labels. Only these `rows` are looked at."""
    found = []
    for place, heading in zip(places, table.headings(places), strict=True):
        column = np.array(table.texts(place)) if place in table.cells else table.values([place])[:, 0]
        if is_named_like_labels(heading) or could_be_classes(column if rows is None else column[rows]):
            found.append(heading)
    return found
