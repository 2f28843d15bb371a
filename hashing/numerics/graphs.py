"""Neighbour graphs over the training examples."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from hashbench.data.sparse import compact
from hashbench.data.training import TrainingSet


def edges(columns: np.ndarray, weights: np.ndarray, width: int) -> csr_array:
    """Build the sparse matrix whose row i holds `weights[i]` at `columns[i]`."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(columns), width))


def gaussian(squared: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Compute exp(-squared / scale). Identical items get 1, even where the scale is 0."""
    with np.errstate(over="ignore"):
        return np.exp(-squared / np.maximum(scale, np.finfo(np.float64).tiny))


def view_graph(train: TrainingSet, view: int, k: int) -> csr_array:
    """Build the symmetrised k-nearest-neighbour graph of one view's rows.

    An edge weighs exp(-d_ij^2 / (s_i s_j)), where s_i is the distance from i to its k-th neighbour.
    """
    nearest, distances = train.neighbours(view, k)
    s = distances[:, -1]
    weights = gaussian(distances**2, s[:, None] * s[nearest])
    S = edges(nearest, weights, len(nearest))
    return S.maximum(S.T)


def affinity(train: TrainingSet, k: int) -> csr_array:
    """Add up the views' graphs, in one matrix of examples x examples."""
    total = csr_array((train.size, train.size))
    for view, rows in enumerate(train.rows):
        S = view_graph(train, view, k).tocoo()
        examples = np.arange(train.size, dtype=np.int32)[rows]
        total += csr_array((S.data, (examples[S.row], examples[S.col])), shape=total.shape)
    return total


def laplacian(train: TrainingSet, k: int) -> csr_array:
    """Build L = D - S, such that tr(V' L V) is the sum over the views of tr(V_t' L_t V_t)."""
    S = affinity(train, k)
    return compact(diags_array(S.sum(axis=1)) - S)
