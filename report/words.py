"""What rows, columns and panels are called, as plain text."""

from collections.abc import Sequence

from hashbench.experiment import axes
from hashbench.experiment.axes import AXES, SAME
from hashbench.experiment.config.parameters import parameters_text
from hashbench.experiment.storage.plans import PlannedRow
from hashbench.report.points import NO_TASK, Point

SYNTHETIC = "SYNTHETIC STAND-IN FEATURES: these numbers say nothing about any method."
STAR_MEANS = (
    "above every method of its group in the experiment (paired t-tests over both seeds and queries, Holm's "
    "correction, 5%)"
)
STAR = f"*: {STAR_MEANS}."
QUOTED = "†"
FROM_LABELS = "‡"
_MEASURES = {
    "pr": "Precision against recall",
    "topn": "Precision of the top K",
    "radius": "Precision against recall by Hamming radius",
    "median_rank": "Median rank",
    "examples": "Retrieved items",
    "objective": "The objective",
    "tune_seconds": "Tuning (s)",
    "fit_seconds": "Training (s)",
    "encode_seconds": "Hashing (s)",
}


def label(axis: str, points: Sequence[Point]) -> str:
    """Return the heading of an axis's value, which these points share."""
    template = AXES[axis].label
    return _label(axis, points, template[0].upper() + template[1:])


def label_in_sentence(axis: str, points: Sequence[Point]) -> str:
    return _label(axis, points, AXES[axis].label)


def _label(axis: str, points: Sequence[Point], template: str) -> str:
    value = points[0].at[axis]
    if value == NO_TASK:
        return ""
    users_label = renamed(axis, points[0])
    if AXES[axis].heading:
        return template.format(users_label or number(value))
    if users_label:
        return users_label
    # Where the points' data sets name their modalities differently, the modalities are numbered.
    have_same_names = len({tuple(point.data.modalities) for point in points}) == 1
    names = points[0].data.modalities if have_same_names else []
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
    return template.format(axes.spelled(value, names))


def renamed(axis: str, point: Point) -> str | None:
    """The config's own label for the point's value on an axis."""
    return point.data.renamed.get(axis, {}).get(axes.spelled(point.at[axis]))


def number(value: object) -> str:
    return "as in training" if value == SAME else f"{value:,.9g}"


def measure_label(name: str) -> str:
    if name in _MEASURES:
        return _MEASURES[name]
    family, at_sign, cut = name.partition("@")
    title = {"map": "mAP", "ndcg": "NDCG", "hit": "R"}.get(family, family.capitalize())
    return title + at_sign + cut


def details(row: PlannedRow, without: Sequence[str] = ()) -> str:
    """Return a row's swept values in brackets, apart from those named in `without`."""
    values = {name: value for name, value in row.swept.items() if name not in without}
    return f" ({parameters_text(values, separator=', ')})" if values else ""


def method_label(row: PlannedRow, without: Sequence[str] = ()) -> str:
    """Return a row's name for a place that has no group of supervised methods, such as a legend."""
    text = row.name + details(row, without)
    if row.kind == "quoted":
        text += QUOTED
    if row.supervised:
        text += " (supervised)"
    return text


def joined(items: Sequence[str]) -> str:
    """Return text such as "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"
