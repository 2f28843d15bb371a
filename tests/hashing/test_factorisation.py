"""The shortcuts of PM2H and SM2H, against the plain formulas."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from hashbench.hashing.numerics.dictionary import reconstruction_error
from hashbench.hashing.numerics.factorisation import error_at_ridge_solution, rebalance

LAMBDA = 0.3


def test_the_error_at_the_ridge_solution_is_the_plain_error():
    rng = np.random.default_rng(0)
    V = rng.normal(size=(30, 4))
    X = rng.normal(size=(30, 7))
    B = np.linalg.solve(V.T @ V + LAMBDA * np.eye(4), V.T @ X)
    found = error_at_ridge_solution((X**2).sum(), [B], [V.T @ X], LAMBDA)
    assert found == pytest.approx(((X - V @ B) ** 2).sum())


def test_the_reconstruction_error_is_the_plain_error():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(30, 4))
    D = rng.normal(size=(4, 7))
    X = rng.normal(size=(30, 7))
    assert reconstruction_error((X**2).sum(), D, A.T @ A, A.T @ X) == pytest.approx(((X - A @ D) ** 2).sum())


def test_rebalancing_keeps_the_products_and_reaches_the_least_penalty():
    rng = np.random.default_rng(0)
    V = rng.standard_normal((30, 4), np.float32)
    B = [10 * rng.normal(size=(4, width)) for width in (7, 5)]
    root = rng.standard_normal((30, 30), np.float32)
    P = csr_array(root @ root.T)

    def penalty(V, B):
        return np.vdot(V, P @ V) + LAMBDA * sum((Bt**2).sum() for Bt in B)

    new_V, new_B, reported = rebalance(V, B, P, LAMBDA)
    assert new_V @ np.hstack(new_B) == pytest.approx(V @ np.hstack(B), abs=1e-3)
    assert reported == pytest.approx(penalty(new_V, new_B), rel=1e-4)
    for _ in range(20):
        R = np.eye(4) + 0.05 * rng.normal(size=(4, 4))
        assert penalty(new_V @ R, [np.linalg.solve(R, Bt) for Bt in new_B]) > reported
