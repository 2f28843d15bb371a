"""A ranking as counts of tied items, which is all that a tie-aware metric needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hashbench.core.compiled import inline


@dataclass(frozen=True)
class Ties:
    """For each query (row) and each group of equally distant items (column, nearest first):

    `n` items, `r` of them relevant. `partner` is the group of the item with the query's own row number.
    """

    n: np.ndarray
    r: np.ndarray
    partner: np.ndarray

    @classmethod
    def from_counts(cls, counts: np.ndarray, partner: np.ndarray) -> "Ties":
        """From histograms whose cell 2 g holds group g's irrelevant items, and 2 g + 1 its relevant ones."""
        relevant = counts[:, 1::2].astype(np.int64)
        return cls(counts[:, ::2] + relevant, relevant, partner)

    @cached_property
    def N(self) -> np.ndarray:
        """The items before each group."""
        return self.n.cumsum(axis=1) - self.n

    @cached_property
    def R(self) -> np.ndarray:
        """The relevant items before each group."""
        return self.r.cumsum(axis=1) - self.r

    @property
    def size(self) -> int:
        return int(self.n[0].sum())

    def merged(self) -> "Ties":
        """The ranking in which all items tie, whose score is chance."""
        return Ties(self.n.sum(1, keepdims=True), self.r.sum(1, keepdims=True), np.zeros_like(self.partner))


@inline
def mark_relevant(query_labels: Any, label_planes: Any, relevant: Any) -> None:
    """Flag the items that share a label with a query. Plane p holds byte p of every item's packed labels."""
    relevant[:] = 0
    for p in range(len(query_labels)):
        wanted = query_labels[p]
        if wanted:
            for item in range(len(relevant)):
                relevant[item] |= np.uint8(np.uint8(label_planes[p, item] & wanted) != 0)
