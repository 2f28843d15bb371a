"""Sparse Multi-Modal Hashing (Wu et al., IEEE TMM 2014), reconstructed from the paper's prose.

With A the views' coefficients A_t stacked, and L the Laplacian of a hypergraph over all views:

    min  sum_t (|X_t - A_t D_t|^2 + lambda_t |A_t|_1) + alpha tr(A' L A),  atoms of norm at most 1

A new item is coded by a plain lasso on its view's dictionary D_t. Its code is the set of the
signed indices of its largest coefficients. docs/methods.md says which parts are the paper's.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from hashbench.core.errors import InputError
from hashbench.core.saveable import saveable
from hashbench.core.streams import stream
from hashbench.data.training import TrainingSet, complete_examples
from hashbench.data.view import View
from hashbench.evaluation.codes import LARGEST_CODESET, Codesets, storage_bits
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions
from hashbench.hashing.method import Method, Model, SeparateCodes
from hashbench.hashing.numerics.cca import canonical_once
from hashbench.hashing.numerics.dictionary import update_atoms
from hashbench.hashing.numerics.hypergraph import hypergraph
from hashbench.hashing.numerics.lasso import improve, lasso
from hashbench.hashing.numerics.linalg import inner, view_weights
from hashbench.hashing.numerics.row_space import RowSpace
from hashbench.hashing.numerics.stopping import settled

_MOST_ATOMS, _LARGEST_DEFAULT_SET, _PAIRS_FROM_BITS = 80, 12, 7
_ACTIVE = 5
_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 5, 15
_CALIBRATION_ROUNDS = 8
_CALIBRATION_ROWS = 256
_START_RIDGE, _START_RANK = 1.0, 32


class Learning(NamedTuple):
    """The parameters that the dictionaries depend on. Fits that agree on them share their learning."""

    atoms: int
    sparsity: float
    alpha: float
    pair_weight: float
    balance: float
    pairs: str
    start: str
    neighbours: int
    rounds: int
    tolerance: float


@saveable("sparse coder")
@dataclass(frozen=True)
class SparseCoder:
    """Eq. 8: the codesets of a lasso on the dictionary D."""

    D: np.ndarray
    weight: float
    size: int

    def __call__(self, X: View) -> Codesets:
        return Codesets(lasso(self.D @ self.D.T, X @ self.D.T, self.weight), self.size)


class SM2H(Method):
    """Sparse codes on one dictionary for each view, tied together by a hypergraph. Codes are sets."""

    citation = """@article{wu2014sparse, author={Fei Wu and Zhou Yu and Yi Yang and Siliang Tang and Yin Zhang
        and Yueting Zhuang}, title={Sparse Multi-Modal Hashing}, journal={IEEE Transactions on Multimedia},
        year={2014}}"""
    pace = Pace(digits_seconds=0.14, nus_wide_seconds=8)
    many_modalities = True
    drops_constant_columns = True
    grid: ClassVar[dict[str, list[Any]]] = {
        "alpha": [3, 10],
        "pair_weight": [30, 300],
        "balance": [1, 4],
        "active": [3, 6],
    }

    atoms: int | None = Field(None, ge=1, le=4096)
    """The size K of each dictionary. By default it follows from the bits."""
    codeset: int | None = Field(None, ge=1, le=LARGEST_CODESET)
    """The most indices in a code. By default it follows from the bits."""
    sparsity: float = Field(0.85, gt=0, lt=1)
    """The share of the training coefficients that are not zero. It sets each lambda_t."""
    active: float | None = Field(None, ge=1)
    """How many atoms the lasso of a new item uses, on average. By default 5, or a smaller codeset's size."""
    alpha: float = Field(10.0, ge=0, le=1e6)
    """The weight of the hypergraph term."""
    pair_weight: float = Field(100.0, ge=0, le=1e9)
    """The weight of each hyperedge that joins different views."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """The weight of each later modality over that of the first."""
    pairs: Literal["views", "labels"] = "views"
    """What those hyperedges join: the views of an example, or all that carry a label (supervised)."""
    start: Literal["paired", "independent"] = "paired"
    """Whether all dictionaries start from the same complete examples."""
    codes: Literal["unified", "separate"] = "unified"
    """An example's code comes from the sum of its views' coefficients; or each view keeps its own."""
    neighbours: int | None = Field(None, ge=1, le=1000)
    """How many nearest neighbours share a hyperedge with each vertex. By default one for every 140
    examples, from 5 to 15."""
    rounds: int = Field(15, ge=1)
    """The most rounds, after the eight that set each lambda_t."""
    tolerance: float = Field(1e-3, ge=0)
    """Stop once a round lowers the objective by less than this share."""

    @property
    def supervised(self) -> bool:
        return self.pairs == "labels"

    @property
    def separate_codes(self) -> bool:
        return self.codes == "separate"

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        atoms, size = self.sizes(bits)
        D, A, objective = train.shared(learn_dictionaries, self.learning(atoms, train.size), seed)
        coders = [
            [SparseCoder(Dt, lasso_weight(X, Dt, self.active or min(_ACTIVE, size)), size)]
            for X, Dt in zip(train.views, D, strict=True)
        ]
        if self.separate_codes:
            return Model(SeparateCodes([Codesets(At, size) for At in A]), HashFunctions(coders), objective)
        unified = np.zeros((train.size, atoms), np.float32)
        for rows, At in zip(train.rows, A, strict=True):
            unified[rows] += At
        return Model(Codesets(unified, size), HashFunctions(coders), objective)

    def learning(self, atoms: int, examples: int) -> Learning:
        # In a small set, hyperedges as large as a class would smooth the classes into each other.
        neighbours = self.neighbours or int(np.clip(examples // 140, _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS))
        given: dict[str, Any] = {name: getattr(self, name) for name in Learning._fields}
        return Learning(**given)._replace(atoms=atoms, neighbours=neighbours)

    def sizes(self, bits: int) -> tuple[int, int]:
        """The dictionary size K and the codeset size s, such that a codeset fits in `bits` bits."""
        least = self.codeset or (2 if bits >= _PAIRS_FROM_BITS and not self.atoms else 1)
        choices = [self.atoms] if self.atoms else range(max(least, min(3 * bits // 2, _MOST_ATOMS)), 0, -1)
        for K in choices:
            if least <= K and storage_bits(K, least) <= bits:
                sizes = range(least, max(least, min(K // 4, _LARGEST_DEFAULT_SET)) + 1)
                return K, self.codeset or max(s for s in sizes if storage_bits(K, s) <= bits)
        K = self.atoms or least
        if least > K:
            raise InputError(f"a codeset of {least} needs as many atoms, not {K}. Lower `codeset`.")
        raise InputError(
            f"a codeset of {least} out of {K} atoms takes {storage_bits(K, least)} bits, more than {bits}. "
            "Raise `bits`, or lower `atoms` or `codeset`."
        )

    def check_bits(self, bits: int) -> None:
        self.sizes(bits)

    def neighbours_needed(self, partial: bool) -> int:
        return self.neighbours or _FEWEST_NEIGHBOURS

    def working_columns(self, bits: int) -> int:
        return 2 * self.sizes(bits)[0]


def learn_dictionaries(
    train: TrainingSet, method: Learning, seed: int
) -> tuple[list[np.ndarray], list[np.ndarray], list[float]]:
    """Each view's dictionary and coefficients, and the objective after each round at fixed lambdas."""
    widths, space = tuple(X.shape[1] for X in train.views), train.shared(RowSpace)
    train = train.shared(_in_row_space)
    K, alpha, target = method.atoms, method.alpha, max(1.0, method.sparsity * method.atoms)
    graph = hypergraph(train, method.neighbours, method.pair_weight, method.pairs == "labels")
    # The hypergraph compares the views' coefficients, so the views are brought to one scale.
    scales = [
        float(weight / (X.squared_norms.mean() or 1)) ** 0.5
        for weight, X in zip(view_weights(method.balance, len(train.views)), train.views, strict=True)
    ]
    D = _initial_atoms(train, widths, K, method.start == "paired", stream(seed, "atoms"))
    A = np.zeros((sum(map(len, train.views)), K), np.float32)
    ends = np.cumsum([len(X) for X in train.views])
    parts = [slice(end - len(X), end) for end, X in zip(ends, train.views, strict=True)]
    energy = [scale**2 * X.squared_norms.sum() for scale, X in zip(scales, train.views, strict=True)]
    lambdas = [0.5 * np.sqrt(total / len(X)) for total, X in zip(energy, train.views, strict=True)]
    smoothed = np.zeros_like(A)
    objective: list[float] = []
    for done in range(_CALIBRATION_ROUNDS + method.rounds):
        value = 0.0
        for t, X in enumerate(train.views):
            At = A[parts[t]]
            # I - L is positive semi-definite, so the tangent of -tr(A' (I - L) A) bounds it from above.
            # That leaves one small problem a vertex, pulled toward the codes in its hyperedges.
            C = X @ (scales[t] * D[t].T)
            C += alpha * smoothed[parts[t]]
            improve(D[t] @ D[t].T + alpha * np.eye(K), C, lambdas[t], At)

            AA, AX = (At.T @ At).astype(np.float64), scales[t] * (X.T @ At).T.astype(np.float64)
            update_atoms(D[t], AA, AX)
            value += (
                energy[t] + np.vdot(D[t], AA @ D[t] - 2 * AX) + lambdas[t] * np.abs(At).sum(dtype=np.float64)
            )

            # Eqs. 6 and 7: the first rounds steer each lambda_t to the same sparsity, and then it is fixed.
            if done < _CALIBRATION_ROUNDS:
                lambdas[t] *= np.clip(np.count_nonzero(At) / len(At) / target, 0.25, 4) ** 0.8
        smoothed = graph.smooth(A)
        if done >= _CALIBRATION_ROUNDS:
            objective.append(float(value + alpha * (inner(A, A) - inner(A, smoothed))))
            if settled(objective, method.tolerance):
                break
    return [space.in_features(t, Dt) for t, Dt in enumerate(D)], [A[part] for part in parts], objective


def _in_row_space(train: TrainingSet) -> TrainingSet:
    return train.with_views(train.shared(RowSpace).views)


def _initial_atoms(
    train: TrainingSet, widths: tuple[int, ...], K: int, paired: bool, rng: np.random.Generator
) -> list[np.ndarray]:
    """Random complete examples, cut down to what their views share; the same ones for all if `paired`."""
    Z, loadings = train.shared(_shared_part, widths)
    picks = [np.resize(rng.permutation(len(Z)), K) for _ in train.views]
    D = [Z[picks[0 if paired else t]] @ loadings[t] for t in range(len(picks))]
    return [Dt / np.maximum(np.linalg.norm(Dt, axis=1, keepdims=True), np.finfo(float).tiny) for Dt in D]


def _shared_part(train: TrainingSet, widths: tuple[int, ...]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The complete examples' leading canonical coordinates Z, and Z' X_t for each view."""
    pairs = complete_examples(train)
    # The ridge is relative to the mean variance of the features, which are more than a row space's columns.
    ridges = tuple(_START_RIDGE * X.shape[1] / width for X, width in zip(pairs.views, widths, strict=True))
    directions, correlations = canonical_once(pairs, ridges, _START_RANK)
    Z = np.sum([X @ (W * correlations) for X, W in zip(pairs.views, directions, strict=True)], axis=0)
    return Z, [(X.T @ Z).T.astype(np.float64) for X in pairs.views]


def lasso_weight(X: View, D: np.ndarray, target: float) -> float:
    """The weight at which a plain lasso on training rows uses `target` atoms on average, by bisection."""
    G, C = D @ D.T, X[:: 1 + len(X) // _CALIBRATION_ROWS] @ D.T
    high = 2 * float(np.abs(C).max(axis=1).mean())
    low = high / 100
    for _ in range(5):
        middle = np.sqrt(low * high)
        low, high = (
            (middle, high) if np.count_nonzero(lasso(G, C, middle)) > target * len(C) else (low, middle)
        )
    return float(np.sqrt(low * high))
