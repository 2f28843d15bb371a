"""Choosing parameters by cross-validation inside one seed's training set."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hashbench.core.progress import report_progress
from hashbench.core.streams import stream
from hashbench.data.groups import random_turns
from hashbench.data.modalities import Modalities
from hashbench.data.split import Split, patterns
from hashbench.experiment.protocol.scoring import score_hasher
from hashbench.experiment.protocol.tasks import HELDOUT, Task
from hashbench.experiment.protocol.trial import Trial
from hashbench.hashing.method import Method

Grid = dict[str, list[Any]]

MIN_PAIRS = 50
"""With fewer complete rows in the sample, a fold cannot tell one point of a grid from another."""


@dataclass(frozen=True)
class Search:
    """What tuning tries, and how it judges."""

    key: str
    grid: Grid
    bits: int
    rows: int
    folds: int
    tasks: Sequence[Task]
    full_size: bool = False

    @property
    def by_pairs(self) -> bool:
        return self.tasks[0].relevance == "pairs"


def points(grid: Grid) -> list[dict[str, Any]]:
    """Return every combination of a grid's values."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def folds(
    split: Split,
    can_be_query: np.ndarray,
    rows: int,
    count: int,
    seed: int,
    full_size: bool = False,
    groups: np.ndarray | None = None,
    needs_partners: bool = False,
) -> list[Split]:
    """Return splits of a sample of the training rows, in which a fold's complete rows are the queries.

    Where pairs are few, the partial rows are queries too. The sample and the folds take whole groups.

    Args:
        can_be_query: Which of the data set's rows have something to find.
        rows: The size of the sample.
        count: The number of folds.
        full_size: Whether the rows outside the sample train too. The queries stay the same. Fewer folds
            are then used, each of which holds out at most 1 / `count` of the training set.
        groups: The data set's groups, if it has any.
        needs_partners: Whether a query must find its own partner. A partial row is then never a query.
    """
    train = split.train
    # Each row's turn is the place of its group in a random order of the groups.
    turns = random_turns(train if groups is None else groups[train], stream(seed, "folds"))
    # Groups with different views are shared out apart, so that each fold has the training set's PDR.
    _, first_rows = np.unique(turns, return_index=True)
    order = np.argsort(patterns(split.observed[first_rows]), kind="stable")
    size = min(len(order), math.ceil(rows * len(order) / len(train)))
    evenly_spaced = np.arange(size) * len(order) // size
    sample = order[evenly_spaced]
    in_sample = np.isin(turns, sample)

    is_complete = split.observed.all(axis=1)
    can_be_query = can_be_query[train]
    if needs_partners or np.count_nonzero(in_sample & is_complete & can_be_query) >= MIN_PAIRS:
        can_be_query = can_be_query & is_complete
    if full_size:
        count = math.ceil(count * size / len(order))
    splits = []
    for fold in range(count):
        held = np.isin(turns, sample[fold::count])
        kept = ~held if full_size else in_sample & ~held
        splits.append(Split(train[kept], train[held & can_be_query], split.observed[kept], train[kept]))
    return splits


def has_few_pairs(trials: Sequence[Trial]) -> bool:
    return any(not trial.present[trial.split.queries].all() for trial in trials)


def validation_tasks(search: Search, trials: Sequence[Trial]) -> Sequence[Task]:
    """Return the config's own tasks. With few pairs, each view searches the rows with another view."""
    if not has_few_pairs(trials):
        return search.tasks
    count = search.tasks[0].count
    return [Task(Modalities((view,)), HELDOUT, count) for view in range(count)]


def best_place(scores: Sequence[float]) -> int:
    """Return the place in the grid of the point that is chosen. Of equally good points, that is the first."""
    return scores.index(max(scores))


def chosen_method(
    kind: type[Method], given: dict[str, Any], grid: Grid, place: int, after_tuning: dict[str, Any]
) -> Method:
    """Return the method at the chosen place in the grid. `after_tuning` replaces what was chosen."""
    return method_with(kind, given, points(grid)[place], after_tuning)


def method_with(kind: type[Method], *parameters: dict[str, Any]) -> Method:
    """Later parameters replace earlier ones."""
    return kind.model_validate({key: value for some in parameters for key, value in some.items()})


def at_size(method: Method, share: float) -> Method:
    """Return the method that acts on a share of the rows as `method` does on all of them."""
    scaled = {}
    for key, power in method.growth.items():
        name = method.field_named(key)
        scaled[name] = getattr(method, name) * share**power
    return method.model_copy(update=scaled)


def validation_splits(whole: Trial, rows: int, count: int, full_size: bool, by_pairs: bool) -> list[Split]:
    """Return the folds of a trial's training rows. `by_pairs` says that the relevance is `pairs`."""
    dataset = whole.seen
    return folds(
        whole.split, dataset.can_be_query, rows, count, whole.seed, full_size, dataset.groups, by_pairs
    )


def validation_trials(whole: Trial, search: Search) -> list[Trial]:
    splits = validation_splits(whole, search.rows, search.folds, search.full_size, search.by_pairs)
    return [whole.fold(split) for split in splits]


def cross_validate(
    kind: type[Method], given: dict[str, Any], search: Search, trials: Sequence[Trial], rows: int
) -> list[float]:
    """Return the mean mAP of each of the grid's points, over the folds and the tasks.

    `given` holds the parameters that are not tuned, and `rows` is the size of the whole training set.
    """
    grid = search.grid
    candidates = points(grid)

    def position(place: int) -> list[int]:
        """Parameters vary in the order of the method's own grid, whose last ones are cheapest to change."""
        return [grid[key].index(candidates[place][key]) for key in kind.grid if key in grid]

    tasks = validation_tasks(search, trials)
    order = sorted(range(len(candidates)), key=position)
    scores = np.zeros((len(candidates), len(trials)))
    for fold, trial in enumerate(trials):
        share_of_rows = len(trial.split.train) / rows
        for done, place in enumerate(order):
            report_progress(f"Tuning {kind.title}", fold * len(candidates) + done, scores.size)
            method = at_size(method_with(kind, given, candidates[place]), share_of_rows)
            hasher = trial.fit(method, search.bits)
            results = score_hasher(trial, hasher, tasks, ["map"])
            scores[place, fold] = np.mean([result.values["map"] for result in results.values()])
    return scores.mean(axis=1).tolist()
