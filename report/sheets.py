"""The CSV files. Columns that the first release lacked come last, so that its columns keep their places."""

import csv
import io
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from hashbench.experiment.planning.entries import spelled
from hashbench.experiment.storage.plans import PlannedRun
from hashbench.experiment.storage.store import Store
from hashbench.report.results import OBJECTIVE, Point, Results, grouped, times_of
from hashbench.report.statistics import compare, mean_curve, summarise

_KEYS = Point._fields[:8]
_LATER_KEYS = Point._fields[8:]
_RUN_KEYS = ("dataset", "method", "bits", "pdr", "seed", "params", *_LATER_KEYS)
_COLUMN_KEYS = ("dataset", "bits", "pdr", "database", "query", "metric", *_LATER_KEYS)


def sheet(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *(map(_field, row) for row in rows)])
    return text.getvalue()


def _field(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return f"{value:.10g}" if isinstance(value, float) else value


def _with_swept(results: Results, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """The sheet, with a column such as `param_alpha` for each swept parameter."""
    names = sorted({name for method in results.plan.methods for name in method.swept})
    method, params = header.index("method"), header.index("params")

    def swept(row: Sequence[Any]) -> list[Any]:
        entry = results.methods.get((row[method], row[params]))
        return [entry.swept.get(name) if entry else None for name in names]

    return sheet([*header, *(f"param_{name}" for name in names)], ([*row, *swept(row)] for row in rows))


def _measured(results: Results, measures: Sequence[str]) -> list[Point]:
    return sorted(point for point in results.select(measures) if results.samples[point].values)


def _run_keys(run: PlannedRun) -> tuple[Any, ...]:
    return tuple(getattr(run, key) for key in _RUN_KEYS)


def runs(results: Results) -> str:
    rows = [
        (*point[:4], seed, *point[4:7], value, *point[7:])
        for point in _measured(results, results.plan.metrics)
        for seed, value in results.samples[point].values.items()
    ]
    header = [*_KEYS[:4], "seed", *_KEYS[4:7], "value", "params", *_LATER_KEYS]
    return _with_swept(results, header, sorted(rows, key=lambda row: (*row[:8], *row[9:])))


def summary(results: Results) -> str:
    header = [*_KEYS, "mean", "std", "n", "ci_low", "ci_high", "planned", *_LATER_KEYS]
    with_balls, rows = any("@r" in name for name in results.plan.metrics), []
    for point in _measured(results, results.plan.metrics):
        row = [*point.at(_KEYS), *summarise(results.values(point)), results.seeds, *point.at(_LATER_KEYS)]
        if with_balls:
            row.append(fmean(balls) if (balls := results.samples[point].empty_balls) else None)
        rows.append(row)
    return _with_swept(results, [*header, "empty_balls"] if with_balls else header, rows)


def curves(results: Results) -> str | None:
    keys = [key for key in Point._fields if key != "metric"]
    rows = [
        (*point.at(keys), point.metric, at, x, y.mean)
        for point in _measured(results, results.plan.curves)
        for at, x, y in zip(*mean_curve(results.values(point)), strict=True)
    ]
    return _with_swept(results, [*keys, "curve", "at", "x", "y"], rows) if rows else None


def times(results: Results) -> str | None:
    if not results.plan.timing:
        return None
    rows = [(*_run_keys(run), *times_of(result).values()) for run, result in results.survey.done]
    header = [*_RUN_KEYS, "tune_seconds", "fit_seconds", "encode_seconds", "score_seconds"]
    return _with_swept(results, header, sorted(rows, key=lambda row: row[: len(_RUN_KEYS)])) if rows else None


def objectives(results: Results) -> str | None:
    """What a figure of convergence draws, if there is one."""
    if not any(figure.kind == "convergence" for figure in results.plan.figures or []):
        return None
    rows = [
        (*_run_keys(run), number, value)
        for run, result in results.survey.done
        for number, value in enumerate(result.fit.objective, 1)
    ]
    return _with_swept(results, [*_RUN_KEYS, "round", OBJECTIVE], sorted(rows))


def tests(results: Results) -> str | None:
    """In each column and group of methods, the best against each other one: the tests behind the stars."""
    points = [point for point in results.select(results.plan.metrics) if point.row in results.methods]
    rows = []
    for keys, column in sorted(grouped(points, _COLUMN_KEYS).items()):
        for supervised in False, True:
            group = [point for point in column if results.is_supervised(point.row) == supervised]
            rivals = [point for point in group if results.values(point)]
            if len(rivals) < 2 or any(map(results.unfinished, group)):
                continue
            best = max(rivals, key=lambda point: summarise(results.values(point)).mean)
            rivals.remove(best)
            comparisons = compare(results.values(best), list(map(results.values, rivals)))
            for other, comparison in zip(rivals, comparisons, strict=True):
                rows.append((*keys, best.method, other.method, *comparison, best.params, other.params))
    header = [*_COLUMN_KEYS, "method", "other", "difference", "ci_low", "ci_high", "p", "p_holm"]
    if any(method.swept for method in results.plan.methods):
        return sheet([*header, "params", "other_params"], rows)
    return sheet(header, [row[:-2] for row in rows])


def choices(results: Results) -> str | None:
    rows = set()
    for run, result in results.survey.done:
        if choice := result.fit.tuning:
            names = run.dataset, run.method, run.params, choice.bits, run.pdr, run.seed
            rows.add((*names, spelled(choice.best), max(choice.scores), run.missing, run.train))
    header = ["dataset", "method", "params", "bits", "pdr", "seed", "chosen", "validation_map", *_LATER_KEYS]
    return sheet(header, sorted(rows)) if rows else None


def index(results: Results, store: Store, what: str) -> str | None:
    """Which run each file of kept `codes` or `models` belongs to."""
    paths = ((run, store.kept_path(what, run.key)) for run, _ in results.survey.done)
    rows = [(*_run_keys(run), path.name) for run, path in paths if path.exists()]
    return sheet([*_RUN_KEYS, "file"], sorted(rows)) if rows else None
