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
from hashbench.data.sparse import csr_parts
from hashbench.data.view import Matrix, blocks, squared_row_norms

TASK = "Finding neighbours"
_TILE = 1024
"""A dense search compares this many rows with this many others in one matrix product."""
_RUN = 128
"""A sparse search tests this many rows at once for whether any of them is near."""
_MAX_BLOCK_ROWS = 32 * _TILE
"""A dense search copies at most this many rows of each side at a time."""


def search(
    X: Matrix, queries: np.ndarray, among: np.ndarray, k: int, threads: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """For each row number in `queries`, find its k nearest other rows in `among`, nearest first.

    Returns their row numbers and squared distances, each of shape (queries, k). `threads` changes no answer.
    """
    best = Nearest(X, queries, k)
    # In a symmetric search, comparing block a with block b also finds the neighbours of b in a.
    symmetric = np.array_equal(queries, among) and not issparse(X)
    block_rows = _MAX_BLOCK_ROWS
    if threads > 1:
        block_rows = min(block_rows, _TILE * (1 + len(queries) // (4 * threads * _TILE)))
    query_blocks = blocks(len(queries), block_rows)
    among_blocks = [slice(0, len(among))] if issparse(X) else blocks(len(among), block_rows)
    pairs: list[tuple[int, int]] = []
    for a in range(len(query_blocks)):
        first = a if symmetric else 0
        pairs += [(a, b) for b in range(first, len(among_blocks))]
    # Two pairs with the same sum have no block in common, so in this order threads seldom wait for a lock.
    pairs.sort(key=lambda pair: sum(pair) % len(query_blocks))
    locks = [threading.Lock() for _ in query_blocks]

    def compare(pair: tuple[int, int]) -> None:
        a, b = pair
        mirror = among_blocks[b] if symmetric else None
        mirror_lock = locks[b] if symmetric and b > a else nullcontext()
        with locks[a], mirror_lock:
            best.offer(among[among_blocks[b]], query_blocks[a], mirror)

    with ThreadPoolExecutor(threads) as pool:
        comparisons = map(compare, pairs) if threads == 1 else pool.map(compare, pairs)
        for done, _ in enumerate(comparisons, 1):
            if len(pairs) > 1:
                report_progress(TASK, done, len(pairs))
    return best.result()


class Nearest:
    """For each query, the k nearest of the rows of X that the query has been offered so far.

    A query's rows and distances form a heap, whose root is the farthest of the k.
    """

    def __init__(self, X: Matrix, queries: np.ndarray, k: int):
        self._X = _without_constant_columns(X) if issparse(X) else np.require(X, np.float32, ("C", "W"))
        self._norms = squared_row_norms(self._X) if issparse(X) else None
        self._queries = queries.astype(np.int32)
        self._rows = np.full((len(queries), k), np.iinfo(np.int32).max, np.int32)
        self._distances = np.full((len(queries), k), np.inf)

    def offer(self, among: np.ndarray, to: slice | np.ndarray, mirror: slice | None = None) -> None:
        """Offer the rows `among` to the queries `queries[to]`. No row may be offered to a query twice.

        If the rows are themselves the queries `queries[mirror]`, each pair is offered in both directions.
        """
        X = self._X
        queries = self._queries[to]
        among = among.astype(np.int32)
        heaps = self._rows[to], self._distances[to]
        if issparse(X):
            by_column = X[among].T.tocsr()
            _search_sparse(*csr_parts(X), *csr_parts(by_column), self._norms, queries, among, *heaps)
        else:
            mirror_heaps = None if mirror is None else (self._rows[mirror], self._distances[mirror])
            _search_dense(X, queries, among, heaps, mirror_heaps)
        self._rows[to], self._distances[to] = heaps

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """Sort each heap, and return the row numbers and the squared distances, nearest first."""
        for block in blocks(len(self._rows)):
            order = np.lexsort((self._rows[block], self._distances[block]))
            for table in self._rows, self._distances:
                table[block] = np.take_along_axis(table[block], order, 1)
        return self._rows, self._distances


def _without_constant_columns(X: Matrix) -> Matrix:
    """Return a sparse matrix without its constant, nonzero columns.

    Such a column changes no distance, but a large one would cause rounding errors in |a|^2 + |b|^2 - 2 a.b.
    """
    full = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0])
    if not len(full):
        return X
    constant = full[np.ptp(X[:, full].toarray(), axis=0) == 0]
    if not len(constant):
        return X
    return X[:, np.setdiff1d(np.arange(X.shape[1]), constant)]


def _search_dense(
    X: np.ndarray, queries: np.ndarray, among: np.ndarray, heaps: Any, mirror_heaps: Any
) -> None:
    """Offer rows of a dense matrix to the queries, one tile of pairs at a time.

    A matrix product in single precision gives a lower bound on each distance. Only the pairs whose bound is
    small enough are then measured in double precision. The queries are `left`, and the rows are `right`.
    """
    is_same_rows = mirror_heaps is not None and np.array_equal(queries, among)
    right = X[among]
    centre = right.mean(axis=0, dtype=np.float64).astype(np.float32)
    right -= centre
    # Scaling by a power of two is exact, and keeps the products clear of overflow and underflow.
    largest = max(right.max(initial=0), -right.min(initial=0))
    _, exponent = np.frexp(largest)
    unit = 2.0 ** -int(np.clip(exponent, -60, 60))
    right *= np.float32(unit)
    # Rounding in a d-term product is at most d * eps / 2 of the two rows' squared norms.
    slack = 1 - (X.shape[1] + 16) * float(np.finfo(np.float32).eps)
    right_norms = slack * squared_row_norms(right) - 1e-30
    no_heaps = [heap[:0] for heap in heaps]
    for a in blocks(len(queries), _TILE):
        left = np.empty((a.stop - a.start, X.shape[1]), np.float32)
        left_norms = np.empty(len(left))
        _centred_rows(X, queries[a], centre, unit, left, left_norms)
        left_norms = slack * left_norms - 1e-30
        left_heaps = [heap[a] for heap in heaps]
        for b in blocks(len(among), _TILE):
            if is_same_rows and b.start < a.start:
                continue
            is_mirrored = mirror_heaps is not None and not (is_same_rows and a == b)
            right_heaps = [heap[b] for heap in mirror_heaps] if is_mirrored else no_heaps
            products = left @ right[b].T
            _offer_tile(
                X,
                products,
                unit**2,
                left_norms,
                right_norms[b],
                queries[a],
                among[b],
                *left_heaps,
                *right_heaps,
            )


@kernel("f4[:, ::1], i4[::1], f4[::1], f4, f4[:, ::1], f8[::1]", fastmath={"reassoc"})
def _centred_rows(X: Any, rows: Any, centre: Any, unit: float, out: Any, norms: Any) -> None:
    """Write (X[rows] - centre) * unit to `out`, and the squared norms of its rows to `norms`."""
    for i, row in enumerate(rows):
        norm = 0.0
        for column in range(X.shape[1]):
            out[i, column] = (X[row, column] - centre[column]) * unit
            norm += np.float64(out[i, column]) ** 2
        norms[i] = norm


@inline
def _offer(rows: Any, distances: Any, i: int, row: int, distance: float) -> None:
    """Put a row into heap i if it is nearer than the root, which is the farthest neighbour so far."""
    if distance > distances[i, 0] or (distance == distances[i, 0] and row > rows[i, 0]):
        return
    size = rows.shape[1]
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        other = child + 1
        if other < size and (distances[i, other], rows[i, other]) > (distances[i, child], rows[i, child]):
            child = other
        if (distances[i, child], rows[i, child]) < (distance, row):
            break
        distances[i, at] = distances[i, child]
        rows[i, at] = rows[i, child]
        at = child
    distances[i, at] = distance
    rows[i, at] = row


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
    """Offer each pair of a tile to the left row's heap and, if there are mirror heaps, to the right row's.

    A row's reach is the distance of its farthest neighbour so far. A pair whose lower bound lies beyond the
    reach of both its rows is skipped.
    """
    mirrored = len(mirror_rows) > 0
    reach = np.empty(len(right))
    for j in range(len(right)):  # numba takes seconds to compile this as one assignment.
        reach[j] = unit * mirror_distances[j, 0] if mirrored else -1.0
    near = np.zeros(8 * (len(right) // 8 + 1), np.uint8)
    any_near = near.view(np.uint64)  # Each of these numbers tests eight flags at once.
    for i in range(len(left)):
        own_reach = unit * distances[i, 0]
        norm = left_norms[i]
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
                a = np.uintp(left[i])
                b = np.uintp(right[j])
                distance = 0.0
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
    column_rows: Any,
    column_values: Any,
    norms: Any,
    queries: Any,
    among: Any,
    rows: Any,
    distances: Any,
) -> None:
    """Offer rows of a sparse matrix to the queries.

    The first three arrays hold the matrix by rows. The next three hold the rows `among` by columns, so that
    a query's products with all those rows need only the columns in which the query is not zero.
    """
    among_norms = norms[among]
    products = np.zeros(len(among))
    for i, query in enumerate(queries):
        for entry in range(starts[query], starts[query + 1]):
            value = np.float64(values[entry])
            column = columns[entry]
            for at in range(np.uintp(column_starts[column]), np.uintp(column_starts[column + 1])):
                products[np.uintp(column_rows[at])] += value * column_values[at]
        worst = distances[i, 0]
        norm = norms[query]
        for start in range(0, len(among), _RUN):
            run = range(np.uintp(start), np.uintp(min(start + _RUN, len(among))))
            near = 0
            for j in run:  # The CPU does several steps of this loop at once, and it rules out most runs.
                near += norm + among_norms[j] - 2.0 * products[j] <= worst
            if near:
                for j in run:
                    distance = norm + among_norms[j] - 2.0 * products[j]
                    if distance <= worst and among[j] != query:
                        _offer(rows, distances, i, among[j], max(distance, 0.0))
                        worst = distances[i, 0]
        products[:] = 0.0
