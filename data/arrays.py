"""A user's matrices as a data set. A config's files and the arguments of `fit` are both prepared here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hashbench.data.dataset import Dataset, Facts, assemble
from hashbench.data.features import offset_of, shifted, zero_rows, zeros_mean_missing


def dataset_from_arrays(
    views: Sequence[tuple[str, Any]], labels: np.ndarray, observed: np.ndarray, zero_is_missing: bool | None
) -> Dataset:
    """Check the matrices, find their missing views, and put them in the storage that suits them.

    Args:
        views: Each view's name, for messages, and its matrix. The matrices may be altered.
        labels: Booleans, examples x labels.
        observed: Booleans, examples x views, that are false where the user says that a view is missing.
        zero_is_missing: Whether a row of zeros is a missing view. With None, the view's other rows decide.
    """
    observed = observed.copy()
    offsets = []
    shifted_views = []
    for t, (name, matrix) in enumerate(views):
        offset = offset_of(matrix, observed[:, t])
        if offset and zero_is_missing is not False:  # Once it is shifted, a row of zeros looks like data.
            observed[:, t] &= np.asarray(matrix).any(axis=1)
        offsets.append(offset)
        shifted_views.append((name, shifted(matrix, offset)))
    dataset = assemble(shifted_views, labels, facts=Facts(offsets=offsets), observed=observed)
    return _with_zero_rows_settled(dataset, zero_is_missing)


def _with_zero_rows_settled(dataset: Dataset, zero_is_missing: bool | None) -> Dataset:
    observed = dataset.observed.copy()
    caveats = []
    for t, view in enumerate(dataset.views):
        is_zero = zero_rows(view) & observed[:, t]
        count = int(is_zero.sum())
        if dataset.facts.offsets[t] or not count:
            continue
        are_missing = zero_is_missing
        if are_missing is None:
            are_missing = zeros_mean_missing(view, observed[:, t], is_zero)
        if are_missing:
            observed[is_zero, t] = False
        else:
            caveats.append(
                f"all-zero features in modality {t + 1} are treated as observed in {count:,} of the examples"
            )
    return replace(dataset, observed=observed, facts=dataset.facts.adding(caveats=caveats))
