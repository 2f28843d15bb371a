"""The entries that `hashbench data info` proposes for photographs: a manifest, or a folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.cells import has_stray_bytes, is_absent
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import is_table, read_table
from hashbench.data.files.formats.variables import Variable, column_places
from hashbench.data.loaders.manifest import Manifest, tidy_path
from hashbench.data.loaders.manifest_guesses import as_yaml, folders_of_images, guess_columns
from hashbench.data.loaders.photo_folder import PhotoFolder, caption_files
from hashbench.data.loaders.photo_loader import PhotoLoader

_ENCODERS = {"image": "facebook/dinov2-small", "text": "sentence-transformers/all-MiniLM-L6-v2"}
_MAX_BYTES = 100_000_000
"""A larger table is taken to hold features, which would fill the memory if they were read as text."""
_USUAL_HEADINGS = ("image", "text", "labels")


def manifest_columns(path: Path, how: Variable) -> dict[str, Any]:
    """Return the likely `columns` of a table that lists photographs and texts. Any other file gives none."""
    with suppress(InputError):
        if is_table(path.name) and path.is_file() and path.stat().st_size <= _MAX_BYTES:
            columns = guess_columns(read_table(Source(path), how, _USUAL_HEADINGS))
            if "image" in columns and "text" in columns:
                return columns
    return {}


def describe_manifest(path: Path, how: Variable, columns: dict[str, Any]) -> Iterator[str]:
    options = how.model_dump(include={"sheet", "encoding", "split", "unlabelled"}, exclude_none=True)
    entry = {"path": str(path)} | options
    if any(str(heading).lower() != key for key, heading in columns.items()):
        entry["columns"] = columns
    yield _try_reading(Manifest.model_validate(entry | _ENCODERS), path)

    table = read_table(Source(path), how, _USUAL_HEADINGS)
    (place,) = column_places([columns["image"]], table.columns.names, table.name)
    names = [tidy_path(cell) for cell in dict.fromkeys(table.texts(place)) if not is_absent(cell)]
    names = [name for name in names if not has_stray_bytes(name)]
    folders = folders_of_images(path, names)
    if len(folders) != 1:
        where = f"may be in {' or '.join(map(str, folders))}" if folders else "were not found nearby"
        yield (
            f"The table's images {where}. In the entry below, replace FOLDER with the folder of the images."
        )
        yield _entry_text("manifest", entry | {"images": "FOLDER"})
        return
    if folders != [path.parent]:
        entry["images"] = str(folders[0])
    absent = [name for name in names if not os.path.isfile(folders[0] / name)]
    if absent:
        yield (
            f"{len(absent):,} of the table's images are absent, such as {absent[0]}. Keep `absent: missing` "
            "in the entry below only if those examples really have no image."
        )
        entry["absent"] = "missing"
    yield _entry_text("manifest", entry)


def describe_folder(path: Path) -> Iterator[str]:
    """Describe a folder of photographs with captions, or else the manifest that lies in it."""
    loader = PhotoFolder.model_validate({"path": str(path)} | _ENCODERS)
    sources = loader.item_sources()
    if not any(caption_files(list(sources)).values()):
        for file in sorted(path.iterdir()):
            columns = manifest_columns(file, Variable())
            if columns:
                yield from describe_manifest(file, Variable(), columns)
                return
        loader.parse_items(sources)  # This refuses the folder, and says what it lacks.
    yield _try_reading(loader, path)
    yield _entry_text("folder", {"path": str(path)})


def _try_reading(loader: PhotoLoader, path: Path) -> str:
    """Return sentences that count the items, or that say what the entry still needs."""
    try:
        items = loader.parse_items(loader.item_sources())
    except InputError as error:
        return f"The entry below is not enough yet: {error}"
    images = sum(map(bool, items.images))
    captions = sum(map(len, items.texts))
    label_count = items.labels.shape[1]
    labels = f"{label_count:,}" if label_count else "no"
    sentences = [f"{path} has {images:,} photographs, {captions:,} captions and {labels} labels."]
    unlabelled = sum(not row.any() for row in items.labels)
    if items.unread_labels:
        sentences.append(
            f"But {abridged(items.unread_labels)} may hold some. {loader.how_to_name_labels} If each "
            "caption should instead find its own photograph, add `relevance: pairs`."
        )
    elif not label_count:
        sentences.append(
            "With no labels, each caption must find its own photograph, and each photograph its own captions."
        )
    elif unlabelled:
        sentences.append(f"Items with no label: {unlabelled:,}.")
    return " ".join([*sentences, *items.notes])


def _entry_text(loader: str, entry: dict[str, Any]) -> str:
    lines = [f"    {key}: {as_yaml(value)}" for key, value in (entry | _ENCODERS).items()]
    start = (
        "\n"
        "An entry to paste into your config follows. `image` and `text` name the pretrained models that make "
        "the features, and you may choose others. Run `hashbench extract` on the config before `hashbench "
        "run`.\n"
    )
    return "\n".join([start, "datasets:", f"  - loader: {loader}", *lines])
