"""Ridge canonical correlation analysis."""

import numpy as np

from hashbench.data.training import TrainingSet
from hashbench.hashing.numerics.linalg import PrincipalAxes, principal_axes, spectrum


def canonical(moments: PrincipalAxes, ridge: float) -> tuple[list[np.ndarray], np.ndarray]:
    """The directions w_t that maximise w_1' C w_2 subject to w_t' (G_t + ridge_t I) w_t = 1.

    Returns each view's directions (columns) and their correlations: largest first, and none past
    the rank. `ridge` is relative to the mean variance of a view's features.
    """
    axes = moments.axes
    a, b = (
        (values + ridge * values.sum() / len(E)) ** -0.5
        for values, E in zip(moments.variances, axes, strict=True)
    )
    M = a[:, None] * moments.cross * b
    narrow = M if len(a) <= len(b) else M.T
    squares, first = spectrum(narrow @ narrow.T)
    correlations = np.sqrt(squares)
    second = narrow.T @ first / correlations
    left, right = (first, second) if narrow is M else (second, first)
    return [axes[0] @ (a[:, None] * left), axes[1] @ (b[:, None] * right)], correlations


def canonical_directions(train: TrainingSet, ridge: float) -> tuple[list[np.ndarray], np.ndarray]:
    return canonical(train.shared(principal_axes), ridge)
