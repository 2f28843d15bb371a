"""Whether parameters chosen on a sample suit the full size, with and without the methods' `growth`.

Every score is a validation mAP on held-out training rows. Only differences between scores are shown.
"""

from collections.abc import Sequence
from typing import Any
from unittest import mock

import numpy as np
from scipy.stats import spearmanr

from benchmarks.common import generated
from hashbench.baselines import CMFH
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.catalog import loader_named
from hashbench.data.split import Split, draw_split
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.protocol.tuning import cross_validate, folds
from hashbench.hashing import PM2H, Method

CASES: list[tuple[Method, dict[str, list[Any]]]] = [
    (PM2H(), {"alpha": [2, 10, 50, 250], "lambda": [0.01, 0.1, 1], "gamma": [0.1, 1, 10, 100]}),
    (CMFH(), {"mu": [1, 100], "gamma": [0.01, 0.1, 1, 10, 100, 1000]}),
]


def run(rows: int) -> None:
    _compare("digits", loader_named("mfeat")().load(), 300, 5)
    _compare("generated", generated(rows // 4), 3000, 1)


def _compare(name: str, dataset: Dataset, sample: int, full_folds: int) -> None:
    split = draw_split(dataset, 0.2, 0, 0.4)
    size = len(split.train)
    for method, grid in CASES:

        def scores(parts: Sequence[Split], method: Method = method, grid: Any = grid) -> np.ndarray:
            trials = [Trial(dataset, part, scale=True, reveal=False) for part in parts]
            return np.array(cross_validate(method, grid, trials, size, 32, "unified", 0))

        full, scaled = scores(folds(split, size, 5, 0)[:full_folds]), scores(folds(split, sample, 5, 0))
        with mock.patch.object(type(method), "growth", {}):
            unscaled = scores(folds(split, sample, 5, 0))
        verdicts = [
            f"{how}: rank correlation {spearmanr(full, found)[0]:.2f}, "
            f"mAP lost {full.max() - full[found.argmax()]:.3f}"
            for how, found in (("scaled", scaled), ("unscaled", unscaled))
        ]
        print(f"Tuning {type(method).__name__}, {name}, {sample:,} of {size:,} rows", *verdicts, sep=" | ")
