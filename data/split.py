"""The split into queries, database and training rows. Each of them is drawn in whole groups of rows."""

from dataclasses import dataclass

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.dataset import Dataset
from hashbench.data.groups import draw_rows
from hashbench.data.missingness import Missingness


@dataclass(frozen=True)
class Split:
    """The row numbers of each part of a data set, in rising order.

    `observed` is booleans, training rows x views. It marks the views that a method may see.
    """

    train: np.ndarray
    queries: np.ndarray
    observed: np.ndarray
    database: np.ndarray

    def with_training_rows(self, is_kept: np.ndarray) -> "Split":
        """Return the split with fewer training rows. `is_kept` has a boolean for every row."""
        stays = is_kept[self.train]
        return Split(self.train[stays], self.queries, self.observed[stays], self.database)

    def masks(self, size: int) -> dict[str, np.ndarray]:
        """Return each part as one boolean for each of the data set's rows, under the name that files use."""
        parts = {"is_query": self.queries, "is_train": self.train, "is_database": self.database}
        return {name: np.isin(np.arange(size), rows) for name, rows in parts.items()}


def as_count(size: float, total: int) -> int:
    """Return a size as a count. A size below 1 is a share of `total`."""
    return int(size) if size >= 1 else round(size * total)


def query_count(dataset: Dataset, queries: float) -> int:
    """Return how many items are queries. `queries` is a count, or a share of the items that can be."""
    candidates = dataset.count_items(query_candidates(dataset))
    return candidates if dataset.has_fixed_split else as_count(queries, candidates)


def query_candidates(dataset: Dataset) -> np.ndarray:
    """Return the rows that can be queries."""
    complete = dataset.observed.all(axis=1) & ~dataset.train_only
    offered = dataset.fixed_queries if dataset.has_fixed_split else complete
    return np.flatnonzero(offered & dataset.can_be_query)


def _draw_items(dataset: Dataset, rows: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """Among these rows, return those of a count or a share of the items, which are drawn in whole groups."""
    firsts = dataset.one_for_each_item(rows)
    drawn = firsts[draw_rows(dataset.group_numbers[firsts], as_count(size, len(firsts)), rng)]
    items = dataset.item_numbers
    return rows[np.isin(items[rows], items[drawn])]


def draw_split(
    dataset: Dataset,
    queries: float,
    seed: int,
    hiding: Missingness,
    train: float | None = None,
    unseen: float | None = None,
) -> Split:
    """Draw one seed's split.

    Args:
        queries: A count or a share of the items that can be queries. A fixed split ignores it.
        hiding: Which views the training rows lose.
        train: A count or a share of the items that could train. A smaller set is part of a larger one.
        unseen: A count or a share of the classes. Rows that have one of those are searched, and never train.
    """
    groups = dataset.group_numbers
    is_searched = with_unseen_class(dataset, unseen, seed) if unseen else np.ones(len(dataset), bool)

    query_rows = query_candidates(dataset)
    query_rows = query_rows[is_searched[query_rows]]
    if dataset.has_fixed_split:
        is_set_aside = dataset.fixed_queries
    else:
        query_rows = _draw_items(dataset, query_rows, queries, stream(seed, "split"))
        # A row in a query's group may lack a view or a label, and so be no query. Such a row is left out.
        is_set_aside = np.isin(groups, groups[query_rows])
    is_left = ~is_set_aside & ~dataset.train_only
    database_rows = np.flatnonzero(is_left & is_searched)

    can_train = dataset.train_only if dataset.train_only.any() else is_left
    if unseen:
        can_train = can_train & ~np.isin(groups, groups[is_searched])
    train_rows = np.flatnonzero(can_train)
    if train is not None:
        train_rows = _draw_items(dataset, train_rows, train, stream(seed, "training rows"))

    observed = hiding.hide(dataset.observed[train_rows], seed, groups=groups[train_rows])
    # A row that really lacks one view has none left if its group loses the other.
    has_a_view = observed.any(axis=1)
    return Split(train_rows[has_a_view], query_rows, observed[has_a_view], database_rows)


def with_unseen_class(dataset: Dataset, unseen: float, seed: int) -> np.ndarray:
    """Return whether each row has one of the classes that this seed keeps out of training."""
    classes = np.flatnonzero(dataset.labels.any(axis=0))
    count = as_count(unseen, len(classes))
    if not 1 <= count < len(classes):
        raise InputError(
            f"`unseen` would keep {count} classes out of training. Set `unseen` to a count from 1 to "
            f"{len(classes) - 1}."
        )
    drawn = stream(seed, "unseen classes").permutation(classes)[:count]
    return np.asarray(dataset.labels[:, drawn].any(axis=1))


def patterns(observed: np.ndarray) -> np.ndarray:
    """Return a number for each row. Rows that have the same views get the same number."""
    return observed @ 2 ** np.arange(observed.shape[1])
