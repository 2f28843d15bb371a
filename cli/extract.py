"""`hashbench extract`."""

from hashbench.cli.output import tell
from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.extraction import extract
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import data_entries
from hashbench.experiment.running.workers import terminable

_MAX_LISTED = 10


def extract_features(config: Config, device: str, shard: tuple[int, int] | None) -> None:
    loaders = {
        name: loader
        for name, loader in data_entries(config).items()
        if isinstance(loader, PhotoLoader) and loader.image
    }
    if not loaders:
        raise InputError(
            "no data set of this config names an `image` encoder, so there is nothing to extract."
        )
    first, step = shard or (0, 1)
    faults = []
    for name, loader in loaders.items():
        with explaining(f"datasets.{name}"), terminable():
            for store, items in loader.to_encode(loader.items()):
                faults += extract(store, items[first::step], device, tell)
    if faults:
        lines = faults[:_MAX_LISTED]
        if len(faults) > _MAX_LISTED:
            lines.append(f"and {len(faults) - _MAX_LISTED:,} more")
        remedy = "All the others are stored. Replace each file, or delete it to make it a missing view."
        raise InputError("\n".join([*lines, remedy]))
    tell(f"The features are in {store.folder.parent}.")
