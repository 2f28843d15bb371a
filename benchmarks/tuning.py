"""Whether the parameters that tuning chooses suit the full size, for every method and its default grid.

The loss is the validation mAP, on a fifth of all training rows, by which the choice falls short of a
search at the full size. Only such differences between scores are shown.
"""

import os
from collections.abc import Sequence

from benchmarks.common import generated
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.mfeat import Mfeat
from hashbench.data.modalities import Modalities
from hashbench.data.split import Split
from hashbench.experiment.methods.registry import METHODS
from hashbench.experiment.protocol.tasks import HELDOUT, Task
from hashbench.experiment.protocol.trial import Setting, Trial
from hashbench.experiment.protocol.tuning import Grid, Point, Search, best_place, cross_validate, folds
from hashbench.hashing.method import Method, OneAtATime

USUAL = "pm2h sm2h kpm2h cmfh cca-itq cvh cmssh"


def run(rows: int) -> None:
    for method in os.environ.get("METHODS", USUAL).split():
        _compare(method, "digits", Mfeat().load(), 300)
        _compare(method, "generated", generated(rows // 4), 3000)


def _compare(method: str, name: str, dataset: Dataset, sample: int) -> None:
    kind = METHODS[method]
    trial = Setting(0.2, 0, 0.4).trial(dataset)
    split = trial.split
    labelled = dataset.labels.any(axis=1)
    whole = folds(split, labelled, len(split.train), 5, seed=1)[:1]
    _, scores = _searched(kind, trial, whole)
    verdicts = []
    for full_size in sorted({False, kind.tunes_at_full_size}):
        tried, on_sample = _searched(kind, trial, folds(split, labelled, sample, 5, 0, full_size))
        only_the_choice = {name: [value] for name, value in tried[best_place(on_sample)].items()}
        _, (score,) = _searched(kind, trial, whole, only_the_choice)
        where = "at full size" if full_size else "on the sample"
        verdicts.append(f"{where}: {max(scores) - score:.3f} lost")
    print(
        f"Tuning {method}, {name}, {sample:,} of {len(split.train):,} rows", *verdicts, sep=" | ", flush=True
    )


def _searched(
    kind: type[Method], trial: Trial, splits: Sequence[Split], grid: Grid | None = None
) -> tuple[list[Point], list[float]]:
    tasks = [Task(Modalities((view,)), HELDOUT, 2) for view in range(2)]
    one_at_a_time = grid is None and isinstance(kind.grid, OneAtATime)
    search = Search(
        "", grid or kind.grid, bits=32, rows=0, folds=len(splits), tasks=tasks, one_at_a_time=one_at_a_time
    )
    return cross_validate(kind, {}, search, list(map(trial.fold, splits)), len(trial.split.train))
