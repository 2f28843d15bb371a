"""Ridge regressions, as the later baselines' updates and hash functions use them."""

from collections.abc import Callable

import numpy as np

from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.numerics.linalg import principal_axes, ridge_solver


def ridge(A: np.ndarray, T: np.ndarray | View, weight: float) -> np.ndarray:
    """(A' A + weight I)^-1 A' T."""
    return ridge_solver(A.T @ A, weight)((T.T @ A).T)


def projector(
    train: TrainingSet, view: int, absolute: float = 0, relative: float = 0
) -> Callable[[np.ndarray], np.ndarray]:
    """The map T -> (X' X + ridge I)^-1 X' T, for a view of a training set with none missing.

    The ridge is `absolute`, plus `relative` times the mean variance. It may be 0, because directions in
    which the view does not vary are left out.
    """
    moments, X = train.shared(principal_axes), train.views[view]
    variances, E = moments.variances[view], moments.axes[view]
    shrunk = E / (variances + absolute + relative * variances.sum() / len(E))
    return lambda T: shrunk @ (E.T @ (X.T @ T))
