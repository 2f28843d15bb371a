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
from hashbench.evaluation.metrics import Metric

DEFAULT_METRICS = ("precision@100", "map")


@dataclass(frozen=True)
class Scores:
    values: dict[str, float]
    chance: dict[str, float]
    """The scores when all items tie."""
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
) -> Scores:
    """Rank the database for each query. Labels are boolean matrices; relevant means sharing one."""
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
    parsed = list(dict.fromkeys(map(Metric.parse, metrics)))
    for metric in parsed:
        metric.check(len(queries), len(database))
    packed = np.ascontiguousarray(np.packbits(query_labels, axis=1))
    planes = np.ascontiguousarray(np.packbits(database_labels, axis=1).T)
    values, chance = np.empty((2, len(parsed), len(queries)))
    unanswerable = 0
    rank: Any = hamming.rank if isinstance(queries, Bits) else jaccard.rank
    for rows, ties in rank(queries, database, packed, planes):
        merged = ties.merged()
        unanswerable += int((merged.r == 0).sum())
        for m, metric in enumerate(parsed):
            values[m, rows], chance[m, rows] = metric(ties), metric(merged)

    def means(table: np.ndarray) -> dict[str, float]:
        return {str(metric): float(row.mean()) for metric, row in zip(parsed, table, strict=True)}

    collapsed = any(len(codes) > 1 and not codes.informative_bits() for codes in (queries, database))
    informative = database.informative_bits() if isinstance(database, Bits) else None
    return Scores(means(values), means(chance), informative, unanswerable, collapsed)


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
    scores = score(*codes, labels[0], labels[1], [metrics] if isinstance(metrics, str) else metrics)
    if scores.collapsed:
        warnings.warn(
            "All queries, or all items, have one code. Only values above 0 are set bits.", stacklevel=2
        )
    return scores.values
