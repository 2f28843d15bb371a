"""The reference that shows what hashing costs. It ranks by the cosine of real vectors, with no binary code.

W_t holds the directions of a regularised CCA, weighted by their correlations. For views that lie in one
space, W_t is the identity.

    similarity(x_1, x_2) = cos(x_1 W_1, x_2 W_2)

With a CCA, the reference is CCA-ITQ without the step that makes bits.

The default `ridge` grows with the number of features for each example. Without such a penalty, a CCA with
about as many features as examples finds correlations that new items do not have.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.saveable import saveable
from hashbench.data.preprocessing import Preprocessing
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.evaluation.codes import UnitVectors
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.method import Model, OneAtATime
from hashbench.hashing.numerics.cca import canonical_directions, default_ridges


@saveable("unit vectors")
@dataclass(frozen=True)
class AsUnitVectors:
    """The last step of the reference, which stands in place of taking signs."""

    def __call__(self, X: View | np.ndarray) -> UnitVectors:
        return UnitVectors(X)


class Unhashed(FilledMethod):
    """Unhashed Reference.

    This reference makes no codes and ranks items by the cosine of real-valued vectors, which shows how much
    accuracy hashing loses.

    It is this project's own reference, and comes from no paper.

    Modalities that already lie in one space, as CLIP's image and text features do, are compared as they are.
    Any others are first projected by a canonical correlation analysis (CCA).
    """

    is_published = False
    pace = Pace(digits_seconds=0.03, nus_wide_seconds=6)
    many_modalities = True
    learns_codes = False
    tunes_at_full_size = True
    drops_constant_columns = True
    grid = OneAtATime({"ridge": [0.01, None, 0.3, 1, 3, 10, 100, 1000], "power": [0, 0.5, 1, 2, 4, 8]})

    space: Literal["shared", "cca"] = "cca"
    """How the modalities are compared. `shared` takes the features as they are, and `cca` projects them
    first. The default becomes `shared` for a data set whose modalities lie in one space."""
    directions: int = Field(128, ge=1, le=4096)
    """The largest number of CCA directions that are kept."""
    ridge: float | None = Field(None, ge=0)
    """The ridge penalty of the CCA, as a multiple of the mean variance of a modality's features. The default
    depends on r, the number of features divided by the number of distinct training examples. It is 0.1 if r
    is at most 0.1, and otherwise 0.1 + 3 × (r - 0.1)."""
    power: float = Field(1.0, ge=0, le=100)
    """Each CCA direction is weighted by its correlation, raised to this power."""

    @property
    def needs_pairs(self) -> bool:  # type: ignore[override]
        return self.space == "cca"

    def adapt_preprocessing(self, asked: Preprocessing) -> Preprocessing:
        if self.space == "shared":
            return Preprocessing(centre=False, scale=False)
        return super().adapt_preprocessing(asked)

    def check_widths(self, widths: Sequence[int]) -> None:
        if self.space == "shared" and len(set(widths)) > 1:
            raise ValueError(
                "`space: shared` says that the views lie in one space, but the views have "
                f"{' and '.join(map(str, widths))} features. Remove `space: shared`."
            )

    def check_offsets(self, offsets: Sequence[Sequence[float]]) -> None:
        """Refuse views that were shifted towards zero when they were read, since that changes cosines."""
        if self.space == "shared" and any(offsets):
            raise ValueError(
                "the features lie so far from zero that single precision cannot hold them as they are, "
                "and shifting them would change their cosines. Subtract the features' mean yourself, or "
                "remove `space: shared`."
            )

    def neighbours_needed(self, partial: bool) -> int:
        return 0 if self.space == "shared" else super().neighbours_needed(partial)

    def fit_partial(self, train: TrainingSet, bits: int, seed: int) -> Model:
        if self.space == "shared":  # Nothing is learned, so no view has to be filled in.
            return self.fit(train, bits, seed)
        return super().fit_partial(train, bits, seed)

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        if self.space == "shared":
            functions = HashFunctions([[AsUnitVectors()] for _ in train.views])
        else:
            functions = HashFunctions([[Linear(Wt), AsUnitVectors()] for Wt in self._projections(train)])

        # A training example's vector is the sum of those of its views.
        vectors = [np.asarray(functions(X, t)) for t, X in enumerate(train.views)]
        total = np.zeros((train.size, vectors[0].shape[1]), np.float32)
        for rows, own in zip(train.rows, vectors, strict=True):
            total[rows] += own
        return Model(UnitVectors(total), functions)

    def _projections(self, train: TrainingSet) -> list[np.ndarray]:
        ridge = default_ridges(train) if self.ridge is None else self.ridge
        directions, correlations = canonical_directions(train, ridge, self.directions)
        weights = (correlations[: self.directions] / correlations[:1]) ** self.power
        return [Wt[:, : self.directions] * weights for Wt in directions]
