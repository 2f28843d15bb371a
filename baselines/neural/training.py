"""What the neural methods share: their device, their networks and their batches.

A seed gives the same start and batches on every device. Every method keeps the networks of its last epoch.
"""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.core.devices import has_device
from hashbench.core.errors import InputError
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks
from hashbench.hashing.costs import Cost, Shape
from hashbench.hashing.functions import HashFunctions, Linear, Step
from hashbench.hashing.layers import Relu, Scale, Tanh, UnitRows
from hashbench.hashing.method import Method, Model
from hashbench.hashing.numerics.linalg import view_weights

Tensor = Any
_MAX_DENSE_ENTRIES = 50_000_000
"""A view with more entries than this is made dense batch by batch, and not all at once."""

# The estimates of time and memory assume these figures.
_STEP_SECONDS = 6e-4
_OPERATIONS_PER_SECOND = 7e10
_PYTORCH_BYTES = 3e8


class NeuralMethod(Method):
    """A method that trains networks with PyTorch. `passes` is how often an epoch goes over the rows."""

    passes: ClassVar[int] = 1
    factorises_wide_views = False
    drops_constant_columns = True

    epochs: int
    batch: int | None
    device: str = Field("cpu", pattern=r"^(cpu|mps|cuda(:\d+)?)$")
    """Where the networks are trained. It is `cpu`, `cuda` for any NVIDIA GPU, `cuda:N` for GPU number N, or
    `mps` for an Apple GPU."""

    def check_installed(self) -> None:
        if not find_spec("torch"):
            raise InputError(
                "this method needs PyTorch, which is not installed. Install the extra hashbench[torch]. In a "
                "clone of hashbench, run:\n  pip install '.[torch]'"
            )

    @abstractmethod
    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        """List the layer sizes of each network, given the views' numbers of features."""

    def cost(self, shape: Shape, bits: int) -> Cost:
        weights = 0
        for sizes in self.networks(shape.widths, bits):
            weights += sum(inputs * outputs for inputs, outputs in pairwise(sizes))
        batch = self.batch or 256
        comparisons = self.partners(shape.rows) * (bits + 100)
        operations = 6 * batch * (weights + comparisons) + 400 * weights
        step_seconds = _STEP_SECONDS + operations / _OPERATIONS_PER_SECOND
        steps = self.passes * self.epochs * max(shape.rows / batch, 1)
        return Cost(2 + steps * step_seconds, super().cost(shape, bits).bytes + _PYTORCH_BYTES + 24 * weights)

    def partners(self, rows: int) -> int:
        """Say how many other examples each example is compared with in a step."""
        return 0

    def fit_partial(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """The same seed gives the same networks, and the caller's PyTorch is left as it was."""
        import torch

        was_deterministic = torch.are_deterministic_algorithms_enabled()
        gpus = []
        if self.device.startswith("cuda"):
            # Without this setting, cuBLAS is not repeatable.
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            slot = os.environ.get("HASHBENCH_SLOT")
            if self.device == "cuda" and slot:
                torch.cuda.set_device(int(slot) % torch.cuda.device_count())
            gpus = list(range(torch.cuda.device_count()))
        torch.use_deterministic_algorithms(was_deterministic or bool(gpus))
        try:
            with torch.random.fork_rng(gpus):
                torch.manual_seed(seed)
                return super().fit_partial(train, bits, seed)
        finally:
            torch.use_deterministic_algorithms(was_deterministic)

    def gpu(self) -> str:
        return "" if self.device == "cpu" else self.device

    @classmethod
    def gpu_count(cls) -> int:
        import torch

        return int(torch.cuda.device_count())

    def trained_with(self) -> str:
        import torch

        name = torch.cuda.get_device_name(self.device) if self.device.startswith("cuda") else self.device
        return f"torch {torch.__version__} on {name}"

    def check_machine(self) -> None:
        if not has_device(self.device):
            raise InputError(
                f"PyTorch finds no GPU '{self.device}' on this machine. Set `device: cpu`, or use a machine "
                "with a GPU and a build of PyTorch for it."
            )


class Network:
    """Affine layers with ReLU between them."""

    def __init__(
        self, sizes: Sequence[int], device: str, rng: np.random.Generator, deviation: float | None = None
    ):
        """Weights and biases are uniform within 1 / sqrt(inputs) or, given a `deviation`, normal."""
        import torch

        def start(inputs: int, *shape: int) -> Tensor:
            if deviation is None:
                values = (2 * rng.random(shape, np.float32) - 1) / np.float32(inputs**0.5)
            else:
                values = rng.standard_normal(shape, np.float32) * np.float32(deviation)
            return torch.from_numpy(values).to(device).requires_grad_()

        self.layers = []
        for inputs, outputs in pairwise(sizes):
            W = start(inputs, inputs, outputs)
            bias = start(inputs, outputs)
            self.layers.append((W, bias))
        self.parameters = [tensor for layer in self.layers for tensor in layer]

    def __call__(self, x: Tensor) -> Tensor:
        for place, (W, bias) in enumerate(self.layers):
            if place > 0:
                x = x.relu()
            x = bias.addmm(x, W)
        return x

    def steps(self) -> list[Step]:
        """Return the same function as steps that can be saved."""
        steps: list[Step] = []
        for W, bias in self.layers:
            steps += [Linear(W.detach().cpu().numpy(), -bias.detach().cpu().numpy()), Relu()]
        return steps[:-1]


def tensor(array: np.ndarray, device: str) -> Tensor:
    import torch

    return torch.from_numpy(array).to(device)


def row_reader(X: View, device: str) -> Callable[[np.ndarray], Tensor]:
    """Return a function that takes row numbers, and gives those rows of X, dense and on the device."""
    if X.shape[0] * X.shape[1] > _MAX_DENSE_ENTRIES:
        return lambda rows: tensor(np.asarray(X[rows]), device)
    whole = tensor(np.asarray(X), device)
    return lambda rows: whole[tensor(rows, device)]


def batches(size: int, batch: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield one shuffled epoch, without its incomplete batch. A set smaller than a batch is one batch."""
    batch = min(batch, size)
    used = size // batch * batch
    yield from rng.permutation(size)[:used].reshape(-1, batch)


def unit(rows: Tensor) -> Tensor:
    return rows / rows.norm(dim=1, keepdim=True).clamp_min(1e-12)


def tanh_model(
    train: TrainingSet, networks: Sequence[Network], sharpness: float, balance: float, objective: list[float]
) -> Model:
    """Build the model with outputs unit(tanh(sharpness x)). The unified code is their weighted sum's sign."""
    steps: list[list[Step]] = []
    for network, weight in zip(networks, view_weights(balance, 2), strict=True):
        steps.append([*network.steps(), Scale(sharpness), Tanh(), UnitRows(), Scale(weight)])
    encode = HashFunctions(steps)
    images, texts = train.views
    codes = [encode(images[rows], 0) + encode(texts[rows], 1) for rows in blocks(train.size, 1024)]
    return Model(np.vstack(codes), encode, objective)
