"""The split into queries, database and training rows."""

from dataclasses import dataclass

import numpy as np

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
) -> Split:
    """`train` is a count or a share of the rows that could train. A smaller one is part of a larger one."""
    shuffled = stream(seed, "split").permutation(query_candidates(dataset))
    is_query = np.zeros(len(dataset), bool)
    is_query[shuffled[: query_count(dataset, queries)]] = True
    database = np.flatnonzero(~is_query & ~dataset.fixed_queries & ~dataset.train_only)
    rows = np.flatnonzero(dataset.train_only) if dataset.train_only.any() else database
    if train is not None:
        rows = np.sort(stream(seed, "training rows").permutation(rows)[: as_count(train, len(rows))])
    observed = hiding.hide(dataset.observed[rows], seed)
    return Split(rows, np.flatnonzero(is_query), observed, database)


def patterns(observed: np.ndarray) -> np.ndarray:
    """For each row, a number that is the same for all rows with the same views."""
    return observed @ 2 ** np.arange(observed.shape[1])
