"""Where a data set's photographs lie. A results folder holds no path, so this machine's cache keeps it."""

import json
from contextlib import suppress
from pathlib import Path

from hashbench.core.errors import InputError
from hashbench.core.files import cache_folder, write_text
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.catalog import LOADERS
from hashbench.data.loaders.photo_loader import PhotoLoader


def save(loader: PhotoLoader, identity: str) -> None:
    name = next(name for name, kind in LOADERS.items() if kind is type(loader))
    write_text(_path(identity), json.dumps([name, loader.model_dump(mode="json")]))


def load(identity: str, digest: str) -> tuple[PhotoLoader, Dataset]:
    """The loader that was saved under this `identity`, and what it loads, which has this `digest`."""
    with suppress(OSError, ValueError, LookupError):
        name, options = json.loads(_path(identity).read_bytes())
        loader = LOADERS[name].model_validate(options)
        if isinstance(loader, PhotoLoader) and (dataset := loader.load()).digest == digest:
            return loader, dataset
    raise InputError("its photographs are not on this machine as they were. Run its config here again.")


def _path(digest: str) -> Path:
    return cache_folder() / "whereabouts" / f"{digest[:32]}.json"
