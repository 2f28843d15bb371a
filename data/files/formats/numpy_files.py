"""NumPy's .npy and .npz files, SciPy's sparse .npz, and .safetensors. Nothing is ever unpickled."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import numpy as np
import scipy.sparse
from safetensors import deserialize

from hashbench.data.files.formats.entries import ONLY, Entry, Found, Unreadable
from hashbench.data.files.formats.sources import Source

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
    is_sparse_matrix = {"format", "shape", "data"} <= set(archive.files)
    if is_sparse_matrix:
        yield Entry(ONLY, tuple(archive["shape"].tolist()), lambda: scipy.sparse.load_npz(source.seekable()))
        return
    for member in archive.zip.namelist():
        with archive.zip.open(member) as stream:
            yield _from_header(member.removesuffix(".npy"), stream, partial(archive.__getitem__, member))


def safetensors(source: Source) -> Iterator[Found]:
    with source.open() as stream:
        tensors = sorted(deserialize(stream.read()))
    for name, tensor in tensors:
        number_type = re.fullmatch(r"([FIU])(8|16|32|64)", tensor["dtype"].replace("BOOL", "U8"))
        if tensor["dtype"] == "BF16":  # NumPy lacks this type, which is the upper half of a float32.
            upper_halves = np.frombuffer(tensor["data"], "<u2").astype(np.uint32)
            values = (upper_halves << 16).view(np.float32)
        elif number_type:
            letter, bits = number_type.groups()
            values = np.frombuffer(tensor["data"], f"<{letter.lower()}{int(bits) // 8}")
        else:
            yield Unreadable(name, f"an array of type {tensor['dtype']}")
            continue
        yield Entry(name, tuple(tensor["shape"]), values.reshape(tensor["shape"]).copy)


def _from_header(name: str, stream: IO[bytes], read: Callable[[], Any]) -> Found:
    """Describe an array from its .npy header alone, without reading its values."""
    version = np.lib.format.read_magic(stream)
    if version == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
    if dtype.hasobject:
        return Unreadable(name, _PICKLED)
    if dtype.kind not in "biufUS":
        return Unreadable(name, f"an array of type {dtype}")
    return Entry(name, shape, read, holds_names=dtype.kind in "US")
