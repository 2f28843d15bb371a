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
    """A step that gives exp(-|x - a|^2 / width) for each anchor a, less `mean`."""

    anchors: np.ndarray
    """The anchors as columns."""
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
    """Compute the squared distance from each row of X to each anchor. The anchors are columns."""
    distances = X @ anchors
    distances *= -2
    distances += X.squared_norms.astype(np.float32)[:, None]
    distances += np.einsum("ij,ij->j", anchors, anchors)
    return np.maximum(distances, 0, out=distances)


def anchors_at(X: View, rows: np.ndarray) -> np.ndarray:
    """Return these rows of X as dense columns."""
    return np.ascontiguousarray(np.asarray(X[rows]).T)


def random_anchors(X: View, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw `count` rows as anchors, or all the rows if there are fewer."""
    return anchors_at(X, np.sort(rng.permutation(len(X))[:count]))


def mean_squared_distance(X: View, anchors: np.ndarray | None = None) -> float:
    """Compute the mean squared distance from a row to an anchor or, without anchors, to another row.

    The result is never 0, so that a caller can divide by it.
    """
    mean = (X.T @ np.ones(len(X))).astype(np.float64) / len(X)
    row_squares = X.squared_norms.mean()
    if anchors is None:
        distance = 2 * (row_squares - mean @ mean)
    else:
        A = anchors.astype(np.float64)
        anchor_squares = (A**2).sum(axis=0).mean()
        distance = row_squares + anchor_squares - 2 * mean @ A.mean(axis=1)
    return float(max(distance, 1e-30))


def centred_kernel(
    X: View, count: int, width: float, rng: np.random.Generator
) -> tuple[GaussianKernel, View]:
    """Return a kernel that is centred on the rows of X, and the features that it gives those rows.

    For squared distances D to the anchors, the kernel is exp(-D / (2 `width` mean(D))).
    """
    anchors = random_anchors(X, count, rng)
    kernel = GaussianKernel(anchors, 2 * width * mean_squared_distance(X, anchors), np.zeros(1, np.float32))
    K = kernel(X)
    mean = K.mean(axis=0, dtype=np.float64).astype(np.float32)
    K -= mean
    return replace(kernel, mean=mean), View(K)


def kernel_views(
    train: TrainingSet, counts: tuple[int, ...], width: float, seed: int
) -> tuple[list[GaussianKernel], TrainingSet]:
    """Return each view's centred kernel, with `counts[t]` anchors, and the training set of their features."""
    rng = stream(seed, "anchors")
    kernels = []
    features = []
    for X, count in zip(train.views, counts, strict=True):
        kernel, K = centred_kernel(X, count, width, rng)
        kernels.append(kernel)
        features.append(K)
    return kernels, train.with_views(features)
