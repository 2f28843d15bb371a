"""`hashbench extract`."""

from hashbench.cli.messages import tell
from hashbench.cli.progress import progress
from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.earlier_vectors import carry_over
from hashbench.data.raw.encoders import try_encoder
from hashbench.data.raw.extraction import extract
from hashbench.data.raw.vectors import Vectors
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
    faults = []
    with terminable():
        work = _work_to_do(loaders, device, shard or (0, 1))
        for name, store, items in work:
            # An earlier data set of this config may have had some of the same items.
            todo = store.absent(items)
            stored = len(items) - len(todo)
            tell(f"{store.kind.capitalize()}s, {store.encoder}: {stored:,} stored, {len(todo):,} to do.")
            if todo:
                with explaining(f"datasets.{name}"), progress(len(todo), store.kind) as shown:
                    faults += extract(store, todo, device, shown.advance)
    if faults:
        raise InputError(_about_unreadable_images(faults))
    tell(f"The features are in {store.folder.parent}.")


def _work_to_do(
    loaders: dict[str, PhotoLoader], device: str, shard: tuple[int, int]
) -> list[tuple[str, Vectors, list[str]]]:
    """Return each data set's name with a store and the items that it must hold, once for each encoder.

    Every data set is read and every encoder with work to do is tried, so that no refusal comes hours later.
    """
    first, step = shard
    work = []
    for name, loader in loaders.items():
        with explaining(f"datasets.{name}"):
            work += [(name, store, items[first::step]) for store, items in loader.to_encode(loader.items())]
    tried = set()
    for name, store, items in work:
        with explaining(f"datasets.{name}"):
            carry_over(store, items, device, download=True)
            if store.folder not in tried and store.absent(items):
                try_encoder(store, device)
                tried.add(store.folder)
    return work


def _about_unreadable_images(faults: list[str]) -> str:
    lines = faults[:_MAX_LISTED]
    if len(faults) > _MAX_LISTED:
        lines.append(f"and {len(faults) - _MAX_LISTED:,} more")
    lines.append(
        "All the others are stored. Convert each of these to an 8-bit JPEG or PNG, or copy it again if it is "
        "damaged. To go on without one, empty its cell in the manifest. If you have no manifest, move it "
        "to another folder."
    )
    return "\n".join(lines)
