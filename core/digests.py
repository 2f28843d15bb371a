"""Digests of values and arrays. Equal content gives an equal digest on every machine."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

Arrays = dict[str, np.ndarray]


def digest(value: object) -> str:
    """A digest of anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def array_digest(arrays: Arrays) -> str:
    """A digest of the arrays' names, types, shapes and values."""
    total = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        total.update(f"{name} {array.dtype.str} {array.shape}".encode())
        total.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return total.hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    """A digest of the files' bytes. One that cannot be read counts as absent."""
    found = []
    for path in paths:
        try:
            with path.open("rb") as file:
                found.append(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError:
            found.append("")
    return digest(found)
