"""An experiment's plan: all that `status` and `report` need to know without the config or the data."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import Field

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.data.dataset import Facts
from hashbench.data.modalities import numbered, views_named, views_numbered
from hashbench.data.preprocessing import Scaling
from hashbench.data.split import as_count
from hashbench.experiment.config.layout import FigureLayout, TableLayout
from hashbench.experiment.protocol.cells import Cell, parts_of
from hashbench.experiment.protocol.scoring import applicable
from hashbench.experiment.storage.records import File, Record

_MODALITY_AXES = ("query", "database", "missing")


class DataSummary(Record):
    """What loading a data set showed."""

    fingerprint: str
    """Of its options, its files' stamps and its loader's code. While that holds, nothing need be parsed."""
    digest: str
    modalities: list[str]
    """Empty in a plan of format 1."""
    features: list[int]
    rows: int
    queries: int
    database: int
    trainable: int
    """The rows that a training set is drawn from."""
    fixed_split: bool
    separate_train: bool
    """Whether those rows are a part of their own, and not the database."""
    numbers: int
    """The four-byte numbers that its features take."""
    whole: bool
    """Whether every example has every view."""
    facts: Facts
    patterns: dict[int, int] = Field({})
    """The database items that have each set of views. Bit t of a key stands for view t."""
    trained_items: int | None = None
    """With a separate training part, the database items that equal one of its rows."""


class PlannedData(Record):
    name: str
    title: str
    loader: str
    summary: DataSummary
    centre: bool
    scale: Scaling
    normalize: list[str]
    approximate: list[int] = Field([])
    """The sizes in `train` at which neighbours are approximate."""
    train: list[int]
    missing: list[str]
    """Each is `even`, or the number of the modality that is lost."""
    cells: list[Cell]
    skipped: list[Cell]
    """Those that the config names, and that have no meaning."""

    def items(self, cell: Cell) -> int:
        """How many items a query ranks."""
        summary = self.summary
        parts = parts_of(cell, len(summary.features), separate=False)
        assert parts
        queries, searched = parts
        if searched.side == "query":
            return summary.queries - (searched == queries)
        if searched.side == "learned" or not summary.patterns:
            return summary.database
        wanted = sum(2**view for view in searched.views)
        return sum(count for pattern, count in summary.patterns.items() if pattern & wanted)

    def metrics_of(self, cell: Cell, metrics: list[str]) -> list[str]:
        return applicable(metrics, cell, len(self.summary.features), self.items(cell))

    def spelled(self, axis: str, value: object) -> str:
        """A value of an axis, with modalities under their names."""
        text, names = str(value), self.summary.modalities
        if axis in _MODALITY_AXES and names and text[0].isdecimal():
            return "+".join(names[view] for view in views_numbered(text))
        return text

    def is_meant(self, axis: str, wanted: object, value: object) -> bool:
        """Whether what a table's `only` asks for is this value of an axis."""
        if axis in _MODALITY_AXES:
            with suppress(InputError):
                wanted = numbered(views_named(str(wanted), self.summary.modalities or ["1", "2"]))
        if axis == "train" and isinstance(wanted, int | float):
            wanted = as_count(wanted, self.summary.trainable)
        return wanted == value or str(wanted).casefold() == str(value).casefold()


class PlannedMethod(Record):
    name: str
    params: str
    swept: dict[str, Any]
    builtin: str | None
    parameters: dict[str, Any]
    grid: dict[str, list[Any]]
    supervised: bool
    limits: dict[str, list[Any]] = Field({})
    """The values in the grid that their parameter cannot go past."""
    defaults: dict[str, Any] = Field({})
    """Of the parameters in the grid."""
    tuned_at_full_size: bool = False
    latex: str | None = None
    codes_from_labels: bool = False


class QuotedScore(Record):
    dataset: str
    bits: int
    pdr: float
    database: str
    query: str
    metric: str
    value: float
    missing: str | None = None
    train: int | None = None


class QuotedRow(Record):
    """A method's scores as another paper gives them."""

    name: str
    latex: str | None
    cite: str | None
    supervised: bool
    scores: list[QuotedScore]
    warnings: list[str]


class PlannedRun(Record):
    key: str = Field(pattern=r"^[0-9a-f-]+$")
    """Of its fit: digests of the settings, the data and the code, joined by hyphens."""
    dataset: str
    method: str
    params: str
    bits: int
    pdr: float
    seed: int
    missing: str
    train: int


class PlannedTuning(Record):
    bits: int | None
    rows: int
    folds: int
    full_size: bool = False


class Origin(Record):
    """Which config a plan came from. These are digests, since a path can name the author."""

    path: str
    relative_path: str
    """From the experiment's folder, which still holds when both have been moved."""
    overrides: str

    @classmethod
    def of(cls, path: str, relative_path: str, overrides: list[str]) -> "Origin":
        return cls(path=digest(path), relative_path=digest(relative_path), overrides=digest(overrides))

    def same_as(self, other: "Origin") -> bool:
        same_file = self.path == other.path or self.relative_path == other.relative_path
        return same_file and self.overrides == other.overrides


class Plan(File):
    name: str
    origin: Origin | None
    config: dict[str, Any]
    """As it was read, for people to see. No code reads it."""
    datasets: list[PlannedData]
    methods: list[PlannedMethod]
    bits: list[int]
    pdr: list[float]
    seeds: list[int]
    metrics: list[str]
    curves: list[str] = Field([])
    quoted: list[QuotedRow] = Field([])
    timing: bool = False
    threads: int = 1
    section: bool = False
    keep: list[str]
    tune: bool | None
    tuning: PlannedTuning
    published: bool
    tables: list[TableLayout] | None
    figures: list[FigureLayout] | None
    scoring_code: str
    runs: list[PlannedRun]
    runs_format: int = 2
    """The format of the files that hold its runs."""

    @property
    def measures(self) -> list[str]:
        return [*self.metrics, *self.curves]

    @cached_property
    def data(self) -> dict[str, PlannedData]:
        return {data.name: data for data in self.datasets}

    @cached_property
    def identity(self) -> str:
        """Equal for plans that give the same report, wherever their files lie."""
        places: Any = {"origin": True, "config": True, "datasets": {"__all__": {"summary": {"fingerprint"}}}}
        return digest(self.model_dump(mode="json", exclude=places))

    def describe(self, run: PlannedRun) -> str:
        data = self.data[run.dataset]
        method = f"{run.method} ({run.params})" if run.params else run.method
        words = [f"{method} on {run.dataset}", f"{run.bits} bits", f"PDR {run.pdr:g}"]
        if run.missing != "even":
            words.append(f"{data.spelled('missing', run.missing)} missing")
        if len(data.train) > 1:
            words.append(f"{run.train} training rows")
        return ", ".join([*words, f"seed {run.seed}"])
