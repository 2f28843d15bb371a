import numpy as np
import pytest
import scipy.linalg
from helpers import clusters, dataset, real, tagged, trial
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from hashbench.data.training import complete_examples
from hashbench.data.view import View
from hashbench.experiment import fit
from hashbench.hashing import KPM2H
from hashbench.hashing.kpm2h import Kernel, canonical_coordinates, kernel_features
from hashbench.hashing.numerics.anchors import Anchors, KernelFeatures

COUNTS = np.random.default_rng(0).poisson(1, (50, 8)).astype(np.float32)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_with_every_row_an_anchor_the_regression_is_kernel_ridge_regression(form):
    X = View(form(COUNTS))
    rng = np.random.default_rng(0)
    anchors = Anchors(X, 50, True, rng)
    features = KernelFeatures(X, anchors, 0.5)
    U = normalize(np.sqrt(COUNTS) - np.sqrt(COUNTS).mean(axis=0))
    K = rbf_kernel(U, gamma=1 / (0.5 * np.mean(pairwise_distances(U) ** 2)))
    assert anchors.kernel(0.5) == pytest.approx(K, abs=1e-5)
    T = rng.standard_normal((50, 3), np.float32)
    F = scipy.linalg.sqrtm(K).real
    expected = Ridge(0.3).fit(F, T).predict(F) - T.mean(axis=0)
    assert features.map(X) @ features.regression(T, 0.3) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("widths", [(6, 5), (6, 5, 4)])
def test_the_coordinates_solve_the_generalised_eigenproblem(widths):
    train = trial(widths=widths).training_set()
    m = len(widths)
    kernel = Kernel(20, 1, True, 0)
    features = kernel_features(train, kernel)
    K = np.zeros((m, train.size, 20))  # A missing view is a row of zeros.
    for Kt, own, X, rows in zip(K, features, train.views, train.rows, strict=True):
        Kt[rows] = own.map(X)
    counts = train.observed.T.astype(int) @ train.observed

    def block(s, t):
        return (s != t) * K[s].T @ K[t] * np.sqrt(counts[s, s] * counts[t, t]) / counts[s, t] / (m - 1)

    A = np.block([[block(s, t) for t in range(m)] for s in range(m)])
    B = scipy.linalg.block_diag(*(own.shrunk(2 * own.mean_variance) for own in features))
    values, vectors = scipy.linalg.eigh(A, B)
    Z, found = canonical_coordinates(train, kernel, 2)
    assert found[:4] == pytest.approx(values[::-1][:4], rel=1e-4)
    leading = K[0][train.rows[0]] @ vectors[:20, -1]
    assert abs(np.corrcoef(leading, Z[0][:, 0])[0, 1]) > 0.9999


def test_a_small_set_is_not_smoothed_into_a_few_codes():
    with np.load(real("small/coco_siglip.npz")) as file:
        views = [file["image"], file["text"]]
    assert len(np.unique(fit(KPM2H(), views, 32).encode(views[0], 0), axis=0)) > 140


def test_it_learns_the_same_whether_or_not_it_keeps_its_similarities(monkeypatch):
    kept = trial().fit(KPM2H(), 8, 0).codes
    monkeypatch.setattr("hashbench.hashing.numerics.anchors._MAX_KEPT", 0)
    assert np.array_equal(trial().fit(KPM2H(), 8, 0).codes, kept)


@pytest.mark.parametrize("density", [0.05, 0.5])
@pytest.mark.parametrize("offset", [-3, 50])
def test_an_offset_changes_nothing_but_the_rotation(density, offset):
    (images, tags), classes = tagged(density, 200)
    products = []
    for X in images, images + offset:
        train = trial(data=dataset([X, tags], classes)).training_set()
        V = KPM2H(root=False).fit(train, 8, 0).codes
        products.append(V @ V.T)
    before, after = products
    assert np.linalg.norm(after - before) < 0.02 * np.linalg.norm(before)


def test_without_partial_examples_the_hash_functions_are_those_of_the_complete_ones():
    train = trial(data=dataset(*clusters(300))).training_set()
    control = KPM2H(partial=False).fit_partial(train, 8, 0)
    alone = KPM2H().fit(complete_examples(train), 8, 0)
    whole = KPM2H().fit_partial(train, 8, 0)
    X = train.views[0]
    codes = np.asarray(control.codes) > 0
    assert np.array_equal(control.encode(X, 0), alone.encode(X, 0))
    assert not np.array_equal(control.encode(X, 0) > 0, whole.encode(X, 0) > 0)
    only_first = train.groups[0].rows
    assert np.array_equal(codes[only_first], alone.encode(X[only_first], 0) > 0)
    assert np.array_equal(codes[train.complete], alone.codes > 0)
