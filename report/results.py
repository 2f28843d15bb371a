"""Stored runs as points along named axes, and the samples over seeds that they form."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hashbench.experiment.config.layout import Only
from hashbench.experiment.planning.entries import CHANCE
from hashbench.experiment.protocol.scoring import applicable
from hashbench.experiment.storage.plans import Plan, PlannedMethod, PlannedRun
from hashbench.experiment.storage.records import Result
from hashbench.experiment.storage.survey import Survey

AXES = ("dataset", "database", "metric", "pdr", "bits", "query", "missing", "train")


class Point(NamedTuple):
    """One number of a table, before averaging."""

    dataset: str
    method: str
    bits: int
    pdr: float
    database: str
    query: str
    metric: str
    params: str
    missing: str
    train: int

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
        self.seeds = len(plan.seeds)
        self.datasets = plan.data
        self.methods: dict[tuple[str, str], PlannedMethod] = {(m.name, m.params): m for m in plan.methods}
        self.samples = {
            Point(data.name, method, bits, pdr, *cell, metric, params, missing, train): Sample()
            for data in plan.datasets
            for method, params in [*self.methods, (CHANCE, "")]
            for pdr, bits, missing, train in itertools.product(plan.pdr, plan.bits, data.missing, data.train)
            for cell in data.cells
            for metric in applicable(plan.metrics, cell.database)
        }
        for run, result in survey.done:
            self._add(run, result)

    def _add(self, run: PlannedRun, result: Result) -> None:
        for scores in result.scores.results:
            for metric, value in scores.values.items():
                where = run.bits, run.pdr, *scores.cell, metric
                point = Point(run.dataset, run.method, *where, run.params, run.missing, run.train)
                if (sample := self.samples.get(point)) is None:
                    continue  # Another config asked for it.
                sample.values[run.seed] = value
                sample.collapsed |= scores.collapsed
                varied = scores.informative_bits
                if varied is not None and varied < (sample.informative or run.bits):
                    sample.informative = varied
                chance = self.samples[point._replace(method=CHANCE, params="")]
                chance.values.setdefault(run.seed, scores.chance[metric])

    def select(self, only: Only) -> list[Point]:
        """The points that a layout keeps. The chance row always stays."""
        asked = [(axis, wanted) for axis, wanted in only if wanted]

        def keeps(point: Point, axis: str, wanted: list[object]) -> bool:
            if axis == "method" and point.method == CHANCE:
                return True
            return any(
                self.datasets[point.dataset].is_meant(axis, one, getattr(point, axis)) for one in wanted
            )

        return [point for point in self.samples if all(keeps(point, *rule) for rule in asked)]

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
    """Data sets differ in size, so `train` varies only if it does within one."""
    groups = {axis: ["dataset"] if axis == "train" else [] for axis in axes}
    return [
        axis for axis, by in groups.items() if len(distinct(points, [*by, axis])) > len(distinct(points, by))
    ]


def split_up(name: str, points: Sequence[Point], used: Sequence[str]) -> dict[str, list[Point]]:
    """The points of each file that a layout gives: one for each value of the axes that it leaves out."""
    rest = varying(points, [axis for axis in AXES if axis not in used])
    files = defaultdict(list)
    for point in points:
        parts = [_file_word(axis, value) for axis, value in zip(rest, point.at(rest), strict=True)]
        files[" ".join([name, *parts])].append(point)
    return files


def _file_word(axis: str, value: Any) -> str:
    if axis in ("query", "missing"):
        return f"{axis}{value}"
    return value if isinstance(value, str) else f"{axis}{value:.9g}"
