"""`hashbench export`."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from hashbench.core.errors import InputError
from hashbench.core.files import ResultsFolder, slug
from hashbench.core.options import explaining
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.datasets import plan_data, setting_of, summarise
from hashbench.experiment.planning.entries import data_entries
from hashbench.experiment.protocol.export import write_data, write_split


def export(config: Config, folder: Path, suffix: str, results: ResultsFolder | None) -> Iterator[Path]:
    """Write one file for each data set and a small one for each split, yielding their paths.

    `results` is the results folder that `folder` lies in, if any.
    """
    entries = data_entries(config)
    if len({slug(entry.name) for entry in entries}) < len(entries):
        raise InputError("two data sets' names give one file name. Make them differ in a letter or digit.")
    for entry in entries:
        with explaining(f"datasets.{entry.name}"):
            dataset = entry.loader.load()
            summary = summarise(entry.loader, dataset, "")
        data = plan_data(config, entry, summary)
        yield write_data(folder / f"{slug(entry.name)}.{suffix}", dataset, results)
        for train, missing, pdr, seed in itertools.product(
            data.train, data.missing, config.pdr, config.seeds
        ):
            words = [slug(entry.name), f"pdr{pdr:.9g}"]
            if missing != "even":
                words.append(f"missing{missing}")
            if len(data.train) > 1:
                words.append(f"train{train}")
            split = setting_of(entry.loader, data, train, pdr, missing, seed).split(dataset)
            yield write_split(folder / f"{'_'.join(words)}_seed{seed}.{suffix}", dataset, split, results)
