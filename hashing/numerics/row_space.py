"""A view with far fewer rows than features, in the space that its rows span.

Let L be the Cholesky factor of X X', so that L L' = X X'. The rows of L then have the same lengths and angles
as the rows of X, but L has only as many columns as rows. X is L E, where E = L^-1 X has orthonormal rows.

For any bases B, |L - V B| therefore equals |X - V B E|. The best bases for X are combinations of X's rows, so
they have this form B E. A method can thus factorise L in the place of X, at a fraction of the cost, and
multiply its bases by E at the end.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.numerics.linalg import RANK_TOLERANCE, shifted_gram
from hashbench.hashing.numerics.moments import smaller_gram, suits_single_precision

_MIN_FEATURES = 1024
_MIN_FEATURES_PER_ROW = 1.5
_MAX_ROWS = 4096


class RowSpace:
    """The views of a training set, each in its row space if that saves time.

    Attributes:
        views: For each view, L if it saves time, and otherwise the view itself.
    """

    def __init__(self, train: TrainingSet):
        self._views = train.views
        self._factors: dict[int, np.ndarray] = {}
        for t in range(len(train.views)):
            if _saves_time(train, t):
                self._factors[t] = _factor(smaller_gram(train, t))
        self.views = list(train.views)
        for t, L in self._factors.items():
            self.views[t] = View(np.ascontiguousarray(L, np.float32))

    def in_features(self, view: int, D: np.ndarray) -> np.ndarray:
        """Map rows D from the columns of `views[view]` back to the view's own features: D L^-1 X."""
        if view not in self._factors:
            return D
        weights = solve_triangular(self._factors[view], D.T, "T", lower=True)
        return (self._views[view].T @ weights).T.astype(np.float64)


def _saves_time(train: TrainingSet, view: int) -> bool:
    X = train.views[view]
    rows, features = X.shape
    if X.sparse or rows > _MAX_ROWS:
        return False
    if features < max(_MIN_FEATURES, _MIN_FEATURES_PER_ROW * rows):
        return False
    return suits_single_precision(train, view)


def _factor(G: np.ndarray) -> np.ndarray:
    """Compute L. Centred or repeated rows make G singular, so G gets a ridge that is too small to matter."""
    return cholesky(shifted_gram(G, 100 * RANK_TOLERANCE * float(np.trace(G))), lower=True)
