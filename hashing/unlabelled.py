"""Training examples with no label, for a supervised method that has no use for them.

Such a method would take them for a class of their own, since they share no label with any other example. So
it is fitted on the labelled examples, and the others are hashed afterwards, as new items would be.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hashbench.data.split import patterns
from hashbench.data.view import Matrix
from hashbench.evaluation.codes import Codes, placed
from hashbench.hashing.hasher import Hasher
from hashbench.hashing.method import Described, uses_labels


def usable_examples(method: Described, labels: np.ndarray | None, count: int) -> np.ndarray:
    """Return whether the method trains on each of `count` examples."""
    if labels is not None and uses_labels(method) and method.skips_unlabelled:
        return np.asarray(labels.any(axis=1))
    return np.ones(count, bool)


def with_unused_examples(
    hasher: Hasher, is_used: np.ndarray, matrices: Sequence[Matrix], rows: np.ndarray, observed: np.ndarray
) -> Hasher:
    """Return the hasher with a code for every training example, and not only for those that it used.

    Args:
        is_used: Whether each training example took part in the fit.
        matrices: Each view of the whole data set.
        rows: The training examples' rows in those.
        observed: Booleans, training examples x views.
    """
    if is_used.all():
        return hasher

    def completed(learned: Codes, sources: np.ndarray) -> Codes:
        parts = [(np.flatnonzero(is_used), learned)]
        pattern_of_row = np.where(is_used, 0, patterns(sources))
        for pattern in np.unique(pattern_of_row[~is_used]):
            places = np.flatnonzero(pattern_of_row == pattern)
            views = {t: matrices[t] for t in np.flatnonzero(sources[places[0]]).tolist()}
            parts.append((places, hasher.hash_rows(views, rows[places])))
        return placed(parts, len(rows))

    separate = []
    for t, learned in enumerate(hasher.separate):
        # A query searches the codes of the other views, unless an example has no other.
        others = observed & (np.arange(len(matrices)) != t)
        separate.append(completed(learned, np.where(others.any(axis=1, keepdims=True), others, observed)))
    return replace(hasher, codes=completed(hasher.codes, observed), separate=separate)
