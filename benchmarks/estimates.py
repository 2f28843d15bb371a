"""The methods' own estimates of time and memory, against what the command takes."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse

from benchmarks.command import hashbench

SHARDS = 8
MIXED = {
    "datasets": "mfeat",
    "methods": ["cvh", "cmfh", "pm2h", "gsph", "kpm2h", "lssh", {"method": "dcmh", "epochs": 30}],
    "bits": [16, 64],
    "pdr": 0.4,
    "seeds": 4,
}


def run(rows: int) -> None:
    rng = np.random.default_rng(0)
    words = scipy.sparse.random_array((1000, 200_000), density=0.001, rng=rng, format="csr")
    _memory("200,000 sparse columns", words, rng.integers(5, size=1000))
    _memory("10,000 classes", scipy.sparse.csr_array(rng.random((30_000, 20))), np.arange(30_000) % 10_000)
    _shards()


def _memory(case: str, second_view: scipy.sparse.csr_array, classes: np.ndarray) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "d.npz", X=np.random.default_rng(1).normal(size=(len(classes), 20)), Y=classes)
        scipy.sparse.save_npz(folder / "T.npz", second_view)
        data = {"loader": "file", "name": "d", "views": ["d.npz:X", "T.npz"], "labels": "d.npz:Y"}
        for method in "pm2h", "cvh", "kpm2h", "scm", "batch":
            (folder / "c.yaml").write_text(json.dumps({"datasets": data, "methods": method, "seeds": 1}))
            hashbench(folder, "run", "c.yaml", "--dry-run")
            stated = float(re.findall(r"roughly ([\d.]+) GB", (folder / "log").read_text())[0])
            taken = hashbench(folder, "run", "c.yaml", "--jobs", "1").gigabytes
            print(
                f"{case}, {method}: {stated} GB estimated | {taken:.2f} GB | {stated / taken:.2f}x",
                flush=True,
            )


def _shards() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "c.yaml").write_text(json.dumps(MIXED))
        hashbench(folder, "run", "c.yaml", "--out", "warm", "--set", "seeds=1", "--set", "bits=8")
        seconds = [
            hashbench(
                folder, "run", "c.yaml", "--out", str(i), "--jobs", "1", "--shard", f"{i}/{SHARDS}"
            ).seconds
            for i in range(SHARDS)
        ]
    print(f"Shards: {np.round(seconds).tolist()} s | longest / shortest: {max(seconds) / min(seconds):.2f}")
