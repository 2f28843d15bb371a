"""Semantic Topic Multimodal Hashing (Wang, Gao, Wang and He, IJCAI 2015).

H is 0/1 with half of each row set, C holds one text topic for each bit, and V is a real image factor:

    min  lambda sum_i |x_1i - v_i U| + (1 - lambda) sum_ij H_ij |x_2i - c_j|^2 + mu |H - V R|^2
         + gamma (|U|^2 + |C|^2 + |R|^2 + |V|^2)

The steps are those of the authors' code. There, C is the least-squares fit of X_2 by H C and not the
topics' means, so the objective need not fall.

Two numerical details differ. The authors solve a linear system for each row of V, and here one generalised
eigendecomposition solves them all. An image's weight is inversely proportional to its error, so that error is
never taken to be smaller than the round-off of single precision.

The codes can change much in the last round, so R is fitted once more, to the final codes.

V reduces each image to as many numbers as there are bits, and the image's code is predicted from those
numbers. With 8 bits, that is too few to tell 100 classes apart.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.errors import InputError
from hashbench.core.saveable import saveable
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.method import Model, OneAtATime
from hashbench.hashing.numerics.linalg import ridge_solver
from hashbench.hashing.numerics.regression import ridge

_MIN_CHANGE = 0.01
"""The rounds end once the objective moves by less than this amount."""


@saveable("upper half")
@dataclass(frozen=True)
class UpperHalf:
    """A step that shifts each row so that its larger half, rounded up, is above 0."""

    def __call__(self, Z: np.ndarray) -> np.ndarray:
        unset = Z.shape[1] // 2
        middle = np.partition(Z, [unset - 1, unset], axis=1)[:, unset - 1 : unset + 1]
        return Z - middle.mean(axis=1, keepdims=True)


class STMH(FilledMethod):
    """Semantic Topic Multimodal Hashing.

    STMH finds as many topics in the texts as there are bits. A text's code marks the topics that are nearest
    to it, and a linear function learns to predict that code from the image.

    It was published by Wang, Gao, Wang and He at IJCAI 2015.

    Apart from numerical details, this version differs from the authors' released code in these ways:

    - The features get hashbench's usual centring and scaling. The authors' demo does neither.
    - The images' hash function is fitted once more, to the final codes.

    STMH is weak by its nature. By default, its codes come from the texts alone, which are the second
    modality.
    """

    citation = """@inproceedings{wang2015semantic, author={Di Wang and Xinbo Gao and Xiumei Wang and Lihuo
        He}, title={Semantic Topic Multimodal Hashing for Cross-Media Retrieval}, booktitle={International
        Joint Conference on Artificial Intelligence (IJCAI)}, year={2015}}"""
    pace = Pace(digits_seconds=0.03, nus_wide_seconds=10)
    factorises_wide_views = False
    drops_constant_columns = True
    tunes_at_full_size = True
    grid = OneAtATime(
        {
            "gamma": [1e-8, 1e-6, 1e-4, 0.01, 1, 10],
            "mu": [1e-8, 1e-6, 1e-4, 0.001, 0.01, 0.1, 1, 10],
            "lambda": [0.01, 0.1, 0.5, 0.9],
        }
    )

    lambda_: float = Field(0.5, gt=0, lt=1, alias="lambda")
    """How much the images count in the objective. The texts have the weight 1 - `lambda`."""
    mu: float = Field(1e-6, gt=0)
    """How closely the images must predict the codes. With a tiny value, the codes follow the texts alone."""
    gamma: float = Field(1e-6, gt=0)
    """The weight of the penalty on the size of the learned matrices."""
    rounds: int = Field(5, ge=1)
    """The largest number of training rounds."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        X1, X2 = train.views
        lam = self.lambda_
        mu = self.mu
        gamma = self.gamma
        upper_half = UpperHalf()

        rng = stream(seed, "codes")
        V = rng.standard_normal((train.size, bits))
        H = (upper_half(rng.random((train.size, bits))) > 0).astype(float)
        # The image term sums unsquared errors. It is minimised as a sum of squares, with row weights w.
        w = np.ones((train.size, 1))
        objective: list[float] = []
        for _ in range(self.rounds):
            U = ridge(V, X1, gamma / lam, row_weights=w)
            C = ridge(H, X2, gamma / lam)
            R = ridge(V, H, gamma / mu)

            XU = X1 @ U.T
            UU = U @ U.T
            V = image_factor(lam * w * XU + mu * H @ R.T, lam * w, UU, mu * R @ R.T + gamma * np.eye(bits))

            # Each text sets the bits of the nearer half of the topics, as adjusted by the image's prediction.
            to_topics = X2.squared_norms[:, None] - 2 * (X2 @ C.T) + (C**2).sum(axis=1)
            H = (upper_half(2 * mu * V @ R - (1 - lam) * to_topics) > 0).astype(float)

            squared_errors = np.maximum(X1.squared_norms + (V * (V @ UU - 2 * XU)).sum(axis=1), 0)
            # The errors are differences of single-precision products, so smaller ones are round-off.
            round_off = 1e-6 * X1.squared_norms.mean()
            w = lam / (2 * np.sqrt(squared_errors + round_off + 1e-30))[:, None]

            norms = sum(np.vdot(M, M) for M in (U, C, R, V))
            view_terms = lam * np.sqrt(squared_errors).sum() + (1 - lam) * np.vdot(H, to_topics)
            objective.append(float(view_terms + mu * ((H - V @ R) ** 2).sum() + gamma * norms))
            if len(objective) > 1 and abs(objective[-2] - objective[-1]) < _MIN_CHANGE:
                break

        # The last R predicts the codes before the last round. The codes can still move, so R is fitted again.
        to_factor = ridge_solver(UU, gamma / lam)(U).T
        R = ridge((X1 @ to_factor).astype(np.float64), H, gamma / mu)
        images = Linear(to_factor @ R)
        nearness_to_topics = Linear(2 * C.T, (C**2).sum(axis=1))
        return Model(H, HashFunctions([[images, upper_half], [nearness_to_topics, upper_half]]), objective)

    def check_bits(self, bits: int) -> None:
        if bits < 2:
            raise InputError("STMH sets half of each code's bits, so it needs at least 2 bits. Raise `bits`.")


def image_factor(targets: np.ndarray, weights: np.ndarray, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Multiply each row of the targets by (weight A + B)^-1, with that row's weight.

    The generalised eigenvectors of A and B diagonalise all these matrices at once.
    """
    values, basis = scipy.linalg.eigh(A, B)
    return (targets @ basis / (weights * np.maximum(values, 0) + 1)) @ basis.T
