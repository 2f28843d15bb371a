"""Joint and Individual Matrix Factorization Hashing (Wang, Wang, He, Gao and Tian, Pattern Recognition 2020).

A shared factor V has a quarter of the bits, and each view's own factor V_t has the rest:

    min  sum_t lambda_t (|X_t - V U_t|^2 + |X_t - V_t P_t|^2) + beta |V_2 - V_1 R|^2 + gamma (all eight norms)

with lambda_1 = lambda and lambda_2 = 1 - lambda. The code is [V, V_2], so the order of the views matters.

As in the authors' code, the test that stops the training uses the objective with its norms not squared.

The default `ridge` grows with the number of features for each example. Without such a penalty, a regression
with about as many features as examples fits any codes and predicts nothing.
"""

import numpy as np
from pydantic import Field

from hashbench.baselines.filling import FilledMethod
from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.method import Model, OneAtATime
from hashbench.hashing.numerics.linalg import times_inverse
from hashbench.hashing.numerics.regression import projector, ridge


class JIMFH(FilledMethod):
    """Joint and Individual Matrix Factorization Hashing.

    JIMFH learns one short vector from both modalities of an example, and another from each modality alone.
    The shared vector gives a quarter of the bits, and the second modality's vector gives the rest.

    It was published by Wang et al. in Pattern Recognition in 2020.

    The number of bits must be a multiple of 4. This version follows the authors' released code, except that
    queries are centred in the same way as the training examples.
    """

    citation = """@article{wang2020joint, author={Di Wang and Quan Wang and Lihuo He and Xinbo Gao and Yumin
        Tian}, title={Joint and Individual Matrix Factorization Hashing for Large-Scale Cross-Modal
        Retrieval}, journal={Pattern Recognition}, volume={107}, pages={107479}, year={2020}}"""
    pace = Pace(digits_seconds=0.14, nus_wide_seconds=70)
    drops_constant_columns = True
    tunes_at_full_size = True
    grid = OneAtATime(
        {
            "gamma": [1e-6, 1e-4, 0.01, 0.1, 1, 10, 100],
            "lambda": [0.01, 0.1, 0.5, 0.9, 0.99, 0.999],
            "beta": [1e-5, 0.001, 0.1, 1, 100],
        }
    )

    lambda_: float = Field(0.5, gt=0, lt=1, alias="lambda")
    """The weight of the error in rebuilding the first modality. The second has the weight 1 - `lambda`."""
    beta: float = Field(1e-3, gt=0)
    """How closely the first modality's own vector must predict the second modality's own vector."""
    gamma: float = Field(1e-4, gt=0)
    """The weight of the penalty on the size of the learned matrices. It is also the ridge penalty on the hash
    functions."""
    ridge: float | None = Field(None, ge=0)
    """A further ridge penalty on the hash functions, as a multiple of the mean variance of a modality's
    features. The default depends on r, the number of features divided by the number of distinct training
    examples. It is 0 if r is at most 0.1, and otherwise 3 × (r - 0.1). The authors use 0."""
    rounds: int = Field(100, ge=1)
    """The largest number of training rounds."""
    tolerance: float = Field(1e-3, ge=0)
    """Training stops once a round changes the objective by less than this amount."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        X = train.views
        beta = self.beta
        gamma = self.gamma
        weights = [self.lambda_, 1 - self.lambda_]

        rng = stream(seed, "codes")
        shared_bits = bits // 4
        V = rng.random((train.size, shared_bits))
        V1 = rng.random((train.size, bits - shared_bits))
        V2 = rng.random((train.size, bits - shared_bits))
        objective: list[float] = []
        for _ in range(self.rounds):
            # For fixed factors, R and the bases are ridge regressions.
            R = ridge(V1, V2, gamma / beta)
            U = [ridge(V, X[t], gamma / weights[t]) for t in (0, 1)]
            P = [ridge(V1, X[0], gamma / weights[0]), ridge(V2, X[1], gamma / weights[1])]
            XU = [X[t] @ U[t].T for t in (0, 1)]
            XP = [X[t] @ P[t].T for t in (0, 1)]
            UU = [U[t] @ U[t].T for t in (0, 1)]
            PP = [P[t] @ P[t].T for t in (0, 1)]

            # For fixed bases, each factor has a closed form.
            gram = weights[0] * UU[0] + weights[1] * UU[1]
            V = times_inverse(weights[0] * XU[0] + weights[1] * XU[1], gram, gamma)
            gram = weights[0] * PP[0] + beta * R @ R.T
            V1 = times_inverse(weights[0] * XP[0] + V2 @ (beta * R.T), gram, gamma)
            V1R = V1 @ R
            V2 = times_inverse(weights[1] * XP[1] + beta * V1R, weights[1] * PP[1], beta + gamma)

            norms = sum(np.linalg.norm(M) for M in (V, V1, V2, R, *U, *P))
            value = beta * np.linalg.norm(V2 - V1R) + gamma * norms
            for t, Vt in enumerate((V1, V2)):
                energy = X[t].squared_norms.sum()
                value += weights[t] * (_error(energy, V, XU[t], UU[t]) + _error(energy, Vt, XP[t], PP[t]))
            objective.append(float(value))
            if len(objective) > 1 and abs(objective[-2] - objective[-1]) < self.tolerance:
                break

        Z = np.hstack([V, V2])
        mean = Z.mean(axis=0)
        steps = []
        for t in 0, 1:
            regress = projector(train, t, gamma, self.ridge)
            steps.append([Linear(regress(Z), mean)])
        return Model(Z - mean, HashFunctions(steps), objective)

    def check_bits(self, bits: int) -> None:
        if bits % 4:
            raise InputError(
                "JIMFH shares a quarter of its bits between the modalities, so the code length must be a "
                f"multiple of 4, and {bits} is not. Change `bits`."
            )


def _error(energy: float, V: np.ndarray, XU: np.ndarray, UU: np.ndarray) -> float:
    """Compute |X - V U| from `energy` = |X|^2, X U' and U U'."""
    squared = energy - 2 * np.einsum("ij,ij", V, XU) + np.vdot(V.T @ V, UU)
    return float(np.sqrt(max(squared, 0)))
