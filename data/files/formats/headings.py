"""Guessing a table's layout from its first rows: where the data begins, and what each column holds.

The rows above the data are called top rows. A top row is a title, or is the header that names the columns.
A column is known by its place in the file, counted from 0.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from hashbench.data.files.formats.cells import is_absent, is_long_integer, is_word, printable
from hashbench.data.files.formats.ids import (
    ID_HEADING,
    are_counting_numbers,
    holds_ids,
    is_row_counter,
    looks_like_ids,
)
from hashbench.data.files.formats.records import usual_width
from hashbench.data.labels import LABEL_HEADING, normalised_name
from hashbench.data.lists import is_list

_MAX_TOP_ROWS = 8
_MAX_TITLES = 2


@dataclass(frozen=True)
class Layout:
    top_rows: int
    """The number of titles and headers above the data."""
    names: dict[int, str]
    """The heading of each column that is in use, or an empty string, by the column's place."""
    has_header: bool
    texts: list[int]
    """The columns that hold text or lists."""
    ids: list[int]
    """The columns that hold ids."""
    distinct: list[int]
    """The columns that hold nearly distinct names or whole numbers, as ids do."""


def guess_layout(sample: list[list[str]], header: bool | None, wanted: Sequence[str]) -> Layout:
    """Guess the layout from the first rows that are not empty.

    `header` is the config's option, and `wanted` lists the headings that its other options name.
    """
    # Rows that begin with # are comments if a header follows them, and no row below it begins so.
    hashed_rows = len(list(takewhile(lambda cells: cells[0].startswith("#"), sample)))
    hash_recurs = any(cells[0].startswith("#") for cells in sample[hashed_rows:])
    if 0 < hashed_rows < len(sample) and not hash_recurs and header is not False:
        below = _guess_layout(sample[hashed_rows:], None, wanted)
        if below.has_header:
            return replace(below, top_rows=hashed_rows + below.top_rows)
    return _guess_layout(sample, header, wanted)


def _guess_layout(sample: list[list[str]], header: bool | None, wanted: Sequence[str]) -> Layout:
    body = sample[min(_MAX_TOP_ROWS, len(sample) // 2) :]
    width = usual_width(body)
    while width > 1 and not any(cell_at(cells, width - 1) for cells in sample):
        width -= 1  # A separator at the end of every line adds no column.
    texts = [place for place, column in enumerate(_columns(body, width)) if _is_text(column)]
    top_rows = 0 if header is False else _count_top_rows(sample, texts, width)
    if header is not False and wanted and _count_among(wanted, sample[top_rows]) == len(wanted):
        top_rows += 1  # The header looks like data, but the options show which row it is.
    columns = _columns(sample[top_rows:], width)
    used = [place for place, column in enumerate(columns) if any(column)]
    texts = [place for place, column in enumerate(columns) if place in texts or _is_text(column)]

    headings = sample[top_rows - 1] if top_rows else []
    if len(headings) == width - 1 and looks_like_ids(columns[0]):
        headings = ["", *headings]  # R writes no heading above the rows' names.
    has_a_gap = any(headings[place] == "" for place in used[1:] if place < len(headings))
    if len(headings) < len(used) or has_a_gap:
        # The last top row was only a title, or there was none.
        headings = []
        if header and top_rows < len(sample):
            headings = sample[top_rows]
            top_rows += 1
    named = [place for place, heading in enumerate(headings[:width]) if heading]
    names = {place: printable(cell_at(headings, place)) for place in sorted({*used, *named})}
    return _with_ids(top_rows, names, bool(headings), texts, _columns(sample[top_rows:], width))


def layout_of_typed_columns(headings: list[str], texts: list[int], columns: list[list[str]]) -> Layout:
    """Return the layout of a table whose format states its headings. `columns` holds the first cells."""
    return _with_ids(0, dict(enumerate(headings)), True, texts, columns)


def _with_ids(
    top_rows: int, names: dict[int, str], has_header: bool, texts: list[int], columns: list[list[str]]
) -> Layout:
    filled = [place for place in names if any(columns[place])]
    ids = []
    is_first = True
    for place in filled if len(names) > 1 else []:
        if holds_ids(names[place], columns[place], is_first, has_header):
            ids.append(place)
        # A table's own first column may stand after the index that pandas or R has added.
        is_first = is_first and len(names) > 2 and has_header and is_row_counter(names[place], columns[place])
    distinct = [place for place in filled if looks_like_ids(columns[place])]
    return Layout(top_rows, names, has_header, texts, ids, distinct)


def find_header(sample: list[list[str]], wanted: Sequence[str]) -> Layout:
    """Return the layout of a table of records. Its header is the first row with the most `wanted` headings.

    If no row has any of them, it is the first row that is as full as most rows are.
    """
    counts = [_count_among(wanted, cells) for cells in sample]
    if any(counts):
        row = counts.index(max(counts))
    else:
        filled = [[cell for cell in cells if cell] for cells in sample]
        usual = usual_width(filled)
        row = next(row for row, cells in enumerate(filled) if len(cells) >= usual)
    headings = list(map(printable, sample[row]))
    below = sample[row + 1 :]
    has_extra_cell = below and all(len(cells) == len(headings) + 1 for cells in below)
    if has_extra_cell and are_counting_numbers([cells[0] for cells in below]):
        headings = ["", *headings]  # R writes no heading above the rows' numbers.
    return layout_of_records(headings, top_rows=row + 1)


def layout_of_records(headings: list[str], top_rows: int) -> Layout:
    """Return the layout in which every column is text."""
    names = dict(enumerate(headings))
    return Layout(top_rows, names, has_header=True, texts=list(names), ids=[], distinct=[])


def _count_among(wanted: Sequence[str], cells: list[str]) -> int:
    headings = {cell.casefold() for cell in cells}
    return sum(heading.casefold() in headings for heading in wanted)


def cell_at(cells: list[str], place: int) -> str:
    """Return the cell at this place, or an empty string if the row is too short."""
    return cells[place] if place < len(cells) else ""


def _columns(rows: list[list[str]], width: int) -> list[list[str]]:
    return [[cell_at(cells, place) for cells in rows] for place in range(width)]


def _is_text(column: list[str]) -> bool:
    """Return whether a column holds text. One word among numbers is a mistake, which is reported later."""
    words = sum(map(is_word, column))
    filled = sum(not is_absent(cell) for cell in column)
    return words > 1 or (words == 1 and filled == 1) or any(map(is_long_integer, column))


def _count_top_rows(sample: list[list[str]], texts: list[int], width: int) -> int:
    """Return the number of titles and headers.

    A row with few cells counts as a title if a header follows it. Below a header, a row counts only if it has
    words where the data has numbers.
    """
    top_rows = 0
    is_below_header = False
    for number, cells in enumerate(sample[:-1][:_MAX_TOP_ROWS], 1):
        filled = sum(map(bool, cells))
        is_top_row = _has_unexpected_words(cells, texts, width)
        if is_top_row and is_below_header:
            is_top_row = _may_be_second_header(cells, texts)
        elif not is_top_row and not is_below_header:
            is_top_row = _looks_like_header(cells, sample[number:], texts, width)
        if is_top_row:
            top_rows = number
            is_below_header = filled >= max(2, width) or bool(LABEL_HEADING.fullmatch(cells[0]))
        elif (filled > 1 and len(cells) >= width - 1) or width == 1:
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


def _may_be_second_header(cells: list[str], texts: list[int]) -> bool:
    """Return False for a row whose only word may be a class, among classes that are otherwise numbers."""
    words = sum(map(is_word, _in_numeric_columns(cells, texts)))
    has_usual_heading = any(ID_HEADING.fullmatch(cell) or LABEL_HEADING.fullmatch(cell) for cell in cells)
    return words != 1 or not cells[0] or has_usual_heading


def _looks_like_header(cells: list[str], below: list[list[str]], texts: list[int], width: int) -> bool:
    """Return whether a row has an empty corner, names that never recur below, or the numbers 0, 1, 2, ..."""
    first_column = [row[0] for row in below]
    if not cells[0] and looks_like_ids(first_column):
        return True
    columns = _columns(below, width)
    if any(map(_is_heading_of_lists, cells, columns)):
        return True
    has_numbers = any(any(column) for place, column in enumerate(columns) if place not in texts)
    if width == 1 or not has_numbers:
        return any(map(_is_heading_of_classes, cells, columns))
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


def _is_heading_of_lists(cell: str, below: list[str]) -> bool:
    filled = [other for other in below if not is_absent(other)]
    return bool(filled) and all(map(is_list, filled)) and not is_list(cell) and not is_absent(cell)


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
    # Every class must recur. But the first texts may be further titles or a header, which do not.
    first_class = min(_MAX_TITLES, recurs.index(True))
    return all(recurs[first_class:])
