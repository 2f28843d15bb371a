"""Text tables and sheets, as people, pandas, R and spreadsheets save them. pandas reads the cells."""

import io
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.files.formats.cells import Cell, is_word, parse_number
from hashbench.data.files.formats.headings import Layout, cell_at, find_header, guess_layout
from hashbench.data.files.formats.lines import Line, in_blocks
from hashbench.data.files.formats.records import Records
from hashbench.data.files.formats.row_filter import ABOUT_COMMENTS, RowFilter
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.table import Columns, Table, not_a_number, number_type, plan_columns
from hashbench.data.files.formats.variables import Variable

if TYPE_CHECKING:
    import pandas as pd

# The layout is guessed from a sample that has at least this many cells and this many rows.
_MIN_SAMPLE_CELLS = 60_000
_MIN_SAMPLE_ROWS = 20
_BLOCK_CELLS = 1_000_000
_MAX_BLOCK_ROWS = 2000
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True)
class _Sample:
    """The beginning of a table."""

    records: list[Line]
    """All the records that were read, even comments and empty ones."""
    rows: list[list[str]]
    """The cells of each other record."""
    lines: list[int]
    """The line number of each of the `rows`."""


def table_from_records(file: Records, source: Source, how: Variable, headed: Sequence[str] | None) -> Table:
    """Read the records of a file. `read_table` explains the other arguments."""
    records = iter(file)
    sample = _read_sample(file, records)
    layout = _guessed_layout(file, sample.rows, how) if headed is None else find_header(sample.rows, headed)
    columns = plan_columns(layout, how, file.name)

    has_short_rows = headed is not None
    empty_rows = "skip" if columns.ids or has_short_rows else how.empty_rows
    row_filter = RowFilter(file, list(layout.names), empty_rows, has_short_rows)
    examples = row_filter.examples(_body(file, sample, layout, records))
    numbers = _Numbers(file, columns, sample.rows[layout.top_rows :])
    decimal_mark = "," if numbers.has_decimal_commas and file.separator != "," else "."
    cells: dict[int, list[Cell]] = {place: [] for place in columns.texts}
    lines: list[int] = []
    for block in in_blocks(examples, min(_MAX_BLOCK_ROWS, 1 + _BLOCK_CELLS // row_filter.width)):
        frame = _parse_block(block, file.separator, columns, decimal_mark)
        block_lines = [line for line, _ in block]
        lines += block_lines
        for place in columns.texts:
            cells[place] += [cell.strip() for cell in frame.pop(place)]
        numbers.add(frame, block_lines)

    if layout.top_rows:
        last_top_row = f"{file.unit} {sample.lines[layout.top_rows - 1]}"
        top = (
            f"{last_top_row} as a header or title. If that {file.unit} is data, write "
            f"{how.example(source, 'header: false')}"
        )
    else:
        top = (
            f"its first {file.unit} as data. If that {file.unit} is a header, write "
            f"{how.example(source, 'header: true')}"
        )
    remark = f"{source.name} was read with {top}.{row_filter.remark()}"
    return Table(file.name, columns, numbers.matrix(len(lines)), cells, lines, file.unit, remark)


def _read_sample(file: Records, records: Iterator[Line]) -> _Sample:
    """Take the first records from the iterator, which then goes on with the rest of the file."""
    sample = _Sample(records=[], rows=[], lines=[])
    cell_count = 0
    for line, text in records:
        sample.records.append((line, text))
        cells = file.cells(text)
        if any(cells) and not file.is_comment(text, is_at_top=not sample.rows):
            sample.rows.append(cells)
            sample.lines.append(line)
            cell_count += len(cells)
        if cell_count >= _MIN_SAMPLE_CELLS and len(sample.rows) >= _MIN_SAMPLE_ROWS:
            break
    if not sample.rows:
        raise InputError(f"{file.name} is empty. Save it again.")
    return sample


def _guessed_layout(file: Records, rows: list[list[str]], how: Variable) -> Layout:
    named = [*(how.column or []), *(how.drop or []), how.id]
    layout = guess_layout(rows, how.header, [column for column in named if isinstance(column, str)])
    data = rows[layout.top_rows :]
    if not data:
        raise InputError(f"{file.name} has no row below its header. Add the data.")
    if how.split is None:
        return layout
    # With `split`, a cell such as 1,3 holds labels, and is no fraction.
    marks = how.split or ",."
    texts = {place for cells in data for place, cell in enumerate(cells) if set(marks) & set(cell)}
    return replace(layout, texts=sorted({*layout.texts, *texts}))


def _body(file: Records, sample: _Sample, layout: Layout, rest: Iterator[Line]) -> Iterator[Line]:
    """Return the records that follow the titles, the header and the comments."""
    if layout.top_rows == len(sample.rows):
        return rest
    first_filled_line = sample.lines[layout.top_rows]
    below = [record for record in sample.records if record[0] >= first_filled_line]
    # Empty rows below a header, or at the very top, may be examples. Empty rows below a title are not.
    if layout.top_rows and not layout.has_header:
        return chain(below, rest)
    last_top_line = sample.lines[layout.top_rows - 1] if layout.top_rows else 0
    between = [record for record in sample.records if last_top_line < record[0] < first_filled_line]
    empty = [(line, text) for line, text in between if not any(file.cells(text))]
    return chain(empty, below, rest)


def _parse_block(block: list[Line], separator: str, columns: Columns, decimal_mark: str) -> Any:
    """Return a pandas frame whose columns go by their places."""
    import pandas as pd  # pandas takes long to import.

    missing_marks: Any = ["", "NA", "nan"]
    if columns.texts:  # In a column of text, NA may be an id or a class.
        missing_marks = dict.fromkeys(columns.numeric, missing_marks)
    return pd.read_csv(
        io.BytesIO("".join(text for _, text in block).encode(errors="surrogateescape")),
        sep=separator,
        header=None,
        usecols=sorted([*columns.numeric, *columns.texts]),
        dtype=dict.fromkeys(columns.texts, object) or None,
        decimal=decimal_mark,
        na_values=missing_marks,
        keep_default_na=False,
        skipinitialspace=True,
        low_memory=False,
        encoding_errors="surrogateescape",
    )


class _Numbers:
    """Gathers the cells of the numeric columns, block by block."""

    def __init__(self, file: Records, columns: Columns, sample: list[list[str]]):
        places = columns.numeric
        self.file = file
        self.names = columns.names
        self.places = places
        rows = [[cell_at(cells, place) for place in places] for cells in sample]
        numbers = {cell for cells in rows for cell in cells if not is_word(cell)}
        has_points = any("." in cell and cell != "." for cell in numbers)
        # A column that is not read can still show that a comma marks decimals in this file.
        with_commas = {cell for cells in sample for cell in cells if "," in cell and not is_word(cell)}
        has_commas = any(not _THOUSANDS.fullmatch(cell) for cell in with_commas)
        self.has_decimal_commas = has_commas and not has_points

        value_of = {cell: parse_number(cell) for cell in numbers}
        first_values = np.array([[value_of.get(cell, np.nan) for cell in cells] for cells in rows])
        self.values = array(number_type(first_values, len(places)).char)

    def add(self, frame: "pd.DataFrame", lines: list[int]) -> None:
        # The columns that pandas could not read as numbers are parsed cell by cell.
        unread = [place for place, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
        for place in unread:
            cells = map(str, frame[place])
            frame[place] = [self._parse(line, place, cell) for line, cell in zip(lines, cells, strict=True)]
        with np.errstate(over="ignore"):
            self.values.frombytes(frame.to_numpy(self.values.typecode).tobytes())

    def _parse(self, line: int, place: Any, cell: str) -> float:
        other_mark = "." if self.has_decimal_commas else ","
        if other_mark in cell and re.fullmatch(r"-?\d[\d.,]+", cell):
            raise self.file.error(
                line,
                f"in {cell!r} the '{other_mark}' may mark decimals or thousands. "
                "Save the numbers with a decimal point and no thousands separator.",
            )
        if is_word(cell) and place == 0 and cell.startswith("#"):
            raise self.file.error(line, f"{cell[:60]!r} is not a number. {ABOUT_COMMENTS}")
        if is_word(cell):
            raise self.file.error(line, not_a_number(cell, self.names[place] or str(place + 1)))
        return parse_number(cell)

    def matrix(self, rows: int) -> np.ndarray:
        return np.frombuffer(self.values, self.values.typecode).reshape(rows, len(self.places))
