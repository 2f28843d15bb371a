"""Splitting a text table into records and cells, and telling what a single cell holds.

A record is one row of the table. It is one line, unless a quoted cell carries it over further lines.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from statistics import mode
from typing import Any

from hashbench.core.errors import InputError
from hashbench.data.files.formats.lines import Line, line_error
from hashbench.data.files.formats.sources import Source
from hashbench.data.labels import NO_LABEL

_ABSENT = {*NO_LABEL, "none", "-", "."}
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?|-?inf|true|false", re.I)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|(?i:sep=.\s*$)")
"""This matches a comment, or Excel's line `sep=;`. A spreadsheet's error, such as #N/A, is no comment."""
_SAMPLE_LINES = 50
csv.field_size_limit(2**30)


class TextFile:
    """The records of a text table, whose separator is guessed from its first lines.

    Args:
        source: The file.
        not_a_separator: A character that stands between the labels inside a cell. A comma may still be
            the separator too.
    """

    def __init__(self, source: Source, not_a_separator: str = ""):
        self.source = source
        candidates = [mark for mark in "\t;,|" if mark != not_a_separator or mark == ","]
        first_lines = list(islice(_lines(source), _SAMPLE_LINES))
        self.separator = _guess_separator(first_lines, candidates)

    def records(self) -> Iterator[Line]:
        """Yield the number of each record's first line, and the record's whole text."""
        lines: Iterator[Line] = enumerate(_lines(self.source), 1)
        while line := next(lines, None):
            number, text = line
            if text.count('"') % 2:
                # A quote is still open. Python's reader looks ahead, and counts the lines of this record.
                lines, ahead = tee(lines)
                reader = _csv_reader(chain([text], (later for _, later in ahead)), self.separator)
                next(reader)
                text += "".join(later for _, later in islice(lines, reader.line_num - 1))
                del reader, ahead  # While `ahead` exists, `tee` keeps every later line in memory.
            yield number, text

    def cells(self, record: str) -> list[str]:
        return [cell.strip() for cell in next(_csv_reader([record], self.separator))]


def _lines(source: Source) -> Iterator[str]:
    """Yield every line of the file. A comment or a blank line is yielded as an empty string."""
    with source.text() as text:
        for line in text:
            if "\0" in line:
                raise InputError(f"{source} is not UTF-8 text; it may be UTF-16. Save it as CSV UTF-8.")
            if _COMMENT.match(line) or not line.strip(" \n\x1a"):
                yield ""
            else:
                yield line.rstrip("\n") + "\n"


def _csv_reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _guess_separator(lines: list[str], candidates: list[str]) -> str:
    """Return the separator that gives the largest share of the lines one and the same number of cells.

    Spaces also occur inside names. So a space is taken only if it splits the lines into numbers, or if no
    other candidate fits and the first cells look like ids.
    """
    evenness = {mark: _evenness(_filled_rows(lines, mark)) for mark in candidates}
    best = max(evenness, key=evenness.__getitem__)

    spaced_rows = _filled_rows(lines, " ")
    if _evenness(spaced_rows):
        body = spaced_rows[len(spaced_rows) // 2 :]
        only_numbers = not any(is_word(cell) for cells in body for cell in cells)
        first_cells = [cells[0] for cells in body]
        starts_with_ids = len(set(first_cells)) == len(first_cells) and re.search(r"[\d./]", first_cells[0])
        if only_numbers or (starts_with_ids and not evenness[best]):
            return " "
    return best if evenness[best] else "\t"


def _filled_rows(lines: list[str], separator: str) -> list[list[str]]:
    return [cells for cells in _csv_reader(lines, separator) if any(cells)]


def _evenness(rows: list[list[str]]) -> float:
    """Return the share of the rows that have the usual width, or 0 if a usual row has only one cell."""
    if not rows:
        return 0
    width = usual_width(rows)
    if width <= 1:
        return 0
    return sum(len(cells) == width for cells in rows) / len(rows)


def usual_width(rows: list[list[str]]) -> int:
    """Return the commonest number of cells in a row. In a tie, the later rows win over titles above them."""
    return mode(len(cells) for cells in reversed(rows))


def is_absent(cell: str) -> bool:
    """Return whether the cell is empty, or holds a mark for a missing value such as NA."""
    return cell.strip().lower() in _ABSENT


def is_word(cell: str) -> bool:
    """Return whether the cell holds anything other than a number or a missing value."""
    return not (_NUMBER.fullmatch(cell.strip()) or is_absent(cell))


def parse_number(cell: str) -> float:
    """Return the value of a cell that is not a word. A missing value is NaN."""
    if is_absent(cell):
        return float("nan")
    text = cell.strip().lower()
    if text in ("true", "false"):
        return float(text == "true")
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def named_rows(source: Source, required: Iterable[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and the cells of each row of a small table, by their headings in lower case.

    The header is the first row that has all the `required` headings.
    """
    file = TextFile(source)
    rows = ((line, file.cells(record)) for line, record in file.records())
    header = []
    for _, cells in rows:
        headings = [cell.lower() for cell in cells]
        if set(required) <= set(headings):
            header = headings
            break
    if not header:
        raise InputError(f"{source} has no header line with the columns {', '.join(required)}. Add one.")
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise line_error(source, line, "it has more cells than the header. Quote any with a comma.")
        padded = cells + [""] * len(header)
        yield line, dict(zip(header, padded, strict=False))
