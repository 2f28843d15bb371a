"""A short caption with whatever changes what a score means, and a note with the rest of the protocol."""

from collections.abc import Sequence

from hashbench.data.missingness import EVEN
from hashbench.experiment.axes import AXES, NUMERIC_AXES, plain
from hashbench.experiment.config.layout import TIMES
from hashbench.experiment.protocol.tasks import CROSS, HELDOUT, UNIFIED, Task
from hashbench.experiment.storage.plans import PlannedData
from hashbench.report.results import Point, Results, grouped, varying
from hashbench.report.words import SYNTHETIC, joined, label, renamed


def caption_and_note(results: Results, points: Sequence[Point], own: str | None = None) -> tuple[str, str]:
    """With the user's `own` caption, what ours would have said opens the note."""
    datasets = [same[0].data for same in grouped(points, ["dataset"]).values()]
    places = [same[0] for same in grouped(points, list(AXES)).values()]
    tasks = {point.task for point in places if point.at["query"] != ""}
    warning = [SYNTHETIC] if any(data.summary.facts.synthetic for data in datasets) else []
    what = _what(places, datasets) + (_searched(places) if tasks else "") + "."
    note = [own and what, protocol(results, points)]
    if any(point.at["metric"] in TIMES for point in places):
        note.append(timing_note(results))
    if places[0].at["metric"] == "objective" and results.seeds > 1:
        note.append("It is the first seed's.")
    return " ".join([*warning, own or what]), " ".join(filter(None, note))


def protocol(results: Results, points: Sequence[Point]) -> str:
    datasets = [same[0].data for same in grouped(points, ["dataset"]).values()]
    places = [same[0] for same in grouped(points, list(AXES)).values()]
    tasks = {point.task for point in places if point.at["query"] != ""}
    sentences = [_sizes(data, places) for data in datasets]
    if tasks:
        sentences += [*_modalities(datasets), *_tasks(tasks, datasets), "Ties count at their expected value."]
    sentences += [_seeds(results, places, tasks, datasets), _tuning(results, points), _own_values(points)]
    return " ".join(filter(None, sentences))


def _own_values(points: Sequence[Point]) -> str:
    rows = [row for (row,) in grouped(points, ["row"])]
    varied = [row.name for row in rows if len({str(own.values) for own in row.parameters.values()}) > 1]
    return f"Parameters of {joined(list(dict.fromkeys(varied)))} are set for each data set." if varied else ""


def _what(points: Sequence[Point], datasets: list[PlannedData]) -> str:
    changing, at = varying(points), points[0].at
    metrics = {metric: label("metric", same) for (metric,), same in grouped(points, ["metric"]).items()}
    times = set(metrics) <= set(TIMES) and len(metrics) > 1
    measures = "Times in seconds" if times else joined(list(metrics.values()))
    text = f"{measures} on {joined(list(map(_described, datasets)))}"
    others = [
        axis
        for axis in NUMERIC_AXES
        if AXES[axis].default is not None and at[axis] not in ("", AXES[axis].default)
    ]
    stated = [axis for axis in dict.fromkeys(["bits", "pdr", *others]) if axis not in changing]
    if fixed := [
        label(axis, points).replace("Query", "query").replace("Database", "database") for axis in stated
    ]:
        text += f" at {joined(fixed)}"
    hidden = any(plain(point.at, axis) for point in points for axis in ("pdr", "query_pdr", "database_pdr"))
    if "missing" not in changing and at["missing"] != EVEN and hidden:
        text += f" ({label('missing', points)})"
    if "train" not in changing and any(p.at["train"] != p.data.summary.database for p in points):
        text += f", trained on {joined([f'{size:,}' for (size,) in grouped(points, ['train'])])} rows"
    if any(point.at["train"] in point.data.approximate for point in points):
        text += ", with approximate neighbours"
    return text


def _searched(points: Sequence[Point]) -> str:
    text = "" if varying(points, ["query"]) else f", {label('query', points)}"
    text += f". Database: {joined(list(map(_database, grouped(points, ['database']).values())))}"
    shown = [point for point in points if point.at["database"] not in (HELDOUT, UNIFIED)]
    if any(point.at["pdr"] > point.task.database_hiding.share for point in shown):
        text += "; views hidden in training are hashed too"
    if any(point.at["database"] == UNIFIED and point.data.summary.separate_train for point in points):
        text += "; each item is hashed from all its modalities, and none has a learned code"
    return text


def _database(points: Sequence[Point]) -> str:
    """Its name, and how much of it trained: a score on items that did also rewards remembering them."""
    name = label("database", points)
    name = name if renamed("database", points[0]) else name[0].lower() + name[1:]
    if points[0].at["database"] == HELDOUT:
        summaries = [point.data.summary for point in points]
        most_copied = max(summary.copied_queries / summary.queries for summary in summaries)
        if not most_copied:
            return f"{name} (none of it trained)"
        bound = "up to " if len({summary.identity for summary in summaries}) > 1 else ""
        return f"{name} (none of it trained, but {bound}{_percent(most_copied)} has a copy that did)"
    shares = []
    for point in points:
        summary = point.data.summary
        if (items := summary.trained_items if summary.separate_train else summary.database) is None:
            return f"{name} (it may hold training examples)"
        shares.append(items / summary.database * point.at["train"] / summary.trainable)
    low, high = _percent(min(shares)), _percent(max(shares))
    return f"{name} ({low if low == high else f'{low} to {high}'} of it trained)"


def _percent(share: float) -> str:
    """A share that is nearly 0 or nearly 1 is not rounded to it."""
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
    sizes = sorted({point.at["train"] for point in points if point.data is data})
    train = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    text = f"{data.title}: {data.summary.queries:,} queries, {train} training examples"
    searched = any(point.at["database"] not in (HELDOUT, "") for point in points)
    if searched and (sizes != [data.summary.database] or data.summary.separate_train):
        text += f", a database of {data.summary.database:,}"
    return " ".join([f"{text}.", *data.summary.copies_sentences()])


def _modalities(datasets: list[PlannedData]) -> list[str]:
    """Where data sets name their modalities differently, headings may number them."""
    if len({tuple(data.summary.modalities) for data in datasets}) == 1:
        return []
    listed = [
        f"{data.title} {', '.join(data.summary.modalities)}" for data in datasets if data.summary.modalities
    ]
    return [f"Modalities, from 1: {'; '.join(listed)}."]


def _tasks(tasks: set[Task], datasets: list[PlannedData]) -> list[str]:
    databases, unified = (
        {task.database for task in tasks},
        "Unified (→all): training examples under their learned codes",
    )
    if any(data.axes["train"] != [data.summary.database] for data in datasets):
        unified += ", and other items hashed from all their modalities"
    sentences = {
        "The heldout database is the queries, hashed from what a query does not use.": HELDOUT in databases,
        "A query's own partner is among the items that it searches.": any(
            task.database == HELDOUT and not task.among_queries for task in tasks
        ),
        "A query of every modality searches the other queries, hashed alike, apart from its own group.": any(
            task.among_queries for task in tasks
        ),
        "The cross database is all other examples, hashed from what a query does not use.": CROSS
        in databases,
        f"{unified}.": UNIFIED in databases and not all(data.summary.separate_train for data in datasets),
        "Query PDR: the share of joint queries that lose a view, and are hashed from the rest. A query of "
        "one modality loses nothing.": any(task.query_hiding.share for task in tasks),
        "Database PDR: the share of items that lose a view, as in training. One with none of the searched "
        "views is left out. Learned codes and heldout items lose nothing.": any(
            task.database_hiding.share for task in tasks
        ),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _seeds(results: Results, points: Sequence[Point], tasks: set[Task], datasets: list[PlannedData]) -> str:
    if results.seeds == 1 or points[0].at["metric"] == "objective":
        return "One seed." * (results.seeds == 1)
    drawn, varied = [data.title for data in datasets if not data.summary.fixed_split], []
    if drawn:
        varied.append("the split" if len(drawn) == len(datasets) else f"the split of {joined(drawn)}")
    if any(point.at["train"] != point.data.summary.trainable for point in points):
        varied.append("the training rows")
    if any(point.at["pdr"] for point in points) or any(
        items.hiding.share for task in tasks for items in task.items()
    ):
        varied.append("the missing views")
    return f"Means of {results.seeds} seeds, which vary {joined([*varied, 'any random start'])}."


def _tuning(results: Results, points: Sequence[Point]) -> str:
    rows = [row for (row,) in grouped(points, ["row"]) if row.is_run]
    if not (tuned := [row for row in rows if row.is_tuned]):
        return "No parameter was tuned." if all(row.kind != "external" for row in rows) else ""
    how = results.plan.tuning
    who = (
        "Parameters"
        if tuned == rows
        else f"Parameters of {joined(list(dict.fromkeys(row.name for row in tuned)))}"
    )
    text = f"{who} were tuned by {how.folds}-fold cross-validation with training labels"
    if how.bits:
        text += f" at {how.bits} bits"
    if any(point.at["train"] > how.rows for point in points):
        text += f" on {how.rows:,} rows"
        if whole := list(dict.fromkeys(row.name for row in tuned if row.tuned_at_full_size)):
            text += f" ({joined(whole)} fitting on the other rows too)"
    shown = {point.on(["row", "dataset", "pdr"]) for point in points}
    few = {
        f"{run.at['pdr']:g}"
        for run, result in results.survey.done
        if result.fit.tuning
        and result.fit.tuning.few_pairs
        and (results.plan.rows[run.row], run.at["dataset"], run.at["pdr"]) in shown
    }
    if few:
        text += (
            f". At PDR {joined(sorted(few))} there were too few pairs to validate on, so one-view queries "
            "searched the validation rows that show another view"
        )
    return f"{text}."


def timing_note(results: Results) -> str:
    threads = "one thread" if results.plan.wanted.threads == 1 else f"{results.plan.wanted.threads} threads"
    return f"Each run had {threads} and shared no work; training includes preprocessing and neighbours."
