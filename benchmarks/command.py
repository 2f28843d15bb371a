"""Running the real command."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse

from benchmarks.common import generated

COMMAND = Path(sys.executable).with_name("hashbench")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak resident memory of its largest process."""


def hashbench(folder: Path, *arguments: str, command: str | Path = COMMAND, **environment: str) -> Cost:
    """Run it in this folder, whose cache it uses."""
    settings = os.environ | {"HASHBENCH_CACHE": str(folder / "cache")} | environment
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([command, *arguments], cwd=folder, env=settings, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit((folder / "log").read_text())
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def means(results: Path) -> dict[tuple[str, ...], float]:
    """A results folder's mean scores, by data set, method and the rest of the case."""
    case = "dataset", "method", "bits", "pdr", "database", "query", "metric"
    with (results / "summary.csv").open(encoding="utf-8", newline="") as file:
        return {tuple(row[key] for key in case): float(row["mean"]) for row in csv.DictReader(file)}


def has_paper_data() -> bool:
    """Says so if it has not."""
    found = Path(os.environ.get("HASHBENCH_DATA", ""), "nuswide").is_dir()
    if not found:
        print("table1 is left out: HASHBENCH_DATA has no nuswide/.")
    return found


def saved_data(folder: Path, rows: int) -> dict[str, object]:
    """Write generated data, and give its entry for a config."""
    dataset = generated(rows)
    np.save(folder / "words.npy", dataset.views[0])
    scipy.sparse.save_npz(folder / "tags.npz", dataset.views[1], compressed=False)
    np.save(folder / "labels.npy", dataset.labels)
    generated.cache_clear()
    return {"loader": "file", "views": ["words.npy", "tags.npz"], "labels": "labels.npy"}
