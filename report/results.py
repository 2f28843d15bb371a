"""A plan's stored runs, as the points that every table, figure and CSV file is made from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from hashbench.evaluation.curves import CURVES
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.score import Scores
from hashbench.experiment.axes import FIT_AXES, TASK_AXES, Coordinates, combinations
from hashbench.experiment.config.layout import TIMES, Only
from hashbench.experiment.protocol.tasks import HELDOUT, Task
from hashbench.experiment.storage.plans import Plan, PlannedData, PlannedRow, PlannedRun
from hashbench.experiment.storage.records import Fit, Scoring
from hashbench.experiment.storage.status import Statuses, are_all_done
from hashbench.report.points import NO_TASK, Point, place_of
from hashbench.report.significance import Comparison, Sample, compare

OBJECTIVE = "objective"
NOT_MEASURED = "nothing was measured"
_NEEDS_PAIRS = "the method needs examples that have every modality"


class Results:
    """There is a point for each row and each place that the plan asks for, whether it is stored or not."""

    def __init__(self, plan: Plan, statuses: Statuses):
        self.plan = plan
        self.statuses = statuses
        self._stored = {
            key: (status.fit, status.scoring)
            for key, status in statuses.items()
            if status.fit and status.scoring
        }
        self.finished: list[tuple[PlannedRun, Fit, Scoring]] = [
            (run, *self._stored[run.key]) for run in plan.runs if run.key in self._stored
        ]
        self._quoted = {
            row: {place_of(at): value for at, value in row.quoted}
            for row in plan.rows
            if row.kind == "quoted"
        }
        rank = {row.id: number for number, row in enumerate(in_order(plan))}
        points = [replace(point, number=number) for number, point in enumerate(self._all_points())]
        points.sort(key=lambda point: rank[point.row.id])
        self._points = {(point.row.id, place_of(point.at)): point for point in points}

    @property
    def is_complete(self) -> bool:
        return are_all_done(self.statuses)

    def select(self, measures: Sequence[str], only: Only | None = None, chance: bool = True) -> list[Point]:
        """Return the points of these measures that a layout's `only` and `chance` keep."""
        points = [point for point in self._points.values() if point.at["metric"] in measures]
        if not chance:
            points = [point for point in points if point.row.kind != "chance"]
        for axis, wanted in (only or {}).items():
            points = [point for point in points if self._is_wanted(point, axis, wanted)]
        return points

    def beside(self, point: Point, row: PlannedRow) -> Point | None:
        """Return another row's point at the same place, if it has one."""
        return self._points.get((row.id, place_of(point.planned_at or point.at)))

    def comparisons(self, point: Point) -> list[tuple[Point, Comparison]]:
        """Test a point against each other method of its group that was run, whether a table shows it or not.

        The supervised methods are one group, and the others another. There are no tests while a member of the
        group lacks seeds, and a median has none.
        """
        rows = [row for row in self.plan.rows if row.is_tested and row.supervised == point.row.supervised]
        group = list(filter(None, [self.beside(point, row) for row in rows]))
        if not point.row.is_tested or point.is_a_rank or any(member.unfinished for member in group):
            return []
        rivals = [member for member in group if member.values and member.row is not point.row]
        samples = [Sample(rival.values, rival.blocks) for rival in rivals]
        tests = compare(Sample(point.values, point.blocks), samples, point.at["database"] == HELDOUT)
        return list(zip(rivals, tests, strict=True))

    def _is_wanted(self, point: Point, axis: str, wanted: list[Any]) -> bool:
        if axis == "method":
            if point.row.kind == "chance":
                return True
            value = point.row.name
        else:
            value = point.at[axis]
            if axis != "dataset" and value in (NO_TASK, OBJECTIVE, *self.plan.curves):
                return True  # The point does not lie on this axis.
        return any(point.data.is_meant(axis, word, value) for word in wanted)

    def _all_points(self) -> Iterator[Point]:
        runs_at: dict[tuple[Any, ...], dict[PlannedRow, list[PlannedRun]]] = defaultdict(dict)
        all_runs = [*self.plan.runs, *self.plan.without_pairs]
        for run in sorted(all_runs, key=lambda run: (run.row, run.seed)):
            runs_at[_fit_place(run.at)].setdefault(self.plan.rows[run.row], []).append(run)

        for data in self.plan.datasets:
            for values in combinations(data.axes, FIT_AXES):
                fit_at = {"dataset": data.name} | values
                runs = runs_at[_fit_place(fit_at)]
                for task_at, task in data.tasks(fit_at):
                    for name in [*self.plan.shown_metrics(task), *self.plan.curves]:
                        yield from self._score_points(data, {**task_at, "metric": name}, task, runs)
                for row, own_runs in runs.items():
                    yield from self._run_points(row, data, fit_at, own_runs)

    def _score_points(
        self, data: PlannedData, at: Coordinates, task: Task, runs: dict[PlannedRow, list[PlannedRun]]
    ) -> list[Point]:
        """Return every row's point for one metric or curve of one task."""
        place = {axis: value for axis, value in at.items() if value not in self.plan.curves}
        runs = {row: own_runs for row, own_runs in runs.items() if data.is_within(row.only, place)}
        if not runs:
            return []
        points = []
        all_scores: list[tuple[int, Scores]] = []
        for row, own_runs in runs.items():
            finished = [run for run in own_runs if run.key in self._stored]
            stored = {run.seed: self._stored[run.key][1].scores_of(task) for run in finished}
            scores = {seed: found for seed, found in stored.items() if found}
            if not own_runs[0].key:
                points.append(Point(row, data, at, blank=_NEEDS_PAIRS))
            elif finished and not scores:
                points.append(Point(row, data, at, blank="a joint query has no separate codes to search"))
            else:
                points.append(_method_point(row, data, at, scores, unfinished=len(finished) < len(own_runs)))
            all_scores += scores.items()
        if any(_is_too_small(scores, at["metric"]) for _, scores in all_scores):
            return []

        points.append(self._chance_point(data, at, all_scores, points))
        if at["metric"] in self.plan.metrics:
            for row, quoted in self._quoted.items():
                by_seed = {0: quoted[place_of(at)]} if place_of(at) in quoted else {}
                points.append(Point(row, data, at, by_seed, blank="no score is quoted"))
        return points

    def _chance_point(
        self, data: PlannedData, at: Coordinates, all_scores: list[tuple[int, Scores]], others: list[Point]
    ) -> Point:
        """Every method's run measures chance too, so any run of a seed serves."""
        name = at["metric"]
        by_seed: dict[int, Any] = {}
        perfect: dict[int, float] = {}
        for seed, scores in sorted(all_scores, key=lambda item: item[0]):
            chance: dict[str, Any] = scores.chance_curves if name in CURVES else scores.chance
            if name in chance:
                by_seed.setdefault(seed, chance[name])
            if name in scores.perfect:
                perfect.setdefault(seed, scores.perfect[name])
        lacks_seeds = len({seed for seed, _ in all_scores}) < len(self.plan.seeds)
        unfinished = lacks_seeds and any(point.unfinished for point in others)
        if all_scores and name not in CURVES and not Metric.parse(name).has_chance:
            blank = "recall within a radius has no chance level"
        else:
            reasons = [point.blank for point in others if point.blank]
            blank = reasons[0] if reasons and not unfinished else ""
        return Point(self.plan.rows[-1], data, at, by_seed, unfinished, blank, perfect=perfect)

    def _run_points(
        self, row: PlannedRow, data: PlannedData, fit_at: Coordinates, runs: list[PlannedRun]
    ) -> Iterator[Point]:
        """Yield the points of what belongs to a whole run: the objective and the times."""
        measured = {}
        for run in runs:
            if run.key in self._stored:
                fit, scoring = self._stored[run.key]
                measured[run.seed] = times_of(fit, scoring) | {OBJECTIVE: fit.objective or None}
        # Runs that share work charge it to the first of them, so their times are never shown.
        for name in [*TIMES, OBJECTIVE] if self.plan.timing else [OBJECTIVE]:
            at = {**fit_at, **dict.fromkeys(TASK_AXES, NO_TASK), "metric": name}
            by_seed = {seed: values[name] for seed, values in measured.items() if values[name] is not None}
            if not runs[0].key:
                yield Point(row, data, at, blank=_NEEDS_PAIRS)
            else:
                yield Point(
                    row, data, at, by_seed, len(measured) < len(runs), NOT_MEASURED if measured else ""
                )


def _method_point(
    row: PlannedRow, data: PlannedData, at: Coordinates, scores: dict[int, Scores], unfinished: bool
) -> Point:
    """`scores` are those of the seeds that are finished."""
    name = at["metric"]
    by_seed = {}
    for seed, own in scores.items():
        values: dict[str, Any] = own.curves if name in CURVES else own.values
        if name in values:
            by_seed[seed] = values[name]
    empty_balls = []
    if name not in CURVES and Metric.parse(name).by_radius:
        radius = int(Metric.parse(name).cut[0])
        empty_balls = [own.empty_balls[radius] for own in scores.values() if radius in own.empty_balls]
    other_codes = "real vectors" if row.kind == "unhashed" else "codesets"
    informative = [own.informative_bits for own in scores.values() if own.informative_bits is not None]
    return Point(
        row,
        data,
        at,
        by_seed,
        unfinished,
        blank=f"{other_codes} have no Hamming radius" if scores and not by_seed else "",
        collapsed=any(own.collapsed for own in scores.values()),
        informative=min((bits for bits in informative if bits < at["bits"]), default=None),
        empty_balls=empty_balls,
        blocks=[own.blocks[name] for own in scores.values() if name in own.blocks],
        perfect={seed: own.perfect[name] for seed, own in scores.items() if name in own.perfect},
    )


def _is_too_small(scores: Scores, name: str) -> bool:
    """Return whether a database has too few items for a metric, as 50 are for precision@100."""
    if name in CURVES or scores.items is None:
        return False
    return scores.items < Metric.parse(name).fewest_items


def _fit_place(at: Coordinates) -> tuple[Any, ...]:
    return tuple(at[axis] for axis in ["dataset", *FIT_AXES])


def in_order(plan: Plan) -> list[PlannedRow]:
    """Return the rows as the config lists them, but with the references last."""
    return sorted(plan.rows, key=lambda row: (row.is_reference, row.place))


def times_of(fit: Fit, scoring: Scoring) -> dict[str, Any]:
    """Return a run's times in seconds. One search serves several runs, and each of them states its time."""
    return {
        "tune_seconds": fit.tuning.seconds if fit.tuning else None,
        "fit_seconds": fit.fit_seconds,
        "encode_seconds": scoring.encode_seconds,
        "score_seconds": scoring.score_seconds,
    }
