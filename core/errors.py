"""The error for anything that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A bad config, data file or argument. The message names the cause and the remedy."""


class StorageError(InputError):
    """A file cannot be written, so going on with other work is pointless."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of the known names, then all of them."""
    names = list(known)
    close = get_close_matches(word.lower(), names, n=1)
    return (f"Did you mean '{close[0]}'? " if close else "") + f"Choose from: {', '.join(names)}."
