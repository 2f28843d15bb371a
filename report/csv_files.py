"""The CSV files. The order of their columns is documented, and any axes that these lists lack come last."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from hashbench.evaluation.metrics import Metric
from hashbench.experiment.axes import AXES, FIT_AXES, Coordinates, plain
from hashbench.experiment.config.parameters import parameters_text
from hashbench.experiment.storage.plans import PlannedRow, PlannedRun
from hashbench.experiment.storage.store import Store
from hashbench.report.points import Point, grouped
from hashbench.report.results import OBJECTIVE, Results, times_of
from hashbench.report.statistics import mean_curve, summarise

Line = dict[str, Any]
"""One line of a file, by column."""

_RUNS = "dataset method bits pdr seed database query metric value params missing train"
_SUMMARY = (
    "dataset method bits pdr database query metric params mean std n ci_low ci_high planned missing train"
)
_CURVES = "dataset method bits pdr database query params missing train curve at x y"
_TESTS = (
    "dataset bits pdr database query metric missing train method other difference ci_low ci_high p p_holm"
)
_TUNING = "dataset method params bits pdr seed chosen validation_map missing train"
_OF_A_RUN = "dataset method bits pdr seed params missing train"
_SORTED_BY = {*AXES, "method", "params", "seed", "curve", "at", "round"}


def csv_text(
    header: str, lines: Sequence[Line], rows: Sequence[PlannedRow] = (), last: Iterable[str] = ()
) -> str:
    """Return a file's text. Its lines are sorted, so equal experiments give equal bytes.

    After the columns of the `header` come those of the parameters that the `rows` sweep, such as
    `param_alpha`, and then those among `last` that the lines have.
    """
    columns = header.split()
    if lines:
        columns += sorted({f"param_{name}" for row in rows for name in row.swept})
        columns += [name for name in dict.fromkeys(last) if name in lines[0] and name not in columns]
    sort_columns = [name for name in columns if name in _SORTED_BY]
    in_order = sorted(lines, key=lambda line: [line[name] for name in sort_columns])
    records = [tuple(_field(line.get(name)) for name in columns) for line in in_order]

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(dict.fromkeys(records))  # A share that follows the PDR can equal one that is stated.
    return text.getvalue()


def _field(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return str(value)


def place_columns(row: PlannedRow, at: Coordinates) -> Line:
    """Return the columns that say which row and which place a line is of."""
    line: Line = {"method": row.name, "params": row.params}
    line |= {f"param_{name}": value for name, value in row.swept.items()}
    line |= {axis: plain(at, axis) for axis in AXES if axis in at}
    return line


def _relevance(results: Results, dataset: str) -> Line:
    """Return the last column of a file of scores. It is there only if some data set is scored by pairs."""
    if any(data.relevance == "pairs" for data in results.plan.datasets):
        return {"relevance": results.plan.data[dataset].relevance}
    return {}


def _run_columns(results: Results, run: PlannedRun) -> Line:
    at = {axis: run.at[axis] for axis in ["dataset", *FIT_AXES]}
    return place_columns(results.plan.rows[run.row], at) | {"seed": run.seed}


def _measured(results: Results, measures: Sequence[str]) -> list[Point]:
    return [point for point in results.select(measures) if point.by_seed and point.row.kind != "quoted"]


def runs(results: Results) -> str:
    lines = []
    for point in _measured(results, results.plan.metrics):
        place = place_columns(point.row, point.at) | _relevance(results, point.data.name)
        lines += [place | {"seed": seed, "value": value} for seed, value in point.by_seed.items()]
    return csv_text(_RUNS, lines, results.plan.rows, [*AXES, "relevance"])


def summary(results: Results) -> str:
    plan = results.plan
    lines = []
    for point in _measured(results, plan.metrics):
        over_seeds = summarise(point.values)
        numbers = {
            "mean": over_seeds.mean,
            "std": over_seeds.std,
            "n": over_seeds.n,
            "ci_low": over_seeds.low,
            "ci_high": over_seeds.high,
            "planned": len(plan.seeds),
            "empty_balls": fmean(point.empty_balls) if point.empty_balls else None,
            "perfect": fmean(point.perfect.values()) if point.perfect else None,
        }
        lines.append(place_columns(point.row, point.at) | numbers | _relevance(results, point.data.name))
    header = _SUMMARY
    if any(Metric.parse(name).by_radius for name in plan.metrics):
        header += " empty_balls"
    return csv_text(header, lines, plan.rows, ["query_pdr", "database_pdr", "perfect", *AXES, "relevance"])


def curves(results: Results) -> str | None:
    lines = []
    for point in _measured(results, results.plan.curves):
        place = place_columns(point.row, point.at) | {"curve": point.at["metric"]}
        curve = mean_curve(point.values)
        for at, x, y in zip(curve.at, curve.x, curve.y, strict=True):
            lines.append(place | {"at": at, "x": x, "y": y.mean})
    other_axes = [axis for axis in AXES if axis != "metric"]
    return csv_text(_CURVES, lines, results.plan.rows, other_axes) if lines else None


def times(results: Results) -> str | None:
    if not (results.plan.timing and results.finished):
        return None
    lines = [_run_columns(results, run) | times_of(fit, scoring) for run, fit, scoring in results.finished]
    header = f"{_OF_A_RUN} tune_seconds fit_seconds encode_seconds score_seconds"
    return csv_text(header, lines, results.plan.rows, AXES)


def objectives(results: Results) -> str | None:
    """Return what a figure of convergence draws, if there is such a figure."""
    if not any(figure.kind == "convergence" for figure in results.plan.figures or []):
        return None
    lines = []
    for run, fit, _ in results.finished:
        for number, value in enumerate(fit.objective, 1):
            lines.append(_run_columns(results, run) | {"round": number, OBJECTIVE: value})
    return csv_text(f"{_OF_A_RUN} round {OBJECTIVE}", lines, results.plan.rows, AXES) if lines else None


def tests(results: Results) -> str:
    """Return the tests behind the stars: in each column and group of methods, the best against each other."""
    points = [
        point for point in results.select(results.plan.metrics) if point.row.is_tested and point.by_seed
    ]
    lines = []
    for column in grouped(points, list(AXES)).values():
        for supervised in False, True:
            group = [point for point in column if point.row.supervised == supervised]
            if not group:
                continue
            best = max(group, key=lambda point: summarise(point.values).mean)
            for other, test in results.comparisons(best):
                names = {"other": other.row.name, "other_params": other.row.params}
                lines.append(place_columns(best.row, best.at) | asdict(test) | names)
    header = _TESTS
    if any(row.swept for row in results.plan.rows):
        header += " params other_params"
    return csv_text(header, lines, last=AXES)


def choices(results: Results) -> str | None:
    lines = []
    for run, fit, _ in results.finished:
        if fit.tuning:
            chosen = {
                "bits": fit.tuning.bits or run.at["bits"],
                "chosen": parameters_text(fit.tuning.best),
                "validation_map": max(fit.tuning.scores),
            }
            lines.append(_run_columns(results, run) | chosen)
    return csv_text(_TUNING, lines, last=AXES) if lines else None


def index(results: Results, store: Store, what: str) -> str | None:
    """Say which run each file under `codes`, `models` or `logs` belongs to."""
    if what == "logs":
        paths = store.logs()
    else:
        paths = {run.key: store.kept_path(what, run.key) for run, _, _ in results.finished}
    lines = []
    for run in results.plan.runs:
        if run.key in paths and paths[run.key].exists():
            lines.append(_run_columns(results, run) | {"file": paths[run.key].name})
    return csv_text(f"{_OF_A_RUN} file", lines, last=AXES) if lines else None
