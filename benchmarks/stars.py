"""How often a column gets a star although no method is truly better. A sound test gives at most 5%.

Every column has data of its own. A star is what tables would show: the better of two methods, with p <= 0.05.
Beside it stands what a paired t-test over the seeds alone would give.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import ttest_rel

from hashbench.baselines import CCAITQ, CVH, SCM
from hashbench.data.dataset import Dataset, assemble
from hashbench.data.modalities import Modalities
from hashbench.experiment.protocol.scoring import score_hasher
from hashbench.experiment.protocol.tasks import CROSS, HELDOUT, Task
from hashbench.experiment.protocol.trial import Setting
from hashbench.hashing import Method
from hashbench.report.significance import LEVEL, Sample, compare

COLUMNS_A_CONDITION = 200
ROWS = 600
QUERIES = 200
WIDTH = 8
BITS = 8
MAX_SHARE_OVERALL = 0.07
MAX_SHARE_IN_A_CONDITION = 0.10
TASKS = {
    "`heldout`": Task(Modalities((0,)), HELDOUT, 2),
    "`cross`": Task(Modalities((1,)), CROSS, 2),
    "Joint `heldout`": Task(Modalities((0, 1)), HELDOUT, 2),
}


@dataclass(frozen=True)
class Rivals:
    """Two methods of which neither is better on data of this kind."""

    name: str
    first: Method
    second: Method
    metric: str
    signal: float
    """How far apart the classes lie. With 0, the features are pure noise."""


RIVALS = [
    Rivals("Noise, with a random start", CCAITQ(), CVH(), "precision@20", signal=0),
    Rivals("Noise, with no random start", SCM(), CVH(), "precision@20", signal=0),
    Rivals("A signal, and two random starts", CCAITQ(), CCAITQ(), "map", signal=0.7),
]


def run(rows: int) -> None:
    print("| Methods | Split | Seeds |", " | ".join(TASKS), "| Seeds alone |")
    shares = []
    conditions = itertools.product(RIVALS, (True, False), (3, 10))
    for number, (rivals, is_fixed, seeds) in enumerate(conditions):
        rng = np.random.default_rng(number)
        stars = [_stars(rivals, _data(rivals, is_fixed, rng), seeds) for _ in range(COLUMNS_A_CONDITION)]
        ours, by_seeds_alone = np.mean(stars, axis=0)
        cells = [f"{share:.1%}" for share in (*ours, by_seeds_alone.mean())]
        print(
            f"| {rivals.name} | {'Fixed' if is_fixed else 'Random'} | {seeds} |",
            " | ".join(cells),
            "|",
            flush=True,
        )
        shares.append(ours)
    for name, column in zip(TASKS, np.transpose(shares), strict=True):
        count = COLUMNS_A_CONDITION * len(column)
        print(
            f"{name}: {column.mean():.1%} of {count:,} columns, and at most {column.max():.1%} in a condition"
        )
    if np.mean(shares, axis=0).max() > MAX_SHARE_OVERALL or np.max(shares) > MAX_SHARE_IN_A_CONDITION:
        raise SystemExit("Too many columns get a star.")


def _data(rivals: Rivals, is_fixed: bool, rng: np.random.Generator) -> Dataset:
    """Four classes of unequal sizes."""
    classes = rng.choice(4, ROWS, p=[0.4, 0.3, 0.2, 0.1])
    views = []
    for name in "first", "second":
        centres = rivals.signal * rng.normal(size=(4, WIDTH))
        views.append((name, centres[classes] + rng.normal(size=(ROWS, WIDTH))))
    return assemble(views, np.eye(4, dtype=bool)[classes], last=QUERIES if is_fixed else 0)


def _stars(rivals: Rivals, dataset: Dataset, seeds: int) -> tuple[list[bool], list[bool]]:
    """For each task, whether it gets a star, and whether it would from the seeds alone."""
    first = _samples(rivals.first, rivals.metric, dataset, seeds, lambda seed: seed)
    second = _samples(rivals.second, rivals.metric, dataset, seeds, lambda seed: seed + 1000)
    ours = []
    by_seeds_alone = []
    for task in TASKS.values():
        other, best = sorted([first[task], second[task]], key=lambda sample: np.mean(sample.values))
        (test,) = compare(best, [other], items_are_queries=task.database == HELDOUT)
        ours.append(test.is_a_clear_lead)
        varies = np.ptp(np.subtract(best.values, other.values)) > 1e-12
        by_seeds_alone.append(bool(varies and ttest_rel(best.values, other.values).pvalue <= LEVEL))
    return ours, by_seeds_alone


def _samples(
    method: Method, metric: str, dataset: Dataset, seeds: int, start_of: Callable[[int], int]
) -> dict[Task, Sample]:
    """`start_of` gives the seed of the method's random start, from the seed of the split."""
    runs = []
    for seed in range(seeds):
        trial = Setting(QUERIES, seed, 0).trial(dataset)
        hasher = trial.fit(method, BITS, start_of(seed))
        runs.append(score_hasher(trial, hasher, list(TASKS.values()), [metric]))
    return {
        task: Sample([run[task].values[metric] for run in runs], [run[task].blocks[metric] for run in runs])
        for task in TASKS.values()
    }
