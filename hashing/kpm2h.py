"""Kernel PM2H, this project's own nonlinear method for partial data.

1. Each view becomes Gaussian similarities to a fixed number of anchors.
2. It is then described by what it shares with the other views (kernel CCA on the complete examples)
   and by its own main directions (kernel PCA).
3. PM2H factorises these descriptions over the original neighbour graphs, and the result is rotated.
4. Each hash function is a kernel ridge regression onto the bits.

Every step is linear in the rows. The parameters are relative to the data's size and scale.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from hashbench.core.streams import stream
from hashbench.data.preprocessing import standardised
from hashbench.data.training import Group, TrainingSet
from hashbench.data.view import blocks
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.method import Method, Model
from hashbench.hashing.numerics.anchors import AnchorFeatures
from hashbench.hashing.numerics.cca import canonical
from hashbench.hashing.numerics.linalg import PrincipalAxes, ridge_solver, signs
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation
from hashbench.hashing.pm2h import Factorisation, factorise

_SHARED_DIRECTIONS, _OWN_DIRECTIONS = 32, 16
_REFERENCE_ROWS = 1500
"""At this size `alpha` means what it does in PM2H; at others PM2H's weights are scaled to the same effect."""


class KernelShape(NamedTuple):
    """What step 1 depends on."""

    anchors: int
    width: float
    root: bool
    seed: int


class Description(NamedTuple):
    """What step 2 depends on."""

    kernel: KernelShape
    ridge: float
    power: float
    own: float


class KPM2H(Method):
    """This project's own method: PM2H on kernel canonical features, with kernel hash functions."""

    many_modalities = True
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {
        "ridge": [1.5, 5],
        "alpha": [10, 90],
        "balance": [1, 4],
        "gamma": [0.05, 0.5],
    }

    anchors: int = Field(1000, ge=2, le=10_000)
    """The most examples of each view that items are compared with."""
    width: float = Field(1.0, ge=0.01, le=100)
    """The kernel's width, relative to the mean squared distance."""
    root: bool = True
    """Whether each feature's square root is taken first."""
    ridge: float = Field(4.0, gt=0)
    """The ridge of the kernel CCA, relative to the mean variance."""
    power: float = Field(3.0, ge=0, le=100)
    """Shared directions are weighted by this power of their correlations."""
    own: float = Field(1.0, ge=0, le=1000)
    """The weight of a view's own main directions, beside the shared ones."""
    alpha: float = Field(40.0, ge=0, le=1e4)
    """The weight of the graph term, as in PM2H but relative to the number of rows."""
    balance: float = Field(2.0, ge=1e-6, le=1e6)
    """The weight of each later modality over that of the first."""
    neighbours: int = Field(15, ge=1, le=1000)
    """How many nearest neighbours the graphs join an example to."""
    gamma: float = Field(0.3, gt=0)
    """The ridge of the hash functions, relative to the mean variance."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        shape = KernelShape(self.anchors, self.width, self.root, seed)
        kernel = train.shared(kernel_moments, shape)

        growth = (train.size / _REFERENCE_ROWS) ** 0.5
        description = Description(shape, self.ridge, self.power, self.own)
        linear = Factorisation(
            growth * self.alpha, growth * 0.1, self.balance, self.neighbours, tolerance=1e-3
        )
        V, objective = train.shared(latent_codes, description, linear, bits, seed)

        B, steps = signs(V), []
        for phi, G, rows in zip(kernel.features, kernel.grams, train.rows, strict=True):
            solve = ridge_solver(G, self.gamma * np.trace(G) / len(G))
            H = phi.whitening @ solve(phi.whitening.T @ phi.transposed_times(B[rows]))
            steps.append((phi.map, Linear(H)))
        return Model(V, HashFunctions(steps), objective)

    def neighbours_needed(self, partial: bool) -> int:
        return self.neighbours

    def working_columns(self, bits: int) -> int:
        return bits + self.anchors // 4


@dataclass(frozen=True)
class Kernel:
    features: list[AnchorFeatures]
    grams: list[np.ndarray]
    """Of each view's kernel coordinates, over all rows that have the view."""
    paired: PrincipalAxes
    """Over the complete examples."""


def kernel_moments(train: TrainingSet, shape: KernelShape) -> Kernel:
    """Step 1."""
    rng = stream(shape.seed, "anchors")
    features = [AnchorFeatures(X, shape.anchors, shape.width, shape.root, rng) for X in train.views]
    views = range(len(features))

    def moments(group: Group, pairs: list[tuple[int, int]]) -> dict[tuple[int, int], np.ndarray]:
        """Of the kernel coordinates of these pairs of views, over a group of examples."""
        sums = {(s, t): np.zeros((len(features[s].whitening), len(features[t].whitening))) for s, t in pairs}
        for block in blocks(group.rows.stop - group.rows.start):
            rows = slice(group.rows.start + block.start, group.rows.start + block.stop)
            K = {t: features[t].of(train.within(t, rows)) for t in group.views}
            for s, t in pairs:
                sums[s, t] += K[s].T @ K[t]
        return {(s, t): features[s].whitening.T @ sums[s, t] @ features[t].whitening for s, t in pairs}

    paired = moments(Group(train.complete, tuple(views)), list(combinations_with_replacement(views, 2)))
    partial = [
        moments(group, [(t, t) for t in group.views])
        for group in train.groups
        if group.rows != train.complete
    ]
    grams = [paired[t, t] + sum(part.get((t, t), 0) for part in partial) for t in views]
    cross = {(s, t): C for (s, t), C in paired.items() if s < t}
    return Kernel(features, grams, PrincipalAxes([paired[t, t] for t in views], cross))


def descriptions(train: TrainingSet, how: Description) -> TrainingSet:
    """Step 2: the same examples and neighbours, with each view's shared and own coordinates as features."""
    kernel = train.shared(kernel_moments, how.kernel)
    directions, correlations = canonical(kernel.paired, how.ridge)
    weights = ((correlations[:_SHARED_DIRECTIONS] / correlations[:1]) ** how.power).astype(np.float32)
    views = []
    for phi, W, axes in zip(kernel.features, directions, kernel.paired.axes, strict=True):
        both = np.hstack([W[:, : len(weights)], axes[:, :_OWN_DIRECTIONS]])
        shared, private = np.hsplit(phi.times(phi.whitening @ both), [len(weights)])
        spread = np.maximum(shared.std(axis=0), np.finfo(np.float32).tiny)
        parts = [standardised(shared / spread * weights), how.own * np.asarray(standardised(private))]
        views.append(standardised(np.hstack(parts)))
    return train.with_views(views)


def latent_codes(
    train: TrainingSet, description: Description, linear: Factorisation, bits: int, seed: int
) -> tuple[np.ndarray, list[float]]:
    """Step 3."""
    V, _, objective = factorise(train.shared(descriptions, description), linear, bits, seed)
    return V @ quantising_rotation(V, random_rotation(V.shape[1], bits, stream(seed, "rotation"))), objective
