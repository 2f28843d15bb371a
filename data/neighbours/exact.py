"""Exact nearest neighbours by Euclidean distance, with ties broken by row number.

A pair's distance is computed in double precision from its two rows alone. So the answer never
depends on which other rows were searched, which is what lets one deep search serve every split.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

import numpy as np
from scipy.sparse import issparse

from hashbench.core.compiled import inline, kernel
from hashbench.core.progress import report_progress
from hashbench.data.sparse import parts
from hashbench.data.view import Matrix, blocks, squared_row_norms

TASK = "Finding neighbours"
_TILE, _RUN = 1024, 128
_HELD_ROWS = 32 * _TILE
"""A dense search copies at most this many rows of each side at a time."""


def search(
    X: Matrix, queries: np.ndarray, among: np.ndarray, k: int, threads: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """For each row number in `queries`, its k nearest other rows in `among`, nearest first.

    Returns their row numbers and squared distances, each of shape (queries, k). `threads` changes no answer.
    """
    best, symmetric = Nearest(X, queries, k), np.array_equal(queries, among) and not issparse(X)
    held = _HELD_ROWS
    if threads > 1:
        held = min(held, _TILE * (1 + len(queries) // (4 * threads * _TILE)))
    askers = blocks(len(queries), held)
    offered = [slice(0, len(among))] if issparse(X) else blocks(len(among), held)
    # Two pairs with the same sum have no part in common, so in this order threads seldom wait for each other.
    pairs = [(a, b) for a in range(len(askers)) for b in range(a if symmetric else 0, len(offered))]
    pairs.sort(key=lambda pair: sum(pair) % len(askers))
    locks = [threading.Lock() for _ in askers]

    def offer(pair: tuple[int, int]) -> None:
        a, b = pair
        with locks[a], locks[b] if symmetric and b > a else nullcontext():
            best.offer(among[offered[b]], askers[a], mirror=offered[b] if symmetric else None)

    with ThreadPoolExecutor(threads) as pool:
        for done, _ in enumerate((map if threads == 1 else pool.map)(offer, pairs), 1):
            if len(pairs) > 1:
                report_progress(TASK, done, len(pairs))
    return best.result()


class Nearest:
    """The k nearest rows of X that each query has been offered so far."""

    def __init__(self, X: Matrix, queries: np.ndarray, k: int):
        self._X = _without_constant_columns(X) if issparse(X) else np.require(X, np.float32, ("C", "W"))
        self._norms = squared_row_norms(self._X) if issparse(X) else None
        self._queries = queries.astype(np.int32)
        self._rows = np.full((len(queries), k), np.iinfo(np.int32).max, np.int32)
        self._distances = np.full((len(queries), k), np.inf)

    def offer(self, among: np.ndarray, to: slice | np.ndarray, mirror: slice | None = None) -> None:
        """Offer rows to the queries at the places `to`. No row may be offered to a query twice.

        If these rows are themselves the queries at the places `mirror`, each pair serves both its ends.
        """
        X, queries, among = self._X, self._queries[to], among.astype(np.int32)
        heaps = self._rows[to], self._distances[to]
        if issparse(X):
            _search_sparse(*parts(X), *parts(X[among].T.tocsr()), self._norms, queries, among, *heaps)
        else:
            _search_dense(X, queries, among, heaps, mirror and (self._rows[mirror], self._distances[mirror]))
        self._rows[to], self._distances[to] = heaps

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        for block in blocks(len(self._rows)):
            order = np.lexsort((self._rows[block], self._distances[block]))
            for table in self._rows, self._distances:
                table[block] = np.take_along_axis(table[block], order, 1)
        return self._rows, self._distances


def _without_constant_columns(X: Matrix) -> Matrix:
    """They change no distance, and a large one would drown the others in |a|^2 + |b|^2 - 2 a.b."""
    full = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0])
    constant = full[np.ptp(X[:, full].toarray(), axis=0) == 0] if len(full) else full
    return X[:, np.setdiff1d(np.arange(X.shape[1]), constant)] if len(constant) else X


def _search_dense(
    X: np.ndarray, queries: np.ndarray, among: np.ndarray, heaps: Any, mirror_heaps: Any
) -> None:
    """Single-precision matrix products bound each distance from below; only near pairs are measured."""
    same = mirror_heaps is not None and np.array_equal(queries, among)
    right = X[among]
    centre = right.mean(axis=0, dtype=np.float64).astype(np.float32)
    right -= centre
    # Scaling by a power of two is exact, and keeps the products clear of overflow and underflow.
    unit = 2.0 ** -int(np.clip(np.frexp(max(right.max(initial=0), -right.min(initial=0)))[1], -60, 60))
    right *= np.float32(unit)
    # Rounding in a d-term product is at most d * eps / 2 of the two rows' squared norms.
    slack = 1 - (X.shape[1] + 16) * float(np.finfo(np.float32).eps)
    right_norms = slack * squared_row_norms(right) - 1e-30
    no_heaps = [heap[:0] for heap in heaps]
    for a in blocks(len(queries), _TILE):
        left, left_norms = np.empty((a.stop - a.start, X.shape[1]), np.float32), np.empty(a.stop - a.start)
        _centred_rows(X, queries[a], centre, unit, left, left_norms)
        for b in blocks(len(among), _TILE):
            if same and b.start < a.start:
                continue
            mirrored = mirror_heaps is not None and not (same and a == b)
            _offer_tile(
                *(
                    X,
                    left @ right[b].T,
                    unit**2,
                    slack * left_norms - 1e-30,
                    right_norms[b],
                    queries[a],
                    among[b],
                ),
                *(heap[a] for heap in heaps),
                *([heap[b] for heap in mirror_heaps] if mirrored else no_heaps),
            )


@kernel("f4[:, ::1], i4[::1], f4[::1], f4, f4[:, ::1], f8[::1]", fastmath={"reassoc"})
def _centred_rows(X: Any, rows: Any, centre: Any, unit: float, out: Any, norms: Any) -> None:
    """(X[rows] - centre) * unit, and its rows' squared norms, in one pass."""
    for i, row in enumerate(rows):
        norm = 0.0
        for column in range(X.shape[1]):
            out[i, column] = (X[row, column] - centre[column]) * unit
            norm += np.float64(out[i, column]) ** 2
        norms[i] = norm


@inline
def _offer(rows: Any, distances: Any, i: int, row: int, distance: float) -> None:
    """Put a candidate into heap i, whose root is the worst neighbour so far, if it is better."""
    if distance > distances[i, 0] or (distance == distances[i, 0] and row > rows[i, 0]):
        return
    size, at = rows.shape[1], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and (distances[i, child + 1], rows[i, child + 1]) > (
            distances[i, child],
            rows[i, child],
        ):
            child += 1
        if (distances[i, child], rows[i, child]) < (distance, row):
            break
        distances[i, at], rows[i, at] = distances[i, child], rows[i, child]
        at = child
    distances[i, at], rows[i, at] = distance, row


@kernel(
    "f4[:, ::1], f4[:, ::1], f8, f8[::1], f8[::1], i4[::1], i4[::1],"
    "i4[:, ::1], f8[:, ::1], i4[:, ::1], f8[:, ::1]",
    fastmath={"reassoc"},
)
def _offer_tile(
    X: Any,
    products: Any,
    unit: float,
    left_norms: Any,
    right_norms: Any,
    left: Any,
    right: Any,
    rows: Any,
    distances: Any,
    mirror_rows: Any,
    mirror_distances: Any,
) -> None:
    """Offer each pair of a tile to its left row's heap and, if mirror heaps are given, to its right's."""
    mirrored = len(mirror_rows) > 0
    reach = np.empty(len(right))
    for j in range(len(right)):  # numba takes seconds to compile this as one assignment.
        reach[j] = unit * mirror_distances[j, 0] if mirrored else -1.0
    near = np.zeros(8 * (len(right) // 8 + 1), np.uint8)
    any_near = near.view(np.uint64)
    for i in range(len(left)):
        own_reach, norm = unit * distances[i, 0], left_norms[i]
        for j in range(len(right)):
            bound = norm + right_norms[j] - 2.0 * products[i, j]
            near[j] = (bound <= own_reach) | (bound <= reach[j])
        for group in range(len(any_near)):
            if any_near[group] == 0:
                continue
            for j in range(8 * group, 8 * group + 8):
                if not near[j] or left[i] == right[j]:
                    continue
                if norm + right_norms[j] - 2.0 * products[i, j] > max(unit * distances[i, 0], reach[j]):
                    continue  # Nearer rows have been found in this tile meanwhile.
                a, b, distance = np.uintp(left[i]), np.uintp(right[j]), 0.0
                for column in range(X.shape[1]):
                    distance += (np.float64(X[a, column]) - np.float64(X[b, column])) ** 2
                _offer(rows, distances, i, right[j], distance)
                if mirrored:
                    _offer(mirror_rows, mirror_distances, j, left[i], distance)
                    reach[j] = unit * mirror_distances[j, 0]


@kernel("i4[::1], i4[::1], f4[::1]," * 2 + "f8[::1], i4[::1], i4[::1], i4[:, ::1], f8[:, ::1]")
def _search_sparse(
    starts: Any,
    columns: Any,
    values: Any,
    column_starts: Any,
    holders: Any,
    held: Any,
    norms: Any,
    queries: Any,
    among: Any,
    rows: Any,
    distances: Any,
) -> None:
    """Accumulate each query's products through an inverted index."""
    among_norms = norms[among]
    products = np.zeros(len(among))
    for i, query in enumerate(queries):
        for entry in range(starts[query], starts[query + 1]):
            value, column = np.float64(values[entry]), columns[entry]
            for at in range(np.uintp(column_starts[column]), np.uintp(column_starts[column + 1])):
                products[np.uintp(holders[at])] += value * held[at]
        worst, norm = distances[i, 0], norms[query]
        for start in range(0, len(among), _RUN):
            run = range(np.uintp(start), np.uintp(min(start + _RUN, len(among))))
            near = 0
            for j in run:  # This loop runs on vectors, and rules out most runs.
                near += norm + among_norms[j] - 2.0 * products[j] <= worst
            if near:
                for j in run:
                    distance = norm + among_norms[j] - 2.0 * products[j]
                    if distance <= worst and among[j] != query:
                        _offer(rows, distances, i, among[j], max(distance, 0.0))
                        worst = distances[i, 0]
        products[:] = 0.0
