"""What can be known to fail before any run starts."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from hashbench.baselines import FilledMethod
from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.loader import Loader
from hashbench.data.split import Split
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.datasets import setting_of
from hashbench.experiment.planning.entries import DataEntry, Variant
from hashbench.experiment.planning.soundness import check_relevance, check_unseen
from hashbench.experiment.protocol import fitting
from hashbench.experiment.protocol.cells import parts_of
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.protocol.tuning import folds
from hashbench.experiment.storage.plans import PlannedData

_MOST_SEEDS = 100


def check_lengths(config: Config, variants: Sequence[Variant]) -> None:
    for variant in variants:
        for method in variant.tried:
            with _refusal(f"methods.{variant.name}"):
                for bits in config.bits:
                    method.check_bits(bits)
            if variant.grid and config.tuning.bits:
                with _refusal(f"methods.{variant.name}, at tuning.bits"):
                    method.check_bits(config.tuning.bits)


def check_machine(variants: Sequence[Variant]) -> None:
    for variant in variants:
        with _refusal(f"methods.{variant.name}"):
            variant.method.check_machine()


@contextmanager
def _refusal(where: str) -> Iterator[None]:
    """A method's own checks raise a plain ValueError."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def check_modalities(entry: DataEntry, variants: Sequence[Variant]) -> None:
    with explaining(f"datasets.{entry.name}"):
        for variant in variants:
            fitting.check_modalities(variant.method, variant.name, len(entry.loader.modality_names()))


def check_cells(datasets: Sequence[PlannedData], variants: Sequence[Variant]) -> None:
    if not all(method.separate_codes for variant in variants for method in variant.tried):
        return
    if not any(parts_of(cell, len(data.summary.features), True) for data in datasets for cell in data.cells):
        raise InputError(
            "every method learns one code for each modality, and a joint query has none to search under "
            "`unified`. Add single modalities to `query`, or name the database's modalities."
        )


def check_metrics(config: Config, data: PlannedData) -> None:
    """A default metric that a database is too small for is left out, and one that is named is refused."""
    for cell in data.cells:
        with explaining(f"metrics, on the {data.spelled('database', cell.database)} database of {data.name}"):
            if not (items := data.items(cell)):
                raise InputError("it holds no item to rank. Choose another `database`.")
            for metric in map(Metric.parse, config.metrics if config.names_metrics else []):
                metric.check(items, items)
            if not data.metrics_of(cell, config.metrics):
                raise InputError("a query of every modality has no partner to find. Add `map`.")


@dataclass(frozen=True)
class Outline:
    """What the checks need of a data set, which is far less than its features."""

    dataset: Dataset
    identities: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset) -> "Outline":
        return cls(replace(dataset, views=()), dataset.identities())


def check_sizes(
    config: Config, loader: Loader, data: PlannedData, outline: Outline, variants: Sequence[Variant]
) -> None:
    dataset = outline.dataset
    with explaining(f"datasets.{data.name}"):
        for variant in variants:
            fitting.check_rows(variant.method, variant.name, data.train[-1])
        for seed in config.seeds[: 1 if data.summary.fixed_split else _MOST_SEEDS]:
            split = setting_of(loader, data, data.train[-1], 0, "even", seed).split(dataset)
            check_unseen(outline.identities, split)
            if not all(Metric.parse(name).needs_partners for name in config.metrics):
                for cell in data.cells:
                    check_relevance(dataset, split, cell, data.spelled("database", cell.database))
    # With two views and nothing really missing, sizes do not depend on the seed, so one stands for all.
    seeds = config.seeds[: 1 if data.summary.whole and len(data.summary.features) == 2 else _MOST_SEEDS]
    for train, pdr, missing, seed in itertools.product(data.train, config.pdr, data.missing, seeds):
        setting = setting_of(loader, data, train, pdr, missing, seed)
        _check_setting(config, setting, data, dataset, variants)


def _check_setting(
    config: Config, setting: Setting, data: PlannedData, dataset: Dataset, variants: Sequence[Variant]
) -> None:
    split, where = setting.split(dataset), f"pdr {setting.pdr:g} on {data.name}"
    remedy = "Lower `pdr`" if setting.train is None else "Lower `pdr` or raise `train`"
    with explaining(where):
        _check_split(split, variants, remedy)
    if tuned := [variant for variant in variants if variant.grid]:
        with explaining(f"tuning at {where}"):
            for fold in folds(split, dataset.labelled, config.tuning.rows, config.tuning.folds, setting.seed):
                _check_split(fold, tuned, f"{remedy}, raise `tuning.rows` or change `tuning.folds`")


def _check_split(split: Split, variants: Sequence[Variant], remedy: str) -> None:
    complete = int(split.observed.all(axis=1).sum())
    if complete < fitting.FEWEST_COMPLETE or not len(split.queries):
        raise InputError(
            f"too few complete examples are left: {complete} to train on (at least {fitting.FEWEST_COMPLETE} "
            f"are needed) and {len(split.queries)} as queries. {remedy}."
        )
    fewest = int(split.observed.sum(axis=0).min())
    for variant in variants:
        for method in variant.tried:
            offered = complete if isinstance(method, FilledMethod) else fewest - 1
            if (needed := method.neighbours_needed(complete < len(split.train))) > offered:
                raise InputError(
                    f"{variant.name} needs {needed} neighbours, and {offered} examples can serve. "
                    f"{remedy}, or ask for fewer neighbours."
                )
