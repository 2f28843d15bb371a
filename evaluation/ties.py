"""A ranking as counts of tied items, which is all that a tie-aware metric needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Labels(NamedTuple):
    """Booleans, with one column for each label."""

    queries: np.ndarray
    items: np.ndarray
    grades: int
    """An item's grade is the number of labels that it shares with the query. With 2, it is 0 or 1."""


@dataclass(frozen=True)
class Ties:
    """For each query and each group of equally distant items (nearest first), the items of each grade.

    `partner` is the group of the item with the query's own row number.
    """

    counts: np.ndarray
    partner: np.ndarray

    @cached_property
    def r(self) -> np.ndarray:
        """The relevant items in each group."""
        return np.einsum("qgl->qg", self.counts[:, :, 1:], dtype=np.int64)

    @cached_property
    def n(self) -> np.ndarray:
        """The items in each group."""
        return self.counts[:, :, 0] + self.r

    @cached_property
    def N(self) -> np.ndarray:
        """The items before each group."""
        return self.n.cumsum(axis=1) - self.n

    @cached_property
    def R(self) -> np.ndarray:
        """The relevant items before each group."""
        return self.r.cumsum(axis=1) - self.r

    @cached_property
    def relevant(self) -> np.ndarray:
        """The relevant items of each query, or 1 if it has none, so that it scores 0."""
        return np.maximum(self.r.sum(axis=1), 1)

    @property
    def size(self) -> int:
        return int(self.n[0].sum())

    def without_partner(self, shared_labels: np.ndarray) -> "Ties":
        """The ranking without each query's partner, with which it shares this many labels."""
        counts = self.counts.copy()
        counts[np.arange(len(counts)), self.partner, np.minimum(shared_labels, counts.shape[2] - 1)] -= 1
        return Ties(counts, self.partner)

    def merged(self) -> "Ties":
        """The ranking in which all items tie, whose score is chance."""
        return Ties(np.einsum("qgl->ql", self.counts)[:, None], np.zeros_like(self.partner))
