"""Telling what a single cell of a table holds."""

import json
import re
from typing import Any

import numpy as np

from hashbench.data.labels import NO_LABEL
from hashbench.data.lists import is_list, list_items

Cell = str | list[Any] | np.ndarray
"""A cell that is not in a column of numbers. Only Parquet and JSON Lines hold real lists."""

_ABSENT = {*NO_LABEL, "none", "-", "."}
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?|-?inf|true|false", re.I)
_STRAY_BYTE = re.compile("[\ud800-\udfff]")
"""No real text has these. Python's `surrogateescape` gives one for each byte that it cannot decode."""
_OBJECT = re.compile(r"""\[?\{\s*['"][^'"]*['"]\s*:""")
BINARY_DATA = '{"bytes": ...}'
"""This text stands for a cell of raw bytes, such as an image inside a Parquet file."""
MAX_EXACT_INTEGER = 2**53
"""Double precision cannot tell larger whole numbers apart, so a column of those is kept as text."""


def is_absent(cell: str) -> bool:
    """Return whether the cell is empty, or holds a mark for a missing value such as NA."""
    return cell.strip().lower() in _ABSENT


def is_word(cell: str) -> bool:
    """Return whether the cell holds anything other than a number or a missing value."""
    return not (_NUMBER.fullmatch(cell.strip()) or is_absent(cell))


def is_long_integer(cell: str) -> bool:
    return cell.isdecimal() and float(cell) >= MAX_EXACT_INTEGER


def is_vector(cell: str) -> bool:
    """Return whether the cell holds a list that begins with a number."""
    if not is_list(cell) or cell[1:2] in "'\"":
        return False
    items = list_items(cell)
    return bool(items) and not is_word(items[0].lstrip("[").partition(" ")[0])


def is_object(cell: str) -> bool:
    """Return whether the cell holds an object such as {"name": "cat"}, or a list of those."""
    return bool(_OBJECT.match(cell))


def parse_number(cell: str) -> float:
    """Return the value of a cell that is not a word. A missing value is NaN."""
    if is_absent(cell):
        return float("nan")
    text = cell.strip().lower()
    if text in ("true", "false"):
        return float(text == "true")
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def as_text(cell: Cell) -> str:
    """Return the cell as a text table would hold it."""
    if isinstance(cell, str):
        return cell
    items = cell.tolist() if isinstance(cell, np.ndarray) else cell
    return json.dumps(items, ensure_ascii=False, default=str)


def has_stray_bytes(text: str) -> bool:
    """Return whether some of the text's bytes could not be decoded."""
    return bool(_STRAY_BYTE.search(text))


def printable(text: str) -> str:
    """Return the text with each byte that could not be decoded written as an escape."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:  # JSON can hold half of a character.
        return text.encode(errors="backslashreplace").decode()
