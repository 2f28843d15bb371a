"""Kernel logistic regression, one for each bit."""

import numpy as np
from scipy.special import expit

from hashbench.data.view import View
from hashbench.hashing.functions import Linear, Step
from hashbench.hashing.numerics.kernels import GaussianKernel, mean_squared_distance, random_anchors
from hashbench.hashing.numerics.linalg import ridge_solver, spectrum

_MOST_STEPS = 50
_SETTLED = 1e-6


def logistic_hash(
    X: View, B: np.ndarray, count: int, width: float, ridge: float, rng: np.random.Generator
) -> list[Step]:
    """For each column y of B, the w that minimises sum_i log(1 + exp(-y_i K_i w)) + ridge w' K_0 w.

    K holds the rows against `count` anchors, and K_0 the anchors against themselves.
    """
    anchors = random_anchors(X, count, rng)
    kernel = GaussianKernel(anchors, width * mean_squared_distance(X), np.zeros(1, np.float32))
    # In these coordinates the penalty is ridge |w|^2. Directions that round-off alone gives are dropped.
    values, vectors = spectrum(kernel(View(np.ascontiguousarray(anchors.T))), 1e-7)
    whitening = vectors / np.sqrt(values)
    F = kernel(X) @ whitening
    W = np.column_stack([logistic_regression(F, y, ridge) for y in B.T])
    return [kernel, Linear(whitening @ W)]


def logistic_regression(F: np.ndarray, y: np.ndarray, ridge: float) -> np.ndarray:
    """Newton's method on sum_i log(1 + exp(-y_i F_i w)) + ridge |w|^2, for y of -1 and +1."""

    def objective(w: np.ndarray, scores: np.ndarray) -> float:
        return float(np.logaddexp(0, -y * scores).sum() + ridge * w @ w)

    w, scores = np.zeros(F.shape[1]), np.zeros(len(F))
    value = objective(w, scores)
    for _ in range(_MOST_STEPS):
        wrong = expit(-y * scores)
        gradient = 2 * ridge * w - (y * wrong) @ F
        weighted = F * np.sqrt(wrong * (1 - wrong))[:, None]
        step = -ridge_solver(weighted.T @ weighted, 2 * ridge)(gradient)
        if -gradient @ step <= _SETTLED * value:
            break
        change, length = F @ step, 1.0
        while (lower := objective(w + length * step, scores + length * change)) > value and length > 1e-6:
            length /= 2
        w, scores, value = w + length * step, scores + length * change, lower
    return w
