"""Partial Multi-Modal Hashing (Wang, Si and Shen, IJCAI 2015).

With X_t the examples that have view t, V_t their rows of V and L_t their graph Laplacian (Eq. 7):

    min  sum_t |X_t - V_t B_t|^2 + alpha sum_t tr(V_t' L_t V_t) + lambda (|V|^2 + sum_t |B_t|^2)

V and the bases B_t are improved by turns. V is then rotated toward its signs, and each view's
hash function is a ridge regression onto the rotated V. The sums run over any number of views.
"""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, eye_array

from hashbench.core.streams import stream
from hashbench.data.sparse import compact, product
from hashbench.data.training import TrainingSet
from hashbench.hashing.costs import Pace
from hashbench.hashing.method import Method, Model, linear_model
from hashbench.hashing.numerics.graphs import laplacian
from hashbench.hashing.numerics.linalg import ridge_solver, spectrum, view_weights
from hashbench.hashing.numerics.quadratic import Quadratic, conjugate_gradients, lbfgs
from hashbench.hashing.numerics.regression import view_ridge
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation
from hashbench.hashing.numerics.row_space import RowSpace
from hashbench.hashing.numerics.stopping import settled

_SOLVERS = {"cg": conjugate_gradients, "lbfgs": lbfgs}
_COLLAPSED = 1e-6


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
    """A shared latent space, smoothed over each view's neighbour graph and rotated.

    Example:
        hasher = fit(PM2H(alpha=10), [images, texts], bits=32)
    """

    citation = """@inproceedings{wang2015partial, author={Qifan Wang and Luo Si and Bin Shen}, title={Learning
        to Hash on Partial Multi-Modal Data}, booktitle={International Joint Conference on Artificial
        Intelligence (IJCAI)}, year={2015}}"""
    pace = Pace(digits_seconds=0.07, nus_wide_seconds=10)
    factorises_wide_views = False
    many_modalities = True
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {
        "alpha": [10, 40],
        "lambda": [0.03, 0.3],
        "balance": [1, 8],
        "gamma": [0.1, 3],
    }
    growth: ClassVar[dict[str, float]] = {"alpha": 0.5, "lambda": 0.5}

    alpha: float = Field(10.0, ge=0, le=1e6)
    """The weight of the graph term, which gives neighbours similar codes."""
    lambda_: float = Field(0.1, ge=1e-9, le=1e6, alias="lambda")
    """The weight of the norms. A large product with alpha lowers the codes' rank."""
    gamma: float = Field(0.1, gt=0)
    """The ridge of the hash functions."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """The weight of each later modality over that of the first. The paper has 1."""
    neighbours: int = Field(7, ge=1, le=1000)
    """How many nearest neighbours the graphs join an example to."""
    rotate: bool = True
    """Whether V is rotated toward its signs. If not, its orientation is random."""
    solver: Literal["cg", "lbfgs"] = "cg"
    """Conjugate gradients, or the paper's L-BFGS, which reaches the same objective more slowly."""
    rounds: int = Field(100, ge=1)
    """The most rounds."""
    tolerance: float = Field(1e-4, ge=0)
    """Stop once a round lowers the objective by less than this share."""

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        # Eqs. 7 to 10
        V, _, objective = train.shared(factorise, self.factorisation(), bits, seed)

        # Theorem 1: the objective does not fix V's orientation, so before Eqs. 11-13 it is arbitrary.
        Q = random_rotation(V.shape[1], bits, stream(seed, "rotation"))
        VQ = V @ (quantising_rotation(V, Q) if self.rotate else Q)

        # Eq. 14
        H = [view_ridge(train, t, VQ[rows], self.gamma) for t, rows in enumerate(train.rows)]
        return linear_model(VQ, H, objective)

    def factorisation(self) -> Factorisation:
        return Factorisation(*(getattr(self, name) for name in Factorisation._fields))

    def neighbours_needed(self, partial: bool) -> int:
        return self.neighbours


def factorise(
    train: TrainingSet, settings: Factorisation, bits: int, seed: int
) -> tuple[np.ndarray, list[np.ndarray], list[float]]:
    """V, the bases, and the objective after each round. Columns of V that shrink to nothing are dropped."""
    lam, space = settings.lambda_, train.shared(RowSpace)
    scales = [weight**0.5 for weight in view_weights(settings.balance, len(train.views))]
    views = list(zip(scales, train.views, train.rows, strict=True))
    energy = sum(scale**2 * X.squared_norms.sum() for scale, X, _ in views)
    # Eq. 6 and |V|^2 together are tr(V' P V).
    P = compact(settings.alpha * train.shared(laplacian, settings.neighbours) + lam * eye_array(train.size))

    rng = stream(seed, "bases")
    spread = (energy / bits) ** 0.25
    B = [spread * rng.standard_normal((bits, X.shape[1])) / np.sqrt(X.shape[1]) for X in train.views]
    V = np.zeros((train.size, bits), np.float32)
    objective: list[float] = []
    for _ in range(settings.rounds):
        # Eqs. 8 and 9, solved as one problem because the Laplacians join complete and partial examples.
        C = np.zeros_like(V)
        for (scale, X, rows), Bt in zip(views, B, strict=True):
            C[rows] += X @ (scale * Bt.T)
        V = _SOLVERS[settings.solver](Quadratic(train, P, [Bt @ Bt.T for Bt in B], C), V)

        # Eq. 10. At its solution, view t's error and lambda |B_t|^2 sum to |X_t|^2 - tr(B_t' V_t' X_t).
        # So B_t lies in the span of X_t's rows, and from here on a wide view is held in that space.
        views = list(zip(scales, space.views, train.rows, strict=True))
        VX = [scale * (X.T @ V[rows]).T for scale, X, rows in views]
        B = [ridge_solver(V[rows].T @ V[rows], lam)(M) for rows, M in zip(train.rows, VX, strict=True)]
        error = energy - sum(np.vdot(Bt, M) + lam * np.vdot(Bt, Bt) for Bt, M in zip(B, VX, strict=True))

        V, B, penalty = _rebalance(V, B, P, lam)
        objective.append(float(error + penalty))
        if not V.size or settled(objective, settings.tolerance):
            break
    return V, [space.in_features(t, Bt) for t, Bt in enumerate(B)], objective


def _rebalance(
    V: np.ndarray, B: list[np.ndarray], P: csr_array, lam: float
) -> tuple[np.ndarray, list[np.ndarray], float]:
    """Of all (V R, R^-1 B), which have the same error, the pair with the least tr(V' P V) + lambda |B|^2.

    Alternation alone takes hundreds of rounds to shift scale between V and B. Returns that penalty too.
    """
    values, vectors = spectrum(V.T @ product(P, V), _COLLAPSED)
    root = np.sqrt(values)
    whitened = [(vectors * root).T @ Bt for Bt in B]
    squares, U = spectrum(np.sum([Bt @ Bt.T for Bt in whitened], axis=0), _COLLAPSED**2)
    size = (lam * squares) ** 0.25
    R = (vectors / root) @ U * size
    return V @ R.astype(np.float32), [(U / size).T @ Bt for Bt in whitened], float(2 * (size**2).sum())
