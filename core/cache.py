"""HDF5 files of arrays that can be rebuilt, so a damaged one is rebuilt and never trusted."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import h5py
import numpy as np

from hashbench.core.files import cache_folder, digest, replacing, source_digest

Arrays = dict[str, np.ndarray]


def array_digest(arrays: Arrays) -> str:
    total = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        total.update(f"{name} {array.dtype.str} {array.shape}".encode())
        total.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return total.hexdigest()


@cache
def _code() -> str:
    return source_digest((Path(__file__).parent.parent / "data").rglob("*.py"))


def cached(name: str, identity: object, build: Callable[[], Arrays], version: object = None) -> Arrays:
    """What `build` returns, from the cache if it holds an intact copy.

    `identity` selects the file. A change in `version`, or in this package's code, replaces it.
    """
    path = cache_folder() / f"{name}-{digest(identity)[:20]}.h5"
    stamp = [identity, version, _code()]
    try:
        with h5py.File(path, "r", locking=False) as file:
            arrays = {key: file[key][()] for key in file if key != "seal"}
            if file["seal"][()].tobytes().decode() == digest([stamp, array_digest(arrays)]):
                return arrays
    except Exception:  # HDF5 reports damage through many types of error.
        pass
    arrays = build()
    seal = np.frombuffer(digest([stamp, array_digest(arrays)]).encode(), np.uint8)
    # Through a Python file, a full disk is an ordinary OSError.
    with (
        replacing(path, "HASHBENCH_CACHE") as temporary,
        temporary.open("w+b") as stream,
        h5py.File(stream, "w") as file,
    ):
        for key, array in (arrays | {"seal": seal}).items():
            file[key] = array
    return arrays
