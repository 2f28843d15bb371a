"""What can be known to fail before any run starts."""

from collections.abc import Sequence

from hashbench.baselines import FilledMethod
from hashbench.core.errors import InputError, suggest
from hashbench.core.options import explaining
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.loader import Loader
from hashbench.data.split import Split, draw_split, query_count
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.config.layout import FigureLayout, TableLayout, folded
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import CHANCE, DataEntry, Variant
from hashbench.experiment.protocol.fitting import FEWEST_COMPLETE
from hashbench.experiment.protocol.trial import applicable
from hashbench.experiment.protocol.tuning import folds


def check_lengths(config: Config, variants: Sequence[Variant]) -> None:
    for variant in variants:
        for method in variant.tried:
            with explaining(f"methods.{variant.name}"):
                for bits in config.bits:
                    method._check(bits)
            if variant.grid and config.tuning.bits:
                with explaining(f"methods.{variant.name}, at tuning.bits"):
                    method._check(config.tuning.bits)


def check_layouts(config: Config, entries: Sequence[DataEntry], variants: Sequence[Variant]) -> None:
    values: dict[str, Sequence[object]] = {
        "dataset": [entry.name for entry in entries],
        "method": [*dict.fromkeys(variant.name for variant in variants), CHANCE],
        "database": config.database,
        "metric": config.metrics,
        "pdr": config.pdr,
        "bits": config.bits,
        "query": [1, 2],
    }
    swept = {key.lower() for v in variants for key, value in v.swept.items() if type(value) in (int, float)}
    layouts: list[TableLayout | FigureLayout] = [*(config.tables or []), *(config.figures or [])]
    for layout in layouts:
        where = f"{'figures' if isinstance(layout, FigureLayout) else 'tables'}.{layout.name}"
        if isinstance(layout, FigureLayout) and layout.x not in (axes := ["pdr", "bits", *sorted(swept)]):
            raise InputError(
                f"{where}.x: '{layout.x}' is not pdr, bits or a swept number. {suggest(layout.x, axes)}"
            )
        for axis, present in values.items():
            for wanted in getattr(layout.only, axis) or []:
                if folded(wanted) not in map(folded, present):
                    known = suggest(str(wanted), map(str, present))
                    raise InputError(f"{where}.only.{axis}: the config has no {wanted}. {known}")


def check_queries(dataset: Dataset, loader: Loader) -> None:
    queries, complete = query_count(dataset, loader.query_size), int(dataset.observed.all(axis=1).sum())
    if not 1 <= queries <= complete - FEWEST_COMPLETE:
        raise InputError(
            f"{queries:,} queries do not suit {complete:,} complete examples: it takes at least 1 query, and "
            f"{FEWEST_COMPLETE} examples to train on. Set the data set's `queries` option, as in "
            "`queries: 0.2`."
        )


def check_sizes(config: Config, entry: DataEntry, dataset: Dataset, variants: Sequence[Variant]) -> None:
    """The sizes of a split do not depend on the seed, so one seed stands for all."""
    with explaining(f"datasets.{entry.name}"):
        check_queries(dataset, entry.loader)
    for pdr in config.pdr:
        split = draw_split(dataset, entry.loader.query_size, 0, pdr)
        with explaining(f"pdr {pdr:g} on {entry.name}"):
            _check_split(split, variants, "Lower `pdr`")
        if tuned := [variant for variant in variants if variant.grid]:
            with explaining(f"tuning at pdr {pdr:g} on {entry.name}"):
                for fold in folds(split, config.tuning.rows, config.tuning.folds, 0):
                    _check_split(fold, tuned, "Lower `pdr`, raise `tuning.rows` or change `tuning.folds`")
    sizes = {"unified": len(split.train), "heldout": len(split.queries)}
    sizes["cross"] = int(dataset.observed[split.train].sum(axis=0).min())
    for database in config.database:
        with explaining(f"metrics, on the {database} database of {entry.name}"):
            for name in applicable(config.metrics, database):
                Metric.parse(name).check(len(split.queries), sizes[database])


def _check_split(split: Split, variants: Sequence[Variant], remedy: str) -> None:
    complete = int(split.observed.all(axis=1).sum())
    if complete < FEWEST_COMPLETE or not len(split.queries):
        raise InputError(
            f"too few complete examples are left: {complete} to train on (at least {FEWEST_COMPLETE} are "
            f"needed) and {len(split.queries)} as queries. {remedy}."
        )
    fewest = int(split.observed.sum(axis=0).min())
    for variant in variants:
        for method in variant.tried:
            offered = complete if isinstance(method, FilledMethod) else fewest - 1
            if (needed := method._neighbours_needed(complete < len(split.train))) > offered:
                raise InputError(
                    f"{variant.name} needs {needed} neighbours, and {offered} examples can serve. "
                    f"{remedy}, or ask for fewer neighbours."
                )
