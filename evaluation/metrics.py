"""Retrieval metrics, each the expected value over all orders within ties.

A group has n items, r of them relevant; N items, R of them relevant, come before it.
See McSherry and Najork (ECIR 2008) and He et al. (CVPR 2018).
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import digamma, gammaln

from hashbench.core.errors import InputError, suggest
from hashbench.data.view import blocks
from hashbench.evaluation.ties import Ties


def _share_within(ties: Ties, k: float) -> np.ndarray:
    """The probability that an item of each group is among the first k."""
    return np.clip((k - ties.N) / np.maximum(ties.n, 1), 0, 1)


def precision(ties: Ties, k: int) -> np.ndarray:
    """The share of the first K items that are relevant."""
    return (ties.r * _share_within(ties, k)).sum(axis=1) / k


def recall(ties: Ties, k: int) -> np.ndarray:
    """The share of the relevant items that are among the first K."""
    return (ties.r * _share_within(ties, k)).sum(axis=1) / ties.relevant


def percentage(ties: Ties, fraction: float) -> np.ndarray:
    """The share of queries whose own partner ranks in the first fraction T (database: heldout)."""
    return np.take_along_axis(_share_within(ties, fraction * ties.size), ties.partner[:, None], 1)[:, 0]


@lru_cache(maxsize=4)
def _tables(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Harmonic numbers (up to a constant) and log factorials of 0..size."""
    return digamma(np.arange(size + 1) + 1.0), gammaln(np.arange(size + 1) + 1.0)


def _precision_sum(n: np.ndarray, r: np.ndarray, N: np.ndarray, R: np.ndarray, size: int) -> np.ndarray:
    """The expected sum of the precisions at a group's relevant items:

    (r / n) sum_{j=1..n} [R + 1 + (j - 1) s] / (N + j), with s = (r - 1) / (n - 1).
    """
    H, _ = _tables(size)
    s = np.where(n > 1, (r - 1) / np.maximum(n - 1, 1), 0)
    return r / np.maximum(n, 1) * (n * s + (R + 1 - s * (N + 1)) * (H[N + n] - H[N]))


def average_precision(ties: Ties) -> np.ndarray:
    """Mean average precision over the whole ranking."""
    total = _precision_sum(ties.n, ties.r, ties.N, ties.R, ties.size).sum(axis=1)
    return total / ties.relevant


def average_precision_at(ties: Ties, k: int) -> np.ndarray:
    """Mean average precision over the first K items, divided by the hits among them."""
    size = ties.size
    last_rank = np.minimum(k, ties.sizes)[:, None]
    before = ties.N + ties.n < last_rank
    earlier = (_precision_sum(ties.n, ties.r, ties.N, ties.R, size) * before).sum(axis=1, keepdims=True)
    cut = before.sum(axis=1, keepdims=True)
    group = [np.take_along_axis(counts, cut, 1) for counts in (ties.n, ties.r, ties.N, ties.R)]
    _, log_factorial = _tables(size)

    def log_choose(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return log_factorial[a] - log_factorial[b] - log_factorial[a - b]

    scores = np.empty(len(cut))
    for rows in blocks(len(cut), 1 + 2**19 // min(k, size)):
        # Rank K cuts a group: m of its items are inside, with a hypergeometric number of hits.
        n, r, N, R = (counts[rows] for counts in group)
        m = last_rank[rows] - N
        fewest, most = np.maximum(0, m - (n - r)), np.minimum(m, r)
        steps = fewest + np.arange((most - fewest).max() + 1)
        hits = np.minimum(steps, most)
        chance = np.exp(log_choose(r, hits) + log_choose(n - r, m - hits) - log_choose(n, m)) * (
            steps <= most
        )
        given_hits = (earlier[rows] + _precision_sum(m, hits, N, R, size)) / np.maximum(R + hits, 1)
        scores[rows] = (chance * given_hits).sum(axis=1) / chance.sum(axis=1)
    return scores


def precision_within(ties: Ties, radius: int) -> np.ndarray:
    """The share of the items within Hamming distance R that are relevant; 0 if there is none."""
    ball = slice(radius + 1)
    return ties.r[:, ball].sum(axis=1) / np.maximum(ties.n[:, ball].sum(axis=1), 1)


def recall_within(ties: Ties, radius: int) -> np.ndarray:
    """The share of the relevant items that lie within Hamming distance R."""
    return ties.r[:, : radius + 1].sum(axis=1) / ties.relevant


def ndcg(ties: Ties, k: int) -> np.ndarray:
    """The first K items' gains, 2^(shared labels) - 1, over log2(rank + 1), as a share of the best
    order's."""
    k = min(k, ties.size)
    gains = 2.0 ** np.arange(ties.counts.shape[2]) - 1
    found = _discounted(ties.counts @ gains / np.maximum(ties.n, 1), ties.n, k)
    by_grade = np.einsum("qgl->ql", ties.counts, dtype=np.int64)
    ideal = _discounted(gains[::-1], by_grade[:, ::-1], k)
    return found / np.where(ideal > 0, ideal, 1)


def _discounted(mean_gains: np.ndarray, sizes: np.ndarray, k: int) -> np.ndarray:
    """The discounted gain of the first k ranks, for groups whose items are all worth the group's mean."""
    ends = sizes.cumsum(axis=1)
    weights = _summed_discounts(k)
    return (mean_gains * (weights[np.minimum(ends, k)] - weights[np.minimum(ends - sizes, k)])).sum(axis=1)


@lru_cache(maxsize=4)
def _summed_discounts(k: int) -> np.ndarray:
    return np.append(0, np.cumsum(1 / np.log2(np.arange(k) + 2)))


METRICS: dict[str, Callable[..., np.ndarray]] = {
    "precision@K": precision,
    "recall@K": recall,
    "map": average_precision,
    "map@K": average_precision_at,
    "percentage@T": percentage,
    "precision@rR": precision_within,
    "recall@rR": recall_within,
    "ndcg@K": ndcg,
}


@dataclass(frozen=True)
class Metric:
    family: str
    cut: tuple[float, ...] = ()
    by_radius: bool = False

    @classmethod
    def parse(cls, name: str) -> "Metric":
        family, at, cut = (part.strip() for part in name.lower().partition("@"))
        if not at and family in METRICS:
            return cls(family)
        if cut.startswith("r") and f"{family}@rR" in METRICS:
            if not (cut[1:].isdecimal() and len(cut) <= 6):
                raise InputError(f"in '{name}', R must be a whole number from 0 to 99999, as in {family}@r2.")
            return cls(family, (int(cut[1:]),), by_radius=True)
        if at and f"{family}@K" in METRICS:
            if not (cut.isdecimal() and len(cut) <= 9 and int(cut) >= 1):
                raise InputError(
                    f"in '{name}', K must be a whole number from 1 to 999999999, as in {family}@100."
                )
            return cls(family, (int(cut),))
        if at and f"{family}@T" in METRICS:
            if not (re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d+)?", cut) and 0 < float(cut) <= 1):
                raise InputError(
                    f"in '{name}', T must be a fraction above 0 and up to 1, as in {family}@0.2."
                )
            return cls(family, (float(cut),))
        raise InputError(f"unknown metric '{name}'. {suggest(name, METRICS)}")

    def __str__(self) -> str:
        if self.by_radius:
            return f"{self.family}@r{self.cut[0]}"
        cuts = [
            np.format_float_positional(cut, trim="0") if isinstance(cut, float) else cut for cut in self.cut
        ]
        return "@".join([self.family, *map(str, cuts)])

    @property
    def needs_partners(self) -> bool:
        return self.family == "percentage"

    @property
    def has_chance(self) -> bool:
        """When all items tie, a ball holds all or none, so its recall has no chance level."""
        return not (self.by_radius and self.family == "recall")

    @property
    def fewest_items(self) -> int:
        return int(self.cut[0]) if self.family == "precision" and not self.by_radius else 1

    def check(self, queries: int, items: int) -> None:
        """Refuse sizes for which the metric has no meaning."""
        if self.fewest_items > items:
            raise InputError(
                f"{self} needs {self.fewest_items} database items, and there are {items}. Lower K."
            )
        if self.needs_partners and queries != items:
            raise InputError(
                f"{self} needs database row i to be the partner of query i, but there are {queries} queries "
                f"and {items} items. Use the queries' own other view as the database."
            )

    def best(self, perfect: Ties) -> np.ndarray:
        """The highest score that each query can get, given its `perfect` ranking."""
        if self.by_radius:  # The ball holds the relevant items and no others.
            return np.asarray(perfect.r.any(axis=1), float)
        if self.needs_partners:  # The partner comes first, and the cut may fall inside that rank.
            return np.minimum(self.cut[0] * perfect.sizes, 1)
        return self(perfect)

    def __call__(self, ties: Ties) -> np.ndarray:
        if not self.cut:
            return METRICS[self.family](ties)
        placeholder = "rR" if self.by_radius else "K" if isinstance(self.cut[0], int) else "T"
        return METRICS[f"{self.family}@{placeholder}"](ties, *self.cut)
