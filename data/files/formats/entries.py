"""What a file's reader says about each thing that it finds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Entry:
    """An array of numbers or of names. Each call of `read` returns a new copy of the array."""

    name: str
    shape: tuple[int, ...]
    read: Callable[[], Any]
    holds_names: bool = False


@dataclass(frozen=True)
class Unreadable:
    """Something in a file that cannot be read as an array."""

    name: str
    what: str
    """A phrase that says what it is, such as "a MATLAB table"."""


Found = Entry | Unreadable
ONLY = ""
"""The name of the array in a file that can hold only one."""
