"""A table as it was read, whatever its format. A column is known by its place in the file, counted from 0."""

from dataclasses import dataclass

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.features import needs_double_precision
from hashbench.data.files.formats.cells import Cell, as_text, is_object
from hashbench.data.files.formats.headings import Layout
from hashbench.data.files.formats.ids import is_index_heading
from hashbench.data.files.formats.variables import Variable, column_places


@dataclass(frozen=True)
class Columns:
    """What is done with each column of a table. A column in neither `numeric` nor `texts` is not read."""

    names: dict[int, str]
    """The heading of each column that is in use, or an empty string."""
    numeric: list[int]
    """The columns that are read as numbers."""
    texts: list[int]
    """The columns that are read as text or as lists."""
    ids: list[int]
    """Those of the `texts` that hold ids."""
    distinct: list[int]
    """The other columns whose first cells look like ids."""
    chosen: list[int]
    """The columns that the option `column` names."""


def plan_columns(layout: Layout, how: Variable, name: str) -> Columns:
    """Apply the options `column`, `drop` and `id` to the layout of the table that messages call `name`."""
    chosen = column_places(how.column or [], layout.names, name)
    dropped = column_places(how.drop or [], layout.names, name)
    if how.id is None:
        ids = layout.ids
    elif how.id is False:
        ids = []
    else:
        ids = column_places([how.id], layout.names, name)
        # An index beside the named ids is no feature.
        dropped += [
            place for place in layout.ids if place not in ids and is_index_heading(layout.names[place])
        ]
    ids = [place for place in ids if place not in dropped and place not in chosen]
    wanted = [place for place in chosen or layout.names if place not in dropped]
    if not set(wanted) - set(ids):
        raise InputError(
            f"{name} has no column left to read, apart from any ids. Check the table's options `column`, "
            "`id` and `drop`."
        )
    # A column that was not chosen is still read if it may hold ids that nobody has named.
    others = [place for place in layout.distinct if place not in dropped and place not in wanted]
    texts = {*ids, *others, *(place for place in wanted if place in layout.texts)}
    return Columns(
        names=layout.names,
        numeric=sorted(set(wanted) - texts),
        texts=sorted(texts),
        ids=ids,
        distinct=[place for place in layout.distinct if place not in dropped and place not in ids],
        chosen=wanted if chosen else [],
    )


@dataclass(frozen=True)
class Table:
    name: str
    """What messages call the table."""
    columns: Columns
    numbers: np.ndarray
    """The values of the numeric columns."""
    cells: dict[int, list[Cell]]
    """The cells of each other column. An empty cell is an empty string."""
    lines: list[int]
    """The number of each row, as the user's editor shows it."""
    unit: str = "line"
    """What messages call a row."""
    remark: str = ""
    """A sentence about how the table was read, for when its number of rows turns out to be wrong."""
    has_nulls: bool = False
    """Whether the format has a mark of its own for a missing value, so that NA is only a text."""

    def headings(self, places: list[int]) -> list[str]:
        """Return the headings of these columns. A column with no heading gets its number, counted from 1."""
        return [self.columns.names[place] or str(place + 1) for place in places]

    def texts(self, place: int) -> list[str]:
        return list(map(as_text, self.cells[place]))

    def plain_texts(self, place: int) -> list[str]:
        """Return a column's cells, and refuse any that holds an object in place of a text."""
        cells = self.texts(place)
        for row, cell in enumerate(cells):
            if is_object(cell):
                raise self.error(
                    row,
                    f"the column {self.headings([place])[0]} holds an object or raw bytes, {cell[:40]}. The "
                    "cells must be plain texts or lists of texts. If the column holds images, save each "
                    "image as a file and put its path in the table.",
                )
        return cells

    def values(self, places: list[int]) -> np.ndarray:
        """Return some of the numeric columns."""
        if places == self.columns.numeric:
            return self.numbers  # This saves a copy.
        return self.numbers[:, np.searchsorted(self.columns.numeric, places)]

    def error(self, row: int, message: str) -> InputError:
        """Return an error whose message begins with the table and the place of this row in the file."""
        return InputError(f"{self.name}, {self.unit} {self.lines[row]}: {message}")


def number_type(sample: np.ndarray, column_count: int) -> np.dtype:
    """Return the precision for a table's numeric columns, from a sample of their rows.

    It is single, unless the sample shows that double precision is needed. One or two columns always get
    double precision, because they may be long ids or class numbers.
    """
    is_double = column_count < 3 or needs_double_precision(sample)
    return np.dtype(np.float64 if is_double else np.float32)


def not_a_number(cell: str, heading: str) -> str:
    """Return the message that refuses a word in a column of numbers."""
    return (
        f"{cell[:60]!r} is not a number. Correct it, or leave its column out with `drop: [{heading}]` beside "
        "the table's `path`."
    )
