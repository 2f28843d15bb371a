"""Named arrays in .mat (v5 and v7.3), HDF5 and .npz files. Nothing is ever unpickled."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io
from scipy.sparse import csc_array, issparse

from hashbench.core.errors import InputError
from hashbench.data.formats.sources import Source

_Entry = tuple[str, tuple[int, ...], Callable[[], Any]]
_DEEPEST = 8
_LISTED = 40


class ArrayFile:
    """A file's numeric arrays by name: `X`, `X[0]` in a cell, `data.X1` in a struct or an HDF5 group.

    Arrays have the orientation that their author saw, which for v7.3 is the transpose of what is stored.
    """

    def __init__(self, source: Source):
        self.source = source
        readers = {".mat": _mat, ".h5": _hdf5, ".hdf5": _hdf5, ".npz": _npz}
        reader = readers.get("." + source.name.rpartition(".")[2].lower())
        if reader is None:
            raise InputError(f"{source} is not of a known type. Give a {', '.join(readers)} file.")
        if not source.path.is_file():
            raise InputError(f"{source} does not exist. Check the path.")
        with self._reading():
            if source.member:
                with source.open() as stream:
                    entries = list(reader(io.BytesIO(stream.read())))
            else:
                entries = list(reader(source.path))
        self.shapes = {name: shape for name, shape, _ in entries}
        self._readers = {name: read for name, _, read in entries}

    @contextmanager
    def _reading(self, what: str = "") -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # Each reader has its own ways to fail on a damaged file.
            raise InputError(
                f"cannot read {what or self.source} ({error}). The file is damaged, cut short or holds "
                "something other than plain arrays. Download or save it again."
            ) from error

    def describe(self, name: str) -> str:
        return f"{name} in {self.source}"

    def contents(self) -> str:
        found = [f"{name} ({' x '.join(map(str, shape))})" for name, shape in self.shapes.items()]
        more = f" and {len(found) - _LISTED} more" if len(found) > _LISTED else ""
        return f"It holds: {', '.join(found[:_LISTED]) or 'no numeric array'}{more}."

    def __getitem__(self, name: str) -> Any:
        wanted = re.sub(r"\s*\[\s*(\d+)\s*\]", r"[\1]", name.strip().strip("/").replace("/", "."))
        matches = (
            [wanted]
            if wanted in self.shapes
            else [key for key in self.shapes if key.lower() == wanted.lower()]
        )
        if len(matches) != 1:
            raise InputError(f"{self.source} has no numeric array '{name}'. {self.contents()}")
        with self._reading(self.describe(name)):
            array = self._readers[matches[0]]()
            if issparse(array):
                array = csc_array(array)
                array.check_format(full_check=True)
            return array


def locate_array(text: str) -> tuple[ArrayFile, str]:
    """The file and the variable that FILE[:VARIABLE] names."""
    path, _, variable = text.rpartition(":")
    if Path(text).is_file() or not path:
        path, variable = text, ""
    file = ArrayFile(Source(Path(path)))
    if not variable and len(file.shapes) != 1:
        raise InputError(f"name one array of {path}, as in {path}:X. {file.contents()}")
    return file, variable or next(iter(file.shapes))


def _npz(file: Any) -> Iterator[_Entry]:
    archive: Any = np.lib.npyio.NpzFile(file, allow_pickle=False)
    for member in archive.zip.namelist():
        with archive.zip.open(member) as stream:
            first = np.lib.format.read_magic(stream) == (1, 0)
            header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
            yield member.removesuffix(".npy"), header(stream)[0], partial(archive.__getitem__, member)


def _mat(file: Any) -> Iterator[_Entry]:
    if (isinstance(file, io.BytesIO) and file.getbuffer()[:10] == b"MATLAB 7.3") or (
        not isinstance(file, io.BytesIO) and h5py.is_hdf5(file)
    ):
        yield from _hdf5(file)
        return
    for name, value in scipy.io.loadmat(file, spmatrix=False).items():
        if not name.startswith("__"):
            yield from _walk_mat(name, value)


def _walk_mat(name: str, value: Any) -> Iterator[_Entry]:
    if issparse(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "biufc"):
        yield name, value.shape, lambda: value
    elif isinstance(value, np.ndarray) and value.dtype.names:
        for index, record in enumerate(value.ravel("F")):
            for field in value.dtype.names:
                yield from _walk_mat(
                    f"{name}[{index}].{field}" if value.size > 1 else f"{name}.{field}", record[field]
                )
    elif isinstance(value, np.ndarray) and value.dtype == object:
        for index, item in enumerate(value.ravel("F")):
            yield from _walk_mat(f"{name}[{index}]", item)


def _hdf5(file: Any) -> Iterator[_Entry]:
    root = h5py.File(file, "r", locking=False)
    for name, node in root.items():
        if not name.startswith("#"):
            yield from _walk_hdf5(name, node, 0)


def _walk_hdf5(name: str, node: Any, depth: int) -> Iterator[_Entry]:
    if node is None or depth > _DEEPEST or "MATLAB_empty" in node.attrs:
        return
    if "MATLAB_sparse" in node.attrs:
        shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
        if "data" in node:
            yield (
                name,
                shape,
                lambda: csc_array((node["data"][()], node["ir"][()], node["jc"][()]), shape=shape),
            )
        else:
            yield name, shape, lambda: csc_array(shape)
    elif isinstance(node, h5py.Group):
        for field, child in node.items():
            yield from _walk_hdf5(f"{name}.{field}", child, depth + 1)
    elif h5py.check_ref_dtype(node.dtype):
        for index, reference in enumerate(node[()].ravel()):
            yield from _walk_hdf5(f"{name}[{index}]", node.file[reference], depth + 1)
    elif node.dtype.kind in "biufcS" and node.attrs.get("MATLAB_class") not in (b"char", "char"):
        if "MATLAB_class" in node.attrs:
            yield name, node.shape[::-1], lambda: node[()].T
        else:
            yield name, node.shape, lambda: node[()]
