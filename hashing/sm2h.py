"""Sparse Multi-Modal Hashing (Wu et al., IEEE TMM 2014), reconstructed from the paper's prose.

A_t holds the coefficients of view t on its dictionary D_t, and A is all the A_t, one above the other. L is
the Laplacian of a hypergraph over all views (Eqs. 1, 2 and 5). The objective is Eq. 3 with Eq. 6's penalty:

    min  sum_t (|X_t - A_t D_t|^2 + lambda_t |A_t|_1) + alpha tr(A' L A),  atoms of norm at most 1

An atom is a row of a dictionary. A new item is coded by a plain lasso on its view's dictionary (Eq. 8). Its
code is a codeset: the signed indices of its largest coefficients.

    Eqs. 1, 2 and 5   Build the hypergraph and its Laplacian        `hypergraph`, in numerics/hypergraph.py
    Eqs. 3 and 4      Update the coefficients and the dictionaries  `update_A`, `update_D`
    Eqs. 6 and 7      Give each view its own sparsity weight        `update_lambda`
    Eq. 8             Codes a new item                              `SparseCoder`

Each point in this list first says what the paper does, and then gives the details that we chose:

- The paper links examples by a hypergraph, which is a graph whose edges can join more than two vertices. We
  make a vertex for each view that an example has, such as its image and its text. For each image, one edge
  joins that image and all its nearest images, and the same goes for every other view. In that edge, a
  neighbour has the strength exp(-distance / mean distance). Another edge joins the views of one example.
- The paper learns the views' dictionaries together, so that two vertices get similar coefficients if an edge
  joins them. The exact objective and its solver are ours. We first bring the views to one scale, and then
  weigh them by `balance`.
- The paper penalises the absolute values of the coefficients, which makes some of them exactly zero. Each
  view has its own strength of this sparsity penalty, so that all the views can have the same share of zeros.
  For the first eight rounds, we adjust each penalty to bring the share of non-zero coefficients close to
  `sparsity`. The penalties then stay as they are.
- The paper finds a new item's coefficients by a lasso. We choose the strength of its penalty by trying the
  lasso on training examples, so that an example uses `active` atoms on average. If an item uses many more
  atoms than its code can keep, the choice of the strongest is close to random.
- The paper ranks codesets by a "sensitive Jaccard distance". The Jaccard index of two sets is the size of
  their intersection divided by the size of their union, and we take it to be 0 if both are empty. We compute
  one index for two codesets' positive atoms, and one for their negative atoms. Our similarity is the mean of
  the two.

A small training set gets fewer neighbours by default, because an edge should join fewer examples than a class
has.

Under `pairs: labels`, an edge between views joins all the examples that carry one label. An example with no
label is then joined only to its neighbours.

Under `codes: unified`, a training example's codeset comes from the sum of its views' coefficients.

An atom does not start as an exact copy of its example. `_initial_atoms` takes the example's coordinates along
the directions in which the views are most correlated, which canonical correlation analysis finds. It then
maps those coordinates back to the view's features. The atom thus keeps only what the views share.

The default dictionary is not the largest that fits the bits, because the largest does not score best. SM2H
scores poorly on the 41,018 products of docs/results.md, and so does scikit-learn's dictionary learning.
benchmarks/plain_forms.py compares the two.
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
from hashbench.evaluation.codes import MAX_CODESET_SIZE, Codesets, storage_bits
from hashbench.hashing.costs import Pace
from hashbench.hashing.functions import HashFunctions
from hashbench.hashing.method import Method, Model, SeparateCodes
from hashbench.hashing.numerics.cca import canonical_once
from hashbench.hashing.numerics.dictionary import reconstruction_error, update_atoms
from hashbench.hashing.numerics.hypergraph import hypergraph
from hashbench.hashing.numerics.lasso import lasso, lasso_sweep
from hashbench.hashing.numerics.linalg import consecutive_slices, inner, view_weights
from hashbench.hashing.numerics.row_space import RowSpace
from hashbench.hashing.numerics.stopping import has_converged

_MAX_DEFAULT_ATOMS = 80
_MAX_DEFAULT_CODESET = 12
_MIN_BITS_FOR_TWO_INDICES = 7
_DEFAULT_ACTIVE = 5

_EXAMPLES_PER_NEIGHBOUR = 140
_MIN_DEFAULT_NEIGHBOURS = 5
_MAX_DEFAULT_NEIGHBOURS = 15

_CALIBRATION_ROUNDS = 8
"""The number of first rounds, in which each lambda_t is adjusted."""
_CALIBRATION_ROWS = 256
"""About this many training rows set the weight of the lasso for new items."""
_BISECTIONS = 5

# The first atoms come from a CCA with this ridge and this many directions.
_START_RIDGE = 1.0
_START_RANK = 32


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


class SM2H(Method):
    """Sparse Multi-Modal Hashing.

    SM2H describes each item as a mixture of a few learned patterns, called atoms, and the item's code is the
    set of its strongest atoms.

    It was published by Wu et al. in IEEE Transactions on Multimedia in 2014.

    This version is a reconstruction from the paper's prose, so it may differ from the authors' method. For
    example, we chose the exact objective, its solver, and the formula for the distance between two codes.

    An SM2H code is not a row of bits but a codeset, which is a set of atom numbers, each with a sign. To make
    the comparison with other methods fair, `atoms` and `codeset` are chosen so that a codeset can be stored
    in the run's number of bits.

    Each modality has its own list of atoms, which is called its dictionary. The weights of the atoms in an
    item's mixture are called the item's coefficients. In training, SM2H links each item to its nearest
    neighbours and to the other modalities of its example, and gives linked items similar coefficients.
    """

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
    """The number of atoms in each modality's dictionary. By default it is 1.5 × bits, but at most 80, and it
    is lowered if the codesets would not fit the bits. That gives 11 atoms at 8 bits, 24 at 16, 48 at 32, and
    80 at 64 or more."""
    codeset: int | None = Field(None, ge=1, le=MAX_CODESET_SIZE)
    """The largest number of atoms in a code. By default it is a quarter of `atoms`, but at most 12, and it is
    lowered if the codesets would not fit the bits. That gives 2 at 8 bits, 3 at 16, 6 at 32, and 12 at 64 or
    more."""
    sparsity: float = Field(0.85, gt=0, lt=1)
    """The share of the training examples' coefficients that should not be zero."""
    active: float | None = Field(None, ge=1)
    """How many atoms a new item uses on average, before the strongest are kept as its code. By default it is
    5, or `codeset` if that is smaller."""
    alpha: float = Field(10.0, ge=0, le=1e6)
    """The weight of the term that gives linked items similar coefficients."""
    pair_weight: float = Field(100.0, ge=0, le=1e9)
    """The weight of each link between different modalities."""
    balance: float = Field(1.0, ge=1e-6, le=1e6)
    """How much each later modality counts in the objective, as a multiple of the first."""
    pairs: Literal["views", "labels"] = "views"
    """What a link between modalities joins. With `views`, it joins the modalities of one example. With
    `labels`, it joins all the examples that carry one label, which makes the method supervised."""
    start: Literal["paired", "independent"] = "paired"
    """Each atom starts from a random complete example. With `paired`, all the dictionaries use the same
    examples. With `independent`, each dictionary draws its own."""
    codes: Literal["unified", "separate"] = "unified"
    """Which codes the training examples get. With `unified`, an example has one code for all its modalities.
    With `separate`, each modality keeps its own code, as in the paper, and a query searches the other
    modality's codes."""
    neighbours: int | None = Field(None, ge=1, le=1000)
    """How many nearest neighbours each item is linked to. By default it is the number of training examples /
    140, but at least 5 and at most 15."""
    rounds: int = Field(15, ge=1)
    """The largest number of training rounds, after eight first rounds that bring the share of non-zero
    coefficients close to `sparsity`."""
    tolerance: float = Field(1e-3, ge=0)
    """Training stops once a round lowers the objective by less than this share of its value."""

    @property
    def supervised(self) -> bool:
        return self.pairs == "labels"

    @property
    def separate_codes(self) -> bool:
        return self.codes == "separate"

    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        atoms, size = self.sizes(bits)

        # Eqs. 1 to 7
        D, A, objective = train.shared(learn_dictionaries, self.learning(atoms, train.size), seed)

        # Eq. 8
        active = self.active or min(_DEFAULT_ACTIVE, size)
        steps = []
        for X, Dt in zip(train.views, D, strict=True):
            steps.append([SparseCoder(Dt, lasso_weight(X, Dt, active), size)])
        encode = HashFunctions(steps)

        # Section III-E: the largest coefficients make the codesets.
        if self.separate_codes:
            return Model(SeparateCodes([Codesets(At, size) for At in A]), encode, objective)
        unified = np.zeros((train.size, atoms), np.float32)
        for rows, At in zip(train.rows, A, strict=True):
            unified[rows] += At
        return Model(Codesets(unified, size), encode, objective)

    def learning(self, atoms: int, examples: int) -> Learning:
        """Collect the parameters of the learning, with the defaults for this many examples filled in."""
        values: dict[str, Any] = {name: getattr(self, name) for name in Learning._fields}
        values["atoms"] = atoms
        if self.neighbours is None:
            # In a small set, hyperedges as large as a class would smooth the classes into each other.
            neighbours = examples // _EXAMPLES_PER_NEIGHBOUR
            values["neighbours"] = int(np.clip(neighbours, _MIN_DEFAULT_NEIGHBOURS, _MAX_DEFAULT_NEIGHBOURS))
        return Learning(**values)

    def sizes(self, bits: int) -> tuple[int, int]:
        """Choose the dictionary's size and the codeset's size, so that a codeset fits in `bits` bits."""
        if self.codeset:
            min_size = self.codeset
        elif self.atoms is None and bits >= _MIN_BITS_FOR_TWO_INDICES:
            min_size = 2
        else:
            min_size = 1

        atoms = self.atoms or _default_atoms(bits, min_size)
        if min_size > atoms:
            raise InputError(
                f"`codeset` is {min_size}, but a code cannot hold more than the dictionary's {atoms} atoms. "
                "Lower `codeset`, or raise `atoms`."
            )
        needed = storage_bits(atoms, min_size)
        if needed > bits:
            raise InputError(
                f"a code that picks {min_size} out of {atoms} atoms takes {needed} bits, but the code length "
                f"is {bits} bits. Raise `bits`, or lower `atoms` or `codeset`."
            )
        return atoms, self.codeset or _default_codeset(bits, atoms, min_size)

    def check_bits(self, bits: int) -> None:
        self.sizes(bits)

    def neighbours_needed(self, partial: bool) -> int:
        return self.neighbours or _MIN_DEFAULT_NEIGHBOURS

    def working_columns(self, bits: int) -> int:
        atoms, _ = self.sizes(bits)
        return 2 * atoms


def learn_dictionaries(
    train: TrainingSet, settings: Learning, seed: int
) -> tuple[list[np.ndarray], list[np.ndarray], list[float]]:
    """Minimise the objective by turns, over each view's coefficients and its dictionary.

    Returns the dictionaries, the coefficients, and the objective after each round at fixed lambdas.
    """
    alpha = settings.alpha
    # X is the views, with any very wide one in fewer columns. The dictionaries have the same columns as X.
    space = train.shared(RowSpace)
    narrow = train.shared(_in_row_space)
    X = narrow.views
    views = range(len(X))

    # Eqs. 1, 2 and 5
    graph = hypergraph(narrow, settings.neighbours, settings.pair_weight, settings.pairs == "labels")

    # The hypergraph compares the views' coefficients, so the views are brought to one scale.
    weights = view_weights(settings.balance, len(X))
    scales = [float(weights[t] / (X[t].squared_norms.mean() or 1)) ** 0.5 for t in views]
    energies = [scales[t] ** 2 * X[t].squared_norms.sum() for t in views]
    lambdas = [0.5 * np.sqrt(energies[t] / len(X[t])) for t in views]

    widths = tuple(view.shape[1] for view in train.views)
    D = _initial_atoms(narrow, widths, settings.atoms, settings.start == "paired", stream(seed, "atoms"))
    A = np.zeros((sum(map(len, X)), settings.atoms), np.float32)
    parts = consecutive_slices([len(Xt) for Xt in X])
    smoothed = np.zeros_like(A)  # (I - L) A
    objective: list[float] = []
    for done in range(_CALIBRATION_ROUNDS + settings.rounds):
        # Eqs. 3 and 4
        view_terms = 0.0
        for t in views:
            At = A[parts[t]]
            update_A(At, X[t], scales[t], D[t], smoothed[parts[t]], lambdas[t], alpha)
            error = update_D(D[t], X[t], scales[t], At, energies[t])
            view_terms += error + lambdas[t] * np.abs(At).sum(dtype=np.float64)
        smoothed = graph.smooth(A)

        if done < _CALIBRATION_ROUNDS:
            # Eqs. 6 and 7
            lambdas = [update_lambda(lambdas[t], A[parts[t]], settings.sparsity) for t in views]
        else:
            graph_term = inner(A, A) - inner(A, smoothed)  # tr(A' L A)
            objective.append(float(view_terms + alpha * graph_term))
            if has_converged(objective, settings.tolerance):
                break
    return [space.in_features(t, D[t]) for t in views], [A[part] for part in parts], objective


def update_A(
    A: np.ndarray, X: View, scale: float, D: np.ndarray, smoothed: np.ndarray, lam: float, alpha: float
) -> None:
    """Eqs. 3 and 4: improve one view's coefficients A in place, for a fixed dictionary.

    The graph term is |A|^2 - tr(A' (I - L) A), and only its second part ties the rows together. I - L is
    positive semi-definite, so that part lies below its tangent at the last round's A. With the tangent in its
    place, each row a has a small lasso problem of its own:

        min  a (D D' + alpha I) a' - 2 a (x D' + alpha s)' + lambda |a|_1

    Here s is the row of `smoothed`, the last round's (I - L) A. It pulls a toward the rows in its hyperedges.
    """
    C = X @ (scale * D.T)
    C += alpha * smoothed
    lasso_sweep(D @ D.T + alpha * np.eye(len(D)), C, lam, A)


def update_D(D: np.ndarray, X: View, scale: float, A: np.ndarray, energy: float) -> float:
    """Eq. 3: improve one view's dictionary D in place, for fixed coefficients.

    Returns the new error |X - A D|^2 of the scaled view, whose |X|^2 is `energy`.
    """
    AA = (A.T @ A).astype(np.float64)
    AX = scale * (X.T @ A).T.astype(np.float64)
    update_atoms(D, AA, AX)
    return reconstruction_error(energy, D, AA, AX)


def update_lambda(lam: float, A: np.ndarray, sparsity: float) -> float:
    """Eqs. 6 and 7: each view has its own lambda, so that all views can be equally sparse.

    Lambda rises if more than the share `sparsity` of the coefficients are in use, and falls if fewer are.
    """
    rows, atoms = A.shape
    used = np.count_nonzero(A) / rows
    wanted = max(1.0, sparsity * atoms)
    return lam * np.clip(used / wanted, 0.25, 4) ** 0.8


@saveable("sparse coder")
@dataclass(frozen=True)
class SparseCoder:
    """Eq. 8: a new item's coefficients come from a lasso on the dictionary D, and make its codeset."""

    D: np.ndarray
    weight: float
    size: int

    def __call__(self, X: View) -> Codesets:
        return Codesets(lasso(self.D @ self.D.T, X @ self.D.T, self.weight), self.size)


def lasso_weight(X: View, D: np.ndarray, target: float) -> float:
    """Find, by bisection, the weight at which Eq. 8 uses `target` atoms for an average training row."""
    sample = X[:: 1 + len(X) // _CALIBRATION_ROWS]
    G = D @ D.T
    C = sample @ D.T
    # At twice a row's largest product with an atom, the lasso uses no atom for that row.
    high = 2 * float(np.abs(C).max(axis=1).mean())
    low = high / 100
    for _ in range(_BISECTIONS):
        middle = np.sqrt(low * high)
        if np.count_nonzero(lasso(G, C, middle)) > target * len(sample):
            low = middle
        else:
            high = middle
    return float(np.sqrt(low * high))


def _default_atoms(bits: int, size: int) -> int:
    """Find the largest dictionary, of at most 1.5 atoms a bit, whose codesets of this size fit the bits."""
    atoms = max(size, min(3 * bits // 2, _MAX_DEFAULT_ATOMS))
    while atoms > size and storage_bits(atoms, size) > bits:
        atoms -= 1
    return atoms


def _default_codeset(bits: int, atoms: int, min_size: int) -> int:
    """Find the largest codeset, of at most a quarter of the atoms, that fits the bits."""
    max_size = max(min_size, min(atoms // 4, _MAX_DEFAULT_CODESET))
    return max(size for size in range(min_size, max_size + 1) if storage_bits(atoms, size) <= bits)


def _in_row_space(train: TrainingSet) -> TrainingSet:
    return train.with_views(train.shared(RowSpace).views)


def _initial_atoms(
    train: TrainingSet, widths: tuple[int, ...], atoms: int, paired: bool, rng: np.random.Generator
) -> list[np.ndarray]:
    """Start each dictionary from random complete examples, cut down to what their views share.

    If `paired`, all the dictionaries start from the same examples.
    """
    Z, loadings = train.shared(_shared_part, widths)
    picks = [np.resize(rng.permutation(len(Z)), atoms) for _ in train.views]
    if paired:
        picks = [picks[0]] * len(picks)
    dictionaries = []
    for rows, loading in zip(picks, loadings, strict=True):
        D = Z[rows] @ loading
        lengths = np.linalg.norm(D, axis=1, keepdims=True)
        dictionaries.append(D / np.maximum(lengths, np.finfo(float).tiny))
    return dictionaries


def _shared_part(train: TrainingSet, widths: tuple[int, ...]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Compute the complete examples' leading canonical coordinates Z, and Z' X_t for each view.

    `widths` holds the views' numbers of features, before any view was given fewer columns.
    """
    pairs = complete_examples(train)
    # The ridge is relative to the mean variance of the features, which are more than a row space's columns.
    ridges = tuple(_START_RIDGE * X.shape[1] / width for X, width in zip(pairs.views, widths, strict=True))
    directions, correlations = canonical_once(pairs, ridges, _START_RANK)
    Z = np.sum([X @ (W * correlations) for X, W in zip(pairs.views, directions, strict=True)], axis=0)
    return Z, [(X.T @ Z).T.astype(np.float64) for X in pairs.views]
