"""The views' second moments and principal axes, which the methods on one split share."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from hashbench.data.preprocessing import column_variances
from hashbench.data.training import TrainingSet, for_each_view
from hashbench.hashing.numerics import linalg
from hashbench.hashing.numerics.linalg import Spectrum, spectrum, times

_MAX_ROWS_PER_FEATURE = 5


@for_each_view
def is_wide(train: TrainingSet, view: int) -> bool:
    """Say whether a view is factorised in single precision, which takes half the time.

    A view qualifies if it is large and has few rows for each feature. Such a view needs a ridge
    (`ridge_for_shape`) that is far above the round-off. An image with several captions has a row for each
    caption. All those rows count towards the view's size, but they count as one in the rows for each feature.
    """
    rows, features = train.views[view].shape
    is_large = min(rows, features) >= linalg.MIN_SINGLE_PRECISION_SIZE
    has_few_rows = train.distinct_rows(view) <= _MAX_ROWS_PER_FEATURE * features
    return is_large and has_few_rows and suits_single_precision(train, view)


def suits_single_precision(train: TrainingSet, view: int) -> bool:
    """Say whether a view's squares neither overflow nor vanish, and no few columns drown the others."""
    X = train.views[view]
    median_variance = np.median(column_variances(X.stored))
    mean_square = X.squared_norms.mean() / X.shape[1]
    return bool(1e-15 < mean_square < min(1e15, 100 * median_variance))


@for_each_view
def smaller_gram(train: TrainingSet, view: int) -> np.ndarray:
    """Compute X' X or, for a view with fewer rows than features, X X'."""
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
    """Find the eigenvalues and eigenvectors of X' X."""
    X = train.views[view]
    values, vectors = spectrum(smaller_gram(train, view))
    if len(X) < X.shape[1]:
        # If u is an eigenvector of X X', then X' u is an eigenvector of X' X with the same value.
        vectors = times(np.asarray(X, vectors.dtype).T, vectors / np.sqrt(values))
    return values, vectors


class PrincipalAxes:
    """The views' second moments along their principal axes, where each Gram matrix is diagonal."""

    def __init__(self, spectra: Sequence[Spectrum], C: dict[tuple[int, int], np.ndarray]):
        """`spectra[t]` is the spectrum of X_t' X_t, and `C[s, t]` is X_s' X_t for each s < t."""
        self.variances, self.axes = zip(*spectra, strict=True)
        self.cross = {(s, t): times(times(self.axes[s].T, Cst), self.axes[t]) for (s, t), Cst in C.items()}

    def product(self, t: int, W: Sequence[np.ndarray]) -> np.ndarray:
        """Compute X_t' (sum over s of X_s W_s), with everything along the principal axes."""
        total = self.variances[t][:, None] * W[t]
        for s in range(len(W)):
            if s != t:
                C = self.cross[t, s] if t < s else self.cross[s, t].T
                total += times(C, W[s])
        return total


def cross_moments(train: TrainingSet) -> dict[tuple[int, int], np.ndarray]:
    """Compute X_s' X_t for each s < t. The training set must have no missing view."""
    X = train.views
    return {(s, t): X[s].T @ X[t] for s, t in combinations(range(len(X)), 2)}


def principal_axes(train: TrainingSet) -> PrincipalAxes:
    return PrincipalAxes([view_spectrum(train, t) for t in range(len(train.views))], cross_moments(train))
