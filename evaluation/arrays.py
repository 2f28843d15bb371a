"""Scoring codes and labels that a caller gives as arrays."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.labels import label_matrices
from hashbench.evaluation.codes import Bits, Codes
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.score import DEFAULT_METRICS, score


def evaluate(
    query_codes: Any,
    database_codes: Any,
    query_labels: Any,
    database_labels: Any,
    metrics: Sequence[str] = DEFAULT_METRICS,
) -> dict[str, float]:
    """Rank the database for each query, and return the scores.

    The result is a dictionary with each metric's value under its name, such as
    `{"precision@100": 0.41, "map": 0.87}`. The first four arguments have one row for each query or database
    item.

    - `query_codes` and `database_codes` are `Bits`, `Codesets`, or arrays of booleans, of 0/1 or of -1/+1
      with one column for each bit. Both must have the same kind and length of code.
    - `query_labels` and `database_labels` are each a column of class numbers or names, or a 0/1 matrix with
      one column for each label. An item is relevant to a query if the two share a label.
    - `metrics` lists the names of the metrics, which `hashbench list` shows. The default is `precision@100`
      and `map`, and `precision@100` needs a database of at least 100 items.

    If several items tie in distance, the query's score is averaged over every possible order of those items.
    No score therefore depends on the order of the rows.

    Bad input raises a `ValueError` that names the cause. Real values, packed bytes, and codes that mix -1, 0
    and +1 are refused. To score real values by their signs, pass `values > 0`.
    """
    query_flags, item_flags = label_matrices(
        ("query_labels", query_labels), ("database_labels", database_labels)
    )
    queries = given_codes("query_codes", query_codes)
    items = given_codes("database_codes", database_codes)
    if isinstance(metrics, str):
        metrics = [metrics]
    names = [str(Metric.parse(name)) for name in metrics]

    scores = score(queries, items, query_flags, item_flags, names)
    if scores.collapsed:
        warnings.warn(
            "All the queries, or all the database items, have the same code, so the scores say nothing "
            "about the method.",
            stacklevel=2,
        )
    if scores.unanswerable_queries:
        warnings.warn(
            f"{scores.unanswerable_queries} queries have no relevant item. These queries get the worst "
            "score, and still count in each metric.",
            stacklevel=2,
        )
    without_value = [name for name in names if name not in scores.values]
    if without_value:
        warnings.warn(
            f"{without_value[0]} is NaN, because only binary codes have a Hamming radius.", stacklevel=2
        )
    return {name: scores.values.get(name, float("nan")) for name in names}


def refuse_ternary(name: str, values: np.ndarray) -> None:
    """Refuse an array of -1, 0 and +1 that has all three."""
    zeros = np.count_nonzero(values == 0)
    if zeros and values.min() == -1:
        raise InputError(
            f"{name} has {zeros:,} zeros among values of -1 and +1, but a bit can have only two values. "
            "Turn each zero into -1 or +1. In Python, `codes > 0` treats the zeros as -1."
        )


def given_codes(name: str, values: Any) -> Codes:
    """Return a caller's argument as codes, or refuse it. Messages call the argument `name`."""
    if isinstance(values, Codes):
        return values
    try:
        array = values.toarray() if issparse(values) else np.asarray(values)
    except (RuntimeError, TypeError):
        raise InputError(
            f"{name} cannot be read as an array. For a PyTorch tensor, give `({name} > 0).cpu().numpy()`."
        ) from None
    codes = Bits(array)
    if not len(codes):
        raise InputError(f"{name} has no rows. Give at least one code.")
    if array.dtype == bool:
        return codes
    if np.isin(array, (-1, 0, 1)).all():
        refuse_ternary(name, array)
        return codes
    if _looks_packed(array):
        raise InputError(
            f"{name} looks like packed bytes, but the codes need one column for each bit. If the values are "
            "not packed, and each value above 0 stands for a 1, pass Bits(codes). Otherwise unpack the "
            "bytes first:\n"
            "  codes = np.unpackbits(codes, axis=1)"
        )
    raise InputError(
        f"{name} holds real values, and only binary codes can be ranked by Hamming distance. To score "
        f"their signs, give `{name} > 0`."
    )


def _looks_packed(array: np.ndarray) -> bool:
    if array.dtype == np.int8:
        return True
    return bool(array.min() >= 0 and (array == np.round(array)).all())
