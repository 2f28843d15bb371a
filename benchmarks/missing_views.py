"""Time and memory of the methods for missing views, and their cheaper forms beside the plain ones.

They run through the command at 32 bits and PDR 0.5: on small/mirflickr_deep.npz under HASHBENCH_DATA, and on
10,000 generated rows with 4,096 and 1,386 features. There, a neural method takes a few epochs, and its time
is scaled to all of them.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.command import hashbench
from benchmarks.common import agree, show, timed
from benchmarks.deep_features import save_wide_data
from hashbench.baselines.neural import cich, gcimh, modules
from hashbench.experiment.methods.registry import METHODS

WIDTHS = {"plh": None, "uapmh": 1, "nch": 512, "gcimh": 512, "cich": 256, "egich": 1024}
FEW_EPOCHS = {
    "nch": {"epochs": 3, "teacher_epochs": 1},
    "gcimh": {"epochs": 5},
    "cich": {"epochs": 1},
    "egich": {"epochs": 3},
}


def run(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        real = Path(os.environ.get("HASHBENCH_DATA", ""), "small/mirflickr_deep.npz")
        if real.exists():
            data = {"path": str(real.absolute()), "views": ["image", "tags"], "labels": "labels"}
            seconds = {method: _measure(folder, data, 400, method, {}) for method in WIDTHS}
            print(
                *(f"{method}: {own / seconds['plh']:.1f}x PLH's" for method, own in seconds.items()),
                sep=" | ",
            )
        path = save_wide_data(folder / "wide.npz", 12_000)
        data = {"path": str(path), "views": ["XAll", "YAll"], "labels": "LAll"}
        for method in WIDTHS:
            _measure(folder, data, 2000, method, FEW_EPOCHS.get(method, {}))
        labels = np.load(path)["LAll"][:10_000]
    _cheaper_forms(labels)  # Last, since a command's peak memory is at least that of what starts it.


def _measure(
    folder: Path, arrays: dict[str, Any], queries: int, method: str, shortened: dict[str, int]
) -> float:
    data = arrays | {"loader": "file", "queries": {"last": queries}}
    entry = {"method": method, "width": WIDTHS[method], **shortened}
    (folder / "c.json").write_text(
        json.dumps({"datasets": data, "methods": entry, "pdr": 0.5, "seeds": 1, "timing": True})
    )
    cost = hashbench(folder, "run", "c.json", "--out", "o")
    seconds = float(pd.read_csv(folder / "o/times.csv")["fit_seconds"][0])
    scale = METHODS[method].model_fields["epochs"].default / shortened["epochs"] if shortened else 1
    name = Path(arrays["path"]).name
    print(f"{method} on {name}: {seconds:.1f} s, times {scale:.0f} | {cost.gigabytes:.1f} GB", flush=True)
    return seconds * scale


def _cheaper_forms(labels: np.ndarray) -> None:
    import torch

    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    import plain_forms

    def gradient(layers: Any, loss: Any) -> np.ndarray:
        layers.zero_grad()
        loss.backward()
        return np.concatenate([weights.grad.ravel() for weights in layers.parameters()])

    for count in 1790, len(labels):
        Y = torch.tensor(labels[:count], dtype=torch.float32)
        network = gcimh.LabelNetwork(Y, 256, 32)
        ours, found = timed(lambda n=network: gradient(n.layers, n.loss(n.codes())), 3)
        theirs, expected = timed(
            lambda n=network, Y=Y: gradient(n.layers, plain_forms.label_network_loss(n.layers, Y)), 2
        )
        part = f"GCIMH's label network, {len(network.distinct):,} distinct in {count:,} rows"
        show(
            part,
            ours,
            "over all rows",
            theirs,
            agree("the gradient", np.abs(found - expected).max(), 1e-3),
        )

    widths = [1386 + sum(1386 // block for block in cich._BLOCKS), 6 * 1386]
    seconds = []
    for width in widths:
        first = modules.layer(width, 256)
        X = torch.randn(64, width)
        adam = modules.Adam(first.parameters(), 1e-3)
        seconds.append(timed(lambda adam=adam, first=first, X=X: adam.descend(first(X).sum()), 20)[0])
    show(
        "CICH's first text layer, a step",
        seconds[0],
        "with stretched copies",
        seconds[1],
        f"{widths} inputs",
    )
