"""The real command: a whole experiment on two workers and on one, and --help."""

import json
import tempfile
from pathlib import Path

from benchmarks.command import hashbench, saved_data
from benchmarks.common import show


def run(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        methods = ["pm2h", "sm2h", "cmfh", "cca-itq", "cvh", "cmssh"]
        config = {
            "datasets": saved_data(folder, rows) | {"queries": 0.1},
            "methods": methods,
            "pdr": 0.4,
            "seeds": 6,
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        hashbench(folder, "run", "config.yaml", "--set", "seeds=1", "--set", "bits=8")  # Fills the cache.
        one, two = (hashbench(folder, "run", "config.yaml", "--jobs", n, "--out", n).seconds for n in "12")
        if (folder / "1/runs.csv").read_bytes() != (folder / "2/runs.csv").read_bytes():
            raise SystemExit("The answers differ: one and two workers gave different runs.csv.")
        show("Six methods x 6 seeds on 2 workers", two, "1 worker", one, "the same runs.csv")
        print(
            f"hashbench --help: {min(hashbench(folder, '--help').seconds for _ in range(5)):.2f} s",
            flush=True,
        )
