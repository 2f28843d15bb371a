"""The views' second moments and principal axes, which the methods on one split share."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from hashbench.data.preprocessing import column_variances
from hashbench.data.training import TrainingSet, for_each_view
from hashbench.hashing.numerics import linalg
from hashbench.hashing.numerics.linalg import Spectrum, spectrum, times

_ROWS_A_FEATURE = 5


@for_each_view
def is_wide(train: TrainingSet, view: int) -> bool:
    """Whether a view is factorised in single precision, which takes half the time.

    It is if it is large, and has few rows for each feature. Such a view needs a ridge (`ridge_for_shape`)
    that is far above the round-off.
    """
    rows, features = train.views[view].shape
    return (
        min(rows, features) >= linalg.MIN_SINGLE_PRECISION_SIZE
        and rows <= _ROWS_A_FEATURE * features
        and suits_single_precision(train, view)
    )


def suits_single_precision(train: TrainingSet, view: int) -> bool:
    """Whether single precision suits its squares: none overflows, and no few columns drown the others."""
    X = train.views[view]
    usual, mean = np.median(column_variances(X.stored)), X.squared_norms.mean() / X.shape[1]
    return bool(1e-15 < mean < min(1e15, 100 * usual))


@for_each_view
def smaller_gram(train: TrainingSet, view: int) -> np.ndarray:
    """X' X or, with fewer rows than features, X X'."""
    X = train.views[view]
    precision: Any = np.float32 if is_wide(train, view) else np.float64
    if len(X) < X.shape[1]:
        rows = np.asarray(X, precision)
        return rows @ rows.T
    if is_wide(train, view) and not X.sparse:
        return X.stored.T @ X.stored
    return (X.T @ X).astype(precision, copy=False)


@for_each_view
def view_spectrum(train: TrainingSet, view: int) -> Spectrum:
    """The spectrum of X' X."""
    X, (values, vectors) = train.views[view], spectrum(smaller_gram(train, view))
    if len(X) < X.shape[1]:
        vectors = times(np.asarray(X, vectors.dtype).T, vectors / np.sqrt(values))
    return values, vectors


class PrincipalAxes:
    """The views' second moments along their principal axes, where each Gram matrix is diagonal."""

    def __init__(self, spectra: Sequence[Spectrum], C: dict[tuple[int, int], np.ndarray]):
        """`spectra[t]` is that of X_t' X_t, and `C[s, t]` is X_s' X_t for each s < t."""
        self.variances, self.axes = zip(*spectra, strict=True)
        self.cross = {(s, t): times(times(self.axes[s].T, Cst), self.axes[t]) for (s, t), Cst in C.items()}

    def product(self, t: int, W: Sequence[np.ndarray]) -> np.ndarray:
        """X_t' (sum over s of X_s W_s), with everything along the principal axes."""
        total = self.variances[t][:, None] * W[t]
        for s in range(len(W)):
            if s != t:
                total += times(self.cross[t, s] if t < s else self.cross[s, t].T, W[s])
        return total


def cross_moments(train: TrainingSet) -> dict[tuple[int, int], np.ndarray]:
    """X_s' X_t for each s < t, for a training set with no missing view."""
    X = train.views
    return {(s, t): X[s].T @ X[t] for s, t in combinations(range(len(X)), 2)}


def principal_axes(train: TrainingSet) -> PrincipalAxes:
    return PrincipalAxes([view_spectrum(train, t) for t in range(len(train.views))], cross_moments(train))
