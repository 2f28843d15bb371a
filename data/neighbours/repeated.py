"""The exact search in a view whose rows are mostly copies. Each distinct row is compared only once."""

import numpy as np
from scipy.sparse import issparse

from hashbench.data.copies import row_hashes
from hashbench.data.neighbours import exact
from hashbench.data.view import Matrix


def search_among_themselves(
    X: Matrix, rows: np.ndarray, k: int, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `exact.search(X, rows, rows, k)` does, for row numbers in rising order."""
    if issparse(X):
        return exact.search(X, rows, rows, k, threads)
    _, firsts, set_of_row = np.unique(row_hashes([X])[rows], return_index=True, return_inverse=True)
    if not k < len(firsts) <= len(rows) / 2:
        return exact.search(X, rows, rows, k, threads)

    # A set holds the places of equal rows. A row's neighbours lie in its own set and the k nearest others.
    sets = np.split(np.argsort(set_of_row, kind="stable"), np.bincount(set_of_row).cumsum()[:-1])
    near_rows, near_distances = exact.search(X, rows[firsts], rows[firsts], k, threads)
    near_sets = set_of_row[np.searchsorted(rows, near_rows)]

    found_rows = np.empty((len(rows), k), np.int32)
    found_distances = np.empty((len(rows), k))
    for number, own in enumerate(sets):
        members = [sets[other][: k + 1] for other in (number, *near_sets[number])]
        places = np.concatenate(members)
        distances = np.repeat([0, *near_distances[number]], list(map(len, members)))
        nearest = np.lexsort((places, distances))[: k + 1]
        # Each row of the set takes those k + 1 without itself, or else without the last.
        is_itself = places[nearest] == own[:, None]
        taken = nearest[np.argsort(is_itself, axis=1, kind="stable")[:, :k]]
        found_rows[own] = rows[places[taken]]
        found_distances[own] = distances[taken]
    return found_rows, found_distances
