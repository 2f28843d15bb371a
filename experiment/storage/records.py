"""What an experiment's folder holds about its fits and scores. `plans.py` has its plan.

A change that stored files do not satisfy needs a new format version, and a step in `migrations.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from hashbench.evaluation.curves import Curve
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.score import Blocks
from hashbench.experiment.protocol.tasks import Task

FORMAT_VERSION = 4


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Stored(Record):
    format_version: int = FORMAT_VERSION


class Choice(Stored):
    """What tuning tried and chose."""

    key: str
    bits: int
    tried: list[dict[str, Any]]
    scores: list[float]
    best_place: int
    seconds: float
    few_pairs: bool = False
    """Whether it validated on partial rows."""
    uses: dict[str, str] = Field({})

    @property
    def best(self) -> dict[str, Any]:
        return self.tried[self.best_place]


class Provenance(Record):
    versions: dict[str, str]
    cpu: str
    blas: str
    trained_with: str = ""
    """Any library and device of the method's own."""
    data_digest: str
    code_digest: str
    started: str


class Fit(Stored):
    """One method, trained on one split."""

    key: str
    outcome: str = ""
    """A digest of the learned codes. Scores, codes and a model belong to the fit only if they carry it, so
    two fits of one key that came out differently, as on two CPU types, are never mixed."""
    parameters: dict[str, Any]
    """As used, after tuning."""
    separate: bool
    """Whether it learned one code for each modality."""
    unsaveable: str | None = None
    """Why its model cannot be saved."""
    objective: list[float] = Field([])
    tuning: Choice | None = None
    fit_seconds: float | None = None
    """None for external codes."""
    provenance: Provenance
    uses: dict[str, str] = Field({})
    """A digest of each of the user's files that a plug-in read. The fit holds while they are unchanged."""


class TaskScores(Record):
    """A metric or curve that has no meaning for the method's kind of code is absent."""

    task: Task
    values: dict[str, float]
    chance: dict[str, float]
    perfect: dict[str, float] = Field({})
    blocks: dict[str, Blocks] = Field({})
    curves: dict[str, Curve] = Field({})
    chance_curves: dict[str, Curve] = Field({})
    empty_balls: dict[int, float] = Field({})
    """For each radius that a metric uses, the share of the queries with no item inside it."""
    items: int | None = None
    """How many each query ranks."""
    informative_bits: int | None
    collapsed: bool
    unanswerable_queries: int


class Scoring(Stored):
    """What one pass over a fit's codes measured."""

    key: str
    outcome: str
    code: str
    """A digest of the code that scores."""
    tasks: list[Task]
    measures: list[str]
    """The metrics and curves that were asked for, in each of the `tasks`."""
    results: list[TaskScores]
    """A task that has no meaning for the method is absent."""
    encode_seconds: float | None
    score_seconds: float | None
    codes_digest: str = ""
    """Of the file of codes, when it was known to be intact. It only saves opening that file."""

    def too_small_for(self, metrics: Sequence[str]) -> list[tuple[Task, str]]:
        """The metrics that were left out of a task, for want of items."""
        sizes = [(scores.task, scores.items) for scores in self.results if scores.items is not None]
        return [
            (task, name) for task, size in sizes for name in metrics if Metric.parse(name).fewest_items > size
        ]

    def answers(self, wanted: "Wanted", tasks: Sequence[Task]) -> bool:
        """A curve has a point at each metric's K, and a time is of all the scoring: those allow no more."""
        asked, done = {*wanted.measures, *tasks}, {*self.measures, *self.tasks}
        exact = wanted.timing or (wanted.curves and set(wanted.measures) != set(self.measures))
        refused = wanted.names_metrics and any(
            task in tasks for task, _ in self.too_small_for(wanted.metrics)
        )
        return (
            self.code == wanted.scoring_code and (asked == done if exact else asked <= done) and not refused
        )


class Wanted(Record):
    """What an experiment asks of every run."""

    metrics: list[str]
    names_metrics: bool = True
    """Whether the config states them. If not, one that a database is too small for is left out."""
    curves: list[str] = Field([])
    timing: bool = False
    threads: int = 1
    keep: list[str]
    scoring_code: str

    @property
    def measures(self) -> list[str]:
        return [*sorted(self.metrics), *self.curves]


class Failure(Stored):
    key: str
    cause: str


@dataclass(frozen=True)
class Result:
    """A finished run."""

    fit: Fit
    scoring: Scoring
