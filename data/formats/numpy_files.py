"""NumPy's .npy and .npz files, and SciPy's sparse .npz. Nothing is ever unpickled."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import numpy as np
import scipy.sparse

from hashbench.data.formats.entries import ONLY, Found, Unreadable, entry
from hashbench.data.formats.sources import Source

_PICKLED = "pickled Python objects, which are never loaded (save plain arrays, as with np.array(x.tolist()))"


def npy(source: Source) -> Iterator[Found]:
    def read() -> np.ndarray:
        with source.open() as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)

    with source.open() as stream:
        yield _from_header(ONLY, stream, read)


def npz(source: Source) -> Iterator[Found]:
    file: Any = source.seekable()
    archive: Any = np.lib.npyio.NpzFile(file, allow_pickle=False)
    if {"format", "shape", "data"} <= set(archive.files):
        yield entry(ONLY, archive["shape"].tolist(), lambda: scipy.sparse.load_npz(source.seekable()))
        return
    for member in archive.zip.namelist():
        with archive.zip.open(member) as stream:
            yield _from_header(member.removesuffix(".npy"), stream, partial(archive.__getitem__, member))


def _from_header(name: str, stream: IO[bytes], read: Callable[[], Any]) -> Found:
    first = np.lib.format.read_magic(stream) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, _, dtype = header(stream)
    if dtype.hasobject:
        return Unreadable(name, _PICKLED)
    if dtype.kind not in "biufUS":
        return Unreadable(name, f"an array of type {dtype}")
    return entry(name, shape, read, dtype.kind in "US")
