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


DENSE, SPARSE = Reach(40, 256), Reach(32, 1024)
"""A sketch tells less of a sparse row, and comparing two costs less, so more are compared."""
_SKETCH_WIDTH, _SKETCH_ROWS = 64, 20_000
_ROUNDS, _SAMPLE_FOR_A_CELL = 5, 48
_FEW_QUERIES = 2000


def search(X: Matrix, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """As `exact.search`, which it is where the rows or the queries are few."""
    reach = SPARSE if issparse(X) else DENSE
    if len(among) <= 2 * reach.probes * reach.cell_rows or len(queries) <= _FEW_QUERIES:
        return exact.search(X, queries, among, k)
    return search_cells(X, queries, among, k, *nearest_cells(X, queries, among, reach))


def nearest_cells(
    X: Matrix, queries: np.ndarray, among: np.ndarray, reach: Reach
) -> tuple[np.ndarray, np.ndarray]:
    """The cell of each row in `among`, and each query's nearest cells, the nearest of all first."""
    rng, count = np.random.default_rng(0), len(among) // reach.cell_rows
    axes = _leading_axes(X[np.sort(rng.permutation(among)[:_SKETCH_ROWS])], rng)

    def sketch(rows: np.ndarray) -> np.ndarray:
        return np.vstack([X[rows[block]] @ axes for block in blocks(len(rows))])

    members = sketch(among)
    mean, spread = members.mean(axis=0, dtype=np.float64).astype(np.float32), float(np.ptp(members)) or 1.0
    members = (members - mean) / spread
    centres = _k_means(members[rng.permutation(len(among))[: _SAMPLE_FOR_A_CELL * count]], count)
    if np.array_equal(queries, among):
        probed = _nearest_centres(members, centres, reach.probes)
        return probed[:, 0], probed
    home = _nearest_centres(members, centres, 1)[:, 0]
    return home, _nearest_centres((sketch(queries) - mean) / spread, centres, reach.probes)


def _k_means(points: np.ndarray, count: int) -> np.ndarray:
    """The centres after a few of Lloyd's rounds, from the first points."""
    centres = points[:count]
    for _ in range(_ROUNDS):
        cells = _nearest_centres(points, centres, 1)[:, 0]
        members = csr_array((np.ones(len(cells)), (cells, np.arange(len(cells)))), (count, len(cells)))
        sizes = members.sum(axis=1)[:, None]
        centres = np.where(sizes > 0, members @ points / np.maximum(sizes, 1), centres).astype(np.float32)
    return centres


def _nearest_centres(points: np.ndarray, centres: np.ndarray, k: int) -> np.ndarray:
    nearest = np.empty((len(points), k), np.min_scalar_type(len(centres)))
    halved_norms = (centres**2).sum(axis=1) / 2
    for block in blocks(len(points), 256):
        far = halved_norms - points[block] @ centres.T
        best = np.argpartition(far, k - 1, axis=1)[:, :k] if k > 1 else far.argmin(axis=1)[:, None]
        nearest[block] = np.take_along_axis(best, np.take_along_axis(far, best, 1).argsort(axis=1), 1)
    return nearest


def _leading_axes(sample: Matrix, rng: np.random.Generator) -> np.ndarray:
    """Roughly the principal axes, by subspace iteration."""
    mean = np.asarray(sample.mean(axis=0), np.float64)
    sample = sample.astype(np.float64) if issparse(sample) else sample - mean
    shift = mean if issparse(sample) else np.zeros_like(mean)
    axes = rng.standard_normal((len(mean), min(_SKETCH_WIDTH, len(mean))))
    for _ in range(4):
        axes = np.linalg.qr(sample.T @ (sample @ axes - shift @ axes))[0]
    return axes.astype(np.float32)


def search_cells(
    X: Matrix, queries: np.ndarray, among: np.ndarray, k: int, home: np.ndarray, probed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell is read once, for all the queries that probe it."""
    count = int(max(home.max(), probed.max())) + 1
    best = exact.Nearest(X, queries, k)
    # A query's own cell comes first, so that most rows of the other cells are ruled out at once.
    for stage, cells in enumerate((probed[:, :1], probed[:, 1:])):
        for cell, (members, askers) in enumerate(
            zip(_by_cell(home[:, None], count), _by_cell(cells, count), strict=True)
        ):
            if len(members) and len(askers):
                best.offer(among[members], askers)
            if stage:
                report_progress(exact.TASK, cell + 1, count)
    rows, distances = best.result()
    if (short := np.isinf(distances[:, -1])).any():  # Their cells had fewer than k rows in all.
        rows[short], distances[short] = exact.search(X, queries[short], among, k)
    return rows, distances


def _by_cell(cells: np.ndarray, count: int) -> list[np.ndarray]:
    """For each cell, the rows of `cells` that name it."""
    order = np.argsort(cells, axis=None, kind="stable")
    return np.split(
        (order // cells.shape[1]).astype(np.int32),
        np.cumsum(np.bincount(cells.ravel(), minlength=count))[:-1],
    )
