"""CCA with iterative quantisation (Gong et al., TPAMI 2013 and IJCV 2014).

1. CCA finds the directions along which the views agree best. Each view is projected on its directions, which
   are weighted by their correlations: Z_t = X_t W_t.
2. Iterative quantisation finds one rotation Q for all views. With Z all the Z_t, one above the other:

       min  |B - Z Q|^2,     Q orthogonal, B in {-1, 1}

3. The hash function of view t is sign(x W_t Q).

If there are fewer directions than bits, step 2 acts as if Z were padded with columns of zeros. The rotation
then spreads the directions over all the bits, so that every bit carries some information.

With more than two views, this version's CCA maximises the sum of the correlations of all pairs of views.

The default `ridge` grows with the number of features for each example. Without such a penalty, a CCA with
about as many features as examples finds correlations that new items do not have.

An item with several views gets one code from a weighted sum of their real-valued outputs. In that sum, the
first view has the weight 1, and every other view has the weight `balance`.
"""

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Model, OneAtATime, linear_model
from hashbench.hashing.numerics.cca import Ridge, canonical_directions, default_ridges
from hashbench.hashing.numerics.linalg import view_weights
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation


class CCAITQ(FilledMethod):
    """Canonical Correlation Analysis with Iterative Quantization.

    CCA-ITQ projects the modalities on the directions in which they are most correlated, and rotates the
    result so that little is lost when it becomes bits.

    It was published by Gong et al. in IEEE Transactions on Pattern Analysis and Machine Intelligence in 2013.

    The data may give fewer correlated directions than there are bits. This version then makes each bit from
    a different mixture of those directions, so that every bit is still used.
    """

    title = "CCA-ITQ"
    citation = """@article{gong2013iterative, author={Yunchao Gong and Svetlana Lazebnik and Albert Gordo and
        Florent Perronnin}, title={Iterative Quantization: A {P}rocrustean Approach to Learning Binary Codes
        for Large-Scale Image Retrieval}, journal={IEEE Transactions on Pattern Analysis and Machine
        Intelligence}, volume={35}, number={12}, pages={2916--2929}, year={2013}}"""
    pace = Pace(digits_seconds=0.03, nus_wide_seconds=6)
    many_modalities = True
    tunes_at_full_size = True
    drops_constant_columns = True
    grid = OneAtATime(
        {
            "ridge": [0.01, None, 0.3, 1, 3, 10, 100, 1000],
            "power": [0, 0.5, 1, 2, 4, 8],
            "balance": [0.125, 1, 8, 64],
        }
    )

    ridge: float | None = Field(None, ge=0)
    """The ridge penalty of the canonical correlation analysis (CCA), as a multiple of the mean variance of a
    modality's features. The default depends on r, the number of features divided by the number of distinct
    training examples. It is 0.1 if r is at most 0.1, and otherwise 0.1 + 3 × (r - 0.1)."""
    power: float = Field(1.0, ge=0, le=100)
    """Each CCA direction is weighted by its correlation, raised to this power."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much each later modality counts, as a multiple of the first, when several modalities are hashed
    into one code."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        ridge = default_ridges(train) if self.ridge is None else self.ridge
        W, Z, Q = train.shared(_directions_and_rotation, ridge, self.power, bits, seed)

        # Step 3. An example's unified code comes from the weighted sum of its views' projections.
        weights = view_weights(self.balance, len(W))
        projections = [weight * Wt @ Q for weight, Wt in zip(weights, W, strict=True)]
        unified = np.sum([weight * Zt for weight, Zt in zip(weights, Z, strict=True)], axis=0)
        return linear_model(unified @ Q, projections)


def _directions_and_rotation(
    train: TrainingSet, ridge: Ridge, power: float, bits: int, seed: int
) -> tuple[list[np.ndarray], list[np.ndarray], np.ndarray]:
    """Return each view's weighted directions W_t, its projected training rows Z_t, and the rotation Q."""
    # Step 1
    directions, correlations = canonical_directions(train, ridge, bits)
    weights = (correlations[:bits] / correlations[:1]) ** power
    W = [Wt[:, :bits] * weights for Wt in directions]
    Z = [X @ Wt for X, Wt in zip(train.views, W, strict=True)]

    # Step 2
    start = random_rotation(len(weights), bits, stream(seed, "rotation"))
    Q = quantising_rotation(np.vstack(Z), start)
    return W, Z, Q
