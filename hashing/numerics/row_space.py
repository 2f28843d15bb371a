"""A view with far fewer rows than features, in the space that its rows span.

With L L' = X X', the rows of L have the same lengths and angles as those of X, and there are only as many
columns as rows. A factorisation of L is one of X, at a fraction of the cost.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.numerics.linalg import RANK_TOLERANCE, shifted_gram
from hashbench.hashing.numerics.moments import is_even, smaller_gram

_FEWEST_FEATURES, _MOST_ROWS = 1024, 4096


class RowSpace:
    """`views` has L in the place of each view for which that pays."""

    def __init__(self, train: TrainingSet):
        self._views = train.views
        self._factors = {
            t: _factor(smaller_gram(train, t))
            for t, X in enumerate(train.views)
            if not X.sparse
            and X.shape[1] >= max(_FEWEST_FEATURES, 1.5 * len(X))
            and len(X) <= _MOST_ROWS
            and is_even(train, t)
        }
        narrow = {t: View(np.ascontiguousarray(L, np.float32)) for t, L in self._factors.items()}
        self.views = [narrow.get(t, X) for t, X in enumerate(train.views)]

    def in_features(self, view: int, D: np.ndarray) -> np.ndarray:
        """Rows D of that space, in the view's own features: D L^-1 X."""
        if view not in self._factors:
            return D
        weights = solve_triangular(self._factors[view], D.T, "T", lower=True)
        return (self._views[view].T @ weights).T.astype(np.float64)


def _factor(G: np.ndarray) -> np.ndarray:
    """Centred or repeated rows make G singular, so it gets a ridge that is too small to matter."""
    return cholesky(shifted_gram(G, 100 * RANK_TOLERANCE * float(np.trace(G))), lower=True)
