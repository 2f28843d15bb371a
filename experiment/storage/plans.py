"""An experiment's plan: all that `status` and `report` need to know without the config or the data."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cache, cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from hashbench.core.digests import digest
from hashbench.core.files import slug
from hashbench.data.dataset import Dataset, Facts
from hashbench.data.missingness import Losses, Missingness
from hashbench.data.preprocessing import Scaling
from hashbench.experiment.axes import (
    AXES,
    FIT_AXES,
    TASK_AXES,
    Coordinates,
    combinations,
    is_meant,
    plain,
    spelled,
)
from hashbench.experiment.config.layout import FigureLayout, TableLayout
from hashbench.experiment.config.schema import Tuning
from hashbench.experiment.protocol.scoring import default_metrics, metrics_of
from hashbench.experiment.protocol.tasks import RelevanceKind, Task
from hashbench.experiment.storage.records import Record, Stored

CHANCE = "Chance"
"""The name of the row that every plan ends with."""

_DEFAULTS = {name: axis.default for name, axis in AXES.items() if axis.default is not None}


def _typed_coordinates(stored: dict[str, Any]) -> dict[str, Any]:
    """Turn JSON into the axes' own types. An axis that is absent has its default."""
    return _DEFAULTS | {name: AXES[name].adapter.validate_python(value) for name, value in stored.items()}


def _typed_axes(stored: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Do the same for a list of values on each axis."""
    axes = {name: [default] for name, default in _DEFAULTS.items()}
    for name, values in stored.items():
        axes[name] = [AXES[name].adapter.validate_python(value) for value in values]
    return axes


StoredCoordinates = Annotated[dict[str, Any], AfterValidator(_typed_coordinates)]


class PlannedData(Record):
    """One data set of a plan: first what loading it showed, and then what the config asks of it."""

    fingerprint: str
    """A digest of its options, its files' sizes and times, and its loader's source. While that holds, the
    next plan takes these facts over and loads nothing."""
    digest: str
    """A digest of its content."""
    modalities: list[str]
    features: list[int]
    """How many features each view has."""
    used_features: list[int] = Field([])
    """How many of those are not always zero."""
    labels: int = 0
    rows: int
    items: int | None = None
    """How many items the rows form, if a view is repeated. The next four sizes then count items too."""
    queries: int
    database: int
    trainable: int
    """How many rows a training set can be drawn from."""
    complete: int = 0
    """How many of the trainable rows have every view."""
    fixed_split: bool
    separate_train: bool
    """Whether the trainable rows are a part of their own, and not the database."""
    trainable_items: tuple[int, int]
    """At least and at most this many database items are, or equal, a trainable row."""
    numbers: int
    """How many four-byte numbers its features take."""
    whole: bool
    """Whether every example has every view."""
    facts: Facts
    groups_digest: str = ""
    """A digest of its groups, which is empty if each row stands alone."""
    words_digest: str = ""
    """A digest of all its words, if a view is a bag of words."""
    items_digest: str = ""
    """A digest of which rows are one item and which can be queries, where that is not the usual."""
    repeated_views: list[int] = Field([])
    relevance: RelevanceKind = "labels"
    groups: int = 0
    """How many groups have more than one item."""
    grouped_rows: int = 0
    """How many items those groups have."""
    copied_queries: int = 0
    """How many queries have a copy, or another row of their group, among the trainable rows."""
    why_spaces_differ: str = ""
    """What shows that views of one width do not lie in one space, if anything does."""

    name: str = ""
    title: str = ""
    citation: str = ""
    centre: bool = True
    scale: Scaling = True
    normalize: list[str] = Field([])
    axes: Annotated[dict[str, list[Any]], AfterValidator(_typed_axes)] = Field({})
    """The values of each axis of fits and tasks."""
    approximate: list[int] = Field([])
    """The values of the axis `train` at which neighbours are approximate."""
    renamed: dict[str, dict[str, str]] = Field({})
    """For each axis, the user's labels for some of its values. A value is given as `spelled` gives it."""

    @property
    def identity(self) -> str:
        """A digest of all in the data that can change a run: its content, groups, words and items."""
        others = [part for part in (self.groups_digest, self.words_digest, self.items_digest) if part]
        return digest([self.digest, *others]) if others else self.digest

    def describes(self, dataset: Dataset) -> bool:
        own = self.digest, self.groups_digest, self.words_digest, self.items_digest
        return own == (dataset.digest, dataset.groups_digest, dataset.words_digest, dataset.items_digest)

    @property
    def unit(self) -> str:
        """What its sizes count."""
        return "items" if self.items else "rows"

    def rows_in(self, size: int) -> int:
        """Return about how many rows a part has, given its size, such as a value of the axis `train`."""
        return round(size * self.rows / (self.items or self.rows))

    def task(self, at: Coordinates) -> Task:
        """Return the task at a place on the axes."""
        task = Task(at["query"], at["database"], len(self.features), relevance=self.relevance)
        all_trained = at["train"] == self.database and not self.separate_train
        query_pdr = plain(at, "query_pdr")
        database_pdr = plain(at, "database_pdr")
        return _with_hiding(task, query_pdr, database_pdr, at["missing"], all_trained)

    def tasks(self, fit_at: Coordinates) -> list[tuple[Coordinates, Task]]:
        """Return the tasks of a fit at these coordinates, each with its place. Each has items to search."""
        tasks: list[tuple[Coordinates, Task]] = []
        for task_at in combinations(self.axes, TASK_AXES):
            at = {**fit_at, **task_at}
            task = self.task(at)
            if task.items():
                tasks.append((at, task))
        return tasks

    def spelled(self, value: object) -> str:
        return spelled(value, self.modalities)

    def is_meant(self, axis: str, wanted: Any, value: object) -> bool:
        """Return whether a user's words, as in a table's `only`, stand for this value of an axis."""
        return is_meant(axis, wanted, value, self.modalities, self.trainable)

    def is_within(self, only: Mapping[str, Sequence[Any]], at: Coordinates) -> bool:
        """Return whether an entry's `only` keeps a place. Only the axes that `at` has are looked at."""
        return all(
            any(self.is_meant(axis, word, at[axis]) for word in words)
            for axis, words in only.items()
            if axis in at
        )

    def copies_sentences(self) -> list[str]:
        """Say what the splits do about rows that belong together."""
        sentences = []
        if self.items:
            repeated = " and ".join(self.modalities[view] for view in self.repeated_views)
            sentences.append(
                f"Its {self.rows:,} rows form {self.items:,} items, since several rows have the same "
                f"{repeated} features. All sizes count items, and an item's {repeated} features are used "
                "only once as a query and once as a result."
            )
        if self.groups and not self.fixed_split:
            groups = "1 group" if self.groups == 1 else f"{self.groups:,} groups"
            sentences.append(
                f"Duplicates and other related examples ({self.grouped_rows:,} {self.unit} in {groups}) "
                "are kept on one side of the split, so the sizes can differ between runs."
            )
        if self.copied_queries:
            have = "has" if self.copied_queries == 1 else "have"
            sentences.append(
                f"Of the queries, {self.copied_queries:,} {have} a duplicate in the training set."
            )
        return sentences


@cache
def _with_hiding(
    task: Task, query_pdr: float, database_pdr: float, losses: Losses, all_trained: bool
) -> Task:
    """This is cached because thousands of scores share a few tasks."""
    query_hiding = Missingness.of(query_pdr, losses)
    database_hiding = Missingness.of(database_pdr, losses)
    return task.with_hiding(query_hiding, database_hiding, all_trained)


class Parameters(Record):
    """The parameters of one row on one data set."""

    values: dict[str, Any]
    grid: dict[str, list[Any]]
    limits: dict[str, list[Any]] = Field({})
    """The values in the grid that their parameter cannot go past."""
    defaults: dict[str, Any] = Field({})
    """The defaults of the parameters in the grid."""


class PlannedRow(Record):
    """A row of the tables, and a line of the figures. Most rows are a method at one point of its sweep."""

    id: int
    """Its place among the plan's rows."""
    kind: Literal["fitted", "external", "quoted", "unhashed", "chance"]
    name: str
    place: int = 0
    """The place of its entry in the config."""
    ours: bool = False
    ablation: bool = False
    only: dict[str, list[Any]] = Field({})
    """The values of some axes that its entry is limited to, as the config writes them."""
    swept: dict[str, Any] = Field({})
    params: str = ""
    """The swept values, as CSV files have them."""
    sweep_of: str = ""
    """The name of the method whose parameters it sweeps, if that is not its own name."""
    latex: str | None = None
    builtin: str | None = None
    """The name of the built-in method, if it is one."""
    citation: str = ""
    """A BibTeX entry."""
    is_published: bool = True
    """False if that entry is of a paper which the method only builds on."""
    cite: str | None = None
    """The BibTeX key that the config names."""
    supervised: bool = False
    codes_from_labels: bool = False
    tuned_at_full_size: bool = False
    parameters: dict[str, Parameters] = Field({})
    """Its parameters on each data set."""
    quoted: list[tuple[StoredCoordinates, float]] = Field([])
    """The scores of a quoted row."""
    warnings: list[str] = Field([])

    def __hash__(self) -> int:
        return self.id

    @property
    def full_name(self) -> str:
        """Its name with any swept values, as in PM2H (alpha=2)."""
        return f"{self.name} ({self.params})" if self.params else self.name

    @property
    def is_run(self) -> bool:
        return self.kind in ("fitted", "external", "unhashed")

    @property
    def is_reference(self) -> bool:
        """Whether the row only helps to judge the methods. It is then never bold or starred."""
        return self.kind in ("unhashed", "chance")

    @property
    def is_tested(self) -> bool:
        """Whether it takes part in the tests behind the stars."""
        return self.is_run and not self.is_reference

    @property
    def is_tuned(self) -> bool:
        return any(parameters.grid for parameters in self.parameters.values())


class PlannedRun(Record):
    """One row's method, on one data set, with one seed and one value of each axis of fits."""

    key: str = Field(pattern=r"^[0-9a-f-]*$")
    """The key of its fit, which `planning/keys.py` makes. Runs that differ in name alone share a key."""
    row: int
    seed: int
    at: StoredCoordinates


class Origin(Record):
    """Which config a plan came from. The fields are digests, since a path can name the author."""

    path: str
    relative_path: str
    """The path from the experiment's folder, which still holds when both have been moved."""
    overrides: str

    @classmethod
    def of(cls, path: str, relative_path: str, overrides: list[str]) -> "Origin":
        return cls(path=digest(path), relative_path=digest(relative_path), overrides=digest(overrides))

    def same_as(self, other: "Origin") -> bool:
        same_file = self.path == other.path or self.relative_path == other.relative_path
        return same_file and self.overrides == other.overrides


class Plan(Stored):
    """The content of plan.json. A field that is not explained here is the config's key of that name."""

    name: str
    origin: Origin | None
    config: dict[str, Any]
    """The config as it was read, for people to see. Nothing is decided by it."""
    datasets: list[PlannedData]
    rows: list[PlannedRow]
    seeds: list[int]
    metrics: list[str]
    names_metrics: bool = True
    """Whether the config states its metrics. If not, a metric that a database is too small for is dropped."""
    curves: list[str] = Field([])
    timing: bool = False
    threads: int = 1
    keep: list[str]
    scoring_digest: str
    """A digest of the source that scores."""
    section: bool = False
    tune: bool | None
    tuning: Tuning
    published: bool
    tables: list[TableLayout] | None
    figures: list[FigureLayout] | None
    runs: list[PlannedRun]
    without_pairs: list[PlannedRun] = Field([])
    """The runs that are left out, and have no key, since their method needs more complete examples."""
    migrated_from: int | None = None
    """The format that an earlier release stored this plan and its runs in."""
    warnings: list[str] = Field([])
    """What such a release did not store."""

    @cached_property
    def data(self) -> dict[str, PlannedData]:
        return {data.name: data for data in self.datasets}

    @cached_property
    def runs_by_key(self) -> dict[str, list[PlannedRun]]:
        runs = defaultdict(list)
        for run in self.runs:
            runs[run.key].append(run)
        return dict(runs)

    @cached_property
    def identity(self) -> str:
        """A digest that is equal for plans that give the same report, wherever their files lie."""
        about_files: Any = {"origin": True, "config": True, "datasets": {"__all__": {"fingerprint"}}}
        return digest(self.model_dump(mode="json", exclude=about_files))

    @property
    def measures(self) -> list[str]:
        """The metrics and curves that every task is scored by."""
        return [*sorted(self.metrics), *self.curves]

    def shown_metrics(self, task: Task) -> list[str]:
        """Return the metrics that a report has for a task. Each kind of relevance has its own defaults."""
        if self.names_metrics:
            return metrics_of(task, self.metrics)
        return [name for name in self.metrics if name in default_metrics(task.relevance)]

    def data_of(self, run: PlannedRun) -> PlannedData:
        return self.data[run.at["dataset"]]

    def tasks_of(self, key: str) -> list[Task]:
        """Return all the tasks that the fit with this key is scored on."""
        tasks = {task for run in self.runs_by_key[key] for _, task in self.data_of(run).tasks(run.at)}
        return sorted(tasks)

    def is_external(self, key: str) -> bool:
        """Return whether this key's codes come from another program."""
        return self.rows[self.runs_by_key[key][0].row].kind == "external"

    def model_names(self, key: str) -> dict[str, Any]:
        """Return the names of modalities and columns that this key's model is saved with.

        If two entries of `datasets` share the fit and disagree about the names, the model has none.
        """
        datasets = [self.data_of(run) for run in self.runs_by_key[key]]
        names = [{"modalities": data.modalities, "headings": data.facts.headings} for data in datasets]
        if all(other == names[0] for other in names):
            return names[0]
        return {"modalities": [], "headings": []}

    def with_only(self, keys: Container[str]) -> "Plan":
        """Return the part of the plan that a worker needs for these keys."""
        return self.replace(runs=[run for run in self.runs if run.key in keys], without_pairs=[])

    def file_name(self, run: PlannedRun) -> str:
        """Return words for a file's name, such as "pm2h_mfeat_bits32_pdr0.4_seed3"."""
        data = self.data_of(run)
        row = self.rows[run.row]
        varying = [axis for axis in FIT_AXES if len(data.axes[axis]) > 1]
        values = [axis + spelled(run.at[axis]) for axis in dict.fromkeys(["bits", "pdr", *varying])]
        words = [
            slug(f"{row.name} {row.params}")[:60],
            slug(data.name)[:40],
            "_".join(map(slug, values))[:80],
        ]
        return "_".join([*words, f"seed{run.seed}"])

    def describe(self, run: PlannedRun) -> str:
        """Return words such as "PM2H on mfeat, 32 bits, PDR 0.4, seed 3"."""
        data = self.data_of(run)
        row = self.rows[run.row]
        varying = [axis for axis in FIT_AXES if len(data.axes[axis]) > 1]
        words = [f"{row.full_name} on {data.name}"]
        for axis in dict.fromkeys(["bits", "pdr", *varying]):
            if axis == "bits" and row.kind == "unhashed":
                continue
            words.append(AXES[axis].label.format(data.spelled(run.at[axis])))
        words.append(f"seed {run.seed}")
        return ", ".join(words)
