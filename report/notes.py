"""The note below a table or a figure, which states the protocol. Every function here gives sentences."""

from collections.abc import Sequence
from dataclasses import fields

from hashbench.data.spoiling import Spoiling
from hashbench.experiment.axes import AXES
from hashbench.experiment.config.layout import TIMES
from hashbench.experiment.protocol.tasks import CROSS, HELDOUT, UNIFIED, Task
from hashbench.experiment.storage.plans import Plan, PlannedData
from hashbench.report.captions import what_is_shown
from hashbench.report.document import Note
from hashbench.report.points import NO_TASK, Point, datasets_of, grouped, one_for_each_place, rows_of
from hashbench.report.results import OBJECTIVE, Results
from hashbench.report.words import STAR, joined

TIES = "Ties count at their expected value."


def note(
    results: Results,
    points: Sequence[Point],
    users_caption: str | None = None,
    remarks: Sequence[str] = (),
    subject: str = "",
) -> Note:
    """Return the protocol, followed by the `remarks`. If the user gave a caption, ours opens the note."""
    before = [subject + what_is_shown(points)] if users_caption else []
    after = []
    if any(point.at["metric"] in TIMES for point in points):
        after.append(timing_sentence(results.plan))
    if points[0].at["metric"] == OBJECTIVE and len(results.plan.seeds) > 1:
        after.append("It is the first seed's.")
    after += remarks
    return Note(
        whole=" ".join([*before, *protocol(results, points), *after]),
        in_section=" ".join(sentence for sentence in [*before, *after] if sentence != STAR),
    )


def protocol(results: Results, points: Sequence[Point]) -> list[str]:
    datasets = datasets_of(points)
    places = one_for_each_place(points)
    tasks = {point.task for point in places if point.at["query"] != NO_TASK}
    sentences = [sentence for data in datasets for sentence in _sizes(data, places)]
    if tasks:
        sentences += _modalities(datasets)
        sentences += _databases(tasks, datasets)
        sentences += _relevance(datasets, places)
        sentences += _hiding(tasks)
        sentences += _metrics(places)
        sentences += _unhashed(points)
        sentences.append(TIES)
    sentences += [
        axis.explanation for axis in AXES.values() if axis.explanation and _is_above_zero(axis.name, places)
    ]
    sentences += _seeds(len(results.plan.seeds), places, tasks)
    sentences += _tuning(results, points)
    sentences += _per_dataset(points)
    return sentences


def _is_above_zero(axis: str, points: Sequence[Point]) -> bool:
    return any(point.at[axis] for point in points)


def timing_sentence(plan: Plan) -> str:
    threads = "one thread" if plan.threads == 1 else f"{plan.threads} threads"
    return f"Each run had {threads} and shared no work; training includes preprocessing and neighbours."


def _sizes(data: PlannedData, points: Sequence[Point]) -> list[str]:
    sizes = sorted({point.at["train"] for point in points if point.data is data})
    train = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    text = f"{data.title}: {data.queries:,} queries, {train} training examples"
    searches_database = any(point.at["database"] not in (HELDOUT, NO_TASK) for point in points)
    if searches_database and (sizes != [data.database] or data.separate_train):
        text += f", a database of {data.database:,}"
    return [f"{text}.", *data.copies_sentences()]


def _modalities(datasets: list[PlannedData]) -> list[str]:
    """Where data sets name their modalities differently, headings may number them."""
    if len({tuple(data.modalities) for data in datasets}) == 1:
        return []
    listed = [f"{data.title} {', '.join(data.modalities)}" for data in datasets]
    return [f"Modalities, from 1: {'; '.join(listed)}."]


def _databases(tasks: set[Task], datasets: list[PlannedData]) -> list[str]:
    databases = {task.database for task in tasks}
    sentences = []
    if HELDOUT in databases:
        sentences.append("The heldout database is the queries, hashed from what a query does not use.")
    if any(task.database == HELDOUT and not task.among_queries for task in tasks):
        sentences.append("A query's own partner is among the items that it searches.")
    if any(data.relevance == "pairs" and data.fixed_split and not data.whole for data in datasets):
        sentences.append("A query whose partner really lacks the searched modality is left out.")
    if any(task.among_queries for task in tasks):
        sentences.append(
            "A query of every modality searches the other queries, hashed alike, apart from its own group."
        )
    if CROSS in databases:
        sentences.append("The cross database is all other examples, hashed from what a query does not use.")
    if UNIFIED in databases and not all(data.separate_train for data in datasets):
        text = "Unified (→all): training examples under their learned codes"
        if any(data.axes["train"] != [data.database] for data in datasets):
            text += ", and other items hashed from all their modalities"
        sentences.append(f"{text}.")
    return sentences


def _relevance(datasets: list[PlannedData], points: Sequence[Point]) -> list[str]:
    """Say what is relevant wherever a reader might expect the other kind of relevance."""
    by_pairs = [data.title for data in datasets if data.relevance == "pairs"]
    if len(by_pairs) == len(datasets):
        return ["Only a query's own partner is relevant to it."]
    by_labels = "An item is relevant to a query if the two share a label"
    if by_pairs:
        return [f"{by_labels}, but on {joined(by_pairs)} only the query's own partner is."]
    if any(point.at["metric"].startswith("hit@") or point.is_a_rank for point in points):
        return [f"{by_labels}."]
    return []


def _hiding(tasks: set[Task]) -> list[str]:
    sentences = []
    if any(task.query_hiding.share for task in tasks):
        sentences.append(
            "Query PDR: the share of joint queries that lose a view, and are hashed from the rest. A query "
            "of one modality loses nothing."
        )
    if any(task.database_hiding.share for task in tasks):
        sentences.append(
            "Database PDR: the share of items that lose a view, as in training. One with none of the "
            "searched views is left out. Learned codes and heldout items lose nothing."
        )
    return sentences


def _metrics(points: Sequence[Point]) -> list[str]:
    sentences = []
    if any(point.at["metric"].startswith("hit@") for point in points):
        sentences.append("R@K is the share of the queries that have a relevant item among their first K.")
    if any(point.is_a_rank for point in points):
        sentences.append("The median rank is that of a query's first relevant item, and lower is better.")
    return sentences


def _unhashed(points: Sequence[Point]) -> list[str]:
    """Say what each row of the reference `unhashed` compares."""
    sentences = []
    for (row,), own in grouped([point for point in points if point.row.kind == "unhashed"], ["row"]).items():
        shared = [
            data.title for data in datasets_of(own) if row.parameters[data.name].values["space"] == "shared"
        ]
        what = "the features after a regularised CCA"
        if len(shared) == len(datasets_of(own)):
            what = "the features as they are"
        elif shared:
            what += f", or as they are on {joined(shared)}"
        sentences.append(
            f"{row.name} is a reference with no binary code, which ranks by the cosine of {what}."
        )
    return list(dict.fromkeys(sentences))


def _seeds(count: int, points: Sequence[Point], tasks: set[Task]) -> list[str]:
    if count == 1:
        return ["One seed."]
    if points[0].at["metric"] == OBJECTIVE:
        return []
    datasets = datasets_of(points)
    drawn = [data.title for data in datasets if not data.fixed_split]
    varied = []
    if drawn:
        varied.append("the split" if len(drawn) == len(datasets) else f"the split of {joined(drawn)}")
    if any(point.at["train"] != point.data.trainable for point in points):
        varied.append("the training rows")
    tasks_hide_views = any(items.hiding.share for task in tasks for items in task.items())
    if tasks_hide_views or any(point.at["pdr"] for point in points):
        varied.append("the missing views")
    if any(_is_above_zero(field.name, points) for field in fields(Spoiling)):
        varied.append("the spoilt examples")
    varied.append("any random start")
    return [f"Means of {count} seeds, which vary {joined(varied)}."]


def _tuning(results: Results, points: Sequence[Point]) -> list[str]:
    rows = [row for row in rows_of(points) if row.is_run]
    names = [data.name for data in datasets_of(points)]
    tuned = [row for row in rows if any(row.parameters[name].grid for name in names)]
    if not tuned:
        has_external_codes = any(row.kind == "external" for row in rows)
        return [] if has_external_codes else ["No parameter was tuned."]

    tuning = results.plan.tuning
    relevances = sorted({data.relevance for data in datasets_of(points)})
    text = "Parameters"
    if tuned != rows:
        text += f" of {joined(list(dict.fromkeys(row.name for row in tuned)))}"
    text += f" were tuned by {tuning.folds}-fold cross-validation with training {joined(relevances)}"
    if tuning.bits:
        text += f" at {tuning.bits} bits"
    if any(point.data.rows_in(point.at["train"]) > tuning.rows for point in points):
        text += f" on {tuning.rows:,} rows"
        at_full_size = list(dict.fromkeys(row.name for row in tuned if row.tuned_at_full_size))
        if at_full_size:
            text += f" ({joined(at_full_size)} fitting on the other rows too)"
    return [f"{text}.", *_few_pairs(results, points)]


def _few_pairs(results: Results, points: Sequence[Point]) -> list[str]:
    shown = {(point.row.id, point.at["dataset"], point.at["pdr"]) for point in points}
    pdrs = set()
    for run, fit, _ in results.finished:
        if fit.tuning and fit.tuning.few_pairs and (run.row, run.at["dataset"], run.at["pdr"]) in shown:
            pdrs.add(f"{run.at['pdr']:g}")
    if not pdrs:
        return []
    return [
        f"At PDR {joined(sorted(pdrs))} there were too few pairs to validate on, so one-view queries "
        "searched the validation rows that show another view."
    ]


def _per_dataset(points: Sequence[Point]) -> list[str]:
    names = []
    for row in rows_of(points):
        if row.kind == "unhashed":
            continue  # Its own sentence says how it differs between the data sets.
        distinct_values = {str(parameters.values) for parameters in row.parameters.values()}
        if len(distinct_values) > 1 and row.name not in names:
            names.append(row.name)
    return [f"Parameters of {joined(names)} are set for each data set."] if names else []
