"""Choosing parameters by cross-validation inside one seed's training set."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from hashbench.data.split import Split, stream
from hashbench.experiment.protocol.trial import Trial
from hashbench.hashing import Method

Grid = dict[str, list[Any]]


def points(grid: Grid) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def folds(split: Split, rows: int, count: int, seed: int) -> list[Split]:
    """Splits of a sample of the training rows, in which a fold's complete rows are the queries.

    Complete and partial rows are dealt out apart, so that each fold has the training set's PDR.
    """
    order = stream(seed, "folds").permutation(len(split.train))
    order = order[np.argsort(split.observed[order] @ [1, 2], kind="stable")]
    sample = order[np.arange(min(rows, len(order))) * len(order) // min(rows, len(order))]
    splits = []
    for fold in range(count):
        held = np.sort(sample[fold::count])
        kept = np.setdiff1d(sample, held)
        queries = held[split.observed[held].all(axis=1)]
        splits.append(Split(split.train[kept], split.train[queries], split.observed[kept]))
    return splits


def with_values(method: Method, values: dict[str, Any]) -> Method:
    return method.model_validate(method.model_dump() | values)


def at_size(method: Method, share: float) -> Method:
    """The method that acts on a share of the rows as `method` does on all of them."""
    fields = {method._field_named(key): power for key, power in method.growth.items()}
    return method.model_copy(
        update={name: getattr(method, name) * share**power for name, power in fields.items()}
    )


def cross_validate(
    method: Method, grid: Grid, trials: Sequence[Trial], rows: int, bits: int, database: str, seed: int
) -> list[float]:
    """The mAP of each of the grid's points, over the folds and both modalities. `rows` is the full size."""
    # Parameters vary in the order of the method's own grid, whose last ones are the cheapest to change.
    candidates = list(enumerate(points(grid)))
    candidates.sort(key=lambda item: [grid[key].index(item[1][key]) for key in method.grid if key in grid])
    scores = np.zeros((len(candidates), len(trials)))
    for fold, trial in enumerate(trials):
        for place, values in candidates:
            hasher = trial.fit(
                at_size(with_values(method, values), len(trial.split.train) / rows), bits, seed
            )
            results = trial.score(hasher.codes, trial.encoder(hasher), [database], ["map"])
            scores[place, fold] = np.mean([result.values["map"] for result in results.values()])
    return scores.mean(axis=1).tolist()
