"""A data set's groups: those that its config states, or else those that its copies form."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.copies import (
    copies_in_all_views,
    is_mostly_repeated,
    joined,
    largest_plausible_group,
    row_hashes,
)
from hashbench.data.dataset import Dataset
from hashbench.data.groups import first_rows, group_sizes
from hashbench.data.labels import NO_LABEL


def with_copies_grouped(dataset: Dataset, modalities: Sequence[str]) -> Dataset:
    """The data set in which rows that are copies in any view form a group.

    Copies in several views can form chains: two images share a caption, the second shares another caption
    with a third, and so on. A view whose copies would make a huge group in this way is left out.
    """
    groups = copies_in_all_views(dataset.views, dataset.observed, dataset.labels)
    groups = dataset.grouped_by(groups).group_numbers
    # Sizes are counted in items, so that an image does not count once for each of its captions.
    items = dataset.one_for_each_item(np.arange(len(dataset)))
    caveats = []
    # The view that repeats the most rows in the smallest sets is the likeliest to hold the items.
    by_view = sorted(zip(modalities, dataset.copies, strict=True), key=lambda pair: _priority(pair[1][items]))
    for name, copies in by_view:
        linked = joined(groups, copies)
        largest = group_sizes(linked[items]).max()
        if largest <= largest_plausible_group(len(items)):
            groups = linked
        elif is_mostly_repeated(copies[items]) and not dataset.has_fixed_split:
            raise InputError(
                "hashbench keeps copies of an example on the same side of each split, and cannot do so "
                f"here. Most rows of {name} have a copy, and together with the copies in other modalities "
                f"they link {largest:,} of the {len(items):,} rows into one group. Use `groups` to say "
                "which rows must stay together, for example by naming one modality. To split row by row, "
                "write `groups: false`."
            )
        else:
            caveats.append(
                f"examples that are identical only in modality {name} may fall on both sides of the split"
            )
    return replace(dataset.grouped_by(groups), facts=dataset.facts.adding(caveats=caveats))


def _priority(copies: np.ndarray) -> tuple[bool, int]:
    return not is_mostly_repeated(copies), int(group_sizes(copies).max())


def equal_in_view(dataset: Dataset, view: int) -> np.ndarray:
    """The groups of rows that are equal in one view, however large. A row that lacks it stands alone."""
    equal = first_rows(row_hashes([dataset.views[view]]))
    present = np.flatnonzero(dataset.observed[:, view])
    groups = len(dataset) + np.arange(len(dataset))
    groups[present] = equal[present]
    return groups


def stated_groups(values: np.ndarray) -> np.ndarray:
    """Group numbers from a column of names or numbers, or from a matrix whose equal rows belong together.

    A row with no value, such as NaN or an empty name, stands alone.
    """
    values = values.reshape(len(values), -1)
    if values.dtype.kind in "SUO":
        values = np.char.strip(values.astype(str))
        is_blank = np.isin(np.char.lower(values), NO_LABEL).all(axis=1)
    else:
        is_blank = np.isnan(values).all(axis=1)
    _, groups = np.unique(values, axis=0, return_inverse=True)
    return np.where(is_blank, len(values) + np.arange(len(values)), groups)
