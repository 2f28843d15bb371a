"""Text tables (.csv, .tsv, .txt), as people, pandas and spreadsheets save them.

NumPy reads the cells. This module finds the separator and the lines and columns that are not data.
A first line that may be a header, and empty rows that may be examples, give further readings, among
which the other arrays' row counts decide.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.formats.entries import ONLY, Entry, Reading
from hashbench.data.formats.sources import Source

_SEPARATORS = "\t;,|"
_SAMPLE = 30
_BLOCK_CELLS = 100_000
_MOST_HEADINGS = 5
_ROW_NAMES = ("", "id", "index", "unnamed: 0", "name", "file", "filename")
_WORDS = {"": "nan", "na": "nan", "n/a": "nan", "#n/a": "nan", "null": "nan", "true": "1", "false": "0"}
_EMPTY_LINE = re.compile(r'[\s,;"]*')

Line = tuple[int, str]


@dataclass(frozen=True)
class _Shape:
    """How a table's lines divide into cells."""

    separator: str | None
    """None for runs of spaces."""
    width: int
    first_column: int
    """1 where the rows begin with their own name or number."""


def table(source: Source) -> Iterator[Entry]:
    numbers, empty, sample = _scan(source)
    if not sample:
        raise InputError(f"{source} is empty. Save it again.")
    separator = _separator(sample[-1][1])
    rows = [_cells(text, separator) for _, text in sample]
    # A separator at the end of every line adds no column.
    width = max(len(cells) for cells in rows[-2:] if cells) if len(rows) > _MOST_HEADINGS else len(rows[-1])
    while width > 1 and not any(cells[width - 1 : width] not in ([], [""]) for cells in rows):
        width -= 1

    headings = next((place for place, cells in enumerate(rows) if _is_data(cells)), len(rows))
    holds_names = headings > _MOST_HEADINGS or headings == len(rows)
    if holds_names:
        headings = next(place for place, cells in enumerate(rows) if len(cells) >= width)
    header = rows[headings] if holds_names else rows[headings - 1] if headings else []
    first_column, doubt = _row_names(source, header, rows[headings:], width, holds_names)
    shape = _Shape(separator, width, first_column)
    if width - first_column == 1 and not holds_names and first_column == 0:
        holds_names = _has_names(source, shape, numbers[headings])
        headings = 0 if holds_names else headings

    # pandas heads the columns 0, 1, 2, ... A class name cannot be told from a heading by its look.
    counts_up = rows[headings][:width] == [str(column) for column in range(width)]
    skips = [0, 1] if holds_names or (counts_up and width < 3) else [1, 0] if counts_up else [0]
    if holds_names and first_column:
        skips = [1]
    readings = []
    for skip in skips:
        if data := numbers[headings + skip :]:
            between = [number for number in empty if data[0] < number < data[-1]]
            after_header = numbers[headings + skip - 1] if headings + skip else 0
            everywhere = [number for number in empty if number > after_header]
            for kept in dict.fromkeys(map(tuple, ([], between, everywhere))):
                lines = sorted([*data, *kept])
                read = partial(_names if holds_names else _numbers, source, shape, lines)
                readings.append(Reading((len(lines), width - first_column), read, doubt))
    yield Entry(ONLY, readings, holds_names)


def records(source: Source, required: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """The numbered rows of a small table with named columns, each by its headings in lower case."""
    _scan(source)
    lines = [line for line in _lines(source) if not _EMPTY_LINE.fullmatch(line[1])]
    for place, (_, text) in enumerate(lines[:_SAMPLE]):
        separator = next((mark for mark in _SEPARATORS if mark in text), None)
        header = [cell.lower() for cell in _cells(text, separator)]
        if set(required) <= set(header):
            rows = [(number, _cells(row, separator)) for number, row in lines[place + 1 :]]
            for number, cells in rows:
                if any(cells[len(header) :]):
                    raise InputError(
                        f"{source}, line {number}: it has more cells than the header. Quote any with a comma."
                    )
            return [
                (number, dict(zip_longest(header, cells[: len(header)], fillvalue="")))
                for number, cells in rows
            ]
    raise InputError(f"{source} has no header line with the columns {', '.join(required)}. Add one.")


def _lines(source: Source) -> Iterator[Line]:
    with source.text() as text:
        for number, line in enumerate(text, 1):
            if not line.startswith("#") or line.startswith("#N/A"):
                yield number, line.rstrip("\r\n\x1a")


def _scan(source: Source) -> tuple[list[int], list[int], list[Line]]:
    """The numbers of the lines with content, those of the empty ones, and the first few with content."""
    numbers: list[int] = []
    empty: list[int] = []
    sample: list[Line] = []
    for number, line in _lines(source):
        if "\0" in line:
            raise InputError(f"{source} is not UTF-8 text; it may be UTF-16. Save it as CSV UTF-8.")
        if _EMPTY_LINE.fullmatch(line):
            empty.append(number)
        elif numbers or not line.lower().startswith("sep="):
            numbers.append(number)
            if len(sample) < _SAMPLE:
                sample.append((number, line))
    return numbers, empty, sample


def _separator(line: str) -> str | None:
    unquoted = re.sub(r'"[^"]*"', "0", line).strip(" ")
    if separator := next((mark for mark in _SEPARATORS if mark in unquoted), None):
        return separator
    # Spaces separate numbers, but belong to a name.
    return (
        None
        if _is_data(unquoted.split()) and len(unquoted.split()) > 1 and _is_number(line.split()[0])
        else ","
    )


def _cells(line: str, separator: str | None) -> list[str]:
    cells = np.loadtxt([line], str, delimiter=separator, quotechar='"', comments=None, ndmin=1, max_rows=1)
    return [cell.strip() for cell in cells.tolist()]


def _value(cell: str) -> float:
    return float(_WORDS.get(cell.lower(), cell).replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def _is_number(cell: str) -> bool:
    try:
        _value(cell)
    except ValueError:
        return False
    return "_" not in cell


def _is_data(cells: list[str]) -> bool:
    """Whether a line has numbers. The line `,0,1,2` is the header that pandas writes."""
    if len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]:
        return False
    return any(cell and _is_number(cell) for cell in cells[1:]) or (
        not any(cells[1:]) and _is_number(cells[0])
    )


def _row_names(
    source: Source, header: list[str], rows: list[list[str]], width: int, names: bool
) -> tuple[int, str]:
    """Whether the first column names the rows, and what the user is told of it."""
    if width == 1:
        return 0, ""
    if header and (header[0] == "" or len(header) == width - 1 > 1):
        return 1, ""
    if (header and header[0].lower() in _ROW_NAMES) or not (names or any(_is_number(row[0]) for row in rows)):
        return 1, f"the first column of {source} was taken for the rows' names, and left out."
    return 0, ""


def _has_names(source: Source, shape: _Shape, first: int) -> bool:
    """Whether one column that begins with a number goes on with several words."""
    words = (
        line for number, line in _lines(source) if number >= first and not _is_number(line.strip(' \t,;"'))
    )
    return len(list(islice(words, 2))) == 2


def _wanted(source: Source, numbers: list[int]) -> Iterator[Line]:
    chosen = set(numbers)
    return (line for line in _lines(source) if line[0] in chosen)


def _checked_cells(source: Source, shape: _Shape, line: Line) -> list[str]:
    number, text = line
    if _EMPTY_LINE.fullmatch(text):
        return [""] * (shape.width - shape.first_column)
    cells = _cells(text, shape.separator)
    if len(cells) < shape.width or any(cells[shape.width :]):
        raise InputError(
            f"{source}, line {number}: it has {len(cells)} cells, and other lines have {shape.width}. "
            "The row "
            "is ragged or the file is cut short: correct it."
        )
    return cells[shape.first_column : shape.width]


def _names(source: Source, shape: _Shape, numbers: list[int]) -> np.ndarray:
    return np.array([_checked_cells(source, shape, line) for line in _wanted(source, numbers)])


def _numbers(source: Source, shape: _Shape, numbers: list[int]) -> np.ndarray:
    """Features are single precision. One column may be large class numbers, and stays in double."""
    columns = shape.width - shape.first_column
    matrix = np.empty((len(numbers), columns), np.float32 if columns > 1 else np.float64)
    lines, filled = _wanted(source, numbers), 0
    while block := list(islice(lines, 1 + _BLOCK_CELLS // shape.width)):
        with np.errstate(over="ignore"):
            matrix[filled : filled + len(block)] = _block(source, shape, block)
        filled += len(block)
    return matrix


def _block(source: Source, shape: _Shape, block: list[Line]) -> np.ndarray:
    """Plain numbers are read at once. Only a block with anything else is gone through cell by cell."""
    texts = [text.rstrip() for _, text in block]
    if all(texts):
        try:
            values = np.loadtxt(texts, delimiter=shape.separator, quotechar='"', comments=None, ndmin=2)
            if values.shape == (len(block), shape.width):
                return values[:, shape.first_column :]
        except ValueError:
            pass
    rows = [(line[0], _checked_cells(source, shape, line)) for line in block]
    _check_commas(source, shape, rows)
    return np.array([[_number(source, number, cell) for cell in cells] for number, cells in rows])


def _check_commas(source: Source, shape: _Shape, rows: list[tuple[int, list[str]]]) -> None:
    """A comma inside a number is its decimal mark, unless it may as well mark thousands."""
    with_comma = [(number, cell) for number, cells in rows for cell in cells if "," in cell]
    with_point = any("." in cell for _, cells in rows for cell in cells)
    all_thousands = all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for _, cell in with_comma)
    if with_comma and (with_point or (all_thousands and shape.separator != ";")):
        number, cell = with_comma[0]
        raise InputError(
            f"{source}, line {number}: in {cell!r} the comma may mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )


def _number(source: Source, line: int, cell: str) -> float:
    if not _is_number(cell):
        raise InputError(
            f"{source}, line {line}: {cell[:60]!r} is not a number. Correct it, or remove its line or column."
        )
    return _value(cell)
