"""What a table's first records show: where its data begins, and which columns hold text or ids."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import mode

from hashbench.data.files.formats.cells import is_absent, is_word
from hashbench.data.labels import LABEL_HEADING, normalised_name

ID_HEADING = re.compile(
    r"(?i)(.*[_ -]|image|img|item)?id|idx|index|unnamed: \d+|(\w*[_ ])?(file_?)?(name|path)|file|image|img"
)
_MOST_HEADINGS = 8


@dataclass(frozen=True)
class Outline:
    headings: int
    """The records above the data."""
    names: dict[int, str]
    """The place of each column that is in use, and its heading if there is a header."""
    has_header: bool
    texts: list[int]
    ids: list[int]


def outline(sample: list[list[str]], header: bool | None) -> Outline:
    """Of the first records that are not empty. `header` is the user's word on whether there is one."""
    body = sample[min(_MOST_HEADINGS, len(sample) // 2) :]
    width = mode(len(cells) for cells in reversed(body))
    while width > 1 and not any(cells[width - 1 : width] not in ([], [""]) for cells in sample):
        width -= 1  # A separator at the end of every line adds no column.
    texts = [place for place, column in enumerate(_columns(body, width)) if _is_text(column)]
    count = 0 if header is False else _count_headings(sample, texts, width)
    columns = _columns(sample[count:], width)
    used = [place for place, column in enumerate(columns) if any(column)]
    top = sample[count - 1] if count else []
    if len(top) == width - 1 and _names_rows(columns[0]):
        top = ["", *top]  # R leaves out the corner.
    if len(top) < len(used) or not all(top[place : place + 1] != [""] for place in used[1:]):
        top = sample[count] if header else []  # It was a title.
        count += bool(header)
    names = dict.fromkeys(used, "") | {place: name for place, name in enumerate(top[:width]) if name}
    names, columns = dict(sorted(names.items())), _columns(sample[count:], width)
    ids = [
        place
        for place in names
        if len(names) > 1 and _is_id(names[place], columns[place], place == used[0], bool(top))
    ]
    return Outline(count, names, bool(top), texts, ids)


def _columns(rows: list[list[str]], width: int) -> list[list[str]]:
    return [[cells[place] if place < len(cells) else "" for cells in rows] for place in range(width)]


def _is_text(column: list[str]) -> bool:
    """One word among numbers is a slip, which is reported when its row is read."""
    words = sum(map(is_word, column))
    return words > 1 or (words == 1 and sum(not is_absent(cell) for cell in column) == 1)


def _count_headings(sample: list[list[str]], texts: list[int], width: int) -> int:
    """A lone cell is a title if a header follows it. Below a header, only words head anything."""
    count, headed = 0, False
    for place, cells in enumerate(sample[:-1][:_MOST_HEADINGS], 1):
        filled = sum(map(bool, cells))
        if _has_words(cells, texts, width) or (not headed and _heads(cells, sample[place:], texts, width)):
            count, headed = place, filled >= max(2, width) or bool(LABEL_HEADING.fullmatch(cells[0]))
        elif filled > 1 or width == 1:
            break
    return count


def _has_words(cells: list[str], texts: list[int], width: int) -> bool:
    """Where the data has numbers, or in a line of another width."""
    words = [is_word(cell) for place, cell in enumerate(cells) if place not in texts and not is_absent(cell)]
    is_cut = len(cells) < width or any(cells[width:])
    return 2 * sum(words) > len(words) or (is_cut and any(map(is_word, cells)))


def _heads(cells: list[str], below: list[list[str]], texts: list[int], width: int) -> bool:
    """It has an empty corner, names that never recur, or the numbers 0, 1, 2, ..."""
    over_numbers = [cell for place, cell in enumerate(cells) if place not in texts and not is_absent(cell)]
    numbers = [cell for cell in over_numbers if not is_word(cell)]
    if not cells[0] and _names_rows([row[0] for row in below]):
        return True
    if width == 1 or len(texts) == width:
        columns = zip(cells, _columns(below, width), strict=False)
        return any(_stands_apart(cell, column) for cell, column in columns)
    if any(ID_HEADING.fullmatch(cell) or LABEL_HEADING.fullmatch(cell) for cell in cells[:1]):
        return cells[0] not in (row[0] for row in below)
    if not numbers or all(numbers != [str(n + first) for n in range(len(numbers))] for first in (0, 1)):
        return False
    if len(cells) < width or numbers != over_numbers or len(numbers) > 4:
        return True
    # A few whole numbers may also be data, if others like them follow.
    others = [
        cell for row in below for place, cell in enumerate(row) if place not in texts and not is_absent(cell)
    ]
    return len(numbers) > 1 and not (
        all(map(str.isdecimal, others)) and max(map(int, others), default=0) >= int(numbers[-1])
    )


def _stands_apart(cell: str, below: list[str]) -> bool:
    """Above a column of classes, where a header may follow a title. pandas heads one with 0."""
    counts = Counter(normalised_name(other) for other in below if not is_absent(other))
    if normalised_name(cell) in counts or is_absent(cell):
        return False
    if LABEL_HEADING.fullmatch(cell) or ID_HEADING.fullmatch(cell):
        return True
    recur = [count > 1 for count in counts.values()]
    if cell == "0":
        return all(recur) or not any(map(str.isdecimal, counts))
    return is_word(cell) and any(recur) and all(recur[min(2, recur.index(True)) :])


def _names_rows(column: list[str]) -> bool:
    """A few may repeat, which is a fault that joining reports."""
    return len(set(column)) > 0.8 * len(column) and all(cell.isdecimal() or is_word(cell) for cell in column)


def _is_id(name: str, column: list[str], is_first: bool, has_header: bool) -> bool:
    if is_first and has_header and name.lower() in ("", "id", "index", "unnamed: 0", "image_id"):
        return True
    if LABEL_HEADING.fullmatch(name):
        return False
    named = bool(ID_HEADING.fullmatch(name))
    return (is_first and is_word(column[0]) and (named or _names_rows(column))) or (
        named and _names_rows(column)
    )
