import numpy as np
import pytest
from helpers import trial
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise_distances

from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.experiment.protocol.tuning import at_size
from hashbench.hashing import PM2H
from hashbench.hashing.numerics import regression
from hashbench.hashing.numerics.rotation import quantising_rotation, random_rotation
from hashbench.hashing.pm2h import factorise


def dense_laplacian(X, k=7):
    d = pairwise_distances(X)
    reach = np.sort(d, axis=1)[:, k]
    near = (d <= reach[:, None]) & ~np.eye(len(X), dtype=bool)
    S = (near | near.T) * np.exp(-(d**2) / np.outer(reach, reach))
    return np.diag(S.sum(axis=1)) - S


def textbook(train, V, B, alpha=10, lam=0.1):
    """The objective, and its gradient in V."""
    V = V.astype(float)
    value = lam * (V**2).sum()
    gradient = 2 * lam * V
    for X, rows, Bt in zip(train.views, train.rows, B, strict=True):
        X = np.asarray(X, float)
        error = V[rows] @ Bt - X
        smooth = dense_laplacian(X) @ V[rows]
        value += (error**2).sum() + alpha * np.vdot(V[rows], smooth) + lam * (Bt**2).sum()
        gradient[rows] += 2 * error @ Bt.T + 2 * alpha * smooth
    return value, gradient


@pytest.fixture(scope="module")
def train():
    return trial().training_set()


def test_both_solvers_reach_a_stationary_point_of_the_papers_objective(train):
    reached = []
    for solver in "cg", "lbfgs":
        V, B, objective = factorise(train, PM2H(solver=solver, tolerance=1e-7).factorisation(), 4, 0)
        value, gradient = textbook(train, V, B)
        assert objective[-1] == pytest.approx(value, rel=1e-4)
        assert np.linalg.norm(gradient) < 0.01 * np.linalg.norm(textbook(train, 0 * V, B)[1])
        reached.append(value)
    assert reached[0] == pytest.approx(reached[1], rel=1e-3)


def test_rotation_keeps_the_objective_and_lowers_the_quantisation_error(train):
    V, B, _ = factorise(train, PM2H().factorisation(), 8, 0)
    start = random_rotation(V.shape[1], 8, np.random.default_rng(0))
    Q = quantising_rotation(V, start)
    assert textbook(train, V @ Q, [Q.T @ Bt for Bt in B])[0] == pytest.approx(
        textbook(train, V, B)[0], rel=1e-5
    )
    before, after = (np.linalg.norm(np.sign(V @ R) - V @ R) for R in (start, Q))
    assert after < before


def test_the_rotation_of_many_rows_is_the_textbook_one():
    rng = np.random.default_rng(0)
    V = (rng.standard_normal((20, 6))[rng.integers(20, size=12_000)] + rng.random((12_000, 6))).astype("f4")
    start = Q = random_rotation(6, 9, rng)
    for _ in range(5):
        U, _, W = np.linalg.svd(V.T @ np.sign(V.astype(float) @ Q), full_matrices=False)
        Q = U @ W
    assert quantising_rotation(V, start, rounds=5) == pytest.approx(Q, abs=1e-4)


def test_hash_functions_are_scikit_learns_ridge(train):
    model = PM2H(gamma=3).fit(train, 8, 0)
    for t, X in enumerate(train.views):
        ridge = Ridge(3, fit_intercept=False).fit(np.asarray(X, float), model.codes[train.rows[t]])
        assert model.encode(X, t) == pytest.approx(ridge.predict(np.asarray(X)), abs=1e-4)


def test_growth_gives_four_copies_of_the_data_the_solution_of_one():
    one = trial(0).training_set()

    def copied(view, queries, among, k):
        nearest, distances = one.neighbours(view, k)
        return np.vstack([nearest + copy * one.size for copy in range(4)]), np.tile(distances, (4, 1))

    four = TrainingSet([View(np.tile(np.asarray(X), (4, 1))) for X in one.views], 4 * one.size, copied)

    def similarities(method, train):
        Y = method.fit(train, 4, 0).encode(one.views[0], 0)
        return Y @ Y.T / np.linalg.norm(Y @ Y.T)

    method = PM2H(alpha=20, lambda_=0.5, gamma=1e-4, tolerance=1e-7)
    whole = similarities(method, four)
    assert np.linalg.norm(similarities(at_size(method, 1 / 4), one) - whole) < 0.005
    assert np.linalg.norm(similarities(method, one) - whole) > 0.05


def test_the_ridge_of_a_very_wide_view_is_the_exact_one(monkeypatch):
    train = trial().training_set()
    X = np.asarray(train.views[0], float)
    T = np.random.default_rng(0).standard_normal((len(X), 4), np.float32)
    monkeypatch.setattr(regression, "MAX_GRAM_FEATURES", 0)
    exact = np.linalg.solve(X.T @ X + 2 * np.eye(X.shape[1]), X.T @ T)
    assert regression.view_ridge(train, 0, T, 2) == pytest.approx(exact, abs=0.005 * np.abs(exact).max())
