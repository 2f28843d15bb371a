"""Generalized Semantic Preserving Hashing (Mandal, Chaudhury and Biswas, IEEE TIP 2019).

Each view has its own rows, labels and codes, so the method needs no pairs. G_t holds the labels of view t's
rows, scaled to length 1. The similarity S = G_1 G_2' is never formed:

    min  |b S - A B'|^2,     entries of A and B in [-1, 1]

The codes are the signs of A and B, and the hash functions are kernel logistic regressions onto them.

Unlike the authors' code, this version keeps S as its two factors, which makes the time linear in the rows. It
also solves the logistic regressions by Newton's method.

After each round, GSPH measures the error between the similarities of the codes and the similarities of the
labels. `tolerance` applies to that error.

The default of `anchors` follows the number of classes, because the authors' 50 anchors can be fewer than the
classes.

An item is described by its similarities to the anchors. An item at the distance d from an anchor has the
similarity exp(-d² / (`width` × m)), where m is the mean squared distance between examples.
"""

import numpy as np
from pydantic import Field

from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions
from hashbench.hashing.method import Method, Model, OneAtATime, SeparateCodes
from hashbench.hashing.numerics.linalg import signs
from hashbench.hashing.numerics.logistic import logistic_hash
from hashbench.hashing.numerics.stopping import has_converged
from hashbench.hashing.numerics.supervision import label_flags, random_signs, similar_share, unit_rows

_MIN_ROUNDS = 5
_ANCHORS_PER_CLASS = 3
_MIN_DEFAULT_ANCHORS = 50
_MAX_DEFAULT_ANCHORS = 500


class GSPH(Method):
    """Generalized Semantic Preserving Hashing.

    GSPH learns each modality's codes from the labels alone, and then trains a nonlinear classifier to predict
    each bit from the features.

    It was published by Mandal, Chaudhury and Biswas in IEEE Transactions on Image Processing in 2019.

    This version follows the authors' released code, apart from some numerical details and one other change.
    Under `database: unified`, a query searches the codes that the training examples were given from their
    labels. The authors' demo instead predicts an example's bits from each of its two modalities, and combines
    the two predictions.
    """

    citation = """@article{mandal2019generalized, author={Devraj Mandal and Kunal N. Chaudhury and Soma
        Biswas}, title={Generalized Semantic Preserving Hashing for Cross-Modal Retrieval}, journal={IEEE
        Transactions on Image Processing}, volume={28}, number={1}, pages={102--112}, year={2019}}"""
    pace = Pace(digits_seconds=0.2, nus_wide_seconds=70)
    factorises_wide_views = False
    supervised = True
    skips_unlabelled = True
    needs_pairs = False
    separate_codes = True
    drops_constant_columns = True
    grid = OneAtATime(
        {
            "anchors": [None, 200, 500],
            "width": [0.06, 0.125, 0.25, 0.5, 1, 2, 4],
            "gamma": [1e-5, 1e-4, 0.001, 0.01, 0.1, 1, 10],
        }
    )

    anchors: int | None = Field(None, ge=2, le=5000)
    """The largest number of examples that serve as anchors for each modality. By default there are three
    anchors for each class, but at least 50 and at most 500. The number of classes is taken to be 1 / p, where
    p is the probability that two examples share a label. The authors use 50 anchors."""
    width: float = Field(1.0, ge=0.01, le=100)
    """How slowly an item's similarity to an anchor falls as the two get farther apart."""
    gamma: float = Field(0.01, gt=0)
    """The ridge penalty of the logistic regressions that predict the bits."""
    rounds: int = Field(99, ge=1)
    """The largest number of training rounds."""
    tolerance: float = Field(1e-6, ge=0)
    """From the fifth round on, training stops once a round lowers the codes' error by no more than this share
    of its value."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        codes, objective = train.shared(factorise_similarity, self.rounds, self.tolerance, bits, seed)
        rng = stream(seed, "anchors")
        anchors = self.anchors or _default_anchors(train)
        steps = [
            logistic_hash(X, B, anchors, self.width, self.gamma, rng)
            for X, B in zip(train.views, codes, strict=True)
        ]
        return Model(SeparateCodes(codes), HashFunctions(steps), objective)

    def working_columns(self, bits: int) -> int:
        return bits + (self.anchors or _MIN_DEFAULT_ANCHORS)


def _default_anchors(train: TrainingSet) -> int:
    # With c equal classes, the share of similar pairs is 1 / c.
    anchors = _ANCHORS_PER_CLASS / train.shared(similar_share)
    return int(np.clip(anchors, _MIN_DEFAULT_ANCHORS, _MAX_DEFAULT_ANCHORS))


def factorise_similarity(
    train: TrainingSet, rounds: int, tolerance: float, bits: int, seed: int
) -> tuple[list[np.ndarray], list[float]]:
    """Return the two views' codes, and the error |S - sign(A) sign(B)' / b| after each round."""
    G1, G2 = (unit_rows(label_flags(train)[rows]) for rows in train.rows)
    rng = stream(seed, "codes")
    A = random_signs(rng, len(G1), bits)
    B = random_signs(rng, len(G2), bits)
    energy = np.vdot(G1.T @ G1, G2.T @ G2)  # |S|^2
    objective: list[float] = []
    for done in range(1, rounds + 1):
        A = projected_step(A, B, G1, G2)
        B = projected_step(B, A, G2, G1)

        # The squared error expands into three terms, none of which needs a matrix of all pairs.
        A_signs = signs(A).astype(np.float64)
        B_signs = signs(B).astype(np.float64)
        cross_term = np.vdot(G1.T @ A_signs, G2.T @ B_signs)
        codes_term = np.vdot(A_signs.T @ A_signs, B_signs.T @ B_signs)
        squared_error = energy - 2 * cross_term / bits + codes_term / bits**2
        objective.append(float(np.sqrt(max(squared_error, 0))))
        if done >= _MIN_ROUNDS and has_converged(objective, tolerance):
            break
    return [A_signs, B_signs], objective


def projected_step(A: np.ndarray, B: np.ndarray, G1: np.ndarray, G2: np.ndarray) -> np.ndarray:
    """Take the gradient step clip(A - (A B'B - b S B) / e), where e is the largest eigenvalue of B'B."""
    BB = B.T @ B
    gradient = A @ BB - G1 @ (A.shape[1] * G2.T @ B)
    e = max(np.linalg.eigvalsh(BB)[-1], 1e-30)
    return np.clip(A - gradient / e, -1, 1)
