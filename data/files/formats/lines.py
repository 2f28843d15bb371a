"""Reading the lines of a text file, with errors that name the line.

The files of published data sets have a known layout, and are read with the functions here. A user's own
table has an unknown layout, and `tables.py` reads it.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.features import MAX_VALUE
from hashbench.data.files.formats.sources import Source

Line = tuple[int, str]
"""The number of a line, counted from 1, and its text."""

_BLOCK_LINES = 2000


def line_error(source: Source, number: int, message: str) -> InputError:
    """Return an error whose message begins with the file and the number of the line."""
    return InputError(f"{source}, line {number}: {message}")


def bad_line(source: Source, number: int, expected: str, found: str) -> InputError:
    """Return the error for a line of a downloaded file that does not hold what it should."""
    message = f"expected {expected}, but found {found[:80]!r}. Correct the line, or download the file again."
    return line_error(source, number, message)


def in_blocks(lines: Iterable[Line], size: int) -> Iterator[list[Line]]:
    """Yield the lines in lists of at most `size`, so that a large file is never in memory as a whole."""
    remaining = iter(lines)
    while block := list(islice(remaining, size)):
        yield block


def spaced(text: str) -> str:
    """Replace commas and semicolons with spaces, because all of those separate fields."""
    return text.replace(",", " ").replace(";", " ")


def fields(text: str) -> list[str]:
    return spaced(text).split()


def is_number(word: str) -> bool:
    """Return whether the word is a number that a feature may be."""
    try:
        value = float(word)
    except ValueError:
        return False
    # Python's `float` also takes underscores and the digits of other scripts, which NumPy does not.
    return abs(value) < MAX_VALUE and word.isascii() and "_" not in word


def number_blocks(source: Source, lines: Iterable[Line], width: int) -> Iterator[np.ndarray]:
    """Parse lines of `width` finite numbers each, and yield them as matrices of a few thousand rows."""
    for block in in_blocks(lines, _BLOCK_LINES):
        texts = [spaced(line) for _, line in block]
        # NumPy parses whole numbers far faster than fractions.
        other_characters = "".join(texts).encode().translate(None, b"0123456789 \t\r\n")
        dtype = float if other_characters else np.int64
        try:
            matrix = np.loadtxt(texts, dtype, ndmin=2, comments=None)
        except ValueError:
            matrix = np.empty(0)
        if matrix.shape != (len(block), width) or not (np.abs(matrix) < MAX_VALUE).all():
            raise next(_faults(source, block, width))
        yield matrix.astype(np.float32)


def _faults(source: Source, block: list[Line], width: int) -> Iterator[InputError]:
    """Yield an error for each fault in these lines."""
    for number, line in block:
        values = fields(line)
        for place, value in enumerate(values[:width], 1):
            if not is_number(value):
                yield bad_line(source, number, f"a finite number as value {place} of {width}", value)
        if len(values) != width:
            yield line_error(
                source,
                number,
                f"expected {width} numbers, but found {len(values)}. The line is damaged or the file is cut "
                "short. Correct the line, or download the file again.",
            )


def read_flags(source: Source) -> np.ndarray:
    """Read a column of 0s and 1s, as booleans."""
    with source.text() as text:
        values = fields(text.read())
    if not set(values) <= {"0", "1"}:
        for number, line in source.lines():
            if not set(fields(line)) <= {"0", "1"}:
                raise bad_line(source, number, "0 or 1", line)
    return np.frombuffer("".join(values).encode(), np.uint8) == ord("1")


def read_names(source: Source) -> list[str]:
    """Read a file with one name on each line. Return the distinct names, in lower case."""
    names = [line.rstrip(",; \t").lower() for _, line in source.lines()]
    return list(dict.fromkeys(name for name in names if name))


def check_same_rows(*counted: tuple[Source, int]) -> None:
    """Refuse files that are empty or have unequal numbers of rows. Each argument is a file and its rows."""
    first, rows = counted[0]
    for other, count in counted[1:]:
        if count != rows or not rows:
            raise InputError(
                f"{other} has {count:,} rows and {first} has {rows:,}, but both files need one line for "
                "each image. One of the files is cut short or from another release, so download it again."
            )
