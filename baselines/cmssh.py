"""Cross-Modality Similarity-Sensitive Hashing (Bronstein et al., CVPR 2010).

Each bit is one round of AdaBoost on pairs (x, y) of items from the two views, marked s = +1 if
similar and -1 if not. The weak classifier is sign(p'x + a) sign(q'y + b): p and q are leading
singular vectors of sum_i w_i s_i x_i y_i', and a and b come from a search over thresholds.
"""

from collections.abc import Iterator
from copy import copy
from itertools import islice, tee
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.method import Model
from hashbench.hashing.numerics.linalg import view_weights

_LEVELS = 16  # Thresholds are tried at the quantiles that cut a projection into this many parts.
_CLEARANCE = 1e-5
_SPARE_VECTORS = 4
_POWER_STEPS = 3


class Boosting(NamedTuple):
    """The parameters that the bits depend on. Fits that agree on them share their boosting."""

    pairs: str
    negatives: int
    candidates: int
    shrinkage: float
    sample: int


class CMSSH(FilledMethod):
    """One boosting round a bit, on similar and dissimilar pairs across the views."""

    citation = """@inproceedings{bronstein2010data, author={Michael M. Bronstein and Alexander M. Bronstein
        and Fabrice Michel and Nikos Paragios}, title={Data Fusion through Cross-Modality Metric Learning
        using Similarity-Sensitive Hashing}, booktitle={IEEE Conference on Computer Vision and Pattern
        Recognition (CVPR)}, year={2010}}"""
    pace = Pace(digits_seconds=0.07, nus_wide_seconds=5)
    factorises_wide_views = False
    learns_codes = False
    drops_constant_columns = True
    tunes_at_full_size = True
    grid: ClassVar[dict[str, list[Any]]] = {
        "shrinkage": [0.5, 1],
        "candidates": [1, 4],
        "balance": [0.25, 1, 4, 16],
    }

    pairs: Literal["views", "labels"] = "views"
    """Similar pairs are an example's own two views, or all that share a label (supervised)."""
    negatives: int = Field(3, ge=1, le=100)
    """How many random pairs each example is in; ten times as many with labels."""
    candidates: int = Field(4, ge=1, le=64)
    """How many singular vectors are tried for each bit."""
    shrinkage: float = Field(1.0, gt=0, le=1)
    """Each bit's vote is scaled by this before the pairs are weighted anew."""
    sample: int = Field(10_000, ge=10)
    """The most examples that it trains on."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """The weight of each later modality over that of the first, in the unified code."""

    @property
    def supervised(self) -> bool:
        return self.pairs == "labels"

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        settings = Boosting(*(getattr(self, name) for name in Boosting._fields))
        # A shorter code is the start of a longer one, so all lengths read one sequence of rounds.
        rounds = list(islice(copy(train.shared(_replayable_rounds, settings, seed)), bits))
        functions = []
        for t, weight in enumerate(view_weights(self.balance, 2)):
            W = np.column_stack([bit.projections[t] for bit in rounds])
            offsets = np.array([bit.thresholds[t] for bit in rounds], np.float32)
            functions.append([Linear(weight * W, weight * offsets)])
        encode = HashFunctions(functions)
        unified = encode(train.views[0], 0) + encode(train.views[1], 1)
        return Model(unified, encode, [bit.loss for bit in rounds])


class Bit(NamedTuple):
    projections: tuple[np.ndarray, np.ndarray]
    thresholds: tuple[float, float]
    loss: float
    """The exponential loss of all the bits so far."""


def _replayable_rounds(train: TrainingSet, settings: Boosting, seed: int) -> Iterator[Bit]:
    """Each copy of this iterator starts from the first round, and no round is computed twice."""
    return tee(boost(train, settings, seed), 1)[0]


def boost(train: TrainingSet, settings: Boosting, seed: int) -> Iterator[Bit]:
    """One bit after another, with no end."""
    rng = stream(seed, "pairs")
    rows = np.sort(rng.permutation(train.size)[: settings.sample])
    X, Y = (view[rows] for view in train.views)
    labels = train.labels[rows] if settings.pairs == "labels" and train.labels is not None else None
    i, j, s = _pairs(len(rows), settings.negatives, labels, rng)
    w = np.where(s > 0, 0.5 / max((s > 0).sum(), 1), 0.5 / max((s < 0).sum(), 1))
    starts = np.searchsorted(i, np.arange(len(rows) + 1))

    loss = 1.0
    basis = rng.standard_normal(
        (Y.shape[1], min(settings.candidates + _SPARE_VECTORS, X.shape[1], Y.shape[1]))
    )
    while True:
        signed = csr_array(((w * s).astype(np.float32), j, starts), shape=(len(rows), len(rows)))
        left, basis = _singular_vectors(X, signed, Y, basis)
        px, qy = (X @ left[:, : settings.candidates]).T, (Y @ basis[:, : settings.candidates]).T
        options = [_best_thresholds(x, y, i, j, w * s) for x, y in zip(px, qy, strict=True)]
        best = int(np.argmax([edge for edge, _, _ in options]))
        edge, a, b = options[best]

        vote = settings.shrinkage * np.arctanh(np.clip(edge, 0, 1 - 1e-9))
        correct = ((px[best] > a)[i] == (qy[best] > b)[j]) == (s > 0)
        w = w * np.where(correct, np.exp(-vote), np.exp(vote))
        loss *= w.sum()
        w /= w.sum()
        yield Bit((left[:, best], basis[:, best]), (a, b), loss)


def _pairs(
    size: int, negatives: int, labels: np.ndarray | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows i (sorted) of view 1, rows j of view 2, and whether each pair is similar.

    Each example meets its own other view and random others. With labels, it meets ten times as
    many others, and those that share a label with it are similar too.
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


def _singular_vectors(
    X: View, signed: csr_array, Y: View, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The leading singular vectors of X' signed Y, by subspace iteration from those of the last round."""
    transposed = signed.T
    for _ in range(_POWER_STEPS):
        left = np.linalg.qr(X.T @ (signed @ (Y @ right)))[0]
        right, _, turn = np.linalg.svd(Y.T @ (transposed @ (X @ left)), full_matrices=False)
    return left @ turn.T, right


def _best_thresholds(
    x: np.ndarray, y: np.ndarray, i: np.ndarray, j: np.ndarray, signed: np.ndarray
) -> tuple[float, float, float]:
    """The largest sum of signed * sign(x_i - a) * sign(y_j - b), and the a and b that give it."""
    cuts, levels = [], []
    for values in (x, y):
        ordered, places = np.sort(values), np.arange(1, _LEVELS) * (len(values) - 1) // _LEVELS
        below, above = ordered[places], ordered[places + 1]
        # Many items can share a value. A cut must lie just clear of it, or round-off would decide their bit.
        cuts.append(np.where(above > below, (below + above) / 2, below + _CLEARANCE * np.ptp(ordered)))
        levels.append((values > cuts[-1][:, None]).sum(axis=0, dtype=np.int16))
    mass = np.bincount(levels[0][i] * _LEVELS + levels[1][j], signed, _LEVELS**2).reshape(_LEVELS, _LEVELS)
    below = mass.cumsum(axis=0).cumsum(axis=1)
    edge = below[-1, -1] - 2 * below[:-1, -1:] - 2 * below[-1:, :-1] + 4 * below[:-1, :-1]
    a, b = np.unravel_index(edge.argmax(), edge.shape)
    return edge[a, b], cuts[0][a], cuts[1][b]
