"""Finding the items that are nearest to some queries. No score is computed from this order."""

from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.evaluation.arrays import given_codes


def nearest(queries: Any, items: Any, k: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """Return the row numbers and the distances of each query's k nearest items, nearest first.

    Both results have one row for each query. They have fewer than k columns if there are fewer items. Items
    at one distance stand in a random order, which is the same in every call.

    Args:
        queries: Codes, in any form that `evaluate` takes.
        items: Codes of the same kind and length. The distance is the Hamming distance for bits, the
            sensitive Jaccard distance for codesets, and 1 minus the cosine for the vectors of `unhashed`.
        k: How many items to find for each query.
    """
    query_codes = given_codes("queries", queries)
    item_codes = given_codes("items", items)
    if query_codes.describe() != item_codes.describe():
        raise InputError(
            f"the queries have {query_codes.describe()} and the items have {item_codes.describe()}. Hash "
            "both with the same model."
        )
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number from 1, not {k!r}.")

    order = stream(0, "ties").permutation(len(item_codes))
    shuffled = item_codes[order]
    rows = []
    distances = []
    for code in query_codes.stored:
        all_distances = shuffled.distances_to(code)
        places = np.argsort(all_distances, kind="stable")[:k]
        rows.append(order[places])
        distances.append(all_distances[places])
    return np.array(rows), np.array(distances)
