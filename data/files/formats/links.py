"""Finding the other files that hold some of an HDF5 file's arrays."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py


def linked_files(path: Path) -> list[Path]:
    """Return the files that an HDF5 file refers to, the files that those refer to, and so on.

    A reference is an external link, a virtual data set or external storage.
    """
    found = [path.resolve()]
    for file in found:  # The list grows during the loop, so the new files are searched too.
        for name in _targets(file):
            # HDF5 looks beside the file and in the working folder.
            places = file.parent / name, path.parent / name, Path(name), file.parent / Path(name).name
            existing = dict.fromkeys(place.resolve() for place in places if place.is_file())
            found += [place for place in existing if place not in found]
    return found[1:]


def _targets(path: Path) -> Iterator[str]:
    """Yield the names of the files that this file refers to directly."""
    names: list[str] = []

    def visit(name: str, link: Any) -> None:
        if isinstance(link, h5py.ExternalLink):
            names.append(link.filename)
        elif isinstance(link, h5py.HardLink):
            node = file[name]
            if not isinstance(node, h5py.Dataset):
                return
            names.extend(storage[0] for storage in node.external or [])
            if node.is_virtual:
                names.extend(source.file_name for source in node.virtual_sources())

    # A file that is not HDF5 has no links, and one that is damaged is reported when it is read.
    with suppress(OSError, KeyError, RuntimeError), h5py.File(path, "r", locking=False) as file:
        file.visititems_links(visit)
    yield from names
