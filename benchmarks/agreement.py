"""How far approximate neighbours move the five-seed means of `table1`, untuned and at 32 bits.

It needs NUS-WIDE and MIRFLICKR-25k, or stand-ins of their size, under HASHBENCH_DATA. Only differences
between scores are shown.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.command import has_paper_data, hashbench, means


def run(rows: int) -> None:
    if not has_paper_data():
        return
    with tempfile.TemporaryDirectory() as name:
        exact, approximate = (_means(Path(name), search) for search in ("exact", "approximate"))
    moved = defaultdict(list)
    for case, mean in exact.items():
        dataset, method = case[:2]
        if method != "Chance":
            moved[dataset, method].append(approximate[case] - mean)
    for (dataset, method), changes in moved.items():
        print(f"Approximate less exact, {dataset}, {method}: {min(changes):+.4f} to {max(changes):+.4f}")


def _means(folder: Path, search: str) -> dict[tuple[str, ...], float]:
    settings = "tune=false", "bits=32", "seeds=5", "figures=[]", f"neighbours={search}"
    hashbench(folder, "run", "table1", *(f"--set={setting}" for setting in settings), "--out", search)
    return means(folder / search)
