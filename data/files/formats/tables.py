"""Text tables (.csv, .tsv, .txt), as people, pandas, R and spreadsheets save them. pandas reads the cells.

Only a table's own content and options decide how it is read. The row counts of other arrays play no part.
"""

import io
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.features import needs_double_precision
from hashbench.data.files.formats.cells import TextFile, is_word, parse_number
from hashbench.data.files.formats.headings import GuessedLayout, cell_at, guess_layout
from hashbench.data.files.formats.lines import Line, in_blocks, line_error
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable, column_places

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".txt")
# The layout is guessed from a sample that has at least this many cells and this many rows.
_MIN_SAMPLE_CELLS = 60_000
_MIN_SAMPLE_ROWS = 20
_BLOCK_CELLS = 1_000_000
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True)
class TextTable:
    """The content of a text table. A column is known by its place in the file, counted from 0."""

    names: dict[int, str]
    """The heading of each column that is in use, or an empty string."""
    numeric: list[int]
    """The columns that hold numbers."""
    numbers: np.ndarray
    """The values of the `numeric` columns."""
    texts: dict[int, list[str]]
    """The cells of each column that holds text or ids."""
    ids: list[int]
    """The columns that hold ids."""
    lines: list[int]
    """The line number of each row."""
    remark: str
    """A sentence about how the table was read, for when its number of rows turns out to be wrong."""

    def headings(self, places: list[int]) -> list[str]:
        """Return the headings of these columns. A column with no heading gets its number, counted from 1."""
        return [self.names[place] or str(place + 1) for place in places]


@dataclass(frozen=True)
class _Sample:
    """The beginning of a table."""

    records: list[Line]
    """All the records that were read, even the empty ones."""
    rows: list[list[str]]
    """The cells of each record that is not empty."""
    lines: list[int]
    """The line number of each of the `rows`."""


def read_table(source: Source, how: Variable) -> TextTable:
    file = TextFile(source, how.split or "")
    records = file.records()
    sample = _read_sample(file, records)
    layout = guess_layout(sample.rows, how.header)

    dropped = column_places(how.drop or [], layout.names, source)
    ids = [place for place in _id_places(source, how, layout) if place not in dropped]
    kept = [place for place in layout.names if place not in dropped]
    texts = [place for place in kept if place in layout.texts or place in ids]
    numeric = [place for place in kept if place not in texts]

    # Empty rows below a header, or at the very top, may be examples. Empty rows below a title are not.
    last_top_line = sample.lines[layout.top_rows - 1] if layout.top_rows else 0
    ends_in_title = layout.top_rows and not layout.has_header
    first_data_line = sample.lines[layout.top_rows] if ends_in_title else last_top_line + 1
    body = (record for record in chain(sample.records, records) if record[0] >= first_data_line)
    row_filter = _RowFilter(file, list(layout.names), "skip" if ids else how.empty_rows)

    numbers = _Numbers(source, numeric, sample.rows[layout.top_rows :])
    decimal_mark = "," if numbers.has_decimal_commas and file.separator != "," else "."
    text_columns: dict[int, list[str]] = {place: [] for place in texts}
    lines: list[int] = []
    for block in in_blocks(row_filter.examples(body), 1 + _BLOCK_CELLS // row_filter.width):
        frame = _parse_block(block, file.separator, row_filter.width, texts, decimal_mark)
        block_lines = [line for line, _ in block]
        lines += block_lines
        numbers.add(frame[numeric], block_lines)
        for place in texts:
            text_columns[place] += frame[place].fillna("").str.strip().tolist()

    if last_top_line:
        top = f"line {last_top_line} as a header or title (`header: false` reads it as data)"
    else:
        top = "its first line as data (`header: true` leaves it out)"
    remark = f"{source.name} was read with {top}{row_filter.remark()}."
    return TextTable(layout.names, numeric, numbers.matrix(len(lines)), text_columns, ids, lines, remark)


def _read_sample(file: TextFile, records: Iterator[Line]) -> _Sample:
    """Take the first records from the iterator, which then goes on with the rest of the file."""
    sample = _Sample(records=[], rows=[], lines=[])
    cell_count = 0
    for line, text in records:
        sample.records.append((line, text))
        cells = file.cells(text)
        if any(cells):
            sample.rows.append(cells)
            sample.lines.append(line)
            cell_count += len(cells)
        if cell_count >= _MIN_SAMPLE_CELLS and len(sample.rows) >= _MIN_SAMPLE_ROWS:
            break
    if not sample.rows:
        raise InputError(f"{file.source} is empty. Save it again.")
    return sample


def _id_places(source: Source, how: Variable, layout: GuessedLayout) -> list[int]:
    """Return the column that the option `id` names or, without that option, the guessed columns of ids."""
    if how.id is None:
        return layout.ids
    if how.id is False:
        return []
    return column_places([how.id], layout.names, source)


def _parse_block(
    block: list[Line], separator: str, width: int, texts: list[int], decimal_mark: str
) -> "pd.DataFrame":
    import pandas as pd  # pandas takes long to import.

    return pd.read_csv(
        io.BytesIO("".join(text for _, text in block).encode()),
        sep=separator,
        header=None,
        usecols=range(width),
        dtype=dict.fromkeys(texts, str) or None,
        decimal=decimal_mark,
        na_values=["", "NA", "nan"],
        keep_default_na=False,
        skipinitialspace=True,
        low_memory=False,
    )


class _RowFilter:
    """Decides which empty rows are examples, and refuses a row with too few or too many cells.

    A blank line is no example. A row of empty cells is an example that lacks this view, as pandas writes one.
    But if all such rows stand at the end of the file, they are only a spreadsheet's padding.

    Args:
        file: The table.
        used: The places of the columns that are in use.
        empty_rows: `keep` or `skip` overrides the rules above.
    """

    def __init__(self, file: TextFile, used: list[int], empty_rows: str | None):
        self.file = file
        self.empty_rows = empty_rows
        self.width = used[-1] + 1
        self.unused = sorted(set(range(self.width)) - set(used))
        self.empty_rows_kept = 0
        self.empty_rows_skipped = 0

    def examples(self, records: Iterator[Line]) -> Iterator[Line]:
        """Yield the records that are examples. An empty one is yielded as a row of NA."""
        missing_row = self.file.separator.join(["NA"] * self.width) + "\n"
        waiting: list[Line] = []
        for line, text in records:
            if self._is_filled(text):
                self.empty_rows_kept += len(waiting)
                yield from waiting
                waiting = []
                yield line, self._checked(line, text)
            elif self.empty_rows == "keep" or (text and self.empty_rows is None):
                waiting.append((line, missing_row))
            else:
                self.empty_rows_skipped += 1
        if self.empty_rows_kept or self.empty_rows == "keep":
            self.empty_rows_kept += len(waiting)
            yield from waiting
        else:
            self.empty_rows_skipped += len(waiting)

    def _is_filled(self, text: str) -> bool:
        # In a table of one column, pandas writes a missing value as "".
        return bool(text.strip(f'{self.file.separator} "\n')) or (self.width == 1 and text == '""\n')

    def _checked(self, line: int, text: str) -> str:
        separator = self.file.separator
        # Counting the separators is much faster than parsing the row, and is enough for most rows.
        is_simple = '"' not in text and not self.unused and separator != " "
        if is_simple and text.count(separator) + 1 == self.width:
            return text
        cells = self.file.cells(text)
        if len(cells) < self.width or any(cells[self.width :]) or any(cells[place] for place in self.unused):
            raise line_error(
                self.file.source,
                line,
                f"it has {len(cells)} cells, and other lines have {self.width}. The row is ragged or the "
                "file is cut short: correct it, and quote any cell that holds a separator.",
            )
        return "NA\n" if cells == [""] else text

    def remark(self) -> str:
        """Return the end of a sentence that says what was done with the empty rows."""
        remark = ""
        if self.empty_rows_kept:
            remark += f", and {self.empty_rows_kept} empty rows as examples"
            remark += " (`empty_rows: skip` leaves them out)"
        if self.empty_rows_skipped:
            remark += f", and without {self.empty_rows_skipped} empty rows"
            remark += " (`empty_rows: keep` makes them examples)"
        return remark


class _Numbers:
    """Gathers the cells of the numeric columns, block by block.

    The values are held in single precision, unless the sample shows that they need double precision. One or
    two columns always get double precision, because they may be long ids or class numbers.
    """

    def __init__(self, source: Source, places: list[int], sample: list[list[str]]):
        self.source = source
        self.places = places
        rows = [[cell_at(cells, place) for place in places] for cells in sample]
        numbers = {cell for cells in rows for cell in cells if not is_word(cell)}
        has_points = any("." in cell and cell != "." for cell in numbers)
        has_commas = any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in numbers)
        self.has_decimal_commas = has_commas and not has_points

        value_of = {cell: parse_number(cell) for cell in numbers}
        first_values = np.array([[value_of.get(cell, np.nan) for cell in cells] for cells in rows])
        is_double = len(places) < 3 or needs_double_precision(first_values)
        self.values = array("d" if is_double else "f")

    def add(self, frame: "pd.DataFrame", lines: list[int]) -> None:
        # The columns that pandas could not read as numbers are parsed cell by cell.
        for place in frame.select_dtypes(exclude=["number", "bool"]):
            cells = map(str, frame[place])
            frame[place] = [self._parse(line, cell) for line, cell in zip(lines, cells, strict=True)]
        with np.errstate(over="ignore"):
            self.values.frombytes(frame.to_numpy(self.values.typecode).tobytes())

    def _parse(self, line: int, cell: str) -> float:
        other_mark = "." if self.has_decimal_commas else ","
        if other_mark in cell and re.fullmatch(r"-?\d[\d.,]+", cell):
            raise line_error(
                self.source,
                line,
                f"in {cell!r} the '{other_mark}' may mark decimals or thousands. "
                "Save the numbers with a decimal point and no thousands separator.",
            )
        if is_word(cell):
            raise not_a_number(self.source, line, cell)
        return parse_number(cell)

    def matrix(self, rows: int) -> np.ndarray:
        return np.frombuffer(self.values, self.values.typecode).reshape(rows, len(self.places))


def not_a_number(source: Source, line: int, cell: str) -> InputError:
    return line_error(source, line, f"{cell[:60]!r} is not a number. Correct it, or `drop` its column.")
