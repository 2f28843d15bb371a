"""Choosing which columns of a table hold the ids, the features or the labels.

A column is known by its place in the file, counted from 0.
"""

import re

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.cells import is_absent, is_long_integer, is_word
from hashbench.data.files.formats.ids import are_counting_numbers, is_row_counter
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.table import Table, not_a_number
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.list_columns import holds_vectors
from hashbench.data.labels import LABEL_HEADING, NO_LABEL

_AMOUNT = re.compile(
    r"\W?\d(\s-|[\d\s.,'\N{RIGHT SINGLE QUOTATION MARK}])*(e[-+]?\d+)?\s?(%|[^\W\d]{0,3}|\W)"
)
"""This matches a number as it is written for people, such as 12%, $5 or 1 234."""
ADVICE_ON_BITS = "If the number is a string of bits, put a separator such as a comma between the bits."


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
        first = min(table.columns.names)
        if first in table.columns.numeric and (numbers := numbers_as_ids(table, first)):
            return first, numbers
    return None, []


def numbers_as_ids(table: Table, place: int) -> list[str]:
    """Return a numeric column as texts if it holds distinct whole numbers, and otherwise an empty list."""
    numbers = table.values([place])[:, 0]
    if len(numbers) <= 3 or (numbers != np.round(numbers)).any() or len(np.unique(numbers)) < len(numbers):
        return []
    return [f"{value:.0f}" for value in numbers]


def feature_columns(source: Source, table: Table, how: Variable, candidates: list[int]) -> list[int]:
    """Return the candidates that hold numbers or lists of numbers.

    A column of text is left out. But it is refused if it mostly holds badly written numbers such as 12%, if
    it mixes words such as <LOD with measurements, if the config chose it, or if no other column remains.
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
            _check_can_be_left_out(table, place, is_needed=not features or place in table.columns.chosen)
    return features


def _check_can_be_left_out(table: Table, place: int, is_needed: bool) -> None:
    filled = [(row, cell) for row, cell in enumerate(table.texts(place)) if not is_absent(cell)]
    amounts = sum(bool(_AMOUNT.fullmatch(cell)) for _, cell in filled)
    (heading,) = table.headings([place])
    if not filled and is_needed:
        raise InputError(f"the column {heading} of {table.name} is empty. Check the file and its `column`.")
    fractions = sum("." in cell and not is_word(cell) for _, cell in filled)
    is_mostly_text = 2 * amounts < len(filled) and 10 * fractions < len(filled)
    if not filled or (is_mostly_text and not is_needed):
        return
    words = [(row, cell) for row, cell in filled if is_word(cell)]
    if words:
        # The message shows a cell with a digit in it, if there is one.
        row, cell = max(words, key=lambda word: any(map(str.isdigit, word[1])))
        raise table.error(row, not_a_number(cell, heading))
    row, cell = max(filled, key=lambda pair: is_long_integer(pair[1]))
    if is_long_integer(cell):
        raise table.error(
            row,
            f"{cell[:60]!r} has too many digits for a number. {ADVICE_ON_BITS} If the number is an id, "
            f"write `id: {heading}` beside the table's `path`.",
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
    (likeliest,) = table.headings([min(candidates, key=lambda place: _count_classes(table, place))])
    raise InputError(
        f"{table.name} has the columns {abridged(names, 10)}, which are not all 0/1 flags. Say which column "
        f"holds the labels, as in {how.example(source, f'column: {likeliest}')}."
    )


def _count_classes(table: Table, place: int) -> float:
    """Return how many classes a column would give. A constant column counts as giving the most."""
    values = table.texts(place) if place in table.cells else table.values([place])
    count = len(np.unique(values))
    return count if count > 1 else np.inf


def label_texts(source: Source, table: Table, how: Variable, place: int) -> list[str]:
    """Return a column of labels. A text such as NA is refused where the format could have held a null."""
    cells = table.plain_texts(place)
    if table.has_nulls and how.unlabelled is None:
        for row, cell in enumerate(cells):
            if cell and cell.lower() in NO_LABEL:
                as_no_label = how.example(source, f'unlabelled: "{cell}"')
                raise table.error(
                    row,
                    f"'{cell}' may be a class or mean that there is no label. Write "
                    f"{how.example(source, 'unlabelled: false')} for a class, or {as_no_label} for no label.",
                )
    return cells
