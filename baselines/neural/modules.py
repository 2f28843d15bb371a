"""PyTorch's layers as the methods for missing views use them, and the same layers as data."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hashbench.baselines.neural.training import Tensor, row_reader, tensor, unit
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.functions import Linear, Step
from hashbench.hashing.layers import Relu, Tanh

Module = Any
AUTHORS_LENGTHS = 45.0, 2.2
"""The row lengths in the authors' data: 2,048 deep features with a mean square of 1, and five tags."""


def layer(inputs: int, outputs: int, *after: str, deviation: float | None = None) -> Module:
    """Make an affine layer, followed `after` by any of "norm" (batch normalisation), "relu" and "tanh".

    The layer's entries start uniform within 1 / sqrt(inputs) or, given a `deviation`, normal.
    """
    from torch import nn

    affine = nn.Linear(inputs, outputs)
    if deviation:
        for values in affine.parameters():
            nn.init.normal_(values, std=deviation)
    kinds = {"norm": lambda: nn.BatchNorm1d(outputs), "relu": nn.ReLU, "tanh": nn.Tanh}
    return nn.Sequential(affine, *(kinds[name]() for name in after))


def chain(*modules: Module, device: str = "cpu") -> Module:
    from torch import nn

    return nn.Sequential(*modules).to(device)


def as_steps(network: Module, gain: float = 1.0) -> list[Step]:
    """Turn a chain of `layer`s into steps that can be saved. The steps first multiply an item by `gain`."""
    from torch import nn

    steps: list[Any] = []
    for module in network.modules():
        values = {name: value.cpu().numpy() for name, value in module.state_dict().items()}
        if isinstance(module, nn.Linear):
            factor = 1 if steps else gain
            steps.append(Linear(values["weight"].T * factor, -values["bias"]))
        elif isinstance(module, nn.BatchNorm1d):
            # For new items a batch normalisation is affine, so it is merged into the layer before it.
            affine = steps.pop()
            factor = values["weight"] / np.sqrt(values["running_var"] + module.eps)
            offset = (affine.offset + values["running_mean"]) * factor - values["bias"]
            steps.append(Linear(affine.W * factor, offset))
        elif isinstance(module, nn.ReLU):
            steps.append(Relu())
        elif isinstance(module, nn.Tanh):
            steps.append(Tanh())
    if not all(np.isfinite(step.W).all() for step in steps if isinstance(step, Linear)):
        raise ValueError(
            "the training diverged. Lower the learning rate, which is the parameter `step`, or `image_step` "
            "and `text_step` for CICH."
        )
    return steps


class Adam:
    def __init__(self, parameters: Iterable[Tensor], step: float):
        import torch

        tensors = list(parameters)
        self._optimiser = torch.optim.Adam(tensors, step, fused=not tensors[0].is_mps)

    def set_step(self, step: float) -> None:
        self._optimiser.param_groups[0]["lr"] = float(step)

    def descend(self, loss: Tensor, *others: "Adam") -> None:
        """Take one step on this loss, for this optimiser's parameters and for those of the `others`."""
        for adam in self, *others:
            adam._optimiser.zero_grad()
        loss.backward()
        for adam in self, *others:
            adam._optimiser.step()


class Examples:
    """A training set of two views, read by the numbers of its rows.

    Attributes:
        gains: For each view, the factor that brings its rows to the wanted length, on average.
        complete: The rows that have both views.
        only: For each view, the rows that have that view alone.
    """

    def __init__(self, train: TrainingSet, lengths: Sequence[float], device: str):
        assert train.labels is not None
        self.device = device
        self.size = train.size
        self.Y = tensor(train.labels.astype(np.float32), device)
        self.gains = []
        for X, length in zip(train.views, lengths, strict=True):
            typical_length = float(np.sqrt(X.squared_norms.mean())) or 1
            self.gains.append(length / typical_length)
        self.complete = np.flatnonzero(train.observed.all(axis=1))
        self.only = [np.flatnonzero(~train.observed[:, 1 - t]) for t in range(2)]
        self._readers = [row_reader(X, device) for X in train.views]
        self._places = np.cumsum(train.observed, axis=0) - 1

    def view(self, t: int, rows: np.ndarray) -> Tensor:
        return self.gains[t] * self._readers[t](self._places[rows, t])


def are_tags(X: View) -> bool:
    """Say whether each column takes at most two values, as 0/1 tags do even once centred and scaled."""
    sample = np.asarray(X[:1000])
    return bool(((sample == sample.min(axis=0)) | (sample == sample.max(axis=0))).all())


def sampled_batches(rows: np.ndarray, batch: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Draw the batches of one pass: as many rows as there are, with replacement."""
    sample = rng.choice(rows, len(rows))
    return [sample[start : start + batch] for start in range(0, len(rows), batch)]


def cosines(A: Tensor, C: Tensor) -> Tensor:
    return unit(A) @ unit(C).T


def mse(A: Tensor, C: Tensor) -> Tensor:
    return (A - C).square().mean()


def cross_entropy(T: Tensor, S: Tensor) -> Tensor:
    """Compute the cross-entropy of sigmoid(T) against S for each entry, which is softplus(T) - S T."""
    from torch.nn.functional import softplus

    return softplus(T) - S * T


def weigh_similar(values: Tensor, S: Tensor, weight: float) -> Tensor:
    """Multiply by `weight` the values of the pairs that share a label, which S marks."""
    if weight == 1:
        return values
    return values * (1 + (weight - 1) * S)
