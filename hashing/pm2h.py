"""Partial Multi-Modal Hashing (Wang, Si and Shen, IJCAI 2015).

X_t holds the examples that have view t, V_t is their rows of the latent matrix V, and L_t is the Laplacian of
their neighbour graph. The objective is Eq. 7:

    min  sum_t |X_t - V_t B_t|^2 + alpha sum_t tr(V_t' L_t V_t) + lambda (|V|^2 + sum_t |B_t|^2)

V and the bases B_t are improved by turns. V is then rotated toward its signs, and each view's
hash function is a ridge regression onto the rotated V.

    Eqs. 5 and 6         Build the graphs and their Laplacians  `penalty_matrix`
    Eq. 7, Algorithm 1   Minimises the objective by turns       `factorise`
    Eqs. 8 and 9         Update V                               `update_V`
    Eq. 10               Updates each view's basis              `update_B`
    Eqs. 11 to 13        Rotate V toward its signs              `quantising_rotation`, in numerics/rotation.py
    Eq. 14               Fits the hash functions                `view_ridge`, in numerics/regression.py

Each view has a symmetric graph that joins every example to its nearest neighbours. The docstring of the class
`PM2H` gives the weight of an edge. The paper weighs all views alike, as the default `balance` does.

The graphs join partial examples to complete ones, so this version solves for both kinds together, and not in
the paper's separate steps. With more than two views, the sums in the objective run over all of them.

Three shortcuts save time without changing the objective. Their docstrings derive them.

- `rebalance`, in numerics/factorisation.py, moves scale between V and the bases in closed form. That saves
  most of the rounds.
- `error_at_ridge_solution`, in the same file, gets the error from products that Eq. 10 has already computed.
  That saves a matrix as large as the data.
- `RowSpace`, in numerics/row_space.py, handles a view with far more features than rows. The view is
  factorised in the space that its rows span, which saves most of its columns.
"""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, eye_array

from hashbench.core.streams import stream
from hashbench.data.sparse import compact
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Method, Model, OneAtATime, linear_model
from hashbench.hashing.numerics.factorisation import error_at_ridge_solution, rebalance
from hashbench.hashing.numerics.graphs import laplacian
from hashbench.hashing.numerics.linalg import ridge_solver, view_weights
from hashbench.hashing.numerics.quadratic import Quadratic, conjugate_gradients, lbfgs
from hashbench.hashing.numerics.regression import view_ridge
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation
from hashbench.hashing.numerics.row_space import RowSpace
from hashbench.hashing.numerics.stopping import has_converged

_SOLVERS = {"cg": conjugate_gradients, "lbfgs": lbfgs}


class Factorisation(NamedTuple):
    """The parameters that V depends on. Fits that agree on them share one V."""

    alpha: float
    lambda_: float
    balance: float
    neighbours: int
    solver: str = "cg"
    rounds: int = 100
    tolerance: float = 1e-4


class PM2H(Method):
    """Partial Multi-Modal Hashing.

    PM2H places all examples in one shared space, where similar examples lie close together whichever
    modalities they have, and turns their coordinates into bits.

    It was published by Wang, Si and Shen at IJCAI 2015.

    The defaults lie in the range that the paper reports as stable. This version adds to the paper in these
    ways:

    - The paper asks for a "local similarity" between examples, but gives no formula. Here two neighbours at
      the distance d have the similarity exp(-d² / (s × t)). The scale s is the distance from the first
      example to its k-th nearest neighbour, where k is `neighbours`. The scale t is that of the second.
    - The paper updates the coordinates of partial examples and of complete examples in separate steps. This
      version solves for both together.
    """

    citation = """@inproceedings{wang2015partial, author={Qifan Wang and Luo Si and Bin Shen}, title={Learning
        to Hash on Partial Multi-Modal Data}, booktitle={International Joint Conference on Artificial
        Intelligence (IJCAI)}, year={2015}}"""
    pace = Pace(digits_seconds=0.07, nus_wide_seconds=10)
    factorises_wide_views = False
    many_modalities = True
    drops_constant_columns = True
    grid = OneAtATime(
        {
            "alpha": [1, 3, 10, 40, 150, 600],
            "lambda": [0.003, 0.03, 0.1, 0.3, 1],
            "balance": [0.125, 1, 8, 64],
            "gamma": [0.01, 0.1, 3, 30],
        }
    )
    # Both penalties shrink the singular values of the data, which grow with the square root of the rows.
    growth: ClassVar[dict[str, float]] = {"alpha": 0.5, "lambda": 0.5}

    alpha: float = Field(10.0, ge=0, le=1e6)
    """The weight of the term that gives neighbouring examples similar codes."""
    lambda_: float = Field(0.1, ge=1e-9, le=1e6, alias="lambda")
    """The weight of the penalty on the size of the learned matrices. If `lambda` times `alpha` is large,
    fewer dimensions of the shared space are used, and the bits become redundant."""
    gamma: float = Field(0.1, gt=0)
    """The ridge penalty of the regressions that give the hash functions."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much each later modality counts in the objective, as a multiple of the first."""
    neighbours: int = Field(7, ge=1, le=1000)
    """How many nearest neighbours each example has in each modality."""
    rotate: bool = True
    """Whether the shared space is rotated so that little is lost when its coordinates become bits. If not,
    its orientation is random."""
    solver: Literal["cg", "lbfgs"] = "cg"
    """How the coordinates are updated. `cg` uses conjugate gradients. `lbfgs` is the paper's L-BFGS, which
    reaches the same objective more slowly."""
    rounds: int = Field(100, ge=1)
    """The largest number of training rounds."""
    tolerance: float = Field(1e-4, ge=0)
    """Training stops once a round lowers the objective by less than this share of its value."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        # Eqs. 7 to 10
        V, _, objective = train.shared(factorise, self.factorisation(), bits, seed)

        # Theorem 1: the objective does not fix V's orientation, so the orientation starts at random.
        Q = random_rotation(V.shape[1], bits, stream(seed, "rotation"))
        if self.rotate:
            # Eqs. 11 to 13
            Q = quantising_rotation(V, Q)
        VQ = V @ Q

        # Eq. 14
        H = [view_ridge(train, t, VQ[rows], self.gamma) for t, rows in enumerate(train.rows)]
        return linear_model(VQ, H, objective)

    def factorisation(self) -> Factorisation:
        return Factorisation(**{name: getattr(self, name) for name in Factorisation._fields})

    def neighbours_needed(self, partial: bool) -> int:
        return self.neighbours


def factorise(
    train: TrainingSet, settings: Factorisation, bits: int, seed: int
) -> tuple[np.ndarray, list[np.ndarray], list[float]]:
    """Minimise Eq. 7 by turns, as the first loop of the paper's Algorithm 1 does.

    Returns V, the bases, and the objective after each round. Columns of V that shrink to nothing are dropped.
    """
    lam = settings.lambda_
    # X is the views, with any very wide one in fewer columns. The bases B have the same columns as X.
    space = train.shared(RowSpace)
    X = space.views
    # To weigh a view's error is to multiply the view by the weight's square root. In the paper, all are 1.
    scales = [weight**0.5 for weight in view_weights(settings.balance, len(X))]
    energy = sum(scale**2 * view.squared_norms.sum() for scale, view in zip(scales, train.views, strict=True))
    P = penalty_matrix(train, settings)

    # The random bases have the views' own columns, so the first update takes the views as they are.
    V = np.zeros((train.size, bits), np.float32)
    V = update_V(train, train.views, scales, random_bases(train, energy, bits, seed), P, V, settings.solver)
    objective: list[float] = []
    while True:
        B, VX = update_B(train, X, scales, V, lam)
        error = error_at_ridge_solution(energy, B, VX, lam)
        # This step is not in the paper. It leaves every V_t B_t as it is, and saves rounds.
        V, B, penalty = rebalance(V, B, P, lam)
        objective.append(float(error + penalty))
        if V.size == 0 or len(objective) >= settings.rounds or has_converged(objective, settings.tolerance):
            break
        V = update_V(train, X, scales, B, P, V, settings.solver)
    return V, [space.in_features(t, Bt) for t, Bt in enumerate(B)], objective


def penalty_matrix(train: TrainingSet, settings: Factorisation) -> csr_array:
    """Eqs. 5 and 6: build P = alpha L + lambda I, where L is the sum of the views' Laplacians.

    The graph term of Eq. 7 and lambda |V|^2 then add up to tr(V' P V).
    """
    L = train.shared(laplacian, settings.neighbours)
    return compact(settings.alpha * L + settings.lambda_ * eye_array(train.size))


def random_bases(train: TrainingSet, energy: float, bits: int, seed: int) -> list[np.ndarray]:
    """Draw the first bases. Their size follows `energy`, which is sum_t |X_t|^2."""
    rng = stream(seed, "bases")
    row_length = (energy / bits) ** 0.25
    widths = [X.shape[1] for X in train.views]
    return [row_length * rng.standard_normal((bits, width)) / np.sqrt(width) for width in widths]


def update_V(
    train: TrainingSet,
    X: Sequence[View],
    scales: Sequence[float],
    B: Sequence[np.ndarray],
    P: csr_array,
    V: np.ndarray,
    solver: str,
) -> np.ndarray:
    """Eqs. 8 and 9: improve V for fixed bases. The given V is the start, and may be overwritten.

    The paper treats partial examples (Eq. 8) and complete ones (Eq. 9) apart. The Laplacians join the two
    kinds, so here they are one problem. Its gradient is zero where

        P V + sum_t V_t B_t B_t' = sum_t X_t B_t'

    Each view's terms are added to the rows of the examples that have the view.
    """
    BB = [Bt @ Bt.T for Bt in B]
    XB = np.zeros_like(V)
    for t, rows in enumerate(train.rows):
        XB[rows] += X[t] @ (scales[t] * B[t].T)
    solve = _SOLVERS[solver]
    return solve(Quadratic(train, P, BB, XB), V)


def update_B(
    train: TrainingSet, X: Sequence[View], scales: Sequence[float], V: np.ndarray, lam: float
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Eq. 10: for a fixed V, the best bases are B_t = (V_t' V_t + lambda I)^-1 V_t' X_t.

    Returns the bases, and the products V_t' X_t, from which the error follows.
    """
    B = []
    VX = []
    for t, rows in enumerate(train.rows):
        VX.append(scales[t] * (X[t].T @ V[rows]).T)
        solve = ridge_solver(V[rows].T @ V[rows], lam)
        B.append(solve(VX[t]))
    return B, VX
