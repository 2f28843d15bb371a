"""The records of a text file, and what a single cell holds."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from statistics import mode
from typing import Any

from hashbench.core.errors import InputError
from hashbench.data.files.formats.sources import Source
from hashbench.data.labels import NO_LABEL

Record = tuple[int, str]
"""The number of a line, and its text. A quoted cell can carry it over further lines."""

_NO_NUMBER = {*NO_LABEL, "none", "-", "."}
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?|-?inf|true|false", re.I)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|(?i:sep=.\s*$)")
csv.field_size_limit(2**30)


class Text:
    def __init__(self, source: Source, not_a_separator: str = ""):
        marks = [mark for mark in "\t;,|" if mark != not_a_separator or mark == ","]
        self.source, self.separator = source, _separator(list(islice(_lines(source), 50)), marks)

    def records(self) -> Iterator[Record]:
        lines: Iterator[Record] = enumerate(_lines(self.source), 1)
        while record := next(lines, None):
            if record[1].count('"') % 2:
                lines, ahead = tee(lines)
                reader = _reader(chain(record[1:], (line for _, line in ahead)), self.separator)
                next(reader)
                record = (
                    record[0],
                    record[1] + "".join(line for _, line in islice(lines, reader.line_num - 1)),
                )
                del reader, ahead
            yield record

    def cells(self, text: str) -> list[str]:
        return [cell.strip() for cell in next(_reader([text], self.separator))]


def _lines(source: Source) -> Iterator[str]:
    with source.text() as text:
        for line in text:
            if "\0" in line:
                raise InputError(f"{source} is not UTF-8 text; it may be UTF-16. Save it as CSV UTF-8.")
            yield "" if _COMMENT.match(line) or not line.strip(" \n\x1a") else line.rstrip("\n") + "\n"


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str], marks: list[str]) -> str:
    """The one that gives the most lines one width. Spaces also stand in names, so they must look the part."""
    evenness = {}
    for mark in *marks, " ":
        rows = [cells for cells in _reader(lines, mark) if any(cells)] or [[""]]
        widths = [len(cells) for cells in reversed(rows)]
        if mode(widths) > 1:
            evenness[mark] = widths.count(mode(widths)) / len(widths)
    spaced = rows[len(rows) // 2 :]
    only_numbers = not any(is_word(cell) for cells in spaced for cell in cells)
    after_ids = len({cells[0] for cells in spaced}) == len(spaced) and re.search(r"[\d./]", spaced[0][0])
    if evenness.pop(" ", 0) and (only_numbers or (after_ids and not evenness)):
        return " "
    return max(evenness, key=evenness.__getitem__, default="\t")


def is_absent(cell: str) -> bool:
    return cell.strip().lower() in _NO_NUMBER


def is_word(cell: str) -> bool:
    return not (_NUMBER.fullmatch(cell.strip()) or is_absent(cell))


def number(cell: str) -> float:
    """Of a cell that is no word."""
    text = "nan" if is_absent(cell) else cell.strip().lower()
    return float({"true": "1", "false": "0"}.get(text, text).replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def named_rows(source: Source, required: Iterable[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The numbered rows of a small table, each by its headings in lower case."""
    text = Text(source)
    rows = ((line, text.cells(row)) for line, row in text.records())
    headers = ([cell.lower() for cell in cells] for _, cells in rows)
    if not (header := next((cells for cells in headers if set(required) <= set(cells)), None)):
        raise InputError(f"{source} has no header line with the columns {', '.join(required)}. Add one.")
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"{source}, line {line}: it has more cells than the header. Quote any with a comma."
            )
        yield line, dict(zip(header, [*cells, *[""] * len(header)], strict=False))
