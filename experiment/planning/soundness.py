"""Refusing a split on which a score would not measure retrieval."""

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset
from hashbench.data.split import Split
from hashbench.experiment.protocol.cells import Cell, parts_of

_REDRAW = "If the file is sorted by class, draw the queries at random, as with `queries: 0.2`."


def check_unseen(identities: np.ndarray, split: Split) -> None:
    """A few repeated examples are usual in real data. Over half means that the queries trained."""
    repeated = int(np.isin(identities[split.queries], identities[split.train]).sum())
    if 2 * repeated > len(split.queries):
        raise InputError(
            f"{repeated:,} of the {len(split.queries):,} queries equal a training row in every view. Such "
            "copies measure memory. Remove the repeated rows, or take the queries out of the training set."
        )


def check_relevance(dataset: Dataset, split: Split, cell: Cell, database: str) -> None:
    """If no item is relevant to any query, or every item to all of them, every ranking scores the same."""
    parts = parts_of(cell, dataset.observed.shape[1], separate=False)
    assert parts
    rows = split.queries if parts[1].side == "query" else split.database
    if parts[1].side == "database":
        rows = rows[dataset.observed[rows][:, parts[1].views].any(axis=1)]
    queries, items = dataset.labels[split.queries], dataset.labels[rows]
    among_themselves = parts[0] == parts[1]
    if not (queries.any(axis=0) & (items.sum(axis=0) > among_themselves)).any():
        raise InputError(
            f"no query shares a label with any item of the {database} database, so nothing is relevant. "
            f"{_REDRAW}"
        )
    if all(items[:, wanted].any(axis=1).all() for wanted in queries):
        raise InputError(
            f"every item of the {database} database shares a label with every query, so any ranking is "
            f"perfect. Check the labels. {_REDRAW}"
        )
