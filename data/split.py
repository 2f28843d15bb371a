"""The split into queries, database and training rows, and the partial-data simulator."""

from dataclasses import dataclass

import numpy as np

from hashbench.core.streams import stream
from hashbench.data.dataset import Dataset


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
    offered = dataset.fixed_queries if dataset.fixed_queries.any() else ~dataset.train_only
    return np.flatnonzero(offered & dataset.observed.all(axis=1) & dataset.labelled)


def draw_split(
    dataset: Dataset,
    queries: float,
    seed: int,
    pdr: float,
    train: float | None = None,
    missing: int | None = None,
) -> Split:
    """`train` is a count or a share of the rows that could train. A smaller one is part of a larger one."""
    shuffled = stream(seed, "split").permutation(query_candidates(dataset))
    is_query = np.zeros(len(dataset), bool)
    is_query[shuffled[: query_count(dataset, queries)]] = True
    database = np.flatnonzero(~is_query & ~dataset.fixed_queries & ~dataset.train_only)
    rows = np.flatnonzero(dataset.train_only) if dataset.train_only.any() else database
    if train is not None:
        rows = np.sort(stream(seed, "training rows").permutation(rows)[: as_count(train, len(rows))])
    observed = hide_views(dataset.observed[rows], pdr, seed, missing)
    return Split(rows, np.flatnonzero(is_query), observed, database)


def hide_views(observed: np.ndarray, pdr: float, seed: int, missing: int | None = None) -> np.ndarray:
    """Make a share `pdr` of the complete rows partial.

    They lose the view `missing`. If that is None, all views are treated alike: of two views each is lost
    in turn, and of more, a row keeps a random subset that is neither empty nor whole. The rows are a
    prefix of one order, so those of a lower PDR lose the same views at a higher one.
    """
    order = stream(seed, "missing views").permutation(np.flatnonzero(observed.all(axis=1)))
    losers, views = order[: round(pdr * len(order))], observed.shape[1]
    observed = observed.copy()
    if missing is not None:
        observed[losers, missing] = False
    elif views == 2:
        observed[losers, np.arange(len(losers)) % 2] = False
    else:
        # A subset is a number whose binary digits are its views.
        subsets = stream(seed, "kept views").integers(1, 2**views - 1, len(order))[: len(losers)]
        observed[losers] = (subsets[:, None] >> np.arange(views)) & 1
    return observed


def patterns(observed: np.ndarray) -> np.ndarray:
    """For each row, a number that is the same for all rows with the same views."""
    return observed @ 2 ** np.arange(observed.shape[1])
