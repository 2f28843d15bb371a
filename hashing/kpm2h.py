"""Kernel PM2H, this project's own nonlinear method for partial data.

The method has four steps:

- Step 1 replaces each view's features by Gaussian similarities to some sampled examples, which are called
  anchors.
- Step 2 finds the 32 directions in which the views of the complete examples agree best. This is a kernel form
  of canonical correlation analysis (CCA).
- Step 3 runs PM2H on the examples' coordinates along those directions.
- Step 4 fits the hash functions, which are ridge regressions from the similarities to the bits.

These functions take the steps:

    Step 1   `kernel_features`
    Step 2   `canonical_coordinates` and `descriptions`
    Step 3   PM2H's `factorise`, over the neighbour graphs of the descriptions, and then a rotation
    Step 4   `KernelFeatures.regression`, in numerics/anchors.py

An item at the distance d from an anchor has the similarity exp(-d² / (`width` × m)), where m is the mean
squared distance between the anchors. These distances are measured after each row is centred and scaled to
length 1.

Step 3 gives neighbouring examples the same code, which suits retrieval by class. A lower `alpha` and a lower
`ridge` help to tell single items apart, and tuning can reach such values. PM2H is given `alpha` times the
square root of (training examples / 1,500), so that the effect is the same at any size.

In step 3, an example's neighbours are the 7 examples that are nearest to it in each view. With under 560
training examples, KPM2H uses fewer neighbours, down to 3, because whole groups of examples would otherwise
get the same code.

With `partial: false`, the partial examples are hashed after training, as `fill: drop` does for a baseline.
"""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from pydantic import Field

from hashbench.core.streams import stream
from hashbench.data.preprocessing import standardised
from hashbench.data.training import TrainingSet, complete_examples
from hashbench.data.view import blocks
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.joint import with_partial_examples
from hashbench.hashing.layers import UnitRows
from hashbench.hashing.method import Method, Model, OneAtATime
from hashbench.hashing.numerics.anchors import MAX_DEFAULT_ANCHORS, Anchors, KernelFeatures, default_anchors
from hashbench.hashing.numerics.cca import canonical_of_moments
from hashbench.hashing.numerics.linalg import signs
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation
from hashbench.hashing.pm2h import Factorisation, factorise

_DIRECTIONS = 32
_REFERENCE_ROWS = 1500
"""With this many rows, `alpha` is PM2H's alpha. With others, PM2H's weights are scaled to the same effect."""
_LAMBDA = 0.1
_EXAMPLES_PER_NEIGHBOUR = 80
_MIN_NEIGHBOURS = 3
_MAX_NEIGHBOURS = 7


class Kernel(NamedTuple):
    """The parameters that step 1 depends on."""

    anchors: int | None
    width: float
    root: bool
    seed: int


class KPM2H(Method):
    """Kernel Partial Multi-Modal Hashing.

    KPM2H is a nonlinear form of PM2H, which first describes each item by its similarities to a sample of the
    training examples.

    It is this project's own method, and comes from no paper.

    KPM2H uses no labels, and its time grows linearly with the number of examples. It applies canonical
    correlation analysis (CCA) to the similarities, and runs PM2H on the result. The examples in the sample
    are called anchors.

    The defaults suit finding items of the query's class. To find the query's own partner, try a lower `alpha`
    and a lower `ridge`.

    In a large data set, KPM2H's search for neighbours is always approximate, whatever the config's
    `neighbours` says. A report's captions do not mention this.
    """

    pace = Pace(digits_seconds=0.5, nus_wide_seconds=100)
    many_modalities = True
    factorises_wide_views = False
    drops_constant_columns = True
    grid = OneAtATime(
        {
            "width": [0.2, 0.35, 1, 2.5],
            "ridge": [0.15, 0.5, 1.5, 5, 20],
            "power": [0, 0.5, 1, 2, 4],
            "alpha": [0, 5, 20, 80, 250],
        }
    )

    anchors: int | None = Field(None, ge=2, le=10_000)
    """The largest number of anchors for each modality. By default it is an eighth of the modality's training
    examples, but at least 1,000 and at most 3,000."""
    width: float = Field(1.0, ge=0.01, le=100)
    """How slowly an item's similarity to an anchor falls as the two get farther apart."""
    root: bool = True
    """Whether square roots of the features are taken first, which evens out the variance of counts and
    histograms."""
    ridge: float = Field(5.0, gt=0)
    """The ridge penalty of the CCA, as a multiple of the mean variance of the similarities to the anchors."""
    power: float = Field(2.0, ge=0, le=100)
    """Each CCA direction is weighted by its correlation, raised to this power. A low power suits data with
    many classes, and a high power suits data with few."""
    alpha: float = Field(80.0, ge=0, le=1e4)
    """The weight of the term that gives neighbouring examples similar codes."""
    gamma: float = Field(0.2, gt=0)
    """The ridge penalty of the hash functions, as a multiple of the mean variance of the similarities to the
    anchors."""
    partial: bool = True
    """Whether examples that lack a modality are used for training. If not, they are hashed after training."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        kernel = Kernel(self.anchors, self.width, self.root, seed)

        # Steps 1 and 2
        described = train.shared(descriptions, kernel, self.ridge, self.power)

        # Step 3
        V, _, objective = factorise(described, self._factorisation(train.size), bits, seed)
        V *= _skew_signs(V)
        start = random_rotation(V.shape[1], bits, stream(seed, "rotation"))
        V = V @ quantising_rotation(V, start)

        # Step 4
        steps = []
        for K, rows in zip(train.shared(kernel_features, kernel), train.rows, strict=True):
            W = K.regression(signs(V[rows]), self.gamma * K.mean_variance)
            steps.append((K.map, Linear(W)))
        return Model(V, HashFunctions(steps), objective)

    def _factorisation(self, examples: int) -> Factorisation:
        """Choose PM2H's parameters for this many examples."""
        growth = (examples / _REFERENCE_ROWS) ** 0.5
        # In a small set, many neighbours would smooth whole groups of examples into one code.
        neighbours = int(np.clip(examples // _EXAMPLES_PER_NEIGHBOUR, _MIN_NEIGHBOURS, _MAX_NEIGHBOURS))
        return Factorisation(
            alpha=growth * self.alpha,
            lambda_=growth * _LAMBDA,
            balance=1,
            neighbours=neighbours,
            tolerance=1e-3,
        )

    def fit_partial(self, train: TrainingSet, bits: int, seed: int) -> Model:
        if self.partial:
            return self.fit(train, bits, seed)
        model = self.fit(train.shared(complete_examples), bits, seed)
        return replace(model, codes=with_partial_examples(model, train))

    def working_columns(self, bits: int) -> int:
        return bits + (self.anchors or MAX_DEFAULT_ANCHORS) // 4


def kernel_features(train: TrainingSet, kernel: Kernel) -> list[KernelFeatures]:
    """Step 1: compute each view's similarities to its anchors."""
    rng = stream(kernel.seed, "anchors")
    features = []
    for X in train.views:
        anchors = Anchors(X, kernel.anchors or default_anchors(len(X)), kernel.root, rng)
        features.append(KernelFeatures(X, anchors, kernel.width))
    return features


def canonical_coordinates(
    train: TrainingSet, kernel: Kernel, ridge: float
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return each view's rows along the leading directions of the CCA, and each direction's correlation."""
    K = train.shared(kernel_features, kernel)
    cross = {(s, t): _pair_moment(train, K, s, t) for s, t in combinations(range(len(K)), 2)}
    within = [Kt.shrunk(ridge * Kt.mean_variance) for Kt in K]
    directions, correlations = canonical_of_moments(within, cross, _DIRECTIONS)
    Z = [Kt.times(W) for Kt, W in zip(K, directions, strict=True)]
    # A direction may belong mostly to one view, so all views share its scale.
    stacked = np.vstack(Z)
    spread = np.maximum(stacked.std(axis=0), np.finfo(np.float32).tiny) * _skew_signs(stacked)
    return [Zt / spread for Zt in Z], correlations


def _pair_moment(train: TrainingSet, K: list[KernelFeatures], s: int, t: int) -> np.ndarray:
    """Compute K_s' K_t over the examples that have both views, scaled up to the number that have each."""
    total = np.zeros((len(K[s].map.mean), len(K[t].map.mean)))
    pairs = 0
    for rows, views in train.groups:
        if s not in views or t not in views:
            continue
        for block in blocks(rows.stop - rows.start):
            part = slice(rows.start + block.start, rows.start + block.stop)
            total += K[s].of(train.within(s, part)).T @ K[t].of(train.within(t, part))
        pairs += rows.stop - rows.start
    return total * (len(train.views[s]) * len(train.views[t])) ** 0.5 / pairs


def descriptions(train: TrainingSet, kernel: Kernel, ridge: float, power: float) -> TrainingSet:
    """Step 2: return the same examples, with each view's weighted coordinates as its features."""
    Z, correlations = train.shared(canonical_coordinates, kernel, ridge)
    weights = ((correlations / correlations[:1]) ** power).astype(np.float32)
    views = [standardised(UnitRows()(Zt * weights)) for Zt in Z]
    return TrainingSet(views, train.size, observed=train.observed)


def _skew_signs(Z: np.ndarray) -> np.ndarray:
    """Give each column the sign of its sum of cubes.

    Round-off can flip an eigenvector, which would act as another random start. These signs undo such a flip.
    """
    return signs(np.einsum("ij,ij,ij->j", Z, Z, Z, dtype=np.float64))
