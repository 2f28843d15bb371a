"""Finding the rows that are copies of one item, such as an image that stands once for each caption.

Rows can also be equal for other reasons: two photographs have the same tags, a view has only a few possible
values, or one placeholder stands for every absent image. Those rows are not copies.

Each function gives the sets that it finds as groups (see `groups.py`), numbered by their first rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csr_array, issparse
from scipy.sparse.csgraph import connected_components

from hashbench.data.features import holds_tags, zero_rows
from hashbench.data.groups import first_rows, group_sizes
from hashbench.data.view import Matrix, blocks

MAX_SHARE = 0.05
"""No item has more than this share of all rows as its copies, unless it has at most `USUAL_COPIES`."""
USUAL_COPIES = 5
MAX_COPIES_UNCHECKED = 20
"""Above this many equal rows, the labels must show that the rows are one item."""
MAX_SHARE_UNCHECKED = 0.0025
"""In a large data set, a few sets of up to this share of the rows need no such check."""
NEARLY_ALL = 0.9
MAX_CHANCE_SHARE = 0.01
"""A view's equal rows are copies only if chance explains less than this share of them."""
MIN_REGULAR_SETS = 30
"""With fewer sets of equal rows than this, chance could give most of them one size."""
MAX_MEAN_TAGS = 24
"""A 0/1 view with more ones in a row holds binary features. Two items may share their tags, but not those."""
SAMPLE_ROWS = 500


def row_hashes(views: Sequence[Matrix]) -> np.ndarray:
    """A number for each row, which is the same for rows that are equal in all of these views.

    It is the sum, with wrap-around, of the features' bits times a random number for each column.
    """
    rng = np.random.default_rng(0)
    hashes = np.zeros(views[0].shape[0], np.uint64)
    for view in views:
        factors = rng.integers(2**63, size=view.shape[1], dtype=np.uint64)
        if issparse(view):
            bits = csr_array((view.data.view(np.uint32), view.indices, view.indptr), view.shape)
            hashes += bits @ factors
        else:
            for rows in blocks(len(view), 256):
                hashes[rows] += view[rows].view(np.uint32) @ factors
    return hashes


def copies_in_view(view: Matrix, labels: np.ndarray) -> np.ndarray:
    """The sets of rows that are copies in one view. A missing view has a row of zeros, and is no copy."""
    rows = np.flatnonzero(~zero_rows(view))
    copies = _copies([view], rows, labels)
    # People give the same tags to different photographs. A file that repeats its rows does so throughout.
    if _holds_few_tags(view, len(rows)) and not is_mostly_repeated(copies):
        return np.arange(len(labels))
    return copies


def _holds_few_tags(view: Matrix, present_rows: int) -> bool:
    return holds_tags(view) and view.sum(dtype=np.float64) <= MAX_MEAN_TAGS * present_rows


def copies_in_all_views(views: Sequence[Matrix], observed: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The sets of complete rows that are equal in every view, even where each view alone is only tags."""
    return _copies(views, np.flatnonzero(observed.all(axis=1)), labels)


def is_mostly_repeated(copies: np.ndarray) -> bool:
    return bool(np.mean(group_sizes(copies) > 1) > 0.5)


def largest_plausible_group(rows: int) -> float:
    """The most copies that one item is believed to have, in a data set of this many rows."""
    return max(USUAL_COPIES, MAX_SHARE * rows)


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest groups that keep together both the `first` sets and the `second` ones."""
    size = len(first)
    rows = np.tile(np.arange(size), 2)
    linked_rows = np.concatenate([first, second])
    links = coo_array((np.ones(2 * size, bool), (rows, linked_rows)), shape=(size, size))
    _, components = connected_components(links, directed=False)
    return first_rows(components)


def _copies(views: Sequence[Matrix], rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The sets among these `rows` that are equal in the views, and that nothing else explains."""
    alone = np.arange(len(labels))
    equal = alone.copy()
    equal[rows] = rows[first_rows(row_hashes(views)[rows])]
    distinct = rows[equal[rows] == rows]
    repeats = len(rows) - len(distinct)
    if not repeats:
        return alone
    sizes = group_sizes(equal)
    could_be_chance = _pairs_equal_by_chance(views, distinct) > MAX_CHANCE_SHARE * repeats
    if could_be_chance and not _repeat_regularly(sizes[distinct]):
        return alone

    is_copy = sizes <= largest_plausible_group(len(labels))
    is_large = is_copy & (sizes > MAX_COPIES_UNCHECKED)
    if is_large.mean() < 1 - NEARLY_ALL:
        is_large &= sizes > MAX_SHARE_UNCHECKED * len(labels)
    if is_large.any():
        is_copy &= ~is_large | _are_part_of_one_class(equal, labels)
    return np.where(is_copy, equal, alone)


def _repeat_regularly(set_sizes: np.ndarray) -> bool:
    """Return whether most distinct rows stand the same few times, as images do that have five captions each.

    Rows that are equal by chance form sets of many different sizes.
    """
    counts = np.bincount(set_sizes)
    usual_size = int(counts.argmax())
    is_usual_for_most = counts[usual_size] >= max(MIN_REGULAR_SETS, len(set_sizes) / 2)
    return bool(is_usual_for_most and 2 <= usual_size <= MAX_COPIES_UNCHECKED)


def _pairs_equal_by_chance(views: Sequence[Matrix], rows: np.ndarray) -> float:
    """How many pairs of these rows would be equal if each column's values were shuffled on their own."""
    sample = rows[:: 1 + len(rows) // SAMPLE_ROWS]
    expected = len(rows) ** 2 / 2
    for view in views:
        values = coo_array(view[sample])
        # Two rows agree in a column if both have the same value there, or if both have a zero.
        column_and_value = values.col.astype(np.int64) * 2**32 + values.data.view(np.uint32)
        kinds, counts = np.unique(column_and_value, return_counts=True)
        same_value = np.bincount(kinds // 2**32, (counts / len(sample)) ** 2, view.shape[1])
        both_zero = (1 - np.bincount(values.col, minlength=view.shape[1]) / len(sample)) ** 2
        expected *= np.prod(same_value + both_zero)
    return float(expected)


def _are_part_of_one_class(equal: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, whether its set of equal rows nearly all have one label, which other rows have too.

    A placeholder stands in rows of many classes. A vector that describes a class stands in all of its rows.
    """
    size = len(equal)
    members = csr_array((np.ones(size), (equal, np.arange(size))), shape=(size, size))
    counts = coo_array(members @ csr_array(labels))
    fills_the_set = counts.data >= NEARLY_ALL * np.bincount(equal)[counts.row]
    fills_the_class = counts.data >= NEARLY_ALL * labels.sum(axis=0)[counts.col]
    return np.isin(equal, counts.row[fills_the_set & ~fills_the_class])
