"""Ranking binary codes by Hamming distance, without sorting."""

from collections.abc import Iterator

import numpy as np

from hashbench.data.view import blocks
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.overlaps import Masks
from hashbench.evaluation.ties import Labels, OwnRows, Ties

_SMALL = 35_000


def rank(
    queries: Bits, database: Bits, labels: Labels, own_rows: OwnRows | None = None
) -> Iterator[tuple[np.ndarray, Ties]]:
    """Blocks of queries, each with its ties. Group d holds the items at distance d."""
    distances = np.arange(queries.bits + 1)
    item_bits = np.asarray(database)
    is_small = len(database) < _SMALL
    if is_small:
        # The distance is the overlap of an item's ones and zeros with a query's zeros and ones.
        masks = Masks(np.hstack([item_bits, ~item_bits]), np.zeros(len(item_bits), int), labels)
    else:
        # Codes with m and n ones, of which they share a, are at the distance m + n - 2 a. That takes half
        # the masks, but a class of items for each n.
        item_ones, classes = np.unique(_ones(database.stored), return_inverse=True)
        masks = Masks(item_bits, classes, labels)

    def distance(query_rows: np.ndarray, item_rows: np.ndarray) -> np.ndarray:
        return _ones(queries.stored[query_rows] ^ database.stored[item_rows])

    for block in blocks(len(queries), 1 + 2**16 // (len(distances) * labels.grades)):
        rows = np.arange(block.start, block.stop)
        query_bits = np.asarray(queries[block])
        if is_small:
            members = np.hstack([~query_bits, query_bits])
            unshared = np.zeros((len(rows), 1), np.int64)
            step = 1
        else:
            members = query_bits
            unshared = _ones(queries.stored[block])[:, None] + item_ones
            step = -2
        counts = masks.counts(labels.queries[block], [members], unshared, [step], distances)
        if own_rows:
            own_rows.take_out(counts, rows, distance)
        yield rows, Ties(counts, distance(rows, rows % len(database)))


def _ones(packed: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", np.bitwise_count(packed), dtype=np.int64)
