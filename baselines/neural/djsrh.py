"""Deep Joint-Semantics Reconstructing Hashing (Su, Zhong and Zhang, ICCV 2019), on given features.

In each batch of m pairs, C_t = 2 cos - 1 between the inputs of view t, and

    C = beta C_1 + (1 - beta) C_2,        T = mu ((1 - eta) C + eta C C / m)
    L = mse(U V' - T) + lambda (mse(U U' - T) + mse(V V' - T))

C is the direct similarity of two examples, which is high if their features are alike. C C / m is their
indirect similarity, which is high if they resemble the same other examples.

The target T is computed within each batch, so it depends on the batch's size.

U and V are the networks' outputs under unit(tanh(a x)), with a growing each epoch.

An item with both views gets one code from a weighted sum of their real-valued outputs. In that sum, the first
view has the weight 1, and the second has the weight `balance`.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.baselines.neural.training import (
    Network,
    NeuralMethod,
    Tensor,
    batches,
    row_reader,
    tanh_model,
    unit,
)
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.method import Model


class DJSRH(NeuralMethod, FilledMethod):
    """Deep Joint-Semantics Reconstructing Hashing.

    DJSRH combines the similarities between images and between texts into one target, and trains a network for
    each modality so that the codes reproduce that target.

    It was published by Su, Zhong and Zhang at ICCV 2019.

    The defaults are the authors' settings for MIRFLICKR. This version follows the authors' released code,
    except in these ways:

    - The image network is one layer on the given features, with no augmentation. The authors add that layer
      to AlexNet, and train on the images themselves.
    - The images' similarities in the target come from the same given features.
    """

    citation = """@inproceedings{su2019deep, author={Shupeng Su and Zhisheng Zhong and Chao Zhang},
        title={Deep Joint-Semantics Reconstructing Hashing for Large-Scale Unsupervised Cross-Modal
        Retrieval}, booktitle={IEEE International Conference on Computer Vision (ICCV)}, year={2019}}"""
    grid: ClassVar[dict[str, list[Any]]] = {
        "beta": [0.1, 0.3, 0.6, 0.9],
        "image_step": [0.001, 0.01],
        "balance": [1, 8],
    }

    width: int = Field(4096, ge=1, le=32_768)
    """The width of the text network's hidden layer."""
    beta: float = Field(0.9, ge=0, le=1)
    """The weight of the images' similarities in the target. The texts' similarities have the weight 1 -
    `beta`."""
    eta: float = Field(0.4, ge=0, le=1)
    """Two examples are indirectly similar if they resemble the same other examples. This is the weight of
    that similarity in the target."""
    mu: float = Field(1.5, gt=0)
    """The factor by which the target similarities are multiplied."""
    lambda_: float = Field(0.1, ge=0, alias="lambda")
    """The weight of reproducing the target within each modality. Reproducing it across the modalities has the
    weight 1."""
    image_step: float = Field(0.001, gt=0)
    """The learning rate of the image network."""
    text_step: float = Field(0.01, gt=0)
    """The learning rate of the text network."""
    batch: int = Field(32, ge=2)
    """The number of examples in a batch."""
    epochs: int = Field(80, ge=1)
    """The number of epochs."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much the second modality counts, as a multiple of the first, when both are hashed into one code."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        import torch

        rng = stream(seed, "networks")
        images, texts = (row_reader(X, self.device) for X in train.views)
        image_sizes, text_sizes = self.networks([X.shape[1] for X in train.views], bits)
        f = Network(image_sizes, self.device, rng)
        g = Network(text_sizes, self.device, rng)
        groups = [
            {"params": f.parameters, "lr": self.image_step},
            {"params": g.parameters, "lr": self.text_step},
        ]
        optimiser = torch.optim.SGD(groups, momentum=0.9, weight_decay=5e-4, fused=self.device != "mps")

        objective = []
        for epoch in range(self.epochs):
            sharpness = (epoch + 1) ** 0.5
            losses = []
            for rows in batches(train.size, self.batch, rng):
                x = images(rows)
                y = texts(rows)
                T = self._target(x, y)
                U = unit((sharpness * f(x)).tanh())
                V = unit((sharpness * g(y)).tanh())
                across = _reconstruction_error(U, V, T)
                within = _reconstruction_error(U, U, T) + _reconstruction_error(V, V, T)
                loss = across + self.lambda_ * within
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
            objective.append(float(np.mean(losses)))
        return tanh_model(train, [f, g], sharpness, self.balance, objective)

    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        return [[widths[0], bits], [widths[1], self.width, bits]]

    def _target(self, x: Tensor, y: Tensor) -> Tensor:
        """Compute T for a batch of images x and texts y."""
        C = self.beta * _similarity(x) + (1 - self.beta) * _similarity(y)
        return self.mu * ((1 - self.eta) * C + self.eta * C @ C / len(C))


def _similarity(x: Tensor) -> Tensor:
    """Compute 2 cos - 1 between the rows."""
    directions = unit(x)
    return 2 * directions @ directions.T - 1


def _reconstruction_error(A: Tensor, B: Tensor, T: Tensor) -> Tensor:
    return ((A @ B.T - T) ** 2).mean()
