"""Contrastive Incomplete Cross-Modal Hashing (Luo, Zhang and Nie, IEEE TKDE 2024), on given features.

Tables hold the latest codes of the labels (U) and of each view (H_t), and B is the sign of their sum. Each
view also predicts the other's features, which gives a missing view a code. For a batch's outputs h, with
T = c A h', let pair_c(A, h) be the sum of (softplus(T_ij) - S_ij T_ij)^2:

    labels:  pair_1/2(U, u) + pair_1/4(H_1, u) + pair_1/4(H_2, u) + 100 |B - u|^2
    a view:  pair_1/2(U, h) + contrast(H_o, h) + quantisation |B - h|^2 + prediction (predict + 0.01 KL)

A batch is compared with all rows, so the time is quadratic in the rows. That is why their number is limited.

There is a network for the labels and one for each view. In one epoch, each network passes over its training
examples five times. The views' learning rates fall linearly to 1e-6.

The part of the loss that uses the labels is a sum over all the training examples, so it is smaller when there
are few. The error in predicting the other modality does not shrink in that way, and would count for too much
on a small training set. That is why `enough_rows` lowers `prediction`. It raises `image_step` because a small
data set gets few training steps.

The features are rescaled so that, on average, an image's vector has a Euclidean length of 45, and a text's
has a length of 2.2.

In training, random noise is added to a view's hidden features before they become bits. The authors add that
noise for a new item too, so in their code the same item can get different bits each time.

These details differ from the authors' code:

- Their local response normalisation multiplies by a nearly constant factor, so this version uses a constant.
- Their text network also reads smoothed copies of its input. In a copy, the mean of a block of columns is
  repeated across the block, and each repeat has its own weight. Here the repeats share one weight, and Adam
  moves that weight as it would move all the separate ones.
- A network gives a mean and a log-variance for each hidden feature. Here the log-variance is capped at 20.
- Training here works with any number of epochs, and also when no example lacks a modality.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.neural.modules import (
    AUTHORS_LENGTHS,
    Adam,
    Examples,
    as_steps,
    chain,
    cross_entropy,
    layer,
    sampled_batches,
    weigh_similar,
)
from hashbench.baselines.neural.training import NeuralMethod, Tensor
from hashbench.core.saveable import saveable
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.functions import HashFunctions, Linear, Step
from hashbench.hashing.layers import Relu, Tanh
from hashbench.hashing.method import Model
from hashbench.hashing.numerics.supervision import SimilarWeight, similar_pairs_weight

_BLOCKS = 5, 10, 15, 30, 50
"""The text network also sees copies of its input that are averaged over blocks of so many columns."""
_DEVIATION = 0.01
_LABEL_STEP = 1e-2
_LAST_STEP = 1e-6
_ROUNDS_PER_EPOCH = 5
# The label network first trains alone, for a few passes at each of its first few step sizes.
_WARM_UP_EPOCHS = 5
_WARM_UP_PASSES = 3
_RESPONSE_NORM = 2**-0.75
"""What the authors' local response normalisation multiplies by, to within about 1%."""


class CICH(NeuralMethod):
    """Contrastive Incomplete Cross-Modal Hashing.

    CICH trains each modality's network to match codes that are learned from the labels, and also to predict
    the other modality where that is missing.

    It was published by Luo, Zhang and Nie in IEEE Transactions on Knowledge and Data Engineering in 2024.

    Apart from numerical details, this version differs from the authors' released code in these ways:

    - The image network is one layer on the given features. The authors also train a ResNet-50 on the images
      themselves.
    - The features are rescaled to match the authors' data.
    - The authors add random noise inside the networks even when they hash a new item. This version adds the
      noise only during training.

    CICH refuses more than 25,000 training examples.
    """

    citation = """@article{luo2024contrastive, author={Haoyang Luo and Zheng Zhang and Liqiang Nie},
        title={Contrastive Incomplete Cross-Modal Hashing}, journal={IEEE Transactions on Knowledge and Data
        Engineering}, volume={36}, number={11}, year={2024}}"""
    supervised = True
    skips_unlabelled = True
    most_rows = 25_000
    passes = _ROUNDS_PER_EPOCH
    grid: ClassVar[dict[str, list[Any]]] = {
        "prediction": [5, 50],
        "quantisation": [0.01, 1],
        "image_step": [10**-4.5, 1e-3],
        "text_step": [1e-4, 1e-3],
    }

    width: int = Field(4096, ge=1, le=32_768)
    """The width of the text network's first hidden layer."""
    features: int = Field(512, ge=1, le=8192)
    """Each modality's network turns an item into hidden features, and then turns those into bits. This is the
    number of hidden features."""
    prediction: float = Field(50.0, ge=0)
    """The weight of the error in predicting the other modality's hidden features."""
    quantisation: float = Field(0.01, ge=0)
    """How closely the networks' outputs must follow the binary codes."""
    image_step: float = Field(10**-4.5, gt=0)
    """The first modality's learning rate at the start."""
    text_step: float = Field(1e-3, gt=0)
    """The second modality's learning rate at the start."""
    similar_weight: SimilarWeight = None
    enough_rows: int = Field(1500, ge=0)
    """If the training set has fewer examples than this, CICH raises `image_step` and lowers `prediction`.
    With n examples, both change by a factor of `enough_rows` / n."""
    batch: int = Field(64, ge=1)
    """The number of examples in a batch."""
    epochs: int = Field(50, ge=1)
    """The number of epochs."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        run = _Training(self, train, bits, stream(seed, "networks"))
        label_steps = np.linspace(_LABEL_STEP, _LAST_STEP, _WARM_UP_EPOCHS + self.epochs)
        for step in np.repeat(label_steps[:_WARM_UP_EPOCHS], _WARM_UP_PASSES):
            run.label_pass(step)
        view_steps = np.linspace([self.image_step * run.shortfall, self.text_step], _LAST_STEP, self.epochs)
        for epoch in range(self.epochs):
            # The first epoch keeps the warm-up's last step size.
            label_step = label_steps[_WARM_UP_EPOCHS + epoch] if epoch > 0 else step
            for _ in range(_ROUNDS_PER_EPOCH):
                run.label_pass(label_step)
                for t in 1, 0:
                    run.view_pass(t, view_steps[epoch, t])
                run.B = (run.U + run.H[0] + run.H[1]).sign()
        steps = [network.steps(gain) for network, gain in zip(run.networks, run.data.gains, strict=True)]
        return Model(run.B.cpu().numpy(), HashFunctions(steps))

    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        return [[widths[0], 2 * self.features], [3 * widths[1] // 2, self.width, 2 * self.features]]

    def partners(self, rows: int) -> int:
        return 5 * rows


class _Training:
    """The networks, and the tables U, H, F (each view's features) and B, which take no gradient."""

    def __init__(self, method: CICH, train: TrainingSet, bits: int, rng: np.random.Generator):
        import torch

        self.method = method
        self.rng = rng
        self.data = Examples(train, AUTHORS_LENGTHS, method.device)
        self.weight = method.similar_weight or similar_pairs_weight(train)
        self.shortfall = max(1, method.enough_rows / train.size)
        self.W = (_DEVIATION * torch.randn(self.data.Y.shape[1], bits)).to(method.device).requires_grad_()
        self.networks = [
            _Network(method, X.shape[1], bits, is_text=t == 1) for t, X in enumerate(train.views)
        ]
        self.label_adam = Adam([self.W], _LABEL_STEP)
        self.U = torch.randn(train.size, bits).to(method.device)
        self.H = [torch.randn(train.size, bits).to(method.device) for _ in range(2)]
        self.F = [torch.randn(train.size, method.features).to(method.device) for _ in range(2)]
        self.B = (100 * self.U + 0.01 * self.H[0] + 0.99 * self.H[1]).sign()

    def similar(self, rows: np.ndarray) -> Tensor:
        """Compute S between all rows and these rows."""
        return (self.data.Y @ self.data.Y[rows].T).clamp_(max=1)

    def label_pass(self, step: float) -> None:
        """Train the label network for one pass over the rows."""
        self.label_adam.set_step(step)
        for rows in sampled_batches(np.arange(self.data.size), self.method.batch, self.rng):
            u = self.data.Y[rows] @ self.W
            S = self.similar(rows)
            self.U[rows] = u.detach()
            with_labels = pair(self.U, u, S, 1 / 2, self.weight)
            with_views = sum(pair(H, u, S, 1 / 4, self.weight) for H in self.H)
            self.label_adam.descend(with_labels + with_views + 100 * (self.B[rows] - u).square().sum())

    def view_pass(self, t: int, step: float) -> None:
        """Train view t's network for one pass over the complete rows, and one over those with t alone."""
        self.networks[t].adam.set_step(step)
        for rows in sampled_batches(self.data.complete, self.method.batch, self.rng):
            self.view_step(t, rows, is_complete=True)
        for rows in sampled_batches(self.data.only[t], self.method.batch, self.rng):
            self.view_step(t, rows, is_complete=False)

    def view_step(self, t: int, rows: np.ndarray, is_complete: bool) -> None:
        network = self.networks[t]
        other = 1 - t
        mean, log_variance = network.distribution(self.data.view(t, rows))
        noise = mean.new_empty(mean.shape).normal_()
        feature = (mean + (log_variance / 2).exp() * noise).relu()
        h = network.hashed(feature)
        predicted = network.predictor(feature)
        self.H[t][rows] = _last(rows, h)
        self.F[t][rows] = _last(rows, feature)

        S = self.similar(rows)
        loss = pair(self.U, h, S, 1 / 2, self.weight) + self.contrast(t, h, S)
        loss += self.method.quantisation * (self.B[rows] - h).square().sum()
        if is_complete:
            divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum() / 2
            prediction_error = cross_entropy(predicted, self.F[other][rows].sigmoid()).sum()
            loss += self.method.prediction / self.shortfall * (prediction_error + 0.01 * divergence)
        network.adam.descend(loss)

        if not is_complete:
            self.F[other][rows] = _last(rows, predicted)
            # The authors hash a predicted feature with the text's layer, whichever view it stands for.
            self.H[other][rows] = _last(rows, self.networks[1].hashed(predicted.detach()))

    def contrast(self, t: int, h: Tensor, S: Tensor) -> Tensor:
        """Compare h with the other view's codes: all the real ones, and a sample of the predicted ones."""
        other = 1 - t
        real = np.concatenate([self.data.complete, self.data.only[other]])
        lacking = self.data.only[t]
        sample = self.rng.choice(lacking, self.method.batch if len(lacking) else 0)
        # Two of the sample are linked if a row of the batch is similar to both. Each takes on the other's 1s.
        widened = (S[sample] @ S[sample].T @ S[sample]).clamp_(max=1)

        def term(keys: np.ndarray, similar: Tensor) -> Tensor:
            scores = (self.H[other][keys] @ (h.T / 2)).sigmoid()
            return cross_entropy(scores, similar).sum()

        return term(real, S[real]) + term(sample, widened)


def pair(A: Tensor, h: Tensor, S: Tensor, c: float, weight: float = 1) -> Tensor:
    """Return a value that has the gradient of pair_c(A, h), without keeping a matrix of all pairs."""
    T = A @ (c * h.detach().T)
    # Half of the derivative by T is the cross-entropy times sigmoid(T) - S. It is computed in place.
    errors = weigh_similar(cross_entropy(T, S).mul_(T.sigmoid_().sub_(S)), S, weight)
    return (2 * c * (errors.T @ A) * h).sum()


def _last(rows: np.ndarray, values: Tensor) -> Tensor:
    """Give a row that was drawn twice its last value both times, so that writing in any order is safe."""
    places_from_end = (rows[:, None] == rows[::-1]).argmax(axis=1)
    return values.detach()[len(rows) - 1 - places_from_end]


class _Network:
    """One view's layers. `body` gives a feature, `head` hashes it, and `predictor` gives the other view's."""

    def __init__(self, method: CICH, inputs: int, bits: int, is_text: bool):
        import torch

        size = method.features
        self.is_text = is_text
        self.body = layer(inputs, 2 * size, deviation=_DEVIATION)
        self.copy_gains = (_DEVIATION * torch.randn(len(_BLOCKS))).to(method.device).requires_grad_()
        if is_text:
            repeats = np.concatenate([np.ones(inputs), *(_repeats(inputs, block) for block in _BLOCKS)])
            self.body = chain(
                layer(len(repeats), method.width, "relu", deviation=_DEVIATION),
                layer(method.width, 2 * size, "relu", deviation=_DEVIATION),
            )
            # One weight stands for the mean of those that the repeats of a block would have.
            self.body[0][0].weight.data /= torch.tensor(np.sqrt(repeats), dtype=torch.float32)
        self.predictor = layer(size, size, deviation=_DEVIATION)
        self.head = layer(size, bits, deviation=_DEVIATION)
        layers = chain(self.body, self.predictor, self.head, device=method.device)
        self.adam = Adam([*layers.parameters(), self.copy_gains], _LAST_STEP)

    def distribution(self, X: Tensor) -> tuple[Tensor, Tensor]:
        """Return the feature's mean and its log-variance, which is capped to keep its exponential finite."""
        import torch

        if self.is_text:
            block_sums = _block_sums(X, X.new_tensor)
            copies = [(gain * sums).relu() for gain, sums in zip(self.copy_gains, block_sums, strict=True)]
            hidden = self.body[0](torch.cat([X, *copies], dim=1))
            outputs = self.body[1](_RESPONSE_NORM * hidden)
        else:
            outputs = self.body(X)
        mean, log_variance = outputs.chunk(2, dim=1)
        return mean, log_variance.clamp(max=20)

    def hashed(self, f: Tensor) -> Tensor:
        return self.head(_RESPONSE_NORM * f if self.is_text else f).tanh()

    def steps(self, gain: float) -> list[Step]:
        """Return the hash function as steps that can be saved. A new item's feature is its mean."""
        norm = _RESPONSE_NORM if self.is_text else 1
        first: list[Step] = []
        if self.is_text:
            first = [
                WithSmoothedCopies(self.copy_gains.detach().cpu().numpy()),
                *as_steps(self.body[0], gain),
            ]
            last = as_steps(self.body[1], norm)[0]
        else:
            last = as_steps(self.body, gain)[0]
        assert isinstance(last, Linear) and last.offset is not None
        size = len(last.offset) // 2
        return [
            *first,
            Linear(last.W[:, :size], last.offset[:size]),
            Relu(),
            *as_steps(self.head, norm),
            Tanh(),
        ]


def _repeats(columns: int, block: int) -> np.ndarray:
    """Count how often the authors repeat each block's mean, to stretch a copy back to all the columns."""
    count = columns // block
    return np.bincount(np.arange(columns) * count // columns).astype(np.float32)[:count]


def _block_sums(X: Any, convert: Any) -> list[Any]:
    """For each size of block, multiply the blocks' means by their repeats.

    X is an array or a tensor, and `convert` turns an array into the same kind.
    """
    rows, columns = X.shape
    sums = []
    for block in _BLOCKS:
        count = columns // block
        means = X[:, : count * block].reshape(rows, count, block).mean(2)
        sums.append(means * convert(_repeats(columns, block)))
    return sums


@saveable("with smoothed copies")
@dataclass(frozen=True)
class WithSmoothedCopies:
    """A step that sets the smoothed copies of a text beside the text."""

    gains: np.ndarray

    def __call__(self, X: View) -> np.ndarray:
        dense = np.asarray(X)
        copies = zip(self.gains, _block_sums(dense, np.asarray), strict=True)
        return np.hstack([dense, *(np.maximum(gain * sums, 0) for gain, sums in copies)])
