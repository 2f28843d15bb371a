"""Approximate nearest neighbours, through an inverted file.

faiss clusters a low-dimensional sketch of the rows into cells, and finds each query's nearest cells. The
query is then compared exactly with the rows of those cells alone. So every distance is true, dense and
sparse views are treated alike, and the time for each query hardly grows with the rows.
"""

import numpy as np
from scipy.sparse import issparse

from hashbench.core.progress import report_progress
from hashbench.data.neighbours import exact
from hashbench.data.view import Matrix, blocks

_CELL_ROWS = 512
_PROBES = 16
_SKETCH_WIDTH = 64
_SKETCH_ROWS = 20_000
_FEW_QUERIES = 2000


def search(
    X: Matrix, queries: np.ndarray, among: np.ndarray, k: int, probes: int = _PROBES
) -> tuple[np.ndarray, np.ndarray]:
    """As `exact.search`, looking in the `probes` nearest cells. A small search is exact."""
    if len(among) <= 2 * probes * _CELL_ROWS or len(queries) <= _FEW_QUERIES:
        return exact.search(X, queries, among, k)
    home, probed = nearest_cells(X, queries, among, probes)
    return search_cells(X, queries, among, k, home, probed)


def nearest_cells(
    X: Matrix, queries: np.ndarray, among: np.ndarray, probes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The cell of each row in `among`, and each query's nearest cells."""
    import faiss  # Slow to import, and for large data only.

    rng = np.random.default_rng(0)
    axes = _leading_axes(X[np.sort(rng.permutation(among)[:_SKETCH_ROWS])], rng)

    def sketch(rows: np.ndarray) -> np.ndarray:
        return np.vstack([X[rows[block]] @ axes for block in blocks(len(rows))])

    members = sketch(among)
    centre, spread = members.mean(axis=0), members.std() or 1
    members = (members - centre) / spread
    cells = faiss.Kmeans(axes.shape[1], len(among) // _CELL_ROWS, niter=8, seed=0, max_points_per_centroid=64)
    cells.train(members)
    if np.array_equal(queries, among):
        probed = cells.index.search(members, probes)[1].astype(np.int32)
        return probed[:, 0], probed
    home = cells.index.search(members, 1)[1][:, 0]
    return home, cells.index.search((sketch(queries) - centre) / spread, probes)[1].astype(np.int32)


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
