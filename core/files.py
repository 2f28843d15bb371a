"""Per-user folders, and writes that are safe on a shared file system."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from hashbench.core.errors import StorageError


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

    Readers see the old file or the new one, and writers need no lock. `option` is the setting
    that moves the file elsewhere, for the error message.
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
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())
