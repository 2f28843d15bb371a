"""A ranking as counts of tied items, which is all that a tie-aware metric needs."""

from collections.abc import Callable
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

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many items each query ranks."""
        return self.n.sum(axis=1)

    @property
    def size(self) -> int:
        """The most items that any of the queries ranks."""
        return int(self.sizes.max())

    def perfect(self) -> "Ties":
        """The best ranking that there is: the items of the highest grade first, and so on down."""
        by_grade = np.einsum("qgl->ql", self.counts)
        grades = np.arange(by_grade.shape[1])
        counts = np.zeros((len(by_grade), len(grades), len(grades)), by_grade.dtype)
        counts[:, grades[::-1], grades] = by_grade
        return Ties(counts, np.zeros_like(self.partner))

    def merged(self) -> "Ties":
        """The ranking in which all items tie, whose score is chance."""
        return Ties(np.einsum("qgl->ql", self.counts)[:, None], np.zeros_like(self.partner))


class OwnRows:
    """Where the queries search each other, the rows that each must not find: itself, and its copies.

    Args:
        numbers: A number for each query. A query does not rank the rows that have its own number.
    """

    def __init__(self, numbers: np.ndarray, labels: Labels):
        self._labels = labels
        self._sorted_rows = np.argsort(numbers, kind="stable")
        sorted_numbers = numbers[self._sorted_rows]
        self._starts = np.searchsorted(sorted_numbers, numbers)
        self.sizes = np.searchsorted(sorted_numbers, numbers, side="right") - self._starts

    def take_out(
        self,
        counts: np.ndarray,
        queries: np.ndarray,
        group_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> None:
        """Subtract the own rows of these queries from their `counts`, in place.

        `group_of(queries, items)` gives the group of ties in which each item stands for its query.
        """
        for member in range(self.sizes[queries].max()):
            places = np.flatnonzero(self.sizes[queries] > member)
            asking = queries[places]
            items = self._sorted_rows[self._starts[asking] + member]
            shared = (self._labels.queries[asking] & self._labels.items[items]).sum(axis=1)
            grades = np.minimum(shared, self._labels.grades - 1)
            counts[places, group_of(asking, items), grades] -= 1
