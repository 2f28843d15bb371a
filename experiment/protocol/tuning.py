"""Choosing parameters by cross-validation inside one seed's training set."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hashbench.core.progress import report_progress
from hashbench.core.streams import stream
from hashbench.data.split import Split, patterns
from hashbench.experiment.protocol.cells import Cell
from hashbench.experiment.protocol.scoring import score_hasher
from hashbench.experiment.protocol.trial import Trial
from hashbench.hashing.method import Method

Grid = dict[str, list[Any]]


@dataclass(frozen=True)
class Search:
    """What tuning tries, and how it judges."""

    key: str
    grid: Grid
    bits: int
    rows: int
    folds: int
    database: str
    full_size: bool = False


def points(grid: Grid) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def folds(
    split: Split, labelled: np.ndarray, rows: int, count: int, seed: int, full_size: bool = False
) -> list[Split]:
    """Splits of a sample of the training rows, in which a fold's complete rows are the queries.

    `labelled` says which of the data set's rows have a label, as a query must.
    Rows with different views are shared out apart, so that each fold has the training set's PDR.
    With `full_size` the queries are the same, but the rows outside the sample train too. Folds are then
    held out together, as far as that takes no more than the usual share of the training set.
    """
    order = stream(seed, "folds").permutation(len(split.train))
    order = order[np.argsort(patterns(split.observed[order]), kind="stable")]
    size = min(rows, len(order))
    sample = order[np.arange(size) * len(order) // size]
    turns = math.ceil(count * size / len(order)) if full_size else count
    splits = []
    for turn in range(turns):
        held = np.sort(sample[turn::turns])
        kept = np.setdiff1d(order if full_size else sample, held)
        queries = held[split.observed[held].all(axis=1) & labelled[split.train[held]]]
        splits.append(Split(split.train[kept], split.train[queries], split.observed[kept], split.train[kept]))
    return splits


def at_size(method: Method, share: float) -> Method:
    """The method that acts on a share of the rows as `method` does on all of them."""
    fields = {method.field_named(key): power for key, power in method.growth.items()}
    return method.model_copy(
        update={name: getattr(method, name) * share**power for name, power in fields.items()}
    )


def cross_validate(
    kind: type[Method], given: dict[str, Any], search: Search, trials: Sequence[Trial], rows: int, seed: int
) -> list[float]:
    """The mAP of each of the grid's points, over the folds and the modalities.

    `given` holds the parameters that are not tuned, and `rows` is the size of the whole training set.
    """
    grid, candidates = search.grid, points(search.grid)

    def position(place: int) -> list[int]:
        """Parameters vary in the order of the method's own grid, whose last ones are cheapest to change."""
        return [grid[key].index(candidates[place][key]) for key in kind.grid if key in grid]

    scores = np.zeros((len(candidates), len(trials)))
    for fold, trial in enumerate(trials):
        cells = [Cell(search.database, str(view + 1)) for view in range(len(trial.dataset.views))]
        for done, place in enumerate(sorted(range(len(candidates)), key=position)):
            report_progress(
                f"Tuning {kind.title or kind.__name__}", fold * len(candidates) + done, scores.size
            )
            method = at_size(kind.model_validate(given | candidates[place]), len(trial.split.train) / rows)
            results = score_hasher(trial, trial.fit(method, search.bits, seed), cells, ["map"])
            scores[place, fold] = np.mean([result.values["map"] for result in results.values()])
    return scores.mean(axis=1).tolist()
