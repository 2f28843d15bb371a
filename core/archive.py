"""Archives, which are HDF5 files of arrays and a JSON header.

The cache, stored codes and saved models are archives. Each one holds a digest of its own content, so that
damage is always noticed. Nothing in an archive is pickled.
"""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hashbench.core.digests import Arrays, array_digest, digest
from hashbench.core.errors import Damaged, check_file_system, newer_format

Header = dict[str, Any]
_MIN_MAPPED_BYTES = 2**22
"""A smaller array is read into memory, and is not mapped."""


def write_archive(target: AbstractContextManager[Path], version: int, header: Header, arrays: Arrays) -> None:
    """Write an archive whose format has this `version`.

    `target` is `files.replacing(path)` or `files.writing(path)`, which decides what happens to an old file.
    """
    # HDF5 writes through a Python file object, so that a full disk raises an ordinary OSError.
    with (
        target as temporary,
        temporary.open("w+b") as stream,
        h5py.File(stream, "w", alignment_threshold=_MIN_MAPPED_BYTES, alignment_interval=4096) as file,
    ):
        file.attrs["format_version"] = version
        file.attrs["header"] = json.dumps(header)
        file.attrs["seal"] = _archive_digest(header, arrays)
        for name, array in arrays.items():
            file[name] = array


def read_header(path: Path, newest: int) -> Header:
    """Return an archive's header without reading its arrays.

    This notices a file that is cut short, and a file whose format version is above `newest`. Only
    `read_archive` checks every byte.
    """
    with _opened(path) as file:
        version = int(file.attrs["format_version"])
        if version <= newest:
            return dict(json.loads(file.attrs["header"]))
    raise newer_format(path, version, newest)


def read_archive(path: Path, mapped: bool = False) -> tuple[Header, Arrays]:
    """Return an archive's header and arrays, after checking them against the stored digest.

    With `mapped`, large arrays are mapped into memory. A change to a mapped array never reaches the file.
    """
    with _opened(path) as file:
        header = json.loads(file.attrs["header"])
        arrays = {name: _read_array(path, file[name], mapped) for name in file}
        if file.attrs["seal"] != _archive_digest(header, arrays):
            raise ValueError("its content does not match its digest")
    return header, arrays


def _archive_digest(header: Header, arrays: Arrays) -> str:
    return digest([header, array_digest(arrays)])


def _read_array(path: Path, stored: Any, mapped: bool) -> np.ndarray:
    if not mapped or stored.nbytes < _MIN_MAPPED_BYTES:
        return stored[...]
    offset = stored.id.get_offset()
    return np.asarray(np.memmap(path, stored.dtype, mode="c", offset=offset, shape=stored.shape))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Open an archive for reading, and report any damage as `Damaged`.

    HDF5 reads through a Python file object. It then takes no lock, and the same process may open the file
    twice.
    """
    try:
        with path.open("rb") as stream, h5py.File(stream, "r") as file:
            yield file
    except MemoryError:
        raise
    except FileNotFoundError:
        raise Damaged(f"{path} does not exist.") from None
    except Exception as error:  # HDF5 reports damage through many types of error.
        check_file_system(error, path)
        raise Damaged(f"{path} is damaged, cut short or not one of hashbench's own files.") from error
