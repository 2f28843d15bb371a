"""Drawing rows by group. A group is a set of rows that must stay on one side of every split.

Groups are given as one number for each row, and rows with the same number belong together. Where every row
has a number of its own, these functions give what a plain random permutation of the rows would.
"""

import numpy as np


def random_turns(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Put the groups in a random order, and give each row its group's position in that order, from 0."""
    row_positions = np.argsort(rng.permutation(len(groups)))
    _, firsts, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    # A group goes by its first row alone, so that a large group is no likelier to come early.
    order = np.argsort(row_positions[firsts])
    return np.argsort(order)[group_of_row]


def in_first_groups(turns: np.ndarray, count: int) -> np.ndarray:
    """Whether each row is in one of the first groups, which together have about `count` rows.

    The group that crosses the count is taken if at least half of it fits, or if it is the very first.
    """
    sizes = np.bincount(turns)
    middles = sizes.cumsum() - sizes / 2
    taken = int(np.count_nonzero(middles <= count))
    if count > 0:
        taken = max(taken, 1)
    return np.asarray(turns < taken)


def draw_rows(groups: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Whether each row is among about `count` rows that are drawn in whole groups."""
    return in_first_groups(random_turns(groups, rng), count)


def group_sizes(groups: np.ndarray) -> np.ndarray:
    """For each row, the number of rows in its group."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.asarray(sizes[group_of_row])


def first_rows(groups: np.ndarray) -> np.ndarray:
    """For each row, the first row of its group. Two numberings of the same groups give the same result."""
    _, firsts, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(firsts[group_of_row])


def is_first(groups: np.ndarray) -> np.ndarray:
    """For each row, whether it is the first of its group."""
    return np.asarray(first_rows(groups) == np.arange(len(groups)))
