"""Digests of values, arrays and files. Equal content gives an equal digest on every machine."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np

Arrays = dict[str, np.ndarray]


def digest(value: object) -> str:
    """Return a digest of anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def array_digest(arrays: Arrays) -> str:
    """Return a digest of the arrays' names, types, shapes and values."""
    total = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        total.update(f"{name} {array.dtype.str} {array.shape}".encode())
        total.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return total.hexdigest()


def open_file_digest(file: IO[bytes]) -> str:
    """Return the SHA-256 of an open file's bytes. The file may be a member of a zip archive."""
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def file_digest(path: Path) -> str:
    """Return the digest of the file at this path, or an empty string if the file cannot be read."""
    try:
        with path.open("rb") as file:
            return open_file_digest(file)
    except OSError:
        return ""


def files_digest(paths: Iterable[Path]) -> str:
    """Return one digest of several files' bytes. A file that cannot be read counts as absent."""
    return digest([file_digest(path) for path in paths])
