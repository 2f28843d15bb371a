"""Building one data set from the arrays of its parts, whose rows are stacked one part after the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.data.arrays import dataset_from_arrays
from hashbench.data.dataset import Dataset, no_labels
from hashbench.data.files.array import Array
from hashbench.data.files.id_checks import ids_of
from hashbench.data.files.leaks import check_columns
from hashbench.data.files.part_arrays import PartArrays
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.grouping import stated_groups
from hashbench.data.repeats import Repeats, shared_within_items
from hashbench.data.sparse import as_dense


def dataset_from_parts(parts: dict[str, PartArrays], zero_is_missing: bool | None) -> Dataset:
    """Stack the parts. Their keys are `train`, `database` and `query`, or `all` for no split.

    `parts` is emptied, because the stacked views are copies, and may be large.
    """
    role_of_row = np.repeat(list(parts), [part.size for part in parts.values()])
    has_separate_train = "train" in parts and "database" in parts
    labels = _stacked_labels(list(parts.values()))
    observed = np.vstack([_observed(part) for part in parts.values()])
    groups = _stacked_groups([part.groups for part in parts.values() if part.groups])
    repeats = _stacked_repeats(list(parts.values()))
    notes = [note for part in parts.values() for array in part.arrays() for note in array.notes]
    views = list(map(_stacked_view, zip(*(part.views for part in parts.values()), strict=True)))
    ids = next((ids_of(array) for array in next(iter(parts.values())).arrays() if array.has_own_ids), None)
    parts.clear()

    if repeats:
        labels = shared_within_items(labels, repeats.items)
    named = [(view.name, view.values) for view in views]
    dataset = replace(dataset_from_arrays(named, labels, observed, zero_is_missing), repeats=repeats)
    for t, view in enumerate(views):
        check_columns(view, dataset, t)
    headings = [view.column_names for view in views]
    numbers = [_column_numbers(view) for view in views]
    facts = replace(
        dataset.facts,
        notes=notes,
        ids_digest=digest(list(ids)) if ids else "",
        headings=headings if any(headings) else [],
        column_numbers=numbers if any(numbers) else [],
    )
    dataset = replace(
        dataset,
        fixed_queries=role_of_row == "query",
        train_only=(role_of_row == "train") & has_separate_train,
        facts=facts,
    )
    return dataset.grouped_by(dataset.group_numbers if groups is None else stated_groups(groups))


def _stacked_labels(parts: Sequence[PartArrays]) -> np.ndarray:
    arrays = [part.labels for part in parts if part.labels]
    if not arrays:
        return no_labels(sum(part.size for part in parts))
    how = arrays[0].how
    named = [(array.name, array.values) for array in arrays]
    return np.vstack(label_matrices(*named, split=how.split, unlabelled=how.unlabelled))


def _stacked_repeats(parts: Sequence[PartArrays]) -> Repeats | None:
    """Number the items of each part after those of the part before it."""
    stated = [part.repeats for part in parts if part.repeats]
    if not stated:
        return None
    if len({repeats.views for repeats in stated}) > 1:
        raise InputError(
            "the `parts` have `rows` on different views. Give the option `rows` to the same views in every "
            "part."
        )
    items = []
    start = 0
    listed = 0
    for part in parts:
        items.append(start + (part.repeats.items if part.repeats else np.arange(part.size)))
        listed = start + (part.repeats.listed if part.repeats else part.size)
        start = max(listed, items[-1].max() + 1)
    return replace(stated[0], items=np.concatenate(items), listed=int(listed))


def _observed(part: PartArrays) -> np.ndarray:
    """Return booleans, examples x views, that are false where the files say that a view is missing."""
    observed = part.has_a_row.copy()
    if part.observed:
        values = as_dense(part.observed.values)
        if values.shape != observed.shape or not np.isin(values, (0, 1)).all():
            raise InputError(
                f"{part.observed.name} must hold 0 or 1 for each example and each of the {len(part.views)} "
                "views, with 0 where the example lacks that view. Correct the array, or remove `observed`."
            )
        observed &= values.astype(bool)
    for t, view in enumerate(part.views):
        _check_gaps(view, observed[:, t])
    return observed


def _check_gaps(view: Array, observed: np.ndarray) -> None:
    """Refuse a table in which an example has some of its values and lacks others, and name the cell."""
    if not view.lines:
        return
    with np.errstate(over="ignore", invalid="ignore"):
        suspects = np.flatnonzero(observed & ~np.isfinite(view.values.sum(axis=1)))
    for row in suspects.tolist():
        is_bad = ~np.isfinite(view.values[row])
        if is_bad.any() and not np.isnan(view.values[row]).all():
            place = int(is_bad.argmax())
            feature = (
                f"the feature {view.headings[place]}" if view.headings else f"number {place + 1} of the list"
            )
            raise InputError(
                f"{view.name}, {view.lines[row]}: {feature} is empty, NaN or infinite. Fill in the value. "
                "If the example lacks this modality, make all of its values NaN."
            )


def _column_numbers(view: Array) -> list[int]:
    """Return the file's number for each column that has no name, unless the numbers are 1, 2, 3, ..."""
    numbers = [] if view.has_header else list(map(int, view.headings))
    return [] if numbers == list(range(1, len(numbers) + 1)) else numbers


def _stacked_groups(arrays: Sequence[Array]) -> np.ndarray | None:
    """Stack the names or numbers of the groups of every part, if the parts have any."""
    if not arrays:
        return None
    matrices = [as_dense(array.values) for array in arrays]
    matrices = [values.reshape(len(values), -1) for values in matrices]
    forms = {(values.shape[1], values.dtype.kind in "SUO") for values in matrices}
    if len(forms) > 1:
        names = " and ".join(array.name for array in arrays)
        raise InputError(
            f"{names} give the groups in different forms. Use names in every part or numbers in every part, "
            "with the same number of columns."
        )
    return np.vstack(matrices)


def _stacked_view(arrays: Sequence[Array]) -> Array:
    """Stack one view's arrays from every part."""
    first, *others = arrays
    if not others:
        return first
    for other in others:
        if first.values.ndim != 2 or other.values.shape[1:] != first.values.shape[1:]:
            raise InputError(
                f"{first.name} has shape {first.values.shape}, but {other.name} has shape "
                f"{other.values.shape}. Both hold the same modality, so give both the same columns."
            )
    matrices = [array.values for array in arrays]
    if any(map(scipy.sparse.issparse, matrices)):
        values = scipy.sparse.vstack([scipy.sparse.csr_array(matrix) for matrix in matrices])
    else:
        values = np.vstack(matrices)
    other_names = ", ".join(other.name.partition(" in ")[0] for other in others)
    return replace(first, name=f"{first.name} (followed by {other_names})", values=values)
