"""The errors that a user can put right, and helpers that word their messages."""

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
    """Return the error for a file that a later version of hashbench wrote."""
    return InputError(
        f"{path} has format version {version}, and this hashbench reads only up to version {newest}. A "
        "newer hashbench wrote the file, which was left untouched. Upgrade hashbench."
    )


def suggest(word: str, known: Iterable[str]) -> str:
    """Return advice for a misspelt word: the closest of the known names, and then all the known names."""
    names = list(known)
    choices = f"Choose from: {', '.join(names)}."
    closest = get_close_matches(word.lower(), names, n=1)
    if closest:
        return f"Did you mean '{closest[0]}'? {choices}"
    return choices


def check_file_system(error: BaseException, path: object) -> None:
    """Raise a StorageError if the file system caused `error`, so that the file is not called damaged.

    EINVAL and EOVERFLOW do not count, because a reader gets those when a damaged file gives it a bad offset.
    """
    if isinstance(error, OSError) and error.errno not in (None, 0, errno.EINVAL, errno.EOVERFLOW):
        raise StorageError(
            f"cannot read {path}: {os.strerror(error.errno or 0)}. Check its permissions and its disk, and "
            "try again."
        ) from None


def abridged(names: Sequence[str], limit: int = 3) -> str:
    """Return the first few names and a count of the others, as in "a, b, c and 4 more"."""
    listed = ", ".join(names[:limit])
    if len(names) > limit:
        return f"{listed} and {len(names) - limit} more"
    return listed
