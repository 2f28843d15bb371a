"""A ranking, held as counts of tied items. The metrics need nothing more than these counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Labels(NamedTuple):
    """The labels of the queries and of the items, as booleans with one column for each label."""

    queries: np.ndarray
    items: np.ndarray
    grades: int
    """The number of grades. An item's grade is the number of labels that it shares with the query, up to
    `grades - 1`. With two grades, an item is simply relevant (1) or not (0)."""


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


class OwnRows:
    """The rows that each query must not find when the queries search each other: itself and its copies.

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
