"""Generated rows that stand in for deep features. Scores on them mean nothing."""

from pathlib import Path

import numpy as np

from hashbench.data.neighbours import exact
from hashbench.data.view import blocks

LATENT = 20
CLASSES = 81
WIDTH = 500


def deep_features(rows: int) -> np.ndarray:
    """Overlapping Gaussian classes, through a random two-layer ReLU network, with a little noise.

    Their intrinsic dimension is that of real features, which is what makes a neighbour search hard.
    """
    rng = np.random.default_rng(0)
    centres = 0.7 * rng.standard_normal((CLASSES, LATENT), np.float32)
    first = rng.standard_normal((LATENT, WIDTH), np.float32) / LATENT**0.5
    second = rng.standard_normal((WIDTH, WIDTH), np.float32) / WIDTH**0.5
    X = np.empty((rows, WIDTH), np.float32)
    for block in blocks(rows):
        count = block.stop - block.start
        z = centres[rng.integers(CLASSES, size=count)] + rng.standard_normal((count, LATENT), np.float32)
        noise = 0.1 * rng.standard_normal((count, WIDTH), np.float32)
        X[block] = np.maximum(np.maximum(z @ first, 0) @ second + noise, 0)
    return X


def intrinsic_dimension(X: np.ndarray, queries: int = 2000) -> float:
    """Levina and Bickel's estimate (NIPS 2004), from some rows' 20 nearest, pooled over those rows."""
    everyone = np.arange(len(X))
    squared = exact.search(np.asarray(X, np.float32), everyone[:queries], everyone, 20)[1]
    squared = squared[squared[:, 0] > 0]
    return float(2 / np.log(squared[:, -1:] / squared[:, :-1]).mean())


def save_wide_data(path: Path, rows: int) -> Path:
    """MIRFLICKR's shape in current papers: 4,096 image features in XAll, 1,386 tags in YAll, and LAll."""
    rng = np.random.default_rng(0)
    kinds = rng.random((3000, 24)) < 0.16  # About four labels a row, in about 2,000 combinations.
    labels = kinds[(3000 * rng.random(rows) ** 3).astype(int)]
    images = labels @ rng.standard_normal((24, 4096), np.float32) / 4
    images += rng.standard_normal((rows, 4096), np.float32)
    np.savez(path, XAll=np.maximum(images, 0), YAll=rng.random((rows, 1386)) < 0.004, LAll=labels)
    return path
