"""The items nearest to one query, for people to look at. Scores never depend on an order within ties."""

import numpy as np

from hashbench.core.streams import stream
from hashbench.evaluation.codes import Bits, Codes


def nearest(query: Codes, items: Codes, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Their places and distances: Hamming for bits, and Jaccard for codesets. Ties are in a random order."""
    own, others = np.asarray(query), np.asarray(items)
    if isinstance(items, Bits):
        distances = (others != own).sum(axis=1)
    else:
        shared = ((others == own) & (own != 0)).sum(axis=1)
        distances = 1 - shared / np.maximum((others != 0).sum(axis=1) + (own != 0).sum() - shared, 1)
    places = np.lexsort([stream(0, "ties").random(len(others)), distances])[:count]
    return places, distances[places]
