"""Approximate neighbours beside exact ones and a graph index: time, and the share of the 7 nearest found.

The exact search and the graph's queries are timed on a sample and scaled to all rows. Ours is run whole.
A neighbour counts as found if it is as near as the seventh, since tags tie heavily.
"""

import os
from pathlib import Path

import faiss
import numpy as np

from benchmarks.common import generated, show, timed
from benchmarks.deep_features import deep_features, intrinsic_dimension
from hashbench.data.neighbours import approximate, exact
from hashbench.data.view import Matrix

K = 7
SAMPLE = np.arange(1024)
REAL = "corel_deep", "iaprtc12_test", "mirflickr_deep", "nus_resnet_bow", "coco_siglip", "coco_resnet_minilm"


def run(rows: int) -> None:
    for path in (Path(os.environ.get("HASHBENCH_DATA", ""), f"small/{name}.npz") for name in REAL):
        if path.exists():
            images = np.load(path)["image"][:2000]
            print(f"Intrinsic dimension of {path.stem}: {intrinsic_dimension(images):.0f}")
    X = deep_features(10 * rows)
    print(f"Intrinsic dimension of 2,000 generated rows: {intrinsic_dimension(X[:2000]):.0f}", flush=True)
    _beside_exact("deep features", X[:rows], 2)
    _beside_a_graph(X, *_beside_exact("deep features", X, 2))
    del X
    words, tags = generated(10 * rows).views
    _beside_exact("tags", tags, 1)
    _beside_exact("noisy word counts", words, 2)


def _beside_exact(name: str, X: Matrix, ends: int) -> tuple[float, np.ndarray]:
    """Our seconds, and the true distances. The exact search measures a pair once for so many `ends`."""
    everyone = np.arange(X.shape[0])
    exact.search(X, SAMPLE[:9], SAMPLE, K)  # Compiles.
    seconds, (_, truth) = timed(lambda: exact.search(X, SAMPLE, everyone, K))
    ours, (_, found) = timed(lambda: approximate.search(X, everyone, everyone, K))
    farther = np.sqrt(found[SAMPLE]).mean() / np.sqrt(truth).mean() - 1
    recall = f"recall {np.mean(found[SAMPLE] <= truth[:, -1:]):.2f}, neighbours {farther:.1%} farther"
    whole = seconds * len(everyone) / len(SAMPLE) / ends
    show(f"Approximate search, {name}, {len(everyone):,} rows", ours, "exact, scaled", whole, recall)
    return ours, truth


def _beside_a_graph(X: np.ndarray, ours: float, truth: np.ndarray) -> None:
    index = faiss.IndexHNSWFlat(X.shape[1], 16)
    building, _ = timed(lambda: index.add(X))
    for breadth in 16, 32, 64:
        index.hnsw.efSearch = breadth
        seconds, (found, _) = timed(lambda: index.search(X[SAMPLE], K + 1))
        recall = f"its recall {np.mean(found[:, 1:] <= 1.00001 * truth[:, -1:]):.2f}"
        peer = f"faiss HNSW, built in {building:.0f} s, efSearch {breadth}"
        show("Approximate search", ours, peer, building + seconds * len(X) / len(SAMPLE), recall)
