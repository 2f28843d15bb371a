"""Exact neighbours in the dense view for 10 seeds x 5 PDRs, against a faiss search for each."""

import faiss
import numpy as np

from benchmarks.common import agree, generated, show, timed
from hashbench.data.missingness import Missingness
from hashbench.data.neighbours.exact import search
from hashbench.data.split import draw_split

K = 7
SEEDS = 10
PDRS = (0, 0.2, 0.4, 0.6, 0.8)
SAMPLE = 2048


def run(rows: int) -> None:
    dataset = generated(rows)
    X = dataset.views[0]
    index = dataset.indexes[0]
    search(X[:100], np.arange(100), np.arange(100), K)  # Compiles.
    splits = [draw_split(dataset, 0.1, seed, Missingness(pdr)) for seed in range(SEEDS) for pdr in PDRS]
    subsets = [split.train[split.observed[:, 0]] for split in splits]
    deep, _ = timed(index.deep_list)
    filtering, found = timed(lambda: [index.nearest(among, among, K) for among in subsets])

    theirs = 0.0
    wrong = 0.0
    same = []
    for among, (nearest, distances) in zip(subsets[: len(PDRS)], found, strict=False):
        flat = faiss.IndexFlatL2(X.shape[1])
        queries = X[among[:SAMPLE]]
        flat.add(X[among])
        seconds, (squared, places) = timed(lambda flat=flat, queries=queries: flat.search(queries, K + 1))
        theirs += SEEDS * seconds * len(among) / len(queries)
        wrong = max(wrong, np.abs(squared[:, 1:] / distances[:SAMPLE] - 1).max())
        same.append(np.mean(among[places[:, 1:]] == nearest[:SAMPLE]))
    check = f"{agree('each distance', wrong, 1e-5)}; {np.mean(same):.1%} the same rows, the rest tied"
    peer = f"faiss IndexFlatL2, scaled from {SAMPLE:,} queries a PDR"
    show(f"Neighbours (deep list {deep:.1f} s)", deep + filtering, peer, theirs, check)
    sparse, _ = timed(dataset.indexes[1].deep_list)
    print(f"Neighbours, deep list of the sparse view: {sparse:.1f} s", flush=True)
