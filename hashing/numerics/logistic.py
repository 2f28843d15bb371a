"""Kernel logistic regression, one for each bit."""

import numpy as np
from scipy.special import expit

from hashbench.data.view import View
from hashbench.hashing.functions import Linear, Step
from hashbench.hashing.numerics.kernels import GaussianKernel, mean_squared_distance, random_anchors
from hashbench.hashing.numerics.linalg import ridge_solver, spectrum

_MAX_STEPS = 50
_TOLERANCE = 1e-6
_MIN_STEP_LENGTH = 1e-6


def logistic_hash(
    X: View, B: np.ndarray, count: int, width: float, ridge: float, rng: np.random.Generator
) -> list[Step]:
    """For each column y of B, find the w that minimises sum_i log(1 + exp(-y_i K_i w)) + ridge w' K_0 w.

    K holds the rows' similarities to `count` anchors, and K_0 the anchors' similarities to each other.
    Returns the steps of the hash function.
    """
    anchors = random_anchors(X, count, rng)
    kernel = GaussianKernel(anchors, width * mean_squared_distance(X), np.zeros(1, np.float32))
    # In these coordinates the penalty is ridge |w|^2. Directions that round-off alone gives are dropped.
    K0 = kernel(View(np.ascontiguousarray(anchors.T)))
    values, vectors = spectrum(K0, 1e-7)
    whitening = vectors / np.sqrt(values)
    F = kernel(X) @ whitening
    W = np.column_stack([logistic_regression(F, y, ridge) for y in B.T])
    return [kernel, Linear(whitening @ W)]


def logistic_regression(F: np.ndarray, y: np.ndarray, ridge: float) -> np.ndarray:
    """Minimise sum_i log(1 + exp(-y_i F_i w)) + ridge |w|^2 by Newton's method. Each y_i is -1 or +1."""

    def objective(w: np.ndarray, scores: np.ndarray) -> float:
        return float(np.logaddexp(0, -y * scores).sum() + ridge * w @ w)

    w = np.zeros(F.shape[1])
    scores = np.zeros(len(F))  # F w
    value = objective(w, scores)
    for _ in range(_MAX_STEPS):
        error_chance = expit(-y * scores)
        gradient = 2 * ridge * w - (y * error_chance) @ F
        weighted = F * np.sqrt(error_chance * (1 - error_chance))[:, None]
        step = -ridge_solver(weighted.T @ weighted, 2 * ridge)(gradient)
        if -gradient @ step <= _TOLERANCE * value:
            break

        # The step is halved until the objective does not rise.
        change = F @ step
        length = 1.0
        new_value = objective(w + length * step, scores + length * change)
        while new_value > value and length > _MIN_STEP_LENGTH:
            length /= 2
            new_value = objective(w + length * step, scores + length * change)
        w = w + length * step
        scores = scores + length * change
        value = new_value
    return w
