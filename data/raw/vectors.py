"""The vectors that an encoder gave, kept under HASHBENCH_DATA, since they take hours to make again.

Each file holds some items and is written whole, so a kill loses little and shards need no locks. An item is
known by a digest of its content. An image also has one of its path, size and time, which saves reading it.
"""

import hashlib
import os
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.archive import read_archive, read_header, write_archive
from hashbench.core.cache import cached
from hashbench.core.digests import digest
from hashbench.core.errors import Damaged, InputError
from hashbench.core.files import data_folder, replacing, slug
from hashbench.data.files.formats.sources import Source

_FORMAT = 1
"""A change to how items are prepared or pooled needs a new number, and so a new folder."""


class Vectors:
    def __init__(self, encoder: str, kind: str):
        """`kind` is image or text. An item is a path, or a text."""
        self.encoder, self.kind = encoder, kind
        self._own_revision = _folder_digest(Path(encoder)) if Path(encoder).is_absolute() else None
        name = slug(Path(encoder).name) + "-" + digest([self._own_revision or encoder, _FORMAT])[:8]
        self.folder = data_folder().absolute() / "features" / f"{kind}-{name}"

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*.h5"))

    def about(self) -> dict[str, Any]:
        """Of the encoder that made the stored vectors. Later ones are made with the same revision."""
        for path in self.files():
            with suppress(Damaged):
                return read_header(path, _FORMAT)
        return {"revision": self._own_revision}

    def add(self, about: dict[str, Any], items: Sequence[str], vectors: np.ndarray) -> None:
        keys = np.array([[self._stamp(item), self._content(item)] for item in items], "S32")
        path = self.folder / f"{uuid.uuid4().hex}.h5"
        write_archive(replacing(path, "HASHBENCH_DATA"), _FORMAT, about, {"keys": keys, "vectors": vectors})

    def absent(self, items: Sequence[str]) -> list[str]:
        return [item for item, place in zip(items, self._places(items), strict=True) if place is None]

    def read(self, items: Sequence[str]) -> np.ndarray:
        places = self._places(items)
        if None in places:
            raise InputError(
                f"{places.count(None):,} of {len(items):,} {self.kind}s have no features from {self.encoder} "
                "yet. Run `hashbench extract` with this config first."
            )
        (files, rows), matrix = np.array(places).T, np.empty((0, 0), np.float32)
        for number in np.unique(files):
            vectors = read_archive(self._listed[number])[1]["vectors"]
            matrix = matrix if matrix.size else np.empty((len(items), vectors.shape[1]), np.float32)
            matrix[files == number] = vectors[rows[files == number]]
        return matrix

    def _places(self, items: Sequence[str]) -> list[tuple[int, int] | None]:
        """Each item's file and row. What a damaged file held is absent, and so is made again."""
        self._listed, revision = self.files(), self.about()["revision"]
        known: dict[str, tuple[int, int]] = {}
        for number, path in enumerate(self._listed):
            with suppress(Damaged):
                about, arrays = read_archive(path)
                keys = arrays["keys"].tolist() if about["revision"] == revision else []
                known |= {key.decode(): (number, row) for row, both in enumerate(keys) for key in both}
        return [
            (known.get(self._stamp(item)) or known.get(self._content(item))) if known else None
            for item in items
        ]

    def _stamp(self, item: str) -> str:
        return digest([item, image_stamp(item) if self.kind == "image" else None])[:32]

    def _content(self, item: str) -> str:
        return (
            Source(Path(item)).digest()
            if self.kind == "image"
            else hashlib.sha256(item.encode(errors="replace")).hexdigest()
        )[:32]


def image_stamp(path: str) -> list[int] | None:
    """None if there is no such file."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def _folder_digest(folder: Path) -> str:
    files = [
        Source(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "/." not in f"/{path.relative_to(folder).as_posix()}"
    ]
    stamps = [[file.name, file.stamp()] for file in files]
    arrays = cached(
        "encoders",
        str(folder),
        stamps,
        lambda: {"digest": np.array(digest([file.digest() for file in files]), "S64")},
    )
    return str(arrays["digest"].item().decode())
