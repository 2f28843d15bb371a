"""Text tables (.csv, .tsv, .txt), as people, pandas, R and spreadsheets save them. pandas reads the cells.

A table is read in one way, from its own content. The other arrays' row counts never choose a reading.
"""

import io
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.features import needs_double_precision
from hashbench.data.files.formats.cells import Record, Text, is_word, number
from hashbench.data.files.formats.headings import outline
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable, column_places

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".txt")
_SAMPLE_CELLS, _SAMPLE_ROWS = 60_000, 20
_BLOCK_CELLS = 1_000_000
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True)
class Table:
    """Columns go by their places in the file, from 0."""

    names: dict[int, str]
    numeric: list[int]
    numbers: np.ndarray
    """The `numeric` columns."""
    texts: dict[int, list[str]]
    ids: list[int]
    lines: list[int]
    """The line of each row."""
    remark: str
    """How it was read, for when its rows are not as many as the other arrays'."""

    def headings(self, places: list[int]) -> list[str]:
        """A column that has none goes by its number."""
        return [self.names[place] or str(place + 1) for place in places]


def read_table(source: Source, how: Variable) -> Table:
    text = Text(source, how.split or "")
    stream, start, size = text.records(), [], 0
    filled: list[tuple[int, list[str]]] = []
    while (size < _SAMPLE_CELLS or len(filled) < _SAMPLE_ROWS) and (record := next(stream, None)):
        start.append(record)
        if any(cells := text.cells(record[1])):
            filled.append((record[0], cells))
            size += len(cells)
    if not filled:
        raise InputError(f"{source} is empty. Save it again.")
    found = outline([cells for _, cells in filled], how.header)
    names = found.names
    dropped = column_places(how.drop or [], names, source)
    ids = (
        column_places([how.id], names, source)
        if type(how.id) in (int, str)
        else found.ids * (how.id is not False)
    )
    ids = [place for place in ids if place not in dropped]
    texts = [place for place in names if place in (*found.texts, *ids) and place not in dropped]
    numeric = [place for place in names if place not in {*texts, *dropped}]

    # Empty rows below a header, or at the very top, may be examples. Those below a title are not.
    last_heading = filled[found.headings - 1][0] if found.headings else 0
    above = last_heading if found.has_header or not last_heading else filled[found.headings][0] - 1
    rows = _Rows(text, list(names), "skip" if ids else how.empty_rows)
    body = rows.of(record for record in chain(start, stream) if record[0] > above)
    numbers = _Numbers(source, numeric, [cells for _, cells in filled[found.headings :]])
    columns: dict[int, list[str]] = {place: [] for place in texts}
    lines: list[int] = []
    import pandas as pd  # Slow to import.

    while block := list(islice(body, 1 + _BLOCK_CELLS // rows.width)):
        frame = pd.read_csv(
            io.BytesIO("".join(row for _, row in block).encode()),
            sep=text.separator,
            header=None,
            usecols=range(rows.width),
            dtype=dict.fromkeys(texts, str) or None,
            decimal="," if numbers.has_decimal_commas and text.separator != "," else ".",
            na_values=["", "NA", "nan"],
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
        )
        lines += [line for line, _ in block]
        numbers.add(frame[numeric], lines[-len(block) :])
        for place in texts:
            columns[place] += frame[place].fillna("").str.strip().tolist()
    top = f"line {last_heading} as a header or title (`header: false` reads it as data)"
    top = top if last_heading else "its first line as data (`header: true` leaves it out)"
    remark = f"{source.name} was read with {top}{rows.remark()}."
    return Table(names, numeric, numbers.matrix(len(lines)), columns, ids, lines, remark)


class _Rows:
    """Tells examples from empty rows, and refuses a ragged one.

    A blank line is no example. A row of empty cells is one that lacks this view, as pandas writes it. But
    where all such rows stand at the end, they are a spreadsheet's padding.
    """

    def __init__(self, text: Text, used: list[int], empty_rows: str | None):
        self.text, self.empty_rows, self.width = text, empty_rows, used[-1] + 1
        self.unused, self.kept, self.skipped = sorted(set(range(self.width)) - set(used)), 0, 0

    def of(self, stream: Iterator[Record]) -> Iterator[Record]:
        waiting: list[Record] = []
        for line, row in stream:
            if row.strip(f'{self.text.separator} "\n') or (self.width == 1 and row == '""\n'):
                self.kept += len(waiting)
                yield from waiting
                waiting = []
                yield line, self._checked(line, row)
            elif self.empty_rows == "keep" or (row and self.empty_rows is None):
                waiting.append((line, self.text.separator.join(["NA"] * self.width) + "\n"))
            else:
                self.skipped += 1
        if self.kept or self.empty_rows == "keep":
            self.kept += len(waiting)
            yield from waiting
        else:
            self.skipped += len(waiting)

    def _checked(self, line: int, row: str) -> str:
        is_plain = '"' not in row and not self.unused and self.text.separator != " "
        if is_plain and row.count(self.text.separator) + 1 == self.width:
            return row
        cells = self.text.cells(row)
        if len(cells) < self.width or any(cells[self.width :]) or any(cells[place] for place in self.unused):
            raise InputError(
                f"{self.text.source}, line {line}: it has {len(cells)} cells, and other lines have "
                f"{self.width}. The row is ragged or the file is cut short: correct it, and quote any cell "
                "that holds a separator."
            )
        return "NA\n" if cells == [""] else row

    def remark(self) -> str:
        kept = f", and {self.kept} empty rows as examples (`empty_rows: skip` leaves them out)"
        skipped = f", and without {self.skipped} empty rows (`empty_rows: keep` makes them examples)"
        return kept * bool(self.kept) + skipped * bool(self.skipped)


class _Numbers:
    """Gathers the numeric cells. They are held in single precision, unless that would blur them."""

    def __init__(self, source: Source, places: list[int], sample: list[list[str]]):
        self.source, self.places = source, places
        cells = [[row[place] if place < len(row) else "" for place in places] for row in sample]
        written = {cell for row in cells for cell in row if not is_word(cell)}
        self.has_decimal_commas = not any("." in cell for cell in written - {"."}) and any(
            "," in cell and not _THOUSANDS.fullmatch(cell) for cell in written
        )
        first = np.array([[number(cell) if cell in written else np.nan for cell in row] for row in cells])
        self.values = array("d" if len(places) < 3 or needs_double_precision(first) else "f")

    def add(self, frame: "pd.DataFrame", lines: list[int]) -> None:
        for place in frame.select_dtypes(exclude=["number", "bool"]):
            frame[place] = [self._number(*at) for at in zip(lines, map(str, frame[place]), strict=True)]
        with np.errstate(over="ignore"):
            self.values.frombytes(frame.to_numpy(self.values.typecode).tobytes())

    def _number(self, line: int, cell: str) -> float:
        other_mark = "." if self.has_decimal_commas else ","
        if other_mark in cell and re.fullmatch(r"-?\d[\d.,]+", cell):
            raise InputError(
                f"{self.source}, line {line}: in {cell!r} the '{other_mark}' may mark decimals or thousands. "
                "Save the numbers with a decimal point and no thousands separator."
            )
        if is_word(cell):
            raise not_a_number(self.source, line, cell)
        return number(cell)

    def matrix(self, rows: int) -> np.ndarray:
        return np.frombuffer(self.values, self.values.typecode).reshape(rows, len(self.places))


def not_a_number(source: Source, line: int, cell: str) -> InputError:
    return InputError(
        f"{source}, line {line}: {cell[:60]!r} is not a number. Correct it, or `drop` its column."
    )
