"""Neighbours within any subset of a view's rows, answered from one deep list of all of them."""

import numpy as np

from hashbench.core.cache import cached
from hashbench.core.digests import Arrays, array_digest
from hashbench.core.sourcecode import source_digest
from hashbench.data.neighbours import approximate, exact
from hashbench.data.view import Matrix, blocks

MAX_EXACT_ROWS = 300_000
"""Training rows, under `neighbours: auto`. All of NUS-WIDE is 269,648."""
_DEPTH, _DEPTH_IN_A_SPLIT = 64, 32


class NeighbourIndex:
    """With a `key` that identifies X, a cached list speeds up an exact search, and changes no answer.

    The list is of all X's rows or, if no others will be asked about, of the rising row numbers `within`.
    """

    def __init__(
        self, X: Matrix, key: str | None = None, is_exact: bool = True, within: np.ndarray | None = None
    ):
        self._X, self._key, self.is_exact = X, key, is_exact
        self._listed = np.arange(X.shape[0]) if within is None else within
        self._depth = min(_DEPTH if within is None else _DEPTH_IN_A_SPLIT, len(self._listed) - 1)
        self._lists: Arrays = {}

    def of_some(self, rows: np.ndarray) -> "NeighbourIndex":
        """An index with a list of its own, for questions about these rows alone."""
        return NeighbourIndex(self._X, f"{self._key} {array_digest({'rows': rows})}", within=rows)

    def _search(self, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        return (exact if self.is_exact else approximate).search(self._X, queries, among, k)

    def deep_list(self, threads: int = 1) -> Arrays:
        def build() -> Arrays:
            rows, distances = exact.search(self._X, self._listed, self._listed, self._depth, threads)
            return {"rows": rows, "distances": distances}

        self._lists = self._lists or cached("neighbours", self._key, source_digest(__name__), build)
        return self._lists

    def nearest(self, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The row numbers and squared distances of each query's k nearest other rows in `among`."""
        if self._key is None or not self.is_exact or len(among) * self._depth < k * len(self._listed):
            return self._search(queries, among, k)
        allowed = np.zeros(self._X.shape[0], bool)
        allowed[among] = True
        rows, distances = np.empty((len(queries), k), np.int32), np.empty((len(queries), k))
        enough = np.empty(len(queries), bool)
        lists, places = self.deep_list(), np.searchsorted(self._listed, queries)
        for block in blocks(len(queries)):
            listed = lists["rows"][places[block]]
            usable = allowed[listed]
            place = usable.cumsum(axis=1, dtype=np.int16)
            enough[block] = place[:, -1] >= k
            taken = usable & (place <= k) & enough[block, None]
            rows[block][enough[block]] = listed[taken].reshape(-1, k)
            distances[block][enough[block]] = lists["distances"][places[block]][taken].reshape(-1, k)
        if not enough.all():
            rows[~enough], distances[~enough] = self._search(queries[~enough], among, k)
        return rows, distances
