"""Neighbours within any subset of a view's rows, answered from one deep list of all of them."""

from functools import cached_property

import numpy as np

from hashbench.core.cache import cached
from hashbench.core.digests import Arrays
from hashbench.core.sourcecode import own_code
from hashbench.data.neighbours.exact import search
from hashbench.data.view import Matrix

_DEPTH = 64


class NeighbourIndex:
    """Answers exactly as `search` would. With a `key` that identifies X, a cached list speeds it up."""

    def __init__(self, X: Matrix, key: str | None = None):
        self._X, self._key = X, key

    @cached_property
    def deep_list(self) -> Arrays:
        def build() -> Arrays:
            everyone = np.arange(self._X.shape[0])
            rows, distances = search(self._X, everyone, everyone, min(_DEPTH, len(everyone) - 1))
            return {"rows": rows, "distances": distances}

        return cached("neighbours", self._key, own_code(__name__), build)

    def nearest(self, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The row numbers and squared distances of each query's k nearest other rows in `among`."""
        total = self._X.shape[0]
        if self._key is None or len(among) * _DEPTH < k * total:
            return search(self._X, queries, among, k)
        allowed = np.zeros(total, bool)
        allowed[among] = True
        listed = self.deep_list["rows"][queries]
        usable = allowed[listed]
        place = usable.cumsum(axis=1, dtype=np.int16)
        enough = place[:, -1] >= k
        taken = usable & (place <= k) & enough[:, None]
        rows, distances = np.empty((len(queries), k), np.int32), np.empty((len(queries), k))
        rows[enough] = listed[taken].reshape(-1, k)
        distances[enough] = self.deep_list["distances"][queries][taken].reshape(-1, k)
        if not enough.all():
            rows[~enough], distances[~enough] = search(self._X, queries[~enough], among, k)
        return rows, distances
