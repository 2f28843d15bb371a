"""The CSV files. The order of their columns is documented, and the axes that these lists lack come last."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

import pandas as pd

from hashbench.evaluation.metrics import Metric
from hashbench.experiment.axes import AXES, FIT_AXES, Coordinates, plain
from hashbench.experiment.planning.entries import spelled
from hashbench.experiment.storage.plans import PlannedRow, PlannedRun
from hashbench.experiment.storage.store import Store
from hashbench.report.results import OBJECTIVE, Point, Results, grouped, times_of
from hashbench.report.statistics import mean_curve, summarise

Line = dict[str, Any]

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


def sheet(
    header: str, lines: Iterable[Line], swept: Sequence[PlannedRow] = (), last: Iterable[str] = ()
) -> str | None:
    """Sorted by its keys, so equal experiments give equal bytes. `swept` rows add `param_alpha` and such."""
    frame = pd.DataFrame(list(lines), dtype=object)
    if frame.empty:
        return None
    parameters = sorted({f"param_{name}" for row in swept for name in row.swept})
    columns = list(dict.fromkeys([*header.split(), *parameters, *(axis for axis in last if axis in frame)]))
    keys = [name for name in columns if name in (*AXES, "method", "params", "seed", "curve", "at", "round")]
    # A share that follows the PDR can equal one that is stated.
    text = frame.sort_values(keys, kind="stable").reindex(columns=columns).map(_field).drop_duplicates()
    return text.to_csv(index=False, lineterminator="\n")


def _field(value: Any) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:.10g}"
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return "" if value is None else str(value)


def keys_of(row: PlannedRow, at: Coordinates) -> Line:
    swept = {f"param_{name}": value for name, value in row.swept.items()}
    return (
        {"method": row.name, "params": row.params}
        | swept
        | {axis: plain(at, axis) for axis in AXES if axis in at}
    )


def _of_run(results: Results, run: PlannedRun) -> Line:
    at = {axis: run.at[axis] for axis in ("dataset", *FIT_AXES)}
    return keys_of(results.plan.rows[run.row], at) | {"seed": run.seed}


def _measured(results: Results, measures: Sequence[str]) -> list[Point]:
    return [point for point in results.select(measures) if point.values and point.row.kind != "quoted"]


def runs(results: Results) -> str:
    frame, rows = results.frame, results.plan.rows
    frame = frame[frame.metric.isin(results.plan.wanted.metrics) & frame.value.notna()]
    found: list[Any] = frame.to_dict("records")
    lines = (line | keys_of(rows[line["row"]], line) for line in found if rows[line["row"]].kind != "quoted")
    return sheet(_RUNS, lines, rows, AXES) or _RUNS.replace(" ", ",") + "\n"


def summary(results: Results) -> str:
    lines, metrics = [], results.plan.wanted.metrics
    for point in _measured(results, metrics):
        numbers = dict(zip(("mean", "std", "n", "ci_low", "ci_high"), summarise(point.values), strict=True))
        balls = fmean(point.empty_balls) if point.empty_balls else None
        perfect = fmean(point.perfect) if point.perfect else None
        others = {"planned": results.seeds, "empty_balls": balls, "perfect": perfect}
        lines.append(keys_of(point.row, point.at) | numbers | others)
    header = _SUMMARY + (" empty_balls" if any(Metric.parse(name).by_radius for name in metrics) else "")
    return sheet(header, lines, results.plan.rows, [*AXES, "perfect"]) or header.replace(" ", ",") + "\n"


def curves(results: Results) -> str | None:
    lines = (
        keys_of(point.row, point.at) | {"curve": point.at["metric"], "at": at, "x": x, "y": y.mean}
        for point in _measured(results, results.plan.wanted.curves)
        for at, x, y in zip(*mean_curve(point.values), strict=True)
    )
    return sheet(_CURVES, lines, results.plan.rows, [axis for axis in AXES if axis != "metric"])


def times(results: Results) -> str | None:
    lines = [_of_run(results, run) | times_of(result) for run, result in results.survey.done]
    header = f"{_OF_A_RUN} tune_seconds fit_seconds encode_seconds score_seconds"
    return sheet(header, lines, results.plan.rows, AXES) if results.plan.wanted.timing else None


def objectives(results: Results) -> str | None:
    """What a figure of convergence draws, if there is one."""
    lines = (
        _of_run(results, run) | {"round": number, OBJECTIVE: value}
        for run, result in results.survey.done
        for number, value in enumerate(result.fit.objective, 1)
    )
    wanted = any(figure.kind == "convergence" for figure in results.plan.figures or [])
    return sheet(f"{_OF_A_RUN} round {OBJECTIVE}", lines, results.plan.rows, AXES) if wanted else None


def tests(results: Results) -> str:
    """In each column and group of methods, the best against each other one: the tests behind the stars."""
    points, lines = [point for point in results.select(results.plan.wanted.metrics) if point.row.is_run], []
    for column in grouped(points, list(AXES)).values():
        for supervised in False, True:
            group = [point for point in column if point.row.supervised == supervised]
            scored = [point for point in group if point.values]
            if not scored:
                continue
            best = max(scored, key=lambda point: summarise(point.values).mean)
            for other, test in results.comparisons(best):
                names = {"other": other.row.name, "other_params": other.row.params}
                lines.append(keys_of(best.row, best.at) | asdict(test) | names)
    header = _TESTS + (" params other_params" if any(row.swept for row in results.plan.rows) else "")
    return sheet(header, lines, last=AXES) or header.replace(" ", ",") + "\n"


def choices(results: Results) -> str | None:
    lines = (
        _of_run(results, run)
        | {"bits": choice.bits, "chosen": spelled(choice.best), "validation_map": max(choice.scores)}
        for run, result in results.survey.done
        if (choice := result.fit.tuning)
    )
    return sheet(_TUNING, lines, last=AXES)


def index(results: Results, store: Store, what: str) -> str | None:
    """Which run each file of kept `codes` or `models` belongs to."""
    paths = ((run, store.kept_path(what, run.key)) for run, _ in results.survey.done)
    lines = (_of_run(results, run) | {"file": path.name} for run, path in paths if path.exists())
    return sheet(f"{_OF_A_RUN} file", lines, last=AXES)
