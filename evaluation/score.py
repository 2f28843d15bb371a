"""Scoring a set of queries against a database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.dataset import BLOCKS
from hashbench.evaluation import cosine, hamming, jaccard
from hashbench.evaluation.codes import Bits, Codes, Codesets
from hashbench.evaluation.curves import Curve, positions, summed_points
from hashbench.evaluation.metrics import MEDIAN_RANK, Metric, random_median_rank
from hashbench.evaluation.relevance import Links, Relevance
from hashbench.evaluation.ties import Ranking

MAX_SHARED_LABELS = 255
DEFAULT_METRICS = ("precision@100", "map")
DEFAULT_PAIR_METRICS = ("hit@1", "hit@10", "median_rank")


@dataclass(frozen=True)
class Blocks:
    """One metric's scores, added up within each of the data set's blocks. Significance tests need them."""

    queries: list[int]
    """How many queries each block has."""
    sums: list[float]


@dataclass(frozen=True, kw_only=True)
class Scores:
    """What one ranking scored. A metric or curve that has no meaning for the kind of code is absent."""

    values: dict[str, float]
    """Each metric's mean over the queries, or its median."""
    chance: dict[str, float]
    """The scores of a random ranking."""
    perfect: dict[str, float] = field(default_factory=dict)
    """The scores of the best ranking that there is."""
    blocks: dict[str, Blocks] = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)
    chance_curves: dict[str, Curve] = field(default_factory=dict)
    empty_balls: dict[int, float] = field(default_factory=dict)
    """For each radius that a metric uses, the share of the queries with no item inside it."""
    items: int | None = None
    """The fewest items that any query ranks, if that is known."""
    informative_bits: int | None
    """How many bits differ between any two database items. None for other kinds of code."""
    unanswerable_queries: int
    """Queries with no relevant item. They get the worst score, and still count."""
    collapsed: bool
    """Whether all queries, or all items, have one code."""


def score(
    queries: Codes,
    database: Codes,
    query_labels: np.ndarray,
    database_labels: np.ndarray,
    metrics: Sequence[str],
    curves: Sequence[str] = (),
    own_groups: np.ndarray | None = None,
    query_blocks: np.ndarray | None = None,
) -> Scores:
    """Rank the database for each query. Labels are boolean matrices, and relevant means sharing one.

    Only bits have a Hamming radius, so the metrics and the curve of one are left out for other codes.

    Args:
        own_groups: Where the database is the queries themselves, each one's group. A query then searches
            only the queries of other groups.
        query_blocks: Each query's block, if the scores are to be added up by block too.
    """
    relevance = Relevance(
        query_labels.astype(bool, copy=False),
        database_labels.astype(bool, copy=False),
        grades=_count_grades(query_labels, database_labels, metrics),
        own_rows=None if own_groups is None else Links(own_groups, own_groups),
    )
    return score_by_relevance(queries, database, relevance, metrics, curves, query_blocks)


def score_by_relevance(
    queries: Codes,
    database: Codes,
    relevance: Relevance,
    metrics: Sequence[str],
    curves: Sequence[str] = (),
    query_blocks: np.ndarray | None = None,
) -> Scores:
    """Do as `score` does, for any kind of relevance."""
    _check_shapes(queries, database, relevance.query_labels, relevance.item_labels)
    parsed = list(dict.fromkeys(map(Metric.parse, metrics)))
    if not isinstance(queries, Bits):
        parsed = [metric for metric in parsed if not metric.by_radius]
        curves = [name for name in curves if name != "radius"]
    sizes = np.full(len(queries), len(database))
    if relevance.own_rows:
        sizes -= relevance.own_rows.sizes
    items = int(sizes.min())
    for metric in parsed:
        metric.check(len(queries), items)
    cuts = [int(m.cut[0]) for m in parsed if m.family in ("precision", "recall") and not m.by_radius]
    at = {name: positions(name, items, queries.bits, cuts) for name in curves}

    # Each has a row for each metric and a column for each query.
    values, chance, perfect = np.empty((3, len(parsed), len(queries)))
    curve_sums = {name: np.zeros((2, len(at[name]))) for name in at}
    empty_balls = {int(metric.cut[0]): 0 for metric in parsed if metric.by_radius}
    relevant = np.empty(len(queries))
    for rows, ties in _ranking(queries, database, relevance):
        all_tied = ties.merged()
        best_order = ties.perfect()
        relevant[rows] = all_tied.r[:, 0]
        for m, metric in enumerate(parsed):
            values[m, rows] = metric(ties)
            chance[m, rows] = metric(all_tied)
            perfect[m, rows] = metric.best(best_order)
        for name in at:
            curve_sums[name] += summed_points(name, ties, at[name])
        for radius in empty_balls:
            empty_balls[radius] += int((ties.n[:, : radius + 1].sum(axis=1) == 0).sum())

    blocks = {}
    for metric, scores in zip(parsed, values, strict=True):
        if query_blocks is not None and metric.is_a_mean:
            blocks[str(metric)] = _by_block(scores, query_blocks)
    chance_levels = _over_queries(parsed, chance)
    if MEDIAN_RANK in chance_levels:
        chance_levels[MEDIAN_RANK] = random_median_rank(sizes, relevant)
    return Scores(
        values=_over_queries(parsed, values),
        chance={str(metric): chance_levels[str(metric)] for metric in parsed if metric.has_chance},
        perfect=_over_queries(parsed, perfect),
        blocks=blocks,
        curves={name: Curve(at[name].tolist(), *(curve_sums[name] / len(queries)).tolist()) for name in at},
        chance_curves={
            name: _chance_curve(name, at[name], relevant, sizes) for name in at if name != "radius"
        },
        empty_balls={radius: count / len(queries) for radius, count in empty_balls.items()},
        items=items,
        informative_bits=database.informative_bits() if isinstance(database, Bits) else None,
        unanswerable_queries=int((relevant == 0).sum()),
        collapsed=queries.have_collapsed or database.have_collapsed,
    )


def _ranking(queries: Any, database: Any, relevance: Relevance) -> Ranking:
    if isinstance(queries, Bits):
        return hamming.rank(queries, database, relevance)
    if isinstance(queries, Codesets):
        return jaccard.rank(queries, database, relevance)
    return cosine.rank(queries, database, relevance)


def _check_shapes(queries: Codes, database: Codes, query_labels: np.ndarray, item_labels: np.ndarray) -> None:
    if queries.describe() != database.describe():
        raise InputError(
            f"the queries have {queries.describe()} and the database has {database.describe()}. Give both "
            "the same kind and length of code, with one row for each item."
        )
    for name, codes, labels in (("query", queries, query_labels), ("database", database, item_labels)):
        if len(codes) != len(labels):
            raise InputError(
                f"there are {len(codes)} {name} codes and {len(labels)} rows of {name} labels. Both arrays "
                "need one row for each item, so transpose an array that has one column for each item."
            )


def _count_grades(query_labels: np.ndarray, database_labels: np.ndarray, metrics: Sequence[str]) -> int:
    """Only NDCG needs to know how many labels are shared."""
    most_shared = 1
    if any(Metric.parse(name).family == "ndcg" for name in metrics):
        most_shared = max(1, min(int(labels.sum(axis=1).max()) for labels in (query_labels, database_labels)))
    if most_shared > MAX_SHARED_LABELS:
        raise InputError(
            f"NDCG takes examples with at most {MAX_SHARED_LABELS} labels each. Use another metric."
        )
    return most_shared + 1


def _over_queries(metrics: Sequence[Metric], scores: np.ndarray) -> dict[str, float]:
    return {str(metric): metric.over_queries(row) for metric, row in zip(metrics, scores, strict=True)}


def _by_block(scores: np.ndarray, query_blocks: np.ndarray) -> Blocks:
    sums = np.bincount(query_blocks, scores, BLOCKS)
    return Blocks(np.bincount(query_blocks, minlength=BLOCKS).tolist(), sums.round(9).tolist())


def _chance_curve(name: str, at: np.ndarray, relevant: np.ndarray, sizes: np.ndarray) -> Curve:
    """A random ranking has the share of relevant items as its precision, at every K."""
    precision = float(np.mean(relevant / sizes))
    x = at * np.mean((relevant > 0) / sizes) if name == "pr" else at.astype(float)
    return Curve(at.tolist(), x.tolist(), [precision] * len(at))
