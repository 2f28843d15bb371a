"""Semantic Correlation Maximization, in its sequential form (Zhang and Li, AAAI 2014).

With G the labels scaled to rows of length 1, and S = 2 G G' - 1 1', which is never formed:

    min  |sign(X_1 W_1) sign(X_2 W_2)' - b S|^2

Each bit is the leading canonical pair of C = X_1' (b S - what the earlier bits give) X_2. C has low rank,
and is kept as two factors along each view's whitened axes.

The leading singular value of C measures how much of the labels' similarities the earlier bits have left to
capture. It should fall from one bit to the next. As soon as it rises, the sequence stops, and the remaining
bits are the directions of a plain CCA. Each of those bits needs its own direction, and a bit that gets none
is the same for all items.

The released code forms C in full, and always computes the directions of a plain CCA. This version computes
those directions only if the last bits need them.

The default `ridge` grows with the number of features for each example. Without such a penalty, a regression
with about as many features as examples fits any codes and predicts nothing.

An item with both views gets one code from a weighted sum of their real-valued outputs. In that sum, the first
view has the weight 1, and the second has the weight `balance`.
"""

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Model, OneAtATime, linear_model
from hashbench.hashing.numerics.cca import canonical_directions
from hashbench.hashing.numerics.linalg import ridge_for_shape, signs, view_weights
from hashbench.hashing.numerics.moments import principal_axes
from hashbench.hashing.numerics.supervision import label_flags, unit_rows

_AUTHORS_RIDGE = 1e-6


class SCM(FilledMethod):
    """Semantic Correlation Maximization.

    SCM learns linear hash functions one bit at a time, so that an image and a text get similar codes if their
    labels are similar.

    It was published by Zhang and Li at AAAI 2014.

    This is the form of SCM that the paper calls sequential, because it learns one bit after another. It
    follows a third party's copy of the released code, apart from some numerical details.

    In a long code, SCM may stop learning from the labels before the last bit, as the authors' program does.
    The remaining bits then use no labels, and some of them may be the same for all items.
    """

    citation = """@inproceedings{zhang2014large, author={Dongqing Zhang and Wu-Jun Li}, title={Large-Scale
        Supervised Multimodal Hashing with Semantic Correlation Maximization}, booktitle={AAAI Conference on
        Artificial Intelligence}, year={2014}}"""
    pace = Pace(digits_seconds=0.02, nus_wide_seconds=6)
    supervised = True
    skips_unlabelled = True
    learns_codes = False
    drops_constant_columns = True
    tunes_at_full_size = True
    grid = OneAtATime(
        {"ridge": [0, 0.001, 0.01, None, 0.1, 0.3, 1, 3, 10, 100, 1000], "balance": [0.125, 1, 8, 64]}
    )

    ridge: float | None = Field(None, ge=0)
    """A ridge penalty on the hash functions, as a multiple of the mean variance of a modality's features. It
    is added to the authors' fixed penalty of 1e-6. The default depends on r, the number of features divided
    by the number of distinct training examples. It is 0 if r is at most 0.1, and otherwise 3 × (r - 0.1)."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much the second modality counts, as a multiple of the first, when both are hashed into one code."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        W = train.shared(sequential_directions, self.ridge, bits)
        W = [weight * Wt for weight, Wt in zip(view_weights(self.balance, 2), W, strict=True)]
        return linear_model(train.views[0] @ W[0] + train.views[1] @ W[1], W)


def sequential_directions(train: TrainingSet, ridge: float | None, bits: int) -> list[np.ndarray]:
    """Find each view's projection W_t, one bit (a column) at a time."""
    X = train.views
    moments = train.unlabelled.shared(principal_axes)
    ridges = tuple(ridge_for_shape(train, t) if ridge is None else ridge for t in range(len(X)))
    whitening = []
    for variances, axes, relative in zip(moments.variances, moments.axes, ridges, strict=True):
        whitening.append(axes / np.sqrt(variances + _AUTHORS_RIDGE + relative * variances.sum() / len(axes)))
    W = [np.zeros((Xt.shape[1], bits)) for Xt in X]
    if any(matrix.size == 0 for matrix in whitening):  # A view never varies.
        return W

    def whitened_product(t: int, M: np.ndarray) -> np.ndarray:
        """Compute X_t' M along the view's whitened axes."""
        return whitening[t].T @ (X[t].T @ M)

    # b S is [2 b G, -b 1] [G, 1]', so C = F1 F2' for these two factors.
    G = unit_rows(label_flags(train))
    ones = np.ones((train.size, 1))
    F1 = whitened_product(0, np.hstack([2 * bits * G, -bits * ones]))
    F2 = whitened_product(1, np.hstack([G, ones]))
    previous = np.inf
    for bit in range(bits):
        Q1, R1 = np.linalg.qr(F1)
        Q2, R2 = np.linalg.qr(F2)
        left, singular, right = np.linalg.svd(R1 @ R2.T)
        if singular[0] > previous:
            # As in the authors' code, the remaining bits are plain CCA directions, the leading one last.
            directions, _ = canonical_directions(train, ridges, bits)
            for t in 0, 1:
                count = min(bits - bit, directions[t].shape[1])
                W[t][:, bits - count :] = directions[t][:, :count][:, ::-1]
            break
        previous = singular[0]
        W[0][:, bit] = whitening[0] @ (Q1 @ left[:, 0])
        W[1][:, bit] = whitening[1] @ (Q2 @ right[0])

        # One more column in each factor subtracts from C what this bit gives.
        explained = [whitened_product(t, signs(X[t] @ W[t][:, bit])) for t in (0, 1)]
        F1 = np.column_stack([F1, -explained[0]])
        F2 = np.column_stack([F2, explained[1]])
    return W
