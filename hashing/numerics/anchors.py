"""Gaussian kernel features of one view, through a fixed number of anchor examples (Nystrom's method)."""

import numpy as np
from scipy.sparse import issparse

from hashbench.data.view import Matrix, Preprocessor, View, blocks, row_norms
from hashbench.hashing.numerics.linalg import spectrum

_KERNEL_RANK = 1e-5


class AnchorMap:
    """Similarities exp(-|u - a|^2 / s) to anchors a, centred on the training rows.

    u is an item's direction from the mean, and s is `width` times the mean of |u - a|^2. With `root`,
    each feature is first replaced by the square root of its height above its training minimum, which
    evens out the variance of counts and histograms.
    """

    def __init__(self, X: View, anchors: int, width: float, root: bool, rng: np.random.Generator):
        self._root = root
        self._floor = None if issparse(X._matrix) else X._matrix.min(axis=0)
        self._centre = Preprocessor.fit(self._rooted(X), scale=False)
        chosen = self._centre(self._rooted(X[np.sort(rng.permutation(len(X))[:anchors])]))
        self._anchors = np.ascontiguousarray((np.asarray(chosen) / _lengths(chosen)).T)
        cosines = (self._anchors.T @ self._anchors).astype(np.float64)
        self._sharpness = np.float32(1 / (width * max(1 - cosines.mean(), 1e-6)))

        values, vectors = spectrum(np.exp(self._sharpness * (cosines - 1)), _KERNEL_RANK)
        self.whitening = vectors / np.sqrt(values)
        """Turns similarities into coordinates whose products approximate the kernel."""
        self._mean = np.zeros(len(cosines), np.float32)
        self.training = self(X)
        self._mean = self.training.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.training -= self._mean

    def _rooted(self, X: View) -> Matrix:
        matrix = X._matrix
        if not self._root:
            return matrix
        if self._floor is None:
            return matrix.sign() * abs(matrix).sqrt()
        return np.sqrt(np.maximum(matrix - self._floor, 0))

    def __call__(self, X: View) -> np.ndarray:
        K = np.empty((len(X), len(self._mean)), np.float32)
        for rows in blocks(len(X), 1024):
            U = self._centre(self._rooted(X[rows]))
            block = U @ self._anchors
            block *= self._sharpness / _lengths(U)
            block -= self._sharpness
            np.subtract(np.exp(block, out=block), self._mean, out=K[rows])
        return K


def _lengths(X: View) -> np.ndarray:
    lengths = np.sqrt(row_norms(X)).astype(np.float32)[:, None]
    return np.where(lengths > 0, lengths, np.float32(1))


def moment(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A' B, from single-precision blocks summed in double precision."""
    return sum((A[rows].T @ B[rows] for rows in blocks(len(A))), np.zeros((A.shape[1], B.shape[1])))
