"""Spoiling the training data on purpose: wrong labels, wrong pairs and hidden labels.

Each fault strikes a share of the training examples, which are drawn in whole groups. The groups take their
turns in an order that does not depend on the share, so a larger share spoils all that a smaller one does.
"""

from dataclasses import dataclass, replace

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.dataset import Dataset
from hashbench.data.groups import in_first_groups, random_turns
from hashbench.data.split import Split


@dataclass(frozen=True)
class Spoiling:
    """The share of the training examples that each fault strikes. Each field is an axis of the same name."""

    label_noise: float = 0.0
    """This share of the labelled examples gets other labels."""
    pair_noise: float = 0.0
    """This share of the examples that show every view exchange their last view."""
    hidden_labels: float = 0.0
    """This share of the labelled examples loses its labels."""

    @property
    def changes_labels(self) -> bool:
        return bool(self.label_noise or self.hidden_labels)

    def with_true_labels(self) -> "Spoiling":
        return replace(self, label_noise=0.0, hidden_labels=0.0)

    def applied(self, dataset: Dataset, split: Split, seed: int) -> Dataset:
        """Return the data set as training sees it. Only rows that train are changed."""
        spoilt = dataset
        if self.changes_labels:
            rows = split.train[dataset.labelled[split.train]]
            labels = dataset.labels.copy()
            labels[rows] = self._spoilt_labels(labels[rows], dataset.group_numbers[rows], seed)
            spoilt = replace(spoilt, labels=labels)
        if self.pair_noise:
            rows = split.train[split.observed.all(axis=1)]
            sources = np.arange(len(dataset))
            sources[rows] = rows[_exchange(dataset.group_numbers[rows], self.pair_noise, seed)]
            spoilt = replace(spoilt, views=(*dataset.views[:-1], dataset.views[-1][sources]))
        return spoilt

    def _spoilt_labels(self, labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
        spoilt = labels.copy()
        if self.label_noise and len(labels):
            turns = random_turns(groups, stream(seed, "label noise"))
            is_wrong = in_first_groups(turns, round(self.label_noise * len(labels)))
            # The rows of a group share one random number, so copies get the same wrong labels.
            draws = stream(seed, "wrong labels").random(len(labels))[turns]
            spoilt[is_wrong] = _other_labels(labels, draws)[is_wrong]
        if self.hidden_labels and len(labels):
            turns = random_turns(groups, stream(seed, "hidden labels"))
            spoilt[in_first_groups(turns, round(self.hidden_labels * len(labels)))] = False
        return spoilt


NOTHING_SPOILT = Spoiling()


def _other_labels(labels: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Return other labels for each row. `draws` has a random number from 0 to 1 for each.

    Where every row has one label, each other class is equally likely. Otherwise each other row is, if its
    labels differ.
    """
    _, firsts, set_of_row, counts = np.unique(
        np.packbits(labels, axis=1), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) < 2:
        raise InputError(
            "all the training examples have the same labels, so there is no wrong label to give to an "
            "example. Remove `label_noise`, or use a training set with several classes."
        )
    has_one_label_each = (labels.sum(axis=1) == 1).all()
    weights = np.ones(len(firsts), int) if has_one_label_each else counts

    # The sets of labels lie side by side, each as wide as its weight. A row picks a place outside its own.
    ends = weights.cumsum()
    own_width = weights[set_of_row]
    own_start = ends[set_of_row] - own_width
    places = (draws * (ends[-1] - own_width)).astype(int)
    places += np.where(places >= own_start, own_width, 0)
    return np.asarray(labels[firsts[np.searchsorted(ends, places, side="right")]])


def _exchange(groups: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Return the row whose view each row gets. A share of the rows get that of a row in another group."""
    sources = np.arange(len(groups))
    count = round(share * len(groups))
    if not count:
        return sources
    turns = random_turns(groups, stream(seed, "pair noise"))
    sizes = np.bincount(turns)
    # An exchange is possible only if no group has over half of the rows, so a few more groups may be needed.
    is_possible = 2 * np.maximum.accumulate(sizes) <= sizes.cumsum()
    last_turn = turns[in_first_groups(turns, count)].max()
    if not is_possible[last_turn:].any():
        raise InputError(
            "too few training examples still have every modality, so no wrong pairs can be made from them. "
            "Lower `pdr`."
        )
    last_turn += is_possible[last_turn:].argmax()

    # The rows stand in a ring, group by group. Each looks ahead by the size of the largest group.
    ring = np.argsort(turns, kind="stable")[: sizes[: last_turn + 1].sum()]
    sources[ring] = np.roll(ring, -sizes[: last_turn + 1].max())
    return sources
