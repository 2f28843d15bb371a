"""Choosing parameters by cross-validation inside one seed's training set."""

import itertools
import math
from collections.abc import Callable, Sequence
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
from hashbench.hashing.method import Described, Method

Grid = dict[str, list[Any]]
Point = dict[str, Any]

MIN_PAIRS = 50
"""With fewer complete rows in the sample, a fold cannot tell one point of a grid from another."""
MAX_TRIES = 16
"""A search of one parameter at a time tries at most this many points, which is what a built-in grid has."""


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
    one_at_a_time: bool = False
    """Whether it varies one parameter at a time. If not, it tries every combination of the grid's values."""

    @property
    def max_tries(self) -> int:
        combinations = math.prod(map(len, self.grid.values()))
        return min(combinations, MAX_TRIES) if self.one_at_a_time else combinations

    @property
    def by_pairs(self) -> bool:
        return self.tasks[0].relevance == "pairs"


def points(grid: Grid) -> list[Point]:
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
    """Return which of the tried points is chosen. Of equally good points, that is the first."""
    return scores.index(max(scores))


def default_point(kind: type[Described], grid: Grid) -> Point:
    """Return the defaults of the parameters that a grid varies."""
    return {name: kind.model_fields[kind.field_named(name)].default for name in grid}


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
) -> tuple[list[Point], list[float]]:
    """Return the points that the search tried, and the mean mAP of each over the folds and the tasks.

    `given` holds the parameters that are not tuned, and `rows` is the size of the whole training set.
    """
    tasks = validation_tasks(search, trials)
    fits_done = itertools.count()

    def score_points(candidates: list[Point]) -> list[float]:
        scores = np.zeros((len(candidates), len(trials)))
        for fold, trial in enumerate(trials):
            share_of_rows = len(trial.split.train) / rows
            for place in _quickest_order(kind, search.grid, candidates):
                report_progress(f"Tuning {kind.title}", next(fits_done), search.max_tries * len(trials))
                method = at_size(method_with(kind, given, candidates[place]), share_of_rows)
                hasher = trial.fit(method, search.bits)
                results = score_hasher(trial, hasher, tasks, ["map"])
                scores[place, fold] = np.mean([result.values["map"] for result in results.values()])
        return list(scores.mean(axis=1).tolist())

    if search.one_at_a_time:
        in_own_order = {name: search.grid[name] for name in kind.grid if name in search.grid}
        return search_one_at_a_time(in_own_order, default_point(kind, search.grid), score_points)
    return points(search.grid), score_points(points(search.grid))


def search_one_at_a_time(
    grid: Grid, start: Point, score_points: Callable[[list[Point]], list[float]]
) -> tuple[list[Point], list[float]]:
    """Try each parameter's values in turn, with the others as in the best point so far.

    The search goes round the parameters until it has tried `MAX_TRIES` points, or has no new one to try.
    """
    tried = [start]
    scores = score_points(tried)
    tried_before_round = 0
    while len(tried) > tried_before_round:
        tried_before_round = len(tried)
        for name, values in grid.items():
            best = tried[best_place(scores)]
            line = [best | {name: value} for value in values]
            new = [point for point in line if point not in tried][: MAX_TRIES - len(tried)]
            tried = tried + new
            scores = scores + score_points(new)
    return tried, scores


def _quickest_order(kind: type[Method], grid: Grid, candidates: list[Point]) -> list[int]:
    """Parameters vary in the order of the method's own grid, so that neighbouring fits share their work."""

    def position(place: int) -> list[int]:
        point = candidates[place]
        return [grid[name].index(point[name]) for name in kind.grid if point.get(name) in grid.get(name, [])]

    return sorted(range(len(candidates)), key=position)
