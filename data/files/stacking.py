"""Building one data set from the arrays of its parts, whose rows are stacked one part after the other."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.data.arrays import dataset_from_arrays
from hashbench.data.dataset import Dataset
from hashbench.data.files.aligning import aligned
from hashbench.data.files.array import Array
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.id_checks import ids_of
from hashbench.data.files.leaks import check_columns
from hashbench.data.files.parts import Part
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.grouping import stated_groups
from hashbench.data.sparse import as_dense

Read = Callable[[Variable, bool], Array]
"""A function that reads an array. Its second argument says whether the array is read as labels."""


def dataset_from_parts(
    parts: dict[str, Part], read: Read, zero_is_missing: bool | None, absent_is_missing: bool
) -> Dataset:
    """Read and stack the parts. Their keys are `train`, `database` and `query`, or `all` for no split."""
    # Each part's arrays are in the order of `Part.arrays`: the views, the labels, `observed` and `groups`.
    arrays = aligned([_read_part(part, read) for part in parts.values()], absent_is_missing=absent_is_missing)
    first_part = next(iter(parts.values()))
    view_count = len(first_part.views)

    def of_every_part(place: int) -> list[Array]:
        return [part_arrays[place] for part_arrays in arrays]

    labels = label_matrices(
        *((array.name, array.values) for array in of_every_part(view_count)),
        split=first_part.labels.split,
        unlabelled=first_part.labels.unlabelled,
    )
    role_of_row = np.repeat(list(parts), [len(part_labels) for part_labels in labels])
    masks = list(map(_observed, parts.values(), arrays))
    for part_arrays, mask in zip(arrays, masks, strict=True):
        for t in range(view_count):
            _check_gaps(part_arrays[t], mask[:, t])
    observed = np.vstack(masks)
    groups = _stacked_groups(of_every_part(-1)) if first_part.groups else None
    notes = [note for part_arrays in arrays for array in part_arrays for note in array.notes]
    views = [_stacked_view(of_every_part(t)) for t in range(view_count)]
    ids = next((ids_of(array) for array in arrays[0] if array.has_own_ids), None)
    arrays.clear()  # The stacked views are copies, and may be large.

    named = [(view.name, view.values) for view in views]
    dataset = dataset_from_arrays(named, np.vstack(labels), observed, zero_is_missing)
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
    return replace(
        dataset,
        fixed_queries=role_of_row == "query",
        train_only=(role_of_row == "train") & ("database" in parts),
        facts=facts,
        groups=None if groups is None else dataset.grouped_by(stated_groups(groups)).groups,
    )


def _read_part(part: Part, read: Read) -> list[Array]:
    arrays = []
    for variable in part.arrays():
        as_labels = variable is part.labels or variable is part.groups
        arrays.append(read(variable, as_labels))
    return arrays


def _observed(part: Part, arrays: Sequence[Array]) -> np.ndarray:
    """Return booleans, examples x views, from a part's `observed`. Without it, no view is missing."""
    view_count = len(part.views)
    if not part.observed:
        return np.ones((arrays[0].values.shape[0], view_count), bool)
    mask = arrays[view_count + 1]
    values = as_dense(mask.values)
    if values.shape[1:] != (view_count,) or not np.isin(values, (0, 1)).all():
        raise InputError(
            f"{mask.name} must hold 0 or 1 for each example and each of the {view_count} views. Correct it."
        )
    return values.astype(bool)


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
                f"{view.name}, {view.lines[row]}: {feature} is empty, NaN or infinite. Fill it in, or make "
                "the whole example NaN to mark this view as missing."
            )


def _column_numbers(view: Array) -> list[int]:
    """Return the file's number for each column that has no name, unless the numbers are 1, 2, 3, ..."""
    numbers = [] if view.has_header else list(map(int, view.headings))
    return [] if numbers == list(range(1, len(numbers) + 1)) else numbers


def _stacked_groups(arrays: Sequence[Array]) -> np.ndarray:
    """Stack the names or numbers of the groups of every part."""
    matrices = [as_dense(array.values) for array in arrays]
    matrices = [values.reshape(len(values), -1) for values in matrices]
    forms = {(values.shape[1], values.dtype.kind in "SUO") for values in matrices}
    if len(forms) > 1:
        names = " and ".join(array.name for array in arrays)
        raise InputError(f"{names} give the groups in different forms. Give them all in one form.")
    return np.vstack(matrices)


def _stacked_view(arrays: Sequence[Array]) -> Array:
    """Stack one view's arrays from every part."""
    first, *others = arrays
    if not others:
        return first
    for other in others:
        if first.values.ndim != 2 or other.values.shape[1:] != first.values.shape[1:]:
            raise InputError(
                f"{first.name} has shape {first.values.shape} and {other.name} {other.values.shape}. Give "
                "both the same columns."
            )
    matrices = [array.values for array in arrays]
    if any(map(scipy.sparse.issparse, matrices)):
        values = scipy.sparse.vstack([scipy.sparse.csr_array(matrix) for matrix in matrices])
    else:
        values = np.vstack(matrices)
    other_names = ", ".join(other.name.partition(" in ")[0] for other in others)
    return replace(first, name=f"{first.name} (followed by {other_names})", values=values)
