"""Gaussian kernel features against random anchor examples, as the kernel baselines define them."""

from dataclasses import dataclass, replace

import numpy as np

from hashbench.core.saveable import saveable
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks


@saveable("gaussian kernel")
@dataclass(frozen=True)
class GaussianKernel:
    """exp(-|x - a|^2 / width) for each anchor a, less `mean`."""

    anchors: np.ndarray
    """Features x anchors."""
    width: float
    mean: np.ndarray

    def __call__(self, X: View) -> np.ndarray:
        K = np.empty((len(X), self.anchors.shape[1]), np.float32)
        for rows in blocks(len(X), 1024):
            exponent = squared_distances(X[rows], self.anchors)
            exponent *= np.float32(-1 / self.width)
            np.subtract(np.exp(exponent, out=exponent), self.mean, out=K[rows])
        return K


def squared_distances(X: View, anchors: np.ndarray) -> np.ndarray:
    """From each row of X to each anchor (a column)."""
    distances = X @ anchors
    distances *= -2
    distances += X.squared_norms.astype(np.float32)[:, None]
    distances += np.einsum("ij,ij->j", anchors, anchors)
    return np.maximum(distances, 0, out=distances)


def anchors_at(X: View, rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.asarray(X[rows]).T)


def random_anchors(X: View, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` rows, or all of them if there are fewer."""
    return anchors_at(X, np.sort(rng.permutation(len(X))[:count]))


def mean_squared_distance(X: View, anchors: np.ndarray | None = None) -> float:
    """From the rows to the anchors or, with none, between all rows. Never 0, so that it can divide."""
    mean = (X.T @ np.ones(len(X))).astype(np.float64) / len(X)
    own = X.squared_norms.mean()
    if anchors is None:
        return float(max(2 * (own - mean @ mean), 1e-30))
    A = anchors.astype(np.float64)
    return float(max(own + (A**2).sum(axis=0).mean() - 2 * mean @ A.mean(axis=1), 1e-30))


def centred_kernel(
    X: View, count: int, width: float, rng: np.random.Generator
) -> tuple[GaussianKernel, View]:
    """The map exp(-D / (2 `width` mean(D))), centred on the training rows, and their features under it."""
    anchors = random_anchors(X, count, rng)
    kernel = GaussianKernel(anchors, 2 * width * mean_squared_distance(X, anchors), np.zeros(1, np.float32))
    K = kernel(X)
    mean = K.mean(axis=0, dtype=np.float64).astype(np.float32)
    K -= mean
    return replace(kernel, mean=mean), View(K)


def kernel_views(
    train: TrainingSet, counts: tuple[int, ...], width: float, seed: int
) -> tuple[list[GaussianKernel], TrainingSet]:
    """Each view's centred kernel with its count of anchors, and the training set under those kernels."""
    rng = stream(seed, "anchors")
    made = [centred_kernel(X, count, width, rng) for X, count in zip(train.views, counts, strict=True)]
    return [kernel for kernel, _ in made], train.with_views([K for _, K in made])
