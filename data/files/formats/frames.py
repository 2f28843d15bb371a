"""Parquet, JSON Lines and Excel files. Their cells have types, so no text is split here.

pandas takes long to import, so each function imports it when it is called.
"""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.files.formats.cells import (
    BINARY_DATA,
    MAX_EXACT_INTEGER,
    Cell,
    as_text,
    has_stray_bytes,
    printable,
)
from hashbench.data.files.formats.headings import Layout, layout_of_records, layout_of_typed_columns
from hashbench.data.files.formats.lines import line_error
from hashbench.data.files.formats.sources import Source, reading
from hashbench.data.files.formats.table import Table, number_type, plan_columns
from hashbench.data.files.formats.variables import Variable

if TYPE_CHECKING:
    import pandas as pd

_NUMERIC_TYPES = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
_SAMPLE_ROWS = 100


def read_parquet(source: Source) -> "pd.DataFrame":
    """Return the rows, numbered from 1. An index that pandas stored becomes the first column."""
    import pandas as pd

    with reading(source):
        frame = pd.read_parquet(source.seekable(), engine="pyarrow")
    is_only_a_count = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    if not is_only_a_count:
        # An index may repeat one of the columns, and is then not needed.
        levels = [level for level, name in enumerate(frame.index.names) if name not in frame.columns]
        headings = [frame.index.names[level] or "" for level in levels]
        index = frame.index.to_frame().iloc[:, levels].set_axis(headings, axis=1)
        frame = pd.concat([index, frame], axis=1)
    return frame.set_axis(range(1, len(frame) + 1))


def read_json_lines(source: Source, encoding: str | None) -> "pd.DataFrame":
    """Return the rows under the numbers of their lines. pandas' own reader could not name a bad line."""
    import pandas as pd

    rows = {}
    with source.text(encoding, errors="surrogateescape") as text:
        for number, line in enumerate(text, 1):
            if not line.strip():
                continue
            try:
                rows[number] = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise line_error(
                    source, number, f"the line is not JSON ({cause}). Correct the line."
                ) from None
            if not isinstance(rows[number], dict):
                message = (
                    'the line is not a JSON object. Write each line as in {"id": "a", "vector": [0.5, 2]}.'
                )
                raise line_error(source, number, message)
            if any(map(has_stray_bytes, rows[number])):
                rows[number] = {printable(key): value for key, value in rows[number].items()}
    return pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)


def read_sheets(source: Source) -> dict[str, list[list[str]]]:
    """Return the cells of each sheet that is not empty, by the sheet's name."""
    import pandas as pd

    sheets = {}
    # In its quicker mode, openpyxl does not say which cells are merged.
    options = {"read_only": False}
    with reading(source), pd.ExcelFile(source.seekable(), "openpyxl", engine_kwargs=options) as workbook:
        frames = pd.read_excel(workbook, sheet_name=None, header=None, dtype=str, na_filter=False)
        for name, frame in frames.items():
            if frame.size:
                sheets[name] = frame.fillna("").to_numpy().tolist()
                _fill_merged_cells(sheets[name], workbook.book[name].merged_cells.ranges)
    return sheets


def _fill_merged_cells(rows: list[list[str]], ranges: Iterable[Any]) -> None:
    """Give the value of a cell that spans several rows to each of those rows."""
    for merged in ranges:
        spanned_rows = rows[merged.min_row - 1 : merged.max_row]
        place = merged.min_col - 1
        for cells in spanned_rows:
            if place < len(cells):
                cells[place] = spanned_rows[0][place]


def table_from_frame(
    frame: "pd.DataFrame", unit: str, source: Source, how: Variable, headed: Sequence[str] | None
) -> Table:
    """Return the frame as a table. Its index numbers the rows. `read_table` explains the other arguments."""
    if not frame.size:
        raise InputError(f"{source} is empty. Save it again.")
    columns = plan_columns(_layout(frame, as_records=headed is not None), how, str(source))
    return Table(
        name=str(source),
        columns=columns,
        numbers=_numbers(frame.iloc[:, columns.numeric]),
        cells={place: _cells(frame.iloc[:, place]) for place in columns.texts},
        lines=frame.index.tolist(),
        unit=unit,
        has_nulls=True,
    )


def _layout(frame: "pd.DataFrame", as_records: bool) -> Layout:
    headings = [str(heading).strip() for heading in frame.columns]
    if as_records:
        return layout_of_records(headings, top_rows=0)
    columns = [column for _, column in frame.items()]
    texts = [place for place, column in enumerate(columns) if not _holds_numbers(column)]
    samples = [list(map(as_text, _cells(column.iloc[:_SAMPLE_ROWS]))) for column in columns]
    return layout_of_typed_columns(headings, texts, samples)


def _holds_numbers(column: "pd.Series") -> bool:
    import pandas as pd

    values = column.dropna().to_numpy()
    kind = pd.api.types.infer_dtype(values)
    if kind == "integer" and len(values):
        return bool(max(values.max(), -int(values.min())) < MAX_EXACT_INTEGER)
    return kind in _NUMERIC_TYPES


def _numbers(frame: "pd.DataFrame") -> np.ndarray:
    sample = frame.iloc[:_SAMPLE_ROWS].to_numpy(np.float64, na_value=np.nan)
    with np.errstate(over="ignore"):
        return frame.to_numpy(number_type(sample, frame.shape[1]), copy=True, na_value=np.nan)


def _cells(column: "pd.Series") -> list[Cell]:
    values = column.tolist()
    return ["" if is_null else _cell(value) for value, is_null in zip(values, column.isna(), strict=True)]


def _cell(value: Any) -> Cell:
    if isinstance(value, list | np.ndarray):
        return value
    if isinstance(value, bytes):
        return BINARY_DATA
    if isinstance(value, dict):
        return json.dumps(dict.fromkeys(value, "..."))  # Its values may be large, and are never used.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # pandas turns a column of whole numbers into floats if it has a gap.
    return str(value).strip()
