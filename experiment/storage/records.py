"""What an experiment's folder holds. Changing these means a new format version and a migration."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from hashbench.experiment.config.layout import FigureLayout, TableLayout

FORMAT_VERSION = 1
_KEY = r"^[0-9a-f-]+$"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class File(_Record):
    format_version: int = FORMAT_VERSION


class PlannedData(_Record):
    name: str
    title: str
    digest: str
    train: int
    queries: int
    fixed_split: bool
    features: list[int]
    scale: bool
    notes: list[str]
    synthetic: bool
    paper: str | None
    """The name under which PM2H's paper has results for it, if it has that paper's shape."""


class PlannedMethod(_Record):
    name: str
    params: str
    swept: dict[str, Any]
    builtin: str | None
    parameters: dict[str, Any]
    grid: dict[str, list[Any]]
    supervised: bool


class PlannedRun(_Record):
    key: str = Field(pattern=_KEY)
    """Digests of the settings, the data and the code, joined by hyphens."""
    dataset: str
    method: str
    params: str
    bits: int
    pdr: float
    seed: int

    def __str__(self) -> str:
        method = f"{self.method} ({self.params})" if self.params else self.method
        return f"{method} on {self.dataset}, {self.bits} bits, PDR {self.pdr:g}, seed {self.seed}"


class Plan(File):
    name: str
    config: dict[str, Any]
    datasets: list[PlannedData]
    methods: list[PlannedMethod]
    tables: list[TableLayout] | None
    figures: list[FigureLayout] | None
    runs: list[PlannedRun]


class Score(_Record):
    database: str
    query: int
    metric: str
    value: float
    chance: float


class Choice(File):
    """What tuning tried and chose."""

    key: str
    bits: int
    tried: list[dict[str, Any]]
    scores: list[float]
    seconds: float

    @property
    def best(self) -> dict[str, Any]:
        return self.tried[self.scores.index(max(self.scores))]


class Provenance(_Record):
    versions: dict[str, str]
    cpu: str
    blas: str
    host: str
    data_digest: str
    code_digest: str
    started: str
    fit_seconds: float
    total_seconds: float


class Result(File):
    key: str
    method: str
    parameters: dict[str, Any]
    """As used, after tuning."""
    bits: int
    pdr: float
    seed: int
    scores: list[Score] = Field(min_length=1)
    informative_bits: int | None
    collapsed: bool
    unanswerable_queries: int
    objective: list[float]
    tuning: Choice | None
    provenance: Provenance


class Failure(File):
    key: str
    cause: str
