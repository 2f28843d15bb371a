"""Predicted-label hashing, this project's own supervised method. It needs no pairs.

The idea is from Sablayrolles, Douze, Usunier and Jegou (How Should We Evaluate Supervised Hashing?, ICASSP
2017): encoding what a classifier predicts beats most supervised hashing.

1. Each view predicts the labels, by a kernel ridge regression on the labelled rows that have it. Its width
   and ridge are those that best predict each anchor's labels from the other anchors.
2. For each view, a small network turns predictions into outputs u. It trains on predictions with noise added,
   since those of new items are less sure. With E_ij = exp(sharpness u_i . v_j / bits) for the outputs v of
   another view, a relevant pair has the loss

       -log(E_ij / (E_ij + c_i)),     c_i = (the sum of E_ik over irrelevant k) / (the relevant items of i)

3. The bits are the signs of the outputs. Several views add theirs.

Every step is linear in the rows, or does not depend on them.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field
from scipy.linalg import eigh

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear, Step
from hashbench.hashing.layers import Relu, Tanh
from hashbench.hashing.method import Method, Model
from hashbench.hashing.numerics.anchors import Anchors, KernelFeatures

_WIDTHS, _RIDGES = (0.25, 0.5, 1, 2), (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)
_HIDDEN, _BATCH, _FIRST_STEP = 128, 256, 0.01
_FIRST_SLOPE, _LAST_SLOPE = 0.5, 2.0


class Predictor(NamedTuple):
    """One view's way to predict the labels, with its labelled training rows' predictions and labels."""

    steps: list[Step]
    predictions: np.ndarray
    labels: np.ndarray


class PLH(Method):
    """This project's own supervised method: each view predicts the labels, and those become bits."""

    citation = """@inproceedings{sablayrolles2017how, author={Alexandre Sablayrolles and Matthijs Douze and
        Nicolas Usunier and Herv{\\'e} J{\\'e}gou}, title={How Should We Evaluate Supervised Hashing?},
        booktitle={IEEE International Conference on Acoustics, Speech and Signal Processing (ICASSP)},
        year={2017}}"""
    is_published = False
    pace = Pace(digits_seconds=1.5, nus_wide_seconds=15)
    supervised = True
    needs_pairs = False
    many_modalities = True
    learns_codes = False
    factorises_wide_views = False
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {"noise": [0.25, 0.5, 1, 1.5], "sharpness": [2, 3.5, 6, 10]}

    anchors: int = Field(1000, ge=2, le=10_000)
    """The most examples of each view that items are compared with."""
    width: float | None = Field(None, ge=0.01, le=100)
    """The kernel's width, relative to the mean squared distance. By default each view chooses its own."""
    root: bool = True
    """Whether each feature's square root is taken first."""
    ridge: float | None = Field(None, gt=0)
    """The ridge of the regressions, relative to the anchors' mean variance. By default each view chooses."""
    noise: float = Field(1.0, ge=0, le=100)
    """What is added to the predictions while the networks train, relative to their standard deviation."""
    sharpness: float = Field(6.0, gt=0, le=30)
    """The factor in E. High suits many small classes, and low suits labels that many items share."""
    steps: int = Field(200, ge=0)
    """Of Adam. With 0, the networks stay as they start: random, and the same for every view."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        predictors = train.shared(label_predictors, self.anchors, self.width, self.root, self.ridge, seed)
        networks = self.trained_networks(predictors, bits, stream(seed, "networks"))
        encode = HashFunctions(
            [[*first.steps, *network.steps()] for first, network in zip(predictors, networks, strict=True)]
        )
        codes = np.zeros((train.size, bits), np.float32)
        for t, X in enumerate(train.views):
            codes[train.rows[t]] += encode(X, t)
        return Model(codes, encode)

    def trained_networks(
        self, predictors: list[Predictor], bits: int, rng: np.random.Generator
    ) -> list["Network"]:
        """Step 2. Each view's batches are drawn apart, so no pair is needed."""
        start = _first_weights(predictors[0].labels.shape[1], bits, rng)
        networks, factor = [Network(start) for _ in predictors], self.sharpness / bits
        for done in range(self.steps):
            slope = _FIRST_SLOPE + (_LAST_SLOPE - _FIRST_SLOPE) * done / self.steps
            U, Y = [], []
            for network, (_, P, labels) in zip(networks, predictors, strict=True):
                rows = rng.choice(len(P), min(_BATCH, len(P)), replace=False)
                noise = self.noise * rng.standard_normal((len(rows), P.shape[1]), np.float32)
                U.append(network(P[rows] + noise, slope))
                Y.append(labels[rows].astype(np.float32))
            pulls = [np.zeros_like(outputs) for outputs in U]
            for s, t in combinations(range(len(U)), 2):
                E, relevant = np.exp(factor * U[s] @ U[t].T), np.minimum(Y[s] @ Y[t].T, 1)
                both_ways = factor * (loss_gradient(E, relevant) + loss_gradient(E.T, relevant.T).T)
                pulls[s] += both_ways @ U[t]
                pulls[t] += both_ways.T @ U[s]
            for network, pull in zip(networks, pulls, strict=True):
                network.descend(pull, _FIRST_STEP * (1 - done / self.steps), done + 1)
        return networks

    def working_columns(self, bits: int) -> int:
        return bits + self.anchors // 4


def label_predictors(
    train: TrainingSet, count: int, width: float | None, root: bool, ridge: float | None, seed: int
) -> list[Predictor]:
    """Step 1."""
    assert train.labels is not None
    rng, predictors = stream(seed, "anchors"), []
    for X, rows in zip(train.views, train.rows, strict=True):
        labelled = np.flatnonzero(train.labels[rows].any(axis=1))
        if len(labelled) < 2:
            raise InputError("a view has under two labelled examples. Label more, or lower the PDR.")
        X, Y = X if len(labelled) == len(X) else X[labelled], train.labels[rows][labelled]
        anchors = Anchors(X, count, root, rng)
        _, best_ridge, best_width = min(
            (error, absolute, tried)
            for tried in ([width] if width else _WIDTHS)
            for error, absolute in left_out_errors(
                anchors.kernel(tried), Y[anchors.rows], [ridge] if ridge else _RIDGES
            )
        )
        K = KernelFeatures(X, anchors, best_width)
        W = K.regression(Y - Y.mean(axis=0, dtype=np.float32), best_ridge)
        P = K.times(W)
        spread = float(P.std()) or 1.0
        predictors.append(Predictor([K.map, Linear(W / spread)], P / spread, Y))
    return predictors


def left_out_errors(
    kernel: np.ndarray, Y: np.ndarray, ridges: Sequence[float]
) -> Iterator[tuple[float, float]]:
    """The mean squared error when each row of Y is predicted from the others, and the absolute ridge.

    No regression is repeated: a row's error is its residual, over 1 less its own weight in its prediction.
    """
    centred = kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()
    variances, E = eigh(centred.astype(np.float32), driver="evd")
    variances, Y = np.maximum(variances, 0), Y - Y.mean(axis=0, dtype=np.float32)
    along_axes, squares = E.T @ Y, E**2
    for relative in ridges:
        ridge = relative * max(float(variances.mean()), 1e-6)
        kept = variances / (variances + ridge)
        residuals, own_weights = Y - E @ (kept[:, None] * along_axes), squares @ kept + 1 / len(Y)
        yield float(np.mean((residuals / np.maximum(1 - own_weights, 1e-6)[:, None]) ** 2)), ridge


def _first_weights(labels: int, bits: int, rng: np.random.Generator) -> list[np.ndarray]:
    shapes = (labels, (labels, _HIDDEN)), (labels, _HIDDEN), (_HIDDEN, (_HIDDEN, bits)), (_HIDDEN, bits)
    return [(rng.uniform(-1, 1, shape) / inputs**0.5).astype(np.float32) for inputs, shape in shapes]


class Network:
    """tanh(slope (relu(P A + a) B + b)), with its gradient and Adam's two moments."""

    def __init__(self, start: list[np.ndarray]):
        self.weights = [values.copy() for values in start]
        self._moments = [np.zeros((2, *values.shape), np.float32) for values in start]

    def __call__(self, P: np.ndarray, slope: float) -> np.ndarray:
        A, a, B, b = self.weights
        hidden = np.maximum(P @ A + a, 0)
        U = np.tanh(slope * (hidden @ B + b))
        self._last = P, hidden, slope * (1 - U**2)
        return np.asarray(U)

    def gradients(self, of_outputs: np.ndarray) -> list[np.ndarray]:
        """Of the weights, at the last call."""
        P, hidden, slopes = self._last
        outer = of_outputs * slopes
        inner = outer @ self.weights[2].T * (hidden > 0)
        return [P.T @ inner, inner.sum(axis=0), hidden.T @ outer, outer.sum(axis=0)]

    def descend(self, of_outputs: np.ndarray, step: float, count: int) -> None:
        for weights, (mean, square), gradient in zip(
            self.weights, self._moments, self.gradients(of_outputs), strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            weights -= step * mean / (1 - 0.9**count) / (np.sqrt(square / (1 - 0.999**count)) + 1e-8)

    def steps(self) -> list[Step]:
        A, a, B, b = self.weights
        return [Linear(A, -a), Relu(), Linear(_LAST_SLOPE * B, -_LAST_SLOPE * b), Tanh()]


def loss_gradient(E: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """By log E, of the loss's mean over each row's relevant items, and then over the rows."""
    counts = np.maximum(relevant.sum(axis=1, keepdims=True), 1)
    rivals = E * (1 - relevant) / counts
    c = rivals.sum(axis=1, keepdims=True)
    shares = relevant / (E + c)
    return np.asarray((rivals * shares.sum(axis=1, keepdims=True) - c * shares) / (counts * len(E)))
