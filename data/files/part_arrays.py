"""Reading the arrays of each part of a data set, so that row i of every array is the same example."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hashbench.data.files import repeating
from hashbench.data.files.aligning import aligned, with_column_order_of
from hashbench.data.files.array import Array
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.parts import Part
from hashbench.data.files.repeating import Repeated
from hashbench.data.repeats import Repeats

Read = Callable[[Variable, bool], Array]
"""A function that reads an array. Its second argument says whether the array is read as labels."""
Key = str | int
"""A part's array is known by the number of its view, or as `labels`, `observed` or `groups`."""


@dataclass(frozen=True)
class PartArrays:
    views: list[Array]
    labels: Array | None
    observed: Array | None
    groups: Array | None
    has_a_row: np.ndarray
    """Booleans, examples x views, that are false where a view's `rows` names no row for an example."""
    repeats: Repeats | None
    choices: list[Array]
    """The arrays that `rows` names."""

    @property
    def size(self) -> int:
        return len(self.has_a_row)

    def arrays(self) -> list[Array]:
        return [array for array in (*self.views, self.labels, self.observed, self.groups) if array]


def read_parts(parts: dict[str, Part], read: Read, absent_is_missing: bool) -> dict[str, PartArrays]:
    """Read and align the arrays. An array that has `rows` is aligned through those, and then repeated."""
    to_align = []
    repeated = []
    for part in parts.values():
        arrays = {key: read(how, key in ("labels", "groups")) for key, how in part.arrays().items()}
        repeated.append(_repeated_arrays(arrays, read))
        to_align.append(arrays | {key: one.choices for key, one in repeated[-1].items()})
    in_order = aligned([list(arrays.values()) for arrays in to_align], absent_is_missing=absent_is_missing)

    results: list[PartArrays] = []
    for keys, arrays_in_order, own_repeated in zip(to_align, in_order, repeated, strict=True):
        results.append(_part_arrays(dict(zip(keys, arrays_in_order, strict=True)), own_repeated))
        results[-1].views[:] = map(with_column_order_of, results[-1].views, results[0].views)
    return dict(zip(parts, results, strict=True))


def _repeated_arrays(arrays: dict[Key, Array], read: Read) -> dict[Key, Repeated]:
    """Return the arrays that have `rows`. Labels or groups that list each item once get a view's `rows`."""
    repeated = {}
    for key, array in arrays.items():
        if array.how.rows:
            rows = read(array.how.rows, True)
            with_ids = repeating.joined_by_heading(array, rows)
            if with_ids:
                array = read(with_ids, array.is_labels)
            repeated[key] = repeating.repeated(array, rows, array.how.first)
    view = next((one for key, one in repeated.items() if isinstance(key, int)), None)
    if view and view.array.how.rows:
        for name in arrays.keys() & {"labels", "groups"} - repeated.keys():
            if repeating.has_a_row_for_each_item(arrays[name], view):
                rows = read(view.array.how.rows, True)
                repeated[name] = repeating.repeated(arrays[name], rows, view.array.how.first)
    repeating.check_same_order(list(repeated.values()))
    return repeated


def _part_arrays(arrays: dict[Key, Array], repeated: dict[Key, Repeated]) -> PartArrays:
    """`arrays` are aligned. In place of each `repeated` array, they hold the rows that it is to give."""
    views = [key for key in arrays if isinstance(key, int)]
    repeated_views = tuple(t for t in views if t in repeated)
    has_a_row = np.ones((arrays[0].values.shape[0], len(views)), bool)
    for t in repeated_views:
        has_a_row[:, t] = ~np.isnan(arrays[t].values[:, 0])
    repeats = None
    if repeated_views:
        listed = repeated[repeated_views[0]].count
        items = repeating.item_numbers([arrays[t] for t in repeated_views], listed)
        repeats = Repeats(items, repeated_views, listed)

    choices = [arrays[key] for key in repeated]
    arrays = arrays | {key: repeating.expanded(one.array, arrays[key]) for key, one in repeated.items()}
    return PartArrays(
        views=[arrays[t] for t in views],
        labels=arrays.get("labels"),
        observed=arrays.get("observed"),
        groups=arrays.get("groups"),
        has_a_row=has_a_row,
        repeats=repeats,
        choices=choices,
    )
