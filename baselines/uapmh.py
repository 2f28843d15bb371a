"""Unsupervised Adaptive Partial Multi-View Hashing (Zheng et al., IEEE TMM 2021).

K_t holds the Gaussian similarities of view t's rows to some complete examples. H has a latent row for each
example, and H_t is its rows that have view t:

    min  sum_t mu_t |K_t - H_t U_t|^2 + theta |B - H W|^2 + lambda (|U_1|^2 + |U_2|^2 + |W|^2)

Each view's weight mu_t follows from its error. A new item's row of H and its code are solved for by turns,
with the weights mu_t that training learned. If the item lacks a view, that view's term is left out of the sum
over t.

For each bit, training finds the share of the examples that have the bit's commoner value. It stops early when
the mean of those shares passes 95%.

The authors give H 8 columns, which cannot tell a hundred classes apart. The default of `latent` therefore
follows the data.

An item at the distance d from an anchor has the similarity exp(-d² / (2 × `width` × m)), where m is the mean
squared distance between examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from hashbench.core.saveable import saveable
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks
from hashbench.hashing.costs import Pace
from hashbench.hashing.fusion import fused_model
from hashbench.hashing.method import Method, Model, OneAtATime
from hashbench.hashing.numerics.kernels import GaussianKernel, anchors_at
from hashbench.hashing.numerics.linalg import signs
from hashbench.hashing.numerics.supervision import random_signs

_MIN_ROUNDS = 4
_HASHING_ROUNDS = 4
_TOLERANCE = 1e-3
_MIN_DEFAULT_LATENT = 8
_MAX_BIT_IMBALANCE = 0.9
"""The rounds end once the bits' means are this far from 0 on average: a bit is then 95% one value."""


class UAPMH(Method):
    """Unsupervised Adaptive Partial Multi-View Hashing.

    UAPMH combines whichever modalities an item has into one short vector, and turns that vector into bits.

    It was published by Zheng et al. in IEEE Transactions on Multimedia in 2021.

    This version follows the authors' released code, except in these ways:

    - UAPMH describes each item by its similarities to some sampled examples, which are called anchors. A
      similarity falls as the distance grows. Here it falls more slowly if the training examples lie far
      apart, whereas the authors' demo uses a fixed rate.
    - Training stops early if the examples' codes become nearly the same as each other. The released code can
      go on until all items have one code.
    - A new item's code is found by improving a first guess, which is all zeros here and random in the
      released code.
    - In a new item's code, each modality has the weight that training learned for it.
    - This version can hash a new item that has only one modality, whereas the authors' demo needs both.

    UAPMH is weak by its nature. Once modalities are missing, each bit drifts towards one value for all
    examples, as it does in the authors' code.
    """

    citation = """@article{zheng2021adaptive, author={Chaoqun Zheng and Lei Zhu and Zhiyong Cheng and
        Jingjing Li and An-An Liu}, title={Adaptive Partial Multi-View Hashing for Efficient Social Image
        Retrieval}, journal={IEEE Transactions on Multimedia}, year={2021}}"""
    pace = Pace(digits_seconds=0.3, nus_wide_seconds=30)
    factorises_wide_views = False
    learns_codes = False
    drops_constant_columns = True
    grid = OneAtATime(
        {"width": [0.1, 0.25, 0.5, 1, 2], "latent": [4, None, 16, 32, 64], "theta": [1e-7, 1e-5, 0.001, 0.1]}
    )

    latent: int | None = Field(None, ge=1, le=1024)
    """The length of the vector that combines an item's modalities. The authors use 8. By default, hashbench
    counts how many principal components hold 80% of the variance of each modality's similarities to the
    anchors. It takes the smaller count, but no more than the number of bits and no less than 8."""
    anchors: int = Field(500, ge=2, le=5000)
    """The largest number of complete examples that serve as anchors."""
    width: float = Field(1.0, ge=0.01, le=100)
    """How slowly an item's similarity to an anchor falls as the two get farther apart."""
    theta: float = Field(1e-5, gt=0)
    """How closely a linear map of the combined vectors must reproduce the codes."""
    lambda_: float = Field(1e-3, gt=0, alias="lambda")
    """The weight of the penalty on the size of the learned matrices."""
    rounds: int = Field(99, ge=1)
    """The largest number of training rounds."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        kernels, K = train.shared(_similarities, self.anchors, self.width, seed)
        paired = [train.within(t, train.complete) for t in range(2)]
        latent = self.latent or _default_latent(K, bits)
        rng = stream(seed, "codes")
        B = random_signs(rng, train.size, bits)
        H = rng.standard_normal((train.size, latent))

        def fit_bases(H: np.ndarray, B: np.ndarray, mu: list[float]) -> "LatentCodes":
            """Solve for U_1, U_2 and W. Only the complete examples shape U_1 and U_2."""
            U = [_ridge(H[train.complete], K[t][paired[t]], self.lambda_ / mu[t]) for t in range(2)]
            W = _ridge(H, B, self.lambda_ / self.theta)
            return LatentCodes(kernels, U, mu, W, self.theta)

        mu = [0.5, 0.5]
        fitted = fit_bases(H, B, mu)
        objective: list[float] = []
        for done in range(1, self.rounds + 1):
            for rows, views in train.groups:
                H[rows] = fitted.latent({t: K[t][train.within(t, rows)] for t in views}, B[rows])
            fitted = fit_bases(H, B, mu)
            B = signs(H @ fitted.W)
            errors = [_error(K[t], H[train.rows[t]], fitted.U[t]) for t in range(2)]
            mu = [1 / (2 * max(error, 1e-6)) for error in errors]
            fitted = replace(fitted, mu=mu)

            norms = sum(np.vdot(M, M) for M in (*fitted.U, fitted.W))
            quantisation = np.square(B - H @ fitted.W).sum()
            objective.append(sum(errors) / 2 + self.theta * quantisation + self.lambda_ * norms)
            # H holds a nearly constant direction, so further rounds can take every bit to one value.
            if np.abs(B.mean(axis=0)).mean() > _MAX_BIT_IMBALANCE:
                break
            if done >= _MIN_ROUNDS and objective[-2] - objective[-1] < _TOLERANCE:
                break
        return fused_model(train, fitted, objective)

    def working_columns(self, bits: int) -> int:
        return bits + self.anchors // 4


@saveable("latent codes")
@dataclass(frozen=True)
class LatentCodes:
    """The hash function. It solves by turns for new items' latent rows and their codes, which start at 0."""

    kernels: Sequence[GaussianKernel]
    U: Sequence[np.ndarray]
    mu: Sequence[float]
    W: np.ndarray
    theta: float

    def __call__(self, views: dict[int, View]) -> np.ndarray:
        K = {t: self.kernels[t](X) for t, X in views.items()}
        items = len(next(iter(K.values())))
        values = np.zeros((items, self.W.shape[1]))
        for _ in range(_HASHING_ROUNDS):
            values = self.latent(K, np.sign(values)) @ self.W
        return values

    def latent(self, K: dict[int, np.ndarray], B: np.ndarray) -> np.ndarray:
        """Solve for some items' rows of H, given their similarities K by view, and their codes B."""
        targets = self.theta * B @ self.W.T + sum(self.mu[t] * _times(K[t], self.U[t].T) for t in K)
        system = self.theta * self.W @ self.W.T + sum(self.mu[t] * self.U[t] @ self.U[t].T for t in K)
        return np.asarray(targets @ np.linalg.pinv(system, 1e-12, hermitian=True))


def _similarities(
    train: TrainingSet, count: int, width: float, seed: int
) -> tuple[list[GaussianKernel], list[np.ndarray]]:
    """Return each view's kernel and its similarities K_t. Both views have the same examples as anchors."""
    pairs = train.complete.stop - train.complete.start
    chosen = stream(seed, "anchors").permutation(pairs)[:count]
    kernels = []
    for t, X in enumerate(train.views):
        mean = X.T @ np.full((len(X), 1), 1 / len(X), np.float32)
        mean_squared_distance = 2 * float(X.squared_norms.mean() - np.vdot(mean, mean))
        anchors = anchors_at(X, train.within(t, train.complete).start + chosen)
        scale = 2 * width * mean_squared_distance if mean_squared_distance > 0 else 1.0
        kernels.append(GaussianKernel(anchors, scale, np.zeros(len(chosen), np.float32)))
    return kernels, [kernel(X) for kernel, X in zip(kernels, train.views, strict=True)]


def _default_latent(K: list[np.ndarray], bits: int) -> int:
    simpler_view = min(_main_directions(Kt) for Kt in K)
    return max(_MIN_DEFAULT_LATENT, min(bits, simpler_view))


def _main_directions(K: np.ndarray) -> int:
    """Count the principal directions that hold 80% of the variance of a sample of K's rows."""
    sample = K[:: 1 + len(K) // 1000]
    variances = np.linalg.svd(sample - sample.mean(axis=0), compute_uv=False) ** 2
    return int(np.searchsorted(np.cumsum(variances), 0.8 * variances.sum())) + 1


def _ridge(A: np.ndarray, T: np.ndarray, weight: float) -> np.ndarray:
    products = sum(A[rows].T @ T[rows] for rows in blocks(len(A)))
    return np.linalg.solve(A.T @ A + weight * np.eye(A.shape[1]), products)


def _times(K: np.ndarray, M: np.ndarray) -> np.ndarray:
    """Compute K M in double precision, a block at a time, so that K is never copied whole."""
    return np.vstack([K[rows] @ M for rows in blocks(len(K))])


def _error(K: np.ndarray, H: np.ndarray, U: np.ndarray) -> float:
    """Compute |K - H U|, a block at a time."""
    squared = sum(np.square(K[rows] - H[rows] @ U).sum() for rows in blocks(len(K)))
    return float(np.sqrt(squared))
