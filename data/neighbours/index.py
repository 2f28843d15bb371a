"""Finding neighbours within any subset of a view's rows.

One search finds many neighbours of every row, and the cache keeps that result, the deep list. The nearest
rows within a subset are then the first entries of the deep list that belong to the subset.
"""

import numpy as np

from hashbench.core.cache import cached
from hashbench.core.digests import Arrays, array_digest
from hashbench.core.sourcecode import source_digest
from hashbench.data.neighbours import approximate, exact
from hashbench.data.neighbours.repeated import search_among_themselves
from hashbench.data.view import Matrix, blocks

MAX_EXACT_ROWS = 300_000
"""Under `neighbours: auto`, the search is exact up to this many training rows. NUS-WIDE has 269,648."""
_DEPTH = 64
"""The deep list of a whole view holds this many neighbours of each row."""
_DEPTH_IN_A_SPLIT = 32
"""The deep list of one split's rows needs fewer neighbours, because fewer of them are unusable."""


class NeighbourIndex:
    """An object that finds the nearest neighbours among the rows of X.

    Args:
        X: The features.
        key: A text that identifies X. With a key, an exact search uses a cached deep list, which makes it
            faster and changes no answer.
        is_exact: Whether the search must be exact.
        within: The only rows that will be asked about, in rising order. By default, all rows.
    """

    def __init__(
        self, X: Matrix, key: str | None = None, is_exact: bool = True, within: np.ndarray | None = None
    ):
        self._X = X
        self._key = key
        self.is_exact = is_exact
        self._listed_rows = np.arange(X.shape[0]) if within is None else within
        depth = _DEPTH if within is None else _DEPTH_IN_A_SPLIT
        self._depth = min(depth, len(self._listed_rows) - 1)
        self._deep_list: Arrays = {}

    def of_some(self, rows: np.ndarray) -> "NeighbourIndex":
        """Return an index for questions about these rows alone. It has a deep list of its own."""
        return NeighbourIndex(self._X, f"{self._key} {array_digest({'rows': rows})}", within=rows)

    def _search(self, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        if self.is_exact:
            return exact.search(self._X, queries, among, k)
        return approximate.search(self._X, queries, among, k)

    def deep_list(self, threads: int = 1) -> Arrays:
        """Return the deep list's `rows` and squared `distances`. They are computed if they are not cached."""

        def build() -> Arrays:
            rows, distances = search_among_themselves(self._X, self._listed_rows, self._depth, threads)
            return {"rows": rows, "distances": distances}

        if not self._deep_list:
            self._deep_list = cached("neighbours", self._key, source_digest(__name__), build)
        return self._deep_list

    def nearest(self, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the row numbers and squared distances of each query's k nearest other rows in `among`."""
        # In a small subset, a typical row of the deep list would hold fewer than k of the subset's rows.
        is_small_subset = len(among) * self._depth < k * len(self._listed_rows)
        if self._key is None or not self.is_exact or is_small_subset:
            return self._search(queries, among, k)
        allowed = np.zeros(self._X.shape[0], bool)
        allowed[among] = True
        deep_list = self.deep_list()
        places = np.searchsorted(self._listed_rows, queries)

        rows = np.empty((len(queries), k), np.int32)
        distances = np.empty((len(queries), k))
        has_enough = np.empty(len(queries), bool)
        for block in blocks(len(queries)):
            listed_rows = deep_list["rows"][places[block]]
            listed_distances = deep_list["distances"][places[block]]
            usable = allowed[listed_rows]
            usable_so_far = usable.cumsum(axis=1, dtype=np.int16)
            has_enough[block] = usable_so_far[:, -1] >= k
            taken = usable & (usable_so_far <= k) & has_enough[block, None]
            rows[block][has_enough[block]] = listed_rows[taken].reshape(-1, k)
            distances[block][has_enough[block]] = listed_distances[taken].reshape(-1, k)
        if not has_enough.all():
            rows[~has_enough], distances[~has_enough] = self._search(queries[~has_enough], among, k)
        return rows, distances
