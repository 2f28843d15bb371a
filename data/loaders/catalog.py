"""The table of loaders, by the names that configs use for them."""

from hashbench.core.errors import InputError, suggest
from hashbench.data.files.file_loader import File
from hashbench.data.loaders.coco import Coco
from hashbench.data.loaders.flickr8k import Flickr8k
from hashbench.data.loaders.loader import Loader
from hashbench.data.loaders.manifest import Manifest
from hashbench.data.loaders.mfeat import Mfeat
from hashbench.data.loaders.mirflickr import MirFlickr
from hashbench.data.loaders.nuswide import NusWide
from hashbench.data.loaders.photo_folder import PhotoFolder
from hashbench.data.loaders.wiki import Wiki

LOADERS: dict[str, type[Loader]] = {
    "mfeat": Mfeat,
    "wiki": Wiki,
    # For these two, `model_validate` builds one of two subclasses. See `FeaturesOrPhotos`.
    "nuswide": NusWide,  # type: ignore[type-abstract]
    "mirflickr25k": MirFlickr,  # type: ignore[type-abstract]
    "coco": Coco,
    "flickr8k": Flickr8k,
    "manifest": Manifest,
    "folder": PhotoFolder,
    "file": File,
}


def loader_named(name: str) -> type[Loader]:
    """Return the class of this name. Its `model_validate` builds a loader from a config's options."""
    if name.lower() == "digits":
        raise InputError(f"unknown data set '{name}'. The bundled digits are called `mfeat`. Use that name.")
    if name.lower() not in LOADERS:
        raise InputError(f"unknown data set '{name}'. {suggest(name, LOADERS)}")
    return LOADERS[name.lower()]
