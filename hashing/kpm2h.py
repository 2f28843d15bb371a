"""Kernel PM2H, this project's own nonlinear method for partial data.

1. Each view becomes Gaussian similarities to a fixed number of anchors.
2. It is then described by what it shares with the other view (kernel CCA on the complete examples)
   and by its own main directions (kernel PCA).
3. PM2H factorises these descriptions over the original neighbour graphs, and the result is rotated.
4. Each hash function is a kernel ridge regression onto the bits.

Every step is linear in the rows. The parameters are relative to the data's size and scale.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.data.split import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import Preprocessor, View
from hashbench.hashing.method import Method, Model
from hashbench.hashing.numerics.anchors import AnchorMap, moment
from hashbench.hashing.numerics.cca import canonical
from hashbench.hashing.numerics.linalg import PrincipalAxes, ridge_solver
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation
from hashbench.hashing.pm2h import PM2H, factorise

_SHARED_DIRECTIONS, _OWN_DIRECTIONS = 32, 16
_REFERENCE_ROWS = 1500
"""At this size `alpha` means what it does in PM2H; at others PM2H's weights are scaled to the same effect."""


class KPM2H(Method):
    """This project's own method: PM2H on kernel canonical features, with kernel hash functions."""

    grid: ClassVar[dict[str, list[Any]]] = {
        "ridge": [1.5, 5],
        "alpha": [20, 45],
        "balance": [1, 4],
        "gamma": [0.05, 0.5],
    }

    anchors: int = Field(1000, ge=2, le=10_000)
    width: float = Field(1.0, ge=0.01, le=100)
    root: bool = True
    ridge: float = Field(4.0, gt=0)
    power: float = Field(3.0, ge=0, le=100)
    own: float = Field(1.0, ge=0, le=1000)
    alpha: float = Field(40.0, ge=0, le=1e4)
    balance: float = Field(2.0, ge=1e-6, le=1e6)
    neighbours: int = Field(15, ge=1, le=1000)
    gamma: float = Field(0.3, gt=0)

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        kernel = train.shared(kernel_moments, self.anchors, self.width, self.root, seed)
        V, objective = train.shared(latent_codes, self.model_copy(update={"gamma": 1.0}), bits, seed)
        signs = np.where(V > 0, np.float32(1), np.float32(-1))
        H = []
        for phi, G, rows in zip(kernel.maps, kernel.grams, train.rows, strict=True):
            solve = ridge_solver(G, self.gamma * np.trace(G) / len(G))
            targets = phi.whitening.T @ moment(phi.training, signs[rows])
            H.append((phi.whitening @ solve(targets)).astype(np.float32))
        return Model(V, lambda X, t: kernel.maps[t](X) @ H[t], objective)

    def _neighbours_needed(self, partial: bool) -> int:
        return self.neighbours

    def _columns(self, bits: int) -> int:
        return bits + self.anchors // 4


@dataclass(frozen=True)
class Kernel:
    maps: list[AnchorMap]
    grams: list[np.ndarray]
    """Of each view's kernel coordinates, over all rows that have the view."""
    paired: PrincipalAxes
    """Over the complete examples."""


def kernel_moments(train: TrainingSet, anchors: int, width: float, root: bool, seed: int) -> Kernel:
    rng = stream(seed, "anchors")
    maps = [AnchorMap(X, anchors, width, root, rng) for X in train.views]
    partial, complete = ([phi.training[train._within(t)[i]] for t, phi in enumerate(maps)] for i in (0, 1))
    W = [phi.whitening for phi in maps]
    paired, rest = (
        [Wt.T @ moment(K, K) @ Wt for Wt, K in zip(W, part, strict=True)] for part in (complete, partial)
    )
    axes = PrincipalAxes(paired, W[0].T @ moment(*complete) @ W[1])
    return Kernel(maps, [paired[t] + rest[t] for t in (0, 1)], axes)


def latent_codes(train: TrainingSet, method: KPM2H, bits: int, seed: int) -> tuple[np.ndarray, list[float]]:
    shape = method.anchors, method.width, method.root, seed
    described = train.shared(descriptions, shape, method.ridge, method.power, method.own)
    growth = (train.size / _REFERENCE_ROWS) ** 0.5
    weights = {"alpha": growth * method.alpha, "lambda_": growth * 0.1, "tolerance": 1e-3}
    linear = PM2H(balance=method.balance, neighbours=method.neighbours).model_copy(update=weights)
    V, _, objective = factorise(described, linear, bits, seed)
    return V @ quantising_rotation(V, random_rotation(V.shape[1], bits, stream(seed, "rotation"))), objective


def descriptions(
    train: TrainingSet, shape: tuple[Any, ...], ridge: float, power: float, own: float
) -> TrainingSet:
    """The same examples and neighbours, with each view's shared and own coordinates as its features."""
    kernel = train.shared(kernel_moments, *shape)
    directions, correlations = canonical(kernel.paired, ridge)
    weights = ((correlations[:_SHARED_DIRECTIONS] / correlations[:1]) ** power).astype(np.float32)
    views = []
    for phi, W, axes in zip(kernel.maps, directions, kernel.paired.axes, strict=True):
        both = np.hstack([W[:, : len(weights)], axes[:, :_OWN_DIRECTIONS]])
        shared, private = np.hsplit(phi.training @ (phi.whitening @ both).astype(np.float32), [len(weights)])
        parts = [_unit(shared / shared.std(axis=0) * weights), own * np.asarray(_unit(private))]
        views.append(_unit(np.hstack(parts)))
    return TrainingSet(views, train.size, train._nearest)


def _unit(Z: np.ndarray) -> View:
    return Preprocessor.fit(Z, scale=True)(Z)
