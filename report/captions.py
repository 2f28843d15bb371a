"""A short caption with whatever changes what a score means, and a note with the rest of the protocol."""

from collections.abc import Sequence
from typing import Any

from hashbench.experiment.config.layout import TIMES
from hashbench.experiment.storage.plans import PlannedData
from hashbench.report.results import AXES, Point, Results, distinct, grouped, varying
from hashbench.report.words import SYNTHETIC, joined, label, measure_label


def caption_and_note(results: Results, points: Sequence[Point], own: str | None = None) -> tuple[str, str]:
    """With the user's `own` caption, what ours would have said opens the note."""
    values = {axis: [value for (value,) in distinct(points, [axis])] for axis in AXES}
    datasets = [results.datasets[name] for name in values["dataset"]]
    warning = [SYNTHETIC] if any(data.summary.facts.synthetic for data in datasets) else []
    what = _what(results, points, values, datasets)
    note = [_sizes(data, points) for data in datasets]
    if any(values["query"]):
        note += [*_modalities(datasets), *_databases(values, datasets), "Ties count at their expected value."]
    if set(values["metric"]) & set(TIMES):
        note.append(timing_note(results))
    note += [_seeds(results, points, values, datasets), _tuning(results, points)]
    if own:
        note.insert(0, what)
    return " ".join([*warning, own or what]), " ".join(filter(None, note))


def _what(
    results: Results, points: Sequence[Point], values: dict[str, list[Any]], datasets: list[PlannedData]
) -> str:
    changing = varying(points)
    times = set(values["metric"]) <= set(TIMES) and len(values["metric"]) > 1
    measures = "Times in seconds" if times else joined(list(map(measure_label, values["metric"])))
    text = f"{measures} on {joined(list(map(_described, datasets)))}"
    if fixed := [label(results, axis, points) for axis in ("bits", "pdr") if axis not in changing]:
        text += f" at {' and '.join(fixed)}"
    if "missing" not in changing and values["missing"] != ["even"] and any(values["pdr"]):
        text += f" ({label(results, 'missing', points)})"
    if "train" not in changing and any(
        p.train != results.datasets[p.dataset].summary.database for p in points
    ):
        text += f", trained on {joined([f'{size:,}' for size in values['train']])} rows"
    if any(point.train in results.datasets[point.dataset].approximate for point in points):
        text += ", with approximate neighbours"
    if any(values["query"]):
        text += f", {label(results, 'query', points)}" if "query" not in changing else ""
        names = [_database(results, same) for same in grouped(points, ["database"]).values()]
        text += f". Database: {joined(names)}"
        if any(values["pdr"]) and set(values["database"]) - {"unified", "heldout"}:
            text += "; views hidden in training are hashed too"
        if "unified" in values["database"] and any(data.summary.separate_train for data in datasets):
            text += "; each item is hashed from all its modalities, and none has a learned code"
    return f"{text}."


def _database(results: Results, points: Sequence[Point]) -> str:
    """Its name, and how much of it trained: a score on items that did also rewards remembering them."""
    name = label(results, "database", points)
    name = name[0].lower() + name[1:]
    if points[0].database == "heldout":
        return f"{name} (none of it trained)"
    shares = {
        _trained_share(results.datasets[data], size) for data, size in distinct(points, ["dataset", "train"])
    }
    if None in shares:
        return f"{name} (it may hold training examples)"
    low, high = (_percent(end(share or 0 for share in shares)) for end in (min, max))
    return f"{name} ({low if low == high else f'{low} to {high}'} of it trained)"


def _trained_share(data: PlannedData, size: int) -> float | None:
    summary = data.summary
    items = summary.trained_items if summary.separate_train else summary.database
    return None if items is None else items / summary.database * size / summary.trainable


def _percent(share: float) -> str:
    return f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else f"{share:.2%}"


def _described(data: PlannedData) -> str:
    remarks = list(data.summary.facts.caveats)
    if set(data.normalize) - {"none"}:
        remarks.append(f"rows normalised by {'/'.join(dict.fromkeys(data.normalize))}")
    if undone := [word for word, done in (("centred", data.centre), ("scaled", data.scale)) if not done]:
        remarks.append(f"views not {' or '.join(undone)}")
    if data.scale == "columns":
        remarks.append("columns scaled to one variance")
    return f"{data.title} ({'; '.join(remarks)})" if remarks else data.title


def _sizes(data: PlannedData, points: Sequence[Point]) -> str:
    sizes = sorted({point.train for point in points if point.dataset == data.name})
    train = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    text = f"{data.title}: {data.summary.queries:,} queries, {train} training examples"
    if sizes != [data.summary.database] or data.summary.separate_train:
        text += f", a database of {data.summary.database:,}"
    return f"{text}."


def _modalities(datasets: list[PlannedData]) -> list[str]:
    """Where data sets name their modalities differently, headings may number them."""
    if len({tuple(data.summary.modalities) for data in datasets}) == 1:
        return []
    listed = [
        f"{data.title} {', '.join(data.summary.modalities)}" for data in datasets if data.summary.modalities
    ]
    return [f"Modalities, from 1: {'; '.join(listed)}."]


def _databases(values: dict[str, list[Any]], datasets: list[PlannedData]) -> list[str]:
    unified = "Unified (→all): training examples under their learned codes"
    if any(data.train != [data.summary.database] for data in datasets):
        unified += ", and other items hashed from all their modalities"
    meanings = {
        "cross": "Cross: the database hashed from what the query does not use.",
        "heldout": "Heldout: the queries, hashed from what the query does not use.",
    }
    if any(
        query.count("+") + 1 == len(data.summary.features) for query in values["query"] for data in datasets
    ):
        meanings["heldout"] += " A query of every modality searches the other queries, hashed alike."
    if not all(data.summary.separate_train for data in datasets):
        meanings["unified"] = f"{unified}."
    return [meanings[name] for name in values["database"] if name in meanings]


def _seeds(
    results: Results, points: Sequence[Point], values: dict[str, list[Any]], datasets: list[PlannedData]
) -> str:
    if results.seeds == 1 or values["metric"] == ["objective"]:
        return "One seed."
    drawn = [data.title for data in datasets if not data.summary.fixed_split]
    varied = []
    if drawn:
        varied.append("the split" if len(drawn) == len(datasets) else f"the split of {joined(drawn)}")
    if any(point.train != results.datasets[point.dataset].summary.trainable for point in points):
        varied.append("the training rows")
    if any(values["pdr"]):
        varied.append("the missing views")
    return f"Means of {results.seeds} seeds, which vary {joined([*varied, 'any random start'])}."


def _tuning(results: Results, points: Sequence[Point]) -> str:
    methods = [
        results.methods[row] for row in distinct(points, ["method", "params"]) if row in results.methods
    ]
    tuned = [method for method in methods if method.grid]
    if not tuned:
        return "No parameter was tuned." if all(method.builtin != "external" for method in methods) else ""
    how = results.plan.tuning
    who = (
        "Parameters"
        if tuned == methods
        else f"Parameters of {joined(list(dict.fromkeys(m.name for m in tuned)))}"
    )
    text = f"{who} were tuned by {how.folds}-fold cross-validation with training labels"
    if how.bits:
        text += f" at {how.bits} bits"
    if any(point.train > how.rows for point in points):
        text += f" on {how.rows:,} rows"
        if whole := list(dict.fromkeys(m.name for m in tuned if m.tuned_at_full_size and how.full_size)):
            text += f" ({joined(whole)} fitting on the other rows too)"
    return f"{text}."


def timing_note(results: Results) -> str:
    threads = "one thread" if results.plan.threads == 1 else f"{results.plan.threads} threads"
    return f"Each run had {threads} and shared no work; training includes preprocessing and neighbours."
