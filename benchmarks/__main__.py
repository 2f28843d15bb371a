"""Run all parts, or those named, on one thread and with an empty cache."""

import argparse
import importlib
import os
import tempfile

PARTS = (
    "ranking",
    "neighbours",
    "solvers",
    "baselines",
    "workers",
    "commands",
    "growth",
    "approximate",
    "agreement",
    "tuning",
    "plain_forms",
    "noise",
    "stars",
    "groups",
    "extraction",
    "tables",
    "missing_views",
    "estimates",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--rows", type=int, default=110_000, help="NUS-WIDE's size by default")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"unknown part {unknown.pop()}; choose from {', '.join(PARTS)}")

with tempfile.TemporaryDirectory() as cache:
    os.environ.setdefault("NUMBA_CACHE_DIR", cache)  # A cold cache of data does not count compiling.
    os.environ.update(
        HASHBENCH_CACHE=cache, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1"
    )
    print(
        importlib.import_module("hashbench.experiment.storage.provenance").environment()["cpu"],
        f"{arguments.rows:,} rows",
    )
    for part in arguments.parts or PARTS:
        importlib.import_module(f"benchmarks.{part}").run(arguments.rows)
