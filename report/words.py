"""What rows, columns and panels are called, as plain text."""

from collections.abc import Sequence

from hashbench.experiment import axes
from hashbench.experiment.axes import AXES, SAME
from hashbench.experiment.planning.entries import spelled
from hashbench.experiment.storage.plans import PlannedRow
from hashbench.report.results import Point

SYNTHETIC = "SYNTHETIC STAND-IN FEATURES: these numbers say nothing about any method."
STAR = (
    "*: above every method of its group in the experiment (paired t-tests over both seeds and queries, "
    "Holm's correction, 5%)."
)
QUOTED, FROM_LABELS = "†", "‡"
_MEASURES = {
    "pr": "Precision against recall",
    "topn": "Precision of the top K",
    "radius": "Precision against recall by Hamming radius",
    "examples": "Retrieved items",
    "objective": "The objective",
    "tune_seconds": "Tuning (s)",
    "fit_seconds": "Training (s)",
    "encode_seconds": "Hashing (s)",
}


def label(axis: str, points: Sequence[Point]) -> str:
    """What to call an axis's value, which these points share."""
    value = points[0].at[axis]
    if value == "":
        return ""
    if own := renamed(axis, points[0]):
        return AXES[axis].label.format(own) if AXES[axis].heading else own
    # Where the points' data sets name their modalities differently, they are numbered.
    names = (
        points[0].data.summary.modalities
        if len({tuple(p.data.summary.modalities) for p in points}) == 1
        else []
    )
    match axis:
        case "dataset":
            return points[0].data.title
        case "metric":
            return measure_label(value)
        case "query":
            directions = {point.task.direction(names) for point in points}
            return directions.pop() if len(directions) == 1 else f"{value.spelled(names)} query"
        case "database":
            return value.convention.capitalize() or f"From {value.spelled(names)}"
        case "missing" if len(value.shares) != 1:
            shares = [f"{lost.spelled(names)} {share:.0%}" for lost, share in value.shares]
            return f"{', '.join(shares) or 'Any'} missing"
    return AXES[axis].label.format(number(value) if AXES[axis].heading else value.spelled(names))


def renamed(axis: str, point: Point) -> str | None:
    """The config's own label for the point's value on an axis."""
    return point.data.renamed.get(axis, {}).get(axes.spelled(point.at[axis]))


def number(value: object) -> str:
    return "as in training" if value == SAME else f"{value:,.9g}"


def measure_label(name: str) -> str:
    family, at, cut = name.partition("@")
    return _MEASURES.get(name) or {"map": "mAP", "ndcg": "NDCG"}.get(family, family.capitalize()) + at + cut


def details(row: PlannedRow, without: Sequence[str] = ()) -> str:
    """A row's swept values, in brackets."""
    parts = [spelled({name: value}) for name, value in sorted(row.swept.items()) if name not in without]
    return f" ({', '.join(parts)})" if parts else ""


def method_label(row: PlannedRow, without: Sequence[str] = ()) -> str:
    """For places with no group of supervised methods."""
    marks = (QUOTED if row.kind == "quoted" else "") + (" (supervised)" if row.supervised else "")
    return f"{row.name}{details(row, without)}{marks}"


def joined(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
