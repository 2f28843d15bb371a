"""Generated rows that have the intrinsic dimension of real deep features. Scores on them mean nothing."""

import numpy as np

from hashbench.data.neighbours import exact
from hashbench.data.view import blocks

LATENT, CLASSES, WIDTH = 20, 81, 500


def deep_features(rows: int, latent: int = LATENT) -> np.ndarray:
    """Overlapping Gaussian classes, through a random two-layer ReLU network, with a little noise."""
    rng = np.random.default_rng(0)
    centres = 0.7 * rng.standard_normal((CLASSES, latent), np.float32)
    first = rng.standard_normal((latent, WIDTH), np.float32) / latent**0.5
    second = rng.standard_normal((WIDTH, WIDTH), np.float32) / WIDTH**0.5
    X = np.empty((rows, WIDTH), np.float32)
    for block in blocks(rows):
        count = block.stop - block.start
        z = centres[rng.integers(CLASSES, size=count)] + rng.standard_normal((count, latent), np.float32)
        noise = 0.1 * rng.standard_normal((count, WIDTH), np.float32)
        X[block] = np.maximum(np.maximum(z @ first, 0) @ second + noise, 0)
    return X


def intrinsic_dimension(X: np.ndarray, queries: int = 2000) -> float:
    """Levina and Bickel's estimate (NIPS 2004), from some rows' 20 nearest, pooled over those rows."""
    everyone = np.arange(len(X))
    squared = exact.search(np.asarray(X, np.float32), everyone[:queries], everyone, 20)[1]
    squared = squared[squared[:, 0] > 0]
    return float(2 / np.log(squared[:, -1:] / squared[:, :-1]).mean())
