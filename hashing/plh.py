"""Predicted-label hashing, this project's own supervised method.

The method has three steps:

- Step 1 predicts the labels from each view by a ridge regression. The regression's inputs are Gaussian
  similarities to some sampled examples, which are called anchors. `label_predictors` takes this step.
- Step 2 trains a small network for each view, which turns the predictions into bits. The aim is that a
  query's code is nearer to the codes of its relevant items than to those of other items, whichever view the
  items come from. `PLH.trained_networks` takes this step.
- Step 3 adds the networks' outputs, if an item has several views.

Step 1 gives each labelled row two predictions: one with the row in the regression, and one with the row left
out. In step 2, a view's network is trained on the mean of the two, with noise as large as their difference.
The network gives outputs u, whose signs are the bits. With E_ij = exp(sharpness u_i . v_j / bits) for the
outputs v of any view, a relevant pair has the loss

    -log(E_ij / (E_ij + c_i)),     c_i = (the sum of E_ik over irrelevant k) / (the relevant items of i)

A view searches itself too. Without that, a strong view would keep only what a weak one can match, and queries
with both views would lose.

The noise is needed because a regression predicts its own training examples better than new items. By default,
a view gets more noise if its two predictions differ much, or if the prediction with the row left out is
mostly wrong.

An item at the distance d from an anchor has the similarity exp(-d² / (`width` × m)), where m is the mean
squared distance between the anchors. These distances are measured after each row is centred and scaled to
length 1.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.linalg import eigh

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear, Step
from hashbench.hashing.layers import Relu, Tanh
from hashbench.hashing.method import Method, Model, OneAtATime
from hashbench.hashing.numerics.anchors import (
    MAX_DEFAULT_ANCHORS,
    MIN_DEFAULT_ANCHORS,
    Anchors,
    KernelFeatures,
    default_anchors,
)

# Step 1 tries these relative widths and ridges.
_WIDTHS = (0.25, 0.5, 1, 2)
_RIDGES = (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)

_SPARE_NOISE = 0.2
"""This is added to the measured noise. A row that has a copy is still predicted well when it is left out."""

_HIDDEN_UNITS = 128
_BATCH = 256
_FIRST_STEP = 0.01
# The slope of the networks' tanh rises while they train, which pushes the outputs toward -1 and +1.
_FIRST_SLOPE = 0.5
_LAST_SLOPE = 2.0
_FIRST_SHARPNESS = 6.0
_MAX_SHARPNESS = 30.0
_SHARPNESS_STEP = 1.02
"""Each step multiplies or divides a learned sharpness by this, whichever lowers the loss."""


class Predictor(NamedTuple):
    """The steps that predict the labels from one view, and its labelled rows' predictions and true labels."""

    steps: list[Step]
    predictions: np.ndarray
    labels: np.ndarray
    noise: float
    """The noise that its network should train with, relative to the predictions' standard deviation."""


class PLH(Method):
    """Predicted-Label Hashing.

    PLH predicts an item's labels from each of its modalities, and a small network turns those predictions
    into bits.

    It is this project's own method, and builds on an idea that Sablayrolles, Douze, Usunier and Jégou
    published at ICASSP 2017.

    PLH needs neither complete examples nor PyTorch, and its time grows linearly with the number of examples.
    It predicts the labels from an item's similarities to some sampled examples, which are called anchors.

    PLH learns nothing from examples with no label, so an unsupervised method can beat it where few examples
    have labels.
    """

    citation = """@inproceedings{sablayrolles2017how, author={Alexandre Sablayrolles and Matthijs Douze and
        Nicolas Usunier and Herv{\\'e} J{\\'e}gou}, title={How Should We Evaluate Supervised Hashing?},
        booktitle={IEEE International Conference on Acoustics, Speech and Signal Processing (ICASSP)},
        year={2017}}"""
    is_published = False
    pace = Pace(digits_seconds=1.5, nus_wide_seconds=100)
    supervised = True
    needs_pairs = False
    many_modalities = True
    learns_codes = False
    factorises_wide_views = False
    drops_constant_columns = True
    grid = OneAtATime({"noise": [0, 0.25, None, 1, 2], "sharpness": [2, 3.5, None, 6, 10, 16]})

    anchors: int | None = Field(None, ge=2, le=10_000)
    """The largest number of anchors for each modality. By default it is an eighth of the modality's labelled
    examples, but at least 1,000 and at most 3,000."""
    width: float | None = Field(None, ge=0.01, le=100)
    """How slowly an item's similarity to an anchor falls as the two get farther apart. By default each
    modality takes the width that best predicts each anchor's labels from the other anchors."""
    root: bool = True
    """Whether square roots of the features are taken first, which evens out the variance of counts and
    histograms."""
    ridge: float | None = Field(None, gt=0)
    """The ridge penalty of the regressions that predict the labels, as a multiple of the mean variance of the
    anchors' similarities to each other. By default each modality takes the penalty that best predicts each
    anchor's labels from the other anchors."""
    noise: float | None = Field(None, ge=0, le=100)
    """How much noise is added to the predicted labels while the networks are trained, as a multiple of the
    predictions' standard deviation. By default, a modality gets more noise if its predictions are less
    reliable."""
    sharpness: float | None = Field(None, gt=0, le=_MAX_SHARPNESS)
    """How much the networks' loss concentrates on the irrelevant items whose codes are closest to a query's
    code. A high value suits many small classes and confident predictions. By default it is learned with the
    networks."""
    steps: int | None = Field(None, ge=0)
    """The number of steps for which the networks are trained. By default there are ten steps for each label
    or one step for every twenty examples, whichever gives more, but at least 200 and at most 2,000. With 0,
    all modalities use the same random network."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        predictors = train.shared(label_predictors, self.anchors, self.width, self.root, self.ridge, seed)
        networks = self.trained_networks(predictors, bits, stream(seed, "networks"))
        steps = []
        for predictor, network in zip(predictors, networks, strict=True):
            steps.append([*predictor.steps, *network.steps()])
        encode = HashFunctions(steps)

        # Step 3
        codes = np.zeros((train.size, bits), np.float32)
        for t, X in enumerate(train.views):
            codes[train.rows[t]] += encode(X, t)
        return Model(codes, encode)

    def trained_networks(
        self, predictors: list[Predictor], bits: int, rng: np.random.Generator
    ) -> list["TwoLayerNetwork"]:
        """Step 2: train a network for each view. Each view draws its own batches, so no pair is needed."""
        start = _first_weights(predictors[0].labels.shape[1], bits, rng)
        networks = [TwoLayerNetwork(start) for _ in predictors]
        steps = _default_steps(predictors) if self.steps is None else self.steps
        sharpness = self.sharpness or _FIRST_SHARPNESS
        for done in range(steps):
            slope = _FIRST_SLOPE + (_LAST_SLOPE - _FIRST_SLOPE) * done / steps
            U = []
            Y = []
            for network, predictor in zip(networks, predictors, strict=True):
                P, labels = self._noisy_batch(predictor, rng)
                U.append(network(P, slope))
                Y.append(labels)
            gradients = _output_gradients(U, Y, sharpness / bits)
            step = _FIRST_STEP * (1 - done / steps)
            for network, gradient in zip(networks, gradients, strict=True):
                network.descend(gradient, step, done + 1)
            if self.sharpness is None:
                sharpness = _next_sharpness(sharpness, U, gradients)
        return networks

    def _noisy_batch(self, predictor: Predictor, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw some rows, and return their predictions with noise added, and their labels."""
        P = predictor.predictions
        rows = rng.choice(len(P), min(_BATCH, len(P)), replace=False)
        size = predictor.noise if self.noise is None else self.noise
        noise = size * rng.standard_normal((len(rows), P.shape[1]), np.float32)
        return P[rows] + noise, predictor.labels[rows].astype(np.float32)

    def working_columns(self, bits: int) -> int:
        return bits + (self.anchors or MAX_DEFAULT_ANCHORS) // 4


def _default_steps(predictors: list[Predictor]) -> int:
    examples = max(len(predictor.labels) for predictor in predictors)
    labels = predictors[0].labels.shape[1]
    return int(np.clip(max(10 * labels, examples // 20), 200, 2000))


def _next_sharpness(sharpness: float, U: list[np.ndarray], gradients: list[np.ndarray]) -> float:
    """Take one step downhill. A higher sharpness changes the loss in the same way as longer outputs U."""
    derivative = sum(np.vdot(outputs, gradient) for outputs, gradient in zip(U, gradients, strict=True))
    if derivative > 0:
        return sharpness / _SHARPNESS_STEP
    return min(sharpness * _SHARPNESS_STEP, _MAX_SHARPNESS)


def label_predictors(
    train: TrainingSet, count: int | None, width: float | None, root: bool, ridge: float | None, seed: int
) -> list[Predictor]:
    """Step 1: fit each view's regression onto the labels."""
    assert train.labels is not None
    rng = stream(seed, "anchors")
    widths = [width] if width else _WIDTHS
    ridges = [ridge] if ridge else _RIDGES
    predictors = []
    for view, rows in zip(train.views, train.rows, strict=True):
        labelled = np.flatnonzero(train.labels[rows].any(axis=1))
        if len(labelled) < 2:
            raise InputError(
                "PLH needs at least two labelled examples of each view, and one view has fewer. Label more "
                "examples, or lower `pdr`."
            )
        X = view if len(labelled) == len(view) else view[labelled]
        Y = train.labels[rows][labelled]
        wanted = count or default_anchors(len(X))
        # The time of this choice grows with the cube of the anchors, so it takes only some.
        anchors = Anchors(X, min(wanted, MIN_DEFAULT_ANCHORS), root, rng)
        best_width, best_ridge = _best_width_and_ridge(anchors, Y[anchors.rows], widths, ridges)
        if wanted > MIN_DEFAULT_ANCHORS:
            anchors = Anchors(X, wanted, root, rng)
        predictors.append(_predictor(KernelFeatures(X, anchors, best_width), Y, best_ridge))
    return predictors


def _predictor(K: KernelFeatures, Y: np.ndarray, ridge: float) -> Predictor:
    """The predictions that a network trains on, and those of new items, get a standard deviation of 1."""
    centred_Y = Y - Y.mean(axis=0, dtype=np.float32)
    W = K.regression(centred_Y, ridge)
    fitted = K.times(W)
    left_out = left_out_predictions(fitted, centred_Y, K.own_weights(ridge))
    spread_of_new_items = float(left_out.std()) or 1.0
    P = (fitted + left_out) / 2
    P /= P.std() or 1
    noise = _measured_noise(fitted, left_out, centred_Y)
    return Predictor([K.map, Linear(W / spread_of_new_items)], P, Y, noise)


def _measured_noise(fitted: np.ndarray, left_out: np.ndarray, centred_Y: np.ndarray) -> float:
    """Return how far leaving a row out moves its predictions, relative to their standard deviation.

    A weak view takes a large ridge, so its predictions hardly move, although they are mostly wrong. The noise
    is therefore at least the share of the labels' variance that the predictions leave unexplained.
    """
    movement = float((fitted - left_out).std()) / (float(left_out.std()) or 1.0)
    unexplained = float(np.mean((left_out - centred_Y) ** 2)) / (float(np.mean(centred_Y**2)) or 1.0)
    return max(movement + _SPARE_NOISE, min(unexplained, 1.0))


def left_out_predictions(fitted: np.ndarray, Y: np.ndarray, own_weights: np.ndarray) -> np.ndarray:
    """Compute what a regression onto Y would predict for each row, had that row been left out.

    If a row has the weight h in its own prediction p, that is (p - h y) / (1 - h). Round-off spoils this
    where h is nearly 1, so the results are kept within the range of the `fitted` predictions.
    """
    h = own_weights[:, None]
    predictions = (fitted - h * Y) / np.maximum(1 - h, 1e-6)
    return np.asarray(np.clip(predictions, fitted.min(), fitted.max()))


def _best_width_and_ridge(
    anchors: Anchors, Y: np.ndarray, widths: Sequence[float], ridges: Sequence[float]
) -> tuple[float, float]:
    """Choose the width and the absolute ridge that best predict each anchor's labels Y from the others."""
    tried = []
    for width in widths:
        for error, ridge in left_out_errors(anchors.kernel(width), Y, ridges):
            tried.append((error, ridge, width))
    _, best_ridge, best_width = min(tried)
    return best_width, best_ridge


def left_out_errors(
    kernel: np.ndarray, Y: np.ndarray, ridges: Sequence[float]
) -> Iterator[tuple[float, float]]:
    """For each relative ridge, yield the leave-one-out mean squared error on Y, and the absolute ridge.

    No regression is repeated. If a row has the weight h in its own prediction, its error when it is left out
    is its residual divided by 1 - h.
    """
    centred_kernel = kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()
    variances, E = eigh(centred_kernel.astype(np.float32), driver="evd")
    variances = np.maximum(variances, 0)
    centred_Y = Y - Y.mean(axis=0, dtype=np.float32)
    along_axes = E.T @ centred_Y
    squares = E**2
    for relative in ridges:
        ridge = relative * max(float(variances.mean()), 1e-6)
        shrinkage = variances / (variances + ridge)
        residuals = centred_Y - E @ (shrinkage[:, None] * along_axes)
        own_weights = squares @ shrinkage + 1 / len(Y)
        errors = residuals / np.maximum(1 - own_weights, 1e-6)[:, None]
        yield float(np.mean(errors**2)), ridge


def _first_weights(labels: int, bits: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Draw a network's A, a, B and b, each uniform within 1 / sqrt(its layer's inputs)."""
    weights = []
    for inputs, outputs in [(labels, _HIDDEN_UNITS), (_HIDDEN_UNITS, bits)]:
        matrix = rng.uniform(-1, 1, (inputs, outputs)) / inputs**0.5
        bias = rng.uniform(-1, 1, outputs) / inputs**0.5
        weights += [matrix.astype(np.float32), bias.astype(np.float32)]
    return weights


class TwoLayerNetwork:
    """The function tanh(slope (relu(P A + a) B + b)), with its gradient and Adam's two moments."""

    def __init__(self, start: list[np.ndarray]):
        self.weights = [values.copy() for values in start]
        self._moments = [np.zeros((2, *values.shape), np.float32) for values in start]

    def __call__(self, P: np.ndarray, slope: float) -> np.ndarray:
        A, a, B, b = self.weights
        hidden = np.maximum(P @ A + a, 0)
        U = np.tanh(slope * (hidden @ B + b))
        # The gradients need these values.
        self._inputs = P
        self._hidden = hidden
        self._tanh_derivatives = slope * (1 - U**2)
        return np.asarray(U)

    def gradients(self, output_gradient: np.ndarray) -> list[np.ndarray]:
        """Propagate the gradient of the last call's outputs back to A, a, B and b."""
        _, _, B, _ = self.weights
        outer = output_gradient * self._tanh_derivatives
        inner = outer @ B.T * (self._hidden > 0)
        return [self._inputs.T @ inner, inner.sum(axis=0), self._hidden.T @ outer, outer.sum(axis=0)]

    def descend(self, output_gradient: np.ndarray, step: float, count: int) -> None:
        """Take Adam's step number `count`, counted from 1."""
        gradients = self.gradients(output_gradient)
        for weights, (mean, square), gradient in zip(self.weights, self._moments, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            root_mean_square = np.sqrt(square / (1 - 0.999**count))
            weights -= step * mean / (1 - 0.9**count) / (root_mean_square + 1e-8)

    def steps(self) -> list[Step]:
        """Return the trained function as steps that can be saved."""
        A, a, B, b = self.weights
        return [Linear(A, -a), Relu(), Linear(_LAST_SLOPE * B, -_LAST_SLOPE * b), Tanh()]


def _output_gradients(U: list[np.ndarray], Y: list[np.ndarray], factor: float) -> list[np.ndarray]:
    """Differentiate the loss by each view's outputs U. Each view searches every view, and also itself."""
    gradients = [np.zeros_like(outputs) for outputs in U]
    for s, t in product(range(len(U)), repeat=2):
        E = np.exp(factor * U[s] @ U[t].T)
        relevant = np.minimum(Y[s] @ Y[t].T, 1)
        gradient = factor * loss_gradient(E, relevant)
        gradients[s] += gradient @ U[t]
        gradients[t] += gradient.T @ U[s]
    return gradients


def loss_gradient(E: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """Differentiate the loss by log E. The loss is averaged over each row's relevant items, then the rows."""
    counts = np.maximum(relevant.sum(axis=1, keepdims=True), 1)
    irrelevant_terms = E * (1 - relevant) / counts
    c = irrelevant_terms.sum(axis=1, keepdims=True)
    shares = relevant / (E + c)
    gradient = irrelevant_terms * shares.sum(axis=1, keepdims=True) - c * shares
    return np.asarray(gradient / (counts * len(E)))
