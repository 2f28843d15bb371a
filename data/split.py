"""Random streams, the split into training rows and queries, and the partial-data simulator."""

import zlib
from dataclasses import dataclass

import numpy as np

from hashbench.data.dataset import Dataset


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers that depend on the seed and the purpose, and on nothing else."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()),)))


@dataclass(frozen=True)
class Split:
    """Row numbers in a data set, and which views of each training row a method may see."""

    train: np.ndarray
    queries: np.ndarray
    observed: np.ndarray


def query_count(dataset: Dataset, queries: float) -> int:
    """How many queries there are, given a count or a share of the complete rows."""
    if dataset.fixed_queries.any():
        return int(dataset.fixed_queries.sum())
    return int(queries) if queries >= 1 else round(queries * int(dataset.observed.all(axis=1).sum()))


def draw_split(dataset: Dataset, queries: float, seed: int, pdr: float) -> Split:
    is_query = dataset.fixed_queries.copy()
    if not is_query.any():
        complete = stream(seed, "split").permutation(np.flatnonzero(dataset.observed.all(axis=1)))
        is_query[complete[: query_count(dataset, queries)]] = True
    train = np.flatnonzero(~is_query)
    return Split(train, np.flatnonzero(is_query), hide_views(dataset.observed[train], pdr, seed))


def hide_views(observed: np.ndarray, pdr: float, seed: int) -> np.ndarray:
    """Take one view from a share `pdr` of the complete rows, half of them losing each.

    The rows are a prefix of one order, so those of a lower PDR lose the same view at a higher one.
    """
    order = stream(seed, "missing views").permutation(np.flatnonzero(observed.all(axis=1)))
    losers = order[: round(pdr * len(order))]
    observed = observed.copy()
    observed[losers, np.arange(len(losers)) % 2] = False
    return observed
