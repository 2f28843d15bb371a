"""The later baselines: their cheaper forms against the plain ones, and their scores against their
authors' code."""

import numpy as np
import plain_forms
import pytest
from helpers import cli, config, in_ci, means, real, slow, trial
from hypothesis import given
from hypothesis import strategies as st
from reference.scores import wiki_scores
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import pairwise_distances

from hashbench.baselines import amsh, dlfh, gsph, lssh, scm, stmh
from hashbench.data.view import View
from hashbench.experiment.config.reading import shipped
from hashbench.hashing.numerics.kernels import centred_kernel, mean_squared_distance
from hashbench.hashing.numerics.logistic import logistic_regression
from hashbench.hashing.numerics.regression import projector, ridge
from hashbench.hashing.numerics.supervision import orthogonal_codes, random_signs, unit_rows
from hashbench.report.quoted import read_quotations

seeded = given(st.integers(0, 10**6).map(np.random.default_rng))


@seeded
def test_a_tiny_ridge_on_dependent_columns_does_not_magnify_round_off(rng):
    A = rng.normal(size=(120, 4)) @ rng.normal(size=(4, 16))
    w = rng.random(120)
    X = rng.normal(size=(120, 9)).astype(np.float32)
    for weights, found in (None, ridge(A, View(X), 1e-6)), (w, ridge(A, View(X), 1e-6, w[:, None])):
        expected = Ridge(1e-6, fit_intercept=False, solver="svd").fit(A, X.astype(float), weights).coef_.T
        assert found == pytest.approx(expected, abs=1e-5)


@seeded
def test_stmh_solves_every_rows_system(rng):
    A, B = (M @ M.T for M in rng.normal(size=(2, 5, 7)))
    arguments = rng.normal(size=(9, 5)), rng.random((9, 1)), A, B
    assert stmh.image_factor(*arguments) == pytest.approx(plain_forms.image_factor(*arguments))


@seeded
def test_dlfh_updates_as_if_it_rebuilt_t_for_each_bit(rng):
    U = random_signs(rng, 50, 7)
    VJ = random_signs(rng, 6, 7)
    S = rng.random((50, 6)) < 0.3
    for weight in 1, 3:  # A weight of 3 is as if each row saw its similar columns three times.
        copies = [np.repeat(np.arange(6), np.where(s, weight, 1)) for s in S]
        expected = [
            plain_forms.update_bits(U[[i]], VJ[J], S[[i]][:, J], 7.3)[0] for i, J in enumerate(copies)
        ]
        found = np.float32(U)
        dlfh.update_bits(found, np.float32(VJ), S, 7.3, weight)
        assert np.array_equal(found, expected)


@seeded
def test_gsph_steps_as_it_would_with_the_whole_similarity(rng):
    arguments = (
        rng.uniform(-1, 1, (20, 4)),
        rng.uniform(-1, 1, (15, 4)),
        *(unit_rows(rng.integers(2, size=(n, 3))) for n in (20, 15)),
    )
    assert gsph.projected_step(*arguments) == pytest.approx(plain_forms.projected_step(*arguments))


@seeded
def test_amsh_factorises_once_for_the_same_hash_function(rng):
    K = View(rng.normal(size=(40, 6)).astype(np.float32))
    B = random_signs(rng, 40, 3)
    expected = plain_forms.regression_with_margins(K, B, 0.01, 5)
    assert amsh.regression_with_margins(K, K.T @ K, B, 0.01, 5) == pytest.approx(expected, abs=1e-5)


def test_scm_follows_the_generalised_eigenproblems():
    split = trial(0)
    train = split.training_set().with_labels(split.dataset.labels[split.split.train])
    found = scm.sequential_directions(train, 0, 3)
    expected = plain_forms.scm_directions(train, 3)
    products = [np.sign(train.views[0] @ W1) @ np.sign(train.views[1] @ W2).T for W1, W2 in (found, expected)]
    assert np.array_equal(*products)


def test_lssh_steps_toward_scikit_learns_lasso(monkeypatch):
    monkeypatch.setattr(lssh, "_LASSO_STEPS", 2000)
    D, x = np.split(np.random.default_rng(0).normal(size=(13, 8)), [12])
    expected = Lasso(0.2 * np.abs(x @ D.T).max() / 8, fit_intercept=False, tol=1e-10).fit(D.T, x[0]).coef_
    assert lssh.ProximalLasso.on(D, 0.2)(x)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("rank", [2, 6])
def test_orth_meets_its_constraints_and_reaches_the_bound(rank):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(30, rank)) @ rng.normal(size=(rank, 6))
    V = orthogonal_codes(Z, 1e-6, rng)
    assert pytest.approx(30 * np.eye(6), abs=1e-9) == V.T @ V and V.sum(axis=0) == pytest.approx(0, abs=1e-9)
    assert np.vdot(Z, V) == pytest.approx(30**0.5 * np.linalg.norm(Z - Z.mean(axis=0), "nuc"))


def test_regressions_and_kernels_are_scikit_learns():
    train = trial(0).training_set()
    rng = np.random.default_rng(0)
    X = np.asarray(train.views[0], float)
    y = np.sign(X[:, 0] + 0.2 * rng.normal(size=len(X)))
    expected = LogisticRegression(C=50, fit_intercept=False, tol=1e-10, max_iter=1000).fit(X, y).coef_[0]
    assert logistic_regression(X, y, 0.01) == pytest.approx(expected, abs=0.02)
    assert projector(train, 0, absolute=2)(y) == pytest.approx(
        Ridge(2, fit_intercept=False).fit(X, y).coef_, abs=1e-5
    )
    D = pairwise_distances(X) ** 2
    K = np.exp(-D / (2 * D.mean()))
    assert mean_squared_distance(train.views[0]) == pytest.approx(D.mean())
    assert np.asarray(centred_kernel(train.views[0], 1000, 1, rng)[1]) == pytest.approx(
        K - K.mean(axis=0), abs=1e-5
    )


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("LSSH", marks=[slow, in_ci]),
        "STMH",
        "FSH",
        "JIMFH",
        "SCM",
        "DLFH",
        "BATCH",
        "GSPH",
        "AMSH",
    ],
)
def test_wiki_scores_reach_those_of_the_authors_code(name, monkeypatch):
    theirs = wiki_scores("SCM-seq" if name == "SCM" else name, 32)
    monkeypatch.setenv("HASHBENCH_DATA", str(real("wiki").parent))
    seeds = 1 if name in ("LSSH", "AMSH") else 3
    config(
        datasets={"loader": "wiki", "scale": False},
        methods=name,
        bits=32,
        seeds=seeds,
        database=["unified", "cross"],
        metrics="map",
    )
    cli("run", "c.yaml", "--out", "o")
    for database, scores in theirs.items():
        assert (means("o", method=name, database=database) >= np.array(scores) - 0.02).all()


@slow
@in_ci
@pytest.mark.parametrize(
    ("name", "file", "seeds"), [("cmfh", "wiki", 10), ("dlfh", "mat/mirflickr25k-yall.mat", 1)]
)
def test_the_shipped_configs_reproduce_published_figures(name, file, seeds, monkeypatch):
    real(file)  # Skips the test if the file is absent.
    monkeypatch.setenv("HASHBENCH_DATA", str(real("wiki").parent))
    cli("run", f"{name}-paper", "--out", "o", "--set", f"seeds={seeds}", "--set", "bits=32")
    published = read_quotations(shipped()[f"{name}-paper"].with_suffix(".csv"))
    assert means("o", method=name.upper()) == pytest.approx(
        [q.value for q in published if q.at["bits"] == 32], abs=0.02
    )
