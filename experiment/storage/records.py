"""What an experiment's folder holds about its fits and scores. `plans.py` has its plan.

A change that stored files do not satisfy needs a new format version, and a step in `migrations.py`.
"""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from hashbench.evaluation.curves import CURVES, Curve
from hashbench.experiment.protocol.cells import Cell

FORMAT_VERSION = 3


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class File(Record):
    format_version: int = FORMAT_VERSION


class Choice(File):
    """What tuning tried and chose."""

    key: str
    bits: int
    tried: list[dict[str, Any]]
    scores: list[float]
    seconds: float

    @property
    def best_place(self) -> int:
        return self.scores.index(max(self.scores))

    @property
    def best(self) -> dict[str, Any]:
        return self.tried[self.best_place]


class Provenance(Record):
    versions: dict[str, str]
    cpu: str
    blas: str
    data_digest: str
    code_digest: str
    started: str


class Fit(File):
    """One method, trained on one split."""

    key: str
    outcome: str
    """A digest of the learned codes. Scores, codes and a model belong to the fit only if they carry it, so
    two fits of one key that came out differently, as on two CPU types, are never mixed."""
    method: str
    parameters: dict[str, Any]
    """As used, after tuning."""
    separate: bool
    """Whether it learned one code for each modality."""
    unsaveable: str | None
    """Why its model cannot be saved."""
    objective: list[float]
    tuning: Choice | None
    fit_seconds: float | None
    """None for external codes."""
    provenance: Provenance


class CellScores(Record):
    """A metric or curve that has no meaning for the method's kind of code is absent."""

    cell: Cell
    values: dict[str, float]
    chance: dict[str, float]
    curves: dict[str, Curve] = Field({})
    chance_curves: dict[str, Curve] = Field({})
    empty_balls: dict[int, float] = Field({})
    """For each radius that a metric uses, the share of the queries with no item inside it."""
    informative_bits: int | None
    collapsed: bool
    unanswerable_queries: int


class Scores(File):
    """What one pass over a fit's codes measured."""

    key: str
    outcome: str
    code: str
    """A digest of the code that scores."""
    cells: list[Cell]
    measures: list[str]
    """The metrics and curves that were asked for, in each of the `cells`."""
    results: list[CellScores]
    """A cell that has no meaning for the method is absent."""
    encode_seconds: float | None
    score_seconds: float | None

    def covers(self, cells: list[Cell], measures: list[str]) -> bool:
        """A curve has a point at each metric's K, so with curves the metrics must be the same."""
        enough = (
            set(measures) == set(self.measures)
            if set(measures) & set(CURVES)
            else set(measures) <= set(self.measures)
        )
        return enough and set(cells) <= set(self.cells)


class Failure(File):
    key: str
    cause: str


@dataclass(frozen=True)
class Result:
    """A finished run."""

    fit: Fit
    scores: Scores
