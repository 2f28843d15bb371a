"""Choosing which columns of a table hold the ids, the features or the labels.

A column is known by its place in the file, counted from 0.
"""

import re

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.cells import is_absent, is_long_integer, is_word
from hashbench.data.files.formats.ids import are_counting_numbers
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.table import Table
from hashbench.data.files.formats.text_tables import ADVICE_ON_WORDS
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.list_columns import holds_vectors
from hashbench.data.labels import LABEL_HEADING, NO_LABEL

_AMOUNT = re.compile(r"\W?\d[\d\s.,'\N{RIGHT SINGLE QUOTATION MARK}]*(e[-+]?\d+)?\s?(%|[^\W\d]{0,3}|\W)")
"""This matches a number as it is written for people, such as 12%, $5 or 1 234."""
ADVICE_ON_BITS = "If it is a string of bits, put a separator such as a comma between the bits."


def id_column(table: Table, may_be_unnamed: bool) -> tuple[int | None, list[str]]:
    """Return the place and the cells of the column of ids, or None and no cells.

    A table's own ids beat the row numbers that pandas and R add. With `may_be_unnamed`, a first column of
    distinct numbers counts as ids too. That is safe in a table of labels, because labels repeat.
    """
    ids = {place: table.texts(place) for place in table.columns.ids}
    for place, cells in ids.items():
        if not is_row_counter(table.columns.names[place], cells) and not are_counting_numbers(cells):
            return place, cells
    if ids:
        return max(ids), ids[max(ids)]  # An index stands before the table's own columns.
    if may_be_unnamed and not table.columns.chosen and len(table.columns.names) > 1:
        numbers = first_column_as_ids(table)
        if numbers:
            return table.columns.numeric[0], numbers
    return None, []


def is_row_counter(heading: str, cells: list[str]) -> bool:
    """Return whether a column holds whole numbers under the kind of heading that pandas gives its index."""
    is_index = re.fullmatch(r"(?i)|index|idx|unnamed: \d+", heading)
    return bool(is_index) and all(map(str.isdecimal, cells))


def first_column_as_ids(table: Table) -> list[str]:
    """Return the first column as texts if it holds distinct whole numbers, and otherwise an empty list."""
    rows = len(table.lines)
    first_is_numeric = table.columns.numeric[:1] == list(table.columns.names)[:1]
    if not first_is_numeric or rows <= 3:
        return []
    numbers = table.numbers[:, 0]
    if len(np.unique(numbers)) < rows or (numbers != np.round(numbers)).any():
        return []
    return [f"{value:.0f}" for value in numbers]


def feature_columns(source: Source, table: Table, how: Variable, candidates: list[int]) -> list[int]:
    """Return the candidates that hold numbers or lists of numbers.

    A column of text is left out. But it is refused if the config chose it, if it mostly holds badly written
    numbers such as 12%, or if no other column remains.
    """
    vectors = [place for place in candidates if holds_vectors(table, place)]
    features = [place for place in candidates if place not in table.cells or place in vectors]
    if vectors and len(features) > 1 and not table.columns.chosen:
        lists = table.headings(vectors)
        raise InputError(
            f"{table.name} has lists of numbers in {abridged(lists)}, and has other numbers too. Say which "
            f"columns make this view, as in {how.example(source, f'column: {lists[0]}')}."
        )
    for place in candidates:
        if place not in features:
            _check_can_be_left_out(table, place, is_needed=not features)
    return features


def _check_can_be_left_out(table: Table, place: int, is_needed: bool) -> None:
    filled = [(row, cell) for row, cell in enumerate(table.texts(place)) if not is_absent(cell)]
    amounts = sum(bool(_AMOUNT.fullmatch(cell)) for _, cell in filled)
    (heading,) = table.headings([place])
    if not filled and is_needed:
        raise InputError(f"the column {heading} of {table.name} is empty. Check the file and its `column`.")
    if not filled or (not is_needed and 2 * amounts < len(filled)):
        return
    words = [(row, cell) for row, cell in filled if is_word(cell)]
    if words:
        # The message shows a cell with a digit in it, if there is one.
        row, cell = max(words, key=lambda word: any(map(str.isdigit, word[1])))
        raise table.error(row, f"{cell[:60]!r} is not a number. {ADVICE_ON_WORDS}")
    row, cell = max(filled, key=lambda pair: is_long_integer(pair[1]))
    if is_long_integer(cell):
        raise table.error(
            row,
            f"{cell[:60]!r} has too many digits for a number. {ADVICE_ON_BITS} If it is an id, write "
            f"`id: {heading}` beside the table's `path`.",
        )
    raise table.error(row, f"the column {heading} holds its numbers as text. Save them as numbers.")


def label_columns(source: Source, table: Table, how: Variable, candidates: list[int]) -> list[int]:
    """Return the candidates that hold the labels, or refuse a table that leaves this unclear."""
    numeric = [place for place in candidates if place not in table.cells]
    values = table.values(numeric)
    are_flags = len(numeric) > 1 and (np.isin(values, (-1, 0, 1)) | np.isnan(values)).all()
    if are_flags:
        return numeric
    is_one_row = len(table.lines) == 1 and len(numeric) in (0, len(candidates))
    if len(candidates) == 1 or is_one_row:
        return candidates
    headed_as_labels = [place for place in candidates if LABEL_HEADING.fullmatch(table.columns.names[place])]
    if len(headed_as_labels) == 1:
        return headed_as_labels
    # Some files repeat the column of classes for each view.
    if numeric == candidates and np.array_equal(values[:, 1:], values[:, :-1], equal_nan=True):
        return candidates
    names = table.headings(candidates)
    raise InputError(
        f"{table.name} has the columns {abridged(names, 10)}, which are not all 0/1 flags. Say which holds "
        f"the labels, as in {how.example(source, f'column: {names[-1]}')}."
    )


def label_texts(source: Source, table: Table, how: Variable, place: int) -> list[str]:
    """Return a column of labels. A text such as NA is refused where the format could have held a null."""
    cells = table.texts(place)
    if table.has_nulls and how.unlabelled is None:
        for row, cell in enumerate(cells):
            if cell and cell.lower() in NO_LABEL:
                as_no_label = how.example(source, f'unlabelled: "{cell}"')
                raise table.error(
                    row,
                    f"'{cell}' may be a class or mean that there is no label. Say which, as in "
                    f"{how.example(source, 'unlabelled: false')} or {as_no_label}.",
                )
    return cells
