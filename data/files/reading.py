"""Reading one array of a user's file, as features or as labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import SUFFIXES, read_table
from hashbench.data.files.formats.variables import Variable, column_places
from hashbench.data.files.table_columns import (
    column_values,
    feature_columns,
    id_columns,
    label_columns,
    row_ids,
)


@dataclass(frozen=True)
class Array:
    """The values of one array, and what is known about where they came from."""

    name: str
    """What messages call the array."""
    values: Any
    how: Variable
    """What the config says about the array."""
    ids: Sequence[str] = ()
    """The id of each row, if the array is from a table that has ids."""
    headings: Sequence[str] = ()
    """The heading of each column. A column with no heading has its number in the file instead."""
    remark: str = ""
    """A sentence about how a table was read, for when its number of rows turns out to be wrong."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the report."""
    transposed: bool = False
    """Whether the file has a column for each example, so that `values` is its transpose."""
    has_header: bool = False
    """Whether the `headings` come from the table's header."""

    @property
    def column_names(self) -> list[str]:
        """The headings if they come from the table's header, and otherwise an empty list."""
        return list(self.headings) if self.has_header and not self.transposed else []


class Reader:
    """A reader of arrays from any files. It opens each file of named arrays only once."""

    def __init__(self) -> None:
        self.opened: Callable[[Source], ArrayFile] = cache(ArrayFile)

    def read(self, source: Source, how: Variable, as_labels: bool = False) -> Array:
        if source.name.lower().endswith(SUFFIXES):
            return _from_table(source, how, as_labels)
        file = self.opened(source)
        for key in "header", "empty_rows", "id":
            if getattr(how, key) is not None:
                raise InputError(
                    f"`{key}` is for text tables, and {source} is none. Remove it, or use `drop`."
                )
        return Array(file.describe(how.variable), file[how.variable], how)


def with_chosen_columns(array: Array) -> Array:
    """Apply `column` and `drop` to an array that has one row for each example.

    An array from a text table is returned as it is, because reading the table has applied both options.
    """
    how = array.how
    if array.headings or not (how.column or how.drop) or array.values.ndim != 2:
        return array
    names = dict.fromkeys(range(array.values.shape[1]), "")
    chosen = column_places(how.column or [], names, array.name) or list(names)
    dropped = column_places(how.drop or [], names, array.name)
    kept = [place for place in chosen if place not in dropped]
    return replace(array, values=array.values[:, kept], headings=[str(place + 1) for place in kept])


def _from_table(source: Source, how: Variable, as_labels: bool) -> Array:
    table = read_table(source, how)
    chosen = column_places(how.column or [], table.names, source)
    ids = id_columns(table, chosen, may_be_unnamed=as_labels and how.id is not False)
    candidates = chosen or [place for place in sorted([*table.numeric, *table.texts]) if place not in ids]
    if as_labels:
        places = label_columns(source, table, candidates)
    else:
        places = feature_columns(source, table, candidates)

    left_out = table.headings([place for place in candidates if place not in places])
    notes = [f"Columns of {source.name} that were left out: {abridged(left_out)}."] if left_out else []
    return Array(
        name=str(source),
        values=column_values(table, places),
        how=how,
        ids=row_ids(list(ids.values())),
        headings=table.headings(places),
        remark=table.remark,
        notes=notes,
        has_header=any(table.names[place] for place in places),
    )
