"""Gaussian kernel features of one view, through a fixed number of anchor examples (Nystrom's method)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from hashbench.core.saveable import saveable
from hashbench.data.preprocessing import Preprocessor
from hashbench.data.view import Matrix, View, blocks
from hashbench.hashing.numerics.linalg import ridge_solver

_MAX_KEPT = 150_000_000
"""The largest number of one view's similarities that are kept in memory, at four bytes each."""
MIN_DEFAULT_ANCHORS = 1000
MAX_DEFAULT_ANCHORS = 3000


def default_anchors(rows: int) -> int:
    """More rows can fit a finer function. The time of a fit grows with the square of the anchors."""
    return int(np.clip(rows // 8, MIN_DEFAULT_ANCHORS, MAX_DEFAULT_ANCHORS))


@saveable("anchor map")
@dataclass(frozen=True)
class AnchorMap:
    """A step that gives the similarities exp(-|u - a|^2 / s) to anchors a, less their training `mean`.

    u is an item's direction from the mean, and s is 2 / `sharpness`. With `root`, each feature is first
    replaced by the square root of its height above `floor`, its training minimum. The root evens out the
    variance of counts and histograms.
    """

    root: bool
    floor: np.ndarray | None
    centre: Preprocessor
    anchors: np.ndarray
    """The anchors as columns, each of length 1."""
    sharpness: float
    mean: np.ndarray

    def __call__(self, X: View) -> np.ndarray:
        K = np.empty((len(X), len(self.mean)), np.float32)
        sharpness = np.float32(self.sharpness)
        for rows in blocks(len(X), 1024):
            U = self.centre(_rooted(X[rows], self.root, self.floor), overwrite=self.root)
            block = self.cosines(U, times=sharpness)
            block -= sharpness
            np.subtract(np.exp(block, out=block), self.mean, out=K[rows])
        return K

    def cosines(self, U: View, times: np.float32) -> np.ndarray:
        """Compute the cosines between the rows of U and the anchors, multiplied by `times`."""
        products = U @ self.anchors
        products *= times / _lengths(U)
        return products


class Anchors:
    """A sample of `count` rows of X, from which a kernel of any width can be made. `rows` has their numbers.

    A width is relative to the mean squared distance between the anchors.
    """

    def __init__(self, X: View, count: int, root: bool, rng: np.random.Generator):
        floor = None if X.sparse else X.stored.min(axis=0)
        total = sum(_rooted(X[rows], root, floor).astype(np.float64).sum(axis=0) for rows in blocks(len(X)))
        centre = Preprocessor.centring(np.asarray(total) / len(X), X.sparse)
        self.rows = np.sort(rng.permutation(len(X))[:count])
        U = centre(_rooted(X[self.rows], root, floor))
        directions = np.ascontiguousarray((np.asarray(U) / _lengths(U)).T)
        mean = np.zeros(len(U), np.float32)
        self._map = AnchorMap(root, floor, centre, directions, sharpness=1.0, mean=mean)
        self._cosines = self._map.cosines(U, np.float32(1)).astype(np.float64)

    def map(self, width: float) -> AnchorMap:
        """Return the step that compares items with the anchors, under a kernel of this width."""
        half_mean_squared_distance = max(1 - float(self._cosines.mean()), 1e-6)
        return replace(self._map, sharpness=1 / (width * half_mean_squared_distance))

    def kernel(self, width: float) -> np.ndarray:
        """Compute the anchors' similarities to each other."""
        return np.exp(self.map(width).sharpness * (self._cosines - 1))


class KernelFeatures:
    """The centred similarities K of a view's training rows to the anchors, and the `map` that gives them.

    K is kept if it is small enough. Otherwise it is computed again, a block at a time, when it is needed.
    """

    def __init__(self, X: View, anchors: Anchors, width: float):
        self.map = anchors.map(width)
        self._kernel = anchors.kernel(width)
        self._X = X
        self._kept = self.map(X) if len(X) * len(self._kernel) <= _MAX_KEPT else None

        total = np.sum([self.of(rows).sum(axis=0, dtype=np.float64) for rows in blocks(len(X))], axis=0)
        self.map = replace(self.map, mean=(total / len(X)).astype(np.float32))
        if self._kept is not None:
            self._kept -= self.map.mean

        self._gram = np.zeros(self._kernel.shape)
        for rows in blocks(len(X)):
            K = self.of(rows)
            self._gram += K.T @ K
        self.mean_variance = len(X) * float(1 - self._kernel.mean()) / len(self._kernel)

    def of(self, rows: slice) -> np.ndarray:
        """Return these rows of K."""
        if self._kept is None:
            return self.map(self._X[rows])
        return self._kept[rows]

    def times(self, W: np.ndarray) -> np.ndarray:
        """Compute K W."""
        return np.vstack([self.of(rows) @ W.astype(np.float32) for rows in blocks(len(self._X))])

    def shrunk(self, ridge: float) -> np.ndarray:
        """Compute K' K, plus `ridge` times the anchors' own kernel, plus a ridge that outweighs round-off."""
        round_off = np.finfo(np.float32).eps * (np.trace(self._gram) + ridge * len(self._kernel)) + 1e-30
        return self._gram + ridge * self._kernel + round_off * np.eye(len(self._kernel))

    def regression(self, T: np.ndarray, ridge: float) -> np.ndarray:
        """Find the weights of the kernel ridge regression onto the targets T."""
        KT = np.zeros((len(self._kernel), T.shape[1]))
        for rows in blocks(len(T)):
            KT += self.of(rows).T @ T[rows]
        return ridge_solver(self.shrunk(ridge), 0)(KT)

    def own_weights(self, ridge: float) -> np.ndarray:
        """Compute the weight that each row's own target has in the regression's prediction for that row.

        For a row k of K, that is k (L L')^-1 k', where L L' is the matrix `shrunk`.
        """
        L = cholesky(self.shrunk(ridge), lower=True).astype(np.float32)
        weights = np.empty(len(self._X), np.float32)
        for rows in blocks(len(weights)):
            solved = solve_triangular(L, self.of(rows).T, lower=True, check_finite=False)
            weights[rows] = np.einsum("ij,ij->j", solved, solved)
        return weights


def _rooted(X: View, root: bool, floor: np.ndarray | None) -> Matrix:
    """With `root`, take the square roots of the heights above `floor`. A sparse view keeps its signs."""
    if not root:
        return X.stored
    if floor is None:
        return X.stored.sign() * abs(X.stored).sqrt()
    heights = X.stored - floor
    return np.sqrt(np.maximum(heights, 0, out=heights), out=heights)


def _lengths(X: View) -> np.ndarray:
    """Return the rows' lengths as a column to divide by. A row of zeros gets 1."""
    norms = np.sqrt(X.squared_norms).astype(np.float32)[:, None]
    return np.where(norms > 0, norms, np.float32(1))
