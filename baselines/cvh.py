"""Cross-View Hashing (Kumar and Udupa, IJCAI 2011).

The affinity S_ij says how similar examples i and j are, and the diagonal matrix D holds its row sums. The
real-valued codes of view t are Y_t = X_t W_t. Similar examples should have close codes:

    min  sum_ij S_ij (|y_1i - y_1j|^2 + |y_2i - y_2j|^2 + |y_1i - y_2j|^2),  with uncorrelated bits

Expanding the squares gives the generalised eigenproblem of CCA, with X_1' S X_2 between the views and
X_t' (3 D - 2 S) X_t within each view. With S = I, the method is CCA itself. With m views, the 3 becomes
m + 1.

With more than two views, the objective sums over every view and every pair of views.

Under `affinity: neighbours`, an example's neighbours are found in the views that it really has, and not in
views that were filled in.

Each bit needs its own direction in the feature space, and the bits for which a view has no direction left are
constant. The views usually agree along only a few directions, and the first bits take those directions. Each
later bit must be uncorrelated with the earlier bits, so it has to take a direction that holds only noise.

On the bundled digits, CVH beats a random ranking by only a quarter as much as PM2H does. Codes that are
simply the signs of a plain CCA get the same score as CVH.

The default `ridge` grows with the number of features for each example. Without such a penalty, a CCA with
about as many features as examples finds correlations that new items do not have.

An item with several views gets one code from a weighted sum of their real-valued outputs. In that sum, the
first view has the weight 1, and every other view has the weight `balance`.
"""

from itertools import combinations
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, diags_array, eye_array

from hashbench.baselines.filling import FilledMethod
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, mix
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Model, OneAtATime, linear_model
from hashbench.hashing.numerics.cca import (
    Ridge,
    canonical,
    canonical_directions,
    default_ridges,
    directions_for,
)
from hashbench.hashing.numerics.graphs import affinity
from hashbench.hashing.numerics.linalg import Spectrum, spectrum, view_weights
from hashbench.hashing.numerics.moments import PrincipalAxes


class CVH(FilledMethod):
    """Cross-View Hashing.

    CVH learns linear hash functions that give similar examples close codes in every modality, while keeping
    the bits uncorrelated.

    It was published by Kumar and Udupa at IJCAI 2011.

    By default, this version counts an example as similar only to itself. The method is then canonical
    correlation analysis (CCA).

    CVH is weak by its nature, because its later bits usually hold only noise. If a modality has too few
    features for the code length, some bits are constant, and tables give the number of bits that vary.
    """

    citation = """@inproceedings{kumar2011learning, author={Shaishav Kumar and Raghavendra Udupa},
        title={Learning Hash Functions for Cross-View Similarity Search}, booktitle={International Joint
        Conference on Artificial Intelligence (IJCAI)}, year={2011}}"""
    pace = Pace(digits_seconds=0.01, nus_wide_seconds=3)
    many_modalities = True
    tunes_at_full_size = True
    drops_constant_columns = True
    grid = OneAtATime(
        {
            "affinity": ["identity", "neighbours"],
            "ridge": [0.001, 0.01, None, 0.3, 1, 3, 10, 100, 1000],
            "balance": [0.125, 1, 8, 64],
        }
    )

    ridge: float | None = Field(None, ge=0)
    """The ridge penalty on the hash functions, as a multiple of the mean variance of a modality's features.
    The default depends on r, the number of features divided by the number of distinct training examples. It
    is 0.1 if r is at most 0.1, and otherwise 0.1 + 3 × (r - 0.1)."""
    affinity: Literal["identity", "neighbours"] = "identity"
    """Which examples count as similar. With `identity`, an example is similar only to itself. With
    `neighbours`, it is also similar to its nearest neighbours."""
    neighbours: int = Field(7, ge=1, le=1000)
    """How many nearest neighbours count as similar to an example, under `affinity: neighbours`."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much each later modality counts, as a multiple of the first, when several modalities are hashed
    into one code."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        ridge = default_ridges(train) if self.ridge is None else self.ridge
        if self.affinity == "identity":
            directions, _ = canonical_directions(train, ridge, bits)
        else:
            directions, _ = train.shared(_graph_directions, self.neighbours, ridge, directions_for(bits))

        weights = view_weights(self.balance, len(directions))
        W = [weight * _one_column_a_bit(Wt, bits) for weight, Wt in zip(weights, directions, strict=True)]
        unified = np.sum([X @ Wt for X, Wt in zip(train.views, W, strict=True)], axis=0)
        return linear_model(unified, W)

    def neighbours_needed(self, partial: bool) -> int:
        for_filling = super().neighbours_needed(partial)
        if self.affinity == "identity":
            return for_filling
        return max(for_filling, self.neighbours)


def _one_column_a_bit(directions: np.ndarray, bits: int) -> np.ndarray:
    """Take the first `bits` directions. If there are too few, columns of zeros give constant bits."""
    missing = max(0, bits - directions.shape[1])
    return np.pad(directions[:, :bits], ((0, 0), (0, missing)))


def _graph_directions(
    train: TrainingSet, k: int, ridge: Ridge, count: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Solve the eigenproblem for the affinity of k neighbours."""
    return canonical(train.shared(_graph_moments, k), ridge, count)


def _graph_moments(train: TrainingSet, k: int) -> PrincipalAxes:
    """Build the eigenproblem: X_s' S X_t between two views, and X_t' ((m + 1) D - 2 S) X_t within a view."""
    X = train.views
    m = len(X)
    S = affinity(train.before_filling or train, k) + eye_array(train.size)
    D = diags_array(S.sum(axis=1))
    between = {(s, t): mix(S, X[s]).T @ X[t] for s, t in combinations(range(m), 2)}
    within_weights = (m + 1) * D - 2 * S
    within = [_weighted_spectrum(Xt, within_weights) for Xt in X]
    return PrincipalAxes(within, between)


def _weighted_spectrum(X: View, W: csr_array) -> Spectrum:
    """Find the spectrum of X' W X. With fewer rows than features, work in the space that the rows span."""
    if len(X) >= X.shape[1]:
        return spectrum(X.T @ mix(W, X))
    # X' = E R for orthonormal columns E, so X' W X = E (R W R') E'.
    E, R = np.linalg.qr(np.asarray(X, np.float64).T)
    values, vectors = spectrum(R @ (W @ R.T))
    return values, E @ vectors
