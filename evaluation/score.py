"""Scoring a set of queries against a database."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.labels import label_matrices
from hashbench.evaluation import hamming, jaccard
from hashbench.evaluation.codes import Bits, Codes
from hashbench.evaluation.curves import Curve, positions, summed_points
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.ties import Labels

_MOST_SHARED = 255
DEFAULT_METRICS = ("precision@100", "map")


@dataclass(frozen=True)
class Scores:
    values: dict[str, float]
    chance: dict[str, float]
    """The scores when all items tie."""
    curves: dict[str, Curve]
    chance_curves: dict[str, Curve]
    empty_balls: dict[int, float]
    """For each radius that a metric uses, the share of the queries with no item inside it."""
    items: int
    """How many each query ranks."""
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
    leave_out_self: bool = False,
) -> Scores:
    """Rank the database for each query. Labels are boolean matrices; relevant means sharing one.

    Codesets have no Hamming radius, so the metrics and the curve of one are left out for them.
    With `leave_out_self`, the database is the queries, and each one searches only the others.
    """
    if queries.describe() != database.describe():
        raise InputError(
            f"the queries have {queries.describe()} and the database has {database.describe()}. "
            "Give both the same kind and length of code, one row an item."
        )
    for name, codes, labels in (("query", queries, query_labels), ("database", database, database_labels)):
        if len(codes) != len(labels):
            raise InputError(
                f"there are {len(codes)} {name} codes and {len(labels)} rows of {name} labels. "
                "Give each one row an item, and transpose any that has one column an item."
            )
    binary = isinstance(queries, Bits)
    parsed = [
        metric for metric in dict.fromkeys(map(Metric.parse, metrics)) if binary or not metric.by_radius
    ]
    items = len(database) - leave_out_self
    for metric in parsed:
        metric.check(len(queries), items)
    cuts = [int(m.cut[0]) for m in parsed if m.family in ("precision", "recall") and not m.by_radius]
    at = {name: positions(name, items, queries.bits, cuts) for name in curves if binary or name != "radius"}

    values, chance = np.empty((2, len(parsed), len(queries)))
    sums = {name: np.zeros((2, len(at[name]))) for name in at}
    empty = {int(metric.cut[0]): 0 for metric in parsed if metric.by_radius}
    shares = np.empty(len(queries))
    rank: Any = hamming.rank if binary else jaccard.rank
    for rows, ties in rank(queries, database, _graded(query_labels, database_labels, parsed)):
        if leave_out_self:
            ties = ties.without_partner(query_labels[rows].sum(axis=1))
        merged = ties.merged()
        shares[rows] = merged.r[:, 0] / items
        for m, metric in enumerate(parsed):
            values[m, rows], chance[m, rows] = metric(ties), metric(merged)
        for name in at:
            sums[name] += summed_points(name, ties, at[name])
        for radius in empty:
            empty[radius] += int((ties.n[:, : radius + 1].sum(axis=1) == 0).sum())

    def by_chance(name: str) -> Curve:
        """A random ranking has the share of relevant items as its precision, at every K."""
        x = at[name] / items * np.mean(shares > 0) if name == "pr" else at[name] * 1.0
        return Curve(at[name].tolist(), x.tolist(), [float(shares.mean())] * len(x))

    return Scores(
        values={str(metric): float(row.mean()) for metric, row in zip(parsed, values, strict=True)},
        chance={str(m): float(row.mean()) for m, row in zip(parsed, chance, strict=True) if m.has_chance},
        curves={name: Curve(at[name].tolist(), *(sums[name] / len(queries)).tolist()) for name in at},
        chance_curves={name: by_chance(name) for name in at if name != "radius"},
        empty_balls={radius: count / len(queries) for radius, count in empty.items()},
        items=items,
        informative_bits=database.informative_bits() if binary else None,
        unanswerable_queries=int((shares == 0).sum()),
        collapsed=any(len(codes) > 1 and not codes.informative_bits() for codes in (queries, database)),
    )


def _graded(query_labels: np.ndarray, database_labels: np.ndarray, metrics: Sequence[Metric]) -> Labels:
    """Only NDCG needs to know how many labels are shared."""
    most_shared = 1
    if any(metric.family == "ndcg" for metric in metrics):
        most_shared = max(1, min(int(labels.sum(axis=1).max()) for labels in (query_labels, database_labels)))
    if most_shared > _MOST_SHARED:
        raise InputError(f"NDCG takes examples with at most {_MOST_SHARED} labels each. Use another metric.")
    return Labels(
        query_labels.astype(bool, copy=False), database_labels.astype(bool, copy=False), most_shared + 1
    )


def refuse_ternary(name: str, values: np.ndarray) -> None:
    if np.isin(values, (-1, 0, 1)).all() and values.min() == -1 and (zeros := np.count_nonzero(values == 0)):
        raise InputError(
            f"{name} has {zeros:,} zeros among values of -1 and +1, and a bit has two values. Decide what "
            "a zero is, as in codes > 0."
        )


def _given_codes(name: str, values: Any) -> Codes:
    if isinstance(values, Codes):
        return values
    array = values.toarray() if issparse(values) else np.asarray(values)
    codes = Bits(array)
    if not len(codes):
        raise InputError(f"{name} has no rows. Give at least one code.")
    if array.dtype == bool:
        return codes
    refuse_ternary(name, array)
    whole = array.dtype.kind in "iu" or (array == np.round(array)).all()
    bytes_of_either_sign = array.dtype == np.int8 and not np.isin(array, (-1, 0, 1)).all()
    if bytes_of_either_sign or (whole and array.min() >= 0 and array.max() > 1):
        raise InputError(
            f"{name} looks like packed bytes, and one column for each bit is needed. Use "
            "np.unpackbits(codes, axis=1), or Bits(codes) if values above 0 really are set bits."
        )
    return codes


def evaluate(
    query_codes: Any,
    database_codes: Any,
    query_labels: Any,
    database_labels: Any,
    metrics: Sequence[str] = DEFAULT_METRICS,
) -> dict[str, float]:
    """Each metric's mean over the queries, by name. Every argument has one row for each item.

    Args:
        query_codes: `Bits`, `Codesets`, or an array whose values above 0 are set bits.
        database_codes: The same for the database.
        query_labels: A column of class numbers or names, or a 0/1 matrix. Relevant means sharing a label.
        database_labels: The same for the database.
        metrics: Names such as "map" and "precision@100".
    """
    named = ("query_labels", query_labels), ("database_labels", database_labels)
    labels = label_matrices(*named)
    codes = _given_codes("query_codes", query_codes), _given_codes("database_codes", database_codes)
    names = [str(Metric.parse(name)) for name in ([metrics] if isinstance(metrics, str) else metrics)]
    scores = score(*codes, labels[0], labels[1], names)
    if scores.collapsed:
        warnings.warn(
            "All queries, or all items, have one code. Only values above 0 are set bits.", stacklevel=2
        )
    if scores.unanswerable_queries:
        warnings.warn(
            f"{scores.unanswerable_queries} queries have no relevant item. They count as 0 in the mean.",
            stacklevel=2,
        )
    if blank := [name for name in names if name not in scores.values]:
        warnings.warn(f"Codesets have no Hamming radius, so {blank[0]} is NaN.", stacklevel=2)
    return {name: scores.values.get(name, float("nan")) for name in names}
