"""Stored runs as points along named axes, and the samples over seeds that they form."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hashbench.experiment.config.layout import Only
from hashbench.experiment.planning.entries import CHANCE
from hashbench.experiment.protocol.trial import applicable
from hashbench.experiment.storage.records import Plan, PlannedData, PlannedMethod
from hashbench.experiment.storage.store import Survey

AXES = ("dataset", "database", "metric", "pdr", "bits", "query")


class Point(NamedTuple):
    """One number of a table, before averaging. The order is that of the CSV files' columns."""

    dataset: str
    method: str
    bits: int
    pdr: float
    database: str
    query: int
    metric: str
    params: str

    @property
    def row(self) -> tuple[str, str]:
        return self.method, self.params

    def at(self, axes: Iterable[str]) -> tuple[Any, ...]:
        return tuple(getattr(self, axis) for axis in axes)


@dataclass
class Sample:
    values: dict[int, float] = field(default_factory=dict)
    """By seed."""
    informative: int | None = None
    """The fewest bits that varied in any seed, where that is less than the length."""
    collapsed: bool = False


class Results:
    """Every planned point, in the config's order, with the values that are stored for it."""

    def __init__(self, plan: Plan, survey: Survey):
        self.plan, self.survey = plan, survey
        self.seeds = len(plan.config["seeds"])
        self.datasets: dict[str, PlannedData] = {data.name: data for data in plan.datasets}
        self.methods: dict[tuple[str, str], PlannedMethod] = {(m.name, m.params): m for m in plan.methods}
        config = plan.config
        measures = [
            (database, query, metric)
            for database in config["database"]
            for metric in applicable(config["metrics"], database)
            for query in (1, 2)
        ]
        self.samples = {
            Point(dataset, method, bits, pdr, *measure, params): Sample()
            for dataset in self.datasets
            for method, params in [*self.methods, (CHANCE, "")]
            for pdr in config["pdr"]
            for bits in config["bits"]
            for measure in measures
        }
        for run, result in survey.done:
            for score in result.scores:
                where = run.bits, run.pdr, score.database, score.query, score.metric
                sample = self.samples[Point(run.dataset, run.method, *where, run.params)]
                sample.values[run.seed] = score.value
                sample.collapsed |= result.collapsed
                if result.informative_bits is not None and result.informative_bits < (
                    sample.informative or run.bits
                ):
                    sample.informative = result.informative_bits
                self.samples[Point(run.dataset, CHANCE, *where, "")].values.setdefault(run.seed, score.chance)

    def select(self, only: Only) -> list[Point]:
        """The points that a layout keeps. The chance row always stays."""
        return [
            point
            for point in self.samples
            if all(only.keeps(axis, getattr(point, axis)) for axis in AXES)
            and (point.method == CHANCE or only.keeps("method", point.method))
        ]

    def unfinished(self, point: Point) -> bool:
        return len(self.samples[point].values) < self.seeds


def distinct(points: Iterable[Point], axes: Sequence[str]) -> list[tuple[Any, ...]]:
    """The combinations of these axes' values that occur, with the first axis varying slowest."""
    found = list(dict.fromkeys(point.at(axes) for point in points))
    orders = [
        {value: place for place, value in enumerate(dict.fromkeys(column))}
        for column in zip(*found, strict=True)
    ]
    return sorted(
        found, key=lambda values: [order[value] for order, value in zip(orders, values, strict=True)]
    )


def varying(points: Sequence[Point], axes: Iterable[str] = AXES) -> list[str]:
    return [axis for axis in axes if len(distinct(points, [axis])) > 1]


def split_up(name: str, points: Sequence[Point], used: Sequence[str]) -> dict[str, list[Point]]:
    """The points of each file that a layout gives: one for each value of the axes that it leaves out."""
    rest = varying(points, [axis for axis in AXES if axis not in used])
    files = defaultdict(list)
    for point in points:
        parts = [
            value if isinstance(value, str) else f"{axis}{value:.9g}"
            for axis, value in zip(rest, point.at(rest), strict=True)
        ]
        files[" ".join([name, *parts])].append(point)
    return files
