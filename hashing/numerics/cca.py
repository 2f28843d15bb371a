"""Ridge canonical correlation analysis, of two views or more."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from hashbench.data.training import TrainingSet
from hashbench.hashing.numerics.linalg import (
    consecutive_slices,
    ridge_for_shape,
    shifted_gram,
    spectrum,
    times,
)
from hashbench.hashing.numerics.moments import PrincipalAxes, cross_moments, principal_axes, smaller_gram

Cross = dict[tuple[int, int], np.ndarray]
"""The cross-moment C_st = X_s' X_t of each pair of views s < t."""
Ridge = float | tuple[float, ...]
"""One ridge for all views, or one for each. A ridge is relative to the mean variance of a view's features."""

_MIN_DIRECTIONS = 128


def default_ridges(train: TrainingSet) -> Ridge:
    return tuple(0.1 + ridge_for_shape(train, t) for t in range(len(train.views)))


def canonical(moments: PrincipalAxes, ridge: Ridge, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Find the directions w_t that maximise w_1' C w_2 subject to w_t' (G_t + ridge_t I) w_t = 1.

    G_t is the Gram matrix of view t. With more views, the sum of w_s' C_st w_t over all pairs is maximised,
    and the constraint is on the mean over the views.

    Returns each view's first `count` directions as columns, and their correlations, largest first. There are
    fewer if the views' rank is lower.
    """
    # Along the principal axes G_t is diagonal, so to whiten a view is to scale each axis.
    ridges = np.broadcast_to(ridge, len(moments.axes))
    scales = []
    for variances, axes, relative in zip(moments.variances, moments.axes, ridges, strict=True):
        absolute = relative * variances.sum() / len(axes)
        scales.append((variances + absolute) ** -0.5)
    whitened = {(s, t): scales[s][:, None] * C * scales[t] for (s, t), C in moments.cross.items()}
    vectors, correlations = _of_whitened(whitened, list(map(len, scales)), count)
    directions = [times(axes, scales[t][:, None] * vectors[t]) for t, axes in enumerate(moments.axes)]
    return directions, correlations


def canonical_of_moments(
    within: Sequence[np.ndarray], cross: Cross, count: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Solve the problem of `canonical`, given each G_t + ridge_t I as the positive definite `within[t]`."""
    L = [cholesky(G, lower=True) for G in within]
    whitened = {(s, t): _whitened(C, L[s], L[t]) for (s, t), C in cross.items()}
    vectors, correlations = _of_whitened(whitened, list(map(len, L)), count)
    directions = [solve_triangular(Lt, U, "T", lower=True) for Lt, U in zip(L, vectors, strict=True)]
    return directions, correlations


def _whitened(C: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Compute left^-1 C right'^-1, for lower triangular factors."""
    half_whitened = solve_triangular(right, C.T, lower=True).T.astype(left.dtype)
    return solve_triangular(left, half_whitened, lower=True)


def _of_whitened(cross: Cross, widths: list[int], count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Find the canonical directions and correlations of views whose Gram matrices are the identity."""
    if len(widths) == 2:
        return _of_two_views(cross[0, 1], count)
    return _of_many_views(cross, widths, count)


def _of_two_views(M: np.ndarray, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Find the singular vectors and values of the whitened cross-moment M, from its narrower side."""
    if M.shape[0] > M.shape[1]:
        (right, left), correlations = _of_two_views(M.T, count)
        return [left, right], correlations
    squares, left = spectrum(M @ M.T, count=count)
    correlations = np.sqrt(squares)
    right = M.T @ left / correlations
    return [left, right], correlations


def _of_many_views(cross: Cross, widths: list[int], count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Find the leading eigenvectors of one matrix that holds all the whitened cross-moments.

    For two views this gives what `_of_two_views` does, more slowly.
    """
    views = len(widths)
    parts = consecutive_slices(widths)
    joined = np.zeros((sum(widths), sum(widths)))
    for s, t in combinations(range(views), 2):
        joined[parts[s], parts[t]] = cross[s, t]
        joined[parts[t], parts[s]] = cross[s, t].T
    values, vectors = spectrum(joined, 1e-5, count)
    return [vectors[part] * views**0.5 for part in parts], values / (views - 1)


def canonical_directions(train: TrainingSet, ridge: Ridge, bits: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Find at least `bits` directions, if the rank allows. The training set must have no missing view."""
    return train.unlabelled.shared(_canonical_directions, ridge, directions_for(bits))


def canonical_once(train: TrainingSet, ridge: Ridge, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Find `count` directions, for a caller that needs only one choice of ridges, all above 0.

    If every view has at least as many rows as features, this skips the principal axes, which are slow.
    """
    X = train.views
    if any(len(Xt) < Xt.shape[1] for Xt in X):
        return canonical(principal_axes(train), ridge, count)
    within = []
    for t, relative in enumerate(np.broadcast_to(ridge, len(X))):
        G = smaller_gram(train, t)
        within.append(shifted_gram(G, float(relative * np.trace(G) / len(G))))
    return canonical_of_moments(within, cross_moments(train), count)


def directions_for(bits: int) -> int:
    """Say how many directions to compute. The usual code lengths get one number, and so share a solution."""
    return max(bits, _MIN_DIRECTIONS)


def _canonical_directions(
    train: TrainingSet, ridge: Ridge, count: int
) -> tuple[list[np.ndarray], np.ndarray]:
    return canonical(train.shared(principal_axes), ridge, count)
