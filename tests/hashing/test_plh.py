import numpy as np
import pytest
from helpers import cli, clusters, config, own_data, reported, rows, said, separated
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from hashbench.data.loaders.mfeat import Mfeat
from hashbench.data.view import View
from hashbench.evaluation import evaluate
from hashbench.experiment import fit
from hashbench.experiment.protocol.trial import Setting
from hashbench.hashing import KPM2H, PLH, plh
from hashbench.hashing.numerics.anchors import Anchors, KernelFeatures

RNG = np.random.default_rng(0)


def test_the_gradient_is_that_of_the_loss_as_it_is_written():
    P = RNG.normal(size=(5, 3))
    V = np.tanh(RNG.normal(size=(7, 4)))
    relevant = RNG.random((5, 7)) < 0.4
    relevant[0] = False
    relevant[1] = True
    start = [RNG.normal(size=shape) for shape in ((3, 6), (6,), (6, 4), (4,))]

    def loss(flat, place):
        A, a, B, b = (flat.reshape(old.shape) if i == place else old for i, old in enumerate(start))
        E = np.exp(np.tanh(0.7 * (np.maximum(P @ A + a, 0) @ B + b)) @ V.T)
        rows = [(e[r], e[~r].sum() / r.sum()) for e, r in zip(E, relevant, strict=True) if r.any()]
        return sum(-np.log(own / (own + c)).mean() for own, c in rows) / len(E)

    network = plh.TwoLayerNetwork(start)
    found = network.gradients(plh.loss_gradient(np.exp(network(P, 0.7) @ V.T), relevant.astype(float)) @ V)
    for place, gradient in enumerate(found):
        assert gradient.ravel() == pytest.approx(
            approx_fprime(start[place].ravel(), loss, 1e-7, place), abs=1e-5
        )


def test_left_out_errors_are_those_of_leaving_each_row_out():
    F = RNG.normal(size=(30, 40))
    Y = RNG.random((30, 3)) < 0.4
    for error, ridge in plh.left_out_errors(F @ F.T, Y, [0.01, 1]):
        predicted = cross_val_predict(Ridge(ridge), F, Y.astype(float), cv=LeaveOneOut())
        assert error == pytest.approx(np.mean((predicted - Y) ** 2), rel=1e-3)


def test_left_out_predictions_are_those_of_a_regression_without_the_row():
    X = View(RNG.normal(size=(60, 5)).astype(np.float32))
    Y = RNG.normal(size=(60, 2)).astype(np.float32)
    features = KernelFeatures(X, Anchors(X, 12, False, np.random.default_rng(0)), 1)
    fitted = features.times(features.regression(Y, 0.3))
    K = features.of(slice(None)).astype(float)
    expected = [
        k @ np.linalg.solve(features.shrunk(0.3) - np.outer(k, k), K.T @ Y - np.outer(k, y))
        for k, y in zip(K, Y, strict=True)
    ]
    found = plh.left_out_predictions(fitted, Y, features.own_weights(0.3))
    assert found == pytest.approx(np.clip(expected, fitted.min(), fitted.max()), abs=1e-3)


def test_a_view_that_predicts_nothing_trains_with_full_noise():
    Y = RNG.normal(size=(500, 3))
    assert plh._measured_noise(Y, Y, Y) == pytest.approx(0.2)
    assert plh._measured_noise(Y[::-1] / 100, Y[::-1] / 100, Y) == pytest.approx(1, abs=0.01)


def test_the_sharpness_moves_downhill():
    U = [np.tanh(RNG.normal(size=(20, 8))) for _ in range(2)]
    Y = [np.eye(4)[np.arange(20) % 4]] * 2
    gradients = plh._output_gradients(U, Y, 6 / 8)
    assert plh._next_sharpness(6, U, gradients) < 6  # Random outputs should not be trusted.
    U = [Y[0] @ np.sign(RNG.normal(size=(4, 8)))] * 2
    assert plh._next_sharpness(6, U, plh._output_gradients(U, Y, 6 / 8)) > 6


def test_weak_features_do_not_put_it_behind_an_unsupervised_method():
    digits = Mfeat().load()
    rng = np.random.default_rng(0)
    X = digits.views[0] / digits.views[0].std()
    weak = X @ rng.normal(size=(X.shape[1], 600)) / X.shape[1] ** 0.5 + 8 * rng.normal(size=(len(X), 600))
    views = [weak, digits.views[1]]
    is_query = np.arange(len(X)) % 4 == 0
    wanted = digits.labels[is_query]

    def scores(method):
        hasher = fit(method, [X[~is_query] for X in views], 32, labels=digits.labels[~is_query])
        codes = [hasher.encode(X[is_query], t) for t, X in enumerate(views)]
        return np.array([evaluate(a, b, wanted, wanted, "map")["map"] for a, b in (codes, codes[::-1])])

    assert (scores(PLH()) > np.maximum(scores(KPM2H()), scores(PLH(steps=0)))).all()


def test_the_gradients_of_all_views_are_those_of_each_view_searching_every_view():
    U = [np.tanh(RNG.normal(size=(6, 4))) for _ in range(2)]
    classes = np.arange(6) % 3

    def loss(flat):
        outputs = flat.reshape(2, 6, 4)
        total = 0
        for queries in outputs:
            for items in outputs:
                for e, own_class in zip(np.exp(0.7 * queries @ items.T), classes, strict=True):
                    own = e[classes == own_class]
                    c = e[classes != own_class].sum() / len(own)
                    total -= np.log(own / (own + c)).mean() / 6
        return total

    found = plh._output_gradients(U, [np.eye(3)[classes]] * 2, 0.7)
    assert np.ravel(found) == pytest.approx(approx_fprime(np.ravel(U), loss, 1e-7), abs=1e-5)


def test_unlabelled_rows_change_nothing():
    views, classes = clusters()
    labels = np.where(np.arange(200) < 150, classes, np.nan)
    raw = {"centre": False, "scale": False}
    whole = fit(PLH(steps=20), views, 8, labels=labels, **raw)
    part = fit(PLH(steps=20), [X[:150] for X in views], 8, labels=labels[:150], **raw)
    assert np.array_equal(whole.encode(views[1], 1), part.encode(views[1], 1))


def test_three_views_that_never_meet_share_their_codes():
    views, classes = separated(300, 5, (9, 8, 7), 1.5)
    hasher = fit(PLH(steps=50), views, 16, labels=classes, observed=np.eye(3, dtype=bool)[np.arange(300) % 3])
    assert (
        evaluate(hasher.encode(views[:2], [0, 1]), hasher.encode(views[2], 2), classes, classes, "map")["map"]
        > 0.85
    )


@pytest.mark.parametrize("unseen", [3, 0.3])
def test_unseen_classes_never_train_and_are_all_that_is_searched(unseen):
    digits = Mfeat().load()
    drawn = set()
    for seed in range(4):
        split = Setting(0.2, seed, 0.4, unseen=unseen).split(digits)
        trained, asked, searched = (
            digits.labels[part].any(axis=0) for part in (split.train, split.queries, split.database)
        )
        assert np.array_equal(asked, searched) and np.array_equal(trained, ~asked) and asked.sum() == 3
        assert [len(split.train), len(split.queries), len(np.union1d(split.queries, split.database))] == [
            1400,
            120,
            600,
        ]
        drawn.add(tuple(asked))
    assert len(drawn) > 1


def test_unseen_in_a_config():
    data = {"loader": "mfeat", "unseen": 2}
    text = said(cli("run", config(datasets=data, database=["cross", "unified"], metrics="map"), "--out", "o"))
    assert "2 of 10 classes are never used for training" in text and "and 0% of them were used" in text
    assert "80 test queries, 1,600 training examples and a database of 320" in reported("o")
    assert all(0.5 < float(row["value"]) < 0.52 for row in rows("o/runs.csv", method="Chance"))
    for change, words in ({"unseen": 10}, "from 1 to 9"), ({"unseen": 1}, "any ranking is perfect"):
        assert words in cli("run", config(datasets=data | change), status=2).stderr
    views, classes = clusters(size=100)
    uneven = own_data(views, np.where(np.arange(100) < 60, 4, classes), unseen=2, train=70)
    assert "Lower `train`" in cli("run", config(datasets=uneven, seeds=10), status=2).stderr
