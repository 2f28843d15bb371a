"""CCA with iterative quantisation (Gong et al., TPAMI 2012 and IJCV 2014).

Each view is projected on its canonical directions, scaled by their correlations. One rotation,
shared by all views, then brings the projections close to their signs. Past the rank, the
projections are padded with zeros before rotating, so that every bit carries something.
"""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.method import Model, linear_model
from hashbench.hashing.numerics.cca import canonical_directions
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation


class CCAITQ(FilledMethod):
    """Canonical directions, weighted by their correlations and rotated."""

    title = "CCA-ITQ"
    many_modalities = True
    grid: ClassVar[dict[str, list[Any]]] = {"ridge": [0.001, 0.01, 0.1, 0.3, 1, 3, 10, 30], "power": [1, 3]}

    ridge: float = Field(0.1, ge=0)
    """The ridge of the CCA, relative to the mean variance of a view's features."""
    power: float = Field(1.0, ge=0, le=100)
    """Directions are weighted by this power of their correlations."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        directions, correlations = train.shared(canonical_directions, self.ridge)
        weights = (correlations[:bits] / correlations[:1]) ** self.power
        W = [Wt[:, :bits] * weights for Wt in directions]
        Z = [X @ Wt for X, Wt in zip(train.views, W, strict=True)]
        start = random_rotation(len(weights), bits, stream(seed, "rotation"))
        Q = quantising_rotation(np.vstack(Z), start)
        return linear_model(np.sum(Z, axis=0) @ Q, [Wt @ Q for Wt in W])
