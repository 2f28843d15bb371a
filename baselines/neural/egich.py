"""External Guidance Incomplete Cross-modal Hashing (Chen et al., IEEE TIP 2026).

A learned centre for each label stands in for a missing view. For a batch of view t, with outputs h, let C be
what the other view's last layer gives for the rows' centres. O is the other view's output where a row has
it, and otherwise C. With D the Dice similarity of the labels, and soft(A, A2) the cross-entropy of
sigmoid(cos(A, A2) / 0.29) against D:

    L = KL(softmax(2 cos(h, C)) || softmax(2 cos(h, h))) + alpha soft(h, h) + beta soft(h, O) + mse(h, B)

The default of alpha is the value that a comment in the released code gives for MIRFLICKR.

The centres start at random here. The released code starts them from word embeddings, and the networks that
pick those embeddings are untrained.

The features are rescaled so that, on average, an image's vector has a Euclidean length of 45, and a text's
has a length of 2.2.

If no example has both views, the two networks share their last layer, since nothing else would tie their
codes together.

A network's second hidden layer is half as wide as its first. The networks' learning rate falls linearly to
about a 32nd of `step`.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.baselines.neural.modules import (
    AUTHORS_LENGTHS,
    Adam,
    Examples,
    as_steps,
    chain,
    cosines,
    cross_entropy,
    layer,
    mse,
    sampled_batches,
    weigh_similar,
)
from hashbench.baselines.neural.training import NeuralMethod, Tensor, unit
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.functions import HashFunctions, Step
from hashbench.hashing.layers import UnitRows
from hashbench.hashing.method import Model
from hashbench.hashing.numerics.supervision import SimilarWeight, similar_pairs_weight

_DEVIATION = 0.01
_VECTORS_PER_LABEL = 5
_CENTRES_STEP = 1e-3
_LAST_STEP_SHARE = 10**-1.5


class EGICH(NeuralMethod):
    """External Guidance Incomplete Cross-modal Hashing.

    EGICH trains a network for each modality, and learns a vector for each label that takes the place of a
    missing modality during training.

    It was published by Chen et al. in IEEE Transactions on Image Processing in 2026.

    The defaults are the authors' settings for MIRFLICKR. This version follows the authors' released code,
    except in these ways:

    - The features are rescaled as for CICH.
    - The labels' vectors start at random. The released code starts them from word embeddings.
    - The examples that have only one modality may be too few to fill a batch. This version trains on them as
      one smaller batch, whereas the released code never trains on them.
    - If no example has both modalities, the two networks share their last layer.
    """

    citation = """@article{egich2026, author={Jiali Chen and Ruitao Pu and Dezhong Peng and Xiaomin Song and
        Yingke Chen and Yuan Sun}, title={External Guidance Incomplete Cross-modal Hashing}, journal={IEEE
        Transactions on Image Processing}, year={2026}}"""
    supervised = True
    skips_unlabelled = True
    needs_pairs = False
    grid: ClassVar[dict[str, list[Any]]] = {
        "alpha": [2, 7.5, 15, 30],
        "beta": [5, 20],
        "step": [10**-3.5, 1e-3],
    }

    width: int = Field(1024, ge=2, le=32_768)
    """The width of the first hidden layer."""
    alpha: float = Field(15.0, ge=0)
    """The weight of the term that gives similar codes to items with similar labels, within one modality."""
    beta: float = Field(5.0, ge=0)
    """The weight of the term that gives similar codes to items with similar labels, across the two
    modalities."""
    similar_weight: SimilarWeight = None
    step: float = Field(1e-3, gt=0)
    """The networks' learning rate at the start."""
    batch: int = Field(64, ge=1)
    """The number of examples in a batch."""
    epochs: int = Field(150, ge=1)
    """The number of epochs."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        import torch

        rng = stream(seed, "networks")
        device = self.device
        w = self.width
        data = Examples(train, AUTHORS_LENGTHS, device)
        # The authors train in evaluation mode: no dropout, and a normalisation that only scales and shifts.
        networks = [
            chain(
                layer(X.shape[1], w, "norm", "relu", deviation=_DEVIATION),
                layer(w, w // 2, "norm", "relu", deviation=_DEVIATION),
                layer(w // 2, bits, "tanh", deviation=_DEVIATION),
                device=device,
            ).eval()
            for X in train.views
        ]
        if not len(data.complete):  # Nothing else would tie the two views' codes together.
            networks[1][-1] = networks[0][-1]
        weight = self.similar_weight or similar_pairs_weight(train)
        centres = Centres(data.Y.shape[1], w // 2, device)
        adams = [Adam(network.parameters(), self.step) for network in networks]
        H = [torch.randn(train.size, bits).to(device) for _ in networks]

        def stand_in(t: int, rows: np.ndarray) -> Tensor:
            return unit(networks[t][-1](centres.of(data.Y[rows])))

        for step in np.linspace(self.step, self.step * _LAST_STEP_SHARE, self.epochs):
            B = (H[0] + H[1]).sign()
            for t in 1, 0:
                adams[t].set_step(step)
                for is_complete, rows in self._batches(data, t, rng):
                    h = unit(networks[t](data.view(t, rows)))
                    C = stand_in(1 - t, rows)
                    if is_complete:
                        with torch.no_grad():
                            other = unit(networks[1 - t](data.view(1 - t, rows)))
                    else:
                        other = C
                    loss = self.loss(h, C, other, data.Y[rows], weight) + mse(h, B[rows])
                    adams[t].descend(loss, centres.adam)
                    H[t][rows] = h.detach()
                    if not is_complete:
                        H[1 - t][rows] = stand_in(1 - t, rows).detach()
        steps: list[list[Step]] = [
            [*as_steps(network, gain), UnitRows()] for network, gain in zip(networks, data.gains, strict=True)
        ]
        return Model((H[0] + H[1]).cpu().numpy(), HashFunctions(steps))

    def _batches(self, data: Examples, t: int, rng: np.random.Generator) -> list[tuple[bool, np.ndarray]]:
        """Draw one epoch of view t. Each batch comes with whether its rows are complete."""
        partial = sampled_batches(data.only[t], self.batch, rng)
        complete = sampled_batches(data.complete, self.batch, rng)
        # The partial rows drop a last batch that is not full, unless it is their only batch.
        full_batches = len(data.only[t]) // self.batch
        partial = partial[: max(1, full_batches)]
        return [(True, rows) for rows in complete] + [(False, rows) for rows in partial]

    def loss(self, h: Tensor, C: Tensor, other: Tensor, Y: Tensor, weight: float) -> Tensor:
        """Compute the first three terms of L. `weight` is the weight of a similar pair."""
        counts = Y.sum(dim=1)
        D = 2 * Y @ Y.T / (counts[:, None] + counts).clamp(min=1)

        def soft(cosine: Tensor) -> Tensor:
            return weigh_similar(cross_entropy(cosine / 0.29, D), D, weight).mean()

        within = cosines(h, h)
        log_p = (within / 0.5).log_softmax(dim=1)
        log_q = (cosines(h, C) / 0.5).log_softmax(dim=1)
        divergence = (log_q.exp() * (log_q - log_p)).sum(dim=1).mean()
        across = cosines(h, other)
        return divergence + self.alpha * soft(within) + self.beta * soft(across)

    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        return [[width, self.width, self.width // 2, bits] for width in widths]


class Centres:
    """A label's centre is a gated mean of a few vectors.

    The vectors start at random here. The authors start them from word embeddings.
    """

    def __init__(self, labels: int, size: int, device: str):
        import torch

        vectors = unit(torch.randn(labels * _VECTORS_PER_LABEL, size))
        self.vectors = vectors.reshape(labels, _VECTORS_PER_LABEL, size).to(device).requires_grad_()
        self.gates = torch.zeros(labels, _VECTORS_PER_LABEL, 1, device=device, requires_grad=True)
        self.adam = Adam([self.vectors, self.gates], _CENTRES_STEP)

    def of(self, Y: Tensor) -> Tensor:
        """For each row of labels, compute the mean of its labels' centres."""
        shares = Y / Y.sum(dim=1, keepdim=True).clamp(min=1)
        centres = (self.gates.softmax(dim=1) * self.vectors).sum(dim=1)
        return shares @ centres
