"""What rows, columns and panels are called, as plain text."""

from collections.abc import Sequence

from hashbench.experiment import axes
from hashbench.experiment.axes import AXES, SAME
from hashbench.experiment.config.parameters import parameters_text
from hashbench.experiment.protocol.tasks import HELDOUT
from hashbench.experiment.storage.plans import PlannedRow
from hashbench.report.points import NO_TASK, Point, grouped

SYNTHETIC = "SYNTHETIC STAND-IN FEATURES: these numbers say nothing about any method."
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
_MEASURES_IN_SENTENCES = {
    "median_rank": "median rank",
    "tune_seconds": "tuning time",
    "fit_seconds": "training time",
    "encode_seconds": "hashing time",
}


def label(axis: str, points: Sequence[Point]) -> str:
    """Return the heading of an axis's value, which these points share."""
    template = capitalised(AXES[axis].label)
    value = points[0].at[axis]
    if value == NO_TASK:
        return ""
    users_label = renamed(axis, points[0])
    if AXES[axis].heading:
        return template.format(users_label or number(value))
    if users_label:
        return users_label
    names = modality_names(points)
    match axis:
        case "dataset":
            return points[0].data.title
        case "metric":
            return measure_label(value)
        case "query":
            directions = {point.task.direction(names) for point in points}
            return directions.pop() if len(directions) == 1 else f"{value.spelled(names)} query"
        case "database" if value == HELDOUT:
            return "Held-out"
        case "database":
            return value.convention.capitalize() or f"From {value.spelled(names)}"
        case "missing" if len(value.shares) != 1:
            shares = [f"{lost.spelled(names)} {share:.0%}" for lost, share in value.shares]
            return f"{', '.join(shares) or 'Any'} missing"
    return template.format(axes.spelled(value, names))


def label_in_sentence(axis: str, points: Sequence[Point]) -> str:
    """Return the label of an axis's value, with no capital that only a heading needs."""
    if axis == "database":
        return database_name(points)
    users_label = renamed(axis, points[0])
    if axis == "metric":
        name = points[0].at[axis]
        return users_label or _MEASURES_IN_SENTENCES.get(name) or measure_label(name)
    if axis == "bits" and points[0].at[axis] == 1:
        return "1 bit"
    if AXES[axis].heading:
        return AXES[axis].label.format(users_label or number(points[0].at[axis]))
    return label(axis, points)


def modality_names(points: Sequence[Point]) -> list[str]:
    """Return the modalities' names. If the data sets disagree, there are none, and numbers are used."""
    have_same_names = len({tuple(point.data.modalities) for point in points}) == 1
    return points[0].data.modalities if have_same_names else []


def database_name(points: Sequence[Point]) -> str:
    """Return words such as "held-out database", for the database that these points share."""
    users_label = renamed("database", points[0])
    if users_label:
        return f"{users_label} database"
    database = points[0].at["database"]
    if database.convention:
        return f"{label('database', points).lower()} database"
    return f"database of {database.spelled(modality_names(points))} items"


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


def metrics_in_sentence(points: Sequence[Point]) -> list[str]:
    """Return what a sentence calls each metric of these points."""
    return [label_in_sentence("metric", same) for same in grouped(points, ["metric"]).values()]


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


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the later letters as they are."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    """Return text such as "1 table" or "3 tables"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
