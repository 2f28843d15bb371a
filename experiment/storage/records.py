"""What an experiment's folder holds about its fits and scores. `plans.py` has its plan.

A change that stored files do not satisfy needs a new format version, and a step in `migrations.py`.
"""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from hashbench.evaluation.score import Scores
from hashbench.experiment.protocol.tasks import Task

FORMAT_VERSION = 4


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with these fields changed. Unlike `model_copy`, it keeps no cached property."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**fields | changes)


class Stored(Record):
    """A record that has a file of its own."""

    format_version: int = FORMAT_VERSION


class Choice(Stored):
    """What one search of tuning tried, and what it chose."""

    key: str
    bits: int
    tried: list[dict[str, Any]]
    scores: list[float]
    """The validation mAP of each set of parameters that was tried."""
    best_place: int
    seconds: float
    few_pairs: bool = False
    """Whether there were so few complete rows that partial rows were validated on too."""
    uses: dict[str, str] = Field({})
    """The same as `Fit.uses`."""

    @property
    def best(self) -> dict[str, Any]:
        return self.tried[self.best_place]


class Provenance(Record):
    """Where and from what a fit was made."""

    versions: dict[str, str]
    cpu: str
    blas: str
    trained_with: str = ""
    """Any library and device of the method's own."""
    data_digest: str
    source_digest: str
    started: str


class Fit(Stored):
    """One method, trained on one split."""

    key: str
    digest: str = ""
    """A digest of the learned codes. Scores, kept codes and a model belong to the fit only if they carry it.
    So two fits of one key that came out differently, as on two CPU types, are never mixed."""
    parameters: dict[str, Any]
    """The parameters that were used, after tuning."""
    separate: bool
    """Whether the method learned one code for each modality."""
    unsaveable: str | None = None
    """Why the model cannot be saved."""
    objective: list[float] = Field([])
    tuning: Choice | None = None
    fit_seconds: float | None = None
    """External codes have no time."""
    provenance: Provenance
    uses: dict[str, str] = Field({})
    """A digest of each of the user's files that a plug-in read. The fit holds while they are unchanged."""


class Scoring(Stored):
    """What one pass over a fit's codes measured."""

    key: str
    fit_digest: str
    scoring_digest: str
    """A digest of the source that scores."""
    measures: list[str]
    """The metrics and curves that were asked for."""
    tasks: list[Task]
    scores: list[Scores | None]
    """The scores of each of the tasks, or None where a task has no meaning for the method."""
    encode_seconds: float | None
    score_seconds: float | None
    codes_digest: str = ""
    """A digest of the file of codes as it was written. While it matches, that file need not be checked."""

    def scores_of(self, task: Task) -> Scores | None:
        return self.scores[self.tasks.index(task)]


class Failure(Stored):
    key: str
    cause: str
