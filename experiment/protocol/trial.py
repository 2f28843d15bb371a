"""One split of one data set, on which methods are fitted and their codes are made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hashbench.data.dataset import Dataset
from hashbench.data.groups import is_first
from hashbench.data.missingness import EVEN, Losses, Missingness
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.prepared import prepare
from hashbench.data.preprocessing import Preprocessing, Scaling
from hashbench.data.split import Split, draw_split, patterns
from hashbench.data.spoiling import NOTHING_SPOILT, Spoiling
from hashbench.data.training import TrainingSet
from hashbench.evaluation.codes import Codes, placed
from hashbench.experiment.protocol.tasks import Items
from hashbench.hashing.fitting import learn
from hashbench.hashing.hasher import Hasher
from hashbench.hashing.method import Method, uses_labels
from hashbench.hashing.unlabelled import usable_examples, with_unused_examples

NeighbourCache = Literal["data set", "split", "none"]
"""Which rows have cached lists of their neighbours: the data set's, one split's training rows, or none.

This changes the time that a run takes, and no number.
"""


@dataclass(frozen=True)
class Setting:
    """All that decides what a method sees of a data set. Every field is part of a fit's key."""

    queries: float
    seed: int
    pdr: float
    train: int | None = None
    """How many items are drawn to train on. With None, all the trainable items train."""
    missing: Losses = EVEN
    centre: bool = True
    scale: Scaling = True
    exact_neighbours: bool = True
    unseen: float | None = None
    spoiling: Spoiling = NOTHING_SPOILT

    def split(self, dataset: Dataset) -> Split:
        hiding = Missingness(self.pdr, self.missing)
        return draw_split(dataset, self.queries, self.seed, hiding, self.train, self.unseen)

    def usual_neighbour_cache(self, separate_train: bool) -> NeighbourCache:
        """Return which rows' neighbours are cached, unless tuning makes another choice cheaper.

        For a small training set, the data set's lists would cost more than its own search. An approximate
        search depends on all the rows that it is given, so it must be given the visible training rows alone.
        """
        trains_on_whole_database = self.train is None and not (separate_train or self.unseen)
        return "data set" if trains_on_whole_database and self.can_cache_neighbours else "none"

    @property
    def can_cache_neighbours(self) -> bool:
        return self.exact_neighbours and self.scale != "columns"

    def trial(self, dataset: Dataset, cache: NeighbourCache | None = None) -> Trial:
        split = self.split(dataset)
        cache = cache or self.usual_neighbour_cache(bool(dataset.train_only.any()))
        if cache == "split":
            indexes = [
                index.of_some(split.train[has_view])
                for index, has_view in zip(dataset.indexes, split.observed.T, strict=True)
            ]
        elif cache == "none":
            indexes = [NeighbourIndex(X, None, self.exact_neighbours) for X in dataset.views]
        else:
            indexes = list(dataset.indexes)
        if dataset.words:
            # A bag of words gets the commonest words of the training texts that the method may see.
            t = dataset.words.view
            visible = split.train[split.observed[:, t]]
            dataset = dataset.with_vocabulary(dataset.words.commonest(visible, dataset.views[t].shape[1]))
            indexes[t] = NeighbourIndex(dataset.views[t], None, self.exact_neighbours)
        seen = self.spoiling.applied(dataset, split, self.seed)
        if self.spoiling.pair_noise:  # The cached lists are those of the rows in their true places.
            indexes[-1] = NeighbourIndex(seen.views[-1], None, self.exact_neighbours)
        return Trial(dataset, seen, split, self.seed, Preprocessing.asked(self.centre, self.scale), indexes)


class Trial:
    """A data set with one of its splits. Methods are fitted on it, and their codes are made from it."""

    def __init__(
        self,
        dataset: Dataset,
        seen: Dataset,
        split: Split,
        seed: int,
        preprocessing: Preprocessing,
        indexes: list[NeighbourIndex],
    ):
        self.dataset = dataset
        """The true data, which the queries and the database are hashed and scored from."""
        self.seen = seen
        """The data that training sees. It differs from `dataset` where the setting spoils labels or pairs."""
        self.split = split
        self.seed = seed
        self.preprocessing = preprocessing
        self.indexes = indexes
        self.present = dataset.observed
        """The views that each example can be hashed from. Those that training hid are among them."""
        self._training_sets: dict[tuple[Preprocessing, bool], TrainingSet] = {}
        self._sources: dict[Items, np.ndarray] = {}

    def fold(self, split: Split) -> Trial:
        """Return a trial inside this one's training rows. What is hidden or spoilt stays so."""
        fold = Trial(self.seen, self.seen, split, self.seed, self.preprocessing, self.indexes)
        fold.present = np.zeros_like(self.present)
        fold.present[self.split.train] = self.split.observed
        return fold

    def training_set(self, steps: Preprocessing | None = None, only_labelled: bool = False) -> TrainingSet:
        """Return the preprocessed training rows. Only the latest such set is kept in memory."""
        steps = steps or self.preprocessing
        if (steps, only_labelled) not in self._training_sets:
            self._training_sets.clear()
            split = self.split.with_training_rows(self.seen.labelled) if only_labelled else self.split
            train = prepare(self.seen.views, self.indexes, split.train, split.observed, steps)
            rows_of_an_item = len(split.train) / self.seen.count_items(split.train)
            train.repeats = [
                rows_of_an_item if t in self.seen.repeated_views else 1 for t in range(len(train.views))
            ]
            self._training_sets[steps, only_labelled] = train
        return self._training_sets[steps, only_labelled]

    def fit(self, method: Method, bits: int, seed: int | None = None) -> Hasher:
        """Train a method. Its random start comes from the trial's own seed, unless another is given."""
        rows = self.split.train
        labels = self.seen.labels[rows] if uses_labels(method) else None
        is_used = usable_examples(method, labels, len(rows))
        train = self.training_set(
            method.adapt_preprocessing(self.preprocessing), only_labelled=not is_used.all()
        )
        used_labels = None if labels is None else labels[is_used]
        hasher = learn(method, train, used_labels, bits, self.seed if seed is None else seed)
        return with_unused_examples(hasher, is_used, self.seen.views, rows, self.split.observed)

    def rows(self, items: Items) -> np.ndarray:
        """Return the items' rows in the data set."""
        return self.split.queries if items.side == "query" else self.split.database

    def sources(self, items: Items) -> np.ndarray:
        """Return which views each item is hashed from, as items x views. A learned code needs none."""
        if items not in self._sources:
            self._sources[items] = self._find_sources(items)
        return self._sources[items]

    def _find_sources(self, items: Items) -> np.ndarray:
        rows = self.rows(items)
        groups = self.dataset.group_numbers[rows]
        is_named = np.isin(np.arange(self.present.shape[1]), items.views)
        shown = self.present[rows]
        hide = items.hiding.hide
        if items.side == "query":
            shown[:, is_named] = hide(shown[:, is_named], self.seed, "/queries", groups)
            return shown & is_named
        trained = np.isin(rows, self.split.train)
        # The items that trained get the same random draw as in training, so they lose the same views.
        shown[trained] = hide(shown[trained], self.seed, groups=groups[trained])
        shown[~trained] = hide(shown[~trained], self.seed, "/database", groups[~trained])
        if items.side == "database":
            return shown & is_named
        # With one code for each modality, the query's own is left out, unless an item has no other.
        others = shown & ~is_named
        has_other = others.any(axis=1, keepdims=True)
        return np.where(has_other, others, shown) & ~trained[:, None]

    def coded(self, items: Items) -> np.ndarray:
        """Return whether each item has a code. An item with none of the views takes no part in a task."""
        if items.side == "learned":
            return np.ones(len(self.rows(items)), bool)
        return np.asarray(self.sources(items).any(axis=1))

    def counted(self, items: Items) -> np.ndarray:
        """Return whether each item takes part in a task. An image with several captions counts only once."""
        is_counted = self.coded(items)
        if items.side == "learned" or not self.dataset.repeats:
            return is_counted
        has_view_of_its_own = np.delete(self.sources(items), self.dataset.repeated_views, axis=1).any(axis=1)
        repeats = np.flatnonzero(is_counted & ~has_view_of_its_own)
        is_counted[repeats] = is_first(self.dataset.item_numbers[self.rows(items)[repeats]])
        return is_counted

    def by_views(self, items: Items) -> Iterator[tuple[np.ndarray, tuple[int, ...]]]:
        """For each set of views, yield the places of the items that are hashed from it, and the views."""
        sources = self.sources(items)
        pattern_of_item = patterns(sources)
        for pattern in np.unique(pattern_of_item[pattern_of_item > 0]):
            places = np.flatnonzero(pattern_of_item == pattern)
            views = np.flatnonzero(sources[places[0]])
            yield places, tuple(views.tolist())

    def codes(self, hasher: Hasher, items: Items) -> Codes:
        """Return one code for each item. It is empty for an item that is not `coded`."""
        rows = self.rows(items)
        parts = []
        for places, views in self.by_views(items):
            matrices = {t: self.dataset.views[t] for t in views}
            parts.append((places, hasher.hash_rows(matrices, rows[places])))
        if items.side == "learned":
            learned = hasher.codes_for(items.views[0]) if items.views else hasher.codes
            has_trained = np.isin(rows, self.split.train)
            is_in_database = np.isin(self.split.train, rows)
            parts.append((has_trained, learned[is_in_database]))
        return placed(parts, len(rows))
