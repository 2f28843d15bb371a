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
    return (ties.r * _share_within(ties, k)).sum(axis=1) / np.maximum(ties.r.sum(axis=1), 1)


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
    return total / np.maximum(ties.r.sum(axis=1), 1)


def average_precision_at(ties: Ties, k: int) -> np.ndarray:
    """Mean average precision over the first K items, divided by the hits among them."""
    size, k = ties.size, min(k, ties.size)
    before = ties.N + ties.n < k
    earlier = (_precision_sum(ties.n, ties.r, ties.N, ties.R, size) * before).sum(axis=1, keepdims=True)
    cut = before.sum(axis=1, keepdims=True)
    group = [np.take_along_axis(counts, cut, 1) for counts in (ties.n, ties.r, ties.N, ties.R)]
    _, log_factorial = _tables(size)

    def log_choose(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return log_factorial[a] - log_factorial[b] - log_factorial[a - b]

    scores = np.empty(len(cut))
    for rows in blocks(len(cut), 1 + 2**19 // k):
        # Rank K cuts a group: m of its items are inside, with a hypergeometric number of hits.
        n, r, N, R = (counts[rows] for counts in group)
        m = k - N
        fewest, most = np.maximum(0, m - (n - r)), np.minimum(m, r)
        steps = fewest + np.arange((most - fewest).max() + 1)
        hits = np.minimum(steps, most)
        chance = np.exp(log_choose(r, hits) + log_choose(n - r, m - hits) - log_choose(n, m)) * (
            steps <= most
        )
        given_hits = (earlier[rows] + _precision_sum(m, hits, N, R, size)) / np.maximum(R + hits, 1)
        scores[rows] = (chance * given_hits).sum(axis=1) / chance.sum(axis=1)
    return scores


METRICS: dict[str, Callable[..., np.ndarray]] = {
    "precision@K": precision,
    "recall@K": recall,
    "map": average_precision,
    "map@K": average_precision_at,
    "percentage@T": percentage,
}


@dataclass(frozen=True)
class Metric:
    family: str
    cut: tuple[float, ...] = ()

    @classmethod
    def parse(cls, name: str) -> "Metric":
        family, at, cut = (part.strip() for part in name.lower().partition("@"))
        if not at and family in METRICS:
            return cls(family)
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
        cuts = [
            np.format_float_positional(cut, trim="0") if isinstance(cut, float) else cut for cut in self.cut
        ]
        return "@".join([self.family, *map(str, cuts)])

    @property
    def needs_partners(self) -> bool:
        return self.family == "percentage"

    def check(self, queries: int, items: int) -> None:
        """Refuse sizes for which the metric has no meaning."""
        if self.family == "precision" and self.cut[0] > items:
            raise InputError(f"{self} needs {self.cut[0]} database items, and there are {items}. Lower K.")
        if self.needs_partners and queries != items:
            raise InputError(
                f"{self} needs database row i to be the partner of query i, but there are {queries} queries "
                f"and {items} items. Use the queries' own other view as the database."
            )

    def __call__(self, ties: Ties) -> np.ndarray:
        placeholder = "" if not self.cut else "@K" if isinstance(self.cut[0], int) else "@T"
        return METRICS[self.family + placeholder](ties, *self.cut)
