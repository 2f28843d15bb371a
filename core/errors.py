"""The error for anything that a user can put right."""

import errno
import os
from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """A bad config, data file or argument. The message names the cause and the remedy."""


class StorageError(InputError):
    """A file cannot be written or read, so going on with other work is pointless."""


class Damaged(InputError):
    """A file that hashbench wrote is cut short, or is not what its name says."""


def newer_format(path: object, version: object, newest: int) -> InputError:
    return InputError(
        f"{path} has format version {version}, and this hashbench reads up to {newest}. "
        "It was left untouched. Upgrade hashbench."
    )


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of the known names, then all of them."""
    names = list(known)
    choices = f"Choose from: {', '.join(names)}."
    if close := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean '{close[0]}'? {choices}"
    return choices


def check_file_system(error: BaseException, path: object) -> None:
    """Raise the file system's own error, which says nothing about what the file holds.

    A reader that seeks to a damaged offset gets EINVAL, so that one does.
    """
    if isinstance(error, OSError) and error.errno not in (None, 0, errno.EINVAL, errno.EOVERFLOW):
        raise StorageError(
            f"cannot read {path}: {os.strerror(error.errno or 0)}. Check its permissions and its disk, and "
            "try again."
        ) from None


def abridged(names: Sequence[str]) -> str:
    """The first three names, and how many more there are."""
    listed = ", ".join(names[:3])
    return f"{listed} and {len(names) - 3} more" if len(names) > 3 else listed
