"""The named arrays of a file, in any of the formats that the field uses."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from scipy.sparse import issparse

from hashbench.core.errors import InputError, abridged
from hashbench.core.options import matching
from hashbench.data.files.formats.entries import ONLY, Entry, Found, Unreadable
from hashbench.data.files.formats.hdf5 import hdf5
from hashbench.data.files.formats.matlab import mat
from hashbench.data.files.formats.numpy_files import npy, npz, safetensors
from hashbench.data.files.formats.sources import Source, reading
from hashbench.data.files.formats.tables import SUFFIXES, is_table

READERS: dict[str, Callable[[Source], Iterator[Found]]] = {
    ".mat": mat,
    ".h5": hdf5,
    ".hdf5": hdf5,
    ".npz": npz,
    ".npy": npy,
    ".safetensors": safetensors,
}
_TORCH = (
    "import numpy as np, torch; np.save('x.npy', torch.load({!r}, "
    "map_location='cpu').detach().float().numpy())"
)
_PICKLE = "import numpy as np, pickle; np.save('x.npy', np.asarray(pickle.load(open({!r}, 'rb'))))"
_CONVERSIONS = {".pt": _TORCH, ".pth": _TORCH, ".pkl": _PICKLE, ".pickle": _PICKLE}
"""For each kind of pickle, which is never opened, this is the command that a user can convert it with."""
_MAX_LISTED = 40


def is_file_name(text: str) -> bool:
    """Return whether the text ends in the suffix of a known kind of data file."""
    return is_table(text) or text.lower().endswith((*READERS, *_CONVERSIONS))


class ArrayFile:
    """A file's arrays by name: `X`, `X[0]` in a cell, `data.X1` in a struct or an HDF5 group."""

    def __init__(self, source: Source):
        self.source = source
        suffix = Path(source.name).suffix.lower()
        if suffix in _CONVERSIONS:
            raise InputError(
                f"{source} is a pickle, which can run any code, so hashbench never opens it. If you trust "
                "the file, convert it to x.npy with this line of Python:\n"
                f"  {_CONVERSIONS[suffix].format(source.name)}"
            )
        if is_table(source.name):
            raise InputError(
                f"{source} is a table, but a file of arrays is needed here. Give a {', '.join(READERS)} file."
            )
        source.check_is_file()
        if suffix not in READERS:
            raise InputError(
                f"{source} is not of a type that hashbench reads. Save its content as one of "
                f"{', '.join([*SUFFIXES, *READERS])}."
            )
        with reading(str(source)):
            found = list(READERS[suffix](source))
        self.entries = {item.name: item for item in found if isinstance(item, Entry)}
        self.unreadable = {item.name: item.what for item in found if isinstance(item, Unreadable)}
        self.shapes = {name: _without_unit_axes(item.shape) for name, item in self.entries.items()}

    def describe(self, name: str | None) -> str:
        """Return what messages call the array of this name, such as "X in data.mat"."""
        return f"{name} in {self.source}" if name and ONLY not in self.entries else str(self.source)

    def contents(self) -> str:
        """Return sentences that list the file's arrays with their shapes, and whatever cannot be read."""
        arrays = []
        for name, entry in self.entries.items():
            details = " x ".join(map(str, self.shapes[name]))
            if entry.holds_names:
                details += ", names"
            arrays.append(f"{name or 'one array'} ({details})")
        text = f"It holds: {abridged(arrays, _MAX_LISTED) or 'no array that can be read'}."
        others = [f"{name or 'its content'} is {what}" for name, what in self.unreadable.items()]
        if others:
            text += f" The rest cannot be read: {abridged(others, _MAX_LISTED)}."
        return text

    def has(self, name: str) -> bool:
        return matching(_spelling(name), self.entries) is not None

    def entry(self, name: str | None) -> Entry:
        """Return the entry of this name.

        A file of one array needs no name. If the file's format has no names, any name gives its array.
        """
        if ONLY in self.entries or (not name and len(self.entries) == 1):
            return next(iter(self.entries.values()))
        if not name:
            advice = "Name the variable to read." if self.entries else "Save the file again."
            raise InputError(f"{self.source} does not hold just one array. {self.contents()} {advice}")
        found = matching(_spelling(name), self.entries)
        if found:
            return self.entries[found]
        raise InputError(f"{self.source} has no readable array '{name}'. {self.contents()}")

    def __getitem__(self, name: str | None) -> Any:
        with reading(self.describe(name)):
            array = self.entry(name).read()
            if issparse(array):
                if array.format in ("csr", "csc", "bsr"):
                    array.check_format(full_check=True)  # A bad index would crash the conversion.
                return array.tocsr()
            return array.reshape(_without_unit_axes(array.shape))


def _without_unit_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Remove axes of length 1 from a shape such as N x 1 x D or N x D x 1 x 1, but leave at least two."""
    if len(shape) <= 2:
        return tuple(shape)
    sizes = [size for size in shape if size != 1]
    while len(sizes) < 2:
        sizes.append(1)
    return tuple(sizes)


def split_reference(text: str) -> tuple[str, str | None]:
    """Split FILE[:VARIABLE] into the file and the variable. The variable is None if the text names none."""
    path, _, variable = text.rpartition(":")
    return (path, variable) if is_file_name(path) else (text, None)


def _spelling(name: str) -> str:
    """Return a name as `entries` spells it. For example, "/data/X [ 0 ]" becomes "data.X[0]"."""
    dotted = name.strip().strip("/").replace("/", ".")
    return re.sub(r"\s*\[\s*(\d+)\s*\]", r"[\1]", dotted)
