"""The caption of a table or a figure. It says what is studied, and whatever changes what a score means.

The rest of the protocol goes in the note below it, which `notes.py` writes.
"""

from collections.abc import Sequence

from hashbench.data.missingness import EVEN
from hashbench.experiment.axes import AXES, HIDING_AXES, SAME, SHARE_AXES, plain
from hashbench.experiment.protocol.tasks import HELDOUT, UNIFIED
from hashbench.experiment.storage.plans import PlannedData
from hashbench.report.document import Study
from hashbench.report.points import NO_TASK, Point, datasets_of, grouped, one_for_each_place, varying
from hashbench.report.words import (
    SYNTHETIC,
    capitalised,
    database_name,
    joined,
    label,
    label_in_sentence,
    modality_names,
    number,
    renamed,
)


def caption(points: Sequence[Point], text: str) -> str:
    """Return the user's caption or the generated one, with a warning in front if the data is synthetic."""
    if any(data.facts.synthetic for data in datasets_of(points)):
        return f"{SYNTHETIC} {text}"
    return text


def generated_caption(noun: str, study: Study, points: Sequence[Point]) -> str:
    """The `noun` is "table" or "figure"."""
    places = one_for_each_place(points)
    datasets = joined([data_with_remarks(data) for data in datasets_of(places)])
    sentences = [
        f"This {noun} {study.action} on {datasets}{study.condition}.",
        *_settings(places),
        *_what_is_missing(places),
        *_training(places),
    ]
    if any(point.at["query"] != NO_TASK for point in places):
        sentences += _what_is_searched(places)
    return " ".join(sentences)


def data_with_remarks(data: PlannedData) -> str:
    """Return a data set's title, followed in brackets by what is unusual about it."""
    remarks = list(data.facts.caveats)
    if set(data.normalize) - {"none"}:
        remarks.append(f"feature vectors normalised by {'/'.join(dict.fromkeys(data.normalize))}")
    undone = []
    if not data.centre:
        undone.append("centred")
    if not data.scale:
        undone.append("scaled")
    if undone:
        remarks.append(f"features not {' or '.join(undone)}")
    if data.scale == "columns":
        remarks.append("features scaled to equal variance")
    return f"{data.title} ({'; '.join(remarks)})" if remarks else data.title


def _settings(points: Sequence[Point]) -> list[str]:
    """Return a sentence such as "The code length is 32 bits and the label noise rate is 0.2."."""
    changing = varying(points)
    first = points[0]
    clauses = []
    if "bits" not in changing:
        clauses.append(f"the code length is {label_in_sentence('bits', points)}")
    for axis in SHARE_AXES:
        value = first.at[axis]
        # A share of 0 is stated only if the experiment has others. A PDR of 0 has its own clause below.
        is_unremarkable = value == 0 and (axis == "pdr" or first.data.axes[axis] == [0])
        if axis in changing or value == NO_TASK or is_unremarkable:
            continue
        users_label = renamed(axis, first)
        if value == SAME and not users_label:
            clauses.append(f"the {AXES[axis].noun} equals the PDR of the training set")
        else:
            clauses.append(f"the {AXES[axis].noun} is {users_label or number(value)}")
    if not any(point.at["pdr"] for point in points):
        clauses.append("no modality is removed from the training set")
    return [f"{capitalised(joined(clauses))}."] if clauses else []


def _what_is_missing(points: Sequence[Point]) -> list[str]:
    losses = points[0].at["missing"]
    hides_views = any(plain(point.at, axis) for point in points for axis in HIDING_AXES)
    if not hides_views or varying(points, ["missing"]) or losses == EVEN:
        return []
    names = modality_names(points)
    if len(losses.shares) == 1:
        lost, _ = losses.shares[0]
        return [f"Every partial example lacks {lost.spelled(names)}."]
    shares = [f"{share:.0%} lack {lost.spelled(names)}" for lost, share in losses.shares]
    return [f"Of the partial examples, {joined(shares)}."]


def _training(points: Sequence[Point]) -> list[str]:
    sentences = []
    is_worth_stating = any(point.data.axes["train"] != [point.data.database] for point in points)
    if is_worth_stating and not varying(points, ["train"]):
        sizes = [f"{size:,}" for (size,) in grouped(points, ["train"])]
        unit = "items" if points[0].data.items else "examples"
        sentences.append(f"Training used {joined(sizes)} {unit}.")
    if any(point.at["train"] in point.data.approximate for point in points):
        sentences.append("Training used approximate neighbours.")
    return sentences


def _what_is_searched(points: Sequence[Point]) -> list[str]:
    sentences = []
    if not varying(points, ["query"]):
        sentences.append(f"The retrieval task is {label('query', points)}.")
    datasets = datasets_of(points)
    by_pairs = [data.title for data in datasets if data.relevance == "pairs"]
    if len(by_pairs) == len(datasets):
        sentences.append("Each query must find its own paired item.")
    elif by_pairs:
        sentences.append(f"On {joined(by_pairs)}, each query must find its own paired item.")

    sentences += [_database(same) for same in grouped(points, ["database"]).values()]
    restored = [
        point
        for point in points
        if point.at["database"] not in (HELDOUT, UNIFIED)
        and point.at["pdr"] > point.task.database_hiding.share
    ]
    if restored:
        names = [f"the {_name_of_database(same)}" for same in grouped(restored, ["database"]).values()]
        sentences.append(f"Modalities that were removed for training are restored in {joined(names)}.")
    if any(point.at["database"] == UNIFIED and point.data.separate_train for point in points):
        sentences.append("Each database item is hashed from all its modalities, and none has a learned code.")
    return sentences


def the_database(points: Sequence[Point]) -> str:
    """Return the subject of a sentence about these points' database."""
    return f"The {_name_of_database(points)}"


def _name_of_database(points: Sequence[Point]) -> str:
    """An experiment's only database needs no name."""
    if len(points[0].data.axes["database"]) == 1 and not renamed("database", points[0]):
        return "database"
    return database_name(points)


def _database(points: Sequence[Point]) -> str:
    """Say how much of a database was used for training, since a score on such items also rewards memory."""
    subject = the_database(points)
    if points[0].at["database"] == HELDOUT:
        return f"{subject} is the test set, on which no method was trained{_but_duplicates(points)}."
    shares = []
    for point in points:
        for items in point.data.trainable_items:
            shares.append(items / point.data.database * point.at["train"] / point.data.trainable)
    low = _percent(min(shares))
    high = _percent(max(shares))
    share = low if low == high else f"{low} to {high}"
    if share == "100%":
        return f"{subject} holds only examples that were used for training."
    if any(point.task.database_hiding.share or not point.data.whole for point in points):
        share = f"about {share}"  # The items that lack the searched modality are left out.
    return f"{subject} holds examples outside the test set, and {share} of them were used for training."


def _but_duplicates(points: Sequence[Point]) -> str:
    datasets = datasets_of(points)
    copied = max(data.copied_queries / data.queries for data in datasets)
    if not copied:
        return ""
    bound = "up to " if len({data.identity for data in datasets}) > 1 else ""
    return f", but {bound}{_percent(copied)} of it has a duplicate in the training set"


def _percent(share: float) -> str:
    """A share that is nearly 0 or nearly 1 is not rounded to it."""
    if share in (0, 1) or 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return f"{share:.2%}"
