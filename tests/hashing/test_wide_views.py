"""The cheaper forms that views with thousands of features take, at sizes that a test can afford."""

import numpy as np
import pytest
import scipy.linalg
from helpers import dataset, scored, separated, trial
from sklearn.linear_model import Ridge

from hashbench.baselines import CCAITQ, CMFH, DLFH, FSH, SCM
from hashbench.hashing import PM2H, SM2H
from hashbench.hashing.numerics import linalg, moments, row_space
from hashbench.hashing.numerics.cca import canonical_directions, canonical_once
from hashbench.hashing.numerics.regression import projector, view_ridge

shapes = pytest.mark.parametrize("size", [60, 300])


def split(size, pdr=0):
    return trial(pdr, dataset(*separated(size, 4, (90, 70), 0.5)))


def take_as_wide(monkeypatch):
    monkeypatch.setattr(linalg, "MIN_SINGLE_PRECISION_SIZE", 40)
    monkeypatch.setattr(row_space, "_MIN_FEATURES", 40)


@shapes
@pytest.mark.parametrize("wide", [False, True])
def test_regressions_are_scikit_learns(size, wide, monkeypatch):
    if wide:
        take_as_wide(monkeypatch)
    train = split(size).training_set()
    assert moments.is_wide(train, 0) == wide
    X = np.asarray(train.views[0], float)
    T = np.random.default_rng(0).normal(size=(train.size, 3))
    expected = Ridge(0.5 + 2 * (X**2).sum() / 90, fit_intercept=False).fit(X, T).coef_.T
    assert projector(train, 0, 0.5, 2)(T) == pytest.approx(expected, abs=1e-4)
    expected = Ridge(0.5, fit_intercept=False).fit(X, T).coef_.T
    assert view_ridge(train, 0, T, 0.5) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("factors", [1e13, 1e-13, [1e4] + [1] * 89])
def test_a_view_in_extreme_or_uneven_units_stays_in_double_precision(factors, monkeypatch):
    take_as_wide(monkeypatch)
    (X, Y), classes = separated(300, 4, (90, 70), 0.5)
    train = trial(0, dataset([X * np.float32(factors), Y], classes), scale=False).training_set()
    assert [moments.smaller_gram(train, t).dtype for t in (0, 1)] == [np.float64, np.float32]


def test_a_regression_onto_a_few_changes_reads_only_their_rows():
    train = split(15_000).training_set()
    T = np.random.default_rng(0).choice([0.0, 2, -2], (train.size, 4), p=[0.98, 0.01, 0.01])
    expected = Ridge(1, fit_intercept=False).fit(np.asarray(train.views[0], float), T).coef_.T
    assert projector(train, 0, 1)(T) == pytest.approx(expected, abs=1e-5)


@shapes
@pytest.mark.parametrize("solve", [canonical_directions, canonical_once])
def test_canonical_correlations_are_the_textbooks(size, solve, monkeypatch):
    take_as_wide(monkeypatch)
    train = split(size).training_set()
    X, Y = (np.asarray(view, float) for view in train.views)
    within = [M.T @ M + (M**2).sum() / M.shape[1] * np.eye(M.shape[1]) for M in (X, Y)]
    squares = scipy.linalg.eigvalsh(X.T @ Y @ np.linalg.solve(within[1], Y.T @ X), within[0])[::-1]
    (A, B), correlations = solve(train, 1.0, 8)
    assert correlations[:8] == pytest.approx(squares[:8] ** 0.5, abs=1e-4)
    assert (X @ A[:, :8]).T @ (Y @ B[:, :8]) == pytest.approx(np.diag(correlations[:8]), abs=1e-4)


@pytest.mark.parametrize("size", [337, 362, 401, 468])
def test_the_leading_directions_are_all_there_when_their_values_are_equal(size):
    values, vectors = linalg.spectrum(np.eye(size) - 1 / size, count=32)
    assert values == pytest.approx(np.ones(32)) and vectors.T @ vectors == pytest.approx(np.eye(32), abs=1e-9)


@pytest.mark.parametrize("method", [PM2H(), SM2H()], ids=lambda m: m.title)
def test_a_factorisation_takes_the_same_steps_in_the_row_space(method, monkeypatch):
    plain = split(60, 0.4).fit(method, 16, 0).objective
    monkeypatch.setattr(row_space, "_MIN_FEATURES", 40)
    assert split(60, 0.4).fit(method, 16, 0).objective == pytest.approx(plain, rel=1e-3)


def test_the_row_space_keeps_all_products(monkeypatch):
    take_as_wide(monkeypatch)
    train = split(60, 0.4).training_set()
    space = row_space.RowSpace(train)
    X = np.asarray(train.views[0])
    L = np.asarray(space.views[0])
    assert L.shape == (len(X), len(X)) and pytest.approx(X @ X.T, abs=1e-3) == L @ L.T
    assert space.in_features(0, L[:5]) == pytest.approx(X[:5], abs=1e-3)


@pytest.mark.parametrize(
    "method",
    [PM2H(), SM2H(), CCAITQ(), CMFH(), FSH(), DLFH(), DLFH(many_classes=True), SCM()],
    ids=lambda m: m.title,
)
def test_methods_score_as_they_do_in_double_precision(method, monkeypatch):
    def mean_score():
        splits = [split(size, 0.4) for size in (70, 80, 90, 200, 300)]
        return np.mean([[*scored(s, s.fit(method, 16, 0), "cross").values()] for s in splits])

    plain = mean_score()
    take_as_wide(monkeypatch)
    assert mean_score() == pytest.approx(plain, abs=0.03)
