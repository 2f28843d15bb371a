"""Stored runs as points along named axes, and the samples over seeds that they form."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hashbench.experiment.config.layout import TIMES, Only
from hashbench.experiment.planning.entries import CHANCE
from hashbench.experiment.storage.plans import Plan, PlannedMethod, PlannedRun
from hashbench.experiment.storage.records import CellScores, Result
from hashbench.experiment.storage.survey import Survey

AXES = ("dataset", "database", "metric", "pdr", "bits", "query", "missing", "train")
OBJECTIVE = "objective"
CHANCE_ROW = CHANCE, ""


class Point(NamedTuple):
    """One number of a table, before averaging.

    `metric` may also name a curve, a time or the objective. The last two have no database and no query.
    """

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

    def by_chance(self) -> "Point":
        return self._replace(method=CHANCE, params="")


@dataclass
class Sample:
    values: dict[int, Any] = field(default_factory=dict)
    """By seed."""
    finished: set[int] = field(default_factory=set)
    """The seeds whose run is done. One has no value if the point has no meaning for the method."""
    informative: int | None = None
    """The fewest bits that varied in any seed, where that is less than the length."""
    collapsed: bool = False
    empty_balls: list[float] = field(default_factory=list)


class Results:
    """Every planned point, in the config's order, with the values that are stored for it."""

    def __init__(self, plan: Plan, survey: Survey):
        self.plan, self.survey = plan, survey
        self.seeds = len(plan.seeds)
        self.datasets = plan.data
        self.methods: dict[tuple[str, str], PlannedMethod] = {(m.name, m.params): m for m in plan.methods}
        self.quoted = {(row.name, ""): row for row in plan.quoted}
        # Runs that share work charge it to the first of them, so their times are never shown.
        self._of_a_run = (*TIMES, OBJECTIVE) if plan.timing else (OBJECTIVE,)
        self.samples = {point: Sample() for point in self._planned_points()}
        for run, result in survey.done:
            self._add(run, result)
        self.separate = {(run.method, run.params) for run, result in survey.done if result.fit.separate}
        """The rows that learn one code for each modality."""
        self.quoted_values = {}
        for row in plan.quoted:
            for score in row.scores:
                data, cell = plan.data[score.dataset], score.model_dump(exclude={"value"}, exclude_none=True)
                cell.setdefault("missing", data.missing[0])
                cell.setdefault("train", data.train[-1])
                self.quoted_values[Point(method=row.name, params="", **cell)] = score.value

    def _planned_points(self) -> Iterable[Point]:
        plan = self.plan
        for data, row in itertools.product(plan.datasets, [*self.methods, *self.quoted, CHANCE_ROW]):
            measures = [(*cell, name) for cell in data.cells for name in data.metrics_of(cell, plan.metrics)]
            if row not in self.quoted:
                measures += [(*cell, name) for cell in data.cells for name in plan.curves]
            if row in self.methods:
                measures += [("", "", name) for name in self._of_a_run]
            for pdr, bits, missing, train in itertools.product(plan.pdr, plan.bits, data.missing, data.train):
                for measure in measures:
                    yield Point(data.name, row[0], bits, pdr, *measure, row[1], missing, train)

    def _add(self, run: PlannedRun, result: Result) -> None:
        own = Point(
            run.dataset, run.method, run.bits, run.pdr, "", "", "", run.params, run.missing, run.train
        )
        of_the_run = times_of(result) | {OBJECTIVE: result.fit.objective or None}
        for name in self._of_a_run:
            self._record(own._replace(metric=name), run.seed, of_the_run[name])
        by_cell = {scores.cell: scores for scores in result.scores.results}
        for cell in self.datasets[run.dataset].cells:
            for name in *self.datasets[run.dataset].metrics_of(cell, self.plan.metrics), *self.plan.curves:
                point = own._replace(database=cell.database, query=cell.query, metric=name)
                self._add_measure(point, run.seed, by_cell.get(cell))

    def _add_measure(self, point: Point, seed: int, scores: CellScores | None) -> None:
        name = point.metric
        sample = self._record(point, seed, scores and scores.values.get(name, scores.curves.get(name)))
        self._record(
            point.by_chance(), seed, scores and scores.chance.get(name, scores.chance_curves.get(name))
        )
        if scores is None:
            return
        sample.collapsed |= scores.collapsed
        if scores.informative_bits is not None and scores.informative_bits < (
            sample.informative or point.bits
        ):
            sample.informative = scores.informative_bits
        radius = name.partition("@r")[2]
        if radius and int(radius) in scores.empty_balls:
            sample.empty_balls.append(scores.empty_balls[int(radius)])

    def _record(self, point: Point, seed: int, value: Any) -> Sample:
        sample = self.samples[point]
        sample.finished.add(seed)
        if value is not None:
            sample.values.setdefault(seed, value)
        return sample

    def select(self, measures: Sequence[str], only: Only | None = None, chance: bool = True) -> list[Point]:
        """The points of these measures that a layout keeps. An axis that a point lacks keeps it."""
        rules = [(axis, wanted) for axis, wanted in only or Only() if wanted]

        def keeps(point: Point, axis: str, wanted: list[object]) -> bool:
            value = getattr(point, axis)
            lacking = value == "" or (axis == "metric" and value in (*self.plan.curves, OBJECTIVE))
            if lacking or (axis == "method" and value == CHANCE):
                return True
            return any(self.datasets[point.dataset].is_meant(axis, one, value) for one in wanted)

        candidates = (p for p in self.samples if p.metric in measures and (chance or p.method != CHANCE))
        return [point for point in candidates if all(keeps(point, *rule) for rule in rules)]

    def values(self, point: Point) -> list[Any]:
        """In the order of the seeds. A quoted point has one value, or none."""
        if point in self.quoted_values:
            return [self.quoted_values[point]]
        return [value for _, value in sorted(self.samples[point].values.items())]

    def unfinished(self, point: Point) -> bool:
        return point.row not in self.quoted and len(self.samples[point].finished) < self.seeds

    def is_supervised(self, row: tuple[str, str]) -> bool:
        entry = self.methods.get(row) or self.quoted.get(row)
        return bool(entry and entry.supervised)


def times_of(result: Result) -> dict[str, Any]:
    """Seconds. One search serves several runs, and each of them states it."""
    fit, scores = result.fit, result.scores
    return {
        "tune_seconds": fit.tuning.seconds if fit.tuning else None,
        "fit_seconds": fit.fit_seconds,
        "encode_seconds": scores.encode_seconds,
        "score_seconds": scores.score_seconds,
    }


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


def grouped(points: Iterable[Point], axes: Sequence[str]) -> dict[tuple[Any, ...], list[Point]]:
    """The points at each combination of these axes' values, in the order of `distinct`."""
    groups = defaultdict(list)
    for point in points:
        groups[point.at(axes)].append(point)
    return {values: groups[values] for values in distinct((group[0] for group in groups.values()), axes)}


def varying(points: Sequence[Point], axes: Iterable[str] = AXES) -> list[str]:
    """Data sets differ in size, so `train` counts as varying only if it does within one."""
    found = []
    for axis in axes:
        within = ["dataset"] if axis == "train" else []
        if len(distinct(points, [*within, axis])) > len(distinct(points, within)):
            found.append(axis)
    return found


def split_up(name: str, points: Sequence[Point], used: Sequence[str]) -> list[tuple[str, list[Point]]]:
    """The points of each file that a layout gives: one for each value of the axes that it leaves out."""
    rest = varying(points, [axis for axis in AXES if axis not in used])
    return [
        (" ".join([name, *map(_file_word, rest, values)]), inside)
        for values, inside in grouped(points, rest).items()
    ]


def _file_word(axis: str, value: Any) -> str:
    if isinstance(value, str):
        return (
            f"{axis}{value}" if axis in ("query", "missing", "database") and value[0].isdecimal() else value
        )
    return f"{axis}{value:.9g}"
