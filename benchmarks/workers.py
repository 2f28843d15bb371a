"""The real command: a whole experiment on two workers and on one, and --help."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import scipy.io
from scipy.sparse import csc_array

from benchmarks.common import generated, show, timed

COMMAND = Path(sys.executable).with_name("hashbench")


def run(rows: int) -> None:
    dataset = generated(rows)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arrays = {"A": dataset.views[0], "B": csc_array(dataset.views[1], dtype=float), "Y": dataset.labels}
        scipy.io.savemat(folder / "data.mat", arrays)
        config = {
            "datasets": {
                "loader": "file",
                "path": "data.mat",
                "views": ["A", "B"],
                "labels": "Y",
                "queries": 0.1,
            },
            "methods": ["pm2h", "sm2h", "cmfh", "cca-itq", "cvh", "cmssh"],
            "pdr": 0.4,
            "seeds": 6,
        }
        (folder / "config.yaml").write_text(json.dumps(config))

        def hashbench(*arguments: str) -> None:
            subprocess.run([COMMAND, *arguments], cwd=folder, check=True, capture_output=True)

        hashbench("run", "config.yaml", "--set", "seeds=1", "--set", "bits=8")  # Fills the cache.
        one, two = (
            timed(lambda n=n: hashbench("run", "config.yaml", "--jobs", n, "--out", n))[0] for n in "12"
        )
        if (folder / "1/runs.csv").read_bytes() != (folder / "2/runs.csv").read_bytes():
            raise SystemExit("The answers differ: one and two workers gave different runs.csv.")
        show("Six methods x 6 seeds on 2 workers", two, "1 worker", one, 1.8, "the same runs.csv")
        print(f"hashbench --help: {timed(lambda: hashbench('--help'), 5)[0]:.2f} s", flush=True)
