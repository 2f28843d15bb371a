"""Curves of precision, each point of which is the expected value over ties, as a metric is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hashbench.evaluation.ties import Ties

CURVES = {
    "pr": "precision@K against recall@K, with K running to the whole database.",
    "topn": "precision@K against K, up to 1,000.",
    "radius": "Precision against recall, with one point for each Hamming radius.",
}
_TOP = (1, 5, 10, 20, 50, *range(100, 1001, 100))


@dataclass(frozen=True)
class Curve:
    """Means over the queries, at each K or radius."""

    at: list[int]
    x: list[float]
    y: list[float]


def positions(curve: str, items: int, bits: int, cuts: Sequence[int]) -> np.ndarray:
    """Where a curve has its points. The `cuts` of the metrics are among them."""
    if curve == "radius":
        return np.arange(bits + 1)
    at = [*_TOP, *cuts]
    if curve == "pr":
        at += [*np.geomspace(1, items, 16).round(), *np.linspace(0, items, 26)[1:].round()]
    return np.unique(np.clip(at, 1, items)).astype(int)


def summed_points(curve: str, ties: Ties, at: np.ndarray) -> np.ndarray:
    """x and y (rows) at each position, summed over the queries."""
    if curve == "radius":
        hits, retrieved = ties.R + ties.r, np.maximum(ties.N + ties.n, 1)
        return np.array([(1 / ties.relevant) @ hits, (hits / retrieved).sum(axis=0)])
    hits = _expected_hits(ties, at)
    x = (1 / ties.relevant) @ hits if curve == "pr" else len(hits) * at
    return np.array([x, hits.sum(axis=0) / at])


def _expected_hits(ties: Ties, at: np.ndarray) -> np.ndarray:
    """The relevant items among each query's first K. Inside a group of ties, they grow linearly with K."""
    # The queries' rankings are laid end to end, so that one interpolation serves them all.
    starts = np.arange(len(ties.n))[:, None] * (ties.size + 1.0)
    ranks = np.hstack([starts, starts + ties.N + ties.n])
    hits = np.hstack([np.zeros_like(starts), ties.R + ties.r])
    return np.interp(starts + at, ranks.ravel(), hits.ravel())
