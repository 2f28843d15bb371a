"""`hashbench export`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hashbench.core.errors import InputError
from hashbench.core.files import ResultsFolder, slug
from hashbench.experiment.axes import (
    AXES,
    SPLIT_AXES,
    TASK_SHARE_AXES,
    Coordinates,
    combinations,
    plain,
    spelled,
)
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.datasets import load_dataset, plan_datasets, setting_of
from hashbench.experiment.planning.entries import data_entries
from hashbench.experiment.protocol.export import write_data, write_sources, write_split
from hashbench.experiment.protocol.tasks import Items
from hashbench.experiment.storage.plans import PlannedData


def export(config: Config, folder: Path, suffix: str, results: ResultsFolder | None) -> Iterator[Path]:
    """Write one file for each data set and a small one for each split, yielding their paths.

    `results` is the results folder that `folder` lies in, if any.
    """
    loaders = data_entries(config)
    if len({slug(name) for name in loaders}) < len(loaders):
        raise InputError("two data sets' names give one file name. Make them differ in a letter or digit.")
    for data in plan_datasets(config, loaders, earlier=None):
        loader = loaders[data.name]
        dataset = load_dataset(data.name, loader)
        splits = list(combinations(data.axes, SPLIT_AXES))
        # A bag of words differs between the splits. The data's file has that of the first.
        first_trial = setting_of(loader, data, splits[0], config.seeds[0]).trial(dataset, "none")
        yield write_data(folder / f"{slug(data.name)}.{suffix}", first_trial.dataset, results)
        for at in splits:
            stem = _split_name(data, at)
            for seed in config.seeds:
                trial = setting_of(loader, data, at, seed).trial(dataset)
                yield write_split(folder / f"{stem}_seed{seed}.{suffix}", trial, results)
                for shares, items in _items_that_lose_views(data, at).items():
                    path = folder / f"{stem}_{shares}_seed{seed}.{suffix}"
                    yield write_sources(path, trial, sorted(items), results)


def _split_name(data: PlannedData, at: Coordinates) -> str:
    """A name has the PDR, each axis that is not at its default, and each that has no default and varies."""
    words = [slug(data.name)]
    for axis in SPLIT_AXES:
        default = AXES[axis].default
        is_named = len(data.axes[axis]) > 1 if default is None else at[axis] != default
        if is_named or axis == "pdr":
            words.append(axis + spelled(at[axis]))
    return "_".join(words)


def _items_that_lose_views(data: PlannedData, split_at: Coordinates) -> dict[str, set[Items]]:
    """Return such queries and database items, by the words that name their shares in a file's name."""
    found = defaultdict(set)
    for at, task in data.tasks(split_at):
        shares = "_".join(f"{axis}{plain(at, axis):.9g}" for axis in TASK_SHARE_AXES)
        for items in task.items():
            if items.hiding.share:
                found[shares].add(items)
    return found
