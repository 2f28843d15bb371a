"""All views of a training set in a Gaussian kernel's space, and the neighbours that they have there."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from hashbench.data.neighbours import approximate
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks
from hashbench.hashing.layers import UnitRows
from hashbench.hashing.numerics.anchors import AnchorFeatures
from hashbench.hashing.numerics.linalg import spectrum

_LEADING_AXES = 200
_TIEBREAK = 0.03
_PROBES = 5
"""Cells of the approximate search. It is exact up to 5,120 rows."""


class KernelSpace:
    """Kernel PCA of each view, over all the rows that have it.

    Attributes:
        variances: For each view, the sum of squares along each principal axis, largest first.
        axes: For each view, the matrix that turns similarities into coordinates on those axes.
    """

    def __init__(self, train: TrainingSet, features: Sequence[AnchorFeatures]):
        # `train` holds this space as shared work. If each held the other, neither would be freed in time.
        self._train, self.features = train.with_views(train.views), features
        self.variances, self.axes = [], []
        for phi, X in zip(features, train.views, strict=True):
            G = np.zeros((len(phi.whitening),) * 2)
            for rows in blocks(len(X)):
                K = phi.of(rows)
                G += K.T @ K
            values, vectors = spectrum(phi.whitening.T @ G @ phi.whitening)
            self.variances.append(values)
            self.axes.append(phi.whitening @ vectors)

    def shrunk(self, view: int, ridge: float) -> np.ndarray:
        """Each axis's variance, plus `ridge` times their mean."""
        values = self.variances[view]
        return values + ridge * values.sum() / self.features[view].whitening.shape[1]

    def regression(self, view: int, T: np.ndarray, ridge: float) -> np.ndarray:
        """The ridge regression from a view's similarities onto T."""
        E = self.axes[view]
        return E @ (E.T @ self.features[view].transposed_times(T) / self.shrunk(view, ridge)[:, None])

    @cached_property
    def coordinates(self) -> TrainingSet:
        """The examples on each view's leading axes. Their neighbours are those at the smallest angle."""
        Z = [phi.times(E[:, :_LEADING_AXES]) for phi, E in zip(self.features, self.axes, strict=True)]

        @lru_cache(len(Z))
        def neighbours(view: int, k: int) -> tuple[np.ndarray, np.ndarray]:
            everyone = np.arange(len(Z[view]))
            rows, squared = approximate.search(_directions(Z[view]), everyone, everyone, k, _PROBES)
            return rows, np.sqrt(squared)

        def finder(view: int, queries: slice, among: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
            return neighbours(view, k)  # Graphs only ever ask for all rows among all.

        return TrainingSet(list(map(View, Z)), self._train.size, finder, self._train.observed)


def _directions(Z: np.ndarray) -> np.ndarray:
    """Z's rows at length 1, and one small random coordinate.

    Without that, round-off would choose among rows that are equally near.
    """
    directions = np.empty((len(Z), Z.shape[1] + 1), np.float32)
    for rows in blocks(len(Z)):
        directions[rows, :-1] = UnitRows()(Z[rows])
    directions[:, -1] = np.float32(_TIEBREAK) * np.random.default_rng(0).random(len(Z), np.float32)
    return directions
