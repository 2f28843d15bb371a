"""Gaussian kernel features of one view, through a fixed number of anchor examples (Nystrom's method)."""

from dataclasses import dataclass, replace

import numpy as np

from hashbench.core.saveable import saveable
from hashbench.data.preprocessing import Preprocessing, Preprocessor
from hashbench.data.view import Matrix, View, blocks
from hashbench.hashing.numerics.linalg import spectrum

_KERNEL_RANK = 1e-5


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
            U = self.centre(_rooted(X[rows], self.root, self.floor))
            block = U @ self.anchors
            block *= sharpness / _lengths(U)
            block -= sharpness
            np.subtract(np.exp(block, out=block), self.mean, out=K[rows])
        return K


@dataclass(frozen=True)
class AnchorFeatures:
    """An `AnchorMap` with what a fit needs of it."""

    map: AnchorMap
    whitening: np.ndarray
    """Turns similarities into coordinates whose products approximate the kernel."""
    training: np.ndarray
    """The similarities of the training rows."""


def anchor_features(
    X: View, count: int, width: float, root: bool, rng: np.random.Generator
) -> AnchorFeatures:
    """With `count` random rows as anchors, and s equal to `width` times the mean of |u - a|^2."""
    floor = None if X.sparse else X.stored.min(axis=0)
    centre = Preprocessor.fit(_rooted(X, root, floor), Preprocessing(scale=False))
    chosen = centre(_rooted(X[np.sort(rng.permutation(len(X))[:count])], root, floor))
    anchors = np.ascontiguousarray((np.asarray(chosen) / _lengths(chosen)).T)
    cosines = (anchors.T @ anchors).astype(np.float64)
    sharpness = float(np.float32(1 / (width * max(1 - cosines.mean(), 1e-6))))
    values, vectors = spectrum(np.exp(sharpness * (cosines - 1)), _KERNEL_RANK)

    uncentred = AnchorMap(root, floor, centre, anchors, sharpness, np.zeros(len(cosines), np.float32))
    training = uncentred(X)
    mean = training.mean(axis=0, dtype=np.float64).astype(np.float32)
    training -= mean
    return AnchorFeatures(replace(uncentred, mean=mean), vectors / np.sqrt(values), training)


def _rooted(X: View, root: bool, floor: np.ndarray | None) -> Matrix:
    if not root:
        return X.stored
    if floor is None:
        return X.stored.sign() * abs(X.stored).sqrt()
    return np.sqrt(np.maximum(X.stored - floor, 0))


def _lengths(X: View) -> np.ndarray:
    lengths = np.sqrt(X.squared_norms).astype(np.float32)[:, None]
    return np.where(lengths > 0, lengths, np.float32(1))
