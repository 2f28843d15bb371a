"""What can be known to fail before any run starts."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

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
from hashbench.experiment.protocol import fitting
from hashbench.experiment.protocol.cells import parts_of
from hashbench.experiment.protocol.scoring import applicable
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.protocol.tuning import folds
from hashbench.experiment.storage.plans import PlannedData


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


def check_sizes(
    config: Config, loader: Loader, data: PlannedData, dataset: Dataset, variants: Sequence[Variant]
) -> None:
    """`dataset` need not have its features."""
    with explaining(f"datasets.{data.name}"):
        for variant in variants:
            fitting.check_rows(variant.method, variant.name, data.train[-1])
    # With two views and nothing really missing, sizes do not depend on the seed, so one stands for all.
    seeds = config.seeds[: 1 if data.summary.whole and len(data.summary.features) == 2 else 100]
    for train, pdr, missing, seed in itertools.product(data.train, config.pdr, data.missing, seeds):
        setting = setting_of(loader, data, train, pdr, missing, seed)
        _check_setting(config, setting, data, dataset, variants)

    split = setting.split(dataset)
    for cell in data.cells:
        parts = parts_of(cell, len(data.summary.features), separate=False)
        assert parts
        searched = parts[1]
        items = len(split.queries if searched.side == "query" else split.database)
        if searched.side == "database":
            items = int(dataset.observed[split.database][:, searched.views].any(axis=1).sum())
        with explaining(f"metrics, on the {data.spelled('database', cell.database)} database of {data.name}"):
            if not items:
                raise InputError("no item has those modalities. Choose another `database`.")
            for name in applicable(config.metrics, cell.database):
                Metric.parse(name).check(len(split.queries), items)


def _check_setting(
    config: Config, setting: Setting, data: PlannedData, dataset: Dataset, variants: Sequence[Variant]
) -> None:
    split, where = setting.split(dataset), f"pdr {setting.pdr:g} on {data.name}"
    remedy = "Lower `pdr`" if setting.train is None else "Lower `pdr` or raise `train`"
    with explaining(where):
        _check_split(split, variants, remedy)
    if tuned := [variant for variant in variants if variant.grid]:
        with explaining(f"tuning at {where}"):
            for fold in folds(split, config.tuning.rows, config.tuning.folds, setting.seed):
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
