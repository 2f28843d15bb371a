"""One split of one data set, on which methods are fitted and their codes are made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from hashbench.data.dataset import Dataset
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.prepared import Prepared
from hashbench.data.preprocessing import Preprocessing, Scaling
from hashbench.data.split import Split, draw_split, patterns
from hashbench.evaluation.codes import Codes, placed
from hashbench.experiment.protocol.cells import Part
from hashbench.experiment.protocol.fitting import learn
from hashbench.experiment.protocol.hasher import Hasher
from hashbench.hashing.method import Method, uses_labels


@dataclass(frozen=True)
class Setting:
    """All that decides what a method sees of a data set."""

    queries: float
    seed: int
    pdr: float
    train: int | None = None
    """How many rows are drawn to train on; None for all."""
    missing: int | None = None
    """The view that partial examples lose; None for all alike."""
    centre: bool = True
    scale: Scaling = True
    exact_neighbours: bool = True

    def split(self, dataset: Dataset) -> Split:
        return draw_split(dataset, self.queries, self.seed, self.pdr, self.train, self.missing)

    def shares_neighbours(self, separate_train: bool) -> bool:
        """Whether the cached lists of every row's neighbours serve it.

        For a small training set they would cost more than its own search. An approximate search depends on
        all the rows that it is given, so it must be given the visible training rows alone.
        """
        whole = self.train is None and not separate_train
        return whole and self.exact_neighbours and self.scale != "columns"

    def trial(self, dataset: Dataset, alone: bool = False) -> Trial:
        """`alone` leaves the cached neighbours aside, so that a timed fit pays for its own search."""
        trial = Trial(dataset, self.split(dataset), Preprocessing.asked(self.centre, self.scale))
        if alone or not self.shares_neighbours(bool(dataset.train_only.any())):
            trial.indexes = [NeighbourIndex(X, None, self.exact_neighbours) for X in dataset.views]
        return trial


class Trial:
    def __init__(self, dataset: Dataset, split: Split, preprocessing: Preprocessing):
        self.dataset, self.split, self.preprocessing = dataset, split, preprocessing
        self.indexes = dataset.indexes
        self.available = dataset.observed[split.database]
        """The views that each database item can be hashed from.

        Those that the simulator hid are among them.
        """
        self._prepared: dict[Preprocessing, Prepared] = {}

    def fold(self, split: Split) -> Trial:
        """A trial inside this one's training rows. Hidden views stay hidden there."""
        fold = Trial(self.dataset, split, self.preprocessing)
        fold.indexes, fold.available = self.indexes, split.observed
        return fold

    def prepared(self, steps: Preprocessing | None = None) -> Prepared:
        steps = steps or self.preprocessing
        if steps not in self._prepared:
            self._prepared.clear()
            rows, observed = self.split.train, self.split.observed
            self._prepared[steps] = Prepared(self.dataset.views, self.indexes, rows, observed, steps)
        return self._prepared[steps]

    def fit(self, method: Method, bits: int, seed: int) -> Hasher:
        prepared = self.prepared(method.adapt_preprocessing(self.preprocessing))
        labels = self.dataset.labels[self.split.train] if uses_labels(method) else None
        return learn(method, prepared, labels, bits, seed)

    def codes(self, hasher: Hasher, part: Part) -> Codes:
        """One code for each query, or for each database item.

        An item with none of the views has an empty one.
        """
        if part.side == "query":
            return hasher.hash_rows({t: self.dataset.views[t] for t in part.views}, self.split.queries)
        if part.side == "database":
            return placed(self._hashed(hasher, self._usable(part.views)), len(self.split.database))
        return self._unified(hasher, part.views)

    def searched(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """Which codes of a part a query ranks, and their rows in the data set."""
        rows = self.split.queries if part.side == "query" else self.split.database
        kept: Any = (
            self._usable(part.views).any(axis=1) if part.side == "database" else np.ones(len(rows), bool)
        )
        return kept, rows[kept]

    def _usable(self, views: tuple[int, ...]) -> np.ndarray:
        return self.available & np.isin(np.arange(self.available.shape[1]), views)

    def _unified(self, hasher: Hasher, query_views: tuple[int, ...]) -> Codes:
        """Training examples keep their learned codes. The rest are hashed from all the views that they have.

        With separate codes, the query's own view is left out of that, unless an item has no other.
        """
        database, train = self.split.database, self.split.train
        trained = np.isin(database, train)
        others = self.available & ~self._usable(query_views)
        usable = np.where(others.any(axis=1, keepdims=True), others, self.available) & ~trained[:, None]
        learned = hasher.codes_for(query_views[0]) if query_views else hasher.codes
        return placed(
            [(trained, learned[np.isin(train, database)]), *self._hashed(hasher, usable)], len(database)
        )

    def _hashed(self, hasher: Hasher, usable: np.ndarray) -> list[tuple[np.ndarray, Codes]]:
        """Places in the database and their codes, for each combination of usable views."""
        parts, pattern = [], patterns(usable)
        for kind in np.unique(pattern[pattern > 0]):
            places = np.flatnonzero(pattern == kind)
            matrices = {t: self.dataset.views[t] for t in np.flatnonzero(usable[places[0]]).tolist()}
            parts.append((places, hasher.hash_rows(matrices, self.split.database[places])))
        return parts
