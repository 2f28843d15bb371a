"""Curves of precision. Like a metric, each point is the expected value over all orders of tied items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hashbench.evaluation.ties import Ties

CURVES = {
    "pr": "This curve plots precision@K against recall@K, as K grows to the size of the database.",
    "topn": "This curve plots precision@K against K, for K up to 1,000.",
    "radius": "This curve plots precision against recall at each Hamming radius, so it needs binary codes.",
}
_USUAL_CUTS = (1, 5, 10, 20, 50, *range(100, 1001, 100))


@dataclass(frozen=True)
class Curve:
    """A curve's points (x, y), averaged over the queries. `at` holds the K or the radius of each point."""

    at: list[int]
    x: list[float]
    y: list[float]


def positions(curve: str, items: int, bits: int, cuts: Sequence[int]) -> np.ndarray:
    """Return the values of K, or the radii, at which a curve has its points.

    `cuts` are the values of K that the metrics use. A curve over K has a point at each of them.
    """
    if curve == "radius":
        return np.arange(bits + 1)
    at = [*_USUAL_CUTS, *cuts]
    if curve == "pr":
        at.extend(np.geomspace(1, items, 16).round())
        at.extend(np.linspace(0, items, 26)[1:].round())
    return np.unique(np.clip(at, 1, items)).astype(int)


def summed_points(curve: str, ties: Ties, at: np.ndarray) -> np.ndarray:
    """Return two rows, x and y, with a column for each position in `at`. Each is a sum over the queries."""
    if curve == "radius":
        hits = ties.R + ties.r
        retrieved = np.maximum(ties.N + ties.n, 1)
        recall = (1 / ties.relevant) @ hits
        precision = (hits / retrieved).sum(axis=0)
        return np.array([recall, precision])
    hits = _expected_hits(ties, at)
    precision = hits.sum(axis=0) / at
    if curve == "pr":
        recall = (1 / ties.relevant) @ hits
        return np.array([recall, precision])
    return np.array([len(hits) * at, precision])


def _expected_hits(ties: Ties, at: np.ndarray) -> np.ndarray:
    """Return the expected number of relevant items among each query's first K items, for each K in `at`.

    Inside a group of tied items, that number grows linearly with K.
    """
    # The queries' rankings are laid end to end, so that one interpolation serves them all.
    starts = np.arange(len(ties.n))[:, None] * (ties.size + 1.0)
    ranks = np.hstack([starts, starts + ties.N + ties.n])
    hits = np.hstack([np.zeros_like(starts), ties.R + ties.r])
    return np.interp(starts + at, ranks.ravel(), hits.ravel())
