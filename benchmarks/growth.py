"""The real command from a cold cache, with approximate neighbours, at the rows and at ten times as many.

PM2H runs first, and so pays for parsing. Each method pays for its own neighbours.
"""

import json
import tempfile
from pathlib import Path

from benchmarks.command import hashbench, saved_data


def run(rows: int) -> None:
    seconds = []
    for size in rows, 10 * rows:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            data = saved_data(folder, size) | {"queries": 2000}
            config = {
                "datasets": data,
                "methods": "pm2h",
                "pdr": 0.4,
                "seeds": 1,
                "neighbours": "approximate",
            }
            (folder / "config.yaml").write_text(json.dumps(config))
            costs = {
                m: hashbench(folder, "run", "config.yaml", "--set", f"methods={m}") for m in ("pm2h", "kpm2h")
            }
        seconds.append([cost.seconds for cost in costs.values()])
        words = [f"{method}: {cost.seconds:.0f} s, {cost.gigabytes:.1f} GB" for method, cost in costs.items()]
        print(f"Growth, {size:,} rows", *words, sep=" | ", flush=True)
    small, large = seconds
    print(
        f"Ten times the rows: PM2H {large[0] / small[0]:.1f}x, "
        f"both {sum(large) / sum(small):.1f}x (at most 15x)"
    )
