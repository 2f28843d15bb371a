"""One array of a user's file, with what is known about its rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hashbench.data.files.formats.cells import printable
from hashbench.data.files.formats.ids import are_made_up
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable

ABOUT_SEVERAL_CAPTIONS = (
    "If an image has several captions, give the images the option `rows`, which names the array that says "
    "which image each caption belongs to, as in views: [{variable: image, rows: image_of_caption}, caption]."
)


@dataclass(frozen=True)
class Ids:
    """The id of each row of an array."""

    texts: Sequence[str]
    heading: str = ""
    """The column that they are from. It is empty if they are the headings of a transposed table."""
    is_index: bool = False
    """Whether they are whole numbers under a heading such as pandas gives to its index."""
    only_count: bool = False
    """Whether they are 0, 1, 2, ... or the like, and the config does not name them as ids."""

    @property
    def are_names(self) -> bool:
        """Whether they surely name the examples. Otherwise they may only count the rows of one file."""
        return not (self.is_index or self.only_count)


@dataclass(frozen=True, eq=False)
class Array:
    name: str
    """What messages call the array."""
    values: Any
    source: Source
    how: Variable
    """What the config says about the array."""
    table_name: str = ""
    """What messages call the table, or the sheet, that the array is from."""
    is_labels: bool = False
    ids: Ids | None = None
    possible_ids: dict[str, list[str]] = field(default_factory=dict)
    """The columns of a table that are not taken for ids but may hold them, by their headings."""
    lines: Sequence[str] = ()
    """Where each row stands in a table, such as "line 7"."""
    headings: Sequence[str] = ()
    """The heading of each column. A column with no heading has its number in the file instead."""
    has_header: bool = False
    """Whether the `headings` are names from the file."""
    transposed: bool = False
    """Whether the file has a column for each example, so that `values` is its transpose."""
    unread: Variable | None = None
    """The other columns of its table, apart from the ids, if there are any."""
    remark: str = ""
    """A sentence about how a table was read, for when its number of rows turns out to be wrong."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the report."""

    @property
    def has_own_ids(self) -> bool:
        """Whether the rows have ids other than 0, 1, 2, ... and the like."""
        return self.ids is not None and not self.ids.only_count

    @property
    def column_names(self) -> list[str]:
        """The headings if they are names from the file, and otherwise an empty list."""
        return list(self.headings) if self.has_header else []

    def with_option(self, option: str) -> str:
        """Return an entry for a message, which shows where an option such as `header: true` goes."""
        return self.how.example(self.source, option)

    def stating(self, examples: str) -> "Array":
        """Return the array as if its config said that its examples are the `rows` or the `columns`."""
        return replace(self, how=self.how.model_copy(update={"examples": examples}))

    def with_examples_in_rows(self) -> "Array":
        """Transpose an array whose examples are its columns. A table's headings and ids change places."""
        if self.how.examples != "columns":
            return self
        ids = None
        if self.has_header and self.how.id is not False:
            ids = Ids(self.headings, only_count=are_made_up(self.headings))
        feature_names = self.ids.texts if self.ids and self.ids.are_names else []
        feature_numbers = [str(row + 1) for row in range(self.values.shape[0])] if self.headings else []
        return replace(
            self.stating("rows"),
            values=self.values.T,
            ids=ids,
            possible_ids={},
            lines=[f"column {heading}" for heading in self.headings],
            headings=list(map(printable, feature_names)) or feature_numbers,
            has_header=bool(feature_names),
            transposed=True,
        )

    def reordered(self, order: Sequence[str]) -> "Array":
        """Return the rows that have these ids. An id that the array lacks gets NaN, or an empty name."""
        assert self.ids
        row_of = {text: row for row, text in enumerate(self.ids.texts)}
        rows = np.array([row_of.get(text, -1) for text in order])
        values = self.values[rows]
        if (rows < 0).any():
            values[rows < 0] = "" if values.dtype.kind == "U" else np.nan
        lines = [self.lines[row] if row >= 0 else "" for row in rows]
        return replace(self, values=values, ids=replace(self.ids, texts=order), lines=lines)
