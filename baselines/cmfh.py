"""Collective Matrix Factorization Hashing (Ding, Guo and Zhou, CVPR 2014).

    min  lambda |X_1 - V U_1|^2 + (1 - lambda) |X_2 - V U_2|^2 + mu sum_t |V - X_t P_t|^2
         + gamma (|V|^2 + sum_t |U_t|^2 + sum_t |P_t|^2)

U_t is the basis of view t, P_t is its hash function, and V holds the examples' real-valued codes. Each has a
closed form when the others are fixed, and a round updates the three in turn.

The closed form of V is linear in the data: V = X_1 W_1 + X_2 W_2. The updates need V only through V' V and
X_t' V, so the rounds keep the small matrices W_t, and their cost does not depend on the number of examples.
The rounds run along each view's principal axes, where the view's Gram matrix X_t' X_t is diagonal.

CMFH is sensitive to the scales of the views, so tuning also tries other values of `lambda`. If there are more
than two views, the objective treats each further view just as it treats the second.

The default `ridge` grows with the number of features for each example. Without such a penalty, a regression
with about as many features as examples fits any codes and predicts nothing.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Model, OneAtATime, linear_model
from hashbench.hashing.numerics.linalg import ridge_for_shape, ridge_solver, times
from hashbench.hashing.numerics.moments import principal_axes
from hashbench.hashing.numerics.stopping import has_converged


class CMFH(FilledMethod):
    """Collective Matrix Factorization Hashing.

    CMFH finds one short vector for each example, from which all its modalities can be rebuilt, and takes that
    vector's signs as the code.

    It was published by Ding, Guo and Zhou at CVPR 2014.

    The defaults are the authors', except for `ridge`.
    """

    citation = """@inproceedings{ding2014collective, author={Guiguang Ding and Yuchen Guo and Jile Zhou},
        title={Collective Matrix Factorization Hashing for Multimodal Data}, booktitle={IEEE Conference on
        Computer Vision and Pattern Recognition (CVPR)}, year={2014}}"""
    pace = Pace(digits_seconds=0.02, nus_wide_seconds=3)
    many_modalities = True
    tunes_at_full_size = True
    drops_constant_columns = True
    grid = OneAtATime(
        {
            "gamma": [0.001, 0.01, 0.1, 1, 10, 100],
            "mu": [0.001, 0.1, 10, 100, 1000, 10_000],
            "lambda": [0.03, 0.1, 0.5, 0.9, 0.99],
        }
    )
    growth: ClassVar[dict[str, float]] = {"mu": 1}

    lambda_: float = Field(0.5, gt=0, lt=1, alias="lambda")
    """The weight of the error in rebuilding the first modality. Each later modality has the weight 1 -
    `lambda`."""
    mu: float = Field(100.0, gt=0)
    """How closely the hash functions must reproduce the examples' learned vectors."""
    gamma: float = Field(0.01, gt=0)
    """The weight of the penalty on the size of all the learned matrices."""
    ridge: float | None = Field(None, ge=0)
    """A further ridge penalty on the hash functions, as a multiple of the mean variance of a modality's
    features. The default depends on r, the number of features divided by the number of distinct training
    examples. It is 0 if r is at most 0.1, and otherwise r - 0.1. The authors use 0."""
    rounds: int = Field(100, ge=1)
    """The largest number of training rounds."""
    tolerance: float = Field(1e-3, ge=0)
    """Training stops once a round lowers the objective by less than this share of its value."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        X = train.views
        views = range(len(X))
        weights = [self.lambda_ if t == 0 else 1 - self.lambda_ for t in views]
        moments = train.shared(principal_axes)
        axes = moments.axes
        variances = [values[:, None] for values in moments.variances]  # The diagonal of each X_t' X_t.
        ridges = [self._hash_ridge(train, t, variances[t]) for t in views]

        start = initial_codes(train.size, bits, seed)
        XV = [times(axes[t].T, X[t].T @ start) for t in views]
        VV = (start.T @ start).astype(np.float64)
        objective: list[float] = []
        for _ in range(self.rounds):
            U = [update_U(VV, XV[t], weights[t], self.gamma) for t in views]
            P = [update_P(XV[t], variances[t], ridges[t]) for t in views]
            W, M = update_V(U, P, weights, self.mu, self.gamma)

            # The objective is a constant plus a quadratic in V, whose least value is -sum_t tr(M_t' X_t' V).
            # By P's equation, its squares in the constant add up to mu tr(P' X' V), with the previous V.
            constant = sum(
                weights[t] * variances[t].sum()
                + self.mu * np.vdot(P[t], XV[t])
                + self.gamma * np.vdot(U[t], U[t])
                for t in views
            )
            XV = [moments.product(t, W) for t in views]
            VV = np.sum([W[t].T @ XV[t] for t in views], axis=0)
            objective.append(float(constant - sum(np.vdot(M[t], XV[t]) for t in views)))
            if has_converged(objective, self.tolerance):
                break

        V = np.sum([X[t] @ times(axes[t], W[t]) for t in views], axis=0)
        projections = [times(axes[t], P[t]) for t in views]
        return linear_model(V, projections, objective)

    def _hash_ridge(self, train: TrainingSet, view: int, variances: np.ndarray) -> float:
        """Add the further `ridge` to the paper's gamma / mu, for one view's hash function."""
        # V shrinks with the hash functions that it is tied to, so a third of a regression's ridge is enough.
        relative = ridge_for_shape(train, view) / 3 if self.ridge is None else self.ridge
        return self.gamma / self.mu + relative * variances.sum() / train.views[view].shape[1]


def update_U(VV: np.ndarray, XV: np.ndarray, weight: float, gamma: float) -> np.ndarray:
    """Solve for one view's basis: U = (V' V + (gamma / weight) I)^-1 V' X."""
    solve = ridge_solver(VV, gamma / weight)
    return solve(XV.T)


def update_P(XV: np.ndarray, variances: np.ndarray, ridge: float) -> np.ndarray:
    """Solve for one view's hash function: P = (X' X + ridge I)^-1 X' V, where X' X is diagonal."""
    return XV / (variances + ridge)


def update_V(
    U: Sequence[np.ndarray], P: Sequence[np.ndarray], weights: Sequence[float], mu: float, gamma: float
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Solve for the codes. With m views, and M_t = weight_t U_t' + mu P_t:

        V = (sum_t X_t M_t) (sum_t weight_t U_t U_t' + (m mu + gamma) I)^-1

    Returns the matrices W_t for which V = sum_t X_t W_t, and the matrices M_t.
    """
    views = range(len(U))
    M = [weights[t] * U[t].T + mu * P[t] for t in views]
    UU = np.sum([weights[t] * U[t] @ U[t].T for t in views], axis=0)
    solve = ridge_solver(UU, len(views) * mu + gamma)
    W = [solve(Mt.T).T for Mt in M]
    return W, M


def initial_codes(size: int, bits: int, seed: int) -> np.ndarray:
    return stream(seed, "codes").random((size, bits), dtype=np.float32)
