from math import comb, log2

import numpy as np
import pytest
from helpers import scored, trial
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import sparse_encode
from sklearn.metrics import pairwise_distances

from hashbench.data.loaders.mfeat import Mfeat
from hashbench.hashing import SM2H
from hashbench.hashing.numerics.hypergraph import hypergraph
from hashbench.hashing.numerics.lasso import lasso, lasso_sweep
from hashbench.hashing.sm2h import learn_dictionaries


@pytest.fixture(scope="module")
def digits():
    return trial(data=Mfeat().load())


def test_the_laplacian_is_the_dense_formula_and_positive_semidefinite():
    train = trial(size=40).training_set()
    first = len(train.views[0])
    total = sum(map(len, train.views))
    columns = []
    weights = []
    for offset, X in zip((0, first), train.views, strict=True):
        d = pairwise_distances(np.asarray(X, float))
        for row in d:
            members = np.argsort(row)[:4]
            column = np.zeros(total)
            column[offset + members] = np.exp(-row[members] / d[d > 0].mean())
            columns.append(column)
            weights.append(column.sum())
    for place, example in enumerate(range(train.size)[train.complete]):
        columns.append(np.isin(np.arange(total), [example, first + place]))
        weights.append(2.5)
    H = np.column_stack(columns)
    w = np.array(weights)
    root = np.diag((H @ w) ** -0.5)
    expected = np.eye(total) - root @ H @ np.diag(w / H.sum(axis=0)) @ H.T @ root
    L = np.eye(total) - hypergraph(train, 3, 2.5, by_labels=False).smooth(np.eye(total))
    assert pytest.approx(expected, abs=1e-5) == L
    assert np.linalg.eigvalsh(L).min() > -1e-5


@given(st.integers(0, 1000), st.sampled_from([5, 20, 60]), st.floats(0.2, 3))
def test_new_items_get_scikit_learns_lasso(seed, atoms, weight):
    rng = np.random.default_rng(seed)
    D = rng.normal(size=(atoms, 30)) / 30**0.5
    X = rng.normal(size=(5, 30))
    expected = sparse_encode(X, D, algorithm="lasso_lars", alpha=weight / 2)
    assert lasso(D @ D.T, X @ D.T, weight) == pytest.approx(expected, abs=5e-3)


@given(
    st.integers(0, 1000), st.sampled_from([1, 127, 128, 300]), st.sampled_from([1, 5, 48]), st.floats(0.2, 3)
)
def test_a_sweep_is_coordinate_descent_on_the_residual(seed, rows, atoms, weight):
    rng = np.random.default_rng(seed)
    D = rng.normal(size=(atoms, 30)) / 30**0.5
    X = rng.normal(size=(rows, 30))
    A = rng.normal(size=(rows, atoms)).astype(np.float32)
    expected = A.astype(float)
    for j, atom in enumerate(D):
        expected[:, j] = 0
        pull = (X - expected @ D) @ atom
        expected[:, j] = np.sign(pull) * np.maximum(abs(pull) - weight / 2, 0) / (atom @ atom)
    lasso_sweep(D @ D.T, (X @ D.T).astype(np.float32), weight, A)
    assert pytest.approx(expected, abs=1e-4) == A


@pytest.mark.parametrize(("sparsity", "balance"), [(0.6, 1), (0.2, 10)])
def test_both_views_end_about_equally_sparse_with_short_atoms(digits, sparsity, balance):
    D, A, _ = learn_dictionaries(
        digits.training_set(), SM2H(sparsity=sparsity, balance=balance).learning(32, 1600), 0
    )
    shares = [np.mean(At != 0) for At in A]
    assert shares == pytest.approx([sparsity] * 2, abs=0.08) and abs(shares[0] - shares[1]) < 0.05
    assert max(np.linalg.norm(Dt, axis=1).max() for Dt in D) <= 1 + 1e-9


def test_without_any_link_between_the_views_cross_retrieval_falls_toward_chance(digits):
    def above_chance(method):
        """Unlinked codes agree or disagree by luck, so this is the mean of several random starts."""
        scores = [scored(digits, digits.fit(method, 32, seed), "cross")["cross", "1"] for seed in range(4)]
        return np.mean([value - chance for value, chance in scores])

    unlinked = above_chance(SM2H(pair_weight=0, start="independent"))
    assert unlinked < 0.04 and above_chance(SM2H()) > 0.25
    assert above_chance(SM2H(start="independent", rounds=30)) > unlinked + 0.05


@given(st.integers(2, 300))
def test_a_codeset_never_takes_more_bits_than_its_column(bits):
    atoms, size = SM2H().sizes(bits)
    assert log2(comb(atoms, size) * 2**size) <= bits


def test_sizes_can_be_set():
    codes = trial().fit(SM2H(atoms=20, codeset=3), 32, 0).codes
    assert np.asarray(codes).shape[1] == 20 and np.abs(codes).sum(axis=1).max() == 3


def test_the_views_scales_do_not_matter(digits):
    raw = trial(data=digits.dataset, scale=False)
    scaled, unscaled = (np.asarray(split.fit(SM2H(), 16, 0).codes) for split in (digits, raw))
    assert (scaled == unscaled).all(axis=1).mean() > 0.98
