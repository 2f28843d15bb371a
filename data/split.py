"""The split into queries, database and training rows."""

from dataclasses import dataclass

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.dataset import Dataset
from hashbench.data.missingness import Missingness


@dataclass(frozen=True)
class Split:
    """Rising row numbers in a data set, and which views of each training row a method may see."""

    train: np.ndarray
    queries: np.ndarray
    observed: np.ndarray
    database: np.ndarray

    def masks(self, size: int) -> dict[str, np.ndarray]:
        """The split as one boolean for each of the data set's rows, under the names that files use."""
        parts = {"is_query": self.queries, "is_train": self.train, "is_database": self.database}
        return {name: np.isin(np.arange(size), rows) for name, rows in parts.items()}


def as_count(size: float, total: int) -> int:
    """A size that is given as a count, or as a share of `total`."""
    return int(size) if size >= 1 else round(size * total)


def query_count(dataset: Dataset, queries: float) -> int:
    """How many queries there are, given a count or a share of the rows that can be one."""
    candidates = len(query_candidates(dataset))
    return candidates if dataset.fixed_queries.any() else as_count(queries, candidates)


def query_candidates(dataset: Dataset) -> np.ndarray:
    """The rows that can be queries. One with no label cannot, since nothing could be relevant to it."""
    complete = dataset.observed.all(axis=1) & ~dataset.train_only
    offered = dataset.fixed_queries if dataset.fixed_queries.any() else complete
    return np.flatnonzero(offered & dataset.labelled)


def draw_split(
    dataset: Dataset,
    queries: float,
    seed: int,
    hiding: Missingness,
    train: float | None = None,
    unseen: float | None = None,
) -> Split:
    """`train` is a count or a share of the rows that could train. A smaller one is part of a larger one.

    `unseen` is a count or a share of the classes. Rows that have one of those are searched, and never train.
    """
    searched = with_unseen_class(dataset, unseen, seed) if unseen else np.ones(len(dataset), bool)
    candidates = query_candidates(dataset)
    shuffled = stream(seed, "split").permutation(candidates[searched[candidates]])
    is_query = np.zeros(len(dataset), bool)
    is_query[shuffled if dataset.fixed_queries.any() else shuffled[: as_count(queries, len(shuffled))]] = True
    others = ~is_query & ~dataset.fixed_queries & ~dataset.train_only
    database, pool = (
        np.flatnonzero(others & searched),
        dataset.train_only if dataset.train_only.any() else others,
    )
    rows = np.flatnonzero(pool & ~searched if unseen else pool)
    if train is not None:
        rows = np.sort(stream(seed, "training rows").permutation(rows)[: as_count(train, len(rows))])
    observed = hiding.hide(dataset.observed[rows], seed)
    return Split(rows, np.flatnonzero(is_query), observed, database)


def with_unseen_class(dataset: Dataset, unseen: float, seed: int) -> np.ndarray:
    """Whether each row has one of the classes that this seed keeps out of training."""
    classes = np.flatnonzero(dataset.labels.any(axis=0))
    if not 1 <= (count := as_count(unseen, len(classes))) < len(classes):
        raise InputError(f"`unseen` comes to {count} classes. Set it from 1 to {len(classes) - 1}.")
    return np.asarray(
        dataset.labels[:, stream(seed, "unseen classes").permutation(classes)[:count]].any(axis=1)
    )


def patterns(observed: np.ndarray) -> np.ndarray:
    """For each row, a number that is the same for all rows with the same views."""
    return observed @ 2 ** np.arange(observed.shape[1])
