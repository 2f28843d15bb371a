"""The data sets that a config can name."""

from hashbench.data.errors import InputError, suggest
from hashbench.data.file import File
from hashbench.data.loader import Loader
from hashbench.data.mfeat import Mfeat
from hashbench.data.mirflickr import MirFlickr
from hashbench.data.nuswide import NusWide
from hashbench.data.wiki import Wiki

LOADERS: dict[str, type[Loader]] = {
    "mfeat": Mfeat,
    "wiki": Wiki,
    "nuswide": NusWide,
    "mirflickr25k": MirFlickr,
    "file": File,
}


def loader_named(name: str) -> type[Loader]:
    if name.lower() not in LOADERS:
        raise InputError(f"unknown data set '{name}'. {suggest(name, LOADERS)}")
    return LOADERS[name.lower()]
