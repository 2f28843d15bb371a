"""What rows, columns and panels are called, as plain text."""

from collections.abc import Sequence

from hashbench.data.modalities import numbered, views_numbered
from hashbench.experiment.storage.plans import PlannedData
from hashbench.report.results import Point, Results

SYNTHETIC = "SYNTHETIC STAND-IN FEATURES: these numbers say nothing about any method."
QUOTED, FROM_LABELS = "†", "‡"
_MEASURES = {
    "pr": "Precision against recall",
    "topn": "Precision of the top K",
    "radius": "Precision against recall by Hamming radius",
    "objective": "The objective",
    "tune_seconds": "Tuning (s)",
    "fit_seconds": "Training (s)",
    "encode_seconds": "Hashing (s)",
}


def label(results: Results, axis: str, points: Sequence[Point]) -> str:
    """What to call an axis's value, which these points share."""
    value = getattr(points[0], axis)
    match axis:
        case "dataset":
            return results.datasets[value].title
        case "metric":
            return measure_label(value)
        case "pdr":
            return f"PDR {value:.9g}"
        case "bits":
            return f"{value} bits"
        case "train":
            return f"{value:,} training rows"
        case "query":
            return _query_label(results, points)
        case "missing":
            return "Any missing" if value == "even" else f"{_spelled(results, points, value)} missing"
    return f"From {_spelled(results, points, value)}" if value[:1].isdecimal() else value.capitalize()


def measure_label(name: str) -> str:
    family, at, cut = name.partition("@")
    return _MEASURES.get(name) or {"map": "mAP", "ndcg": "NDCG"}.get(family, family.capitalize()) + at + cut


def _spelled(results: Results, points: Sequence[Point], modalities: str) -> str:
    """Their names, or their numbers where the points' data sets name them differently."""
    names = {results.datasets[point.dataset].spelled("query", modalities) for point in points}
    return names.pop() if len(names) == 1 else modalities


def _query_label(results: Results, points: Sequence[Point]) -> str:
    if not points[0].query:
        return ""
    source = _spelled(results, points, points[0].query)
    targets = {_target(results.datasets[point.dataset], point) for point in points}
    if len(targets) > 1:
        return f"{source} query"
    target = targets.pop()
    if target == "all":
        return f"{source}→all"
    # One side by name and the other by number would mislead.
    named = _spelled(results, points, target)
    return (
        f"{source}→{named}"
        if (source == points[0].query) == (named == target)
        else f"{points[0].query}→{target}"
    )


def _target(data: PlannedData, point: Point) -> str:
    """The modalities that the database's codes come from."""
    if point.database == "unified":
        return "all"
    if point.database in ("cross", "heldout"):
        unused = [t for t in range(len(data.summary.features)) if t not in views_numbered(point.query)]
        return numbered(unused) or point.query
    return point.database


def details(row: tuple[str, str], without: Sequence[str] = ()) -> str:
    """A row's swept values, in brackets."""
    parts = [part for part in row[1].split(";") if part and part.partition("=")[0] not in without]
    return f" ({', '.join(parts)})" if parts else ""


def method_label(results: Results, row: tuple[str, str], without: Sequence[str] = ()) -> str:
    """For places with no group of supervised methods."""
    supervised = " (supervised)" if results.is_supervised(row) else ""
    return f"{row[0]}{details(row, without)}{QUOTED if row in results.quoted else ''}{supervised}"


def joined(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
