"""Ridge regressions, as updates and hash functions use them."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.costs import WIDEST_GRAM
from hashbench.hashing.numerics.linalg import principal_axes, ridge_for_shape, ridge_solver, times_inverse


def ridge(
    A: np.ndarray, T: np.ndarray | View, weight: float, row_weights: np.ndarray | None = None
) -> np.ndarray:
    """(A' W A + weight I)^-1 A' W T. The diagonal of W is the column `row_weights`, or all ones.

    T comes last, because a view's products are in single precision. If A's columns are dependent, their
    round-off would otherwise be divided by the weight, which can be tiny.
    """
    WA = A if row_weights is None else row_weights * A
    return (T.T @ times_inverse(WA, A.T @ WA, weight)).T.astype(np.float64)


def projector(
    train: TrainingSet, view: int, absolute: float = 0, relative: float | None = 0
) -> Callable[[np.ndarray], np.ndarray]:
    """The map T -> (X' X + ridge I)^-1 X' T, for a view of a training set with none missing.

    The ridge is `absolute`, plus `relative` times the mean variance. It may be 0, because directions in
    which the view does not vary are left out. If `relative` is None, it follows from the view's shape.
    """
    moments, X = train.shared(principal_axes), train.views[view]
    variances, E = moments.variances[view], moments.axes[view]
    relative = ridge_for_shape(X) if relative is None else relative
    shrunk = E / (variances + absolute + relative * variances.sum() / len(E))
    return lambda T: shrunk @ (E.T @ (X.T @ T))


def view_ridge(train: TrainingSet, view: int, T: np.ndarray, weight: float) -> np.ndarray:
    """(X' X + weight I)^-1 X' T, for the rows X that have a view."""
    X = train.views[view]
    if X.shape[1] > WIDEST_GRAM:
        return _iterative_ridge(
            X,
            T,
            weight,
        )
    return train.shared(_solvers)(view, weight)(X.T @ T)


def _solvers(train: TrainingSet) -> Callable[[int, float], Callable[[np.ndarray], np.ndarray]]:
    """A grid goes back and forth between two ridges, so the last two factors of each view are kept."""
    views = train.views
    gram = cache(lambda view: views[view].T @ views[view])
    return lru_cache(2 * len(views))(lambda view, weight: ridge_solver(gram(view), weight))


def _iterative_ridge(X: View, T: np.ndarray, weight: float) -> np.ndarray:
    """By conjugate gradients, which need no Gram matrix."""
    shape = X.shape[1], T.shape[1]

    def apply(flat: np.ndarray) -> np.ndarray:
        W = flat.reshape(shape)
        return (X.T @ (X @ W) + np.float32(weight) * W).ravel()

    target = (X.T @ T).ravel()
    system = LinearOperator((target.size, target.size), apply, dtype=np.float32)
    return cg(system, target, rtol=1e-3, maxiter=1000)[0].reshape(shape)
