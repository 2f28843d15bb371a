"""Kernel PM2H, this project's own nonlinear method for partial data.

1. Each view becomes Gaussian similarities to a fixed number of anchors.
2. It is then described by the directions in which an example agrees with its other views and with its
   neighbours (kernel CCA, with neighbours as further pairs).
3. PM2H factorises these descriptions over the neighbour graphs, and the result is rotated.
4. Each hash function is a kernel ridge regression onto the bits.

Steps 1 to 3 are taken twice. A small first look shows which directions of each view's features matter, and
the second kernel gives those more weight.

Every step is linear in the rows. The parameters are relative to the data's size and scale.
"""

from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from hashbench.core.streams import stream
from hashbench.data.preprocessing import standardised
from hashbench.data.training import TrainingSet, complete_examples
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.joint import with_partial_examples
from hashbench.hashing.layers import UnitRows
from hashbench.hashing.method import Method, Model
from hashbench.hashing.numerics.anchors import AnchorFeatures
from hashbench.hashing.numerics.kernel_space import KernelSpace
from hashbench.hashing.numerics.linalg import signs
from hashbench.hashing.numerics.linked import linked_directions
from hashbench.hashing.numerics.regression import ridge_on_unit_rows
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation
from hashbench.hashing.pm2h import Factorisation, factorise

_SHARED_DIRECTIONS = 32
_REFERENCE_ROWS = 1500
"""At this size `alpha` means what it does in PM2H; at others PM2H's weights are scaled to the same effect."""
_FIRST_ANCHORS = 300
_GUIDE_RIDGE = 3.0


class Kernel(NamedTuple):
    """What step 1 depends on. With a `focus`, that includes the first look's neighbours."""

    anchors: int
    width: float
    root: bool
    focus: float
    links: float
    neighbours: int
    seed: int


class Settings(NamedTuple):
    """What steps 2 and 3 depend on, besides the kernel."""

    ridge: float
    power: float
    alpha: float
    balance: float


_FIRST_LOOK = Settings(ridge=2, power=3, alpha=40, balance=1)
"""These are fixed, so that one first look serves every point of a grid."""


class KPM2H(Method):
    """This project's own method: PM2H on kernel canonical features, with kernel hash functions."""

    pace = 1.2, 30
    many_modalities = True
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {
        "power": [1.5, 3.5],
        "alpha": [15, 100],
        "balance": [0.3, 1, 3, 10],
    }

    anchors: int = Field(1000, ge=2, le=10_000)
    """The most examples of each view that items are compared with."""
    width: float = Field(1.0, ge=0.01, le=100)
    """The kernel's width, relative to the mean squared distance."""
    root: bool = True
    """Whether each feature's square root is taken first."""
    focus: float = Field(0.4, ge=0, lt=1)
    """The share of the kernel that goes to the directions found in a first look. With 0 there is none."""
    neighbours: int = Field(7, ge=1, le=1000)
    """How many nearest neighbours the graphs join an example to."""
    links: float = Field(2.0, ge=0, le=1000)
    """The weight of neighbours in the kernel CCA."""
    ridge: float = Field(2.0, gt=0)
    """The ridge of the kernel CCA, relative to the mean variance."""
    power: float = Field(2.0, ge=0, le=100)
    """Directions are weighted by this power of their agreement. Low suits many classes, and high few."""
    alpha: float = Field(40.0, ge=0, le=1e4)
    """The weight of the graph term, as in PM2H but relative to the number of rows."""
    balance: float = Field(2.0, ge=1e-6, le=1e6)
    """The weight of each later modality over that of the first."""
    gamma: float = Field(0.2, gt=0)
    """The ridge of the hash functions, relative to the mean variance."""
    partial: bool = True
    """Whether it learns from partial examples. If not, they are hashed afterwards, as under `fill: drop`."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        kernel = Kernel(self.anchors, self.width, self.root, self.focus, self.links, self.neighbours, seed)
        settings = Settings(self.ridge, self.power, self.alpha, self.balance)
        space = train.shared(kernel_space, kernel)
        V, objective = train.shared(rotated_codes, kernel, settings, bits)

        B = signs(V)
        steps = [
            (space.features[t].map, Linear(space.regression(t, B[rows], self.gamma)))
            for t, rows in enumerate(train.rows)
        ]
        return Model(V, HashFunctions(steps), objective)

    def fit_partial(self, train: TrainingSet, bits: int, seed: int) -> Model:
        if self.partial:
            return self.fit(train, bits, seed)
        model = self.fit(train.shared(complete_examples), bits, seed)
        return replace(model, codes=with_partial_examples(model, train))

    def working_columns(self, bits: int) -> int:
        return bits + self.anchors // 4


def kernel_space(train: TrainingSet, kernel: Kernel) -> KernelSpace:
    """Step 1."""
    guides = first_look(train, kernel) if kernel.focus else [None] * len(train.views)
    rng = stream(kernel.seed, "anchors")
    features = [
        AnchorFeatures(X, kernel.anchors, kernel.width, kernel.root, rng, guide)
        for X, guide in zip(train.views, guides, strict=True)
    ]
    return KernelSpace(train, features)


def first_look(train: TrainingSet, kernel: Kernel) -> list[Any]:
    """Each view's guide: the linear map that best predicts a first, plain kernel's latent codes."""
    plain = kernel._replace(anchors=min(kernel.anchors, _FIRST_ANCHORS), focus=0)
    apart = train.with_views(train.views)
    V = UnitRows()(latent_codes(apart, plain, _FIRST_LOOK, _SHARED_DIRECTIONS)[0])
    features = apart.shared(kernel_space, plain).features
    del apart  # Frees its shared work, which nothing needs again.
    return [
        (ridge_on_unit_rows(phi.map.centred(X), V[rows] - V[rows].mean(axis=0), _GUIDE_RIDGE), kernel.focus)
        for phi, X, rows in zip(features, train.views, train.rows, strict=True)
    ]


def shared_coordinates(
    train: TrainingSet, kernel: Kernel, ridge: float
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each view's rows along the leading directions of the CCA, and how well they agree along each."""
    space, leading = train.shared(kernel_space, kernel), slice(_SHARED_DIRECTIONS)
    points = space.coordinates
    variances = [space.shrunk(t, ridge)[: X.shape[1]] for t, X in enumerate(points.views)]
    directions, agreement = linked_directions(points, variances, kernel.links, kernel.neighbours)
    Z = [X @ W[:, leading] for X, W in zip(points.views, directions, strict=True)]
    # A direction may belong mostly to one view, so all views share its scale.
    stacked = np.vstack(Z)
    spread = _positive(stacked.std(axis=0)) * _skew_signs(stacked)
    return [Zt / spread for Zt in Z], agreement[leading]


def descriptions(train: TrainingSet, kernel: Kernel, ridge: float, power: float) -> TrainingSet:
    """Step 2: the same examples, with each view's weighted coordinates as its features."""
    Z, agreement = train.shared(shared_coordinates, kernel, ridge)
    weights = ((agreement / agreement[:1]) ** power).astype(np.float32)
    views = [standardised(UnitRows()(Zt * weights)) for Zt in Z]
    return train.shared(kernel_space, kernel).coordinates.with_views(views)


def latent_codes(
    train: TrainingSet, kernel: Kernel, settings: Settings, bits: int
) -> tuple[np.ndarray, list[float]]:
    """Step 3, before the rotation."""
    described = train.shared(descriptions, kernel, settings.ridge, settings.power)
    growth = (train.size / _REFERENCE_ROWS) ** 0.5
    linear = Factorisation(
        growth * settings.alpha, growth * 0.1, settings.balance, kernel.neighbours, tolerance=1e-3
    )
    V, _, objective = factorise(described, linear, bits, kernel.seed)
    return V * _skew_signs(V), objective


def rotated_codes(
    train: TrainingSet, kernel: Kernel, settings: Settings, bits: int
) -> tuple[np.ndarray, list[float]]:
    V, objective = latent_codes(train, kernel, settings, bits)
    start = random_rotation(V.shape[1], bits, stream(kernel.seed, "rotation"))
    return V @ quantising_rotation(V, start), objective


def _positive(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, np.finfo(np.float32).tiny)


def _skew_signs(Z: np.ndarray) -> np.ndarray:
    """A sign for each column. Round-off can flip an eigenvector, which would act as another random start."""
    return signs(np.einsum("ij,ij,ij->j", Z, Z, Z, dtype=np.float64))
