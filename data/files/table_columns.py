"""Choosing which columns of a text table hold the ids, the features or the labels.

A column is known by its place in the file, counted from 0.
"""

import re

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.cells import is_absent, is_word
from hashbench.data.files.formats.headings import are_counting_numbers
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import TextTable, not_a_number
from hashbench.data.labels import LABEL_HEADING

_AMOUNT = re.compile(r"\W?\d[\d\s.,'\N{RIGHT SINGLE QUOTATION MARK}]*(e[-+]?\d+)?\s?(%|[^\W\d]{0,3}|\W)")
"""This matches a number as it is written for people, such as 12%, $5 or 1 234."""


def id_columns(table: TextTable, chosen: list[int], may_be_unnamed: bool) -> dict[int, list[str]]:
    """Return the cells of each column of ids, by its place. A column that the config has `chosen` is no id.

    With `may_be_unnamed`, a first column of distinct numbers counts as ids too. That is safe in a table of
    labels, because labels repeat.
    """
    ids = {place: table.texts[place] for place in table.ids if place not in chosen}
    if may_be_unnamed and not ids and not chosen and _starts_with_distinct_numbers(table):
        return {table.numeric[0]: [f"{value:.0f}" for value in table.numbers[:, 0]]}
    return ids


def _starts_with_distinct_numbers(table: TextTable) -> bool:
    rows = len(table.lines)
    first_is_numeric = table.numeric[:1] == list(table.names)[:1]
    if len(table.names) < 2 or not first_is_numeric or rows <= 3:
        return False
    return len(np.unique(table.numbers[:, 0])) == rows


def row_ids(columns: list[list[str]]) -> list[str]:
    """Pick one of the columns of ids. A table's own ids beat the row numbers that pandas and R add."""
    for ids in columns:
        if not are_counting_numbers(ids):
            return ids
    return columns[0] if columns else []


def feature_columns(source: Source, table: TextTable, candidates: list[int]) -> list[int]:
    """Return the candidates that hold numbers.

    A column of text is left out. But it is refused if it mostly holds badly written numbers, such as 12%, or
    if no column of numbers remains.
    """
    numeric = [place for place in candidates if place not in table.texts]
    for place in candidates:
        if place not in table.texts:
            continue
        numbered_cells = zip(table.lines, table.texts[place], strict=True)
        cells = [(line, cell) for line, cell in numbered_cells if not is_absent(cell)]
        amounts = sum(bool(_AMOUNT.fullmatch(cell)) for _, cell in cells)
        if not numeric or 2 * amounts >= len(cells):
            words = [(line, cell) for line, cell in cells if is_word(cell)]
            # The message shows a cell with a digit in it, if there is one.
            line, cell = max(words, key=lambda word: any(map(str.isdigit, word[1])))
            raise not_a_number(source, line, cell)
    if not numeric:
        raise InputError(f"{source} has no column left. Check its `id` and `drop`.")
    return numeric


def label_columns(source: Source, table: TextTable, candidates: list[int]) -> list[int]:
    """Return the candidates that hold the labels, or refuse a table that leaves this unclear."""
    numeric = [place for place in candidates if place not in table.texts]
    values = table.numbers[:, np.searchsorted(table.numeric, numeric)]
    are_flags = len(numeric) > 1 and (np.isin(values, (-1, 0, 1)) | np.isnan(values)).all()
    if are_flags:
        return numeric
    is_one_row = len(table.lines) == 1 and len(numeric) in (0, len(candidates))
    if len(candidates) == 1 or is_one_row:
        return candidates
    headed_as_labels = [place for place in candidates if LABEL_HEADING.fullmatch(table.names[place])]
    if len(headed_as_labels) == 1:
        return headed_as_labels
    # Some files repeat the column of classes for each view.
    if candidates and numeric == candidates and np.array_equal(values[:, 1:], values[:, :-1], equal_nan=True):
        return candidates
    names = table.headings(candidates)
    raise InputError(
        f"{source} has the columns {abridged(names)}, which are not all 0/1 flags. Say which holds the "
        f"labels, as in {{path: {source.name}, column: {names[-1] if names else 1}}}."
    )


def column_values(table: TextTable, places: list[int]) -> np.ndarray:
    """Return these columns as a matrix. They must either all hold text or all hold numbers."""
    if places[0] in table.texts:
        return np.array([table.texts[place] for place in places]).T
    if places == table.numeric:
        return table.numbers  # This saves a copy.
    return table.numbers[:, np.searchsorted(table.numeric, places)]
