"""The training set, which holds all that a method may see while it fits."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.preprocessing import Preprocessor
from hashbench.data.view import View

T = TypeVar("T")

Finder = Callable[[int, slice, slice, int], tuple[np.ndarray, np.ndarray]]
"""A function that finds neighbours. It has the arguments and the result of `TrainingSet.nearest`."""


class ViewPattern(NamedTuple):
    """Consecutive examples that have the same views."""

    rows: slice
    views: tuple[int, ...]


class TrainingSet:
    """Preprocessed training examples. Those that have the same views stand together.

    With two views, the order is: only view 0, both views, only view 1.

    Attributes:
        size: The number of examples.
        views: `views[t]` holds the examples that have view t.
        rows: `rows[t]` says which of all examples those are. It is a slice where they stand together,
            as they always do with two views, and otherwise an array of row numbers.
        complete: The slice of the examples that have every view.
        observed: Booleans, examples x views: which views each example has.
        groups: Each run of examples with the same views.
        labels: Booleans, examples x labels. None unless the method is supervised.
        before_filling: If missing views were filled in, the same examples as they were.
        order: For each example, its place among the training rows before they were sorted.
        repeats: For each view, how many times it holds each item's row on average. That is 5 for images
            that stand once for each of five captions, and otherwise 1.
        preprocessors: What made each view from its raw features. New items pass through the same.
    """

    def __init__(
        self,
        views: Sequence[View],
        size: int,
        finder: Finder | None = None,
        observed: np.ndarray | None = None,
    ):
        """`observed` is booleans, examples x views. Without it, no view is missing.

        Without a `finder`, neighbours are searched for in the given views. In a large view, that search is
        approximate.
        """
        if observed is None:
            observed = np.ones((size, len(views)), bool)
        self.views = tuple(views)
        self.size = size
        self.observed = observed
        self.rows = tuple(_marked_rows(has_view) for has_view in observed.T)
        self.groups = _view_patterns(observed)
        complete_runs = [group.rows for group in self.groups if len(group.views) == len(views)]
        self.complete = complete_runs[0] if complete_runs else slice(0, 0)
        self.labels: np.ndarray | None = None
        self.before_filling: TrainingSet | None = None
        self.order = np.arange(size)
        self.preprocessors: Sequence[Preprocessor] = ()
        self.repeats: Sequence[float] = [1.0] * len(views)
        self._finder = finder
        self._unlabelled: TrainingSet | None = None
        self._memo: dict[Callable[..., Any], tuple[tuple[Hashable, ...], Any]] = {}

    @property
    def pairs(self) -> tuple[View, ...]:
        """Each view's rows of the complete examples. Row i of every view is the same example."""
        return tuple(X[self.within(t, self.complete)] for t, X in enumerate(self.views))

    @property
    def labelled(self) -> np.ndarray:
        """Whether each example has a label. None has, unless the method is supervised."""
        return np.zeros(self.size, bool) if self.labels is None else np.asarray(self.labels.any(axis=1))

    def dense(self) -> list[np.ndarray]:
        """Return each view as a new array with a row for every example. A missing view has a row of zeros."""
        arrays = [np.zeros((self.size, X.shape[1]), np.float32) for X in self.views]
        for array, rows, X in zip(arrays, self.rows, self.views, strict=True):
            array[rows] = np.asarray(X)
        return arrays

    def within(self, view: int, rows: slice) -> slice:
        """Return the slice of `views[view]` that holds a run of examples, such as `complete`."""
        start = int(np.count_nonzero(self.observed[: rows.start, view]))
        return slice(start, start + rows.stop - rows.start)

    def distinct_rows(self, view: int) -> float:
        """Return about how many items a view's rows are of. A copy of a row teaches a method nothing new."""
        return len(self.views[view]) / self.repeats[view]

    def neighbours(self, view: int, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the k nearest other rows of each row of `views[view]` and their distances, in order."""
        rows = slice(0, len(self.views[view]))
        return self.nearest(view, rows, rows, k)

    def nearest(self, view: int, queries: slice, among: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the k nearest rows in `among` for each row in `queries`, and their distances.

        Both are slices of `views[view]`. The returned row numbers count from `among.start`.
        """
        available = among.stop - among.start
        if queries == among:
            available -= 1
        if not 1 <= k <= available:
            raise InputError(
                f"the method asks for {k} neighbours of each example, but one modality has only {available} "
                "training examples to choose from. Ask for fewer neighbours, or lower `pdr`."
            )
        if self._finder:
            return self._finder(view, queries, among, k)
        all_rows = np.arange(len(self.views[view]))
        index = NeighbourIndex(self.views[view].stored, is_exact=False)
        rows, squared = index.nearest(all_rows[queries], all_rows[among], k)
        return rows - among.start, np.sqrt(squared)

    def shared(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """Return `function(self, *arguments)`, and keep the result for later runs with the same arguments.

        Other runs get the very same object, so do not alter it.
        """
        if function not in self._memo or self._memo[function][0] != arguments:
            self._memo.pop(function, None)  # This frees the old result before the new one is made.
            self._memo[function] = arguments, function(self, *arguments)
        return self._memo[function][1]

    def with_views(self, views: Sequence[View]) -> TrainingSet:
        """Return the same examples with the same neighbours, described by other features."""
        # `self.nearest` would keep this set and its shared results in memory, so `_finder` is preferred.
        finder = self._finder or self.nearest
        described = TrainingSet(views, self.size, finder, self.observed)
        described.repeats = self.repeats
        return described.with_labels(self.labels)

    def with_labels(self, labels: np.ndarray | None) -> TrainingSet:
        """Return a copy for a supervised method. Unsupervised methods never see the copy's shared results."""
        labelled = copy.copy(self)
        if labels is not None:
            labelled.labels = labels
            labelled._memo = self.unlabelled.shared(_supervised_memo)
            labelled._unlabelled = self.unlabelled
        return labelled

    @property
    def unlabelled(self) -> TrainingSet:
        """The set without its labels. Supervised and unsupervised methods may both use its shared results."""
        return self._unlabelled or self


def for_each_view(function: Callable[[TrainingSet, int], T]) -> Callable[[TrainingSet, int], T]:
    """Decorate a function of a view's features, so that it runs only once for each view.

    All methods then get the very same result, so do not alter it.
    """

    def results(train: TrainingSet) -> dict[int, T]:
        return {}

    @functools.wraps(function)
    def once(train: TrainingSet, view: int) -> T:
        kept = train.unlabelled.shared(results)
        if view not in kept:
            kept[view] = function(train.unlabelled, view)
        return kept[view]

    return once


def _supervised_memo(train: TrainingSet) -> dict[Any, Any]:
    return {}


def _marked_rows(flags: np.ndarray) -> Any:
    """Return the rows whose flag is set: as a slice if they stand together, and otherwise as row numbers."""
    rows = np.flatnonzero(flags)
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows


def _view_patterns(observed: np.ndarray) -> list[ViewPattern]:
    changes = np.flatnonzero((observed[1:] != observed[:-1]).any(axis=1)) + 1
    return [
        ViewPattern(slice(start, stop), tuple(np.flatnonzero(observed[start]).tolist()))
        for start, stop in pairwise([0, *changes.tolist(), len(observed)])
    ]


def complete_examples(train: TrainingSet) -> TrainingSet:
    """Return a training set of only the examples that have every view."""
    views = train.pairs
    labels = None if train.labels is None else train.labels[train.complete]

    def finder(view: int, queries: slice, among: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
        start = train.within(view, train.complete).start
        queries, among = (slice(rows.start + start, rows.stop + start) for rows in (queries, among))
        return train.nearest(view, queries, among, k)

    complete = TrainingSet(views, len(views[0]), finder)
    complete.repeats = train.repeats
    return complete.with_labels(labels)
