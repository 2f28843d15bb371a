"""Gaussian kernel features of one view, through a fixed number of anchor examples (Nystrom's method)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hashbench.core.saveable import saveable
from hashbench.data.preprocessing import Preprocessor
from hashbench.data.view import Matrix, View, blocks
from hashbench.hashing.layers import UnitRows
from hashbench.hashing.numerics.linalg import spectrum

_KERNEL_RANK = 1e-5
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
            block = self.cosines(self.centred(X[rows]), times=sharpness)
            block -= sharpness
            np.subtract(np.exp(block, out=block), self.mean, out=K[rows])
        return K

    def centred(self, X: View) -> View:
        """The items' directions u, before they are scaled to length 1."""
        return self.centre(_rooted(X, self.root, self.floor), overwrite=self.root)

    def cosines(self, U: View, times: np.float32) -> np.ndarray:
        """Between these directions and the anchors, multiplied by a number."""
        products = U @ self.anchors
        products *= times / lengths(U)
        return products


@saveable("guided anchor map")
@dataclass(frozen=True)
class GuidedAnchorMap(AnchorMap):
    """A share `focus` of each cosine is taken between u G and a G, which hold the directions that matter."""

    G: np.ndarray
    focus: float

    def cosines(self, U: View, times: np.float32) -> np.ndarray:
        total = super().cosines(U, times * np.float32(1 - self.focus))
        total += times * np.float32(self.focus) * UnitRows()(U @ self.G) @ self._guided_anchors
        return total

    @cached_property
    def _guided_anchors(self) -> np.ndarray:
        return UnitRows()(self.anchors.T @ self.G).T


class AnchorFeatures:
    """An `AnchorMap` with `count` random rows of X as anchors, and what a fit needs of it.

    s is `width` times the mean of |u - a|^2. A `guide` is the G and the focus of a `GuidedAnchorMap`.
    The training rows' similarities are kept if they are few enough. Otherwise they are computed again, a
    block at a time, whenever they are needed.

    Attributes:
        whitening: Turns similarities into coordinates whose products approximate the kernel.
    """

    def __init__(
        self,
        X: View,
        count: int,
        width: float,
        root: bool,
        rng: np.random.Generator,
        guide: tuple[np.ndarray, float] | None = None,
    ):
        floor = None if X.sparse else X.stored.min(axis=0)
        total = sum(_rooted(X[rows], root, floor).astype(np.float64).sum(axis=0) for rows in blocks(len(X)))
        centre = Preprocessor.centring(np.asarray(total) / len(X), X.sparse)
        chosen = X[np.sort(rng.permutation(len(X))[:count])]
        U = centre(_rooted(chosen, root, floor))
        anchors = np.ascontiguousarray((np.asarray(U) / lengths(U)).T)
        fields = root, floor, centre, anchors, 1.0, np.zeros(len(chosen), np.float32)
        self.map = GuidedAnchorMap(*fields, *guide) if guide else AnchorMap(*fields)

        cosines = self.map.cosines(U, np.float32(1)).astype(np.float64)
        sharpness = float(np.float32(1 / (width * max(1 - cosines.mean(), 1e-6))))
        values, vectors = spectrum(np.exp(sharpness * (cosines - 1)), _KERNEL_RANK)
        self.whitening = vectors / np.sqrt(values)

        self.map = replace(self.map, sharpness=sharpness)
        self._X, self._kept = X, self.map(X) if len(X) * len(cosines) <= _MOST_KEPT else None
        sums = [self.of(rows).sum(axis=0, dtype=np.float64) for rows in blocks(len(X))]
        self.map = replace(self.map, mean=(np.sum(sums, axis=0) / len(X)).astype(np.float32))
        if self._kept is not None:
            self._kept -= self.map.mean

    def of(self, rows: slice) -> np.ndarray:
        """The similarities of some training rows."""
        return self.map(self._X[rows]) if self._kept is None else self._kept[rows]

    def times(self, W: np.ndarray) -> np.ndarray:
        """K W, for the similarities K of all training rows."""
        W, KW = W.astype(np.float32), np.empty((len(self._X), W.shape[1]), np.float32)
        for rows in blocks(len(KW)):
            KW[rows] = self.of(rows) @ W
        return KW

    def transposed_times(self, M: np.ndarray) -> np.ndarray:
        """K' M."""
        total = np.zeros((len(self.whitening), M.shape[1]))
        for rows in blocks(len(M)):
            total += self.of(rows).T @ M[rows]
        return total


def _rooted(X: View, root: bool, floor: np.ndarray | None) -> Matrix:
    if not root:
        return X.stored
    if floor is None:
        return X.stored.sign() * abs(X.stored).sqrt()
    heights = X.stored - floor
    return np.sqrt(np.maximum(heights, 0, out=heights), out=heights)


def lengths(X: View) -> np.ndarray:
    """A column of the rows' lengths, to divide by: 1 for a row of zeros."""
    norms = np.sqrt(X.squared_norms).astype(np.float32)[:, None]
    return np.where(norms > 0, norms, np.float32(1))
