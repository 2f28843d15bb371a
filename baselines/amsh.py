"""Adaptive Marginalized Semantic Hashing (Luo, Zhang, Li, Jia and Chen, IEEE TMM 2023).

Each view has its own rows, labels Y_t and codes B_t, so the method needs no pairs. G_t is Y_t with rows of
length 1, and margins E_t >= 0 loosen the labels to T_t = Y_t + (2 Y_t - 1) * E_t:

    min  sum_t (|T_t - V_t P_t|^2 + eta |B_t - V_t|^2 + lambda |b G_t G_t' - B_t V_t'|^2)
         + beta |b G_1 G_2' - V_1 V_2'|^2,        V_t' V_t = n_t I, V_t' 1 = 0

The hash functions are kernel ridge regressions onto B_t, with margins too. An item is described by its
similarities to the anchors.

The data can leave some directions of V_t undetermined. Unlike the authors' code, this version makes those
directions orthogonal to the others and to the constant vector, so that the constraints hold exactly. It also
factorises the linear system of each hash function only once, and draws the anchors from the run's seed.

With small classes, the terms of lambda and beta would be too weak to tie the two views' codes together. That
is why `class_size` raises both weights.

An item at the distance d from an anchor has the similarity exp(-d² / (2 × `width` × m)), where m is the mean
squared distance from an example to an anchor. The authors use a `width` of 1.
"""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.method import Method, Model, OneAtATime, SeparateCodes
from hashbench.hashing.numerics.kernels import kernel_views
from hashbench.hashing.numerics.linalg import grams, ridge_solver, signs, spectrum
from hashbench.hashing.numerics.regression import ridge
from hashbench.hashing.numerics.supervision import label_flags, orthogonal_codes, unit_rows

_START_ROWS = 1000


class AMSH(Method):
    """Adaptive Marginalized Semantic Hashing.

    AMSH learns each modality's codes from the labels, with margins that push different classes apart, and
    then learns nonlinear hash functions that predict the codes.

    It was published by Luo et al. in IEEE Transactions on Multimedia in 2023.

    This version follows the authors' released code, apart from some numerical details.
    """

    citation = """@article{luo2023adaptive, author={Kaiyi Luo and Chao Zhang and Huaxiong Li and Xiuyi Jia and
        Chunlin Chen}, title={Adaptive Marginalized Semantic Hashing for Unpaired Cross-Modal Retrieval},
        journal={IEEE Transactions on Multimedia}, year={2023}}"""
    pace = Pace(digits_seconds=0.8, nus_wide_seconds=100)
    supervised = True
    skips_unlabelled = True
    needs_pairs = False
    separate_codes = True
    drops_constant_columns = True
    grid = OneAtATime(
        {
            "width": [0.06, 0.125, 0.25, 0.5, 1, 2, 4],
            "gamma": [1e-5, 1e-4, 0.001, 0.01, 0.1, 1, 10],
            "beta": [1e-4, 0.001, 0.1, 10],
        }
    )
    growth: ClassVar[dict[str, float]] = {"lambda": -1, "beta": -1, "class_size": 1}

    eta: float = Field(1.0, ge=0)
    """AMSH learns a vector of real numbers alongside each binary code. This says how close the code and the
    vector must be."""
    lambda_: float = Field(1e-3, ge=0, alias="lambda")
    """The weight of the term that gives similar codes to items with similar labels, within one modality."""
    beta: float = Field(1e-3, ge=0)
    """The weight of the term that gives similar codes to items with similar labels, across the two
    modalities."""
    class_size: float = Field(200.0, ge=0)
    """The class size below which `lambda` and `beta` are raised. With a mean class size of m, both are
    multiplied by (`class_size` / m)². Write 0 to turn this off, as in the authors' method."""
    gamma: float = Field(0.01, gt=0)
    """The ridge penalty of the regressions that give the hash functions."""
    anchors: int = Field(1500, ge=2, le=10_000)
    """The largest number of examples that serve as anchors for each modality."""
    width: float = Field(1.0, ge=0.01, le=100)
    """How slowly an item's similarity to an anchor falls as the two get farther apart."""
    rounds: int = Field(15, ge=1)
    """The number of rounds that learn the codes, and also the number that then learn the hash functions."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        kernels, features = train.shared(kernel_views, (self.anchors, self.anchors), self.width, seed)
        boost = max(1, self.class_size / _mean_class_size(train)) ** 2
        lam = boost * self.lambda_
        beta = boost * self.beta
        codes = features.shared(learn_codes, self.eta, lam, beta, self.rounds, bits, seed)

        KK = features.shared(grams)
        steps: list[Any] = []
        for t, K in enumerate(features.views):
            W = regression_with_margins(K, KK[t], codes[t], self.gamma, self.rounds)
            steps.append([kernels[t], Linear(W)])
        return Model(SeparateCodes(codes), HashFunctions(steps))

    def working_columns(self, bits: int) -> int:
        return 2 * bits + self.anchors // 4


def _mean_class_size(train: TrainingSet) -> float:
    """Compute the mean row sum of G G'. If each example has one label, a row's sum is its class's size."""
    totals = unit_rows(label_flags(train)).sum(axis=0)
    return max(1.0, float(totals @ totals) / train.size)


def learn_codes(
    features: TrainingSet, eta: float, lam: float, beta: float, rounds: int, bits: int, seed: int
) -> list[np.ndarray]:
    """Minimise the objective by turns over P, V, B and the margins. Returns each view's codes B_t."""
    rng = stream(seed, "codes")
    Y = [label_flags(features)[rows] for rows in features.rows]
    G = [unit_rows(Yt) for Yt in Y]
    R = [2 * Yt - 1 for Yt in Y]
    V = [_principal_start(K, bits, rng) for K in features.views]
    B = [signs(Vt).astype(np.float64) for Vt in V]
    T = list(Y)
    for _ in range(rounds):
        P = [ridge(V[t], T[t], 0) for t in (0, 1)]
        for t in 0, 1:
            other = 1 - t
            similar = G[t] @ (bits * (lam * G[t].T @ B[t] + beta * G[other].T @ V[other]))
            V[t] = orthogonal_codes(T[t] @ P[t].T + eta * B[t] + similar, 1e-4, rng)
        for t in 0, 1:
            B[t] = signs(eta * V[t] + G[t] @ (lam * bits * G[t].T @ V[t])).astype(np.float64)
            T[t] = Y[t] + R[t] * np.maximum(0, R[t] * (V[t] @ P[t] - Y[t]))
    return B


def _principal_start(K: View, bits: int, rng: np.random.Generator) -> np.ndarray:
    """Project K on the leading principal axes of a sample. Past the sample's rank, the columns are random."""
    sample = np.asarray(K[np.sort(rng.permutation(len(K))[:_START_ROWS])], np.float64)
    sample -= sample.mean(axis=0)
    values, vectors = spectrum(sample @ sample.T)
    axes = sample.T @ (vectors / np.sqrt(values))[:, :bits]
    V = K @ axes
    return np.hstack([V, rng.standard_normal((len(K), bits - V.shape[1]))])


def regression_with_margins(K: View, KK: np.ndarray, B: np.ndarray, gamma: float, rounds: int) -> np.ndarray:
    """Fit W by turns with its margins M: W = ridge(K, B * (1 + M)), and M = max(0, B * (K W) - 1).

    The Gram matrix KK = K' K is factorised only once.
    """
    solve = ridge_solver(KK, gamma)
    W = solve(K.T @ B)
    for _ in range(rounds - 1):
        W = solve(K.T @ (B * np.maximum(1, B * (K @ W))))
    return W
