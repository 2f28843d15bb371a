"""From a fit's codes to the scores of its tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hashbench.evaluation.codes import Codes
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.score import Scores, score
from hashbench.experiment.protocol.hasher import Hasher
from hashbench.experiment.protocol.tasks import HELDOUT, Task, needed_items
from hashbench.experiment.protocol.trial import Trial


def metrics_of(task: Task, names: Sequence[str]) -> list[str]:
    """Those that have a meaning. A query's own partner is only among the queries' other modalities."""
    has_partners = task.database == HELDOUT and not task.among_queries
    return [name for name in names if has_partners or not Metric.parse(name).needs_partners]


def score_task(
    trial: Trial,
    codes: Mapping[str, Codes],
    separate: bool,
    task: Task,
    metrics: Sequence[str],
    curves: Sequence[str] = (),
) -> Scores:
    """`codes` are by the names of their items. A metric that the database is too small for is left out."""
    queries, database = task.items(separate)

    def scored(asking: np.ndarray, found: np.ndarray, wanted: list[Metric], curves: Sequence[str]) -> Scores:
        names = [str(metric) for metric in wanted if metric.fewest_items <= found.sum() - task.among_queries]
        labels = [
            trial.dataset.labels[trial.rows(items)[kept]]
            for items, kept in ((queries, asking), (database, found))
        ]
        both = codes[queries.name][asking], codes[database.name][found]
        return score(*both, labels[0], labels[1], names, curves, leave_out_self=task.among_queries)

    asking, found = trial.coded(queries), trial.coded(database)
    parsed = list(map(Metric.parse, metrics_of(task, metrics)))
    of_partners = [metric for metric in parsed if metric.needs_partners]
    if not of_partners or np.array_equal(asking, found):
        return scored(asking, found, parsed, curves)
    # Some queries really lack a view. Only those with both sides have a partner to find.
    most = scored(asking, found, [metric for metric in parsed if not metric.needs_partners], curves)
    rest = scored(asking & found, asking & found, of_partners, ())
    return replace(most, values=most.values | rest.values, chance=most.chance | rest.chance)


def score_hasher(
    trial: Trial, hasher: Hasher, tasks: Sequence[Task], metrics: Sequence[str]
) -> dict[Task, Scores]:
    """The scores of each task that has a meaning for the method."""
    separate = bool(hasher.separate)
    codes = {items.name: trial.codes(hasher, items) for items in needed_items(tasks, separate)}
    return {task: score_task(trial, codes, separate, task, metrics) for task in tasks if task.items(separate)}
