"""Numbers in text files, with errors that name the line."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.files.formats.sources import Source

_BLOCK = 2000
_LARGEST = 1e15


def spaced(text: str) -> str:
    """Commas and semicolons separate fields as spaces and tabs do."""
    return text.replace(",", " ").replace(";", " ")


def fields(text: str) -> list[str]:
    return spaced(text).split()


def is_number(word: str) -> bool:
    with suppress(ValueError):
        return abs(float(word)) < _LARGEST and word.isascii() and "_" not in word
    return False


def bad_line(source: Source, number: int, expected: str, found: str) -> InputError:
    return InputError(
        f"{source}, line {number}: expected {expected}, but found {found[:80]!r}. "
        "Correct the line, or download the file again."
    )


def number_blocks(source: Source, lines: Iterable[tuple[int, str]], width: int) -> Iterator[np.ndarray]:
    """Numbered lines of `width` finite numbers each, as matrices of a few thousand rows."""
    remaining = iter(lines)
    while block := list(islice(remaining, _BLOCK)):
        texts = [spaced(line) for _, line in block]
        are_counts = not "".join(texts).encode().translate(None, b"0123456789 \t\r\n")  # Far quicker to read.
        try:
            matrix = np.loadtxt(texts, np.int64 if are_counts else float, ndmin=2, comments=None)
        except ValueError:
            matrix = np.empty(0)
        if matrix.shape != (len(block), width) or not (np.abs(matrix) < _LARGEST).all():
            raise next(_faults(source, block, width))
        yield matrix.astype(np.float32)


def _faults(source: Source, block: list[tuple[int, str]], width: int) -> Iterator[InputError]:
    for number, line in block:
        values = fields(line)
        for place, value in enumerate(values[:width], 1):
            if not is_number(value):
                yield bad_line(source, number, f"a finite number as value {place} of {width}", value)
        if len(values) != width:
            yield InputError(
                f"{source}, line {number}: expected {width} numbers, but found {len(values)}. The row is "
                "ragged or the file is cut short: correct it, or download it again."
            )


def flags(source: Source) -> np.ndarray:
    """A column of 0s and 1s."""
    with source.text() as text:
        values = fields(text.read())
    if not set(values) <= {"0", "1"}:
        number, line = next((n, line) for n, line in source.lines() if not set(fields(line)) <= {"0", "1"})
        raise bad_line(source, number, "0 or 1", line)
    return np.frombuffer("".join(values).encode(), np.uint8) == ord("1")


def names(source: Source) -> list[str]:
    """One name a line, in lower case."""
    found = (line.rstrip(",; \t").lower() for _, line in source.lines())
    return list(dict.fromkeys(filter(None, found)))


def same_rows(*counted: tuple[Source, int]) -> None:
    (first, rows), *others = counted
    for other, count in others:
        if count != rows or not rows:
            raise InputError(
                f"{other} has {count:,} rows and {first} has {rows:,}. Each needs one line an image; "
                "one of them is cut short or from another release, so download it again."
            )
