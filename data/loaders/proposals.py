"""The entries that `hashbench data info` proposes for photographs: a manifest, or a folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hashbench.core.errors import InputError
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import is_table, read_table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.loaders.manifest import Manifest
from hashbench.data.loaders.manifest_guesses import as_yaml, folder_of_images, guess_columns
from hashbench.data.loaders.photo_folder import PhotoFolder
from hashbench.data.raw.items import PhotoItems

_ENCODERS = {"image": "facebook/dinov2-small", "text": "sentence-transformers/all-MiniLM-L6-v2"}
_MAX_BYTES = 100_000_000
"""A larger table is taken to hold features, which would fill the memory if they were read as text."""
_USUAL_HEADINGS = ("image", "text", "labels")


def manifest_columns(path: Path) -> dict[str, Any]:
    """Return the likely `columns` of a table that lists photographs and texts. Any other file gives none."""
    with suppress(InputError):
        if is_table(path.name) and path.stat().st_size <= _MAX_BYTES:
            columns = guess_columns(read_table(Source(path), Variable(), _USUAL_HEADINGS))
            if "image" in columns and "text" in columns:
                return columns
    return {}


def describe_manifest(path: Path, columns: dict[str, Any]) -> Iterator[str]:
    entry: dict[str, Any] = {"path": str(path)}
    if "labels" not in columns:
        yield f"{path} lists photographs and texts. Put the heading of its labels in place of LABELS."
        yield _entry_text("manifest", entry | {"columns": columns | {"labels": "LABELS"}})
        return
    if any(str(heading).lower() != key for key, heading in columns.items()):
        entry["columns"] = columns
    loader = Manifest.model_validate(entry | _ENCODERS)
    try:
        items = loader.parse_items(loader.item_sources())
    except InputError as error:
        yield f"{path} lists photographs and texts, and needs one more option: {error}"
        yield _entry_text("manifest", entry)
        return

    yield _summary(path, items)
    names = [name for name in items.images if name]
    folder = folder_of_images(path.parent, names) or path.parent
    if folder != path.parent:
        entry["images"] = str(folder)
    absent = [name for name in names if not os.path.isfile(folder / name)]
    if len(absent) == len(names):
        yield f"None of its images, such as {absent[0]}, was found nearby. Name their folder with `images`."
    elif absent:
        yield (
            f"{len(absent):,} of its images are absent, such as {absent[0]}. Keep `absent: missing` only if "
            "those items really have no image."
        )
        entry["absent"] = "missing"
    yield _entry_text("manifest", entry)


def describe_folder(path: Path) -> Iterator[str]:
    """Describe a folder of photographs, or the manifest that lies in it."""
    loader = PhotoFolder.model_validate({"path": str(path)} | _ENCODERS)
    try:
        items = loader.parse_items(loader.item_sources())
    except InputError:
        for file in sorted(path.iterdir()):
            columns = manifest_columns(file)
            if columns:
                yield from describe_manifest(file, columns)
                return
        raise
    yield _summary(path, items)
    yield from items.notes
    yield _entry_text("folder", {"path": str(path)})


def _summary(path: Path, items: PhotoItems) -> str:
    images = sum(map(bool, items.images))
    captions = sum(map(len, items.texts))
    return f"{path} has {images:,} photographs, {captions:,} captions and {items.labels.shape[1]:,} labels."


def _entry_text(loader: str, entry: dict[str, Any]) -> str:
    lines = [f"    {key}: {as_yaml(value)}" for key, value in (entry | _ENCODERS).items()]
    start = "\nAn entry to paste. Change the encoders as you like, and then run `hashbench extract`:\n"
    return "\n".join([start, "datasets:", f"  - loader: {loader}", *lines])
