"""Ranking binary codes by Hamming distance, without sorting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hashbench.data.view import blocks
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.overlaps import Masks
from hashbench.evaluation.ties import Labels, Ties


def rank(queries: Bits, database: Bits, labels: Labels) -> Iterator[tuple[Any, Ties]]:
    """Blocks of queries, each with its ties. Group d holds the items at distance d.

    Codes with m and n ones, of which they share a, are at the distance m + n - 2 a.
    """
    ones, classes = np.unique(_ones(database.stored), return_inverse=True)
    masks, distances = Masks(np.asarray(database), classes, labels), np.arange(queries.bits + 1)
    for rows in blocks(len(queries), 1 + 2**16 // (len(distances) * labels.grades)):
        asking, partners = queries[rows], database.stored[np.arange(rows.start, rows.stop) % len(database)]
        unshared = _ones(asking.stored)[:, None] + ones
        counts = masks.counts(labels.queries[rows], [np.asarray(asking)], unshared, [-2], distances)
        yield rows, Ties(counts, _ones(asking.stored ^ partners))


def _ones(packed: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", np.bitwise_count(packed), dtype=np.int64)
