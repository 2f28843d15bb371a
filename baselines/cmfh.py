"""Collective Matrix Factorization Hashing (Ding, Guo and Zhou, CVPR 2014).

    min  lambda |X_1 - V U_1|^2 + (1 - lambda) |X_2 - V U_2|^2 + mu sum_t |V - X_t P_t|^2
         + gamma (|V|^2 + sum_t |U_t|^2 + sum_t |P_t|^2)

Each block has a closed form. That of V is linear in the data, V = X_1 W_1 + X_2 W_2, so the
rounds need only Gram matrices, and their cost does not depend on the number of examples. They
run along each view's principal axes, where its own Gram matrix G_t is diagonal.
"""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.data.split import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.method import Model, linear_model
from hashbench.hashing.numerics.linalg import principal_axes, ridge_solver


class CMFH(FilledMethod):
    """One latent matrix that factorises both views and that linear hash functions can reach."""

    grid: ClassVar[dict[str, list[Any]]] = {"lambda": [0.1, 0.5], "mu": [1, 100], "gamma": [0.01, 0.1, 1, 10]}
    growth: ClassVar[dict[str, float]] = {"mu": 1}

    lambda_: float = Field(0.5, gt=0, lt=1, alias="lambda")
    mu: float = Field(100.0, gt=0)
    gamma: float = Field(0.01, gt=0)
    rounds: int = Field(100, ge=1)
    tolerance: float = Field(1e-3, ge=0)

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        mu, gamma, weights = self.mu, self.gamma, (self.lambda_, 1 - self.lambda_)
        moments = train.shared(principal_axes)
        G, cross, axes = [values[:, None] for values in moments.variances], moments.cross, moments.axes

        start = initial_codes(train.size, bits, seed)
        XV = [E.T @ (X.T @ start) for E, X in zip(axes, train.views, strict=True)]
        VV = (start.T @ start).astype(np.float64)
        objective: list[float] = []
        for _ in range(self.rounds):
            U = [ridge_solver(VV, gamma / w)(M.T) for w, M in zip(weights, XV, strict=True)]
            P = [M / (Gt + gamma / mu) for Gt, M in zip(G, XV, strict=True)]

            UU = weights[0] * U[0] @ U[0].T + weights[1] * U[1] @ U[1].T
            solve_V = ridge_solver(UU, 2 * mu + gamma)
            pulls = [w * Ut.T + mu * Pt for w, Ut, Pt in zip(weights, U, P, strict=True)]
            W = [solve_V(pull.T).T for pull in pulls]

            # P solves (G + gamma / mu) P = X'V, which gives its two terms without another product.
            value = sum(
                weights[t] * G[t].sum() + mu * np.vdot(P[t], XV[t]) + gamma * np.vdot(U[t], U[t])
                for t in (0, 1)
            )
            XV = [G[0] * W[0] + cross @ W[1], cross.T @ W[0] + G[1] * W[1]]
            VV = W[0].T @ XV[0] + W[1].T @ XV[1]
            objective.append(float(value - np.vdot(pulls[0], XV[0]) - np.vdot(pulls[1], XV[1])))
            if len(objective) > 1 and objective[-2] - objective[-1] <= self.tolerance * objective[-2]:
                break
        V = train.views[0] @ (axes[0] @ W[0]) + train.views[1] @ (axes[1] @ W[1])
        return linear_model(V, [axes[0] @ P[0], axes[1] @ P[1]], objective)


def initial_codes(size: int, bits: int, seed: int) -> np.ndarray:
    return stream(seed, "codes").random((size, bits), dtype=np.float32)
