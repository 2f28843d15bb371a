"""SM2H's probabilistic hypergraph (Eqs. 1, 2 and 5 of its paper).

This is a reconstruction. The docstring of hashing/sm2h.py says which parts are the paper's.

There is one vertex for each observed view of an example. The vertices of view 0 come first, then the vertices
of view 1, and so on. A homogeneous hyperedge joins vertices of one view, and a heterogeneous hyperedge joins
vertices of different views.
"""

import numpy as np
from scipy.sparse import block_diag, csr_array, diags_array, hstack

from hashbench.data.sparse import compact, product
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.numerics.graphs import edges, gaussian

_DISTANCE_SAMPLE = 1000


class Hypergraph:
    """Eq. 5: the Laplacian L = I - Dv^-1/2 H W De^-1 H' Dv^-1/2, held as I - F F' with a sparse F."""

    def __init__(self, H: csr_array, weights: np.ndarray):
        """`H` is the incidence matrix, vertices x hyperedges."""
        vertex_degrees = H @ weights
        edge_degrees = H.sum(axis=0)
        edge_scales = np.sqrt(weights / np.where(edge_degrees > 0, edge_degrees, 1))
        self._F = compact(diags_array(vertex_degrees**-0.5) @ H @ diags_array(edge_scales))
        self._Ft = compact(self._F.T)

    def smooth(self, A: np.ndarray) -> np.ndarray:
        """Compute (I - L) A."""
        return product(self._F, product(self._Ft, A))


def hypergraph(train: TrainingSet, k: int, weight: float, by_labels: bool) -> Hypergraph:
    """Build the hypergraph, whose incidence matrix is the paper's Table I.

    Every heterogeneous hyperedge has the same `weight`.
    """
    homogeneous, weights = train.shared(homogeneous_edges, k)
    heterogeneous = _label_edges(train) if by_labels else _pair_edges(train)
    H = hstack([homogeneous, heterogeneous], format="csr")
    return Hypergraph(H, np.concatenate([weights, np.full(heterogeneous.shape[1], weight)]))


def homogeneous_edges(train: TrainingSet, k: int) -> tuple[csr_array, np.ndarray]:
    """Make a hyperedge of each vertex and its k neighbours. Returns the incidence matrix and the weights.

    A member's incidence is exp(-distance / mean distance) (Eq. 1). A hyperedge's weight is the sum of its
    members' incidences (Eq. 2).
    """
    parts = []
    for view, X in enumerate(train.views):
        nearest, distances = train.neighbours(view, k)
        members = np.column_stack([np.arange(len(X)), nearest])
        incidence = gaussian(np.column_stack([np.zeros(len(X)), distances]), _mean_distance(X))
        parts.append(edges(members, incidence, len(X)).T)
    H = csr_array(block_diag(parts))
    return H, H.sum(axis=0)


def _mean_distance(X: View) -> np.ndarray:
    """Compute the mean distance between two rows. Of many rows, an evenly spaced sample is used."""
    sample = np.asarray(X[:: 1 + (len(X) - 1) // _DISTANCE_SAMPLE], np.float64)
    norms = (sample**2).sum(axis=1)
    squared = sample @ sample.T
    squared *= -2
    squared += norms
    squared += norms[:, None]
    np.fill_diagonal(squared, 0)
    distances = np.sqrt(np.maximum(squared, 0, out=squared), out=squared)
    return distances.sum() / (len(sample) * (len(sample) - 1))


def _pair_edges(train: TrainingSet) -> csr_array:
    """Make a hyperedge that joins the views of each example that has two or more."""
    example_of_vertex = np.concatenate([np.arange(train.size)[rows] for rows in train.rows])
    H = edges(example_of_vertex[:, None], np.ones((len(example_of_vertex), 1)), train.size)
    return H[:, np.flatnonzero(train.observed.sum(axis=1) > 1)]


def _label_edges(train: TrainingSet) -> csr_array:
    """Make a hyperedge for each label, which joins the vertices of all views that carry the label."""
    assert train.labels is not None
    return csr_array(np.vstack([train.labels[rows] for rows in train.rows]), dtype=np.float64)
