"""The sentences that state the protocol, below a table or a figure and in a paper's section."""

from collections.abc import Sequence
from dataclasses import fields

from hashbench.data.spoiling import Spoiling
from hashbench.experiment.axes import AXES
from hashbench.experiment.config.layout import TIMES
from hashbench.experiment.protocol.tasks import HELDOUT, UNIFIED, Task
from hashbench.experiment.storage.plans import Plan, PlannedData
from hashbench.report.captions import the_database
from hashbench.report.document import Note, Protocol
from hashbench.report.meanings import meaning
from hashbench.report.points import NO_TASK, Point, datasets_of, grouped, one_for_each_place, rows_of
from hashbench.report.results import OBJECTIVE, Results
from hashbench.report.words import joined, modality_names

TIES = "Items at equal distance are tied, so each score is averaged over all orders of the tied items."


def note(
    results: Results,
    points: Sequence[Point],
    opening: str = "",
    remarks: Sequence[str] = (),
    has_stars: bool = False,
) -> Note:
    """`opening` is the generated caption, if the user's own caption took its place."""
    own_remarks = []
    if any(point.at["metric"] in TIMES for point in points):
        own_remarks.append(timing_sentence(results.plan))
    if points[0].at["metric"] == OBJECTIVE:
        own_remarks.append("Each objective is divided by its first value.")
        if len(results.plan.seeds) > 1:
            own_remarks.append("The curves are from the run with the first random seed.")
    star = star_sentence(results.plan) if has_stars else ""
    return Note(opening, protocol(results, points), [*own_remarks, *remarks], star)


def protocol(results: Results, points: Sequence[Point]) -> Protocol:
    datasets = datasets_of(points)
    places = one_for_each_place(points)
    scored = [point for point in places if point.at["query"] != NO_TASK]
    tasks = {point.task for point in scored}

    data = [sentence for data in datasets for sentence in _sizes(data, places)]
    for axis in AXES.values():
        if axis.explanation and _is_above_zero(axis.name, places):
            data.append(axis.explanation)
    data += _hiding(tasks)

    meanings = []
    evaluation = []
    if scored:
        meanings = [*_modalities(places), *meaning(scored)]
        evaluation = [*_databases(scored), TIES]
    if points[0].at["metric"] != OBJECTIVE:
        seeds = len(results.plan.seeds)
        if any(point.unfinished for point in points):
            meanings.append("UNFINISHED: some results are from fewer runs than were planned.")
        elif seeds == 1:
            meanings.append("Each result is from a single run.")
        else:
            meanings.append(f"Each result is the mean of {seeds} runs with different random seeds.")
            evaluation.append(_what_seeds_vary(places, tasks))

    methods = [*_unhashed(points), *_tuning(results, points), *_per_dataset(points)]
    return Protocol(data, methods, meanings, evaluation)


def star_sentence(plan: Plan) -> str:
    kinds = {row.supervised for row in plan.rows if row.is_tested}
    rivals = "every other method"
    if len(kinds) > 1:
        rivals += " of the same kind, supervised or unsupervised,"
    sentence = (
        f"A star marks a significant lead over {rivals} in the experiment (paired t-tests over seeds and "
        "queries, with Holm's correction, at the 5% level)."
    )
    if any(row.kind == "quoted" for row in plan.rows):
        sentence += " Quoted scores are not included in those tests."
    return sentence


def timing_sentence(plan: Plan) -> str:
    threads = "one thread" if plan.threads == 1 else f"{plan.threads} threads"
    return (
        f"Times are in seconds. Each run had {threads}, and reused no work of another run. The training time "
        "includes the preprocessing and any search for nearest neighbours."
    )


def _is_above_zero(axis: str, points: Sequence[Point]) -> bool:
    return any(point.at[axis] for point in points)


def _sizes(data: PlannedData, points: Sequence[Point]) -> list[str]:
    sizes = sorted({point.at["train"] for point in points if point.data is data})
    train = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    parts = [f"{data.queries:,} test queries", f"{train} training examples"]
    searches_database = any(point.at["database"] not in (HELDOUT, NO_TASK) for point in points)
    if searches_database and (sizes != [data.database] or data.separate_train):
        loses_items = not data.whole or any(_loses_views(point) for point in points if point.data is data)
        parts.append(f"a database of {'up to ' if loses_items else ''}{data.database:,} items")
    return [f"{data.title} has {joined(parts)}.", *data.copies_sentences()]


def _loses_views(point: Point) -> bool:
    return point.at["query"] != NO_TASK and point.task.database_hiding.share > 0


def _modalities(points: Sequence[Point]) -> list[str]:
    """Where data sets name their modalities differently, headings may number them."""
    if modality_names(points):
        return []
    listed = [f"{joined(data.modalities)} on {data.title}" for data in datasets_of(points)]
    return [f"Where the modalities are numbered, they are in this order: {'; '.join(listed)}."]


def _databases(points: Sequence[Point]) -> list[str]:
    sentences = []
    for (database,), same in grouped(points, ["database"]).items():
        subject = the_database(same)
        if database == HELDOUT:
            sentences += _heldout(subject, same)
        elif database == UNIFIED:
            sentences += _unified(subject, datasets_of(same))
        else:
            sentences.append(
                f"{subject} consists of the examples outside the test set, which are encoded with the "
                "learned hash functions."
            )
    return sentences


def _heldout(subject: str, points: Sequence[Point]) -> list[str]:
    sentences = []
    if any(not point.task.among_queries for point in points):
        sentences.append(
            f"{subject} consists of the test examples, so a query ranks unseen items, one of which is its "
            "own paired item."
        )
    if any(point.task.among_queries for point in points):
        sentence = "A query that has every modality searches the other test examples"
        if any(data.groups for data in datasets_of(points)):
            sentence += ", apart from those that are grouped with it, such as its duplicates"
        sentences.append(f"{sentence}.")
    if any(data.relevance == "pairs" and data.fixed_split and not data.whole for data in datasets_of(points)):
        sentences.append("A query is left out if its paired item is absent from the data.")
    return sentences


def _unified(subject: str, datasets: list[PlannedData]) -> list[str]:
    if all(data.separate_train for data in datasets):
        return [f"{subject} consists of examples outside the test set, each hashed from all its modalities."]
    sentences = [f"{subject} holds the codes that each method learned for its training examples."]
    if any(data.axes["train"] != [data.database] for data in datasets):
        sentences.append("Its other items are hashed from all their modalities.")
    return sentences


def _hiding(tasks: set[Task]) -> list[str]:
    sentences = []
    if any(task.query_hiding.share for task in tasks):
        sentences.append(
            "The query PDR is the fraction of the multi-modal queries from which a modality is removed. Such "
            "a query is hashed from its other modalities. A query of one modality loses nothing."
        )
    if any(task.database_hiding.share for task in tasks):
        sentences.append(
            "The database PDR is the fraction of the database items from which a modality is removed. An "
            "item that has none of the searched modalities is left out. The database PDR affects neither "
            "the test set nor the codes that were learned in training."
        )
    return sentences


def _what_seeds_vary(points: Sequence[Point], tasks: set[Task]) -> str:
    datasets = datasets_of(points)
    drawn = [data.title for data in datasets if not data.fixed_split]
    varied = []
    if drawn:
        varied.append("the split" if len(drawn) == len(datasets) else f"the split of {joined(drawn)}")
    if any(point.at["train"] != point.data.trainable for point in points):
        varied.append("the training examples")
    tasks_hide_views = any(items.hiding.share for task in tasks for items in task.items())
    if tasks_hide_views or _is_above_zero("pdr", points):
        varied.append("the missing modalities")
    if any(_is_above_zero(field.name, points) for field in fields(Spoiling)):
        varied.append("the corrupted examples")
    varied.append("any random initialisation")
    return f"A run's seed determines {joined(varied)}."


def _unhashed(points: Sequence[Point]) -> list[str]:
    """Say what each row of the reference `unhashed` compares."""
    sentences = []
    for (row,), own in grouped([point for point in points if point.row.kind == "unhashed"], ["row"]).items():
        shared = [
            data.title for data in datasets_of(own) if row.parameters[data.name].values["space"] == "shared"
        ]
        what = "the features after a regularised canonical correlation analysis (CCA)"
        if len(shared) == len(datasets_of(own)):
            what = "the features as they are"
        elif shared:
            what += f", or of the features as they are on {joined(shared)}"
        sentences.append(
            f"{row.name} is a reference with no binary codes, which ranks by the cosine similarity of {what}."
        )
    return list(dict.fromkeys(sentences))


def _tuning(results: Results, points: Sequence[Point]) -> list[str]:
    rows = [row for row in rows_of(points) if row.is_run]
    names = [data.name for data in datasets_of(points)]
    tuned = [row for row in rows if any(row.parameters[name].grid for name in names)]
    if not tuned:
        has_external_codes = any(row.kind == "external" for row in rows)
        return [] if has_external_codes else ["No parameter was tuned."]

    tuning = results.plan.tuning
    subject = "Parameters"
    if tuned != rows:
        subject = f"The parameters of {joined(list(dict.fromkeys(row.name for row in tuned)))}"
    relevances = sorted({data.relevance for data in datasets_of(points)})
    sentences = [
        f"{subject} were tuned by {tuning.folds}-fold cross-validation within the training set, using its "
        f"{joined(relevances)}."
    ]
    if any(row not in tuned and row.kind == "fitted" for row in rows):
        sentences.append("The other methods were not tuned.")
    if tuning.bits:
        sentences.append(f"Tuning used {tuning.bits}-bit codes.")
    if any(point.data.rows_in(point.at["train"]) > tuning.rows for point in points):
        sentences.append(f"The folds were drawn from a sample of {tuning.rows:,} examples.")
        at_full_size = list(dict.fromkeys(row.name for row in tuned if row.tuned_at_full_size))
        if at_full_size:
            sentences.append(
                f"For {joined(at_full_size)}, the model of each fold was also trained on the examples "
                "outside that sample."
            )
    return [*sentences, *_few_pairs(results, points)]


def _few_pairs(results: Results, points: Sequence[Point]) -> list[str]:
    shown = {(point.row.id, point.at["dataset"], point.at["pdr"]) for point in points}
    pdrs = set()
    for run, fit, _ in results.finished:
        if fit.tuning and fit.tuning.few_pairs and (run.row, run.at["dataset"], run.at["pdr"]) in shown:
            pdrs.add(f"{run.at['pdr']:g}")
    if not pdrs:
        return []
    return [
        f"At PDR {joined(sorted(pdrs))} there were too few pairs to validate on, so partial examples also "
        "served as validation queries."
    ]


def _per_dataset(points: Sequence[Point]) -> list[str]:
    names = []
    for row in rows_of(points):
        if row.kind == "unhashed":
            continue  # Its own sentence says how it differs between the data sets.
        distinct_values = {str(parameters.values) for parameters in row.parameters.values()}
        if len(distinct_values) > 1 and row.name not in names:
            names.append(row.name)
    return [f"The parameters of {joined(names)} are set for each data set."] if names else []
