"""Discrete Latent Factor Hashing (Jiang and Li, IEEE TIP 2019).

The codes U of the images and V of the texts come from the labels alone. S_ij is 1 if examples i and j
share a label, and T = (lambda / b) U V':

    max  sum_ij S_ij T_ij - log(1 + exp(T_ij)),     U and V of -1 and +1

Each round looks at b random columns of S, and sets one bit at a time. The hash functions are ridge
regressions onto the codes. Images search V, and texts search U.

`latent_factors` makes three changes under `many_classes`:

- The codes start from the mean features of each class, after the features are projected by canonical
  correlation analysis. The paper starts from random codes, but a linear hash function cannot learn a
  different random code for each of many classes. If each example has one label, training then hardly changes
  the starting codes.
- Each round looks at 512 columns of S, so that most classes are in the sample.
- lambda / 2 is subtracted from T, which is the log-odds that two items share a label. In the paper, those
  log-odds are lambda if the items' codes are equal. The probability is 50% if the codes agree in half of
  their bits, as random codes do on average. With many classes, far fewer pairs share a label.

Without that subtraction, the codes could lower T by lambda / 2 only by spending half of their bits on it.
Each of those bits would have one value in every image's code, and the opposite value in every text's code.

To save time, an example's terms are recomputed only when one of its bits flips, and the sigmoid is looked up
in a table.

The default `ridge` grows with the number of features for each example. Without such a penalty, a regression
with about as many features as examples fits any codes and predicts nothing.
"""

from typing import Any

import numpy as np
from pydantic import Field
from scipy.special import expit

from hashbench.baselines.filling import FilledMethod
from hashbench.core.compiled import kernel
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Model, OneAtATime, SeparateCodes, linear_model
from hashbench.hashing.numerics.cca import canonical_directions, canonical_once, directions_for
from hashbench.hashing.numerics.linalg import signs
from hashbench.hashing.numerics.moments import is_wide
from hashbench.hashing.numerics.regression import projector
from hashbench.hashing.numerics.rotation import random_rotation
from hashbench.hashing.numerics.supervision import (
    SimilarWeight,
    distinct_label_rows,
    label_flags,
    random_signs,
    similar_pairs_weight,
)

_COLUMNS_FOR_MANY_CLASSES = 512


class DLFH(FilledMethod):
    """Discrete Latent Factor Hashing.

    DLFH chooses codes under which an image and a text are close if they share a label, and then learns to
    predict those codes from the features.

    It was published by Jiang and Li in IEEE Transactions on Image Processing in 2019.

    On data with few classes, this version follows the authors' released code.

    On data with many classes, the default is this project's own form of DLFH, which `many_classes` controls.
    That form departs from the paper in three ways:

    - The codes start from the mean features of each class. The paper starts from random codes.
    - Each round compares every example with a random sample of 512 examples. The paper samples as many
      examples as there are bits.
    - DLFH estimates from two items' codes the probability that the items share a label. This form lowers
      every estimate, because such pairs are rare.

    With many classes, this project's form scores much higher than the authors' form. If each example has one
    label, that score comes from the starting codes, and not from the paper's objective. To run the authors'
    form on such data, set `similar_weight: 1`, which also turns off `many_classes` by default.

    With ten classes, as in the bundled digits, the default is the authors' form, although the other form
    scores higher there.
    """

    citation = """@article{jiang2019discrete, author={Qing-Yuan Jiang and Wu-Jun Li}, title={Discrete Latent
        Factor Model for Cross-Modal Hashing}, journal={IEEE Transactions on Image Processing},
        volume={28}, number={7}, pages={3490--3501}, year={2019}}"""
    pace = Pace(digits_seconds=0.05, nus_wide_seconds=15)
    supervised = True
    skips_unlabelled = True
    separate_codes = True
    drops_constant_columns = True
    tunes_at_full_size = True
    grid = OneAtATime(
        {
            "many_classes": [None, False, True],
            "gamma": [1e-6, 0.01, 0.1, 1, 10, 100, 1000],
            "lambda": [1, 2, 4, 8, 16, 32],
        }
    )

    lambda_: float = Field(8.0, gt=0, le=1000, alias="lambda")
    """How confident the model is that two items with equal codes share a label."""
    gamma: float = Field(1e-6, ge=0)
    """The ridge penalty of the regressions that give the hash functions."""
    ridge: float | None = Field(None, ge=0)
    """A further ridge penalty on the hash functions, as a multiple of the mean variance of a modality's
    features. The default depends on r, the number of features divided by the number of distinct training
    examples. It is 0 if r is at most 0.1, and otherwise 3 × (r - 0.1). The authors use 0."""
    similar_weight: SimilarWeight = None
    many_classes: bool | None = None
    """Whether to use this project's form for many classes. By default it is used if under 8% of the pairs of
    examples share a label, unless `similar_weight` is 1."""
    rounds: int = Field(30, ge=1)
    """The number of training rounds."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        default_weight = train.shared(similar_pairs_weight)
        weight = self.similar_weight or default_weight
        many_classes = self.many_classes
        if many_classes is None:
            many_classes = default_weight > 1 and weight > 1
        codes = train.shared(latent_factors, self.lambda_, weight, many_classes, self.rounds, bits, seed)
        W = [projector(train, t, self.gamma, self.ridge)(codes[t]) for t in (0, 1)]
        return linear_model(SeparateCodes(codes), W)


def latent_factors(
    train: TrainingSet, lam: float, weight: float, many_classes: bool, rounds: int, bits: int, seed: int
) -> list[np.ndarray]:
    """Learn the codes U of the first view and V of the second. `weight` is the weight of a similar pair."""
    rng = stream(seed, "codes")
    Y = label_flags(train).astype(np.float32)
    if many_classes:
        # Examples with the same labels start alike and stay alike, so one row stands for them all.
        centres = _label_centres(train, Y, bits, rng)
        Y, examples = distinct_label_rows(Y)
        U = signs(Y @ centres)
        V = U.copy()
        columns = _COLUMNS_FOR_MANY_CLASSES
        offset = lam / 2
    else:
        examples = np.arange(train.size)
        U = random_signs(rng, train.size, bits).astype(np.float32)
        V = random_signs(rng, train.size, bits).astype(np.float32)
        columns = bits
        offset = 0.0
    for _ in range(rounds):
        J = examples[rng.choice(train.size, min(columns, train.size), replace=False)]
        S = Y @ Y[J].T > 0
        update_bits(U, V[J], S, lam, weight, offset)
        update_bits(V, U[J], S, lam, weight, offset)
    return [U[examples], V[examples]]


def _label_centres(train: TrainingSet, Y: np.ndarray, bits: int, rng: np.random.Generator) -> np.ndarray:
    """Find each label's mean along the views' canonical directions, rotated at random into `bits` columns."""
    if any(is_wide(train, t) for t in (0, 1)):  # The principal axes of a wide view are slow to find.
        directions, _ = train.unlabelled.shared(canonical_once, 1.0, directions_for(bits))
    else:
        directions, _ = canonical_directions(train, 1.0, bits)
    Z = np.sum([X @ W[:, :bits] for X, W in zip(train.views, directions, strict=True)], axis=0)
    means = Y.T @ Z / np.maximum(Y.sum(axis=0), 1)[:, None]
    return means @ random_rotation(Z.shape[1], bits, rng)


def update_bits(
    U: np.ndarray, VJ: np.ndarray, S: np.ndarray, lam: float, weight: float = 1, offset: float = 0
) -> None:
    """For each bit j in turn: U_j = sign((lambda/b) (S - sigmoid(T)) V_j + m lambda^2 / (4 b^2) U_j).

    A similar pair counts `weight` times, in the first term and in the number m of columns. `offset` is
    subtracted from T.
    """
    bits = VJ.shape[1]
    # A product of two codes is a whole number from -b to b, so each pair's term comes from a table.
    sigmoid = expit(lam / bits * np.arange(-bits, bits + 1) - offset)
    terms = np.array([-sigmoid, weight * (1 - sigmoid)], np.float32)
    inertia = (S.shape[1] + (weight - 1) * S.sum(axis=1)) * lam / bits / 4
    places = (U @ VJ.T + bits).astype(np.int16)
    _update_rows(U, np.ascontiguousarray(VJ.T), places, S, terms, inertia)


@kernel(
    "f4[:, ::1], f4[:, ::1], i2[:, ::1], b1[:, ::1], f4[:, ::1], f8[::1]", fastmath={"reassoc", "contract"}
)
def _update_rows(U: Any, V: Any, places: Any, S: Any, terms: Any, inertia: Any) -> None:
    """Update U in place. `V[j]` is bit j of the sampled columns.

    `places` holds each pair's product plus b, which is the pair's place in the table `terms`. A row's
    residuals are looked up again only when one of its bits flips.
    """
    residual = np.empty(V.shape[1], np.float32)
    for i in range(len(U)):
        for m in range(len(residual)):
            residual[m] = terms[np.intp(S[i, m]), places[i, m]]
        for j in range(len(V)):
            gradient = np.float32(0)
            for m in range(len(residual)):
                gradient += residual[m] * V[j, m]
            should_be_set = gradient + inertia[i] * U[i, j] >= 0
            if should_be_set != (U[i, j] > 0):
                U[i, j] *= -1
                for m in range(len(residual)):
                    places[i, m] += 2 * U[i, j] * V[j, m]
                    residual[m] = terms[np.intp(S[i, m]), places[i, m]]
