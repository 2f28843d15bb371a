"""Refusing, before any run, a split that a method cannot train on or whose scores would mean nothing."""

import itertools
from collections.abc import Sequence

import numpy as np

from hashbench.baselines import FilledMethod
from hashbench.baselines.unhashed import Unhashed
from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.copies import row_hashes
from hashbench.data.groups import group_sizes
from hashbench.data.loaders.loader import Loader
from hashbench.data.split import Split
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.axes import SPLIT_AXES, Coordinates, combinations
from hashbench.experiment.planning.checks import method_refusal
from hashbench.experiment.planning.datasets import has_enough_pairs, load_dataset, setting_of
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.protocol.scoring import fewest_ranked, metrics_of, taking_part
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.protocol.tuning import validation_splits
from hashbench.experiment.storage.plans import Plan, PlannedData
from hashbench.hashing import fitting

_MAX_CHECKED_SEEDS = 100
_REDRAW = "If the file is sorted by class, draw the queries at random, as with `queries: 0.2`."


def check_splits(plan: Plan, data: PlannedData, loader: Loader, variants: Sequence[Variant]) -> None:
    """Load one data set, and check each of its splits."""
    variants = [variant.on(data.name) for variant in variants if variant.runs_at("dataset", data.name)]
    with explaining(f"datasets.{data.name}"):
        for variant in variants:
            _check_method_takes(data, variant)
    dataset = load_dataset(data.name, loader)
    hashes = row_hashes(dataset.views)
    for seed in plan.seeds[:_MAX_CHECKED_SEEDS]:
        checked: set[Task] = set()
        for at in combinations(data.axes, SPLIT_AXES):
            running = [variant for variant in variants if data.is_within(variant.only, at)]
            if not running:
                continue
            tasks = {task for _, task in data.tasks(at)}
            with explaining(f"datasets.{data.name}"):
                trial = setting_of(loader, data, at, seed).trial(dataset, "none")
                if loader.train and loader.unseen:
                    _check_training_size(trial, at["train"])
                if loader.groups is not False:
                    _check_queries_not_in_training(hashes, trial.split)
                for task in sorted(tasks - checked):
                    _check_task(plan, trial, task, data.spelled(task.database))
            checked |= tasks
            _check_training(plan, data, at, trial, running)


def _check_method_takes(data: PlannedData, variant: Variant) -> None:
    for size in data.axes["train"]:
        if data.is_within(variant.only, {"train": size}):
            fitting.check_rows(variant.method, variant.name, data.rows_in(size))
    with method_refusal(variant.name):
        variant.method.check_widths(data.features)
    fitting.check_space(variant.method, variant.name, data.why_spaces_differ)
    if isinstance(variant.method, Unhashed):
        with method_refusal(variant.name):
            variant.method.check_offsets(data.facts.offsets)


def _check_training_size(trial: Trial, wanted: int) -> None:
    """Refuse a training set that has fewer rows than rounding to whole groups explains."""
    largest_group = int(group_sizes(trial.dataset.group_numbers).max())
    size = trial.dataset.count_items(trial.split.train)
    if size + largest_group <= wanted:
        raise InputError(
            f"with seed {trial.seed}, only {size:,} examples are left to train on, and `train` asks for "
            f"{wanted:,}. Lower `train`."
        )


def _check_queries_not_in_training(hashes: np.ndarray, split: Split) -> None:
    """A few repeated examples are usual in real data. Over half means that the queries trained."""
    repeated = int(np.isin(hashes[split.queries], hashes[split.train]).sum())
    if 2 * repeated > len(split.queries):
        raise InputError(
            f"{repeated:,} of the {len(split.queries):,} queries equal a training row in every view. The "
            "scores would reward a method for memorising its training data. Remove the repeated rows, or "
            "write `groups: false` to keep them."
        )


def _check_task(plan: Plan, trial: Trial, task: Task, database_name: str) -> None:
    """If no item is relevant to any query, or every item to all of them, every ranking scores the same."""
    queries, database = task.items()
    is_query, is_item = taking_part(trial, task)
    query_rows = trial.rows(queries)[is_query]
    item_rows = trial.rows(database)[is_item]
    size = fewest_ranked(trial, task, item_rows)
    if not (len(query_rows) and size):
        raise InputError(
            f"the task {task.direction()} on the {database_name} database has {len(query_rows)} queries and "
            f"{size} items with the views that the task needs, and it needs at least one of each. Lower "
            "`query_pdr` or `database_pdr`, or change `query` or `database`."
        )
    metrics = [Metric.parse(name) for name in metrics_of(task, plan.metrics)]
    if plan.names_metrics:
        with explaining(f"metrics, on the {database_name} database"):
            for metric in metrics:
                metric.check(size, size)
    if task.relevance == "pairs" and trial.dataset.count_items(item_rows) == 1:
        raise InputError(
            "the queries have only one item to search, so any ranking is perfect. Raise `queries`."
        )
    if task.relevance == "pairs" or all(metric.needs_partners for metric in metrics):
        return
    if not _has_relevant_item(trial, task, query_rows, item_rows):
        raise InputError(
            f"no query shares a label with any item of the {database_name} database, so nothing is relevant. "
            f"{_REDRAW}"
        )
    item_labels = trial.dataset.labels[item_rows]
    if all(item_labels[:, wanted].any(axis=1).all() for wanted in trial.dataset.labels[query_rows]):
        raise InputError(
            f"every item of the {database_name} database shares a label with every query, so any ranking is "
            f"perfect. Check the labels. {_REDRAW}"
        )


def _has_relevant_item(trial: Trial, task: Task, query_rows: np.ndarray, item_rows: np.ndarray) -> bool:
    labels = trial.dataset.labels
    if not task.among_queries:
        return bool((labels[query_rows].any(axis=0) & labels[item_rows].any(axis=0)).any())
    # A query does not search its own group, so some label must occur in two groups.
    groups = trial.dataset.group_numbers[query_rows]
    places, label_numbers = np.nonzero(labels[query_rows])
    groups_and_labels = np.unique(groups[places] * labels.shape[1] + label_numbers)
    return len(groups_and_labels) > len(np.unique(label_numbers))


def _check_training(
    plan: Plan, data: PlannedData, at: Coordinates, trial: Trial, variants: Sequence[Variant]
) -> None:
    """Check the training set, and each fold of tuning, for the variants that are run on it."""
    if not has_enough_pairs(data, at):
        variants = [variant for variant in variants if not variant.method.needs_pairs]
    where = f"pdr {at['pdr']:g} on {data.name}"
    remedy = "Lower `pdr`" if at["train"] == data.trainable else "Lower `pdr` or raise `train`"
    if at["hidden_labels"]:
        where += f" with hidden_labels {at['hidden_labels']:g}"
        remedy = "Lower `hidden_labels` or `pdr`, or use `only` to run the method at other values"
    labelled = trial.seen.labelled
    with explaining(where):
        for variant in variants:
            _check_enough_examples(trial.split, labelled, variant, remedy)

    tuned = [variant for variant in variants if variant.grid]
    if not tuned:
        return
    tuning = plan.tuning
    with explaining(f"tuning at {where}"):
        splits = validation_splits(
            trial, tuning.rows, tuning.folds, False, by_pairs=data.relevance == "pairs"
        )
        if at["hidden_labels"] and not all(len(split.queries) for split in splits):
            raise InputError(
                "tuning needs labelled examples as its queries, and too few are left. Lower `hidden_labels`, "
                "or write `tune: false`."
            )
        remedy += ", raise `tuning.rows` or change `tuning.folds`"
        for split, variant in itertools.product(splits, tuned):
            _check_enough_examples(split, labelled, variant, remedy)


def _check_enough_examples(split: Split, labelled: np.ndarray, variant: Variant, remedy: str) -> None:
    """`labelled` says which of the data set's rows have a label that training sees."""
    examples = "examples"
    if variant.is_supervised:
        with_labels = split.with_training_rows(labelled)
        if variant.method.skips_unlabelled or len(with_labels.train) < fitting.MIN_ROWS:
            examples = "examples" if len(with_labels.train) == len(split.train) else "labelled examples"
            split = with_labels

    complete = int(split.observed.all(axis=1).sum())
    with_rarest_view = int(split.observed.sum(axis=0).min())
    usable = complete if variant.method.needs_pairs else with_rarest_view
    if usable < fitting.MIN_ROWS or not len(split.queries):
        raise InputError(
            f"too few {examples} are left for {variant.name}, which needs {fitting.MIN_ROWS} to train on and "
            f"at least one query. There are {complete} with every view, {with_rarest_view} with the rarest "
            f"view, and {len(split.queries)} queries. {remedy}."
        )
    for method in variant.tried:
        offered = complete if isinstance(method, FilledMethod) else with_rarest_view - 1
        needed = method.neighbours_needed(complete < len(split.train))
        if needed > offered:
            raise InputError(
                f"{variant.name} needs {needed} neighbours for each example, but only {offered} {examples} "
                f"can be neighbours. {remedy}, or ask for fewer neighbours."
            )
