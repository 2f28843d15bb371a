"""One named array of a user's file, as features or as labels."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.cells import is_absent, is_word
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import SUFFIXES, Table, not_a_number, read_table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.labels import LABEL_HEADING

_AMOUNT = re.compile(r"\W?\d[\d\s.,'\N{RIGHT SINGLE QUOTATION MARK}]*(e[-+]?\d+)?\s?(%|[^\W\d]{0,3}|\W)")
"""A number as it is written for people, such as 12%, $5 or 1 234."""


@dataclass(frozen=True)
class Array:
    name: str
    values: Any
    how: Variable
    ids: Sequence[str] = ()
    """Of a table's rows."""
    headings: Sequence[str] = ()
    """Of a table's columns. Those with none have their number in the file."""
    remark: str = ""
    """How a table was read."""
    notes: list[str] = field(default_factory=list)
    across: bool = False
    """Whether the file has a column for each example."""
    has_header: bool = False
    """Whether the `headings` are the table's own."""

    @property
    def column_names(self) -> list[str]:
        """The headings, if they are the table's own."""
        return list(self.headings) if self.has_header and not self.across else []


class Reader:
    """Opens each file of arrays once."""

    def __init__(self) -> None:
        self.opened: Callable[[Source], ArrayFile] = cache(ArrayFile)

    def read(self, source: Source, how: Variable, as_labels: bool = False) -> Array:
        if source.name.lower().endswith(SUFFIXES):
            return _of_table(source, how, as_labels)
        file = self.opened(source)
        if stated := [key for key in ("header", "empty_rows", "id") if getattr(how, key) is not None]:
            raise InputError(
                f"`{stated[0]}` is for text tables, and {source} is none. Remove it, or use `drop`."
            )
        return Array(file.describe(how.variable), file[how.variable], how)


def with_chosen_columns(array: Array) -> Array:
    """Applies `column` and `drop` to an array that is no table, and has one row for each example."""
    how = array.how
    if array.headings or not (how.column or how.drop) or array.values.ndim != 2:
        return array
    names = dict.fromkeys(range(array.values.shape[1]), "")
    chosen, dropped = (how.places(some or [], names, array.name) for some in (how.column, how.drop))
    kept = [place for place in chosen or names if place not in dropped]
    return replace(array, values=array.values[:, kept], headings=[str(place + 1) for place in kept])


def _of_table(source: Source, how: Variable, as_labels: bool) -> Array:
    table = read_table(source, how)
    chosen = how.places(how.column or [], table.names, source)
    ids = {place: table.texts[place] for place in table.ids if place not in chosen}
    if as_labels and not (ids or chosen or how.id is False) and _first_names_rows(table):
        ids = {table.numeric[0]: [f"{value:.0f}" for value in table.numbers[:, 0]]}
    offered = chosen or [place for place in sorted([*table.numeric, *table.texts]) if place not in ids]
    places = _label_columns(source, table, offered) if as_labels else _feature_columns(source, table, offered)
    if places[0] in table.texts:
        values = np.array([table.texts[place] for place in places]).T
    else:
        values = (
            table.numbers
            if places == table.numeric
            else table.numbers[:, np.searchsorted(table.numeric, places)]
        )
    left = table.headings([place for place in offered if place not in places])
    notes = [f"Columns of {source.name} that were left out: {abridged(left)}."] if left else []
    # Beside the row numbers that pandas and R add, a table may have ids of its own.
    own = [some for some in ids.values() if not counts_rows(some)] or list(ids.values()) or [[]]
    has_header = any(table.names[place] for place in places)
    headings = table.headings(places)
    return Array(str(source), values, how, own[0], headings, table.remark, notes, has_header=has_header)


def counts_rows(ids: Sequence[str]) -> bool:
    return any(list(ids) == [str(row + first) for row in range(len(ids))] for first in (0, 1))


def _first_names_rows(table: Table) -> bool:
    """Labels repeat, so a first column of numbers that never do holds ids."""
    rows, has_others = len(table.lines), len(table.names) > 1
    is_first = table.numeric[:1] == list(table.names)[:1]
    return has_others and is_first and rows > 3 and len(np.unique(table.numbers[:, 0])) == rows


def _feature_columns(source: Source, table: Table, offered: list[int]) -> list[int]:
    """Columns of text are left out, but not one whose numbers are only badly written."""
    numeric = [place for place in offered if place not in table.texts]
    for place in (place for place in offered if place in table.texts):
        cells = [
            (line, cell)
            for line, cell in zip(table.lines, table.texts[place], strict=True)
            if not is_absent(cell)
        ]
        if not numeric or 2 * sum(bool(_AMOUNT.fullmatch(cell)) for _, cell in cells) >= len(cells):
            words = [(line, cell) for line, cell in cells if is_word(cell)]
            raise not_a_number(source, *max(words, key=lambda word: any(map(str.isdigit, word[1]))))
    if not numeric:
        raise InputError(f"{source} has no column left. Check its `id` and `drop`.")
    return numeric


def _label_columns(source: Source, table: Table, offered: list[int]) -> list[int]:
    numeric = [place for place in offered if place not in table.texts]
    values = table.numbers[:, np.searchsorted(table.numeric, numeric)]
    are_flags = len(numeric) > 1 and (np.isin(values, (-1, 0, 1)) | np.isnan(values)).all()
    headed = [place for place in offered if LABEL_HEADING.fullmatch(table.names[place])]
    if are_flags:
        return numeric
    if len(offered) == 1 or (len(table.lines) == 1 and len(numeric) in (0, len(offered))):
        return offered
    if len(headed) == 1:
        return headed
    if numeric == offered and np.array_equal(values[:, 1:], values[:, :-1], equal_nan=True) and offered:
        return offered
    names = table.headings(offered)
    raise InputError(
        f"{source} has the columns {abridged(names)}, which are not all 0/1 flags. Say which holds the "
        f"labels, as in {{path: {source.name}, column: {names[-1] if names else 1}}}."
    )
