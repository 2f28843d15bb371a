"""Ranking binary codes by Hamming distance, without sorting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hashbench.data.view import blocks
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.overlaps import Masks
from hashbench.evaluation.ties import Labels, Ties

_SMALL = 35_000


def rank(queries: Bits, database: Bits, labels: Labels) -> Iterator[tuple[Any, Ties]]:
    """Blocks of queries, each with its ties. Group d holds the items at distance d."""
    distances, bits = np.arange(queries.bits + 1), np.asarray(database)
    if is_small := len(database) < _SMALL:
        # The distance is the overlap of an item's ones and zeros with a query's zeros and ones.
        masks = Masks(np.hstack([bits, ~bits]), np.zeros(len(bits), int), labels)
    else:
        # Codes with m and n ones, of which they share a, are at the distance m + n - 2 a. That takes half
        # the masks, but a class of items for each n.
        ones, classes = np.unique(_ones(database.stored), return_inverse=True)
        masks = Masks(bits, classes, labels)
    for rows in blocks(len(queries), 1 + 2**16 // (len(distances) * labels.grades)):
        packed, own = queries.stored[rows], np.asarray(queries[rows])
        if is_small:
            members, unshared, step = np.hstack([~own, own]), np.zeros((len(own), 1), np.int64), 1
        else:
            members, unshared, step = own, _ones(packed)[:, None] + ones, -2
        partners = database.stored[np.arange(rows.start, rows.stop) % len(database)]
        counts = masks.counts(labels.queries[rows], [members], unshared, [step], distances)
        yield rows, Ties(counts, _ones(packed ^ partners))


def _ones(packed: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", np.bitwise_count(packed), dtype=np.int64)
