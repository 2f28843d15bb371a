"""The caption of a table or a figure, which has whatever changes what a score means.

The rest of the protocol goes in the note below it, which `notes.py` writes.
"""

from collections.abc import Sequence

from hashbench.data.missingness import EVEN
from hashbench.experiment.axes import AXES, HIDING_AXES, NUMERIC_AXES, plain
from hashbench.experiment.config.layout import TIMES
from hashbench.experiment.protocol.tasks import HELDOUT, UNIFIED
from hashbench.experiment.storage.plans import PlannedData
from hashbench.report.points import NO_TASK, Point, datasets_of, grouped, one_for_each_place, varying
from hashbench.report.words import SYNTHETIC, joined, label, label_in_sentence, renamed


def caption(points: Sequence[Point], users_caption: str | None = None, subject: str = "") -> str:
    """`subject` opens our own caption, as a method's name does for a heat map."""
    text = users_caption or subject + what_is_shown(points)
    if any(data.facts.synthetic for data in datasets_of(points)):
        return f"{SYNTHETIC} {text}"
    return text


def what_is_shown(points: Sequence[Point]) -> str:
    """Return text such as "mAP on Wiki at 32 bits and PDR 0.4. Database: heldout (none of it trained)."."""
    places = one_for_each_place(points)
    text = _measures_and_settings(places)
    if any(point.at["query"] != NO_TASK for point in places):
        text += _what_is_searched(places)
    return f"{text}."


def _measures_and_settings(points: Sequence[Point]) -> str:
    changing = varying(points)
    at = points[0].at
    datasets = joined([_data_with_remarks(data) for data in datasets_of(points)])
    text = f"{_measures(points)} on {datasets}"

    unusual = [
        axis
        for axis in NUMERIC_AXES
        if AXES[axis].default is not None and at[axis] not in (NO_TASK, AXES[axis].default)
    ]
    stated = [axis for axis in dict.fromkeys(["bits", "pdr", *unusual]) if axis not in changing]
    if stated:
        text += f" at {joined([label_in_sentence(axis, points) for axis in stated])}"
    hides_views = any(plain(point.at, axis) for point in points for axis in HIDING_AXES)
    if hides_views and "missing" not in changing and at["missing"] != EVEN:
        text += f" ({label('missing', points)})"
    if "train" not in changing and any(point.at["train"] != point.data.database for point in points):
        sizes = [f"{size:,}" for (size,) in grouped(points, ["train"])]
        text += f", trained on {joined(sizes)} {points[0].data.unit}"
    if any(point.at["train"] in point.data.approximate for point in points):
        text += ", with approximate neighbours"
    return text


def _measures(points: Sequence[Point]) -> str:
    by_metric = grouped(points, ["metric"])
    if len(by_metric) > 1 and all(metric in TIMES for (metric,) in by_metric):
        return "Times in seconds"
    return joined([label("metric", same) for same in by_metric.values()])


def _data_with_remarks(data: PlannedData) -> str:
    remarks = list(data.facts.caveats)
    if data.relevance == "pairs":
        remarks.insert(0, "each query must find its own partner")
    if set(data.normalize) - {"none"}:
        remarks.append(f"rows normalised by {'/'.join(dict.fromkeys(data.normalize))}")
    undone = []
    if not data.centre:
        undone.append("centred")
    if not data.scale:
        undone.append("scaled")
    if undone:
        remarks.append(f"views not {' or '.join(undone)}")
    if data.scale == "columns":
        remarks.append("columns scaled to one variance")
    return f"{data.title} ({'; '.join(remarks)})" if remarks else data.title


def _what_is_searched(points: Sequence[Point]) -> str:
    text = "" if varying(points, ["query"]) else f", {label('query', points)}"
    databases = [_database(same) for same in grouped(points, ["database"]).values()]
    text += f". Database: {joined(databases)}"
    hashed = [point for point in points if point.at["database"] not in (HELDOUT, UNIFIED)]
    if any(point.at["pdr"] > point.task.database_hiding.share for point in hashed):
        text += "; views hidden in training are hashed too"
    if any(point.at["database"] == UNIFIED and point.data.separate_train for point in points):
        text += "; each item is hashed from all its modalities, and none has a learned code"
    return text


def _database(points: Sequence[Point]) -> str:
    """Name a database, and say how much of it trained. A score on items that did also rewards memory."""
    name = label("database", points)
    if not renamed("database", points[0]):
        name = name[0].lower() + name[1:]
    if points[0].at["database"] == HELDOUT:
        return f"{name} ({_heldout_remark(datasets_of(points))})"
    shares = []
    for point in points:
        for items in point.data.trainable_items:
            shares.append(items / point.data.database * point.at["train"] / point.data.trainable)
    low = _percent(min(shares))
    high = _percent(max(shares))
    share = low if low == high else f"{low} to {high}"
    return f"{name} ({share} of it trained)"


def _heldout_remark(datasets: Sequence[PlannedData]) -> str:
    copied = max(data.copied_queries / data.queries for data in datasets)
    if not copied:
        return "none of it trained"
    bound = "up to " if len({data.identity for data in datasets}) > 1 else ""
    return f"none of it trained, but {bound}{_percent(copied)} has a copy that did"


def _percent(share: float) -> str:
    """A share that is nearly 0 or nearly 1 is not rounded to it."""
    if share in (0, 1) or 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return f"{share:.2%}"
