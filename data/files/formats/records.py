"""Splitting a text table into records and cells.

A record is one row of the table. It is one line, unless a quoted cell carries it over further lines.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from statistics import mode
from typing import Any

from hashbench.core.errors import InputError
from hashbench.data.files.formats.cells import is_word
from hashbench.data.files.formats.lines import Line
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable

_HASH = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
"""This matches the start of a line that may be a comment. A spreadsheet's error, such as #N/A, is none."""
_EXCELS_SEPARATOR_LINE = re.compile(r"(?i)sep=.\s*$")
_FILE_NAME = re.compile(r"[^\"]+\.[A-Za-z]{3,4}")
_SAMPLE_LINES = 50
csv.field_size_limit(2**30)


class Records:
    """The records of a table in which a separator stands between the cells.

    Attributes:
        name: What messages call the table.
        unit: What messages call a record.
    """

    unit = "line"

    def __init__(self, name: str, separator: str, first_lines: list[str]):
        self.name = name
        self.separator = separator
        rows = _filled_rows(first_lines, separator) or [[""]]
        self._width = usual_width(rows)
        self._starts_with_text = any(is_word(cells[0]) for cells in rows[len(rows) // 2 :])

    def __iter__(self) -> Iterator[Line]:
        """Yield the number and the text of each record. The text of a blank line is empty."""
        raise NotImplementedError

    def cells(self, record: str) -> list[str]:
        return [cell.strip() for cell in next(_csv_reader([record], self.separator))]

    def count_cells(self, record: str) -> int:
        """Return the number of cells.

        After the last quote, counting the separators is enough, and is much faster than parsing.
        """
        up_to_last_quote, quote, rest = record.rpartition('"')
        if self.separator == " " and ("  " in rest or record.startswith(" ") or rest.endswith(" \n")):
            return len(self.cells(record))
        first_cells = len(self.cells(up_to_last_quote + quote)) if quote else 1
        return first_cells + rest.count(self.separator)

    def error(self, number: int, message: str) -> InputError:
        return InputError(f"{self.name}, {self.unit} {number}: {message}")

    def is_comment(self, record: str, is_at_top: bool) -> bool:
        """Return whether a record that stands above the first row of data is a comment.

        An id, a caption or a heading may begin with # too. So a record that fits the table is no comment.
        `is_at_top` says that no title or header stands above the record.
        """
        if _EXCELS_SEPARATOR_LINE.match(record):
            return True
        if not _HASH.match(record):
            return False
        looks_typed = record.startswith(("# ", "##", "#\n"))
        if self._width == 1:
            return looks_typed or not self._starts_with_text  # In a column of names, #cat is a class.
        cells = self.cells(record)
        if len(cells) != self._width or not any(cells[1:]):
            return True  # It does not fit the table.
        if looks_typed and is_at_top:
            return True  # An example is "# Made by hand, in May".
        if self._starts_with_text:
            return False  # An example is "#12,cat".
        is_header = is_at_top and all(map(is_word, cells))  # An example is "#,x,y".
        return not is_header

    def has_open_quote(self, record: str) -> bool:
        """Return whether the record ends inside a quoted cell."""
        up_to_last_quote, quote, _ = record.rpartition('"')
        if not quote:
            return False
        cells = next(_csv_reader([up_to_last_quote + '"\n'], self.separator))
        return bool(cells[-1].endswith("\n"))

    def unclosed_quote(self, number: int) -> InputError:
        return self.error(
            number,
            "a cell begins with a quote that is never closed. Put that cell between quotes, and write each "
            'quote inside it twice, as in "a ""red"" car".',
        )


class TextFile(Records):
    """The records of a text file, whose separator is guessed from its first lines."""

    def __init__(self, source: Source, how: Variable):
        self._source = source
        self._how = how
        # The mark that stands between the labels inside a cell is no separator, unless it is a comma.
        candidates = [mark for mark in "\t;,|" if mark != how.split or mark == ","]
        first_lines = self._first_lines()
        super().__init__(str(source), _guess_separator(first_lines, candidates), first_lines)

    def _first_lines(self) -> list[str]:
        """Return some first lines. Those that begin with # are left out, unless nearly all of them do."""
        filled = (line for line in self._lines() if line.strip())
        plain = (line for line in filled if not _may_be_comment(line))
        first_lines = list(islice(plain, _SAMPLE_LINES))
        if len(first_lines) < 2:
            unspaced = (line for line in self._lines() if not line.startswith(("# ", "##")))
            return list(islice(unspaced, _SAMPLE_LINES))
        return first_lines

    def _lines(self) -> Iterator[str]:
        # A byte that cannot be decoded does no harm in a title or a class's name. Where it does, as in a
        # caption, the cell is refused later.
        with self._source.text(self._how.encoding, errors="surrogateescape") as text:
            for line in text:
                if "\0" in line:
                    raise InputError(
                        f"{self._source} is not UTF-8 text; it may be UTF-16. Save it as CSV UTF-8, or state "
                        f"its encoding, as in {self._how.example(self._source, 'encoding: utf-16')}."
                    )
                yield line.rstrip("\n") + "\n"

    def __iter__(self) -> Iterator[Line]:
        lines: Iterator[Line] = enumerate(self._lines(), 1)
        while line := next(lines, None):
            number, text = line
            if self.has_open_quote(text):
                # `ahead` looks at the following lines without using them up, since this may be a comment.
                lines, ahead = tee(lines)
                further_lines = self._count_further_lines(line, ahead)
                del ahead  # While `ahead` exists, `tee` keeps every later line in memory.
                text += "".join(later for _, later in islice(lines, further_lines))
                self._check_swallows_no_row(number, text)
            yield number, text if text.strip(" \n\x1a") else ""

    def _check_swallows_no_row(self, number: int, record: str) -> None:
        """Refuse a record whose lines each look like a whole row with a file's name.

        Two stray quotes then enclose the rows between them.
        """
        rows = [line.split(self.separator) for line in record.splitlines()]
        if len(rows) < 2 or any(len(cells) != self._width for cells in rows):
            return
        for column in zip(*rows, strict=True):
            if all(_FILE_NAME.fullmatch(cell.strip()) for cell in column):
                raise self.unclosed_quote(number)

    def _count_further_lines(self, first: Line, ahead: Iterator[Line]) -> int:
        """Return how many more lines belong to a record whose first line ends inside a quoted cell."""
        number, text = first
        lines = chain([text], (later for _, later in ahead))
        # A strict reader would also refuse spaces after a closing quote, which do no harm.
        spaces_after_quote = re.compile(rf'(?<=") +(?=[{re.escape(self.separator)}\n])')
        reader = _csv_reader(
            (spaces_after_quote.sub("", line) for line in lines), self.separator, strict=True
        )
        may_be_comment = _HASH.match(text)
        try:
            cells = next(reader)
        except csv.Error:
            if may_be_comment:
                return 0
            raise self.unclosed_quote(number) from None
        if may_be_comment and len(cells) != self._width:
            return 0
        return int(reader.line_num - 1)


class Sheet(Records):
    """The rows of a spreadsheet, written as records so that they are read as a text table is."""

    unit = "row"

    def __init__(self, name: str, rows: Iterable[Sequence[str]]):
        self._records = [_as_record(cells) for cells in rows]
        super().__init__(name, "\t", self._records[:_SAMPLE_LINES])

    def __iter__(self) -> Iterator[Line]:
        return enumerate(self._records, 1)


def _as_record(cells: Sequence[str]) -> str:
    text = io.StringIO(newline=None)
    csv.writer(text, delimiter="\t").writerow(cells)
    return text.getvalue()


def _may_be_comment(line: str) -> bool:
    # A line with a quote may end a cell that began on an earlier line.
    return bool((_HASH.match(line) and '"' not in line) or _EXCELS_SEPARATOR_LINE.match(line))


def _csv_reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _guess_separator(lines: list[str], candidates: list[str]) -> str:
    """Return the separator that gives the largest share of the lines one and the same number of cells.

    Spaces also occur inside names and lists. So a space is taken only if it splits the lines into numbers,
    or if no other candidate fits and the first cells look like ids.
    """
    evenness = {mark: _evenness(_filled_rows(lines, mark)) for mark in candidates}
    best = max(evenness, key=evenness.__getitem__)

    spaced_rows = _filled_rows(lines, " ")
    if _evenness(spaced_rows):
        body = spaced_rows[len(spaced_rows) // 2 :]
        only_numbers = not any(is_word(cell) for cells in body for cell in cells)
        first_cells = [cells[0] for cells in body]
        are_distinct = len(set(first_cells)) == len(first_cells)
        numbers_follow = all(len(cells) > 2 and not any(map(is_word, cells[1:])) for cells in body)
        starts_with_ids = are_distinct and (numbers_follow or re.match(r"[^\[]*[\d./]", first_cells[0]))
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
