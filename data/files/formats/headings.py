"""Guessing a table's layout from its first rows: where the data begins, and what each column holds.

The rows above the data are called top rows. A top row is a title, or is the header that names the columns.
A column is known by its place in the file, counted from 0.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from hashbench.data.files.formats.cells import is_absent, is_word, usual_width
from hashbench.data.labels import LABEL_HEADING, normalised_name

ID_HEADING = re.compile(
    r"(?i)(.*[_ -]|image|img|item)?id|idx|index|unnamed: \d+|(\w*[_ ])?(file_?)?(name|path)|file|image|img"
)
_MAX_TOP_ROWS = 8


@dataclass(frozen=True)
class GuessedLayout:
    top_rows: int
    """The number of titles and headers above the data."""
    names: dict[int, str]
    """The heading of each column that is in use, or an empty string, by the column's place."""
    has_header: bool
    texts: list[int]
    """The columns that hold text."""
    ids: list[int]
    """The columns that hold ids."""


def guess_layout(sample: list[list[str]], header: bool | None) -> GuessedLayout:
    """Guess the layout from the first rows that are not empty. `header` is the config's option."""
    body = sample[min(_MAX_TOP_ROWS, len(sample) // 2) :]
    width = usual_width(body)
    while width > 1 and not any(cell_at(cells, width - 1) for cells in sample):
        width -= 1  # A separator at the end of every line adds no column.
    texts = [place for place, column in enumerate(_columns(body, width)) if _is_text(column)]
    top_rows = 0 if header is False else _count_top_rows(sample, texts, width)
    columns = _columns(sample[top_rows:], width)
    used = [place for place, column in enumerate(columns) if any(column)]

    headings = sample[top_rows - 1] if top_rows else []
    if len(headings) == width - 1 and _looks_like_ids(columns[0]):
        headings = ["", *headings]  # R writes no heading above the rows' names.
    has_a_gap = any(headings[place] == "" for place in used[1:] if place < len(headings))
    if len(headings) < len(used) or has_a_gap:
        # The last top row was only a title, or there was none.
        headings = []
        if header:
            headings = sample[top_rows]
            top_rows += 1
    named = [place for place, heading in enumerate(headings[:width]) if heading]
    names = {place: cell_at(headings, place) for place in sorted({*used, *named})}

    columns = _columns(sample[top_rows:], width)
    has_header = bool(headings)
    ids = []
    if len(names) > 1:
        for place, name in names.items():
            if _is_id(name, columns[place], place == used[0], has_header):
                ids.append(place)
    return GuessedLayout(top_rows, names, has_header, texts, ids)


def cell_at(cells: list[str], place: int) -> str:
    """Return the cell at this place, or an empty string if the row is too short."""
    return cells[place] if place < len(cells) else ""


def _columns(rows: list[list[str]], width: int) -> list[list[str]]:
    return [[cell_at(cells, place) for cells in rows] for place in range(width)]


def _is_text(column: list[str]) -> bool:
    """Return whether a column holds text. One word among numbers is a mistake, which is reported later."""
    words = sum(map(is_word, column))
    filled = sum(not is_absent(cell) for cell in column)
    return words > 1 or (words == 1 and filled == 1)


def _count_top_rows(sample: list[list[str]], texts: list[int], width: int) -> int:
    """Return the number of titles and headers.

    A row with one cell counts as a title if a header follows it. Below a header, a row counts only if it has
    words where the data has numbers.
    """
    top_rows = 0
    is_below_header = False
    for number, cells in enumerate(sample[:-1][:_MAX_TOP_ROWS], 1):
        filled = sum(map(bool, cells))
        is_top_row = _has_unexpected_words(cells, texts, width)
        if not is_top_row and not is_below_header:
            is_top_row = _looks_like_header(cells, sample[number:], texts, width)
        if is_top_row:
            top_rows = number
            is_below_header = filled >= max(2, width) or bool(LABEL_HEADING.fullmatch(cells[0]))
        elif filled > 1 or width == 1:
            break
    return top_rows


def _in_numeric_columns(cells: list[str], texts: list[int]) -> list[str]:
    """Return the filled cells of a row that lie in the columns of numbers."""
    return [cell for place, cell in enumerate(cells) if place not in texts and not is_absent(cell)]


def _has_unexpected_words(cells: list[str], texts: list[int], width: int) -> bool:
    """Return whether a row has mostly words where the data has numbers, or has words and another width."""
    expected_numbers = _in_numeric_columns(cells, texts)
    words = sum(map(is_word, expected_numbers))
    has_other_width = len(cells) < width or any(cells[width:])
    return 2 * words > len(expected_numbers) or (has_other_width and any(map(is_word, cells)))


def _looks_like_header(cells: list[str], below: list[list[str]], texts: list[int], width: int) -> bool:
    """Return whether a row has an empty corner, names that never recur below, or the numbers 0, 1, 2, ..."""
    first_column = [row[0] for row in below]
    if not cells[0] and _looks_like_ids(first_column):
        return True
    if width == 1 or len(texts) == width:
        columns = zip(cells, _columns(below, width), strict=False)
        return any(_is_heading_of_classes(cell, column) for cell, column in columns)
    if ID_HEADING.fullmatch(cells[0]) or LABEL_HEADING.fullmatch(cells[0]):
        return cells[0] not in first_column
    return _numbers_the_columns(cells, below, texts, width)


def _numbers_the_columns(cells: list[str], below: list[list[str]], texts: list[int], width: int) -> bool:
    """Return whether a row is a header of the kind 0, 1, 2, ... or 1, 2, 3, ..."""
    filled = _in_numeric_columns(cells, texts)
    numbers = [cell for cell in filled if not is_word(cell)]
    if not numbers or not are_counting_numbers(numbers):
        return False
    if len(cells) < width or numbers != filled or len(numbers) > 4:
        return True
    if len(numbers) == 1:
        return False
    # A few whole numbers may also be data, if whole numbers that are as large follow them.
    others = [cell for row in below for cell in _in_numeric_columns(row, texts)]
    are_whole = all(map(str.isdecimal, others))
    return not (are_whole and max(map(int, others), default=0) >= int(numbers[-1]))


def are_counting_numbers(texts: Sequence[str]) -> bool:
    """Return whether the texts are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(list(texts) == [str(first + n) for n in range(len(texts))] for first in (0, 1))


def _is_heading_of_classes(cell: str, below: list[str]) -> bool:
    """Return whether a cell above a column of classes is a heading, and not just the first class."""
    counts = Counter(normalised_name(other) for other in below if not is_absent(other))
    if normalised_name(cell) in counts or is_absent(cell):
        return False
    if LABEL_HEADING.fullmatch(cell) or ID_HEADING.fullmatch(cell):
        return True
    recurs = [count > 1 for count in counts.values()]
    if cell == "0":  # This is the heading that pandas gives to a single column.
        return all(recurs) or not any(map(str.isdecimal, counts))
    if not is_word(cell) or not any(recurs):
        return False
    # Every class must recur. But the first two texts may be further titles or a header, which do not.
    first_class = min(2, recurs.index(True))
    return all(recurs[first_class:])


def _looks_like_ids(column: list[str]) -> bool:
    """Return whether a column holds nearly distinct names or whole numbers. Joining reports any repeats."""
    are_distinct = len(set(column)) > 0.8 * len(column)
    return are_distinct and all(cell.isdecimal() or is_word(cell) for cell in column)


def _is_id(name: str, column: list[str], is_first: bool, has_header: bool) -> bool:
    if is_first and has_header and name.lower() in ("", "id", "index", "unnamed: 0", "image_id"):
        return True
    if LABEL_HEADING.fullmatch(name):
        return False
    has_id_heading = bool(ID_HEADING.fullmatch(name))
    if is_first and is_word(column[0]):
        return has_id_heading or _looks_like_ids(column)
    return has_id_heading and _looks_like_ids(column)
