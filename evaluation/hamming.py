"""Ranking binary codes by Hamming distance, without sorting."""

import numpy as np

from hashbench.data.view import blocks
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.overlaps import Masks
from hashbench.evaluation.relevance import Relevance
from hashbench.evaluation.ties import Ranking, Ties

_MIN_LARGE_DATABASE = 35_000
"""From this many items, it is faster to count the shared ones than to count the differing bits."""
_BLOCK_COUNTS = 2**16
"""A block of queries has about this many counts: queries x distances x grades."""


def rank(queries: Bits, database: Bits, relevance: Relevance) -> Ranking:
    """Rank the database for each query. Group d holds the items at distance d."""
    distances = np.arange(queries.bits + 1)
    item_bits = np.asarray(database)
    is_small = len(database) < _MIN_LARGE_DATABASE
    if is_small:
        # The distance is the overlap of an item's ones and zeros with a query's zeros and ones.
        masks = Masks(np.hstack([item_bits, ~item_bits]), np.zeros(len(item_bits), int), relevance)
    else:
        # Two codes with m and n ones, of which they share a, are at the distance m + n - 2 a. This needs
        # only half as many masks, but the items must be sorted into one class for each n.
        item_ones, classes = np.unique(_count_ones(database.stored), return_inverse=True)
        masks = Masks(item_bits, classes, relevance)

    def distance(query_rows: np.ndarray, item_rows: np.ndarray) -> np.ndarray:
        return _count_ones(queries.stored[query_rows] ^ database.stored[item_rows])

    block_size = 1 + _BLOCK_COUNTS // (len(distances) * relevance.grades)
    for block in blocks(len(queries), block_size):
        rows = np.arange(block.start, block.stop)
        query_bits = np.asarray(queries[block])
        if is_small:
            members = np.hstack([~query_bits, query_bits])
            start_distances = np.zeros((len(rows), 1), np.int64)
            step = 1
        else:
            members = query_bits
            start_distances = _count_ones(queries.stored[block])[:, None] + item_ones
            step = -2
        counts = masks.counts(relevance.query_labels[block], [members], start_distances, [step], distances)
        relevance.correct(counts, rows, distance)
        partner_distances = distance(rows, rows % len(database))
        yield rows, Ties(counts, partner_distances)


def _count_ones(packed: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", np.bitwise_count(packed), dtype=np.int64)
