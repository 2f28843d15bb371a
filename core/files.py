"""Per-user folders, and the one place that writes files."""

import errno
import os
import re
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import platformdirs

from hashbench.core.digests import file_digest
from hashbench.core.errors import InputError, StorageError

EARLIER = "earlier"
LEDGER = ".written"
_COMMAND_ID = uuid.uuid4().hex[:6]
"""This keeps the files that this command sets aside apart from those of any other."""
_RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8)
"""These are the waits for a file that is in use. A virus scanner or a reader soon lets go of it."""


class FileInUse(StorageError):
    """A file cannot be replaced, moved or deleted. Windows refuses that while a program has the file open."""


def data_folder() -> Path:
    return Path(os.environ.get("HASHBENCH_DATA") or platformdirs.user_data_dir("hashbench")).expanduser()


def cache_folder() -> Path:
    return Path(os.environ.get("HASHBENCH_CACHE") or platformdirs.user_cache_dir("hashbench")).expanduser()


def slug(text: str) -> str:
    """Return text in a form that can be part of a file's name."""
    return re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-.")[:100] or "x"


def files_named(folder: Path, pattern: str) -> list[Path]:
    """Return the files in a folder whose whole names match a regular expression. No link is followed."""
    if folder.is_symlink() or not folder.is_dir():
        return []
    named = [path for path in sorted(folder.iterdir()) if re.fullmatch(pattern, path.name)]
    return [path for path in named if path.is_file() and not path.is_symlink()]


def cannot_write(path: Path, error: OSError, option: str = "--out") -> StorageError:
    return StorageError(
        f"cannot write {path}: {error.strerror or error}. Free some space, fix the folder's permissions "
        f"or choose another folder with {option}. What was stored before is intact."
    )


def move(source: Path, target: Path) -> None:
    """Rename a file, and replace any file at the target."""
    _retry_while_in_use(lambda: source.replace(target), target if os.path.lexists(target) else source)


def delete(path: Path) -> None:
    """Delete a file, if it exists."""
    _retry_while_in_use(lambda: path.unlink(missing_ok=True), path)


def _retry_while_in_use(change: Callable[[], object], path: Path) -> None:
    waits = list(_RETRY_SECONDS)
    while True:
        try:
            change()
            return
        except OSError as error:
            # A Windows share that is mounted on another system gives EBUSY.
            is_refused = isinstance(error, PermissionError) or error.errno == errno.EBUSY
            if not (is_refused and path.is_file() and os.access(path.parent, os.W_OK)):
                raise
            if not waits:
                raise FileInUse(
                    f"{path} still has its old content, because it is open in another program, such as "
                    "Excel, or is protected. Close it or allow changes to it, and run the command again."
                ) from error
        time.sleep(waits.pop(0))


@contextmanager
def replacing(path: Path, option: str = "--out") -> Iterator[Path]:
    """Yield a temporary path that becomes `path` once the block has written it whole.

    Whatever is there is replaced, so this is only for caches and for files that are named by their key.
    Readers see the old file or the new one, and writers need no lock. A file that already has the new
    content is left alone. `option` is the setting that moves the file elsewhere, for the error message.
    """
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        if not _has_same_content(path, temporary):
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            move(temporary, path)
    except OSError as error:
        raise cannot_write(path, error, option) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: Path, text: str) -> None:
    """Write text as UTF-8, by the rules of `replacing`."""
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


@contextmanager
def writing(path: Path, results: "ResultsFolder | None" = None, option: str = "--out") -> Iterator[Path]:
    """Do as `replacing` does, for a name that a user's own file may have. No such file is ever destroyed.

    If another file is in the way, a results folder sets it aside. Anywhere else the write is refused.
    """
    with replacing(path, option) as temporary:
        yield temporary
        new_digest = _content_digest(temporary)
        if os.path.lexists(path) and _content_digest(path) != new_digest:
            if results is None:
                raise InputError(
                    f"{path} exists with other content, which would be lost. Move or delete it, or choose "
                    f"another place with {option}."
                )
            results.rescue(path)
        if results:
            results.record(new_digest)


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
            delete(path)
        except OSError as error:
            raise cannot_write(path, error) from error

    def wrote(self, path: Path) -> bool:
        """Return whether hashbench wrote this file just as it is."""
        return _content_digest(path) in self._written_digests()

    def rescue(self, path: Path) -> None:
        """Move a file to earlier/, unless hashbench wrote it just as it is."""
        if self.wrote(path) or not os.path.lexists(path):
            return
        places = (self.path / EARLIER / f"kept-{_COMMAND_ID}-{number}" / path.name for number in count(1))
        target = next(place for place in places if not os.path.lexists(place))
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # Another shard has just moved it.
            move(path, target)
            print(f"{path} may hold work of your own, so it was moved to {target}", file=sys.stderr)

    def record(self, content_digest: str | None) -> None:
        """Add a file's digest to the ledger.

        A line that is lost in a race only makes a file look like the user's, which is the safe side.
        """
        if content_digest not in self._written_digests():
            with (self.path / LEDGER).open("a") as ledger:
                ledger.write(f"{content_digest}\n")

    def _written_digests(self) -> list[str]:
        with suppress(OSError, ValueError):
            return (self.path / LEDGER).read_text().split()
        return []


def _has_same_content(path: Path, new_file: Path) -> bool:
    with suppress(OSError):
        if path.stat().st_size == new_file.stat().st_size:
            old_digest = _content_digest(path)
            return old_digest is not None and old_digest == _content_digest(new_file)
    return False


def _content_digest(path: Path) -> str | None:
    """Return the digest that the ledger uses, or None for a folder, a link or a file that cannot be read."""
    if path.is_symlink() or not path.is_file():
        return None
    return file_digest(path)[:32] or None
