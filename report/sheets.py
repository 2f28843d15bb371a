"""The CSV files."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from hashbench.experiment.planning.entries import spelled
from hashbench.experiment.storage.store import Store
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


_KEYS = Point._fields[:8]
_LATER_KEYS = Point._fields[8:]
"""These come last in each file, so that the columns of the first release keep their places."""


def runs(results: Results) -> str:
    rows = [
        (*point[:4], seed, *point[4:7], value, *point[7:])
        for point, sample in results.samples.items()
        for seed, value in sample.values.items()
    ]
    header = [*_KEYS[:4], "seed", *_KEYS[4:7], "value", "params", *_LATER_KEYS]
    return sheet(header, sorted(rows, key=lambda row: (*row[:8], *row[9:])))


def summary(results: Results) -> str:
    rows = [
        (*point.at(_KEYS), *summarise(sample.values.values()), results.seeds, *point.at(_LATER_KEYS))
        for point, sample in sorted(results.samples.items())
        if sample.values
    ]
    return sheet([*_KEYS, "mean", "std", "n", "ci_low", "ci_high", "planned", *_LATER_KEYS], rows)


def choices(results: Results) -> str | None:
    rows = set()
    for run, result in results.survey.done:
        if choice := result.fit.tuning:
            names = run.dataset, run.method, run.params, choice.bits, run.pdr, run.seed
            rows.add((*names, spelled(choice.best), max(choice.scores), run.missing, run.train))
    header = ["dataset", "method", "params", "bits", "pdr", "seed", "chosen", "validation_map", *_LATER_KEYS]
    return sheet(header, sorted(rows)) if rows else None


_RUN_KEYS = ("dataset", "method", "bits", "pdr", "seed", "params", *_LATER_KEYS)


def index(results: Results, store: Store, what: str) -> str | None:
    """Which run each file of kept `codes` or `models` belongs to."""
    rows = [
        (*(getattr(run, key) for key in _RUN_KEYS), path.name)
        for run, _ in results.survey.done
        if (path := store.kept_path(what, run.key)).exists()
    ]
    return sheet([*_RUN_KEYS, "file"], sorted(rows)) if rows else None
