"""Approximate nearest neighbours, through an inverted file.

k-means groups a low-dimensional sketch of the rows into cells. A query is compared exactly with the rows of
its nearest cells alone. So every distance is true, and the time for each query hardly grows with the rows.

That compares a query with more rows than a walk through a neighbour graph does, but by matrix products, which
are over ten times as fast for each row.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from hashbench.core.progress import report_progress
from hashbench.data.neighbours import exact
from hashbench.data.view import Matrix, blocks


class Reach(NamedTuple):
    """How many cells a query looks in, and about how many rows each has."""

    probes: int
    cell_rows: int


DENSE = Reach(probes=40, cell_rows=256)
SPARSE = Reach(probes=32, cell_rows=1024)
"""A sparse query is compared with more rows, because its sketch says less and a comparison costs less."""
_SKETCH_WIDTH = 64
_SKETCH_ROWS = 20_000
"""The axes of the sketch are computed from at most this many rows."""
_K_MEANS_ROUNDS = 5
_K_MEANS_ROWS_PER_CELL = 48
_FEW_QUERIES = 2000
"""For this many queries or fewer, the search is exact."""


def search(X: Matrix, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return about the same as `exact.search`. With few rows or few queries, that function is simply used."""
    reach = SPARSE if issparse(X) else DENSE
    if len(among) <= 2 * reach.probes * reach.cell_rows or len(queries) <= _FEW_QUERIES:
        return exact.search(X, queries, among, k)
    home, probed = nearest_cells(X, queries, among, reach)
    return search_cells(X, queries, among, k, home, probed)


def nearest_cells(
    X: Matrix, queries: np.ndarray, among: np.ndarray, reach: Reach
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cell of each row in `among`, and the cells that each query looks in, nearest first."""
    rng = np.random.default_rng(0)
    cell_count = len(among) // reach.cell_rows
    sample = np.sort(rng.permutation(among)[:_SKETCH_ROWS])
    axes = _leading_axes(X[sample], rng)

    def sketch(rows: np.ndarray) -> np.ndarray:
        return np.vstack([X[rows[block]] @ axes for block in blocks(len(rows))])

    members = sketch(among)
    mean = members.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = float(np.ptp(members)) or 1.0
    members = (members - mean) / spread
    training_rows = rng.permutation(len(among))[: _K_MEANS_ROWS_PER_CELL * cell_count]
    centres = _k_means(members[training_rows], cell_count)
    if np.array_equal(queries, among):
        probed = _nearest_centres(members, centres, reach.probes)
        return probed[:, 0], probed
    home = _nearest_centres(members, centres, 1)[:, 0]
    probed = _nearest_centres((sketch(queries) - mean) / spread, centres, reach.probes)
    return home, probed


def _k_means(points: np.ndarray, count: int) -> np.ndarray:
    """Return `count` centres after a few rounds of Lloyd's algorithm, starting from the first points."""
    centres = points[:count]
    for _ in range(_K_MEANS_ROUNDS):
        cells = _nearest_centres(points, centres, 1)[:, 0]
        members = csr_array((np.ones(len(cells)), (cells, np.arange(len(cells)))), (count, len(cells)))
        sizes = members.sum(axis=1)[:, None]
        centres = np.where(sizes > 0, members @ points / np.maximum(sizes, 1), centres).astype(np.float32)
    return centres


def _nearest_centres(points: np.ndarray, centres: np.ndarray, k: int) -> np.ndarray:
    """Return the k nearest centres of each point, nearest first."""
    nearest = np.empty((len(points), k), np.min_scalar_type(len(centres)))
    halved_norms = (centres**2).sum(axis=1) / 2
    for block in blocks(len(points), 256):
        # These are half the squared distances, less a term that is the same for all of a point's centres.
        distances = halved_norms - points[block] @ centres.T
        if k > 1:
            best = np.argpartition(distances, k - 1, axis=1)[:, :k]
        else:
            best = distances.argmin(axis=1)[:, None]
        order = np.take_along_axis(distances, best, axis=1).argsort(axis=1)
        nearest[block] = np.take_along_axis(best, order, axis=1)
    return nearest


def _leading_axes(sample: Matrix, rng: np.random.Generator) -> np.ndarray:
    """Return roughly the principal axes of the sample, by subspace iteration."""
    mean = np.asarray(sample.mean(axis=0), np.float64)
    if issparse(sample):
        # Centring would make the sample dense, so the mean is subtracted inside each product.
        sample = sample.astype(np.float64)
        shift = mean
    else:
        sample = sample - mean
        shift = np.zeros_like(mean)
    axes = rng.standard_normal((len(mean), min(_SKETCH_WIDTH, len(mean))))
    for _ in range(4):
        axes = np.linalg.qr(sample.T @ (sample @ axes - shift @ axes))[0]
    return axes.astype(np.float32)


def search_cells(
    X: Matrix, queries: np.ndarray, among: np.ndarray, k: int, home: np.ndarray, probed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compare each query with the rows of its cells. `home` and `probed` come from `nearest_cells`.

    The loops go cell by cell, so that a cell's rows are read once for all the queries that look in it.
    """
    cell_count = int(max(home.max(), probed.max())) + 1
    members_of_cell = _by_cell(home[:, None], cell_count)
    best = exact.Nearest(X, queries, k)

    def search_cell(cell: int, cell_queries: np.ndarray) -> None:
        members = members_of_cell[cell]
        if len(members) and len(cell_queries):
            best.offer(among[members], cell_queries)

    # A query's nearest cell comes first, so that most rows of its other cells are ruled out at once.
    for cell, cell_queries in enumerate(_by_cell(probed[:, :1], cell_count)):
        search_cell(cell, cell_queries)
    for cell, cell_queries in enumerate(_by_cell(probed[:, 1:], cell_count)):
        search_cell(cell, cell_queries)
        report_progress(exact.TASK, cell + 1, cell_count)

    rows, distances = best.result()
    # If a query's cells hold fewer than k rows in all, the query gets an exact search.
    is_short = np.isinf(distances[:, -1])
    if is_short.any():
        rows[is_short], distances[is_short] = exact.search(X, queries[is_short], among, k)
    return rows, distances


def _by_cell(cells: np.ndarray, count: int) -> list[np.ndarray]:
    """Return, for each of the `count` cells, the rows of the matrix `cells` in which that cell occurs."""
    order = np.argsort(cells, axis=None, kind="stable")
    rows = (order // cells.shape[1]).astype(np.int32)
    ends = np.cumsum(np.bincount(cells.ravel(), minlength=count))
    return np.split(rows, ends[:-1])
