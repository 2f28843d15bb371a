"""The store of the vectors that an encoder gave.

The vectors take hours to make, so they are kept under HASHBENCH_DATA and not in the cache. Each file holds
some items and is written whole. So a killed process loses little, and shards need no locks.

An item has two keys. The content key is a digest of the item's bytes. The quick key of an image is a digest
of its path, size and times, so an image that has not changed is found without being read.
"""

import hashlib
import os
import stat
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.archive import read_archive, read_header, write_archive
from hashbench.core.cache import cached
from hashbench.core.digests import Arrays, digest
from hashbench.core.errors import Damaged, InputError
from hashbench.core.files import data_folder, replacing, slug
from hashbench.data.files.formats.sources import Source

_FORMAT = 2
"""A change to how items are prepared or pooled needs a new number, and so a new folder."""


class Vectors:
    """The stored vectors of one encoder.

    Args:
        encoder: A name on the Hugging Face hub, or the absolute path of a folder.
        kind: `image` if the items are paths of images, or `text` if they are texts.
        prompt: What is put before each text. None means the model's own default.
        version: The format. Only the migration opens an earlier one.
    """

    def __init__(self, encoder: str, kind: str, prompt: str | None = None, version: int = _FORMAT):
        self.encoder = encoder
        self.kind = kind
        self.prompt = prompt
        self.version = version
        # A model in a folder has no revision on the hub, so a digest of its files serves as one.
        self.folder_revision = _folder_digest(Path(encoder)) if Path(encoder).is_absolute() else None
        prompts = [] if prompt is None else [prompt]
        identity = digest([self.folder_revision or encoder, version, *prompts])[:8]
        self.folder = data_folder().absolute() / "features" / f"{kind}-{slug(Path(encoder).name)}-{identity}"

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*.h5"))

    def about(self) -> dict[str, Any]:
        """Describe the encoder that made the stored vectors. New vectors must use the same revision."""
        for path in self.files():
            with suppress(Damaged):
                return read_header(path, _FORMAT)
        return {"revision": self.folder_revision}

    def add(self, about: dict[str, Any], items: Sequence[str], vectors: np.ndarray) -> None:
        keys = np.array([[self._quick_key(item), self._content_key(item)] for item in items], "S32")
        path = self.folder / f"{uuid.uuid4().hex}.h5"
        arrays = {"keys": keys, "vectors": vectors}
        write_archive(replacing(path, "HASHBENCH_DATA"), self.version, about, arrays)

    def absent(self, items: Sequence[str]) -> list[str]:
        """Return the items that have no stored vector."""
        places = self._places(items, self.files())
        return [item for item, place in zip(items, places, strict=True) if place is None]

    def descriptions(self, items: Sequence[str]) -> dict[str, str]:
        """Return the preprocessing that made the vector of each item that has one."""
        files = self.files()
        stored = {
            item: place[0] for item, place in zip(items, self._places(items, files), strict=True) if place
        }
        of_file = {
            number: read_header(files[number], _FORMAT)["preprocessing"] for number in set(stored.values())
        }
        return {item: of_file[number] for item, number in stored.items()}

    def known(self, items: Sequence[str], revision: str, preprocessing: str) -> dict[str, np.ndarray]:
        """Return the stored vector of each item that has one from this revision and this preprocessing."""
        if self.about()["revision"] != revision:
            return {}
        stored = [item for item, own in self.descriptions(items).items() if own == preprocessing]
        return dict(zip(stored, self.read(stored), strict=True)) if stored else {}

    def read(self, items: Sequence[str]) -> np.ndarray:
        """Return a matrix with each item's vector as a row."""
        files = self.files()
        places = self._places(items, files)
        if None in places:
            raise InputError(
                f"{places.count(None):,} of {len(items):,} {self.kind}s have no features from {self.encoder} "
                "yet. Run `hashbench extract` with this config first."
            )
        file_numbers, rows = np.array(places).T
        matrix = np.empty((0, 0), np.float32)
        for number in np.unique(file_numbers):
            _, arrays = read_archive(files[number])
            vectors = arrays["vectors"]
            if not matrix.size:  # The first file shows how long a vector is.
                matrix = np.empty((len(items), vectors.shape[1]), np.float32)
            in_this_file = file_numbers == number
            matrix[in_this_file] = vectors[rows[in_this_file]]
        return matrix

    def _places(self, items: Sequence[str], files: list[Path]) -> list[tuple[int, int] | None]:
        """Return the number of the file and the row of each item's vector, or None if it is not stored.

        The vectors in a damaged file count as not stored, and so are made again.
        """
        revision = self.about()["revision"]
        place_of: dict[str, tuple[int, int]] = {}
        for number, path in enumerate(files):
            try:
                about, arrays = read_archive(path)
            except Damaged:
                continue
            if about["revision"] != revision:
                continue
            for row, keys in enumerate(arrays["keys"].tolist()):
                for key in keys:
                    place_of[key.decode()] = number, row
        if not place_of:
            return [None] * len(items)  # This saves reading every image for its content key.
        return [
            place_of.get(self._quick_key(item)) or place_of.get(self._content_key(item)) for item in items
        ]

    def _quick_key(self, item: str) -> str:
        stamp = image_stamp(item) if self.kind == "image" else None
        return digest([item, stamp])[:32]

    def _content_key(self, item: str) -> str:
        if self.kind == "image":
            return Source(Path(item)).digest()[:32]
        return hashlib.sha256(item.encode(errors="replace")).hexdigest()[:32]


def image_stamp(path: str) -> list[int] | None:
    """Return the size and the times of a file, or None if there is no such file."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode):
            return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def _folder_digest(folder: Path) -> str:
    """Return a digest of a folder's files, apart from hidden ones. It is cached, because models are large."""
    files = []
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden:
            files.append(Source(path))

    def build() -> Arrays:
        return {"digest": np.array(digest([file.digest() for file in files]), "S64")}

    stamps = [[file.name, file.stamp()] for file in files]
    arrays = cached("encoders", str(folder), stamps, build)
    return str(arrays["digest"].item().decode())
