"""MATLAB's .mat files. Those of version 7.3 are HDF5."""

from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
import scipy.io
from scipy.io.matlab import MatlabFunction, MatlabObject, MatlabOpaque
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.files.formats.entries import Entry, Found, Unreadable
from hashbench.data.files.formats.hdf5 import MATLAB_OBJECT, hdf5
from hashbench.data.files.formats.sources import Source


def mat(source: Source) -> Iterator[Found]:
    with source.open() as stream:
        start = stream.read(64)
    if start.startswith(b"#"):
        raise InputError(f"{source} is in Octave's text format. In Octave, save it again with `save -v7`.")
    if start.startswith(b"MATLAB 7.3") or h5py.is_hdf5(source.path):
        yield from hdf5(source)
        return
    for name, value in scipy.io.loadmat(source.seekable(), spmatrix=False).items():
        if not name.startswith("__"):
            yield from _walk(name, value)


def _walk(name: str, value: Any) -> Iterator[Found]:
    """Yield each array in a variable, which may be a struct or a cell."""
    if issparse(value):
        yield Entry(name, value.shape, value.copy)
    elif isinstance(value, MatlabOpaque | MatlabObject | MatlabFunction) or not isinstance(value, np.ndarray):
        yield Unreadable(name, MATLAB_OBJECT)
    elif value.dtype.kind in "biuf":
        yield Entry(name, value.shape, value.copy)
    elif value.dtype.kind == "U" and value.size > 1:
        yield Entry(name, value.shape, value.copy, holds_names=True)
    elif value.dtype.kind == "U":
        yield Unreadable(name, "one string")
    elif value.dtype.names:
        for index, record in enumerate(value.ravel("F")):
            prefix = f"{name}[{index}]" if value.size > 1 else name
            for field in value.dtype.names:
                yield from _walk(f"{prefix}.{field}", record[field])
    elif value.dtype == object and _is_cell_of_strings(value):
        names = np.array(["".join(map(str, item.ravel())) for item in value.ravel()]).reshape(value.shape)
        yield Entry(name, names.shape, names.copy, holds_names=True)
    elif value.dtype == object:
        for index, item in enumerate(value.ravel("F")):
            yield from _walk(f"{name}[{index}]", item)
    else:
        yield Unreadable(name, f"an array of type {value.dtype}")


def _is_cell_of_strings(cell: np.ndarray) -> bool:
    """Return whether a cell holds at least one string, and otherwise only empty elements."""
    filled = [item for item in cell.ravel() if not isinstance(item, np.ndarray) or item.size]
    return bool(filled) and all(map(_is_string, filled))


def _is_string(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind == "U" and item.size == 1
