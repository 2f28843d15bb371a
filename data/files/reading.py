"""Reading one array of a user's file, as features or as labels."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.array import Array, Ids
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.cells import printable
from hashbench.data.files.formats.ids import are_made_up, is_row_counter
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.table import Table
from hashbench.data.files.formats.tables import is_table, read_table
from hashbench.data.files.formats.variables import Variable, column_places
from hashbench.data.files.list_columns import vector_matrix
from hashbench.data.files.table_columns import (
    feature_columns,
    id_column,
    label_columns,
    label_texts,
    numbers_as_ids,
)

_MAX_POSSIBLE_IDS = 5


class Reader:
    """A reader of arrays from any files. It opens each file of named arrays only once."""

    def __init__(self) -> None:
        self.opened: Callable[[Source], ArrayFile] = cache(ArrayFile)

    def read(self, source: Source, how: Variable, as_labels: bool = False) -> Array:
        if is_table(source.name):
            return _from_table(source, how, as_labels)
        file = self.opened(source)
        for key in "header", "empty_rows", "id", "sheet", "encoding":
            if getattr(how, key) is not None:
                advice = (
                    "Remove `id`. To leave a column out, use `drop`."
                    if key == "id"
                    else "Remove that option."
                )
                raise InputError(f"`{key}` is for text tables, and {source} is not a table. {advice}")
        return Array(file.describe(how.variable), file[how.variable], source, how, is_labels=as_labels)


def with_chosen_columns(array: Array) -> Array:
    """Apply `column` and `drop` to an array that has one row for each example.

    An array from a table is returned as it is, because reading the table has applied both options.
    """
    how = array.how
    if is_table(array.source.name) or not (how.column or how.drop) or array.values.ndim != 2:
        return array
    names = dict.fromkeys(range(array.values.shape[1]), "")
    chosen = column_places(how.column or [], names, array.name) or list(names)
    dropped = column_places(how.drop or [], names, array.name)
    kept = [place for place in chosen if place not in dropped]
    return replace(array, values=array.values[:, kept], headings=[str(place + 1) for place in kept])


def _from_table(source: Source, how: Variable, as_labels: bool) -> Array:
    table = read_table(source, how)
    columns = table.columns
    id_place, ids = id_column(table, may_be_unnamed=as_labels and how.id is not False)
    read = sorted([*columns.numeric, *columns.texts])
    candidates = columns.chosen or [place for place in read if place not in columns.ids and place != id_place]
    if as_labels:
        places = label_columns(source, table, how, candidates)
        values = _labels(source, table, how, places)
        headings = table.headings(places)
    else:
        places = feature_columns(source, table, how, candidates)
        values, headings = _features(table, places)

    left_out = table.headings([place for place in candidates if place not in places])
    is_one_column = len(columns.chosen) == 1
    return Array(
        name=f"the column {table.headings(places)[0]} of {table.name}" if is_one_column else table.name,
        values=values,
        source=source,
        how=how,
        table_name=table.name,
        is_labels=as_labels,
        ids=_row_ids(table, how, id_place, ids),
        possible_ids=_possible_ids(table, how, id_place),
        lines=[f"{table.unit} {line}" for line in table.lines],
        headings=headings,
        has_header=bool(headings) and any(columns.names[place] for place in places),
        unread=_other_columns(table, how, used=[*places, *columns.ids]),
        remark=table.remark,
        notes=_notes(source, left_out, ids),
    )


def _other_columns(table: Table, how: Variable, used: list[int]) -> Variable | None:
    numbers = sorted(place + 1 for place in table.columns.names.keys() - set(used))
    names_a_column = table.columns.chosen and not how.column  # Otherwise `variable` may name a sheet.
    changes = {"variable": None if names_a_column else how.variable, "column": numbers, "drop": None}
    return how.model_copy(update=changes) if numbers else None


def _notes(source: Source, left_out: list[str], ids: list[str]) -> list[str]:
    notes = []
    if left_out:
        notes.append(f"These columns of {source.name} were left out: {abridged(left_out)}.")
    hashed = [printable(text) for text in ids if text.startswith("#")]
    if 0 < len(hashed) < len(ids):
        notes.append(
            f"These rows of {source.name} begin with #, but were read as examples and not as comments: "
            f"{abridged(hashed)}."
        )
    return notes


def _labels(source: Source, table: Table, how: Variable, places: list[int]) -> np.ndarray:
    if places[0] in table.cells:
        return np.array([label_texts(source, table, how, place) for place in places]).T
    return table.values(places)


def _features(table: Table, places: list[int]) -> tuple[np.ndarray, list[str]]:
    """Return the matrix of these columns, and its headings. A single column of lists has no headings."""
    if not any(place in table.cells for place in places):
        return table.values(places), table.headings(places)
    if len(places) == 1:
        return vector_matrix(table, places[0]), []
    parts = []
    headings = []
    for place, heading in zip(places, table.headings(places), strict=True):
        if place in table.cells:
            parts.append(vector_matrix(table, place))
            headings += [f"{heading}[{j}]" for j in range(parts[-1].shape[1])]
        else:
            parts.append(table.values([place]))
            headings.append(heading)
    return np.hstack(parts), headings


def _row_ids(table: Table, how: Variable, place: int | None, cells: list[str]) -> Ids | None:
    if place is None:
        return None
    is_stated = how.id is not None
    (heading,) = table.headings([place])
    return Ids(
        texts=cells,
        heading=heading,
        is_index=not is_stated and is_row_counter(table.columns.names[place], cells),
        only_count=not is_stated and are_made_up(cells),
    )


def _possible_ids(table: Table, how: Variable, id_place: int | None) -> dict[str, list[str]]:
    """Return the columns that are not taken for ids but may hold them, by their headings."""
    if how.id is not None:
        return {}
    possible = {}
    # A table of counts may have many columns of distinct numbers, and ids would be among its first or last.
    distinct = [place for place in table.columns.distinct if place not in (*table.columns.chosen, id_place)]
    for place in {*distinct[:_MAX_POSSIBLE_IDS], *distinct[-1:]}:
        cells = table.texts(place) if place in table.cells else numbers_as_ids(table, place)
        if cells:
            possible[table.headings([place])[0]] = cells
    return possible
