"""Ridge canonical correlation analysis, of two views or more."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from hashbench.data.training import TrainingSet
from hashbench.hashing.numerics.linalg import ridge_for_shape, shifted_gram, spectrum, times
from hashbench.hashing.numerics.moments import PrincipalAxes, cross_moments, principal_axes, smaller_gram

Cross = dict[tuple[int, int], np.ndarray]
Ridge = float | tuple[float, ...]
"""Relative to the mean variance of a view's features: one for all views, or one for each."""


def default_ridges(train: TrainingSet) -> Ridge:
    return tuple(0.1 + ridge_for_shape(X) for X in train.views)


def canonical(moments: PrincipalAxes, ridge: Ridge, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The directions w_t that maximise w_1' C w_2 subject to w_t' (G_t + ridge_t I) w_t = 1.

    With more views, the sum of w_s' C_st w_t over all pairs is maximised, and the constraint is on the
    mean over the views. Returns each view's first `count` directions (columns) and their correlations:
    largest first, and none past the rank.
    """
    ridges = np.broadcast_to(ridge, len(moments.axes))
    whitening = [
        (values + relative * values.sum() / len(E)) ** -0.5
        for values, E, relative in zip(moments.variances, moments.axes, ridges, strict=True)
    ]
    cross = {(s, t): whitening[s][:, None] * C * whitening[t] for (s, t), C in moments.cross.items()}
    vectors, correlations = _of_whitened(cross, [len(scales) for scales in whitening], count)
    directions = [
        times(E, scales[:, None] * U) for E, scales, U in zip(moments.axes, whitening, vectors, strict=True)
    ]
    return directions, correlations


def canonical_of_moments(
    within: Sequence[np.ndarray], cross: Cross, count: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """As `canonical`, for one choice of ridges: `within[t]` is G_t with its ridge, and positive definite."""
    L = [cholesky(G, lower=True) for G in within]
    whitened = {
        (s, t): solve_triangular(
            L[s], solve_triangular(L[t], C.T, lower=True).T.astype(L[s].dtype), lower=True
        )
        for (s, t), C in cross.items()
    }
    vectors, correlations = _of_whitened(whitened, list(map(len, L)), count)
    return [solve_triangular(Lt, U, "T", lower=True) for Lt, U in zip(L, vectors, strict=True)], correlations


def _of_whitened(cross: Cross, widths: list[int], count: int) -> tuple[list[np.ndarray], np.ndarray]:
    return _of_two_views(cross[0, 1], count) if len(widths) == 2 else _of_many_views(cross, widths, count)


def _of_two_views(M: np.ndarray, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The singular vectors and values of the whitened cross-moment, found on its narrower side."""
    narrow = M if M.shape[0] <= M.shape[1] else M.T
    squares, first = spectrum(narrow @ narrow.T, count=count)
    correlations = np.sqrt(squares)
    second = narrow.T @ first / correlations
    return [first, second] if narrow is M else [second, first], correlations


def _of_many_views(cross: Cross, widths: list[int], count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The leading eigenvectors of all whitened cross-moments, set in one matrix. Slower for two views."""
    ends = np.cumsum(widths)
    parts = [slice(end - width, end) for end, width in zip(ends, widths, strict=True)]
    joined = np.zeros((ends[-1], ends[-1]))
    for s, t in combinations(range(len(widths)), 2):
        joined[parts[s], parts[t]] = cross[s, t]
        joined[parts[t], parts[s]] = cross[s, t].T
    values, vectors = spectrum(joined, 1e-5, count)
    return [vectors[part] * len(widths) ** 0.5 for part in parts], values / (len(widths) - 1)


def canonical_directions(train: TrainingSet, ridge: Ridge, bits: int) -> tuple[list[np.ndarray], np.ndarray]:
    """At least `bits` of them, if the rank allows, for a training set with no missing view."""
    return train.unlabelled.shared(_canonical_directions, ridge, directions_for(bits))


def canonical_once(train: TrainingSet, ridge: Ridge, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """As `canonical_directions`, for one choice of ridges above 0. Tall views need no principal axes."""
    X = train.views
    if any(len(Xt) < Xt.shape[1] for Xt in X):
        return canonical(principal_axes(train), ridge, count)
    within = []
    for t, relative in enumerate(np.broadcast_to(ridge, len(X))):
        G = smaller_gram(train, t)
        within.append(shifted_gram(G, float(relative * np.trace(G) / len(G))))
    return canonical_of_moments(within, cross_moments(train), count)


def directions_for(bits: int) -> int:
    """The usual lengths all ask for the same number, and so share one solution."""
    return max(bits, 128)


def _canonical_directions(
    train: TrainingSet, ridge: Ridge, count: int
) -> tuple[list[np.ndarray], np.ndarray]:
    return canonical(train.shared(principal_axes), ridge, count)
