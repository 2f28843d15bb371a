"""`pdr`, and one tuned seed of `table1`, against the first release. Both have a warm cache.

`table1` needs NUS-WIDE and MIRFLICKR-25k, or stand-ins of their size, under HASHBENCH_DATA.
"""

import tempfile
from pathlib import Path

from benchmarks.command import FIRST_RELEASE, first_release, has_paper_data, hashbench, means
from benchmarks.common import agree, show

PDR_TURNS = 3
"""`pdr` is short, so the versions take turns and the best time of each counts."""


def run(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        versions = {"old": first_release(folder), "new": {}}
        _pdr(folder, versions)
        if has_paper_data():
            _table1(folder, versions)


def _pdr(folder: Path, versions: dict[str, dict[str, str]]) -> None:
    for name, environment in versions.items():
        hashbench(folder, "run", "pdr", "--set=seeds=1", "--set=pdr=0.4", f"--out=warm-{name}", **environment)
    seconds = [
        [
            hashbench(folder, "run", "pdr", f"--out={name}{turn}", **env).seconds
            for name, env in versions.items()
        ]
        for turn in range(PDR_TURNS)
    ]
    old, new = map(min, zip(*seconds, strict=True))
    # Round-off can give a single run of PM2H another start, so the means over the seeds are compared.
    before, after = (means(folder / f"{name}0") for name in versions)
    check = agree("each mean", max(abs(after[case] - before[case]) for case in before), 0.005)
    show("pdr", new, FIRST_RELEASE, old, 1, check)


def _table1(folder: Path, versions: dict[str, dict[str, str]]) -> None:
    one_seed = "run", "table1", "--set", "seeds=1"
    for name, environment in versions.items():
        only_neighbours = "--set", "tune=false", "--set", "methods=pm2h", "--set", "bits=8"
        hashbench(folder, *one_seed, *only_neighbours, "--out", f"warm-{name}", **environment)
    old, new = (hashbench(folder, *one_seed, "--out", name, **env) for name, env in versions.items())
    memory = f"{new.gigabytes:.1f} GB against {old.gigabytes:.1f}"
    show("table1, one tuned seed", new.seconds, FIRST_RELEASE, old.seconds, 1.5, memory)
