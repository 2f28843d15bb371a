"""Fusion Similarity Hashing (Liu, Ji, Wu, Huang and Zhang, CVPR 2017).

A_t relates each example to some anchors through both views' neighbourhoods. With codes B of the examples
and C of the anchors:

    max  tr(B' A C) - lambda sum_t |B - X_t W_t|^2,     A = eta A_1 + (1 - eta) A_2

The steps are those of the first author's code.
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.preprocessing import Preprocessing
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Model, linear_model
from hashbench.hashing.numerics.kernels import anchors_at, squared_distances
from hashbench.hashing.numerics.linalg import inner, signs, view_weights
from hashbench.hashing.numerics.regression import projector


class FSH(FilledMethod):
    """Codes that keep a similarity fused from both views' neighbourhoods, with linear hash functions."""

    citation = """@inproceedings{liu2017fusion, author={Hong Liu and Rongrong Ji and Yongjian Wu and Feiyue
        Huang and Baochang Zhang}, title={Cross-Modality Binary Code Learning via Fusion Similarity Hashing},
        booktitle={IEEE Conference on Computer Vision and Pattern Recognition (CVPR)}, year={2017}}"""
    pace = Pace(digits_seconds=0.05, nus_wide_seconds=50)
    drops_constant_columns = True
    tunes_at_full_size = True
    grid: ClassVar[dict[str, list[Any]]] = {"lambda": [1, 300], "ridge": [0, 0.1, 1, 10], "balance": [1, 8]}

    lambda_: float = Field(300.0, ge=0, alias="lambda")
    """How closely the hash functions must reach the codes."""
    anchors: int = Field(50, ge=2, le=5000)
    """m: how many random examples are anchors."""
    neighbours: int = Field(10, ge=1)
    """k: how many nearest anchors describe an example."""
    ridge: float | None = Field(None, ge=0)
    """The ridge of the hash functions, relative to the mean variance. By default it grows with
    the features for each row. The authors have 0."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """The weight of the second modality's hash function over the first's. The authors have 1."""
    rounds: int = Field(100, ge=1)
    """The most rounds. They end sooner only if nothing changes any more."""

    def adapt_preprocessing(self, asked: Preprocessing) -> Preprocessing:
        """As the authors do: rows of length 1, then centred."""
        return replace(super().adapt_preprocessing(asked), normalize="l2", scale=False)

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        X, rng = train.views, stream(seed, "anchors")
        rows = np.sort(rng.permutation(train.size)[: self.anchors])
        k = min(self.neighbours, len(rows))
        (N1, J1, M1), (N2, J2, M2) = (_neighbourhoods(Xt, rows, k) for Xt in X)
        A = N1 @ (J1 @ M2.T / k**2), N2 @ (J2 @ M1.T / k**2)

        project = [projector(train, t, relative=self.ridge) for t in (0, 1)]
        weights = view_weights(self.balance, 2)
        W = [rng.standard_normal((Xt.shape[1], bits)) for Xt in X]
        XW = [Xt @ Wt for Xt, Wt in zip(X, W, strict=True)]
        B, C, eta = np.zeros((train.size, bits), np.float32), X[1][rows] @ W[1], 0.5
        W = [np.zeros_like(Wt) for Wt in W]  # The regressions onto these first, empty codes.
        for _ in range(self.rounds):
            fused, before = eta * A[0] + (1 - eta) * A[1], (B, C)
            B = signs(fused @ C + 2 * self.lambda_ * (weights[0] * XW[0] + weights[1] * XW[1]))
            C = signs(fused.T @ B)
            # W_t is linear in B, of which few entries change in a round. So it follows the changes.
            change = B - before[0]
            moved = np.flatnonzero(change.any(axis=0))
            for t in (0, 1) if len(moved) else ():
                W[t][:, moved] += project[t](change[:, moved])
                XW[t][:, moved] = X[t] @ W[t][:, moved]
            p = [len(rows) - inner(At.T @ B, C) for At in A]
            eta = float(np.clip(p[0] / (sum(p) or 1), 0, 1)) ** 2
            if all(map(np.array_equal, (B, C), before)):
                break
        return linear_model(B, W)


def _neighbourhoods(X: View, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """N marks each example's k nearest anchors, M each anchor's, and J holds the anchors' similarities."""
    distances = squared_distances(X, anchors_at(X, rows))
    distances[rows, np.arange(len(rows))] = 0
    N = np.zeros(distances.shape, np.float32)
    np.put_along_axis(N, np.argsort(distances, axis=1, kind="stable")[:, :k], 1, axis=1)
    return N, np.exp(-np.sqrt(distances[rows]) / 2), N[rows]
