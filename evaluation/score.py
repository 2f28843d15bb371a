"""Scoring a set of queries against a database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.dataset import BLOCKS
from hashbench.evaluation import hamming, jaccard
from hashbench.evaluation.codes import Bits, Codes
from hashbench.evaluation.curves import Curve, positions, summed_points
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.ties import Labels, OwnRows

MAX_SHARED_LABELS = 255
DEFAULT_METRICS = ("precision@100", "map")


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
    """Each metric's mean over the queries."""
    chance: dict[str, float]
    """The scores when all items tie."""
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
    """How many bits differ between any two database items. None for codesets."""
    unanswerable_queries: int
    """Queries with no relevant item. They score 0 and stay in the mean."""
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

    Codesets have no Hamming radius, so the metrics and the curve of one are left out for them.

    Args:
        own_groups: Where the database is the queries themselves, each one's group. A query then searches
            only the queries of other groups.
        query_blocks: Each query's block, if the scores are to be added up by block too.
    """
    _check_shapes(queries, database, query_labels, database_labels)
    binary = isinstance(queries, Bits)
    parsed = list(dict.fromkeys(map(Metric.parse, metrics)))
    if not binary:
        parsed = [metric for metric in parsed if not metric.by_radius]
        curves = [name for name in curves if name != "radius"]
    labels = _graded(query_labels, database_labels, parsed)
    own_rows = None if own_groups is None else OwnRows(own_groups, labels)
    sizes = np.full(len(queries), len(database)) - (own_rows.sizes if own_rows else 0)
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
    rank: Any = hamming.rank if binary else jaccard.rank
    for rows, ties in rank(queries, database, labels, own_rows):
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

    names = list(map(str, parsed))
    blocks = {}
    if query_blocks is not None:
        blocks = {name: _by_block(row, query_blocks) for name, row in zip(names, values, strict=True)}
    return Scores(
        values=_means(names, values),
        chance={name: mean for name, mean in _means(names, chance).items() if Metric.parse(name).has_chance},
        perfect=_means(names, perfect),
        blocks=blocks,
        curves={name: Curve(at[name].tolist(), *(curve_sums[name] / len(queries)).tolist()) for name in at},
        chance_curves={
            name: _chance_curve(name, at[name], relevant, sizes) for name in at if name != "radius"
        },
        empty_balls={radius: count / len(queries) for radius, count in empty_balls.items()},
        items=items,
        informative_bits=database.informative_bits() if binary else None,
        unanswerable_queries=int((relevant == 0).sum()),
        collapsed=any(len(codes) > 1 and not codes.informative_bits() for codes in (queries, database)),
    )


def _check_shapes(queries: Codes, database: Codes, query_labels: np.ndarray, item_labels: np.ndarray) -> None:
    if queries.describe() != database.describe():
        raise InputError(
            f"the queries have {queries.describe()} and the database has {database.describe()}. "
            "Give both the same kind and length of code, one row an item."
        )
    for name, codes, labels in (("query", queries, query_labels), ("database", database, item_labels)):
        if len(codes) != len(labels):
            raise InputError(
                f"there are {len(codes)} {name} codes and {len(labels)} rows of {name} labels. "
                "Give each one row an item, and transpose any that has one column an item."
            )


def _graded(query_labels: np.ndarray, database_labels: np.ndarray, metrics: Sequence[Metric]) -> Labels:
    """Only NDCG needs to know how many labels are shared."""
    most_shared = 1
    if any(metric.family == "ndcg" for metric in metrics):
        most_shared = max(1, min(int(labels.sum(axis=1).max()) for labels in (query_labels, database_labels)))
    if most_shared > MAX_SHARED_LABELS:
        raise InputError(
            f"NDCG takes examples with at most {MAX_SHARED_LABELS} labels each. Use another metric."
        )
    return Labels(
        query_labels.astype(bool, copy=False), database_labels.astype(bool, copy=False), most_shared + 1
    )


def _means(names: Sequence[str], scores: np.ndarray) -> dict[str, float]:
    return {name: float(row.mean()) for name, row in zip(names, scores, strict=True)}


def _by_block(scores: np.ndarray, query_blocks: np.ndarray) -> Blocks:
    sums = np.bincount(query_blocks, scores, BLOCKS)
    return Blocks(np.bincount(query_blocks, minlength=BLOCKS).tolist(), sums.round(9).tolist())


def _chance_curve(name: str, at: np.ndarray, relevant: np.ndarray, sizes: np.ndarray) -> Curve:
    """A random ranking has the share of relevant items as its precision, at every K."""
    precision = float(np.mean(relevant / sizes))
    x = at * np.mean((relevant > 0) / sizes) if name == "pr" else at.astype(float)
    return Curve(at.tolist(), x.tolist(), [precision] * len(at))
