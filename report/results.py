"""Stored runs as one long frame, and the points that its lines form over the seeds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from hashbench.evaluation.curves import CURVES
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.score import Blocks
from hashbench.experiment.axes import AXES, TASK_AXES, Coordinates, spelled
from hashbench.experiment.config.layout import TIMES, Only
from hashbench.experiment.protocol.scoring import metrics_of
from hashbench.experiment.protocol.tasks import HELDOUT, Task
from hashbench.experiment.storage.plans import Plan, PlannedData, PlannedRow, PlannedRun
from hashbench.experiment.storage.records import Result
from hashbench.experiment.storage.survey import Survey
from hashbench.report.significance import Comparison, Sample, compare

OBJECTIVE = "objective"
KEYS = ["row", *AXES]
_SHARES = ("query_pdr", "database_pdr")
_MEASURED = {
    "value": None,
    "blank": "",
    "collapsed": False,
    "informative": None,
    "empty_balls": None,
    "blocks": None,
    "perfect": None,
    "too_small": False,
}
"""A line with no value says why it is `blank`. If it does not, its run is still to be done."""


@dataclass(frozen=True, eq=False)
class Point:
    """One number of a table, before averaging.

    Its `metric` may also be a curve, a time or the objective. The last two belong to no task, and have "" on
    a task's axes.
    """

    row: PlannedRow
    data: PlannedData
    at: Coordinates
    values: list[Any]
    """In the order of the seeds."""
    unfinished: bool
    blank: str
    collapsed: bool
    informative: int | None
    """The fewest bits that varied in any seed, where that is less than the length."""
    empty_balls: list[float]
    blocks: list[Blocks]
    perfect: list[float]
    """The best possible score in each seed."""
    place: tuple[Any, ...]
    """Its value on each axis in the plan. A table may show it elsewhere, under `at`."""

    @property
    def task(self) -> Task:
        return self.data.task(self.at)

    @property
    def has_ceiling(self) -> bool:
        """Whether even a perfect ranking scores below 1."""
        return any(round(best, 9) < 1 for best in self.perfect)

    def on(self, axes: Iterable[str]) -> tuple[Any, ...]:
        return tuple(self.row if axis == "row" else self.at[axis] for axis in axes)


class Results:
    """`frame` has a line for each row, place on the axes and seed that the plan asks for, stored or not."""

    def __init__(self, plan: Plan, survey: Survey):
        self.plan, self.survey, self.seeds = plan, survey, len(plan.seeds)
        self.separate = {plan.rows[run.row] for run, result in survey.done if result.fit.separate}
        """The rows that learn one code for each modality."""
        frame = pd.DataFrame(list(self._lines()), columns=[*KEYS, "seed", *_MEASURED], dtype=object)
        # Every run gives chance too. Any one that has a value serves.
        frame = frame.loc[frame.value.isna().sort_values(kind="stable").index].drop_duplicates(
            [*KEYS, "seed"]
        )
        too_small = frame.groupby(list(AXES), sort=False).too_small.transform("any")
        rank = {row.id: place for place, row in enumerate(in_order(plan))}
        frame = frame[~too_small].sort_index()
        self.frame = frame.assign(rank=frame.row.map(rank)).sort_values(["rank", "seed"], kind="stable")
        self._points = {point.on(KEYS): point for point in self._gathered()}

    def _lines(self) -> Iterator[dict[str, Any]]:
        plan, chance = self.plan, self.plan.rows[-1].id
        done = {id(run): result for run, result in self.survey.done}
        quoted = {
            row.id: {_place(at): value for at, value in row.quoted}
            for row in plan.rows
            if row.kind == "quoted"
        }
        order = {
            name: [plan.data[name].axes[axis] for axis in AXES if AXES[axis].of == "fit"]
            for name in plan.data
        }
        for run in sorted([*plan.runs, *plan.without_pairs], key=lambda run: _rank(run, order)):
            result, data = done.get(id(run)), plan.data[run.at["dataset"]]
            start = _MEASURED | {"row": run.row, "seed": run.seed}
            start["blank"] = "" if run.key else "the method needs examples that have every view"
            for at, task in data.tasks(run.at):
                for name in *metrics_of(task, plan.wanted.metrics), *plan.wanted.curves:
                    place, (own, by_chance) = {**at, "metric": name}, _measure(result, task, name)
                    yield start | place | own
                    yield start | place | by_chance | {"row": chance}
                    for row, values in quoted.items() if name in plan.wanted.metrics else ():
                        yield (
                            _MEASURED
                            | place
                            | {
                                "row": row,
                                "seed": 0,
                                "value": values.get(_place(place)),
                                "blank": "not quoted",
                            }
                        )
            of_the_run = times_of(result) | {OBJECTIVE: result.fit.objective or None} if result else {}
            # Runs that share work charge it to the first of them, so their times are never shown.
            for name in (*TIMES, OBJECTIVE) if plan.wanted.timing else [OBJECTIVE]:
                measured = {"value": of_the_run[name], "blank": "not measured"} if result else {}
                yield start | run.at | dict.fromkeys(TASK_AXES, "") | {"metric": name} | measured

    def _gathered(self) -> Iterator[Point]:
        lines = self.frame.to_dict("records")
        groups = self.frame.groupby(KEYS, sort=False).indices.values()
        for places in sorted(groups, key=lambda places: places[0]):
            seeds, first = [lines[place] for place in places], lines[places[0]]
            known = {name: [line[name] for line in seeds if line[name] is not None] for name in _MEASURED}
            yield Point(
                row=self.plan.rows[first["row"]],
                data=self.plan.data[first["dataset"]],
                at={axis: first[axis] for axis in AXES},
                values=known["value"],
                unfinished=any(line["value"] is None and not line["blank"] for line in seeds),
                blank=max(known["blank"]),
                collapsed=any(known["collapsed"]),
                informative=min(
                    (bits for bits in known["informative"] if bits < first["bits"]), default=None
                ),
                empty_balls=known["empty_balls"],
                blocks=known["blocks"],
                perfect=known["perfect"],
                place=tuple(first[axis] for axis in AXES),
            )

    def select(self, measures: Sequence[str], only: Only | None = None, chance: bool = True) -> list[Point]:
        """The points of these measures that a layout keeps. An axis that a point lacks keeps it."""

        def keeps(point: Point, axis: str, wanted: list[Any]) -> bool:
            if axis == "method":
                return point.row.kind == "chance" or any(
                    point.data.is_meant(axis, one, point.row.name) for one in wanted
                )
            if point.at[axis] in ("", OBJECTIVE, *self.plan.wanted.curves) and axis != "dataset":
                return True
            return any(point.data.is_meant(axis, one, point.at[axis]) for one in wanted)

        candidates = (
            p
            for p in self._points.values()
            if p.at["metric"] in measures and (chance or p.row.kind != "chance")
        )
        return [point for point in candidates if all(keeps(point, *rule) for rule in (only or {}).items())]

    def beside(self, point: Point, row: PlannedRow) -> Point:
        """Another row's point at the same place."""
        return self._points[row, *point.place]

    def comparisons(self, point: Point) -> list[tuple[Point, Comparison]]:
        """The tests of a point against each other method of its group that was run, in any table or none.

        There are none while one of those lacks seeds.
        """
        rows = [row for row in self.plan.rows if row.is_run and row.supervised == point.row.supervised]
        group = [self.beside(point, row) for row in rows]
        if not point.row.is_run or any(member.unfinished for member in group):
            return []
        rivals = [member for member in group if member.values and member.row is not point.row]
        samples = [Sample(rival.values, rival.blocks) for rival in rivals]
        tests = compare(Sample(point.values, point.blocks), samples, point.at["database"] == HELDOUT)
        return list(zip(rivals, tests, strict=True))


def in_order(plan: Plan) -> list[PlannedRow]:
    """As the config lists them."""
    return sorted(plan.rows, key=lambda row: row.place)


def _place(at: Coordinates) -> tuple[Any, ...]:
    return tuple(at[axis] for axis in AXES)


def _rank(run: PlannedRun, order: dict[str, list[list[Any]]]) -> tuple[int, ...]:
    """The config's order of the data sets, and of the values of each axis."""
    name, values = run.at["dataset"], [run.at[axis] for axis in AXES if AXES[axis].of == "fit"]
    return list(order).index(name), *map(list.index, order[name], values)


def _measure(result: Result | None, task: Task, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a run found for one metric or curve, and what chance would."""
    if result is None:
        return {}, {}
    scores = next((scores for scores in result.scoring.results if scores.task == task), None)
    if scores is None:
        return ({"blank": "a joint query has no separate codes to search"},) * 2
    own: dict[str, Any] = {
        "value": (scores.values | scores.curves).get(name),
        "blank": "codesets have no Hamming radius",
    }
    own |= {"collapsed": scores.collapsed, "informative": scores.informative_bits}
    by_chance = {"value": (scores.chance | scores.chance_curves).get(name), "blank": own["blank"]}
    if name not in CURVES:
        metric = Metric.parse(name)
        own["too_small"] = scores.items is not None and metric.fewest_items > scores.items
        own["blocks"] = scores.blocks.get(name)
        own["perfect"] = by_chance["perfect"] = scores.perfect.get(name)
        own["empty_balls"] = scores.empty_balls.get(int(metric.cut[0])) if metric.by_radius else None
        by_chance |= {} if metric.has_chance else {"blank": "recall within a radius has no chance level"}
    return own, by_chance


def times_of(result: Result) -> dict[str, Any]:
    """Seconds. One search serves several runs, and each of them states it."""
    return {
        "tune_seconds": result.fit.tuning.seconds if result.fit.tuning else None,
        "fit_seconds": result.fit.fit_seconds,
        "encode_seconds": result.scoring.encode_seconds,
        "score_seconds": result.scoring.score_seconds,
    }


def distinct(points: Iterable[Point], axes: Sequence[str]) -> list[tuple[Any, ...]]:
    """The combinations of these axes' values that occur, with the first axis varying slowest."""
    found = list(dict.fromkeys(point.on(axes) for point in points))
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
        groups[point.on(axes)].append(point)
    return {values: groups[values] for values in distinct((group[0] for group in groups.values()), axes)}


def varying(points: Sequence[Point], axes: Iterable[str] = AXES) -> list[str]:
    """Data sets differ in size, so `train` counts as varying only if it does within one."""
    within = {axis: ["dataset"] if axis == "train" else [] for axis in axes}
    return [
        axis for axis, by in within.items() if len(distinct(points, [*by, axis])) > len(distinct(points, by))
    ]


def split_up(name: str, points: Sequence[Point], used: Sequence[str]) -> list[tuple[str, list[Point]]]:
    """The points of each file that a layout gives: one for each value of the axes that it leaves out."""
    rest = varying(points, [axis for axis in AXES if axis not in used])
    files: dict[str, list[Point]] = {}
    for values, inside in grouped(points, rest).items():
        idle = [axis for axis in _SHARES if not any(_can_hide(point, axis) for point in inside)]
        words = [
            _file_word(axis, value) for axis, value in zip(rest, values, strict=True) if axis not in idle
        ]
        for axis in _SHARES:
            if axis in idle or varying(inside, [axis]):
                inside = _with_true_shares(inside, axis)
        files.setdefault(" ".join([name, *words]), inside)
    return list(files.items())


def _can_hide(point: Point, axis: str) -> bool:
    """Whether `query_pdr` or `database_pdr` takes any view from the point's task, if it is above 0."""
    if point.at[axis] == "":
        return True
    return point.data.task({**point.at, axis: 1.0}) != point.data.task({**point.at, axis: 0.0})


def _with_true_shares(points: Sequence[Point], axis: str) -> list[Point]:
    """A point that this share cannot affect stands once, at 0. Equal scores would look like robustness."""
    kept: dict[tuple[Any, ...], Point] = {}
    for point in points:
        if not _can_hide(point, axis):
            point = replace(point, at={**point.at, axis: 0.0})
        kept.setdefault(point.on(KEYS), point)
    return list(kept.values())


def _file_word(axis: str, value: Any) -> str:
    """A number does not say what it is of, so it follows its axis's name."""
    text = spelled(value)
    return axis + text if AXES[axis].heading or (AXES[axis].kind is not str and text[0].isdecimal()) else text
