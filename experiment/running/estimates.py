"""Rough estimates of what one run takes, by which runs are spread over workers, shards and SLURM's tasks."""

from typing import NamedTuple

from hashbench.core.errors import InputError
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.protocol.tasks import HELDOUT
from hashbench.experiment.protocol.tuning import Search
from hashbench.experiment.storage.plans import PlannedData, PlannedRun
from hashbench.hashing.costs import Cost, Shape
from hashbench.hashing.method import uses_labels

_PAIRS_SCORED_A_SECOND = 8e8


class Estimate(NamedTuple):
    fit_seconds: float
    search_seconds: float
    """The time of the whole search of tuning, which several runs may share."""
    scoring_seconds: float
    bytes: float
    gpu: str
    """The GPU that it trains on, or "" for none."""
    needs_neighbours: bool

    def without_training(self) -> "Estimate":
        return self._replace(fit_seconds=0, search_seconds=0, gpu="", needs_neighbours=False)


def estimate(run: PlannedRun, data: PlannedData, variant: Variant, search: Search | None) -> Estimate:
    training_rows = data.rows_in(run.at["train"])
    fit = fit_cost(data, variant, training_rows, run.at["bits"])
    data_bytes = 4 * data.numbers + 3 * data.rows * data.labels
    is_partial = run.at["pdr"] > 0 or not data.whole
    return Estimate(
        fit_seconds=fit.seconds,
        search_seconds=_search_seconds(data, variant, search, training_rows) if search else 0,
        scoring_seconds=_scoring_seconds(data, run),
        bytes=fit.bytes + data_bytes,
        gpu=max(method.gpu() for method in variant.tried),
        needs_neighbours=any(method.neighbours_needed(is_partial) for method in variant.tried),
    )


def fit_cost(data: PlannedData, variant: Variant, rows: int, bits: int) -> Cost:
    labels = data.labels if uses_labels(variant.method) else 0
    shape = Shape(rows, tuple(data.used_features), data.numbers / data.rows, labels)
    cost = variant.method.cost(shape, bits)
    if not (isinstance(cost, tuple) and len(cost) == len(Cost._fields)):
        raise InputError(
            f"the method's `cost` returned {cost!r}. Return hashbench.hashing.Cost(seconds, bytes)."
        )
    return Cost(*cost)


def _search_seconds(data: PlannedData, variant: Variant, search: Search, training_rows: int) -> float:
    rows = training_rows if search.full_size else min(search.rows, training_rows)
    folds = 1 if search.full_size else search.folds
    fits = folds * search.max_tries
    # About half of a grid's work is shared between its points.
    return fits * fit_cost(data, variant, rows, search.bits).seconds / 2


def _scoring_seconds(data: PlannedData, run: PlannedRun) -> float:
    tasks = {task for _, task in data.tasks(run.at)}
    items = sum(data.queries if task.database == HELDOUT else data.database for task in tasks)
    return data.rows_in(data.queries) * items / _PAIRS_SCORED_A_SECOND
