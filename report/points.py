"""A point is one number of a table or a figure, before it is averaged over the seeds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hashbench.evaluation.metrics import MEDIAN_RANK
from hashbench.evaluation.score import Blocks
from hashbench.experiment.axes import AXES, TASK_SHARE_AXES, Coordinates, spelled
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.storage.plans import PlannedData, PlannedRow

NO_TASK = ""
"""The value on each axis of tasks, for a point that belongs to a whole run."""


@dataclass(frozen=True, eq=False)
class Point:
    """One row's results at one place on the axes.

    On the axis `metric`, a point may also have a curve, a time or the objective. A time and the objective
    belong to the whole run, and to no task.
    """

    row: PlannedRow
    data: PlannedData
    at: Coordinates
    by_seed: dict[int, Any] = field(default_factory=dict)
    """The value of each seed that has one, in the order of the seeds."""
    unfinished: bool = False
    """Whether some seed's run is still to be done."""
    blank: str = ""
    """Why the point has no values, if no run could give it any."""
    collapsed: bool = False
    informative: int | None = None
    """The fewest bits that varied in any seed, where that is less than the length."""
    empty_balls: list[float] = field(default_factory=list)
    blocks: list[Blocks] = field(default_factory=list)
    perfect: dict[int, float] = field(default_factory=dict)
    """The best possible score in each seed."""
    planned_at: Coordinates | None = None
    """Where the point lies in the plan, if a table shows it elsewhere."""
    number: int = 0
    """Points are numbered place by place, in the order in which the config lists each axis's values."""

    @property
    def values(self) -> list[Any]:
        return list(self.by_seed.values())

    @property
    def task(self) -> Task:
        return self.data.task(self.at)

    @property
    def has_ceiling(self) -> bool:
        """Whether even a perfect ranking does not score 1."""
        return any(round(best, 9) != 1 for best in self.perfect.values())

    @property
    def is_a_rank(self) -> bool:
        """Whether its values are ranks, of which the lowest is the best."""
        return bool(self.at["metric"] == MEDIAN_RANK)

    def on(self, axes: Iterable[str]) -> tuple[Any, ...]:
        """Return the point's values on these axes. The name "row" stands for its row."""
        return tuple(self.row if axis == "row" else self.at[axis] for axis in axes)


def place_of(at: Coordinates) -> tuple[Any, ...]:
    """Return coordinates in a form that can be a dictionary's key."""
    return tuple(at[axis] for axis in AXES)


def distinct(points: Iterable[Point], axes: Sequence[str]) -> list[tuple[Any, ...]]:
    """Return the combinations of these axes' values that occur.

    The first axis varies slowest. Rows stay in the order given. Any other axis has its values in the config's
    order, even if the first row has only some of them.
    """
    points = list(points)
    by_place = sorted(points, key=lambda point: point.number)
    ranks = []
    for axis in axes:
        values = dict.fromkeys(point.on([axis])[0] for point in (points if axis == "row" else by_place))
        ranks.append({value: rank for rank, value in enumerate(values)})

    def position(combination: tuple[Any, ...]) -> list[int]:
        return [rank[value] for rank, value in zip(ranks, combination, strict=True)]

    return sorted({point.on(axes) for point in points}, key=position)


def grouped(points: Iterable[Point], axes: Sequence[str]) -> dict[tuple[Any, ...], list[Point]]:
    """Return the points at each combination of these axes' values, in the order of `distinct`."""
    points = list(points)
    groups = defaultdict(list)
    for point in points:
        groups[point.on(axes)].append(point)
    return {values: groups[values] for values in distinct(points, axes)}


def rows_of(points: Iterable[Point]) -> list[PlannedRow]:
    return list(dict.fromkeys(point.row for point in points))


def datasets_of(points: Iterable[Point]) -> list[PlannedData]:
    return list({point.data.name: point.data for point in points}.values())


def one_for_each_place(points: Iterable[Point]) -> list[Point]:
    """Return one point for each place on the axes, whichever its row is."""
    return [same_place[0] for same_place in grouped(points, list(AXES)).values()]


def varying(points: Sequence[Point], axes: Iterable[str] = AXES) -> list[str]:
    """Return those of the axes on which the points differ."""
    found = []
    for axis in axes:
        # Data sets differ in size, so `train` counts as varying only if it does within one data set.
        within = ["dataset"] if axis == "train" else []
        if len(distinct(points, [*within, axis])) > len(distinct(points, within)):
            found.append(axis)
    return found


def split_up(name: str, points: Sequence[Point], used: Sequence[str]) -> list[tuple[str, list[Point]]]:
    """Return the name and the points of each file that a layout gives.

    A layout that has `used` only some of the axes gives one file for each combination of the others' values.
    """
    other_axes = varying(points, [axis for axis in AXES if axis not in used])
    files: dict[str, list[Point]] = {}
    for values, inside in grouped(points, other_axes).items():
        idle = [axis for axis in TASK_SHARE_AXES if not any(_can_hide(point, axis) for point in inside)]
        words = [name]
        for axis, value in zip(other_axes, values, strict=True):
            if axis not in idle:
                words.append(_file_word(axis, value))
        for axis in TASK_SHARE_AXES:
            if axis in idle or varying(inside, [axis]):
                inside = _merge_unaffected_points(inside, axis)
        files.setdefault(" ".join(words), inside)
    return list(files.items())


def _can_hide(point: Point, axis: str) -> bool:
    """Return whether `query_pdr` or `database_pdr` takes any view from the point's task, if it is above 0."""
    if point.at[axis] == NO_TASK:
        return True
    return point.data.task({**point.at, axis: 1.0}) != point.data.task({**point.at, axis: 0.0})


def _merge_unaffected_points(points: Sequence[Point], axis: str) -> list[Point]:
    """If a share cannot change a task, show one point at the share 0. Equal points would look robust."""
    kept: dict[tuple[Any, ...], Point] = {}
    for point in points:
        if not _can_hide(point, axis):
            point = replace(point, at={**point.at, axis: 0.0}, planned_at=point.planned_at or point.at)
        kept.setdefault(point.on(["row", *AXES]), point)
    return list(kept.values())


def _file_word(axis: str, value: Any) -> str:
    """A number does not say what it is of, so it follows its axis's name."""
    text = spelled(value)
    is_numbered_modality = AXES[axis].kind is not str and text[0].isdecimal()
    if AXES[axis].heading or is_numbered_modality:
        return axis + text
    return text
