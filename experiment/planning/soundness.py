"""Refusing a split on which a score would not measure retrieval."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.copies import row_hashes
from hashbench.data.dataset import Dataset
from hashbench.data.preprocessing import Preprocessing
from hashbench.data.split import Split
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.protocol.scoring import fewest_ranked, metrics_of
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.protocol.trial import Setting, Trial

_REDRAW = "If the file is sorted by class, draw the queries at random, as with `queries: 0.2`."


@dataclass(frozen=True)
class Outline:
    """What the checks need of a data set, which is far less than its features."""

    dataset: Dataset
    identities: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset) -> "Outline":
        return cls(replace(dataset, views=()), row_hashes(dataset.views))

    def trial(self, setting: Setting) -> Trial:
        return Trial(self.dataset, setting.split(self.dataset), setting.seed, Preprocessing())


def check_unseen(identities: np.ndarray, split: Split) -> None:
    """A few repeated examples are usual in real data. Over half means that the queries trained."""
    repeated = int(np.isin(identities[split.queries], identities[split.train]).sum())
    if 2 * repeated > len(split.queries):
        raise InputError(
            f"{repeated:,} of the {len(split.queries):,} queries equal a training row in every view. Such "
            "copies measure memory. Remove the repeated rows, or write `groups: false` to keep them."
        )


def check_task(trial: Trial, task: Task, metrics: Sequence[str], are_named: bool, database: str) -> None:
    """If no item is relevant to any query, or every item to all of them, every ranking scores the same."""
    query_rows, item_rows = (trial.rows(some)[trial.coded(some)] for some in task.items())
    queries = trial.dataset.labels[query_rows]
    items = trial.dataset.labels[item_rows]
    size = fewest_ranked(trial, task, item_rows)
    if not (len(queries) and size):
        raise InputError(
            f"the task {task.direction()} on the {database} database has {len(queries)} queries and "
            f"{size} items with the views that it needs. Hide fewer, or change `query` or `database`."
        )
    parsed = list(map(Metric.parse, metrics_of(task, metrics)))
    with explaining(f"metrics, on the {database} database"):
        for metric in parsed if are_named else []:
            metric.check(size, size)
    if all(metric.needs_partners for metric in parsed):
        return
    if not _has_relevant_item(trial, task, query_rows, item_rows):
        raise InputError(
            f"no query shares a label with any item of the {database} database, so nothing is relevant. "
            f"{_REDRAW}"
        )
    if all(items[:, wanted].any(axis=1).all() for wanted in queries):
        raise InputError(
            f"every item of the {database} database shares a label with every query, so any ranking is "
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
