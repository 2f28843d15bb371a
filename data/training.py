"""All that a method may see while it fits."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.view import Matrix, Preprocessor, View

T = TypeVar("T")

Finder = Callable[[int, slice, slice, int], tuple[np.ndarray, np.ndarray]]
"""(view, query rows, candidate rows, k) -> places among the candidates, and distances."""


class TrainingSet:
    """Preprocessed training examples, in the order: only view 0, both views, only view 1.

    `views[t]` holds the examples that have view t, which are `rows[t]` of all `size` examples.
    `labels` (booleans, examples x labels) is None unless the method is supervised.
    """

    def __init__(self, views: Sequence[View], size: int, finder: Finder | None = None):
        self.views = tuple(views)
        self.size = size
        self.rows = slice(0, len(views[0])), slice(size - len(views[1]), size)
        self.complete = slice(self.rows[1].start, self.rows[0].stop)
        self.labels: np.ndarray | None = None
        self._finder = finder
        self._memo: dict[Callable[..., Any], tuple[tuple[Hashable, ...], Any]] = {}

    def neighbours(self, view: int, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The k nearest other rows of each row of `views[view]`, and their distances, nearest first."""
        rows = slice(0, len(self.views[view]))
        return self._nearest(view, rows, rows, k)

    def shared(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(self, *arguments)`, reused by the next runs that ask for the same. Do not alter it."""
        if function not in self._memo or self._memo[function][0] != arguments:
            self._memo.pop(function, None)
            self._memo[function] = arguments, function(self, *arguments)
        return self._memo[function][1]

    def _within(self, view: int) -> tuple[slice, slice]:
        """Where the partial and the complete examples lie in `views[view]`."""
        length, paired = len(self.views[view]), self.complete.stop - self.complete.start
        if view == 0:
            return slice(0, length - paired), slice(length - paired, length)
        return slice(paired, length), slice(0, paired)

    def _nearest(self, view: int, queries: slice, among: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
        available = among.stop - among.start - (queries == among)
        if not 1 <= k <= available:
            raise InputError(
                f"{k} neighbours are asked for, and modality {view + 1} offers {available}. "
                "Ask for fewer neighbours, or lower the PDR."
            )
        if self._finder:
            return self._finder(view, queries, among, k)
        everyone = np.arange(len(self.views[view]))
        index = NeighbourIndex(self.views[view]._matrix)
        rows, squared = index.nearest(everyone[queries], everyone[among], k)
        return rows - among.start, np.sqrt(squared)

    def _with_labels(self, labels: np.ndarray | None) -> TrainingSet:
        labelled = copy.copy(self)
        if labels is not None:
            labelled.labels, labelled._memo = labels, self.shared(_supervised_memo)
        return labelled


def complete_examples(train: TrainingSet) -> TrainingSet:
    """The examples that have both views."""
    views = [X[train._within(t)[1]] for t, X in enumerate(train.views)]
    labels = None if train.labels is None else train.labels[train.complete]
    return TrainingSet(views, len(views[0]))._with_labels(labels)


def _supervised_memo(train: TrainingSet) -> dict[Any, Any]:
    """Shared work that may have seen labels is kept apart from that of unsupervised methods."""
    return {}


class Prepared:
    """A training set, with what it takes to preprocess new items and to restore the given row order."""

    def __init__(
        self,
        matrices: Sequence[Matrix],
        indexes: Sequence[NeighbourIndex],
        rows: np.ndarray,
        observed: np.ndarray,
        scale: bool,
    ):
        self.order = np.argsort(observed[:, 1].astype(int) - observed[:, 0], kind="stable")
        sources = [rows[self.order][observed[self.order, t]] for t in (0, 1)]
        visible = [matrix[source] for matrix, source in zip(matrices, sources, strict=True)]
        self.preprocessors = preprocessors = [Preprocessor.fit(matrix, scale) for matrix in visible]

        def finder(view: int, queries: slice, among: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
            candidates = sources[view][among]
            found, squared = indexes[view].nearest(sources[view][queries], candidates, k)
            place = np.empty(matrices[view].shape[0], np.int32)
            place[candidates] = np.arange(len(candidates))
            return place[found], np.sqrt(squared) * preprocessors[view].factor

        views = [preprocess(matrix) for preprocess, matrix in zip(preprocessors, visible, strict=True)]
        self.train = TrainingSet(views, len(rows), finder)
