"""An experiment's plan: all that `status` and `report` need to know without the config or the data."""

from contextlib import suppress
from functools import cache, cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset, Facts
from hashbench.data.missingness import Losses, Missingness
from hashbench.data.preprocessing import Scaling
from hashbench.data.split import as_count
from hashbench.experiment.axes import AXES, TASK_AXES, Coordinates, combinations, plain, spelled
from hashbench.experiment.config.layout import FigureLayout, TableLayout
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.storage.records import FORMAT_VERSION, Record, Stored, Wanted


def _typed(stored: dict[str, Any]) -> dict[str, Any]:
    """Coordinates from their JSON. An axis that is absent has its default."""
    at = {name: AXES[name].adapter.validate_python(value) for name, value in stored.items()}
    return {name: axis.default for name, axis in AXES.items() if axis.default is not None} | at


def _typed_lists(stored: dict[str, list[Any]]) -> dict[str, list[Any]]:
    values = {name: list(map(AXES[name].adapter.validate_python, some)) for name, some in stored.items()}
    return {name: [default] for name, default in _typed({}).items()} | values


At = Annotated[dict[str, Any], AfterValidator(_typed)]


class DataSummary(Record):
    """What loading a data set showed."""

    fingerprint: str
    """Of its options, its files' stamps and its loader's code. While that holds, nothing need be parsed."""
    digest: str
    modalities: list[str]
    """Empty in a plan of format 1."""
    features: list[int]
    used_features: list[int] = Field([])
    """Those that are not always zero."""
    labels: int = 0
    rows: int
    queries: int
    database: int
    trainable: int
    """The rows that a training set is drawn from."""
    complete: int = 0
    """Those of them that have every view."""
    fixed_split: bool
    separate_train: bool
    """Whether those rows are a part of their own, and not the database."""
    trained_items: int | None = None
    """With a separate training part, the database items that equal one of its rows."""
    numbers: int
    """The four-byte numbers that its features take."""
    whole: bool
    """Whether every example has every view."""
    facts: Facts
    groups_digest: str = ""
    """Empty if each row stands alone."""
    groups: int = 0
    """How many groups have more than one row."""
    grouped_rows: int = 0
    """The rows in those groups."""
    copied_queries: int = 0
    """The queries that have a copy, or another row of their group, among the rows that can train."""
    why_spaces_differ: str = ""
    """What shows that views of one width do not lie in one space, if anything does."""

    @property
    def identity(self) -> str:
        """A digest of all in the data that can change a run: its content, and its groups."""
        return digest([self.digest, self.groups_digest]) if self.groups_digest else self.digest

    def describes(self, dataset: Dataset) -> bool:
        return dataset.digest == self.digest and dataset.groups_digest == self.groups_digest

    def copies_sentences(self) -> list[str]:
        """What the splits do about rows that belong together."""
        sentences = []
        if self.groups and not self.fixed_split:
            sentences.append(
                f"{self.grouped_rows:,} rows that belong together, such as copies, form {self.groups:,} "
                f"{'group' if self.groups == 1 else 'groups'}. Splits keep each group whole, so the sizes "
                "are those of seed 0."
            )
        if self.copied_queries:
            have = "has" if self.copied_queries == 1 else "have"
            sentences.append(f"{self.copied_queries:,} of the queries {have} a copy in training.")
        return sentences


class PlannedData(Record):
    name: str
    title: str
    citation: str = ""
    summary: DataSummary
    centre: bool
    scale: Scaling
    normalize: list[str]
    approximate: list[int] = Field([])
    """The sizes in `train` at which neighbours are approximate."""
    axes: Annotated[dict[str, list[Any]], AfterValidator(_typed_lists)]
    """The values of each axis of fits and tasks."""
    renamed: dict[str, dict[str, str]] = Field({})
    """For each axis, the user's labels for some of its values, by how those are `spelled`."""

    def task(self, at: Coordinates) -> Task:
        all_trained = at["train"] == self.summary.database and not self.summary.separate_train
        task = Task(at["query"], at["database"], len(self.summary.features))
        return _with_hiding(
            task, plain(at, "query_pdr"), plain(at, "database_pdr"), at["missing"], all_trained
        )

    def tasks(self, fit: Coordinates) -> list[tuple[Coordinates, Task]]:
        """Those that have a meaning for a fit at these coordinates, each with all of its own."""
        places = ({**fit, **at} for at in combinations(self.axes, TASK_AXES))
        return [(at, task) for at in places if (task := self.task(at)).items()]

    def spelled(self, value: object) -> str:
        return spelled(value, self.summary.modalities)

    def is_meant(self, axis: str, wanted: Any, value: object) -> bool:
        """Whether a user's words, as in a table's `only`, stand for this value of an axis."""
        with suppress(InputError, KeyError, ValueError, TypeError):
            wanted = AXES[axis].value(wanted, self.summary.modalities or ["1", "2"])
            wanted = float(wanted) if AXES[axis].heading else wanted
            wanted = as_count(wanted, self.summary.trainable) if axis == "train" else wanted
        return spelled(wanted).casefold() == spelled(value).casefold()


class Parameters(Record):
    """Of one row on one data set."""

    values: dict[str, Any]
    grid: dict[str, list[Any]]
    limits: dict[str, list[Any]] = Field({})
    """The values in the grid that their parameter cannot go past."""
    defaults: dict[str, Any] = Field({})
    """Of the parameters in the grid."""


class PlannedRow(Record):
    """A row of the tables, and a line of the figures: a method at one point of its sweep."""

    id: int
    """Its place among the plan's rows."""
    kind: Literal["fitted", "external", "quoted", "chance"]
    name: str
    place: int = 0
    """Of its entry in the config."""
    ours: bool = False
    ablation: bool = False
    swept: dict[str, Any] = Field({})
    params: str = ""
    """The swept values, as CSV files have them."""
    latex: str | None = None
    builtin: str | None = None
    citation: str = ""
    """A BibTeX entry."""
    is_published: bool = True
    """False if that entry is of a paper which the method only builds on."""
    cite: str | None = None
    """The BibTeX key that its entry names."""
    supervised: bool = False
    codes_from_labels: bool = False
    tuned_at_full_size: bool = False
    parameters: dict[str, Parameters] = Field({})
    """By data set."""
    quoted: list[tuple[At, float]] = Field([])
    warnings: list[str] = Field([])

    def __hash__(self) -> int:
        return self.id

    @property
    def is_run(self) -> bool:
        return self.kind in ("fitted", "external")

    @property
    def is_tuned(self) -> bool:
        return any(parameters.grid for parameters in self.parameters.values())


class PlannedRun(Record):
    key: str = Field(pattern=r"^[0-9a-f-]*$")
    """Of its fit: digests of the settings, data and code, joined by hyphens. Empty if it is not run."""
    row: int
    seed: int
    at: At
    """Its data set, and the axes of a fit."""


class PlannedTuning(Record):
    bits: int | None
    rows: int
    folds: int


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


class Plan(Stored):
    name: str
    origin: Origin | None
    config: dict[str, Any]
    """As it was read, for people to see. No code reads it."""
    datasets: list[PlannedData]
    rows: list[PlannedRow]
    seeds: list[int]
    wanted: Wanted
    section: bool = False
    tune: bool | None
    tuning: PlannedTuning
    published: bool
    tables: list[TableLayout] | None
    figures: list[FigureLayout] | None
    runs: list[PlannedRun]
    without_pairs: list[PlannedRun] = Field([])
    """Those that are not run, since their method needs more complete examples than there are."""
    runs_format: int = FORMAT_VERSION
    """The format of the files that hold its runs."""

    @cached_property
    def data(self) -> dict[str, PlannedData]:
        return {data.name: data for data in self.datasets}

    @cached_property
    def identity(self) -> str:
        """Equal for plans that give the same report, wherever their files lie."""
        places: Any = {"origin": True, "config": True, "datasets": {"__all__": {"summary": {"fingerprint"}}}}
        return digest(self.model_dump(mode="json", exclude=places))

    def describe(self, run: PlannedRun) -> str:
        data, row = self.data[run.at["dataset"]], self.rows[run.row]
        words = [f"{row.name} ({row.params}) on {data.name}" if row.params else f"{row.name} on {data.name}"]
        named = [
            "bits",
            "pdr",
            *(name for name in AXES if AXES[name].of == "fit" and len(data.axes[name]) > 1),
        ]
        words += [AXES[name].label.format(data.spelled(run.at[name])) for name in dict.fromkeys(named)]
        return ", ".join([*words, f"seed {run.seed}"])


@cache
def _with_hiding(
    task: Task, query_pdr: float, database_pdr: float, losses: Losses, all_trained: bool
) -> Task:
    """Thousands of scores share a few tasks."""
    return task.with_hiding(
        Missingness.of(query_pdr, losses), Missingness.of(database_pdr, losses), all_trained
    )
