"""Neighbours within any subset of a view's rows, answered from one deep list of all of them."""

import numpy as np

from hashbench.core.cache import cached
from hashbench.core.digests import Arrays
from hashbench.core.sourcecode import own_code
from hashbench.data.neighbours import approximate, exact
from hashbench.data.view import Matrix, blocks

EXACT_UP_TO = 300_000
"""Training rows, under `neighbours: auto`. All of NUS-WIDE is 269,648."""
_DEPTH = 64


class NeighbourIndex:
    """With a `key` that identifies X, a cached list speeds up an exact search, and changes no answer."""

    def __init__(self, X: Matrix, key: str | None = None, is_exact: bool = True):
        self._X, self._key, self.is_exact = X, key, is_exact
        self._lists: Arrays = {}

    def _search(self, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        return (exact if self.is_exact else approximate).search(self._X, queries, among, k)

    def deep_list(self, threads: int = 1) -> Arrays:
        def build() -> Arrays:
            everyone = np.arange(self._X.shape[0])
            rows, distances = exact.search(
                self._X, everyone, everyone, min(_DEPTH, len(everyone) - 1), threads
            )
            return {"rows": rows, "distances": distances}

        self._lists = self._lists or cached("neighbours", self._key, own_code(__name__), build)
        return self._lists

    def nearest(self, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The row numbers and squared distances of each query's k nearest other rows in `among`."""
        total = self._X.shape[0]
        if self._key is None or not self.is_exact or len(among) * _DEPTH < k * total:
            return self._search(queries, among, k)
        allowed = np.zeros(total, bool)
        allowed[among] = True
        rows, distances = np.empty((len(queries), k), np.int32), np.empty((len(queries), k))
        enough = np.empty(len(queries), bool)
        lists = self.deep_list()
        for block in blocks(len(queries)):
            listed = lists["rows"][queries[block]]
            usable = allowed[listed]
            place = usable.cumsum(axis=1, dtype=np.int16)
            enough[block] = place[:, -1] >= k
            taken = usable & (place <= k) & enough[block, None]
            rows[block][enough[block]] = listed[taken].reshape(-1, k)
            distances[block][enough[block]] = lists["distances"][queries[block]][taken].reshape(-1, k)
        if not enough.all():
            rows[~enough], distances[~enough] = self._search(queries[~enough], among, k)
        return rows, distances
