"""Fitting time and memory at a tenth of the rows, all of them and ten times as many.

Exact neighbour search is quadratic, so it is timed apart, and every size gets a ready-made graph.
"""

import gc
import tracemalloc
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import generated, timed
from hashbench.data.dataset import Dataset
from hashbench.data.neighbours.exact import search
from hashbench.data.split import Split, draw_split
from hashbench.data.training import Prepared
from hashbench.experiment.planning.registry import METHODS
from hashbench.experiment.protocol.fitting import Hasher
from hashbench.hashing import Method


class ReadyMade:
    """Stands in for the search: a row's neighbours are random candidates with similar labels."""

    def __init__(self, dataset: Dataset):
        self._kind = np.unique(np.packbits(dataset.labels, axis=1), axis=0, return_inverse=True)[1].ravel()

    def nearest(self, queries: np.ndarray, among: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        rng, ordered = np.random.default_rng(0), among[np.argsort(self._kind[among])]
        starts, ends = (
            np.searchsorted(self._kind[ordered], self._kind[queries], side) for side in ("left", "right")
        )
        places = starts[:, None] + rng.random((len(queries), k)) * np.maximum(ends - starts, 50)[:, None]
        return ordered[places.astype(int) % len(among)], np.tile(np.linspace(10, 12, k), (len(queries), 1))


def run(rows: int) -> None:
    for size in rows // 10, rows // 5, 2 * rows // 5:
        X, everyone = generated(size).views[0], np.arange(size)
        seconds, _ = timed(lambda X=X, everyone=everyone: search(X, everyone, everyone, 64))
        print(f"Exact search of the dense view, {size:,} rows: {seconds:.1f} s", flush=True)
    for size in rows // 10, rows, 10 * rows:
        dataset = generated(size)
        split, graph = draw_split(dataset, 0.1, 0, 0.4), ReadyMade(dataset)
        for name in [name for name in METHODS if name != "external"]:
            gc.collect()
            tracemalloc.start()
            seconds, _ = timed(partial(_fit, METHODS[name](), dataset, split, graph))
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"Growth, {name}, {size:,} rows: {seconds:.2f} s, {peak / 1e6:,.0f} MB", flush=True)


def _fit(method: Method, dataset: Dataset, split: Split, graph: Any) -> None:
    Hasher(method, Prepared(dataset.views, [graph, graph], split.train, split.observed, True), None, 32, 0)
