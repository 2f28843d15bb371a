"""Per-user folders, and the one place that writes files."""

import hashlib
import os
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import platformdirs

from hashbench.core.errors import InputError, StorageError

EARLIER = "earlier"
_LEDGER = ".written"
_COMMAND = uuid.uuid4().hex[:6]
"""Keeps the files that this command sets aside apart from those of any other."""


def data_folder() -> Path:
    return Path(os.environ.get("HASHBENCH_DATA") or platformdirs.user_data_dir("hashbench")).expanduser()


def cache_folder() -> Path:
    return Path(os.environ.get("HASHBENCH_CACHE") or platformdirs.user_cache_dir("hashbench")).expanduser()


def slug(text: str) -> str:
    """Text as part of a file's name."""
    return re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-.")[:100] or "x"


def cannot_write(path: Path, error: OSError, option: str = "--out") -> StorageError:
    return StorageError(
        f"cannot write {path}: {error.strerror or error}. Free some space, fix the folder's permissions "
        f"or choose another folder with {option}. What was stored before is intact."
    )


@contextmanager
def replacing(path: Path, option: str = "--out") -> Iterator[Path]:
    """Yield a temporary path that becomes `path` once the block has written it whole.

    Whatever is there is replaced, so this is only for caches and for files that are named by their key.
    Readers see the old file or the new one, and writers need no lock. `option` is the setting that moves
    the file elsewhere, for the error message.
    """
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    except OSError as error:
        raise cannot_write(path, error, option) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: Path, text: str) -> None:
    """As `replacing`."""
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


@contextmanager
def writing(path: Path, results: "ResultsFolder | None" = None, option: str = "--out") -> Iterator[Path]:
    """As `replacing`, for every name that a user's own file may have. No such file is ever destroyed.

    If another file is in the way, a results folder sets it aside. Anywhere else the write is refused.
    """
    with replacing(path, option) as temporary:
        yield temporary
        new = _content(temporary)
        if os.path.lexists(path) and _content(path) != new:
            if results is None:
                raise InputError(
                    f"{path} exists with other content, which would be lost. Move or delete it, or choose "
                    f"another place with {option}."
                )
            results.rescue(path)
        if results:
            results.record(new)


@dataclass(frozen=True)
class ResultsFolder:
    """A folder that knows, by their content, which of its files hashbench wrote."""

    path: Path

    def write(self, path: Path, content: str | bytes) -> None:
        with writing(path, self) as temporary:
            temporary.write_bytes(content.encode() if isinstance(content, str) else content)

    def remove(self, path: Path) -> None:
        """Delete a file that hashbench wrote. If it has been changed since, it is set aside instead."""
        try:
            self.rescue(path)
            path.unlink(missing_ok=True)
        except OSError as error:
            raise cannot_write(path, error) from error

    def rescue(self, path: Path) -> None:
        """Move a file to earlier/, unless hashbench wrote it just as it is."""
        content = _content(path)
        if content in self._written() or not os.path.lexists(path):
            return
        places = (self.path / EARLIER / f"kept-{_COMMAND}-{number}" / path.name for number in count(1))
        target = next(place for place in places if not os.path.lexists(place))
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # Another shard has just moved it.
            path.rename(target)
            print(f"{path} may hold work of your own, so it was moved to {target}", file=sys.stderr)

    def record(self, content: str | None) -> None:
        """A line that is lost in a race only makes a file look like the user's, which is the safe side."""
        if content not in self._written():
            with (self.path / _LEDGER).open("a") as ledger:
                ledger.write(f"{content}\n")

    def _written(self) -> list[str]:
        with suppress(OSError, ValueError):
            return (self.path / _LEDGER).read_text().split()
        return []


def _content(path: Path) -> str | None:
    """A digest of a file's bytes. None for a folder, a link or a file that cannot be read."""
    if path.is_file() and not path.is_symlink():
        with suppress(OSError), path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return None
