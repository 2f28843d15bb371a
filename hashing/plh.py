"""Predicted-label hashing, this project's own supervised method. It needs no pairs.

The idea is from Sablayrolles, Douze, Usunier and Jegou (How Should We Evaluate Supervised Hashing?, ICASSP
2017): encoding what a classifier predicts beats most supervised hashing.

1. Each view predicts the labels, by a kernel ridge regression on the labelled rows that have it.
2. For each view, a small network turns predictions into outputs u. With E_ij = exp(6 u_i . v_j / bits) for
   the outputs v of another view, a relevant pair has the loss

       -log(E_ij / (E_ij + c_i)),     c_i = (the sum of E_ik over irrelevant k) / (the relevant items of i)

3. The bits are the signs of the outputs. Several views add theirs.

Every step is linear in the rows, or does not depend on them.
"""

from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.functions import HashFunctions, Linear, Step
from hashbench.hashing.layers import Relu, Tanh
from hashbench.hashing.method import Method, Model
from hashbench.hashing.numerics.anchors import AnchorFeatures
from hashbench.hashing.numerics.kernel_space import KernelSpace

_HIDDEN, _BATCH, _SHARPNESS, _FIRST_STEP = 128, 256, 6, 0.01
_FIRST_SLOPE, _LAST_SLOPE = 0.5, 2.0


class PLH(Method):
    """This project's own supervised method: each view predicts the labels, and those become bits."""

    citation = """@inproceedings{sablayrolles2017how, author={Alexandre Sablayrolles and Matthijs Douze and
        Nicolas Usunier and Herv{\\'e} J{\\'e}gou}, title={How Should We Evaluate Supervised Hashing?},
        booktitle={IEEE International Conference on Acoustics, Speech and Signal Processing (ICASSP)},
        year={2017}}"""
    pace = 1.2, 20
    supervised = True
    needs_pairs = False
    many_modalities = True
    learns_codes = False
    factorises_wide_views = False
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {"width": [0.25, 0.5, 1, 2], "ridge": [0.02, 0.2, 1, 5]}

    anchors: int = Field(1000, ge=2, le=10_000)
    """The most examples of each view that items are compared with."""
    width: float = Field(1.0, ge=0.01, le=100)
    """The kernel's width, relative to the mean squared distance."""
    root: bool = True
    """Whether each feature's square root is taken first."""
    ridge: float = Field(0.2, gt=0)
    """The ridge of the regressions, relative to the mean variance."""
    steps: int = Field(300, ge=0)
    """Of Adam. With 0, the networks stay as they start: random, and the same for every view."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        space, labels = train.shared(_kernel_space, self.anchors, self.width, self.root, seed)
        predictors: list[list[Step]] = []
        predictions = []
        for t, Y in enumerate(labels):
            W = space.regression(t, (Y - Y.mean(axis=0)).astype(np.float32), self.ridge)
            P = space.features[t].times(W)
            spread = float(P.std()) or 1.0
            predictors.append([space.features[t].map, Linear(W / spread)])
            predictions.append(P / spread)
        networks = trained_networks(predictions, labels, bits, self.steps, stream(seed, "networks"))
        encode = HashFunctions(
            [[*first, *network.steps()] for first, network in zip(predictors, networks, strict=True)]
        )
        codes = np.zeros((train.size, bits), np.float32)
        for t, X in enumerate(train.views):
            codes[train.rows[t]] += encode(X, t)
        return Model(codes, encode)

    def working_columns(self, bits: int) -> int:
        return bits + self.anchors // 4


def _kernel_space(
    train: TrainingSet, anchors: int, width: float, root: bool, seed: int
) -> tuple[KernelSpace, list[np.ndarray]]:
    """Of the labelled rows, with each view's labels."""
    assert train.labels is not None
    labelled, views, labels = np.asarray(train.labels.any(axis=1)), [], []
    for X, rows in zip(train.views, train.rows, strict=True):
        kept = np.flatnonzero(labelled[rows])
        if len(kept) < 2:
            raise InputError("a view has under two labelled examples. Label more, or lower the PDR.")
        views.append(X if len(kept) == len(X) else X[kept])
        labels.append(train.labels[rows][kept])
    rng = stream(seed, "anchors")
    features = [AnchorFeatures(X, anchors, width, root, rng) for X in views]
    return KernelSpace(
        TrainingSet(views, int(labelled.sum()), None, train.observed[labelled]), features
    ), labels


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


def trained_networks(
    predictions: list[np.ndarray], labels: list[np.ndarray], bits: int, steps: int, rng: np.random.Generator
) -> list[Network]:
    """Each view's batches are drawn apart, so no pair is needed."""
    width = predictions[0].shape[1]
    shapes = [(width, (width, _HIDDEN)), (width, (_HIDDEN,)), (_HIDDEN, (_HIDDEN, bits)), (_HIDDEN, (bits,))]
    start = [(rng.uniform(-1, 1, shape) / inputs**0.5).astype(np.float32) for inputs, shape in shapes]
    networks = [Network(start) for _ in predictions]
    for done in range(steps):
        slope = _FIRST_SLOPE + (_LAST_SLOPE - _FIRST_SLOPE) * done / steps
        batches = [rng.choice(len(P), min(_BATCH, len(P)), replace=False) for P in predictions]
        U = [network(P[rows], slope) for network, P, rows in zip(networks, predictions, batches, strict=True)]
        Y = [own[rows].astype(np.float32) for own, rows in zip(labels, batches, strict=True)]
        pulls = [np.zeros_like(outputs) for outputs in U]
        for s, t in combinations(range(len(U)), 2):
            E, relevant = np.exp(U[s] @ U[t].T * (_SHARPNESS / bits)), np.minimum(Y[s] @ Y[t].T, 1)
            both_ways = (loss_gradient(E, relevant) + loss_gradient(E.T, relevant.T).T) * (_SHARPNESS / bits)
            pulls[s] += both_ways @ U[t]
            pulls[t] += both_ways.T @ U[s]
        for network, pull in zip(networks, pulls, strict=True):
            network.descend(pull, _FIRST_STEP * (1 - done / steps), done + 1)
    return networks


def loss_gradient(E: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """By log E, of the loss's mean over each row's relevant items, and then over the rows."""
    counts = np.maximum(relevant.sum(axis=1, keepdims=True), 1)
    rivals = E * (1 - relevant) / counts
    c = rivals.sum(axis=1, keepdims=True)
    shares = relevant / (E + c)
    return np.asarray((rivals * shares.sum(axis=1, keepdims=True) - c * shares) / (counts * len(E)))
