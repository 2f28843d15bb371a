"""`hashbench extract`."""

from hashbench.cli.output import note
from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.extraction import extract
from hashbench.experiment.backends.workers import terminable
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import data_entries

_NAMED = 10


def extract_features(config: Config, device: str, shard: tuple[int, int] | None) -> None:
    loaders = {
        entry.name: entry.loader
        for entry in data_entries(config)
        if isinstance(entry.loader, PhotoLoader) and entry.loader.image
    }
    if not loaders:
        raise InputError(
            "no data set of this config names an `image` encoder, so there is nothing to extract."
        )
    (first, step), faults = shard or (0, 1), []
    for name, loader in loaders.items():
        with explaining(f"datasets.{name}"), terminable():
            for store, items in loader.to_encode(loader.items()):
                faults += extract(store, items[first::step], device, note)
    if faults:
        lines = [*faults[:_NAMED], *([f"and {len(faults) - _NAMED:,} more"] if len(faults) > _NAMED else [])]
        remedy = "All the others are stored. Replace each file, or delete it to make it a missing view."
        raise InputError("\n".join([*lines, remedy]))
    note(f"The features are in {store.folder.parent}.")
