"""Finding the items that are nearest to some queries. No score is computed from this order."""

from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.evaluation.arrays import given_codes


def nearest(queries: Any, items: Any, k: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """Find the k items that are nearest to each query.

    The result is two arrays, `rows` and `distances`, with one row for each query and the nearest item first.
    `rows[i]` holds the row numbers in `items` of the neighbours of query i, and `distances[i]` holds their
    distances. Items at the same distance stand in a random order, which is the same in every call.

    - `queries` holds codes, in any form that `evaluate` takes.
    - `items` holds the codes to search, which must have the same kind and length.
    - `k` is the number of items to find for each query. If there are fewer items, the arrays have fewer
      columns.

    For `Bits`, the distance is the Hamming distance. For `Codesets`, it is the sensitive Jaccard distance,
    which measures how little two sets overlap and is defined under `Codesets`. For the real vectors of the
    method `unhashed`, it is 1 minus the cosine. Bad input raises a `ValueError` that names the cause.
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
