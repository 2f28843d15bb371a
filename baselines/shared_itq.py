"""One ITQ (Gong et al., IEEE TPAMI 2013) for views that already share a space, as CLIP's do.

X holds the rows of all the centred views, one above the other, and W holds its leading principal axes:

    min  |B - X W Q|^2,     Q orthogonal, B in {-1, 1}

Even in one space, the images' features tend to lie in one region and the texts' features in another.
Subtracting each view's own mean brings the two regions together. No complete examples are needed, because the
encoder that made the features is all that ties the views together.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.cca_itq import CCAITQ
from hashbench.core.streams import stream
from hashbench.data.preprocessing import Preprocessing
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Method, Model, linear_model
from hashbench.hashing.numerics.linalg import Spectrum, grams, spectrum
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation


class SharedITQ(Method):
    """Iterative Quantization in a Shared Space.

    Shared-ITQ hashes all modalities with one function, and is meant for features that already lie in one
    space, as CLIP's image and text features do.

    It is this project's own use of iterative quantisation, which Gong et al. published in IEEE Transactions
    on Pattern Analysis and Machine Intelligence in 2013.

    Shared-ITQ always subtracts each modality's own mean. It needs no complete examples.
    """

    title = "Shared-ITQ"
    citation = CCAITQ.citation
    is_published = False
    pace = Pace(digits_seconds=0.02, nus_wide_seconds=5)
    needs_pairs = False
    needs_shared_space = True
    many_modalities = True
    grid: ClassVar[dict[str, list[Any]]] = {"share": [0.25, 0.5, 0.75, 1], "whitening": [0, 0.25, 0.5, 1]}

    share: float = Field(1.0, gt=0, le=1)
    """How many principal components are kept, as a share of the number of bits."""
    whitening: float = Field(0.0, ge=0, le=1)
    """Each principal component is divided by its standard deviation, raised to this power. With 0 the
    components keep their sizes, and with 1 they all get the same size."""

    def adapt_preprocessing(self, asked: Preprocessing) -> Preprocessing:
        return replace(super().adapt_preprocessing(asked), centre=True)

    def check_widths(self, widths: Sequence[int]) -> None:
        if len(set(widths)) > 1:
            raise ValueError(
                "Shared-ITQ needs views that lie in one space, but the views have "
                f"{' and '.join(map(str, widths))} features. Make all the features with one model, such as "
                "CLIP, or use another method."
            )

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        variances, axes = train.shared(_principal_axes)
        count = min(max(1, round(self.share * bits)), len(variances))
        W = axes[:, :count] / variances[:count] ** (self.whitening / 2)
        Z = [X @ W for X in train.views]
        Q = quantising_rotation(np.vstack(Z), random_rotation(count, bits, stream(seed, "rotation")))
        codes = np.zeros((train.size, bits))
        for rows, Zt in zip(train.rows, Z, strict=True):
            codes[rows] += Zt @ Q
        return linear_model(codes, [W @ Q] * len(Z))


def _principal_axes(train: TrainingSet) -> Spectrum:
    return spectrum(np.sum(grams(train), axis=0))
