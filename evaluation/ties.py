"""A ranking, held as counts of tied items. The metrics need nothing more than these counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Ties:
    """The rankings of some queries. A group holds the items that are equally far from a query.

    Attributes:
        counts: `counts[q, g, grade]` is the number of items of that grade in group g of query q. Group 0
            is the nearest.
        partner: For each query, the group of the item that has the query's own row number.
    """

    counts: np.ndarray
    partner: np.ndarray

    @cached_property
    def r(self) -> np.ndarray:
        """The number of relevant items in each group."""
        return np.einsum("qgl->qg", self.counts[:, :, 1:], dtype=np.int64)

    @cached_property
    def n(self) -> np.ndarray:
        """The number of items in each group."""
        return self.counts[:, :, 0] + self.r

    @cached_property
    def N(self) -> np.ndarray:
        """The number of items before each group."""
        return self.n.cumsum(axis=1) - self.n

    @cached_property
    def R(self) -> np.ndarray:
        """The number of relevant items before each group."""
        return self.r.cumsum(axis=1) - self.r

    @cached_property
    def relevant(self) -> np.ndarray:
        """Each query's number of relevant items. A query with none gets 1, so that it scores 0 / 1."""
        return np.maximum(self.r.sum(axis=1), 1)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of items that each query ranks."""
        return self.n.sum(axis=1)

    @property
    def size(self) -> int:
        """The largest number of items that any of the queries ranks."""
        return int(self.sizes.max())

    def perfect(self) -> "Ties":
        """Return the best possible ranking, in which the items come in order of falling grade."""
        by_grade = np.einsum("qgl->ql", self.counts)
        grades = np.arange(by_grade.shape[1])
        counts = np.zeros((len(by_grade), len(grades), len(grades)), by_grade.dtype)
        counts[:, grades[::-1], grades] = by_grade
        return Ties(counts, np.zeros_like(self.partner))

    def merged(self) -> "Ties":
        """Return the ranking in which all items tie. Its score is the chance level."""
        return Ties(np.einsum("qgl->ql", self.counts)[:, None], np.zeros_like(self.partner))


Ranking = Iterator[tuple[np.ndarray, Ties]]
"""The row numbers and the ties of one block of queries after another."""


def in_larger_blocks(ranking: Ranking, max_counts: int) -> Ranking:
    """Join small blocks, because scoring a block takes some time however small the block is."""
    waiting: list[tuple[np.ndarray, Ties]] = []
    waiting_counts = 0
    for rows, ties in ranking:
        if waiting and waiting_counts + ties.counts.size > max_counts:
            yield _joined(waiting)
            waiting = []
            waiting_counts = 0
        waiting.append((rows, ties))
        waiting_counts += ties.counts.size
    yield _joined(waiting)


def _joined(parts: list[tuple[np.ndarray, Ties]]) -> tuple[np.ndarray, Ties]:
    """Join blocks into one. A block with fewer groups is padded with empty groups, which change no score."""
    rows = np.concatenate([rows for rows, _ in parts])
    groups, grades = np.max([ties.counts.shape[1:] for _, ties in parts], axis=0)
    counts = np.zeros((len(rows), groups, grades), np.uint32)
    start = 0
    for _, ties in parts:
        counts[start : start + len(ties.counts), : ties.counts.shape[1]] = ties.counts
        start += len(ties.counts)
    return rows, Ties(counts, np.concatenate([ties.partner for _, ties in parts]))
