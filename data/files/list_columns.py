"""A column in which each cell is a list of numbers, as tables of embeddings have."""

from typing import Any

import numpy as np

from hashbench.data.features import needs_double_precision
from hashbench.data.files.formats.cells import Cell, as_text, is_absent, is_vector
from hashbench.data.files.formats.table import Table
from hashbench.data.lists import is_list, list_items

_SAMPLE_ROWS = 100


def holds_vectors(table: Table, place: int) -> bool:
    """Return whether the first filled cell of a column is a list of numbers."""
    filled = (cell for cell in table.cells.get(place, []) if not _is_empty(cell))
    return is_vector(as_text(next(filled, "")))


def vector_matrix(table: Table, place: int) -> np.ndarray:
    """Return a row for each cell of the column. An empty cell or list gives a row of NaN."""
    rows = [row for row, cell in enumerate(table.cells[place]) if not _is_empty(cell)]
    width = len(_vector(table, place, rows[0]))

    def checked(row: int) -> np.ndarray:
        vector = _vector(table, place, row)
        if len(vector) != width:
            raise table.error(
                row,
                f"the list in the column {table.headings([place])[0]} has {len(vector)} numbers, but the "
                f"column's first list has {width}. Give every list the same length.",
            )
        return vector

    sample = np.array([checked(row) for row in rows[:_SAMPLE_ROWS]])
    dtype = np.float64 if needs_double_precision(sample) else np.float32
    matrix = np.full((len(table.lines), width), np.nan, dtype)
    with np.errstate(over="ignore"):
        for row in rows:
            matrix[row] = checked(row)
    return matrix


def _is_empty(cell: Cell) -> bool:
    if isinstance(cell, str):
        return cell == "[]" or (not is_list(cell) and is_absent(cell))
    return len(cell) == 0


def _vector(table: Table, place: int, row: int) -> np.ndarray:
    cell = table.cells[place][row]
    items: Any = cell
    if isinstance(cell, str) and is_list(cell):
        items = list_items(cell.replace("null", "nan").replace("None", "nan"))
    try:
        vector = np.array(items, np.float64)
    except (ValueError, TypeError, OverflowError):
        vector = np.empty(())
    if vector.ndim == 1:
        return vector
    text = as_text(cell)
    if "..." in text:
        remedy = (
            "NumPy shortened the array with ... when the table was written. Save the table as Parquet, or "
            "call tolist() on each array before saving."
        )
    else:
        remedy = "Write it as one flat list, such as [0.5, 2]."
    (heading,) = table.headings([place])
    raise table.error(row, f"{text[:40]!r} in the column {heading} is not a list of numbers. {remedy}")
