"""HDF5 files, as h5py, `hashbench export` and MATLAB's version 7.3 write them.

Arrays have the orientation that their author saw, which for MATLAB is the transpose of what is stored.
"""

from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from scipy.sparse import csc_array, csr_array

from hashbench.data.files.formats.entries import Entry, Found, Unreadable
from hashbench.data.files.formats.sources import Source

MATLAB_OBJECT = (
    "a MATLAB object such as a table, string or categorical (convert it with table2array or cellstr)"
)
_MAX_DEPTH = 8


def hdf5(source: Source) -> Iterator[Found]:
    root = h5py.File(source.seekable(), "r", locking=False)
    for name, node in root.items():
        if not name.startswith("#"):
            yield from _walk(name, node, 0)


def _walk(name: str, node: Any, depth: int) -> Iterator[Found]:
    """Yield each array in a node of the file, whether the node is a group or a data set."""
    if node is None:
        yield Unreadable(name, "a link to a file or an array that is not there")
    elif depth > _MAX_DEPTH:
        yield Unreadable(name, f"nested over {_MAX_DEPTH} deep")
    elif "MATLAB_empty" in node.attrs:
        yield Unreadable(name, "empty")
    elif "MATLAB_object_decode" in node.attrs:
        yield Unreadable(name, MATLAB_OBJECT)
    elif "MATLAB_sparse" in node.attrs:
        yield _matlab_sparse(name, node)
    elif isinstance(node, h5py.Group):
        if {"data", "indices", "indptr"} <= set(node) and ("shape" in node or "shape" in node.attrs):
            yield _compressed_sparse(name, node)
        else:
            for field, child in node.items():
                yield from _walk(f"{name}.{field}", child, depth + 1)
    elif isinstance(node, h5py.Dataset):
        yield from _dataset(name, node, depth)


def _dataset(name: str, node: Any, depth: int) -> Iterator[Found]:
    if h5py.check_ref_dtype(node.dtype):
        yield from _matlab_cell(name, node, depth)
    elif _is_char(node):
        names = np.array(_char_rows(node))
        if len(names) > 1:
            yield Entry(name, names.shape, names.copy, holds_names=True)
        else:
            yield Unreadable(name, "one string")
    elif h5py.check_string_dtype(node.dtype):
        if node.shape:
            yield Entry(name, node.shape, lambda: _read_strings(node), holds_names=True)
        else:
            yield Unreadable(name, "one string")
    elif node.dtype.kind not in "biuf" or node.shape is None:
        yield Unreadable(name, f"of type {node.dtype}")
    elif "MATLAB_class" in node.attrs:
        yield Entry(name, node.shape[::-1], lambda: node[()].T)
    else:
        yield Entry(name, node.shape, lambda: node[()])


def _matlab_cell(name: str, node: Any, depth: int) -> Iterator[Found]:
    """Yield a cell of strings as one array of names, and any other cell element by element."""
    items = [node.file[reference] for reference in node[()].ravel()]
    only_strings = all(_is_char(item) or "MATLAB_empty" in item.attrs for item in items)
    if only_strings and any(map(_is_char, items)):
        names = np.array([" ".join(_char_rows(item)) for item in items]).reshape(node.shape).T
        yield Entry(name, names.shape, names.copy, holds_names=True)
    else:
        for index, item in enumerate(items):
            yield from _walk(f"{name}[{index}]", item, depth + 1)


def _read_strings(node: Any) -> np.ndarray:
    return node.asstr("utf-8", "backslashreplace")[()].astype(str)


def _is_char(node: Any) -> bool:
    return node.attrs.get("MATLAB_class") in (b"char", "char")


def _char_rows(node: Any) -> list[str]:
    """Return each row of a MATLAB array of characters as a string."""
    if "MATLAB_empty" in node.attrs:
        return []
    return [row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in np.atleast_2d(node[()].T)]


def _matlab_sparse(name: str, node: Any) -> Found:
    rows = int(node.attrs["MATLAB_sparse"])
    columns = len(node["jc"]) - 1

    def read() -> csc_array:
        if "data" not in node:  # MATLAB stores no values for a matrix of zeros.
            return csc_array((rows, columns))
        return csc_array((node["data"][()], node["ir"][()], node["jc"][()]), (rows, columns))

    return Entry(name, (rows, columns), read)


def _compressed_sparse(name: str, node: Any) -> Found:
    """Return the entry of a sparse matrix that is stored in SciPy's manner.

    The matrix is taken to be stored by rows, unless the group's attributes or sizes show otherwise.
    """
    stored_shape = node["shape"][()] if "shape" in node else node.attrs["shape"]
    shape = tuple(int(size) for size in stored_shape)
    by_columns = "csc" in str(dict(node.attrs)) or len(node["indptr"]) != shape[0] + 1
    kind = csc_array if by_columns else csr_array

    def read() -> Any:
        return kind((node["data"][()], node["indices"][()], node["indptr"][()]), shape)

    return Entry(name, shape, read)
