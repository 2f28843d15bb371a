"""Finding the items nearest to one query, to show them to a person. No score is computed from this order."""

import numpy as np

from hashbench.core.streams import stream
from hashbench.evaluation.codes import Bits, Codes


def nearest(query: Codes, items: Codes, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the row numbers and the distances of the `count` nearest items. Ties are in a random order.

    The distance is Hamming distance for bits, and Jaccard distance for codesets.
    """
    query_code = np.asarray(query)
    item_codes = np.asarray(items)
    if isinstance(items, Bits):
        distances = (item_codes != query_code).sum(axis=1)
    else:
        shared = ((item_codes == query_code) & (query_code != 0)).sum(axis=1)
        union = (item_codes != 0).sum(axis=1) + (query_code != 0).sum() - shared
        distances = 1 - shared / np.maximum(union, 1)
    tie_breakers = stream(0, "ties").random(len(item_codes))
    rows = np.lexsort([tie_breakers, distances])[:count]
    return rows, distances[rows]
