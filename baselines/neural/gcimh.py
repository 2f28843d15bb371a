"""Graph Convolutional Incomplete Multi-modal Hashing (Shen et al., ACM MM 2023).

Two teachers guide a plain network of the joined views, whose first layer gives F and whose last gives H.
A label network gives codes U. A graph autoencoder mixes rows with similar labels, and gives features Z.
With T = 18 A C' / b, and pair(A, C) the mean of softplus(T_ij) - S_ij T_ij:

    labels:       pair(U, U) + beta quant(U)
    autoencoder:  lambda mse(R_1, gamma X_1) + cross-entropy(R_2, X_2),   over the views that are observed
    hash:         a mse(F, Z) + alpha pair(H, U) + beta quant(H)

Rows with equal labels have equal U, so sums over all rows go over the distinct labels, weighted by their
shares. The steps are those of the authors' code, and the defaults are theirs for MIRFLICKR.
"""

from collections.abc import Sequence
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
    layer,
    mse,
    surprise,
    weighed,
)
from hashbench.baselines.neural.training import NeuralMethod, Tensor, tensor
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks
from hashbench.hashing.functions import Linear, Step
from hashbench.hashing.fusion import Constant, SummedViews, fused_model
from hashbench.hashing.method import Model
from hashbench.hashing.numerics.supervision import SimilarWeight, similar_pairs_weight

_SHARPNESS, _BETA, _EPOCHS_A_ROUND, _LAST_STEP = 18, 1e-7, 5, 1e-3


class GCIMH(NeuralMethod):
    """Neural and supervised. One hash function of both views, with a missing one at its mean."""

    citation = """@inproceedings{shen2023graph, author={Xiaobo Shen and Yinfan Chen and Shirui Pan and Weiwei
        Liu and Yuhui Zheng}, title={Graph Convolutional Incomplete Multi-modal Hashing}, booktitle={ACM
        International Conference on Multimedia}, pages={7029--7037}, year={2023}}"""
    supervised = True
    needs_pairs = False
    learns_codes = False
    most_rows = 25_000
    grid: ClassVar[dict[str, list[Any]]] = {"gamma": [0.5, 2, 5, 10], "lambda": [10, 50], "a": [0.3, 0.6]}

    width: int = Field(8192, ge=4, le=32_768)
    """The widest hidden layer. The others are three quarters or a half of it."""
    gamma: float = Field(10.0, gt=0)
    """The length of the first view's rows. The second has that too, unless it is 0/1 tags."""
    lambda_: float = Field(10.0, ge=0, alias="lambda")
    """The weight of the first view in the autoencoder's loss."""
    a: float = Field(0.3, ge=0)
    """How closely the hash network must follow the autoencoder."""
    alpha: float = Field(14.0, ge=0)
    """How closely it must follow the label network."""
    trust: float = Field(0.8, ge=0, le=1)
    """c: the weight of a complete neighbour in the graph. A partial one has 1 - c."""
    keep_complete: float = Field(0.4, ge=0, le=1)
    """p_c: the share of itself that a complete row keeps in the graph."""
    keep_partial: float = Field(0.02, ge=0, le=1)
    """p_p: the same for a partial row."""
    similar_weight: SimilarWeight = None
    step: float = Field(0.1, gt=0)
    """Adam's step size in the first round. It falls linearly to 0.001."""
    batch: int = Field(500, ge=2)
    """The examples in a batch."""
    label_steps: int = Field(100, ge=1)
    """The steps of the label network in a round."""
    epochs: int = Field(50, ge=_EPOCHS_A_ROUND, multiple_of=_EPOCHS_A_ROUND)
    """Of the autoencoder, and of the hash network: five in each round. The last one's network is kept."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        import torch

        rng, w, device = stream(seed, "networks"), self.width, self.device
        weight = self.similar_weight or similar_pairs_weight(train)
        data, first = Joined(train, self.gamma, device), train.views[0].shape[1]
        labels, coder = LabelNetwork(data.Y, w // 2, bits, weight), Autoencoder(len(data.mean), w, device)
        body = layer(len(data.mean), w, "norm", "relu")
        head = chain(layer(w, w // 2, "norm", "relu"), layer(w // 2, bits, "norm", "tanh"))
        network, emphasis = chain(body, head, device=device), tensor(data.emphasis, device)

        def batches() -> Any:
            """A last batch of one row is left out, since it cannot be normalised."""
            for _ in range(_EPOCHS_A_ROUND):
                order = rng.permutation(train.size)
                for rows in (
                    order[start : start + self.batch] for start in range(0, train.size - 1, self.batch)
                ):
                    z, shown = data.joined(rows)
                    yield rows, z, shown, self.graph(data.Y[rows], shown.all(dim=1))

        for step in np.linspace(self.step, _LAST_STEP, self.epochs // _EPOCHS_A_ROUND).tolist():
            U = labels.train(self.label_steps, step)
            adam = Adam(coder.layers.parameters(), step)
            for _, z, shown, P in batches():
                R = coder.decode(coder.encode(emphasis * z, P), P)
                images = (shown[:, :1] * (R[:, :first] - z[:, :first])).square().mean()
                texts = (shown[:, 1:] * surprise(R[:, first:], z[:, first:])).mean()
                adam.descend(self.lambda_ * images + texts)
            adam = Adam(network.parameters(), step)
            for rows, z, _, P in batches():
                with torch.no_grad():
                    Z = coder.encode(emphasis * z, P)
                H = head(F := body(emphasis * z))
                S = (data.Y[rows] @ labels.distinct.T).clamp(max=1)
                pairs = (weighed(surprise(_SHARPNESS / bits * H @ U.T, S), S, weight) @ labels.shares).mean()
                adam.descend(self.a * mse(F, Z) + self.alpha * pairs + _BETA * _quantisation(H).mean())
        return fused_model(train, data.by_views(as_steps(network)))

    def graph(self, Y: Tensor, complete: Tensor) -> Tensor:
        """P, which mixes each row of a batch with those that share its labels."""
        W = (Y @ Y.T * (complete * self.trust + ~complete * (1 - self.trust))).fill_diagonal_(0)
        sums = W.sum(dim=1)
        W = W / (sums[:, None] + 1e-6 * len(Y)) + (sums < 0.5).float().diag()
        kept = complete * self.keep_complete + ~complete * self.keep_partial
        return (1 - kept[:, None]) * W + kept.diag()

    def networks(self, widths: Sequence[int], bits: int) -> list[list[int]]:
        w, most = self.width, 3 * self.width // 4
        return [
            [sum(widths), most, most, w, most, most, sum(widths)],
            [sum(widths), w, w // 2, bits],
            [w // 2, w // 2],
        ]

    def partners(self, rows: int) -> int:
        return rows


class Joined(Examples):
    """The joined views z: the first at the length gamma, and the second with its columns from 0 to 1.

    The networks take z times `emphasis`. That leaves tags as the authors have them, and brings any other
    second view to the length gamma, since it would otherwise be too short to be heard.
    """

    def __init__(self, train: TrainingSet, gamma: float, device: str):
        super().__init__(train, [gamma, 1], device)
        self.observed, self.first = train.observed, train.views[0].shape[1]
        low, high = _column_range(train.views[1])
        self.gains[1], spans = 1.0, np.where(high > low, high - low, 1)
        self.factor = np.r_[np.ones(self.first), 1 / spans].astype(np.float32)
        self.shift = np.r_[np.zeros(self.first), -low / spans].astype(np.float32)
        means = [
            gain * (X.T @ np.full((len(X), 1), 1 / len(X), np.float32))[:, 0]
            for gain, X in zip(self.gains, train.views, strict=True)
        ]
        self.mean = np.concatenate(means).astype(np.float32)
        sample = (np.asarray(train.views[1][:1000]) - low) / spans
        weight = (
            1.0 if are_tags(train.views[1]) else gamma / (float(np.linalg.norm(sample.std(axis=0))) or gamma)
        )
        self.emphasis = np.r_[np.ones(self.first), np.full(len(low), weight)].astype(np.float32)

    def joined(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        """z, with a missing view at its mean, and which views each row shows."""
        z, shown = tensor(self.mean, self.device).repeat(len(rows), 1), self.observed[rows]
        for t, columns in enumerate([slice(self.first), slice(self.first, None)]):
            z[tensor(shown[:, t], self.device), columns] = self.view(t, rows[shown[:, t]])
        return z * tensor(self.factor, self.device) + tensor(self.shift, self.device), tensor(
            shown, self.device
        )

    def by_views(self, steps: list[Step]) -> SummedViews:
        """A network of z, whose first layer is affine and so a sum over the views."""
        affine, *rest = steps
        assert isinstance(affine, Linear) and affine.offset is not None
        parts = np.split((self.emphasis * self.factor)[:, None] * affine.W, [self.first])
        offsets = affine.offset - (self.emphasis * self.shift) @ affine.W, np.zeros_like(affine.offset)
        own = [[Linear(gain * W, offset)] for gain, W, offset in zip(self.gains, parts, offsets, strict=True)]
        means = zip(np.split(self.mean, [self.first]), parts, offsets, strict=True)
        return SummedViews(own, [[Constant(mean @ W - offset)] for mean, W, offset in means], rest)


class LabelNetwork:
    """It works on the `distinct` rows of labels, each of which stands for a share of all rows."""

    def __init__(self, Y: Tensor, width: int, bits: int, weight: float = 1):
        self.weight = weight
        distinct, counts = np.unique(Y.cpu().numpy(), axis=0, return_counts=True)
        self.distinct, self.shares = (
            tensor(distinct, Y.device),
            tensor((counts / len(Y)).astype(np.float32), Y.device),
        )
        sizes = (Y.shape[1], width), (width, width), (width, bits)
        self.layers = chain(*(layer(*size, "norm") for size in sizes), device=Y.device)

    def codes(self) -> Tensor:
        def dense(place: int, x: Tensor) -> Tensor:
            affine, norm = self.layers[place]
            x = affine(x)
            x = x - self.shares @ x
            return x * (norm.weight * (self.shares @ x.square() + norm.eps).rsqrt()) + norm.bias

        r = dense(0, self.distinct).relu()
        return dense(2, (r + dense(1, r)).relu()).tanh()

    def loss(self, U: Tensor) -> Tensor:
        """It has the gradient of pair(U, U) + beta quant(U), and keeps no matrix of all pairs."""
        fixed, scale = U.detach(), _SHARPNESS / U.shape[1]
        pull = fixed.new_empty(fixed.shape)
        for rows in blocks(len(U), 256):
            S = (self.distinct[rows] @ self.distinct.T).clamp_(max=1)
            errors = weighed((scale * fixed[rows] @ fixed.T).sigmoid_().sub_(S), S, self.weight)
            pull[rows] = errors @ (self.shares[:, None] * fixed)
        return self.shares @ (scale * (pull * U).sum(dim=1) + _BETA * _quantisation(U).mean(dim=1))

    def train(self, steps: int, step: float) -> Tensor:
        """Gives the codes from before the last step."""
        adam = Adam(self.layers.parameters(), step)
        for _ in range(steps):
            adam.descend(self.loss(U := self.codes()))
        return U.detach()


class Autoencoder:
    """Each layer is affine, is mixed by the graph P, and is then normalised."""

    def __init__(self, features: int, width: int, device: str):
        most = 3 * width // 4
        sizes = (features, most), (most, most), (most, width), (width, most), (most, most), (most, features)
        self.layers: Module = chain(*(layer(*size, "norm") for size in sizes), device=device)

    def encode(self, z: Tensor, P: Tensor) -> Tensor:
        return self._three_layers(self.layers[:3], z, P).relu()

    def decode(self, Z: Tensor, P: Tensor) -> Tensor:
        """Both views, side by side. The second is before its sigmoid."""
        return self._three_layers(self.layers[3:], Z, P)

    @staticmethod
    def _three_layers(layers: Module, x: Tensor, P: Tensor) -> Tensor:
        def graph(place: int, x: Tensor) -> Tensor:
            affine, norm = layers[place]
            return norm(P @ affine(x))

        r = graph(0, x).relu()
        return graph(2, (r + graph(1, r)).relu())


def _quantisation(A: Tensor) -> Tensor:
    return -((1 + A.abs()) / 2).log()


def _column_range(X: View) -> tuple[np.ndarray, np.ndarray]:
    ranges = [
        (part.min(axis=0), part.max(axis=0))
        for part in (np.asarray(X[rows]) for rows in blocks(len(X), 1024))
    ]
    return np.min(ranges, axis=(0, 1)), np.max(ranges, axis=(0, 1))
