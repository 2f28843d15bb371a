"""Telling whether a column of a table holds ids, and whether those only count its rows."""

import re
from collections.abc import Sequence

from hashbench.data.files.formats.cells import is_word
from hashbench.data.labels import LABEL_HEADING
from hashbench.data.lists import is_list

ID_HEADING = re.compile(
    r"(?i)(.*[_ -]|image|img|item)?id|idx|index|unnamed: \d+|(\w*[_ ])?(file_?)?(name|path)|file|image|img"
)


def is_index_heading(heading: str) -> bool:
    """Return whether pandas or R may have given this heading to the numbers of the rows."""
    return bool(re.fullmatch(r"(?i)|index|idx|unnamed: \d+", heading))


def is_row_counter(heading: str, cells: Sequence[str]) -> bool:
    return is_index_heading(heading) and all(map(str.isdecimal, cells))


def looks_like_ids(column: list[str]) -> bool:
    """Return whether a column holds nearly distinct names or whole numbers. Joining reports any repeats."""
    are_distinct = len(set(column)) > 0.8 * len(column)
    return are_distinct and any(column) and all(map(_may_be_id, column))


def _may_be_id(cell: str) -> bool:
    return cell.isdecimal() or cell in ("", "NA") or (is_word(cell) and not is_list(cell))


def holds_ids(name: str, column: list[str], is_first: bool, has_header: bool) -> bool:
    """Return whether a column with this heading and these first cells is taken for the ids."""
    if is_first and has_header and name.lower() in ("", "id", "index", "unnamed: 0", "image_id"):
        return True
    if LABEL_HEADING.fullmatch(name):
        return False
    has_id_heading = bool(ID_HEADING.fullmatch(name))
    first_cell = next((cell for cell in column if cell not in ("", "NA")), "")
    if is_first and is_word(first_cell):
        return has_id_heading or looks_like_ids(column)
    return has_id_heading and looks_like_ids(column)


def are_counting_numbers(texts: Sequence[str]) -> bool:
    """Return whether the texts are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(list(texts) == [str(first + n) for n in range(len(texts))] for first in (0, 1))


def are_made_up(texts: Sequence[str]) -> bool:
    """Return whether the texts only count, as the names V1, V2, ... or X0, X1, ... that R makes up do."""
    return any(are_counting_numbers([text.removeprefix(prefix) for text in texts]) for prefix in "VX")
