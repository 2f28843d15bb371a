"""Approximate neighbours against exact ones: time, and the share of the 7 nearest that they find.

The exact search is timed on a sample of the queries and scaled to all, and the approximate one is run whole.
A neighbour counts as found if it is as near as the seventh, since tags tie heavily.
"""

import numpy as np

from benchmarks.common import generated, show, timed
from hashbench.data.neighbours import approximate, exact

K, SAMPLE, PROBES = 7, 1024, (16, 64, 256, 1024)


def run(rows: int) -> None:
    size = 10 * rows
    everyone, sample = np.arange(size), np.arange(SAMPLE)
    for name, X in zip(("dense", "sparse"), generated(size).views, strict=True):
        exact.search(X, sample[:9], sample, K)  # Compiles.
        seconds, (_, truth) = timed(lambda X=X: exact.search(X, sample, everyone, K))
        # Among all rows, each pair of a dense view is measured once for both its ends.
        whole = seconds * size / SAMPLE / (2 if name == "dense" else 1)
        ours, (_, found) = timed(lambda X=X: approximate.search(X, everyone, everyone, K))
        recall = f"recall {np.mean(found[sample] <= truth[:, -1:]):.2f}"
        show(f"Approximate search, {name}, {size:,} rows", ours, "exact, scaled", whole, recall)
        home, probed = approximate.nearest_cells(X, sample, everyone, min(PROBES[-1], size // 512))
        for probes in PROBES:
            _, found = approximate.search_cells(X, sample, everyone, K, home, probed[:, :probes])
            share = (
                np.bincount(home, minlength=probed.max() + 1)[probed[:, :probes]].sum(axis=1).mean() / size
            )
            farther = np.sqrt(found).mean() / np.sqrt(truth).mean() - 1
            print(
                f"  {probes} cells, {share:.1%} of the rows: recall {np.mean(found <= truth[:, -1:]):.2f}, "
                f"neighbours {farther:.1%} farther",
                flush=True,
            )
