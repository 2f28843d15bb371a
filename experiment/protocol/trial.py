"""One split of one data set, on which methods are fitted and their codes are made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hashbench.data.dataset import Dataset
from hashbench.data.missingness import EVEN, Losses, Missingness
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.prepared import prepare
from hashbench.data.preprocessing import Preprocessing, Scaling
from hashbench.data.split import Split, draw_split, patterns
from hashbench.data.training import TrainingSet
from hashbench.evaluation.codes import Codes, placed
from hashbench.experiment.protocol.tasks import Items
from hashbench.hashing.fitting import learn
from hashbench.hashing.hasher import Hasher
from hashbench.hashing.method import Method, uses_labels

Lists = Literal["data set", "split", "none"]
"""Whose rows have cached lists of their neighbours. It changes the time that a run takes, and no number."""


@dataclass(frozen=True)
class Setting:
    """All that decides what a method sees of a data set."""

    queries: float
    seed: int
    pdr: float
    train: int | None = None
    """How many rows are drawn to train on; None for all."""
    missing: Losses = EVEN
    centre: bool = True
    scale: Scaling = True
    exact_neighbours: bool = True
    unseen: float | None = None

    def split(self, dataset: Dataset) -> Split:
        return draw_split(
            dataset, self.queries, self.seed, Missingness(self.pdr, self.missing), self.train, self.unseen
        )

    def usual_lists(self, separate_train: bool) -> Lists:
        """For a small training set, the data set's lists would cost more than its own search.

        An approximate search depends on all the rows that it is given, so it must be given the visible
        training rows alone.
        """
        whole = self.train is None and not (separate_train or self.unseen)
        return "data set" if whole and self.can_use_lists else "none"

    @property
    def can_use_lists(self) -> bool:
        return self.exact_neighbours and self.scale != "columns"

    def trial(self, dataset: Dataset, lists: Lists | None = None) -> Trial:
        split = self.split(dataset)
        trial = Trial(dataset, split, self.seed, Preprocessing.asked(self.centre, self.scale))
        lists = lists or self.usual_lists(bool(dataset.train_only.any()))
        if lists == "split":
            trial.indexes = [
                index.of_some(split.train[has])
                for index, has in zip(dataset.indexes, split.observed.T, strict=True)
            ]
        elif lists == "none":
            trial.indexes = [NeighbourIndex(X, None, self.exact_neighbours) for X in dataset.views]
        return trial


class Trial:
    def __init__(self, dataset: Dataset, split: Split, seed: int, preprocessing: Preprocessing):
        self.dataset, self.split, self.seed, self.preprocessing = dataset, split, seed, preprocessing
        self.indexes = dataset.indexes
        self.present = dataset.observed
        """The views that each example can be hashed from. Those that training hid are among them."""
        self._prepared: dict[Preprocessing, TrainingSet] = {}
        self._sources: dict[Items, np.ndarray] = {}

    def fold(self, split: Split) -> Trial:
        """A trial inside this one's training rows. Hidden views stay hidden there."""
        fold = Trial(self.dataset, split, self.seed, self.preprocessing)
        fold.indexes, fold.present = self.indexes, np.zeros_like(self.present)
        fold.present[self.split.train] = self.split.observed
        return fold

    def training_set(self, steps: Preprocessing | None = None) -> TrainingSet:
        steps = steps or self.preprocessing
        if steps not in self._prepared:
            self._prepared.clear()
            rows, observed = self.split.train, self.split.observed
            self._prepared[steps] = prepare(self.dataset.views, self.indexes, rows, observed, steps)
        return self._prepared[steps]

    def fit(self, method: Method, bits: int, seed: int | None = None) -> Hasher:
        """Train a method. Its random start comes from the trial's own seed, unless another is given."""
        train = self.training_set(method.adapt_preprocessing(self.preprocessing))
        labels = self.dataset.labels[self.split.train] if uses_labels(method) else None
        return learn(method, train, labels, bits, self.seed if seed is None else seed)

    def rows(self, items: Items) -> np.ndarray:
        return self.split.queries if items.side == "query" else self.split.database

    def sources(self, items: Items) -> np.ndarray:
        """Booleans, items x views: what each one is hashed from. Nothing, if it has a learned code."""
        if items not in self._sources:
            self._sources[items] = self._find_sources(items)
        return self._sources[items]

    def _find_sources(self, items: Items) -> np.ndarray:
        rows = self.rows(items)
        groups = self.dataset.group_numbers[rows]
        named = np.isin(np.arange(self.present.shape[1]), items.views)
        shown = self.present[rows]
        hide = items.hiding.hide
        if items.side == "query":
            shown[:, named] = hide(shown[:, named], self.seed, "/queries", groups)
            return shown & named
        trained = np.isin(rows, self.split.train)
        shown[trained] = hide(shown[trained], self.seed, "", groups[trained])  # The draw that `pdr` makes.
        shown[~trained] = hide(shown[~trained], self.seed, "/database", groups[~trained])
        if items.side == "database":
            return shown & named
        # With one code for each modality, the query's own is left out, unless an item has no other.
        others = shown & ~named
        return np.where(others.any(axis=1, keepdims=True), others, shown) & ~trained[:, None]

    def coded(self, items: Items) -> np.ndarray:
        """Whether each item has a code. One that has none of the views takes no part in a task."""
        return np.asarray(self.sources(items).any(axis=1)) | (items.side == "learned")

    def by_views(self, items: Items) -> Iterator[tuple[np.ndarray, tuple[int, ...]]]:
        """The places of the items that are hashed from each set of views, and those views."""
        sources = self.sources(items)
        pattern = patterns(sources)
        for kind in np.unique(pattern[pattern > 0]):
            places = np.flatnonzero(pattern == kind)
            yield places, tuple(np.flatnonzero(sources[places[0]]).tolist())

    def codes(self, hasher: Hasher, items: Items) -> Codes:
        """One for each of the items. It is empty for those that are not `coded`."""
        rows, matrices = self.rows(items), self.dataset.views
        parts = [
            (places, hasher.hash_rows({t: matrices[t] for t in views}, rows[places]))
            for places, views in self.by_views(items)
        ]
        if items.side == "learned":
            learned = hasher.codes_for(items.views[0]) if items.views else hasher.codes
            parts.append((np.isin(rows, self.split.train), learned[np.isin(self.split.train, rows)]))
        return placed(parts, len(rows))
