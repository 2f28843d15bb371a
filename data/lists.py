"""Lists that stand in one cell of a table, as Python, NumPy and JSON print them."""

import ast
import json
import re
import warnings
from contextlib import suppress

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
"""NumPy prints the items of `list(array)` like np.float32(0.5)."""
_NUMBERS = re.compile(r"(?i)(?:[-+.\de\s]|nan|inf|true|false)*")


def is_list(cell: str) -> bool:
    """Return whether the cell is in square brackets, or is like (0.5, 2) or R's c("cat", "dog")."""
    is_tuple = cell.endswith(")") and "," in cell and re.match(r"c?\((?:[-\d'\"]|np\.)", cell)
    return bool(is_tuple) or (cell.startswith("[") and cell.endswith("]"))


def _inside(cell: str) -> str:
    return cell.removeprefix("c")[1:-1]


def list_items(cell: str) -> list[str]:
    """Return the items of a cell such as ['cat', 'dog'], ['cat' 'dog'], [cat, dog] or [0.5 1.5]."""
    quoted = quoted_items(cell)
    if quoted:
        return quoted
    inside = _NUMPY_SCALAR.sub(r"\1", _inside(cell))
    if "," in inside:
        return [item.strip().strip("'\"") for item in inside.split(",")]
    if _NUMBERS.fullmatch(inside):
        return inside.split()
    return [inside.strip().strip("'\"")]


def quoted_items(cell: str) -> list[str] | None:
    """Return the items of a list in which each item has quotes. Any other cell gives None."""
    if not is_list(cell):
        return None
    between_items = _QUOTED.sub("", _inside(cell))
    if re.sub(r"[,\s]|np\.str_\(\)|None|null|nan", "", between_items):
        return None
    return [_without_quotes(item) for item in _QUOTED.findall(cell)]


def _without_quotes(item: str) -> str:
    if "\\" not in item:
        return item[1:-1]
    with suppress(ValueError):
        return str(json.loads(item))
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        return str(ast.literal_eval(item))  # This reads a string's escapes, and runs nothing.
    return item[1:-1]
