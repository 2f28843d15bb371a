"""What a file's reader says about each thing that it finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reading:
    """One way to take an array from a file."""

    shape: tuple[int, ...]
    read: Callable[[], Any]
    """Gives a new array on each call."""
    doubt: str = ""
    """What the user is told if this reading is taken."""


@dataclass(frozen=True)
class Entry:
    """An array of numbers, or of names. A text table can have several readings, the likeliest first."""

    name: str
    readings: Sequence[Reading]
    holds_names: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.readings[0].shape


@dataclass(frozen=True)
class Unreadable:
    name: str
    what: str
    """Such as: a MATLAB table."""


Found = Entry | Unreadable
ONLY = ""
"""The name of the array in a file that can hold only one."""


def entry(name: str, shape: tuple[int, ...], read: Callable[[], Any], holds_names: bool = False) -> Entry:
    return Entry(name, [Reading(tuple(shape), read)], holds_names)
