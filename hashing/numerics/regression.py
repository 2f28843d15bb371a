"""Ridge regressions, as updates and hash functions use them."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from hashbench.data.training import TrainingSet, for_each_view
from hashbench.data.view import View, mix
from hashbench.hashing.costs import MAX_GRAM_FEATURES
from hashbench.hashing.numerics.linalg import ridge_for_shape, ridge_solver, times_inverse
from hashbench.hashing.numerics.moments import is_wide, smaller_gram, view_spectrum


def ridge(
    A: np.ndarray, T: np.ndarray | View, weight: float, row_weights: np.ndarray | None = None
) -> np.ndarray:
    """Compute (A' W A + weight I)^-1 A' W T. The diagonal of W is the column `row_weights`, or all ones.

    T is multiplied in last, because a view's products are in single precision. If A's columns are dependent,
    the round-off of A' W T would otherwise be divided by the weight, which can be tiny.
    """
    WA = A if row_weights is None else row_weights * A
    return (T.T @ times_inverse(WA, A.T @ WA, weight)).T.astype(np.float64)


def projector(
    train: TrainingSet, view: int, absolute: float = 0, relative: float | None = 0
) -> Callable[[np.ndarray], np.ndarray]:
    """Return the function T -> (X' X + ridge I)^-1 X' T, for a view X of a training set with none missing.

    The ridge is `absolute`, plus `relative` times the mean variance. If `relative` is None, it follows from
    the view's shape. The ridge may be 0. Directions in which the view does not vary are then left out or, in
    a wide view, held down by a ridge just above the round-off.
    """
    X = train.views[view]
    if relative is None:
        relative = ridge_for_shape(train, view)
    weight = absolute + relative * float(X.squared_norms.sum()) / X.shape[1]
    if is_wide(train, view):  # A Cholesky factor takes a twentieth of the time of the principal axes.
        return _ridge_maps(train, view)(weight)
    variances, E = view_spectrum(train, view)
    shrunk = E / (variances + weight)
    return lambda T: shrunk @ (E.T @ _transposed_times(X, T))


def view_ridge(train: TrainingSet, view: int, T: np.ndarray, weight: float) -> np.ndarray:
    """Compute (X' X + weight I)^-1 X' T, for the rows X that have a view. The weight must be above 0."""
    X = train.views[view]
    if X.shape[1] > MAX_GRAM_FEATURES:
        return _iterative_ridge(X, T, weight)
    return _ridge_maps(train, view)(weight)(T)


@for_each_view
def _ridge_maps(train: TrainingSet, view: int) -> Callable[[float], Callable[[np.ndarray], np.ndarray]]:
    """Return a function that takes a weight, and gives the function from T to its ridge regression.

    A tuning grid cycles through a few weights, so the last four factorisations are kept.
    """
    X = train.views[view]
    G = smaller_gram(train, view)

    @lru_cache(4)
    def ridge_map(weight: float) -> Callable[[np.ndarray], np.ndarray]:
        solve = ridge_solver(G, weight)
        if len(X) < X.shape[1]:  # (X' X + w I)^-1 X' = X' (X X' + w I)^-1
            return lambda T: X.T @ solve(T)
        return lambda T: solve(_transposed_times(X, T))

    return ridge_map


def _transposed_times(X: View, T: np.ndarray) -> np.ndarray:
    """Compute X' T. If T is nearly all zeros, only the rows of X that meet its other entries are read."""
    if T.ndim == 2 and X.stored.size > 1e6:
        places = np.flatnonzero(T != 0)  # NumPy finds booleans many times as fast as numbers.
        if len(places) < 0.05 * T.size:
            rows, columns = np.divmod(places, T.shape[1])
            transposed = csr_array((T[rows, columns], (columns, rows)), shape=T.shape[::-1])
            return np.asarray(mix(transposed, X)).T
    return X.T @ T


def _iterative_ridge(X: View, T: np.ndarray, weight: float) -> np.ndarray:
    """Solve the ridge regression by conjugate gradients, which need no Gram matrix."""
    shape = X.shape[1], T.shape[1]

    def apply(flat: np.ndarray) -> np.ndarray:
        W = flat.reshape(shape)
        return (X.T @ (X @ W) + np.float32(weight) * W).ravel()

    target = (X.T @ T).ravel()
    system = LinearOperator((target.size, target.size), apply, dtype=np.float32)
    solution, _ = cg(system, target, rtol=1e-3, maxiter=1000)
    return solution.reshape(shape)
