"""Which items are relevant to a query: those that share a label with it, or else its own partners.

A ranking first counts the items by the labels that they share with each query. Two things are then corrected
for the few items that a query has a link to: its partners become relevant, and its own rows are taken out.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

GroupOf = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A function of some queries and one item for each. It gives the group of ties that each item stands in."""


class Links:
    """The items that have the same number as each query."""

    def __init__(self, query_numbers: np.ndarray, item_numbers: np.ndarray):
        self._sorted_items = np.argsort(item_numbers, kind="stable")
        sorted_numbers = item_numbers[self._sorted_items]
        self._starts = np.searchsorted(sorted_numbers, query_numbers)
        self.sizes = np.searchsorted(sorted_numbers, query_numbers, side="right") - self._starts

    def of_query(self, query: int) -> np.ndarray:
        start = self._starts[query]
        return self._sorted_items[start : start + self.sizes[query]]

    def in_turn(self, queries: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield every query's first item, then its second, and so on.

        Each result holds the places in `queries` of those that have such an item, and those items.
        """
        for member in range(self.sizes[queries].max()):
            places = np.flatnonzero(self.sizes[queries] > member)
            yield places, self._sorted_items[self._starts[queries[places]] + member]


@dataclass(frozen=True)
class Relevance:
    """Each item has a grade for each query. Grade 0 means that the item is not relevant."""

    query_labels: np.ndarray
    """Booleans, with one column for each label."""
    item_labels: np.ndarray
    grades: int = 2
    """The number of grades. An item's grade is the number of labels that it shares with the query, up to
    `grades - 1`. With two grades, an item is simply relevant or not."""
    partners: Links | None = None
    """The items that are relevant to each query, where there are no labels."""
    own_rows: Links | None = None
    """The items that each query does not rank, where the queries search each other: itself and its copies."""

    @classmethod
    def of_pairs(cls, query_numbers: np.ndarray, item_numbers: np.ndarray) -> "Relevance":
        """Return the relevance in which a query must find the items that have its own number."""
        no_query_labels = np.zeros((len(query_numbers), 0), bool)
        no_item_labels = np.zeros((len(item_numbers), 0), bool)
        return cls(no_query_labels, no_item_labels, partners=Links(query_numbers, item_numbers))

    def correct(self, counts: np.ndarray, queries: np.ndarray, group_of: GroupOf) -> None:
        """Correct these queries' `counts`, in place, for their partners and their own rows."""
        if self.partners:
            for places, items in self.partners.in_turn(queries):
                groups = group_of(queries[places], items)
                counts[places, groups, 0] -= 1
                counts[places, groups, 1] += 1
        if self.own_rows:
            for places, items in self.own_rows.in_turn(queries):
                groups = group_of(queries[places], items)
                shared = (self.query_labels[queries[places]] & self.item_labels[items]).sum(axis=1)
                counts[places, groups, np.minimum(shared, self.grades - 1)] -= 1

    def grades_for(self, query: int) -> np.ndarray:
        """Return the grade of every item for one query. An item that the query does not rank has -1."""
        shared = self.item_labels[:, self.query_labels[query]].sum(axis=1)
        grades = np.minimum(shared, self.grades - 1)
        if self.partners:
            grades[self.partners.of_query(query)] = 1
        if self.own_rows:
            grades[self.own_rows.of_query(query)] = -1
        return np.asarray(grades)
