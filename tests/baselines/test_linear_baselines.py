import numpy as np
import pytest
import scipy.linalg
from helpers import trial
from sklearn.neighbors import KNeighborsRegressor

from hashbench.baselines import CCAITQ, CMFH, CMSSH, CVH, DLFH
from hashbench.baselines.cmfh import initial_codes
from hashbench.baselines.cmssh import _best_thresholds
from hashbench.baselines.cvh import _graph_moments
from hashbench.baselines.filling import completed
from hashbench.evaluation import evaluate
from hashbench.experiment import fit
from hashbench.hashing.numerics.graphs import affinity
from hashbench.hashing.numerics.moments import principal_axes


@pytest.fixture(scope="module")
def train():
    return trial(0).training_set()


def test_cmfh_follows_the_textbook_updates(train):
    weights = (0.3, 0.7)
    mu = 5
    gamma = 0.1
    identity = np.eye(6)
    model = CMFH(lambda_=0.3, mu=mu, gamma=gamma, rounds=8, tolerance=0).fit(train, 6, 0)
    X = [np.asarray(view, float) for view in train.views]
    V = initial_codes(train.size, 6, 0).astype(float)
    for reported in model.objective:
        U = [np.linalg.solve(V.T @ V + gamma / weights[t] * identity, V.T @ X[t]) for t in (0, 1)]
        P = [np.linalg.solve(Xt.T @ Xt + gamma / mu * np.eye(Xt.shape[1]), Xt.T @ V) for Xt in X]
        left = sum(weights[t] * U[t] @ U[t].T for t in (0, 1)) + (2 * mu + gamma) * identity
        V = sum(X[t] @ (weights[t] * U[t].T + mu * P[t]) for t in (0, 1)) @ np.linalg.inv(left)
        errors = [
            weights[t] * ((X[t] - V @ U[t]) ** 2).sum() + mu * ((V - X[t] @ P[t]) ** 2).sum() for t in (0, 1)
        ]
        assert reported == pytest.approx(
            sum(errors) + gamma * sum((M**2).sum() for M in (V, *U, *P)), rel=1e-4
        )
    assert model.codes == pytest.approx(V, abs=1e-4)
    assert model.encode(train.views[1], 1) == pytest.approx(X[1] @ P[1], abs=1e-4)


def eigenproblem(train, within, across):
    X, Y = (np.asarray(view, float) for view in train.views)
    C = X.T @ across @ Y
    A = np.block([[np.zeros((12, 12)), C], [C.T, np.zeros((9, 9))]])
    values, vectors = scipy.linalg.eigh(A, scipy.linalg.block_diag(X.T @ within @ X, Y.T @ within @ Y))
    return values[::-1], X @ vectors[:12, ::-1], Y @ vectors[12:, ::-1]


@pytest.mark.parametrize("kind", ["identity", "neighbours"])
def test_cvh_solves_its_generalised_eigenproblem(train, kind):
    S = np.eye(train.size) + (affinity(train, 7).toarray() if kind == "neighbours" else 0)
    _, *expected = eigenproblem(train, 3 * np.diag(S.sum(axis=1)) - 2 * S, S)
    model = CVH(ridge=0, affinity=kind).fit(train, 4, 0)
    found = np.vstack([*map(model.encode, train.views, (0, 1))])
    expected = np.vstack(expected)
    assert [abs(np.corrcoef(found[:, j], expected[:, j])[0, 1]) for j in range(4)] == pytest.approx(
        [1] * 4, abs=1e-4
    )


def test_cca_itq_is_a_rotation_of_weighted_canonical_projections(train):
    correlations, X, Y = eigenproblem(train, np.eye(train.size), np.eye(train.size))
    model = CCAITQ(ridge=0).fit(train, 32, 0)
    found = model.encode(train.views[0], 0) @ model.encode(train.views[1], 1).T
    expected = (X[:, :9] * correlations[:9] ** 2) @ Y[:, :9].T
    assert found / np.linalg.norm(found) == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


def test_bits_past_the_rank_are_constant_for_cvh_and_useful_for_cca_itq():
    assert [trial().fit(method, 32, 0).codes.informative_bits() for method in (CVH(), CCAITQ())] == [9, 32]


def test_cmssh_finds_the_best_pair_of_thresholds():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 16))
    i, j = rng.integers(16, size=(2, 80))
    signed = rng.normal(size=80)

    def edge(a, b):
        return (signed * np.sign(x[i] - a) * np.sign(y[j] - b)).sum()

    found, a, b = _best_thresholds(x, y, i, j, signed)
    cuts = [np.sort(values)[:-1] + 1e-9 for values in (x, y)]
    assert found == pytest.approx(edge(a, b)) == max(edge(a, b) for a in cuts[0] for b in cuts[1])


def test_filling_in_is_a_weighted_mean_of_the_nearest_complete_examples():
    train = trial(0.5).training_set()
    filled = [np.asarray(view) for view in completed(train, "neighbours", 5).views]
    zeros = completed(train, "zeros", 5).views
    for missing, rows in (1, slice(0, train.complete.start)), (0, slice(train.complete.stop, None)):
        assert np.array_equal(filled[missing][train.rows[missing]], train.views[missing])
        regressor = KNeighborsRegressor(5, weights=lambda d: np.exp(-((d / d[:, -1:]) ** 2)))
        regressor.fit(filled[1 - missing][train.complete], filled[missing][train.complete])
        assert filled[missing][rows] == pytest.approx(regressor.predict(filled[1 - missing][rows]), abs=1e-5)
        assert not np.asarray(zeros[missing][rows]).any()


@pytest.mark.parametrize("kind", [CCAITQ, CVH, CMSSH])
def test_balance_weighs_the_second_view_in_the_unified_code(train, kind):
    even = kind().fit(train, 8, 0)
    first, second = (even.encode(X, t) for t, X in enumerate(train.views))
    assert kind(balance=4).fit(train, 8, 0).codes == pytest.approx(0.4 * (first + 4 * second), abs=1e-4)


@pytest.mark.parametrize("kind", ["identity", "neighbours"])
def test_views_with_fewer_rows_than_features_have_the_same_spectrum(kind):
    train = trial(0, size=40, widths=(70, 50)).training_set()
    S = np.eye(train.size) + (affinity(train, 7).toarray() if kind == "neighbours" else 0)
    moments = _graph_moments(train, 7) if kind == "neighbours" else principal_axes(train)
    for X, values, E in zip(map(np.asarray, train.views), moments.variances, moments.axes, strict=True):
        expected = X.T @ (3 * np.diag(S.sum(axis=1)) - 2 * S) @ X
        assert E * values @ E.T == pytest.approx(expected, abs=1e-4)
        assert pytest.approx(np.eye(len(values)), abs=1e-6) == E.T @ E


@pytest.mark.parametrize(
    ("classes", "weight", "many_classes"), [(5, 1.01, False), (20, 1.01, True), (20, 1, False)]
)
def test_the_data_and_not_a_stated_weight_turns_on_dlfhs_form_for_many_classes(classes, weight, many_classes):
    rng = np.random.default_rng(0)
    labels = np.arange(200) % classes
    views = [rng.normal(size=(classes, 12))[labels] + rng.normal(size=(200, 12)) for _ in range(2)]

    def codes(**form):
        return np.asarray(fit(DLFH(similar_weight=weight, **form), views, 8, labels=labels).codes_for(0))

    assert np.array_equal(codes(), codes(many_classes=many_classes))
    assert not np.array_equal(codes(), codes(many_classes=not many_classes))


def test_dlfh_wastes_no_bits_on_many_classes_of_unequal_sizes():
    rng = np.random.default_rng(0)
    sizes = 1 / np.arange(3, 63)
    classes = rng.choice(60, 3000, p=sizes / sizes.sum())
    views = [rng.normal(size=(60, 40))[classes] + rng.normal(size=(3000, 40)) for _ in range(2)]

    def score(method):
        hasher = fit(method, [X[500:] for X in views], 32, labels=classes[500:])
        codes = [hasher.encode(X[:500], t) for t, X in enumerate(views)]
        return evaluate(*codes, classes[:500], classes[:500], "map")["map"]

    assert score(DLFH()) > score(CCAITQ()) - 0.05
