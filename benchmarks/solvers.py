"""The methods' solvers at 32 bits, each against a plain way to the same answer."""

import time
from typing import Any
from unittest import mock

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.decomposition import sparse_encode

from benchmarks.common import agree, show, timed, trial
from hashbench.baselines import CMFH
from hashbench.baselines.cmfh import initial_codes
from hashbench.data.sparse import product
from hashbench.experiment.protocol.tasks import Items
from hashbench.hashing import KPM2H, PM2H, SM2H, pm2h
from hashbench.hashing.numerics.graphs import laplacian
from hashbench.hashing.numerics.lasso import lasso
from hashbench.hashing.sm2h import lasso_weight, learn_dictionaries

BITS = 32


def run(rows: int) -> None:
    for method in PM2H(), SM2H(), CMFH():
        trial(rows, 0.4).fit(method, 8, 0)  # Compiles, and finds the neighbours.
    for part in _product, _pm2h, _cmfh, _coding, _kpm2h:
        part(rows)


def _product(rows: int) -> None:
    L = trial(rows, 0.4).training_set().shared(laplacian, PM2H().neighbours)
    V = np.random.default_rng(0).standard_normal((L.shape[0], BITS), np.float32)
    ours, found = timed(lambda: product(L, V), 9)
    theirs, expected = timed(lambda: L @ V, 9)
    show(
        "Laplacian times codes, with prefetching",
        ours,
        "SciPy",
        theirs,
        agree("the result", np.abs(found - expected).max(), 1e-3),
    )


def _pm2h(rows: int) -> None:
    train = trial(rows, 0.4).training_set()
    train.shared(laplacian, PM2H().neighbours)
    traces = {}
    for solver in "cg", "lbfgs":
        ends = [time.perf_counter()]
        rebalance = pm2h.rebalance

        def clocked(*arguments: Any, ends: list[float] = ends, rebalance: Any = rebalance) -> Any:
            result = rebalance(*arguments)
            ends.append(time.perf_counter())
            return result

        with mock.patch.object(pm2h, "rebalance", clocked):
            objective = pm2h.factorise(train, PM2H(solver=solver, tolerance=3e-5).factorisation(), BITS, 0)[2]
        traces[solver] = np.array(objective), np.array(ends[1:]) - ends[0]
    best, worst = sorted(objective[-1] for objective, _ in traces.values())
    check = agree("the last objective", worst / best - 1, 1e-3)
    ours, theirs = (ends[np.argmax(objective <= 1.001 * best)] for objective, ends in traces.values())
    show("PM2H to within 0.1%", ours, "solver: lbfgs", theirs, check)


def _cmfh(rows: int) -> None:
    method = CMFH(ridge=0)  # The textbook form has no ridge that follows the data.
    train = trial(rows, 0).training_set()
    ours, model = timed(lambda: method.fit(train, BITS, 0))
    again, _ = timed(lambda: method.fit(train, BITS, 0))
    X = [np.asarray(view, np.float64) for view in train.views]
    factoring, factors = timed(
        lambda: [cho_factor(Xt.T @ Xt + method.gamma / method.mu * np.eye(Xt.shape[1])) for Xt in X]
    )

    def textbook() -> np.ndarray:
        V = initial_codes(train.size, BITS, 0).astype(np.float64)
        identity = np.eye(BITS)
        weights = method.lambda_, 1 - method.lambda_
        for _ in model.objective:
            left = (2 * method.mu + method.gamma) * identity
            right = np.zeros_like(V)
            VV = V.T @ V
            for Xt, weight, factor in zip(X, weights, factors, strict=True):
                VX = V.T @ Xt
                U = np.linalg.solve(VV + method.gamma / weight * identity, VX)
                left += weight * U @ U.T
                right += Xt @ (weight * U.T + method.mu * cho_solve(factor, VX.T))
            V = right @ np.linalg.inv(left)
        return V

    rounds, V = timed(textbook)
    check = agree("V", np.linalg.norm(V - model.codes) / np.linalg.norm(V), 1e-3)
    show("CMFH, first fit on a split", ours, "textbook updates", factoring + rounds, check)
    show("CMFH, each further fit", again, "textbook updates, factors kept", rounds, check)


def _coding(rows: int) -> None:
    split = trial(rows, 0.4)
    method = SM2H(atoms=64, active=5)
    train = split.training_set()
    dictionaries = learn_dictionaries(train, method.learning(64, train.size), 0)[0]
    ours = theirs = worst = 0.0
    for t, D in enumerate(dictionaries):
        X = train.preprocessors[t](split.dataset.views[t][split.split.queries])
        weight = lasso_weight(train.views[t], D, method.active)
        dense = np.asarray(X, np.float64)
        seconds, A = timed(lambda X=X, D=D, weight=weight: lasso(D @ D.T, X @ D.T, weight), 3)
        ours += seconds
        seconds, B = timed(lambda X=dense, D=D, weight=weight: sparse_encode(X, D, alpha=weight / 2))
        theirs += seconds
        values = [((dense - C @ D) ** 2).sum() + weight * np.abs(C).sum() for C in (A, B)]
        worst = max(worst, abs(values[0] / values[1] - 1))
    check = agree("the objective", worst, 1e-5)
    show("SM2H, coding the queries", ours, "scikit-learn's sparse_encode (LARS)", theirs, check)


def _kpm2h(rows: int) -> None:
    def whole_run(method: PM2H | KPM2H) -> None:
        split = trial(rows, 0.4)
        hasher = split.fit(method, BITS, 0)
        for view in 0, 1:
            split.codes(hasher, Items("query", (view,)))

    linear, kernel = (timed(lambda method=method: whole_run(method))[0] for method in (PM2H(), KPM2H()))
    print(f"KPM2H: {kernel:.2f} s | PM2H: {linear:.2f} s | {kernel / linear:.2f}x as long")
