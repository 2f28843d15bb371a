"""The real command from a cold cache, with approximate neighbours, at the rows and at ten times as many.

PM2H runs first, and so pays for parsing. Each method pays for its own neighbours.
"""

import json
import tempfile
from pathlib import Path

from benchmarks.command import Cost, hashbench, saved_data

METHODS = {"pm2h": "pm2h", "kpm2h": "{method: kpm2h, anchors: 1000}"}


def run(rows: int) -> None:
    _costs(20_000)  # Compiles, which would otherwise flatter the ratio.
    seconds = []
    for size in rows, 10 * rows:
        costs = _costs(size)
        seconds.append({method: cost.seconds for method, cost in costs.items()})
        words = [f"{method}: {cost.seconds:.0f} s, {cost.gigabytes:.1f} GB" for method, cost in costs.items()]
        print(f"Growth, {size:,} rows", *words, sep=" | ", flush=True)
    small, large = seconds
    ratios = [f"{method}: {large[method] / small[method]:.1f}x" for method in METHODS]
    print("Ten times the rows", *ratios, sep=" | ")


def _costs(rows: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = saved_data(folder, rows) | {"queries": 2000}
        config = {"datasets": data, "methods": "pm2h", "pdr": 0.4, "seeds": 1, "neighbours": "approximate"}
        (folder / "config.yaml").write_text(json.dumps(config))
        return {
            name: hashbench(folder, "run", "config.yaml", "--set", f"methods={entry}")
            for name, entry in METHODS.items()
        }
