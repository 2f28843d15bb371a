"""Retrieval metrics, each the expected value over all orders within ties.

A group has n items, r of them relevant; N items, R of them relevant, come before it.
See McSherry and Najork (ECIR 2008) and He et al. (CVPR 2018).
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import digamma, gammaln

from hashbench.core.errors import InputError, suggest
from hashbench.data.view import blocks
from hashbench.evaluation.ties import Ties


def _share_within(ties: Ties, k: float) -> np.ndarray:
    """Return, for each group, the probability that one of its items is among the first k."""
    return np.clip((k - ties.N) / np.maximum(ties.n, 1), 0, 1)


def precision(ties: Ties, k: int) -> np.ndarray:
    """This is the share of the first K items that are relevant.

    For each query, the number of relevant items among the first K is divided by K. The metric is the mean
    over the queries. If several items tie in distance, the query's score is averaged over every possible
    order of those items.

    A K above the size of the database is refused. A query with fewer than K relevant items cannot score 1:
    with 41 relevant items, the best possible `precision@100` is 0.41.
    """
    return (ties.r * _share_within(ties, k)).sum(axis=1) / k


def recall(ties: Ties, k: int) -> np.ndarray:
    """This is the share of the relevant items found in the first K.

    For each query, the number of relevant items among the first K is divided by the number of relevant items
    in the whole database. A query with no relevant item scores 0. The metric is the mean over the queries. If
    several items tie in distance, the query's score is averaged over every possible order of those items.
    """
    return (ties.r * _share_within(ties, k)).sum(axis=1) / ties.relevant


def percentage(ties: Ties, fraction: float) -> np.ndarray:
    """This is how often a query's partner is in the top fraction T.

    A query's partner is the other modality of the same example, such as a caption's own image. Under
    `percentage@0.2`, a query scores 1 if its partner is in the first 20% of the ranking, and 0 otherwise. The
    metric is the mean over the queries. If several items tie in distance, the query's score is averaged over
    every possible order of those items.

    The cut-off can fall inside a rank, and a partner at that rank then gets part of a point. For example, 20%
    of 12 items is 2.4 items. A partner at rank 1 or 2 then scores 1, and a partner at rank 3 scores 0.4. A
    random ranking therefore scores exactly T. The metric needs the database `heldout`, because no other
    database holds the partners.
    """
    shares = _share_within(ties, fraction * ties.size)
    return np.take_along_axis(shares, ties.partner[:, None], axis=1)[:, 0]


@lru_cache(maxsize=4)
def _harmonic_numbers(size: int) -> np.ndarray:
    """Return the harmonic numbers of 0 to `size`. All are off by one constant, which cancels in use."""
    return digamma(np.arange(size + 1) + 1.0)


@lru_cache(maxsize=4)
def _log_factorials(size: int) -> np.ndarray:
    """Return the logarithms of the factorials of 0 to `size`."""
    return gammaln(np.arange(size + 1) + 1.0)


def _precision_sum(n: np.ndarray, r: np.ndarray, N: np.ndarray, R: np.ndarray, size: int) -> np.ndarray:
    """Return the expected sum of the precisions at a group's relevant items:

    (r / n) sum_{j=1..n} [R + 1 + (j - 1) s] / (N + j), with s = (r - 1) / (n - 1).
    """
    H = _harmonic_numbers(size)
    s = np.where(n > 1, (r - 1) / np.maximum(n - 1, 1), 0)
    return r / np.maximum(n, 1) * (n * s + (R + 1 - s * (N + 1)) * (H[N + n] - H[N]))


def average_precision(ties: Ties) -> np.ndarray:
    """This is the mean average precision over the whole ranking.

    The precision at a rank is the share of the items up to that rank that are relevant. A query's average
    precision is the mean of the precisions at the ranks of its relevant items. For example, relevant items at
    ranks 1 and 4 give (1/1 + 2/4) / 2 = 0.75.

    A query with no relevant item scores 0. The metric is the mean over the queries. If several items tie in
    distance, the query's score is averaged over every possible order of those items.
    """
    total = _precision_sum(ties.n, ties.r, ties.N, ties.R, ties.size).sum(axis=1)
    return total / ties.relevant


def average_precision_at(ties: Ties, k: int) -> np.ndarray:
    """This is the mean average precision over the first K ranks.

    For each query, the precisions at the relevant items among the first K are added up, and divided by the
    number of those items. A query with no relevant item among the first K scores 0. The metric is the mean
    over the queries. If several items tie in distance, the query's score is averaged over every possible
    order of those items.

    Some papers' code takes the first K relevant items, however far down they rank, where this metric takes
    the first K ranks. Scores from the two definitions are not comparable.
    """
    size = ties.size
    last_rank = np.minimum(k, ties.sizes)[:, None]
    # Rank K falls inside one group, the cut group. All the groups before it count in full.
    is_earlier = ties.N + ties.n < last_rank
    precision_sums = _precision_sum(ties.n, ties.r, ties.N, ties.R, size)
    earlier_sum = (precision_sums * is_earlier).sum(axis=1, keepdims=True)
    cut_group = is_earlier.sum(axis=1, keepdims=True)
    cut_counts = [np.take_along_axis(counts, cut_group, 1) for counts in (ties.n, ties.r, ties.N, ties.R)]

    scores = np.empty(len(cut_group))
    for rows in blocks(len(cut_group), 1 + 2**19 // min(k, size)):
        n, r, N, R = (counts[rows] for counts in cut_counts)
        m = last_rank[rows] - N  # This many items of the cut group are among the first K.
        hits, probability = _hypergeometric(n, r, m, size)
        score_given_hits = (earlier_sum[rows] + _precision_sum(m, hits, N, R, size)) / np.maximum(R + hits, 1)
        scores[rows] = (probability * score_given_hits).sum(axis=1) / probability.sum(axis=1)
    return scores


def _hypergeometric(n: np.ndarray, r: np.ndarray, m: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each possible number of hits, and its probability, when m of a group's n items are drawn.

    Both arrays have a row for each query. A row with fewer possibilities is padded with probability 0.
    """
    log_factorial = _log_factorials(size)

    def log_choose(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return log_factorial[a] - log_factorial[b] - log_factorial[a - b]

    min_hits = np.maximum(0, m - (n - r))
    max_hits = np.minimum(m, r)
    candidates = min_hits + np.arange((max_hits - min_hits).max() + 1)
    is_possible = candidates <= max_hits
    hits = np.minimum(candidates, max_hits)
    probability = np.exp(log_choose(r, hits) + log_choose(n - r, m - hits) - log_choose(n, m))
    return hits, probability * is_possible


def _first_relevant_group(ties: Ties) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return n, r and N for each query's first group with a relevant item. With no such group, r is 0."""
    queries = np.arange(len(ties.r))
    group = (ties.r > 0).argmax(axis=1)
    return ties.n[queries, group], ties.r[queries, group], ties.N[queries, group]


def hit(ties: Ties, k: int) -> np.ndarray:
    """This is how often a relevant item is among the first K.

    A query scores 1 if at least one of its first K items is relevant, and 0 otherwise. The metric is the mean
    over the queries. If several items tie in distance, the query's score is averaged over every possible
    order of those items.

    Papers on image-text matching call this metric R@K, and so do hashbench's tables. It is not the same as
    `recall@K`.
    """
    n, r, N = _first_relevant_group(ties)
    m = np.clip(k - N, 0, n)  # This many items of the group are among the first K.
    # None of those m is relevant with the probability C(n - r, m) / C(n, m).
    can_miss = m <= n - r
    m = np.minimum(m, n - r)
    log_factorial = _log_factorials(ties.size)
    log_miss = (log_factorial[n - r] - log_factorial[n - r - m]) - (log_factorial[n] - log_factorial[n - m])
    return 1 - np.exp(log_miss) * can_miss


def first_rank(ties: Ties) -> np.ndarray:
    """This is the median rank of the first relevant item.

    Each query gives the rank of its first relevant item, counted from 1, and the metric is the median of
    those ranks. Lower is better. If several items tie in distance, the rank is averaged over every possible
    order of those items. A query with no relevant item gets the size of the database plus one.

    The chance level is the median rank under a random order. Tables do not test this metric for significance,
    so no value gets a star.
    """
    n, r, N = _first_relevant_group(ties)
    return np.where(r > 0, N + (n + 1) / (r + 1), ties.sizes + 1)


def random_median_rank(sizes: np.ndarray, relevant: np.ndarray) -> float:
    """Return the median rank of random rankings, given each query's numbers of items and of relevant ones.

    That is the rank K at which hit@K reaches a half. With several relevant items it lies below the expected
    rank, so the score of a ranking in which all items tie would be too easy a chance level to beat.
    """
    counts = np.stack([sizes - relevant, relevant], axis=1).astype(np.int64)
    all_tied = Ties(counts[:, None], np.zeros(len(sizes), int))

    def share_found(k: int) -> float:
        is_past_the_end = k > sizes
        return round(float(np.maximum(hit(all_tied, k), is_past_the_end).mean()), 9)

    ranks = range(all_tied.size + 2)
    # If the share is exactly a half at some rank, the median lies between that rank and the next.
    return (bisect_left(ranks, 0.5, key=share_found) + bisect_right(ranks, 0.5, key=share_found)) / 2


def precision_within(ties: Ties, radius: int) -> np.ndarray:
    """This is the precision within Hamming distance R of a query.

    Under `precision@r2`, a query retrieves every item whose code differs from its own in at most 2 bits. Its
    score is the share of those items that are relevant. A query with no item within distance R scores 0, and
    the report gives the share of such queries. The metric is the mean over the queries.

    Only binary codes have a Hamming distance, so the score is blank for other codes, such as SM2H's.
    """
    ball = slice(radius + 1)
    return ties.r[:, ball].sum(axis=1) / np.maximum(ties.n[:, ball].sum(axis=1), 1)


def recall_within(ties: Ties, radius: int) -> np.ndarray:
    """This is the recall within Hamming distance R of a query.

    Under `recall@r2`, a query retrieves every item whose code differs from its own in at most 2 bits. Its
    score is the share of all its relevant items that it retrieves. A query with no relevant item scores 0.
    The metric is the mean over the queries.

    Tables give no `Chance` score for this metric. That score is computed by putting all the items at the same
    distance, and a query would then retrieve either all of them or none.

    Only binary codes have a Hamming distance, so the score is blank for other codes, such as SM2H's.
    """
    return ties.r[:, : radius + 1].sum(axis=1) / ties.relevant


def ndcg(ties: Ties, k: int) -> np.ndarray:
    """This is the normalised discounted cumulative gain at rank K.

    The metric rewards a ranking for putting first the items that share the most labels with the query. An
    item that shares s labels has a gain of 2^s - 1. The gains of the first K items are each divided by
    log2(rank + 1), and added up. A query's score is that sum divided by the same sum for the best possible
    ranking.

    A query with no relevant item scores 0. The metric is the mean over the queries. If several items tie in
    distance, the query's score is averaged over every possible order of those items.
    """
    k = min(k, ties.size)
    gains = 2.0 ** np.arange(ties.counts.shape[2]) - 1
    found = _discounted(ties.counts @ gains / np.maximum(ties.n, 1), ties.n, k)
    by_grade = np.einsum("qgl->ql", ties.counts, dtype=np.int64)
    ideal = _discounted(gains[::-1], by_grade[:, ::-1], k)
    return found / np.where(ideal > 0, ideal, 1)


def _discounted(mean_gains: np.ndarray, sizes: np.ndarray, k: int) -> np.ndarray:
    """Return the discounted gain of the first k ranks. Each item counts with the mean gain of its group."""
    ends = sizes.cumsum(axis=1)
    starts = ends - sizes
    summed = _summed_discounts(k)
    group_discounts = summed[np.minimum(ends, k)] - summed[np.minimum(starts, k)]
    return (mean_gains * group_discounts).sum(axis=1)


@lru_cache(maxsize=4)
def _summed_discounts(k: int) -> np.ndarray:
    """Return the sum of 1 / log2(rank + 1) over the first 0, 1, ..., k ranks."""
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
    "hit@K": hit,
    "median_rank": first_rank,
}
MEDIAN_RANK = "median_rank"
"""This is the only metric that is no mean of shares, and the only one for which lower is better."""


@dataclass(frozen=True)
class Metric:
    """One metric, such as precision@100. Calling it with a ranking gives each query's score."""

    family: str
    """The part of the name before the @."""
    cut: tuple[float, ...] = ()
    """The number after the @, which is K, T or R. The tuple is empty if the name has no @."""
    by_radius: bool = False
    """Whether the cut is a Hamming radius."""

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
        if at and family == "r":
            raise InputError(
                f"papers use '{name}' for two metrics. Write hit@{cut} for the share of queries with a "
                f"relevant item among the first {cut}, or recall@{cut} for the share of the relevant items "
                "that are there."
            )
        raise InputError(f"unknown metric '{name}'. {suggest(name, METRICS)}")

    def __str__(self) -> str:
        if not self.cut:
            return self.family
        cut = self.cut[0]
        if self.by_radius:
            return f"{self.family}@r{cut}"
        if isinstance(cut, float):
            return f"{self.family}@{np.format_float_positional(cut, trim='0')}"
        return f"{self.family}@{cut}"

    @property
    def needs_partners(self) -> bool:
        return self.family == "percentage"

    @property
    def has_chance(self) -> bool:
        """Whether the metric has a chance level.

        Recall within a radius has none: when all items tie, the radius takes in either all of them or none.
        """
        return not (self.by_radius and self.family == "recall")

    @property
    def fewest_items(self) -> int:
        """The smallest database for which the metric has a meaning."""
        return int(self.cut[0]) if self.family == "precision" and not self.by_radius else 1

    def check(self, queries: int, items: int) -> None:
        """Refuse sizes for which the metric has no meaning."""
        if self.fewest_items > items:
            raise InputError(
                f"{self} needs {self.fewest_items} database items, and there are {items}. Lower the number "
                "after the @."
            )
        if self.needs_partners and queries != items:
            raise InputError(
                f"{self} needs database row i to be the partner of query i, which is the same example in "
                f"another modality. But there are {queries} queries and {items} database items. Use the "
                "queries' other modality as the database."
            )

    @property
    def is_a_mean(self) -> bool:
        return self.family != MEDIAN_RANK

    def over_queries(self, scores: np.ndarray) -> float:
        """Return the metric's value, given the score of each query."""
        return float(scores.mean() if self.is_a_mean else np.median(scores))

    def best(self, perfect: Ties) -> np.ndarray:
        """Return the best score that each query can get, given its `perfect` ranking."""
        if self.by_radius:  # The ball holds the relevant items and no others.
            return np.asarray(perfect.r.any(axis=1), float)
        if self.needs_partners:  # The partner comes first, and the cut may fall inside that rank.
            return np.minimum(self.cut[0] * perfect.sizes, 1)
        return self(perfect)

    def __call__(self, ties: Ties) -> np.ndarray:
        if not self.cut:
            return METRICS[self.family](ties)
        if self.by_radius:
            placeholder = "rR"
        elif isinstance(self.cut[0], int):
            placeholder = "K"
        else:
            placeholder = "T"
        return METRICS[f"{self.family}@{placeholder}"](ties, *self.cut)
