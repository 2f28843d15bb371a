"""`hashbench export`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hashbench.core.errors import InputError
from hashbench.core.files import ResultsFolder, slug
from hashbench.core.options import explaining
from hashbench.data.missingness import EVEN
from hashbench.experiment.axes import FIT_AXES, combinations, plain, spelled
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.datasets import plan_data, setting_of, summarise
from hashbench.experiment.planning.entries import data_entries
from hashbench.experiment.protocol.export import write_data, write_sources, write_split
from hashbench.experiment.protocol.tasks import Items


def export(config: Config, folder: Path, suffix: str, results: ResultsFolder | None) -> Iterator[Path]:
    """Write one file for each data set and a small one for each split, yielding their paths.

    `results` is the results folder that `folder` lies in, if any.
    """
    entries = data_entries(config)
    if len({slug(entry.name) for entry in entries}) < len(entries):
        raise InputError("two data sets' names give one file name. Make them differ in a letter or digit.")
    for entry in entries:
        dataset = entry.load()
        with explaining(f"datasets.{entry.name}"):
            summary = summarise(entry.loader, dataset, "")
        data = plan_data(config, entry, summary)
        yield write_data(folder / f"{slug(entry.name)}.{suffix}", dataset, results)
        for at in combinations(data.axes | {"bits": [0], "seed": config.seeds}, [*FIT_AXES, "seed"]):
            words = [slug(entry.name), f"pdr{at['pdr']:.9g}"]
            if at["missing"] != EVEN:
                words.append(f"missing{spelled(at['missing'])}")
            if len(data.axes["train"]) > 1:
                words.append(f"train{at['train']}")
            trial = setting_of(entry.loader, data, at, at["seed"]).trial(dataset)
            yield write_split(
                folder / f"{'_'.join(words)}_seed{at['seed']}.{suffix}", dataset, trial.split, results
            )
            hidden: dict[str, set[Items]] = defaultdict(set)
            for place, task in data.tasks(at):
                shares = "_".join(f"{axis}{plain(place, axis):.9g}" for axis in ("query_pdr", "database_pdr"))
                hidden[shares] |= {items for items in task.items() if items.hiding.share}
            for shares, items in hidden.items():
                if items:
                    name = f"{'_'.join(words)}_{shares}_seed{at['seed']}.{suffix}"
                    yield write_sources(folder / name, trial, sorted(items), results)
