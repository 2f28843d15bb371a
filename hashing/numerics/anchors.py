"""Gaussian kernel features of one view, through a fixed number of anchor examples (Nystrom's method)."""

from dataclasses import dataclass, replace

import numpy as np

from hashbench.core.saveable import saveable
from hashbench.data.preprocessing import Preprocessor
from hashbench.data.view import Matrix, View, blocks
from hashbench.hashing.numerics.linalg import ridge_solver

_MOST_KEPT = 150_000_000
"""Similarities of one view, at four bytes each."""


@saveable("anchor map")
@dataclass(frozen=True)
class AnchorMap:
    """Similarities exp(-|u - a|^2 / s) to anchors a, less their `mean` over the training rows.

    u is an item's direction from the mean, and s is 2 / `sharpness`. With `root`, each feature is first
    replaced by the square root of its height above `floor`, its training minimum. That evens out the
    variance of counts and histograms.
    """

    root: bool
    floor: np.ndarray | None
    centre: Preprocessor
    anchors: np.ndarray
    """Features x anchors, each of length 1."""
    sharpness: float
    mean: np.ndarray

    def __call__(self, X: View) -> np.ndarray:
        K, sharpness = np.empty((len(X), len(self.mean)), np.float32), np.float32(self.sharpness)
        for rows in blocks(len(X), 1024):
            U = self.centre(_rooted(X[rows], self.root, self.floor), overwrite=self.root)
            block = self.cosines(U, times=sharpness)
            block -= sharpness
            np.subtract(np.exp(block, out=block), self.mean, out=K[rows])
        return K

    def cosines(self, U: View, times: np.float32) -> np.ndarray:
        """Between the rows of U and the anchors, multiplied by a number."""
        products = U @ self.anchors
        products *= times / _lengths(U)
        return products


class Anchors:
    """`count` random rows of X, at the places `rows`, from which a kernel of any width can be made.

    A width is relative to the mean squared distance between the anchors.
    """

    def __init__(self, X: View, count: int, root: bool, rng: np.random.Generator):
        floor = None if X.sparse else X.stored.min(axis=0)
        total = sum(_rooted(X[rows], root, floor).astype(np.float64).sum(axis=0) for rows in blocks(len(X)))
        centre = Preprocessor.centring(np.asarray(total) / len(X), X.sparse)
        self.rows = np.sort(rng.permutation(len(X))[:count])
        U = centre(_rooted(X[self.rows], root, floor))
        directions = np.ascontiguousarray((np.asarray(U) / _lengths(U)).T)
        self._map = AnchorMap(root, floor, centre, directions, 1.0, np.zeros(len(U), np.float32))
        self._cosines = self._map.cosines(U, np.float32(1)).astype(np.float64)

    def map(self, width: float) -> AnchorMap:
        return replace(self._map, sharpness=1 / (width * max(1 - float(self._cosines.mean()), 1e-6)))

    def kernel(self, width: float) -> np.ndarray:
        """Their similarities to each other."""
        return np.exp(self.map(width).sharpness * (self._cosines - 1))


class KernelFeatures:
    """The centred similarities K of a view's training rows to the anchors, and the `map` that gives them.

    K is kept if it is small enough. Otherwise it is computed again, a block at a time, when it is needed.
    """

    def __init__(self, X: View, anchors: Anchors, width: float):
        self.map, self._kernel = anchors.map(width), anchors.kernel(width)
        self._X, self._kept = X, self.map(X) if len(X) * len(self._kernel) <= _MOST_KEPT else None
        total = np.sum([self.of(rows).sum(axis=0, dtype=np.float64) for rows in blocks(len(X))], axis=0)
        self.map = replace(self.map, mean=(total / len(X)).astype(np.float32))
        if self._kept is not None:
            self._kept -= self.map.mean
        self._gram = np.zeros(self._kernel.shape)
        for K in map(self.of, blocks(len(X))):
            self._gram += K.T @ K
        self.mean_variance = len(X) * float(1 - self._kernel.mean()) / len(self._kernel)

    def of(self, rows: slice) -> np.ndarray:
        return self.map(self._X[rows]) if self._kept is None else self._kept[rows]

    def times(self, W: np.ndarray) -> np.ndarray:
        """K W."""
        return np.vstack([self.of(rows) @ W.astype(np.float32) for rows in blocks(len(self._X))])

    def shrunk(self, ridge: float) -> np.ndarray:
        """K' K, plus `ridge` times the anchors' own kernel, and a little that outweighs round-off."""
        round_off = np.finfo(np.float32).eps * (np.trace(self._gram) + ridge * len(self._kernel)) + 1e-30
        return self._gram + ridge * self._kernel + round_off * np.eye(len(self._kernel))

    def regression(self, T: np.ndarray, ridge: float) -> np.ndarray:
        """The weights of the kernel ridge regression onto T."""
        KT = np.zeros((len(self._kernel), T.shape[1]))
        for rows in blocks(len(T)):
            KT += self.of(rows).T @ T[rows]
        return ridge_solver(self.shrunk(ridge), 0)(KT)


def _rooted(X: View, root: bool, floor: np.ndarray | None) -> Matrix:
    if not root:
        return X.stored
    if floor is None:
        return X.stored.sign() * abs(X.stored).sqrt()
    heights = X.stored - floor
    return np.sqrt(np.maximum(heights, 0, out=heights), out=heights)


def _lengths(X: View) -> np.ndarray:
    """A column of the rows' lengths, to divide by: 1 for a row of zeros."""
    norms = np.sqrt(X.squared_norms).astype(np.float32)[:, None]
    return np.where(norms > 0, norms, np.float32(1))
