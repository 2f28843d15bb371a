"""Deep Cross-Modal Hashing (Jiang and Li, CVPR 2017), on given features.

F and G hold the latest outputs of the image and text networks, B = sign(F + G), theta = F G' / 2, and
S_ij is 1 if examples i and j share a label:

    min  sum_ij (softplus(theta_ij) - S_ij theta_ij)
         + gamma (|F - B|^2 + |G - B|^2) + eta (|F' 1|^2 + |G' 1|^2)

Each epoch trains one network and then the other, on random batches that are compared with all n examples. The
time of a fit therefore grows with the square of n, which is why n is limited. The learning rate falls
linearly to 1e-6.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.baselines.neural.modules import weigh_similar
from hashbench.baselines.neural.training import Network, NeuralMethod, Tensor, row_reader, tensor
from hashbench.core.streams import stream
from hashbench.data.preprocessing import Preprocessing
from hashbench.data.training import TrainingSet
from hashbench.hashing.functions import HashFunctions, Linear, Step
from hashbench.hashing.method import Model
from hashbench.hashing.numerics.supervision import SimilarWeight, label_flags, similar_pairs_weight

_LAST_STEP = 1e-6


class DCMH(NeuralMethod, FilledMethod):
    """Deep Cross-Modal Hashing.

    DCMH trains a network for each modality, so that an image and a text get close codes if they share a
    label.

    It was published by Jiang and Li at CVPR 2017.

    This version follows the authors' TensorFlow code, except in these ways:

    - The image network is one layer on the given features. The authors train a whole network on the images
      themselves.
    - The features are rescaled to a mean square of 1, unless you set `rescale: false`.

    DCMH refuses more than 25,000 training examples.
    """

    citation = """@inproceedings{jiang2017, author={Qing-Yuan Jiang and Wu-Jun Li}, title={Deep Cross-Modal
        Hashing}, booktitle={IEEE Conference on Computer Vision and Pattern Recognition (CVPR)},
        year={2017}}"""
    supervised = True
    skips_unlabelled = True
    most_rows = 25_000
    grid: ClassVar[dict[str, list[Any]]] = {
        "gamma": [0.1, 1],
        "eta": [0.1, 1],
        "step": [0.003, 0.01, 10**-1.5, 0.1],
    }

    width: int = Field(8192, ge=1, le=32_768)
    """The width of the text network's hidden layer."""
    gamma: float = Field(1.0, ge=0)
    """How closely the networks' outputs must follow the binary codes."""
    eta: float = Field(1.0, ge=0)
    """The weight of the term that asks each bit to be set for half of the examples."""
    step: float = Field(10**-1.5, gt=0)
    """The learning rate at the start."""
    batch: int = Field(128, ge=1)
    """The number of examples in a batch."""
    epochs: int = Field(500, ge=1)
    """The number of epochs."""
    similar_weight: SimilarWeight = None
    rescale: bool = True
    """Whether the features are rescaled to a mean square of 1. With much smaller features, DCMH does no
    better than a random ranking."""

    def adapt_preprocessing(self, asked: Preprocessing) -> Preprocessing:
        return replace(super().adapt_preprocessing(asked), scale=asked.scale or self.rescale)

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        rng = stream(seed, "networks")
        device = self.device
        n = train.size
        m = min(self.batch, n)
        widths = [X.shape[1] for X in train.views]
        gains = [width**0.5 if self.rescale else 1.0 for width in widths]
        readers = [row_reader(X, device) for X in train.views]
        networks = [Network(sizes, device, rng, 0.01) for sizes in self.networks(widths, bits)]
        tables = [tensor(rng.standard_normal((n, bits), np.float32), device) for _ in networks]  # F and G
        Y = tensor(label_flags(train).astype(np.float32), device)

        weight = self.similar_weight or similar_pairs_weight(train)
        B = (tables[0] + tables[1]).sign()
        for epoch in range(self.epochs):
            step = self.step + (_LAST_STEP - self.step) * epoch / self.epochs
            for t, network in enumerate(networks):
                for _ in range(n // m):
                    rows = rng.choice(n, m, replace=False)
                    batch = tensor(rows, device)
                    outputs = network(gains[t] * readers[t](rows))
                    tables[t][batch] = outputs.detach()
                    S = (Y[batch] @ Y.T).clamp_(max=1)
                    gradient = self.gradient(tables[t], tables[1 - t], B, S, batch, weight)
                    outputs.backward(gradient / (m * n))
                    for parameter in network.parameters:
                        parameter.data.add_(parameter.grad, alpha=-step)
                        parameter.grad = None
            B = (tables[0] + tables[1]).sign()
        if not all(table.isfinite().all() for table in tables):
            raise ValueError("the training diverged. Lower the learning rate, which is the parameter `step`.")
        steps = [_with_gain(network.steps(), gain) for network, gain in zip(networks, gains, strict=True)]
        return Model(B.cpu().numpy(), HashFunctions(steps))

    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        return [[widths[0], bits], [widths[1], self.width, bits]]

    def partners(self, rows: int) -> int:
        return rows

    def gradient(self, F: Tensor, G: Tensor, B: Tensor, S: Tensor, rows: Tensor, weight: float = 1) -> Tensor:
        """Differentiate the objective by these rows of F.

        S holds the same rows of the similarity, and `weight` is the weight of a similar pair.
        """
        errors = (F[rows] @ G.T / 2).sigmoid_() - S
        likelihood = weigh_similar(errors, S, weight) @ G / 2
        return likelihood + 2 * self.gamma * (F[rows] - B[rows]) + 2 * self.eta * F.sum(dim=0)


def _with_gain(steps: list[Step], gain: float) -> list[Step]:
    """The first layer takes over the rescaling of its input."""
    first = steps[0]
    assert isinstance(first, Linear)
    return [Linear(gain * first.W, first.offset), *steps[1:]]
