"""Remembering where a data set's photographs are.

A results folder holds no paths. So the loader's options are kept in this machine's cache, where the
commands that show photographs can find them.
"""

import json
from pathlib import Path

from hashbench.core.errors import InputError
from hashbench.core.files import cache_folder, write_text
from hashbench.core.options import explaining
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.catalog import LOADERS
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.new_items import remember_folder


def save(loader: PhotoLoader, identity: str) -> None:
    """Keep the loader's name and options under the data set's `identity`."""
    name = next(name for name, kind in LOADERS.items() if isinstance(loader, kind))
    write_text(_path(identity), json.dumps([name, loader.model_dump(mode="json")]))
    for store in loader.stores():
        remember_folder(store)


def load(identity: str, digest: str) -> tuple[PhotoLoader, Dataset]:
    """Return the loader that was saved under this `identity`, and its data set, which must have `digest`."""
    try:
        name, options = json.loads(_path(identity).read_bytes())
        loader = LOADERS[name].model_validate(options)
    except (OSError, ValueError, LookupError):
        raise InputError(
            "the photographs cannot be found, because a results folder stores no paths and this machine's "
            "cache has no record of them. Run the experiment's config again on this machine. hashbench then "
            "finds the photographs, and repeats no finished run."
        ) from None
    assert isinstance(loader, PhotoLoader)
    changed = (
        "the data set's photographs or captions have been moved, added or changed since the experiment ran"
    )
    with explaining(changed):
        dataset = loader.load()
    if dataset.digest != digest:
        raise InputError(f"{changed}. Run the experiment's config again.")
    return loader, dataset


def _path(identity: str) -> Path:
    return cache_folder() / "whereabouts" / f"{identity[:32]}.json"
