"""Neighbor-Aware Completion Hashing (Tan et al., IEEE TMM 2023).

A teacher N_t rebuilds view t from the other view, by attending to anchors with similar labels. A generator
G_t, which needs no labels, imitates the teacher and stands in for a missing view. H holds the outputs of one
network of both views, and A_ij = tanh(label_weight y_i . y_j / 2):

    L = mse(cos(H, H), A) + quantisation mse(H, sign H) + imitation sum_t mse(G_t(X_o), N_t(X_o, Y))

To make an item's missing text, a teacher combines the anchors' texts. It gives more weight to the anchors
that resemble the item in their images and their labels. A missing image is made from the anchors' images in
the same way.

A view of 0/1 tags is rescaled so that its rows have a Euclidean length of 2.2 on average, as they do in the
authors' data. Any other view is rescaled so that its values have a mean square of 1. That is near the scale
of a generator's outputs, which lie from -1 to 1.

The examples fall into three groups, by whether they have the first view, the second or both. Each group is
shared evenly between an epoch's batches, so that no group runs out. A tiny group is repeated, but a group of
one example is left out.

The widest hidden layer has `width` units, and the others are a half or a quarter as wide.

The released code builds a key layer for the teachers' attention, but never uses it. That layer is left out.
"""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.neural.modules import (
    AUTHORS_LENGTHS,
    Adam,
    Examples,
    Module,
    are_tags,
    as_steps,
    chain,
    cosines,
    layer,
    mse,
)
from hashbench.baselines.neural.training import NeuralMethod, Tensor
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.fusion import SummedViews, fused_model
from hashbench.hashing.method import Model
from hashbench.hashing.numerics.supervision import LabelWeight, default_label_weight


class NCH(NeuralMethod):
    """Neighbor-Aware Completion Hashing.

    NCH trains networks to generate an item's missing modality from the one that it has, and then hashes both
    modalities together into one code.

    It was published by Tan et al. in IEEE Transactions on Multimedia in 2023.

    The networks that make a missing modality are called generators. Each generator learns by imitating a
    teacher, which is a network that does the same job with the help of the labels.

    The defaults are the authors' settings for MIRFLICKR. This version follows the authors' released code,
    except in these ways:

    - A modality of 0/1 tags is rescaled to match the authors' data. Any other modality is rescaled so that
      its values have a mean square of 1.
    - The complete examples and each kind of partial example are shared evenly between an epoch's batches.
    """

    citation = """@article{tan2023partial, author={Wentao Tan and Lei Zhu and Jingjing Li and Zheng Zhang and
        Huaxiang Zhang}, title={Partial Multi-Modal Hashing via Neighbor-Aware Completion Learning},
        journal={IEEE Transactions on Multimedia}, year={2023}}"""
    supervised = True
    skips_unlabelled = True
    learns_codes = False
    grid: ClassVar[dict[str, list[Any]]] = {
        "quantisation": [0.01, 0.1],
        "imitation": [0.1, 1],
        "step": [3e-4, 1e-3, 3e-3, 1e-2],
    }

    width: int = Field(2048, ge=4, le=32_768)
    """The width of the widest hidden layer."""
    anchors: int = Field(300, ge=2, le=5000)
    """The largest number of complete examples that serve as anchors. A teacher makes an item's missing
    modality from the anchors' features."""
    quantisation: float = Field(0.1, ge=0)
    """How closely the outputs must follow their own signs, which are the bits."""
    imitation: float = Field(0.1, ge=0)
    """How closely each generator, which sees no labels, must imitate its teacher."""
    label_weight: LabelWeight = None
    step: float = Field(1e-3, gt=0)
    """The learning rate of the Adam optimiser."""
    batch: int = Field(512, ge=8)
    """The largest number of examples in a batch."""
    teacher_epochs: int = Field(50, ge=1)
    """The number of epochs of the first stage, which trains the teachers."""
    epochs: int = Field(140, ge=1)
    """The number of epochs of the second stage, which trains the generators and the hash function."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        import torch

        rng = stream(seed, "networks")
        w = self.width
        d = [X.shape[1] for X in train.views]
        _, tags_length = AUTHORS_LENGTHS
        lengths = [tags_length if are_tags(X) else X.shape[1] ** 0.5 for X in train.views]
        data = Examples(train, lengths, self.device)
        label_weight = self.label_weight or default_label_weight(train)
        teachers = self._teachers(data, label_weight, rng)
        hidden = [w, w // 2]
        encoders = [chain(_block(d[t], hidden[t]), _block(hidden[t], w // 4)) for t in range(2)]
        generators = [chain(_block(d[1 - t], w), _block(w, d[t])) for t in range(2)]
        head = _block(w // 4, bits)
        adam = Adam(chain(*encoders, *generators, head, device=self.device).parameters(), self.step)

        def loss(both: np.ndarray, *only: np.ndarray) -> Tensor:
            """Compute L for a batch of rows with `both` views, and of rows with `only` one of each view.

            Each network normalises the real and the generated rows apart, as the authors' code does.
            """
            paired = len(both)
            having = [np.concatenate([both, rows]) for rows in only]
            X = [data.view(t, having[t]) for t in range(2)]
            real = [encoders[t](X[t]) for t in range(2)]
            generated = [generators[t](X[1 - t]) for t in range(2)]
            stand_ins = [encoders[t](generated[t]) for t in range(2)]
            sums = [
                real[0][:paired] + real[1][:paired],
                real[0][paired:] + stand_ins[1][paired:],
                real[1][paired:] + stand_ins[0][paired:],
            ]
            H = torch.cat([head(group) for group in sums if len(group)])
            Y = data.Y[np.concatenate([both, *only])]
            with torch.no_grad():
                targets = [teachers[t](X[1 - t], data.Y[having[1 - t]]) for t in range(2)]
            similarity = mse(cosines(H, H), (label_weight * Y @ Y.T / 2).tanh())
            quantisation = mse(H, H.detach().sign())
            imitation = mse(generated[0], targets[0]) + mse(generated[1], targets[1])
            return similarity + self.quantisation * quantisation + self.imitation * imitation

        count = math.ceil(train.size / self.batch)
        for _ in range(self.epochs):
            groups = [_pieces(rows, count, rng) for rows in (data.complete, *data.only)]
            for rows in zip(*groups, strict=True):
                adam.descend(loss(*rows))
        own = [as_steps(encoders[t], data.gains[t]) for t in range(2)]
        stand_ins = [as_steps(chain(generators[t], encoders[t]), data.gains[1 - t]) for t in range(2)]
        return fused_model(train, SummedViews(own, stand_ins, as_steps(head)))

    def _teachers(self, data: Examples, label_weight: float, rng: np.random.Generator) -> list["Teacher"]:
        """Train the two teachers on the complete examples. This is the first stage."""
        anchors = rng.permutation(data.complete)[: self.anchors]
        teachers = [
            Teacher(
                data.view(1 - t, anchors), data.view(t, anchors), label_weight * data.Y[anchors], self.width
            )
            for t in range(2)
        ]
        adam = Adam([*teachers[0].layers.parameters(), *teachers[1].layers.parameters()], self.step)
        for _ in range(self.teacher_epochs):
            for rows in _pieces(data.complete, math.ceil(len(data.complete) / self.batch), rng):
                X = [data.view(t, rows) for t in range(2)]
                adam.descend(sum(mse(teachers[t](X[1 - t], data.Y[rows]), X[t]) for t in range(2)))
        return teachers

    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        w = self.width
        first, second = widths
        encoders = [[first, w, w // 4, bits], [second, w // 2, w // 4]]
        return [
            *encoders,
            *encoders,
            [first, w, second],
            [second, w, first],
            [first + second, w // 2, w, w // 2],
        ]


class Teacher:
    """A network that makes one view from the other view and the labels. It teaches with dropout on."""

    def __init__(self, keys: Tensor, values: Tensor, labels: Tensor, width: int):
        """For the anchors, `keys` is the view that the teacher reads, and `values` the view that it makes."""
        from torch import nn

        self.keys = keys
        self.values = values
        self.labels = labels
        half = width // 2
        forward = chain(layer(half, width, "tanh"), nn.Dropout(0.5), layer(width, half), nn.Dropout(0.5))
        Q = layer(keys.shape[1], half)
        V = layer(values.shape[1], half)
        output = _block(half, values.shape[1])
        self.layers = chain(
            Q, V, nn.BatchNorm1d(half), forward, nn.BatchNorm1d(half), output, device=keys.device
        )

    def __call__(self, X: Tensor, Y: Tensor) -> Tensor:
        Q, V, first_norm, forward, second_norm, output = self.layers
        queries = Q(X)
        label_similarity = (Y @ self.labels.T / 2).tanh()
        scores = label_similarity * (queries @ Q(self.keys).T) / queries.shape[1] ** 0.5
        z = first_norm(scores.softmax(dim=1) @ V(self.values))
        return output(second_norm(z + forward(z)))


def _block(inputs: int, outputs: int) -> Module:
    return layer(inputs, outputs, "norm", "tanh")


def _pieces(rows: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Shuffle a group of rows, and cut it into `count` nearly equal pieces.

    Batch normalisation needs two rows in a piece. So a small group is repeated, and a single row is left out.
    """
    size = max(len(rows), 2 * count) if len(rows) > 1 else 0
    shuffled = np.resize(rng.permutation(rows), size)
    return np.array_split(shuffled, count)
