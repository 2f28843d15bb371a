"""The CSV files."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from hashbench.experiment.planning.entries import spelled
from hashbench.report.results import Point, Results
from hashbench.report.statistics import summarise


def sheet(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *(map(_field, row) for row in rows)])
    return text.getvalue()


def _field(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return f"{value:.10g}" if isinstance(value, float) else value


def runs(results: Results) -> str:
    rows = [
        (*point[:4], seed, *point[4:7], value, point.params)
        for point, sample in results.samples.items()
        for seed, value in sample.values.items()
    ]
    header = [*Point._fields[:4], "seed", *Point._fields[4:7], "value", "params"]
    return sheet(header, sorted(rows, key=lambda row: (*row[:8], row[9])))


def summary(results: Results) -> str:
    rows = [
        (*point, *summarise(sample.values.values()), results.seeds)
        for point, sample in sorted(results.samples.items())
        if sample.values
    ]
    return sheet([*Point._fields, "mean", "std", "n", "ci_low", "ci_high", "planned"], rows)


def choices(results: Results) -> str | None:
    rows = {
        (
            run.dataset,
            run.method,
            run.params,
            choice.bits,
            run.pdr,
            run.seed,
            spelled(choice.best),
            max(choice.scores),
        )
        for run, result in results.survey.done
        if (choice := result.tuning)
    }
    header = ["dataset", "method", "params", "bits", "pdr", "seed", "chosen", "validation_map"]
    return sheet(header, sorted(rows)) if rows else None
