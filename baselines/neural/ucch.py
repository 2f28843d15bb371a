"""Unsupervised Contrastive Cross-Modal Hashing (Hu et al., IEEE TPAMI 2023), on given features.

Two networks give outputs u_i and v_i of length 1, and a memory keeps a running mean z_i of their sum.

    L = beta (contrastive term) + (1 - beta) (ranking term)

The contrastive term draws u_i and v_i toward the key sign(z_i), and away from random other keys. The
ranking term asks each u_i . v_i to top its row and its column of the batch by a margin.

The key sign(z_i) is example i's stored code. Each time the example is used for training, z_i becomes a
weighted mean of its old value and the networks' new outputs. The old value has the weight `momentum`, and the
new outputs have the weight 1 - `momentum`.

The contrastive term divides its similarities by the temperature `tau`. It pushes hardest against the nearest
of the other keys, and a lower temperature makes it concentrate more on those keys.

Suppose that an image is more similar to its own text than to another text, by more than `margin`. The ranking
term then subtracts `shift` from the image's similarity to the other text, so that this pair counts less. The
same holds for a text and another example's image.

The image network has two hidden layers, and the text network has one. A small data set gets a smaller batch
by default, because it would otherwise get too few training steps.

An output that is all zeros stays zero when it is normalised. In the released code it becomes NaN.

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
    tensor,
    unit,
)
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.method import Model

_DECAY_AT = (31, 61, 91, 121)
"""The step size falls to a tenth at each of these epochs."""
_SCORE_ALL_UP_TO = 20_000
"""Up to this many rows, scoring every key and picking from the scores is quicker than gathering keys."""


class UCCH(NeuralMethod, FilledMethod):
    """Unsupervised Contrastive Cross-Modal Hashing.

    UCCH trains a network for each modality, so that an example's image and text get codes that are close to
    each other and far from those of other examples.

    It was published by Hu et al. in IEEE Transactions on Pattern Analysis and Machine Intelligence in 2023.

    UCCH has two losses. The contrastive loss compares an example with the codes that are stored for the
    training examples. The ranking loss compares the examples of a batch with each other.

    The defaults are the authors' settings for MIRFLICKR features. This version follows the authors' released
    code, apart from a numerical detail and one other change. It keeps the networks of the last epoch. The
    released code keeps the epoch with the best retrieval score, and needs labels to compute that score.
    """

    citation = """@article{hu2023unsupervised, author={Peng Hu and Hongyuan Zhu and Jie Lin and Dezhong Peng
        and Yin-Ping Zhao and Xi Peng}, title={Unsupervised Contrastive Cross-Modal Hashing}, journal={IEEE
        Transactions on Pattern Analysis and Machine Intelligence}, volume={45}, number={3},
        pages={3877--3889}, year={2023}}"""
    grid: ClassVar[dict[str, list[Any]]] = {
        "beta": [0.7, 0.9],
        "tau": [0.3, 0.9],
        "step": [1e-4, 1e-3],
        "balance": [1, 8],
    }

    width: int = Field(8192, ge=1, le=32_768)
    """The width of the hidden layers."""
    beta: float = Field(0.7, ge=0, le=1)
    """The weight of the contrastive loss. The ranking loss has the weight 1 - `beta`."""
    tau: float = Field(0.9, gt=0)
    """The temperature of the contrastive loss. The lower it is, the more that loss concentrates on the stored
    codes that are nearest to an example."""
    margin: float = Field(0.2, ge=0)
    """The ranking loss asks an image and its own text to be more similar than other pairs by this margin."""
    shift: float = Field(0.1, ge=0)
    """A wrong pair of an image and a text may already be less similar than the right pair by over `margin`.
    The ranking loss then subtracts this number from the wrong pair's similarity, so that it counts less."""
    momentum: float = Field(0.4, ge=0, lt=1)
    """How slowly the stored codes change during training."""
    negatives: int = Field(4096, ge=1, le=65_536)
    """How many random stored codes each example is compared with."""
    batch: int | None = Field(None, ge=2)
    """The number of examples in a batch. By default it is a sixth of the training examples, but at most the
    authors' 256."""
    step: float = Field(1e-4, gt=0)
    """The learning rate of the Adam optimiser."""
    epochs: int = Field(20, ge=1)
    """The number of epochs."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much the second modality counts, as a multiple of the first, when both are hashed into one code."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        import torch

        rng = stream(seed, "networks")
        device = self.device
        images, texts = (row_reader(X, device) for X in train.views)
        image_sizes, text_sizes = self.networks([X.shape[1] for X in train.views], bits)
        f = Network(image_sizes, device, rng)
        g = Network(text_sizes, device, rng)
        parameters = f.parameters + g.parameters
        optimiser = torch.optim.Adam(parameters, self.step, weight_decay=1e-6)
        random_keys = np.sign(rng.standard_normal((train.size, bits), np.float32) - 0.5)
        memory = unit(tensor(random_keys, device))

        batch = self.batch or int(np.clip(train.size // 6, 2, 256))
        objective = []
        for epoch in range(self.epochs):
            decays = sum(epoch >= start for start in _DECAY_AT)
            optimiser.param_groups[0]["lr"] = self.step * 0.1**decays
            losses = []
            for rows in batches(train.size, batch, rng):
                u = unit(f(images(rows)).tanh())
                v = unit(g(texts(rows)).tanh())
                own = tensor(rows, device)
                both = unit(u + v).detach()
                outputs = torch.stack([u, v], dim=1)
                # `positive` says, for each example, which of the scored keys is its own.
                if epoch == 0:  # The memory is still random, so the batch's own codes are the keys.
                    scores = torch.einsum("iob,kb->iok", outputs, both.sign())
                    positive = torch.arange(len(rows), device=device)
                else:
                    negatives = rng.integers(train.size, size=(len(rows), self.negatives))
                    scores = key_scores(outputs, memory, tensor(np.column_stack([rows, negatives]), device))
                    positive = torch.zeros_like(own)
                logits = scores / (self.tau * bits**0.5)
                contrastive = sum(torch.nn.functional.cross_entropy(logits[:, o], positive) for o in (0, 1))
                ranking = self._ranking(u @ v.T) + self._ranking(v @ u.T)
                loss = self.beta * contrastive + (1 - self.beta) * ranking

                optimiser.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(parameters, 1.0)
                optimiser.step()
                kept = self.momentum if epoch else 0
                memory[own] = unit(kept * memory[own] + (1 - kept) * both)
                losses.append(loss.item())
            objective.append(float(np.mean(losses)))
        return tanh_model(train, [f, g], 1.0, self.balance, objective)

    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        return [[widths[0], self.width, self.width, bits], [widths[1], self.width, bits]]

    def partners(self, rows: int) -> int:
        return self.negatives

    def _ranking(self, A: Tensor) -> Tensor:
        """Compute mean_i (mu - A_ii + log sum_j exp(A'_ij)).

        mu is the `margin`. A' is A, less the `shift` at the pairs that already keep the margin.
        """
        own = A.diagonal()[:, None]
        keeps_margin = own - self.margin > A
        shifted = A - self.shift * keeps_margin
        return (self.margin - own[:, 0] + shifted.logsumexp(dim=1)).mean()


def key_scores(outputs: Tensor, memory: Tensor, keys: Tensor) -> Tensor:
    """Multiply each example's two outputs by its `keys`, rows of the memory. Gives examples x 2 x keys."""
    if len(memory) <= _SCORE_ALL_UP_TO:
        all_scores = outputs @ memory.sign().T
        return all_scores.gather(2, keys[:, None].expand(-1, 2, -1))
    return outputs @ memory[keys].sign_().transpose(1, 2)
