"""Fusion Similarity Hashing (Liu, Ji, Wu, Huang and Zhang, CVPR 2017).

A_t relates each example to some anchors through both views' neighbourhoods. With codes B of the examples
and C of the anchors:

    max  tr(B' A C) - lambda sum_t |B - X_t W_t|^2,     A = eta A_1 + (1 - eta) A_2

`balance` multiplies the second view's term in the sum over t. The authors weigh both views alike, as the
default does.

The regressions that give W_t differ from the released code in two ways. They leave out any direction in which
a view does not vary. Each round also updates them from the bits that changed, and does not fit them afresh.

The default `ridge` grows with the number of features for each example. Without such a penalty, a regression
with about as many features as examples fits any codes and predicts nothing.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.streams import stream
from hashbench.data.preprocessing import Preprocessing
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Model, OneAtATime, linear_model
from hashbench.hashing.numerics.kernels import anchors_at, squared_distances
from hashbench.hashing.numerics.linalg import inner, signs, view_weights
from hashbench.hashing.numerics.regression import projector


class FSH(FilledMethod):
    """Fusion Similarity Hashing.

    FSH finds each example's neighbours in both modalities, and counts two examples as similar if their
    neighbours are alike. It then learns codes that are close for similar examples.

    It was published by Liu et al. at CVPR 2017.

    FSH always uses its authors' preprocessing, which scales each row of features to length 1 and then centres
    the rows.

    This version follows the first author's released code, apart from some numerical details. It also stops
    training early, as `tolerance` sets, whereas the authors run every round.
    """

    citation = """@inproceedings{liu2017fusion, author={Hong Liu and Rongrong Ji and Yongjian Wu and Feiyue
        Huang and Baochang Zhang}, title={Cross-Modality Binary Code Learning via Fusion Similarity Hashing},
        booktitle={IEEE Conference on Computer Vision and Pattern Recognition (CVPR)}, year={2017}}"""
    pace = Pace(digits_seconds=0.05, nus_wide_seconds=20)
    drops_constant_columns = True
    tunes_at_full_size = True
    # A tolerance of 0 is not tried. It would make every later try twice as slow.
    grid = OneAtATime(
        {
            "tolerance": [0.001, 0.01, 0.05],
            "ridge": [None, 0.01, 0.1, 1, 10, 100],
            "balance": [0.125, 1, 8],
            "lambda": [30, 300, 3000, 30_000],
            "anchors": [20, 50, 200],
        }
    )

    lambda_: float = Field(300.0, ge=0, alias="lambda")
    """How closely the hash functions must reproduce the codes."""
    anchors: int = Field(50, ge=2, le=5000)
    """How many random examples serve as anchors."""
    neighbours: int = Field(10, ge=1)
    """How many of its nearest anchors make up an example's neighbourhood."""
    ridge: float | None = Field(None, ge=0)
    """The ridge penalty on the hash functions, as a multiple of the mean variance of a modality's features.
    The default depends on r, the number of features divided by the number of distinct training examples. It
    is 0 if r is at most 0.1, and otherwise 3 × (r - 0.1). The authors use 0."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much the second modality's hash function counts in the objective, as a multiple of the first's."""
    rounds: int = Field(100, ge=1)
    """The largest number of training rounds."""
    tolerance: float = Field(1e-3, ge=0, lt=1)
    """Training stops once a round changes no more than this share of the bits."""

    def adapt_preprocessing(self, asked: Preprocessing) -> Preprocessing:
        """Scale the rows to length 1 and then centre them, as the authors do."""
        return replace(super().adapt_preprocessing(asked), normalize="l2", scale=False)

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        X = train.views
        rng = stream(seed, "anchors")
        anchor_rows = np.sort(rng.permutation(train.size)[: self.anchors])
        A = train.shared(_fusion_similarities, tuple(anchor_rows), min(self.neighbours, len(anchor_rows)))
        project = [projector(train, t, relative=self.ridge) for t in (0, 1)]
        weights = [2 * self.lambda_ * weight for weight in view_weights(self.balance, 2)]

        def pull_of_the_features(W: list[np.ndarray]) -> np.ndarray:
            """Compute 2 lambda sum_t X_t W_t, with each view's weight."""
            return X[0] @ (weights[0] * W[0]) + X[1] @ (weights[1] * W[1])

        # Random hash functions start the first round.
        W = [rng.standard_normal((Xt.shape[1], bits)) for Xt in X]
        pull = pull_of_the_features(W)
        C = X[1][anchor_rows] @ W[1]
        eta = 0.5
        # From here on, W holds the regressions onto the codes B. Both start at zero.
        B = np.zeros((train.size, bits), np.float32)
        W = [np.zeros_like(Wt) for Wt in W]
        for _ in range(self.rounds):
            previous_B = B
            previous_C = C
            B = signs(A[0] @ (eta * C) + A[1] @ ((1 - eta) * C) + pull)
            AB = [At.T @ B for At in A]
            C = signs(eta * AB[0] + (1 - eta) * AB[1])

            # W_t is linear in B, and few entries of B change in a round. So only the change is regressed.
            change = B - previous_B
            for t in 0, 1:
                W[t] += project[t](change)
            if max(np.mean(previous_B != B), np.mean(previous_C != C)) <= self.tolerance:
                break

            pull = pull_of_the_features(W)
            losses = [len(anchor_rows) - inner(product, C) for product in AB]
            eta = float(np.clip(losses[0] / (sum(losses) or 1), 0, 1)) ** 2
        return linear_model(B, W)


def _fusion_similarities(train: TrainingSet, anchors: tuple[int, ...], k: int) -> list[np.ndarray]:
    """Compute A_1 and A_2, each examples x anchors.

    An entry of A_1 is the mean similarity, in view 1, between the example's k nearest anchors in view 1 and
    the anchor's k nearest anchors in view 2. A_2 swaps the views.
    """
    anchor_rows = np.array(anchors)
    N1, J1 = _neighbourhoods(train.views[0], anchor_rows, k)
    N2, J2 = _neighbourhoods(train.views[1], anchor_rows, k)
    A1 = N1 @ (J1 @ N2[anchor_rows].T / k**2)
    A2 = N2 @ (J2 @ N1[anchor_rows].T / k**2)
    return [A1, A2]


def _neighbourhoods(X: View, anchor_rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return N, which marks each example's k nearest anchors, and the anchors' similarities J."""
    distances = squared_distances(X, anchors_at(X, anchor_rows))
    distances[anchor_rows, np.arange(len(anchor_rows))] = 0
    N = np.zeros(distances.shape, np.float32)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    np.put_along_axis(N, nearest, 1, axis=1)
    J = np.exp(-np.sqrt(distances[anchor_rows]) / 2)
    return N, J
