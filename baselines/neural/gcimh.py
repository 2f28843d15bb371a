"""Graph Convolutional Incomplete Multi-modal Hashing (Shen et al., ACM MM 2023).

Two teachers guide a plain network of the joined views, whose first layer gives F and whose last gives H.
A label network gives codes U. A graph autoencoder mixes rows with similar labels, and gives features Z.
With T = 18 A C' / b, and pair(A, C) the mean of softplus(T_ij) - S_ij T_ij:

    labels:       pair(U, U) + beta quant(U)
    autoencoder:  lambda mse(R_1, gamma X_1) + cross-entropy(R_2, X_2),   over the views that are observed
    hash:         a mse(F, Z) + alpha pair(H, U) + beta quant(H)

Rows with equal labels have equal U, so sums over all rows go over the distinct labels, weighted by their
shares. The time of a fit grows with the square of the number of distinct sets of labels, which is why the
number of examples is limited.

Training goes in rounds. Each round trains the label network for `label_steps` steps, then the autoencoder for
five epochs, and then the hash network for five epochs. The optimiser is Adam, and its learning rate falls
linearly from `step` in the first round to 0.001. The widest hidden layer has `width` units, and the others
are three quarters or a half as wide.

The autoencoder mixes each example with a weighted mean of its neighbours, which are the other examples in the
batch that share a label with it. In that mean, a complete neighbour gets the weight `trust` for each label
that it shares with the example. A partial neighbour gets 1 - `trust` for each shared label.

The first view gets hashbench's usual preprocessing before it is rescaled to the length gamma. The class
`Joined` rescales both views.

Unlike the released code, this version computes those sums in single precision. The autoencoder's graph has a
vertex for each example of a batch, whereas the released code always has 500 vertices.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.neural.modules import (
    Adam,
    Examples,
    Module,
    are_tags,
    as_steps,
    chain,
    cross_entropy,
    layer,
    mse,
    weigh_similar,
)
from hashbench.baselines.neural.training import NeuralMethod, Tensor, tensor
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks
from hashbench.hashing.functions import Linear, Step
from hashbench.hashing.fusion import Constant, SummedViews, fused_model
from hashbench.hashing.method import Model
from hashbench.hashing.numerics.supervision import SimilarWeight, similar_pairs_weight

_SHARPNESS = 18
_BETA = 1e-7
_EPOCHS_PER_ROUND = 5
_LAST_STEP = 1e-3


class GCIMH(NeuralMethod):
    """Graph Convolutional Incomplete Multi-modal Hashing.

    GCIMH trains one network to hash both modalities together, and two other networks guide it. The first
    turns labels into codes. The second learns to rebuild an example's features after they are mixed with
    those of examples that share its labels.

    It was published by Shen et al. at ACM Multimedia 2023.

    The three networks are called the hash network, the label network and the autoencoder.

    The defaults are the authors' settings for MIRFLICKR. Apart from numerical details, this version differs
    from the authors' released code in these ways:

    - The first modality's feature vectors are rescaled to the length `gamma` on average. The authors give
      every vector exactly the same length, which you can do with the data set's option `normalize: l2`.
    - The columns of the second modality are rescaled to lie from 0 to 1. Unless that modality holds 0/1 tags,
      its vectors are then made about as long as those of the first.
    - A new item's features are rescaled in the same way, even if the item has only one modality.
    - The networks of the last epoch are kept, and not those that score best on the queries.

    GCIMH refuses more than 25,000 training examples.
    """

    citation = """@inproceedings{shen2023graph, author={Xiaobo Shen and Yinfan Chen and Shirui Pan and Weiwei
        Liu and Yuhui Zheng}, title={Graph Convolutional Incomplete Multi-modal Hashing}, booktitle={ACM
        International Conference on Multimedia}, pages={7029--7037}, year={2023}}"""
    supervised = True
    skips_unlabelled = True
    needs_pairs = False
    learns_codes = False
    most_rows = 25_000
    grid: ClassVar[dict[str, list[Any]]] = {"gamma": [0.5, 2, 5, 10], "lambda": [10, 50], "a": [0.3, 0.6]}

    width: int = Field(8192, ge=4, le=32_768)
    """The width of the widest hidden layer."""
    gamma: float = Field(10.0, gt=0)
    """The Euclidean length to which the first modality's feature vectors are rescaled, on average."""
    lambda_: float = Field(10.0, ge=0, alias="lambda")
    """The weight of the first modality in the autoencoder's loss. The second has the weight 1."""
    a: float = Field(0.3, ge=0)
    """How closely the hash network's first layer must imitate the autoencoder's hidden features."""
    alpha: float = Field(14.0, ge=0)
    """How closely the hash network's codes must agree with the label network's codes."""
    trust: float = Field(0.8, ge=0, le=1)
    """The autoencoder mixes each example with its neighbours, which are the examples in its batch that share
    a label with it. A neighbour with both modalities has this weight, and any other neighbour has the weight
    1 - `trust`."""
    keep_complete: float = Field(0.4, ge=0, le=1)
    """The share of its own values that an example with both modalities keeps, when the autoencoder mixes it
    with its neighbours."""
    keep_partial: float = Field(0.02, ge=0, le=1)
    """The share of its own values that an example with one modality keeps, when the autoencoder mixes it with
    its neighbours."""
    similar_weight: SimilarWeight = None
    step: float = Field(0.1, gt=0)
    """The learning rate at the start."""
    batch: int = Field(500, ge=2)
    """The number of examples in a batch."""
    label_steps: int = Field(100, ge=1)
    """The number of training steps that the label network takes for every five epochs."""
    epochs: int = Field(50, ge=_EPOCHS_PER_ROUND, multiple_of=_EPOCHS_PER_ROUND)
    """The number of epochs for which the autoencoder and the hash network are each trained. It must be a
    multiple of 5."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        import torch

        rng = stream(seed, "networks")
        w = self.width
        device = self.device
        weight = self.similar_weight or similar_pairs_weight(train)
        data = Joined(train, self.gamma, device)
        emphasis = tensor(data.emphasis, device)
        labels = LabelNetwork(data.Y, w // 2, bits, weight)
        autoencoder = Autoencoder(len(data.mean), w, device)
        body = layer(len(data.mean), w, "norm", "relu")
        head = chain(layer(w, w // 2, "norm", "relu"), layer(w // 2, bits, "norm", "tanh"))
        network = chain(body, head, device=device)

        for step in np.linspace(self.step, _LAST_STEP, self.epochs // _EPOCHS_PER_ROUND).tolist():
            U = labels.train(self.label_steps, step)

            adam = Adam(autoencoder.layers.parameters(), step)
            for _, z, observed, P in self._batches(data, rng):
                R = autoencoder.decode(autoencoder.encode(emphasis * z, P), P)
                first = data.first_width
                image_loss = (observed[:, :1] * (R[:, :first] - z[:, :first])).square().mean()
                text_loss = (observed[:, 1:] * cross_entropy(R[:, first:], z[:, first:])).mean()
                adam.descend(self.lambda_ * image_loss + text_loss)

            adam = Adam(network.parameters(), step)
            for rows, z, _, P in self._batches(data, rng):
                with torch.no_grad():
                    Z = autoencoder.encode(emphasis * z, P)
                F = body(emphasis * z)
                H = head(F)
                S = (data.Y[rows] @ labels.distinct.T).clamp(max=1)
                T = _SHARPNESS / bits * H @ U.T
                pairs = (weigh_similar(cross_entropy(T, S), S, weight) @ labels.shares).mean()
                adam.descend(self.a * mse(F, Z) + self.alpha * pairs + _BETA * _quantisation(H).mean())
        return fused_model(train, data.by_views(as_steps(network)))

    def _batches(
        self, data: "Joined", rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, Tensor, Tensor, Tensor]]:
        """Yield one round's batches: their rows, their joined views z, their observed views and their graph.

        A last batch of one row is left out, since it cannot be normalised.
        """
        for _ in range(_EPOCHS_PER_ROUND):
            order = rng.permutation(data.size)
            for start in range(0, data.size - 1, self.batch):
                rows = order[start : start + self.batch]
                z, observed = data.joined(rows)
                yield rows, z, observed, self.graph(data.Y[rows], observed.all(dim=1))

    def graph(self, Y: Tensor, complete: Tensor) -> Tensor:
        """Build P, which mixes each row of a batch with the rows that share its labels."""
        import torch

        trust = torch.where(complete, self.trust, 1 - self.trust)
        W = (Y @ Y.T * trust).fill_diagonal_(0)
        sums = W.sum(dim=1)
        is_alone = sums < 0.5  # Such a row is its own neighbour.
        W = W / (sums[:, None] + 1e-6 * len(Y)) + is_alone.float().diag()
        kept = torch.where(complete, self.keep_complete, self.keep_partial)
        return (1 - kept[:, None]) * W + kept.diag()

    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        w = self.width
        hidden = 3 * w // 4
        return [
            [sum(widths), hidden, hidden, w, hidden, hidden, sum(widths)],
            [sum(widths), w, w // 2, bits],
            [w // 2, w // 2],
        ]

    def partners(self, rows: int) -> int:
        return rows


class Joined(Examples):
    """The joined views z: the first at the length gamma, and the second with its columns from 0 to 1.

    The networks take z times `emphasis`. That factor leaves tags as the authors have them. It brings any
    other second view to the length gamma, since the view would otherwise be too short to have an effect.
    """

    def __init__(self, train: TrainingSet, gamma: float, device: str):
        super().__init__(train, [gamma, 1], device)
        self.gains[1] = 1.0
        self.observed = train.observed
        self.first_width = train.views[0].shape[1]
        second = train.views[1]

        # z is the views, side by side, times `factor` plus `shift`.
        low, high = _column_range(second)
        spans = np.where(high > low, high - low, 1)
        self.factor = np.r_[np.ones(self.first_width), 1 / spans].astype(np.float32)
        self.shift = np.r_[np.zeros(self.first_width), -low / spans].astype(np.float32)

        means = []
        for gain, X in zip(self.gains, train.views, strict=True):
            shares = np.full((len(X), 1), 1 / len(X), np.float32)
            means.append(gain * (X.T @ shares)[:, 0])
        self.mean = np.concatenate(means).astype(np.float32)

        weight = 1.0
        if not are_tags(second):
            sample = (np.asarray(second[:1000]) - low) / spans
            length = float(np.linalg.norm(sample.std(axis=0)))
            if length > 0:
                weight = gamma / length
        self.emphasis = np.r_[np.ones(self.first_width), np.full(len(low), weight)].astype(np.float32)

    def joined(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        """Return these rows of z, with a missing view at its mean, and which views each row has."""
        observed = self.observed[rows]
        z = tensor(self.mean, self.device).repeat(len(rows), 1)
        for t, columns in enumerate([slice(self.first_width), slice(self.first_width, None)]):
            z[tensor(observed[:, t], self.device), columns] = self.view(t, rows[observed[:, t]])
        z = z * tensor(self.factor, self.device) + tensor(self.shift, self.device)
        return z, tensor(observed, self.device)

    def by_views(self, steps: list[Step]) -> SummedViews:
        """Turn a network of z into a function of the views. Its affine first layer is a sum over them."""
        affine, *head = steps
        assert isinstance(affine, Linear) and affine.offset is not None
        weights = np.split((self.emphasis * self.factor)[:, None] * affine.W, [self.first_width])
        means = np.split(self.mean, [self.first_width])
        # The first view's term carries the whole offset.
        offsets = [affine.offset - (self.emphasis * self.shift) @ affine.W, np.zeros_like(affine.offset)]
        own = [[Linear(self.gains[t] * weights[t], offsets[t])] for t in range(2)]
        stand_ins = [[Constant(means[t] @ weights[t] - offsets[t])] for t in range(2)]
        return SummedViews(own, stand_ins, head)


class LabelNetwork:
    """The network of the labels. It takes the `distinct` rows of labels, each with its share of all rows."""

    def __init__(self, Y: Tensor, width: int, bits: int, weight: float = 1):
        self.weight = weight
        distinct, counts = np.unique(Y.cpu().numpy(), axis=0, return_counts=True)
        self.distinct = tensor(distinct, Y.device)
        self.shares = tensor((counts / len(Y)).astype(np.float32), Y.device)
        self.layers = _normalised_layers([Y.shape[1], width, width, bits], Y.device)

    def codes(self) -> Tensor:
        def dense(place: int, x: Tensor) -> Tensor:
            """Apply a layer, whose batch normalisation counts each distinct row by its share."""
            affine, norm = self.layers[place]
            x = affine(x)
            x = x - self.shares @ x
            return x * (norm.weight * (self.shares @ x.square() + norm.eps).rsqrt()) + norm.bias

        r = dense(0, self.distinct).relu()
        return dense(2, (r + dense(1, r)).relu()).tanh()

    def loss(self, U: Tensor) -> Tensor:
        """Return a value with the gradient of pair(U, U) + beta quant(U), without a matrix of all pairs."""
        fixed = U.detach()
        scale = _SHARPNESS / U.shape[1]
        gradient = fixed.new_empty(fixed.shape)
        for rows in blocks(len(U), 256):
            S = (self.distinct[rows] @ self.distinct.T).clamp_(max=1)
            errors = (scale * fixed[rows] @ fixed.T).sigmoid_().sub_(S)
            errors = weigh_similar(errors, S, self.weight)
            gradient[rows] = errors @ (self.shares[:, None] * fixed)
        return self.shares @ (scale * (gradient * U).sum(dim=1) + _BETA * _quantisation(U).mean(dim=1))

    def train(self, steps: int, step: float) -> Tensor:
        """Take `steps` steps of size `step`, and return the codes from before the last step."""
        adam = Adam(self.layers.parameters(), step)
        for _ in range(steps):
            U = self.codes()
            adam.descend(self.loss(U))
        return U.detach()


class Autoencoder:
    """Each layer is affine, is mixed by the graph P, and is then normalised."""

    def __init__(self, features: int, width: int, device: str):
        hidden = 3 * width // 4
        self.layers = _normalised_layers([features, hidden, hidden, width, hidden, hidden, features], device)

    def encode(self, z: Tensor, P: Tensor) -> Tensor:
        return self._three_layers(self.layers[:3], z, P).relu()

    def decode(self, Z: Tensor, P: Tensor) -> Tensor:
        """Rebuild both views, side by side. The second view's values are those before its sigmoid."""
        return self._three_layers(self.layers[3:], Z, P)

    @staticmethod
    def _three_layers(layers: Module, x: Tensor, P: Tensor) -> Tensor:
        def graph(place: int, x: Tensor) -> Tensor:
            affine, norm = layers[place]
            return norm(P @ affine(x))

        r = graph(0, x).relu()
        return graph(2, (r + graph(1, r)).relu())


def _normalised_layers(sizes: Sequence[int], device: str) -> Module:
    return chain(*(layer(inputs, outputs, "norm") for inputs, outputs in pairwise(sizes)), device=device)


def _quantisation(A: Tensor) -> Tensor:
    return -((1 + A.abs()) / 2).log()


def _column_range(X: View) -> tuple[np.ndarray, np.ndarray]:
    """Find each column's minimum and maximum, a block of rows at a time."""
    lows = []
    highs = []
    for rows in blocks(len(X), 1024):
        block = np.asarray(X[rows])
        lows.append(block.min(axis=0))
        highs.append(block.max(axis=0))
    return np.min(lows, axis=0), np.max(highs, axis=0)
