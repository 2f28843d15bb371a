"""Collective Matrix Factorization Hashing (Ding, Guo and Zhou, CVPR 2014).

    min  lambda |X_1 - V U_1|^2 + (1 - lambda) |X_2 - V U_2|^2 + mu sum_t |V - X_t P_t|^2
         + gamma (|V|^2 + sum_t |U_t|^2 + sum_t |P_t|^2)

Each block has a closed form. That of V is linear in the data, V = X_1 W_1 + X_2 W_2, so the
rounds need only Gram matrices, and their cost does not depend on the number of examples. They
run along each view's principal axes, where its own Gram matrix G_t is diagonal. Each further view
adds the terms that view 2 has.
"""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Model, linear_model
from hashbench.hashing.numerics.linalg import ridge_for_shape, ridge_solver, times
from hashbench.hashing.numerics.moments import principal_axes
from hashbench.hashing.numerics.stopping import settled


class CMFH(FilledMethod):
    """One latent matrix that factorises every view and that linear hash functions can reach."""

    citation = """@inproceedings{ding2014collective, author={Guiguang Ding and Yuchen Guo and Jile Zhou},
        title={Collective Matrix Factorization Hashing for Multimodal Data}, booktitle={IEEE Conference on
        Computer Vision and Pattern Recognition (CVPR)}, year={2014}}"""
    pace = Pace(digits_seconds=0.02, nus_wide_seconds=3)
    many_modalities = True
    tunes_at_full_size = True
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {
        "lambda": [0.1, 0.5],
        "mu": [0.1, 10, 100, 1000],
        "gamma": [0.1, 10],
    }
    growth: ClassVar[dict[str, float]] = {"mu": 1}

    lambda_: float = Field(0.5, gt=0, lt=1, alias="lambda")
    """The weight of the first modality's factorisation. Each later one has 1 - lambda."""
    mu: float = Field(100.0, gt=0)
    """How closely the hash functions must reach V."""
    gamma: float = Field(0.01, gt=0)
    """The weight of all the norms."""
    ridge: float | None = Field(None, ge=0)
    """A further ridge of the hash functions, relative to the mean variance. By default it grows with
    the features for each row. The authors have 0."""
    rounds: int = Field(100, ge=1)
    """The most rounds."""
    tolerance: float = Field(1e-3, ge=0)
    """Stop once a round lowers the objective by less than this share."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        mu, gamma, views = self.mu, self.gamma, range(len(train.views))
        weights = [self.lambda_ if t == 0 else 1 - self.lambda_ for t in views]
        moments = train.shared(principal_axes)
        G, axes = [values[:, None] for values in moments.variances], moments.axes

        # V shrinks with the hash functions that it is tied to, so it takes less than a plain regression.
        relative = [ridge_for_shape(X) / 3 if self.ridge is None else self.ridge for X in train.views]
        ridges = [gamma / mu + relative[t] * G[t].sum() / train.views[t].shape[1] for t in views]
        start = initial_codes(train.size, bits, seed)
        XV = [times(axes[t].T, train.views[t].T @ start) for t in views]
        VV = (start.T @ start).astype(np.float64)
        objective: list[float] = []
        for _ in range(self.rounds):
            U = [ridge_solver(VV, gamma / weights[t])(XV[t].T) for t in views]
            P = [XV[t] / (G[t] + ridges[t]) for t in views]

            UU = np.sum([weights[t] * U[t] @ U[t].T for t in views], axis=0)
            solve_V = ridge_solver(UU, len(views) * mu + gamma)
            pulls = [weights[t] * U[t].T + mu * P[t] for t in views]
            W = [solve_V(pull.T).T for pull in pulls]

            # P solves (G + ridge) P = X'V, which gives its two terms without another product.
            value = sum(
                weights[t] * G[t].sum() + mu * np.vdot(P[t], XV[t]) + gamma * np.vdot(U[t], U[t])
                for t in views
            )
            XV = [moments.product(t, W) for t in views]
            VV = np.sum([W[t].T @ XV[t] for t in views], axis=0)
            objective.append(float(value - sum(np.vdot(pulls[t], XV[t]) for t in views)))
            if settled(objective, self.tolerance):
                break
        V = np.sum([train.views[t] @ times(axes[t], W[t]) for t in views], axis=0)
        return linear_model(V, [times(axes[t], P[t]) for t in views], objective)


def initial_codes(size: int, bits: int, seed: int) -> np.ndarray:
    return stream(seed, "codes").random((size, bits), dtype=np.float32)
