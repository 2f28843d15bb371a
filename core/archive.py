"""HDF5 files of arrays and a JSON header, sealed with a digest so that damage is always noticed.

The cache, stored codes and saved models are such files. Nothing in them is pickled.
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
_MAPPED_FROM = 2**22
"""Bytes."""


def write_archive(target: AbstractContextManager[Path], version: int, header: Header, arrays: Arrays) -> None:
    """`target` is `files.replacing` or `files.writing` of a path. `version` is that of the file's format."""
    # Through a Python file, a full disk is an ordinary OSError.
    with (
        target as temporary,
        temporary.open("w+b") as stream,
        h5py.File(stream, "w", alignment_threshold=_MAPPED_FROM, alignment_interval=4096) as file,
    ):
        file.attrs["format_version"] = version
        file.attrs["header"] = json.dumps(header)
        file.attrs["seal"] = digest([header, array_digest(arrays)])
        for name, array in arrays.items():
            file[name] = array


def read_header(path: Path, newest: int) -> Header:
    """Quick, and notices a file that is cut short or whose format is above `newest`.

    Only `read_archive` checks every byte.
    """
    with _opened(path) as file:
        version = int(file.attrs["format_version"])
        if version <= newest:
            return dict(json.loads(file.attrs["header"]))
    raise newer_format(path, version, newest)


def read_archive(path: Path, mapped: bool = False) -> tuple[Header, Arrays]:
    """With `mapped`, large arrays stay in the file, and a change to one is private to this process."""
    with _opened(path) as file:
        header = json.loads(file.attrs["header"])
        arrays = {name: _mapped(path, file[name]) if mapped else file[name][...] for name in file}
        if file.attrs["seal"] != digest([header, array_digest(arrays)]):
            raise ValueError("its content does not match its digest")
    return header, arrays


def _mapped(path: Path, stored: Any) -> np.ndarray:
    if stored.nbytes < _MAPPED_FROM:
        return stored[...]
    return np.asarray(np.memmap(path, stored.dtype, "c", stored.id.get_offset(), stored.shape))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Through a Python file, HDF5 takes no lock, and does not mind that the process has it open already."""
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
