"""From a fit's codes to the scores of its tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hashbench.data.groups import group_sizes
from hashbench.evaluation.codes import Codes
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.relevance import Relevance
from hashbench.evaluation.score import (
    DEFAULT_METRICS,
    DEFAULT_PAIR_METRICS,
    Scores,
    score,
    score_by_relevance,
)
from hashbench.experiment.protocol.tasks import HELDOUT, RelevanceKind, Task, needed_items
from hashbench.experiment.protocol.trial import Trial
from hashbench.hashing.hasher import Hasher


def default_metrics(relevance: RelevanceKind) -> tuple[str, ...]:
    return DEFAULT_PAIR_METRICS if relevance == "pairs" else DEFAULT_METRICS


def metrics_of(task: Task, names: Sequence[str]) -> list[str]:
    """Return the metrics that have a meaning in a task. Only `heldout` holds a query's own partner."""
    has_partners = task.database == HELDOUT and not task.among_queries
    return [name for name in names if has_partners or not Metric.parse(name).needs_partners]


def fewest_ranked(trial: Trial, task: Task, item_rows: np.ndarray) -> int:
    """Return the fewest items that any query ranks. Queries that search each other skip their own group."""
    if task.among_queries and len(item_rows):
        return len(item_rows) - int(group_sizes(trial.dataset.group_numbers[item_rows]).max())
    return len(item_rows)


def taking_part(trial: Trial, task: Task, separate: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each query is asked, and whether each item of the database is searched."""
    queries, database = task.items(separate)
    is_query = trial.counted(queries)
    is_item = trial.counted(database)
    if task.relevance == "pairs":  # A query whose partner really lacks the searched view has nothing to find.
        numbers = trial.dataset.item_numbers
        is_query &= np.isin(numbers[trial.rows(queries)], numbers[trial.rows(database)[is_item]])
    return is_query, is_item


def score_task(
    trial: Trial,
    codes: Mapping[str, Codes],
    separate: bool,
    task: Task,
    metrics: Sequence[str],
    curves: Sequence[str] = (),
) -> Scores:
    """Score one task. `codes` holds each set of codes under the name of its items.

    A metric that the database is too small for is left out.
    """
    dataset = trial.dataset
    queries, database = task.items(separate)

    def scored(
        is_query: np.ndarray, is_item: np.ndarray, wanted: list[Metric], curves: Sequence[str]
    ) -> Scores:
        query_rows = trial.rows(queries)[is_query]
        item_rows = trial.rows(database)[is_item]
        size = fewest_ranked(trial, task, item_rows)
        query_codes = codes[queries.name][is_query]
        item_codes = codes[database.name][is_item]
        names = [str(metric) for metric in wanted if metric.fewest_items <= size]
        query_blocks = dataset.blocks[query_rows]
        if task.relevance == "pairs":
            relevance = Relevance.of_pairs(dataset.item_numbers[query_rows], dataset.item_numbers[item_rows])
            return score_by_relevance(query_codes, item_codes, relevance, names, curves, query_blocks)
        query_labels = dataset.labels[query_rows]
        item_labels = dataset.labels[item_rows]
        own_groups = dataset.group_numbers[query_rows] if task.among_queries else None
        return score(
            query_codes, item_codes, query_labels, item_labels, names, curves, own_groups, query_blocks
        )

    is_query, is_item = taking_part(trial, task, separate)
    parsed = list(map(Metric.parse, metrics_of(task, metrics)))
    partner_metrics = [metric for metric in parsed if metric.needs_partners]
    if not partner_metrics or np.array_equal(is_query, is_item):
        return scored(is_query, is_item, parsed, curves)

    # Some queries really lack a view. Only those with both sides have a partner to find.
    label_metrics = [metric for metric in parsed if not metric.needs_partners]
    by_labels = scored(is_query, is_item, label_metrics, curves)
    by_partners = scored(is_query & is_item, is_query & is_item, partner_metrics, ())
    return replace(
        by_labels,
        values=by_labels.values | by_partners.values,
        chance=by_labels.chance | by_partners.chance,
        perfect=by_labels.perfect | by_partners.perfect,
        blocks=by_labels.blocks | by_partners.blocks,
    )


def score_hasher(
    trial: Trial, hasher: Hasher, tasks: Sequence[Task], metrics: Sequence[str]
) -> dict[Task, Scores]:
    """Return the scores of each task that has a meaning for the method."""
    separate = bool(hasher.separate)
    codes = {items.name: trial.codes(hasher, items) for items in needed_items(tasks, separate)}
    return {task: score_task(trial, codes, separate, task, metrics) for task in tasks if task.items(separate)}
