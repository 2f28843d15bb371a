"""Whole commands, as a user waits for them, on two workers.

If BASELINE names the `hashbench` of another version, it runs the same configs, and the ratios are shown.
WIDE_DATA may name an .npz file with XAll, YAll and LAll, to use in place of the generated wide data.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.command import COMMAND, has_paper_data, hashbench, means
from benchmarks.deep_features import save_wide_data

CONFIGS = Path(__file__).parent.parent / "configs"


def run(rows: int) -> None:
    wanted = os.environ.get("COMMANDS", "pdr wide fashion table1").split()
    if "pdr" in wanted:
        _compare((CONFIGS / "pdr.yaml").read_text(), {"pdr, from nothing": "o", "pdr, all stored": "o"})
    if "wide" in wanted:
        with tempfile.TemporaryDirectory() as name:
            _compare(_wide_config(Path(name)), {"Six tuned methods on 4,096 features, from nothing": "o"})
    fashion = Path(os.environ.get("HASHBENCH_DATA", ""), "large", "fashion41k.npz").absolute()
    if "fashion" in wanted and fashion.exists():
        _compare(_fashion_config(fashion), {"Nine tuned methods on 41,018 products, from nothing": "o"})
    if "table1" in wanted and has_paper_data():
        one_seed = (CONFIGS / "table1.yaml").read_text().replace("seeds: 10", "seeds: 1")
        one_seed = one_seed.replace("[nuswide,", "[{loader: nuswide, queries: 11000},")  # In any version.
        _compare(one_seed, {"A seed of table1, from nothing": "o", "Another, with the cache filled": "again"})


def _wide_config(folder: Path) -> str:
    path = os.environ.get("WIDE_DATA") or save_wide_data(folder / "wide.npz", 20_015)
    data = {"loader": "file", "path": str(path), "views": ["XAll", "YAll"], "labels": "LAll"}
    return json.dumps(
        {
            "datasets": data | {"queries": 2000, "train": 10_000},
            "methods": ["pm2h", "sm2h", "cca-itq", "fsh", "dlfh", "cmfh"],
            "pdr": 0.5,
            "seeds": 1,
            "database": "cross",
            "tune": True,
        }
    )


def _fashion_config(path: Path) -> str:
    data = {"loader": "file", "path": str(path), "views": ["image", "text"], "labels": "labels"}
    return json.dumps(
        {
            "datasets": data | {"queries": 2000},
            "methods": ["pm2h", "sm2h", "cmfh", "cca-itq", "cvh", "cmssh", "fsh", "dlfh", "batch"],
            "bits": [16, 32, 64],
            "pdr": 0.5,
            "seeds": 1,
            "database": ["heldout", "cross"],
            "tune": True,
        }
    )


def _compare(config: str, steps: dict[str, str]) -> None:
    """`steps` has the results folder of each run, by its title. They share a cache, which starts empty."""
    commands = [COMMAND, *filter(None, [shutil.which(os.environ.get("BASELINE", ""))])]
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, str(number)) for number in range(len(commands))]
        for title, out in steps.items():
            costs = []
            for command, folder in zip(commands, folders, strict=True):
                folder.mkdir(exist_ok=True)
                (folder / "c.yaml").write_text(config)
                arguments = "run", "c.yaml", "--jobs", "2", "--out", out
                compiled = str(folder / "compiled")
                costs.append(hashbench(folder, *arguments, command=command, NUMBA_CACHE_DIR=compiled))
            words = [f"{title}: {costs[0].seconds:.1f} s, {costs[0].gigabytes:.1f} GB"]
            for other, folder in zip(costs[1:], folders[1:], strict=True):
                ours = means(folders[0] / out)
                theirs = means(folder / out)
                fall, case = max((theirs[case] - ours[case], case) for case in ours)
                words += [f"baseline: {other.seconds:.1f} s, {other.gigabytes:.1f} GB"]
                words += [f"{other.seconds / costs[0].seconds:.2f}x", f"largest fall {fall:.4f} in {case}"]
            print(*words, sep=" | ", flush=True)
