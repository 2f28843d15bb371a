"""Cross-Modality Similarity-Sensitive Hashing (Bronstein et al., CVPR 2010).

The method trains on pairs (x, y) of items from the two views. A pair has the sign s = +1 if it is similar and
-1 if not, and a weight w. Each bit is one round of AdaBoost, whose weak classifier is

    h(x, y) = sign(p'x - a) sign(q'y - b)

1. The candidates for p and q are the leading singular vectors of sum_k w_k s_k x_k y_k'.
2. A search over the candidates and the thresholds a and b maximises the edge, sum_k w_k s_k h(x_k, y_k).
3. The pairs that h gets wrong gain weight, and the others lose weight. AdaBoost's vote for h, which sets the
   size of that change, is first multiplied by `shrinkage`.

The two factors of h are the two views' hash functions for that bit. Step 2 tries `candidates` pairs of
directions p and q.

CMSSH scores poorly on the 41,018 products of docs/results.md, and so does a separate implementation of plain
boosting. benchmarks/plain_forms.py compares the two.

An item with both views gets one code from a weighted sum of their real-valued outputs. In that sum, the first
view has the weight 1, and the second has the weight `balance`.
"""

from collections.abc import Iterator
from copy import copy
from itertools import islice, tee
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.method import Model, OneAtATime
from hashbench.hashing.numerics.linalg import view_weights

_LEVELS = 16  # Thresholds are tried at the quantiles that cut a projection into this many parts.
_CLEARANCE = 1e-5  # A threshold lies this share of the projection's range above a value that items share.
_SPARE_VECTORS = 4  # The subspace iteration converges sooner with a few more vectors than candidates.
_POWER_STEPS = 3


class Boosting(NamedTuple):
    """The parameters that the bits depend on. Fits that agree on them share their boosting."""

    pairs: str
    negatives: int
    candidates: int
    shrinkage: float
    sample: int


class CMSSH(FilledMethod):
    """Cross-Modality Similarity-Sensitive Hashing.

    CMSSH learns one bit at a time by boosting, so that each new bit concentrates on the pairs of items that
    the earlier bits got wrong.

    It was published by Bronstein et al. at CVPR 2010.

    The method learns from pairs of items that are marked as similar or dissimilar. By default, this version
    needs no labels, and draws the dissimilar pairs at random.
    """

    citation = """@inproceedings{bronstein2010data, author={Michael M. Bronstein and Alexander M. Bronstein
        and Fabrice Michel and Nikos Paragios}, title={Data Fusion through Cross-Modality Metric Learning
        using Similarity-Sensitive Hashing}, booktitle={IEEE Conference on Computer Vision and Pattern
        Recognition (CVPR)}, year={2010}}"""
    pace = Pace(digits_seconds=0.07, nus_wide_seconds=5)
    factorises_wide_views = False
    learns_codes = False
    drops_constant_columns = True
    tunes_at_full_size = True
    skips_unlabelled = True
    grid = OneAtATime(
        {"shrinkage": [0.1, 0.25, 0.5, 1], "candidates": [1, 4, 16], "balance": [0.125, 1, 4, 16, 64]}
    )

    pairs: Literal["views", "labels"] = "views"
    """Which pairs of items count as similar. With `views`, only an example's own two modalities do. With
    `labels`, so do any two items that share a label, which makes the method supervised."""
    negatives: int = Field(3, ge=1, le=100)
    """How many random other examples each example is paired with. Under `pairs: labels`, ten times as many
    are drawn."""
    candidates: int = Field(4, ge=1, le=64)
    """How many candidate hash functions are tried for each bit. CMSSH keeps the best one."""
    shrinkage: float = Field(1.0, gt=0, le=1)
    """How strongly one bit's mistakes affect the choice of the next bit. With 1, the effect is as strong as
    in the boosting algorithm AdaBoost."""
    sample: int = Field(10_000, ge=10)
    """The largest number of examples that are used for training."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much the second modality counts, as a multiple of the first, when both are hashed into one code."""

    @property
    def supervised(self) -> bool:
        return self.pairs == "labels"

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        settings = Boosting(**{name: getattr(self, name) for name in Boosting._fields})
        # A shorter code is the start of a longer one, so all lengths read one sequence of rounds.
        all_rounds = copy(train.shared(_replayable_rounds, settings, seed))
        rounds = list(islice(all_rounds, bits))

        functions = []
        for t, weight in enumerate(view_weights(self.balance, 2)):
            W = np.column_stack([bit.projections[t] for bit in rounds])
            offsets = np.array([bit.thresholds[t] for bit in rounds], np.float32)
            functions.append([Linear(weight * W, weight * offsets)])
        encode = HashFunctions(functions)
        unified = encode(train.views[0], 0) + encode(train.views[1], 1)
        return Model(unified, encode, [bit.loss for bit in rounds])


class Bit(NamedTuple):
    """The result of one round: the projections p and q, and the thresholds a and b."""

    projections: tuple[np.ndarray, np.ndarray]
    thresholds: tuple[float, float]
    loss: float
    """The exponential loss of all the bits so far."""


def boost(train: TrainingSet, settings: Boosting, seed: int) -> Iterator[Bit]:
    """Yield one bit after another, with no end."""
    rng = stream(seed, "pairs")
    rows = np.sort(rng.permutation(train.size)[: settings.sample])
    X = train.views[0][rows]
    Y = train.views[1][rows]
    labels = None
    if settings.pairs == "labels" and train.labels is not None:
        labels = train.labels[rows]

    # Pair k is row i[k] of X and row j[k] of Y. The pairs of row r start at starts[r].
    i, j, s = _pairs(len(rows), settings.negatives, labels, rng)
    starts = np.searchsorted(i, np.arange(len(rows) + 1))
    w = _initial_weights(s)
    loss = 1.0

    vectors = min(settings.candidates + _SPARE_VECTORS, X.shape[1], Y.shape[1])
    Q = rng.standard_normal((Y.shape[1], vectors))
    while True:
        # Step 1. The columns of P and Q are the candidates for p and q.
        signed = csr_array(((w * s).astype(np.float32), j, starts), shape=(len(rows), len(rows)))
        P, Q = _singular_vectors(X, signed, Y, Q)

        # Step 2
        px = (X @ P[:, : settings.candidates]).T
        qy = (Y @ Q[:, : settings.candidates]).T
        options = [_best_thresholds(x, y, i, j, w * s) for x, y in zip(px, qy, strict=True)]
        best = int(np.argmax([edge for edge, _, _ in options]))
        edge, a, b = options[best]

        # Step 3. AdaBoost's vote, log((1 + edge) / (1 - edge)) / 2, is arctanh(edge).
        x_bits = px[best] > a
        y_bits = qy[best] > b
        predicted_similar = x_bits[i] == y_bits[j]
        is_correct = predicted_similar == (s > 0)
        vote = settings.shrinkage * np.arctanh(np.clip(edge, 0, 1 - 1e-9))
        w = w * np.where(is_correct, np.exp(-vote), np.exp(vote))
        loss *= w.sum()
        w /= w.sum()
        yield Bit((P[:, best], Q[:, best]), (a, b), loss)


def _pairs(
    size: int, negatives: int, labels: np.ndarray | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw the pairs. Returns their rows i of view 1 (sorted), their rows j of view 2, and their signs s.

    Each example is paired with its own other view, which is similar, and with random other examples. With
    labels, it has ten times as many random partners, and a partner that shares a label is similar too.
    """
    others = negatives if labels is None else 10 * negatives
    shifts = np.hstack([np.zeros((size, 1), int), rng.integers(1, size, (size, others))])
    i = np.repeat(np.arange(size), others + 1)
    j = (i + shifts.ravel()) % size
    similar = i == j
    if labels is not None:
        packed = np.packbits(labels, axis=1)
        similar |= (packed[i] & packed[j]).any(axis=1)
    return i, j, np.where(similar, 1.0, -1.0)


def _initial_weights(s: np.ndarray) -> np.ndarray:
    """Share half of the weight among the similar pairs, and half among the dissimilar pairs."""
    similar_count = max((s > 0).sum(), 1)
    dissimilar_count = max((s < 0).sum(), 1)
    return np.where(s > 0, 0.5 / similar_count, 0.5 / dissimilar_count)


def _singular_vectors(
    X: View, signed: csr_array, Y: View, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Step 1: find the leading left and right singular vectors of X' `signed` Y, by subspace iteration.

    The iteration starts from `right`, the last round's right vectors.
    """
    transposed = signed.T
    for _ in range(_POWER_STEPS):
        left, _ = np.linalg.qr(X.T @ (signed @ (Y @ right)))
        right, _, rotation = np.linalg.svd(Y.T @ (transposed @ (X @ left)), full_matrices=False)
    return left @ rotation.T, right


def _best_thresholds(
    x: np.ndarray, y: np.ndarray, i: np.ndarray, j: np.ndarray, signed: np.ndarray
) -> tuple[float, float, float]:
    """Step 2: maximise the edge, the sum of signed * sign(x_i - a) * sign(y_j - b). Returns it, a and b."""
    x_thresholds, x_levels = _thresholds_and_levels(x)
    y_thresholds, y_levels = _thresholds_and_levels(y)
    cells = x_levels[i] * _LEVELS + y_levels[j]
    histogram = np.bincount(cells, signed, _LEVELS**2).reshape(_LEVELS, _LEVELS)

    # sign(x - a) is 1 - 2 [x <= a], and likewise for y. Their product has four terms, and each term's sum
    # over the pairs is in the cumulative histogram. This gives the edges of all thresholds at once.
    cumulative = histogram.cumsum(axis=0).cumsum(axis=1)
    total = cumulative[-1, -1]
    x_below = cumulative[:-1, -1:]
    y_below = cumulative[-1:, :-1]
    both_below = cumulative[:-1, :-1]
    edges = total - 2 * x_below - 2 * y_below + 4 * both_below
    row, column = np.unravel_index(edges.argmax(), edges.shape)
    return edges[row, column], x_thresholds[row], y_thresholds[column]


def _thresholds_and_levels(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Place thresholds at the quantiles. A value's level is the number of thresholds below the value."""
    ordered = np.sort(values)
    places = np.arange(1, _LEVELS) * (len(values) - 1) // _LEVELS
    below = ordered[places]
    above = ordered[places + 1]
    # Many items can share a value. A threshold must lie clear of it, or round-off would decide their bit.
    thresholds = np.where(above > below, (below + above) / 2, below + _CLEARANCE * np.ptp(ordered))
    levels = (values > thresholds[:, None]).sum(axis=0, dtype=np.int16)
    return thresholds, levels


def _replayable_rounds(train: TrainingSet, settings: Boosting, seed: int) -> Iterator[Bit]:
    """Wrap `boost` so that each copy of the iterator starts at the first round, and no round runs twice."""
    (rounds,) = tee(boost(train, settings, seed), 1)
    return rounds
