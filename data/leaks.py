"""Refusing a feature that is no measurement: one that counts the rows, or holds the labels."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.view import Matrix

_SAMPLE, _FEWEST = 2000, 20


def check_columns(
    name: str, headings: Sequence[str], view: Matrix, present: np.ndarray, labels: np.ndarray
) -> None:
    """Files are often sorted by class, so a row's number tells its class too."""
    rows = np.flatnonzero(present)
    labelled = rows[labels[rows].any(axis=1)]
    sample = labelled[:: 1 + len(labelled) // _SAMPLE]
    found = dict.fromkeys(_counters(view, rows), "counts the rows") if len(rows) >= _FEWEST else {}
    if len(sample) >= _FEWEST:
        found |= dict.fromkeys(_copies(view[sample], labels[sample]), "equals the labels")
    if found:
        columns = [headings[place] if headings else str(place + 1) for place in found]
        column, what = columns[0], next(iter(found.values()))
        as_id = f" (or `id: {column}`, to join by it)" if headings and what == "counts the rows" else ""
        raise InputError(
            f"the column {column} of {name} {what}, which would leak into every method. Leave it out with "
            f"`drop: [{', '.join(columns)}]`{as_id} beside this view's `variable` or `path`. If it is a "
            "feature, write `drop: []`."
        )


def _filled(view: Matrix, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The places of the columns that may be over this share nonzero, and those columns as a dense matrix."""
    if not issparse(view):
        return np.arange(view.shape[1]), view
    places = np.flatnonzero(np.bincount(view.indices, minlength=view.shape[1]) > share * view.shape[0])
    return places, view[:, places].toarray()


def _counters(view: Matrix, rows: np.ndarray) -> list[int]:
    """Columns of whole numbers that are all different and nearly consecutive, in any order."""
    places, start = _filled(view[rows[:_FEWEST]], 0.9)
    start = np.sort(start, axis=0)
    found = []
    for place in places[(start == np.round(start)).all(axis=0) & (np.diff(start, axis=0) > 0).all(axis=0)]:
        column = view[:, [place]]
        steps = np.diff(np.sort((column.toarray() if issparse(column) else column)[rows, 0]))
        found += [place] if steps.min() >= 1 and np.median(steps) == 1 else []
    return found


def _copies(view: Matrix, labels: np.ndarray) -> list[int]:
    """A column with a value of its own for each class, or a copy of every label's flags.

    One tag that equals one label is usual, where labels were made from tags.
    """
    weights = np.random.default_rng(0).integers(2**20, size=len(labels)).astype(float)
    of_columns, of_labels = weights @ view, weights @ labels[:, labels.any(axis=0)]
    found = (
        np.flatnonzero(np.isin(of_columns, of_labels)).tolist()
        if np.isin(of_labels, of_columns).all()
        else []
    )
    _, first, kind = np.unique(labels.argmax(axis=1), return_index=True, return_inverse=True)
    if (labels.sum(axis=1) == 1).all() and 2 <= len(first) <= len(labels) / 2:
        places, values = _filled(view, 0.02)
        constant = np.flatnonzero((values == values[first[kind]]).all(axis=0))
        found += [places[j] for j in constant if len(np.unique(values[first, j])) == len(first)]
    return found
