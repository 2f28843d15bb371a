"""Refusing a feature that would leak the labels, because it counts the rows or equals the labels."""

import re

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset
from hashbench.data.files.array import Array
from hashbench.data.sparse import as_dense
from hashbench.data.view import Matrix, sample_rows

SAMPLE_ROWS = 2000
MIN_ROWS = 20
_COUNTS_ROWS = "counts the rows"
_EQUALS_LABELS = "equals the labels"
_NAMED_AS_LABELS = "seems to hold labels"


def check_columns(array: Array, dataset: Dataset, view: int) -> None:
    """Check one view of a data set, which was read as `array`.

    Files are often sorted by class, so a row's number tells its class too. Only `allow` and `drop: []` waive
    the check.
    """
    if array.how.drop == []:
        return
    matrix = dataset.views[view]
    # Copies agree in every column and in their labels, which is no sign that a column holds the labels.
    is_original = dataset.copies[view] == np.arange(len(dataset))
    rows = np.flatnonzero(dataset.observed[:, view] & is_original)
    labelled = rows[dataset.labelled[rows]]
    sample = sample_rows(labelled, SAMPLE_ROWS)

    faults: dict[int, str] = {}
    if len(rows) >= MIN_ROWS:
        faults |= dict.fromkeys(_counters(matrix, rows), _COUNTS_ROWS)
    if len(sample) >= MIN_ROWS:
        faults |= dict.fromkeys(_label_columns(matrix[sample], dataset.labels[sample]), _EQUALS_LABELS)
    headings = list(array.headings) or [str(place + 1) for place in range(matrix.shape[1])]
    if not dataset.has_labels:
        faults |= {place: _NAMED_AS_LABELS for place, name in enumerate(headings) if _is_labels_heading(name)}
    allowed = {str(column).casefold() for column in array.how.allow or []}
    found = {headings[place]: fault for place, fault in faults.items()}
    found = {heading: fault for heading, fault in found.items() if heading.casefold() not in allowed}
    if found:
        raise InputError(_refusal(array, found, is_whole_view=len(found) == matrix.shape[1]))


def _is_labels_heading(heading: str) -> bool:
    return bool(re.fullmatch(r"(?i)(label|class|category|target)([_ ]?id)?", heading))


def _refusal(array: Array, faults: dict[str, str], is_whole_view: bool) -> str:
    """Return the message that refuses an array. `faults` says what is wrong with each column, by heading."""
    beside = "beside this view's `variable` or `path`"
    if is_whole_view and len(faults) > 1:
        return (
            f"{array.name} is the same for all the rows of a class, so these features would give the labels "
            "away to every method. Check that you named the right variable. To use the features anyway, "
            f"write `drop: []` {beside}. If the equal rows are copies of one item, also name this modality "
            "under `groups`, which keeps the copies on one side of each split."
        )
    column, fault = next(iter(faults.items()))
    dropped = ", ".join([*map(str, array.how.drop or []), *faults])
    as_id = (
        f" (or `id: {column}`, to use the column as ids)"
        if array.has_header and fault == _COUNTS_ROWS
        else ""
    )
    as_labels = (
        " To use the column as the labels, also name it with `labels`." if fault == _NAMED_AS_LABELS else ""
    )
    return (
        f"the column {column} of {array.name} {fault}, so it could give the right answers away to every "
        f"method. Leave the column out with `drop: [{dropped}]`{as_id} {beside}.{as_labels} If the column is "
        f"a real feature, write `allow: [{', '.join(faults)}]`."
    )


def _filled_columns(view: Matrix, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the places and the dense values of the columns that may have over this share of nonzeros."""
    if not issparse(view):
        return np.arange(view.shape[1]), view
    places = np.flatnonzero(np.bincount(view.indices, minlength=view.shape[1]) > share * view.shape[0])
    return places, view[:, places].toarray()


def _counters(view: Matrix, rows: np.ndarray) -> list[int]:
    """Return the columns of whole numbers that are all different and nearly consecutive, in any order."""
    # The first few rows rule out nearly every column, so only the others are read in full.
    places, first_values = _filled_columns(view[rows[:MIN_ROWS]], 0.9)
    first_values = np.sort(first_values, axis=0)
    are_whole = (first_values == np.round(first_values)).all(axis=0)
    are_distinct = (np.diff(first_values, axis=0) > 0).all(axis=0)
    found = []
    for place in places[are_whole & are_distinct]:
        column = as_dense(view[:, [place]])[rows, 0]
        steps = np.diff(np.sort(column))
        if steps.min() >= 1 and np.median(steps) == 1:
            found.append(place)
    return found


def _label_columns(view: Matrix, labels: np.ndarray) -> list[int]:
    """Return the columns that give the labels away: a column of classes, or a copy of every label's flags.

    A single tag that equals a label is not refused. That is usual where the labels were made from tags.
    """
    return [*_flag_columns(view, labels), *_class_columns(view, labels)]


def _flag_columns(view: Matrix, labels: np.ndarray) -> list[int]:
    """Return the columns that equal a label's flags, if every label has such a column."""
    # Two columns are equal if they have the same product with a random vector.
    weights = np.random.default_rng(0).integers(2**20, size=len(labels)).astype(float)
    of_columns = weights @ view
    of_labels = weights @ labels[:, labels.any(axis=0)]
    if not np.isin(of_labels, of_columns).all():
        return []
    return np.flatnonzero(np.isin(of_columns, of_labels)).tolist()


def _class_columns(view: Matrix, labels: np.ndarray) -> list[int]:
    """Return the columns that are constant within each class, and differ between any two classes."""
    _, first_rows, class_of_row = np.unique(labels.argmax(axis=1), return_index=True, return_inverse=True)
    has_one_label_each = (labels.sum(axis=1) == 1).all()
    # Where most classes have one row, any column is constant within them.
    if not (has_one_label_each and 2 <= len(first_rows) <= len(labels) / 2):
        return []
    places, values = _filled_columns(view, 0.02)
    constant = np.flatnonzero((values == values[first_rows[class_of_row]]).all(axis=0))
    return [places[j] for j in constant if len(np.unique(values[first_rows, j])) == len(first_rows)]
