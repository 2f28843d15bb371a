import gc

import numpy as np
import pytest
import scipy.linalg
from helpers import clusters, dataset, tagged, trial
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.preprocessing import normalize

from hashbench.data.training import complete_examples
from hashbench.data.view import View
from hashbench.hashing import KPM2H
from hashbench.hashing.kpm2h import Kernel, kernel_space
from hashbench.hashing.numerics.anchors import AnchorFeatures
from hashbench.hashing.numerics.graphs import view_graph
from hashbench.hashing.numerics.kernel_space import KernelSpace
from hashbench.hashing.numerics.linked import linked_directions
from hashbench.hashing.numerics.regression import ridge_on_unit_rows

COUNTS = np.random.default_rng(0).poisson(1, (50, 8)).astype(np.float32)
forms = pytest.mark.parametrize("form", [np.asarray, csr_array])


@forms
@pytest.mark.parametrize("focus", [0, 0.4])
def test_anchor_features_reproduce_the_centred_gaussian_kernel(form, focus):
    rng = np.random.default_rng(0)
    G = rng.standard_normal((8, 3), np.float32)
    phi = AnchorFeatures(View(form(COUNTS)), 50, 0.5, True, rng, (G, focus) if focus else None)
    U = np.sqrt(COUNTS) - np.sqrt(COUNTS).mean(axis=0)
    U = np.hstack([(1 - focus) ** 0.5 * normalize(U), focus**0.5 * normalize(U @ G)])
    K, centre = rbf_kernel(U, gamma=1 / (0.5 * np.mean(pairwise_distances(U) ** 2))), np.eye(50) - 1 / 50
    F = phi.map(View(form(COUNTS))) @ phi.whitening
    assert pytest.approx(centre @ K @ centre, abs=1e-3) == F @ F.T


@forms
def test_the_guide_is_scikit_learns_ridge_on_unit_rows(form):
    T = np.random.default_rng(1).standard_normal((50, 3), np.float32)
    ridge = Ridge(3 * 50 / 8, fit_intercept=False).fit(normalize(COUNTS), T)
    assert ridge_on_unit_rows(View(form(COUNTS)), T, 3) == pytest.approx(ridge.coef_.T, abs=1e-3)


@pytest.mark.parametrize("widths", [(6, 5), (6, 5, 4)])
def test_linked_directions_solve_the_generalised_eigenproblem(widths):
    train, m = trial(widths=widths).prepared().train, len(widths)
    D = [np.linspace(20, 40, width) for width in widths]
    Z = [np.zeros((train.size, width)) for width in widths]  # A missing view is a row of zeros.
    for Zt, X, rows in zip(Z, train.views, train.rows, strict=True):
        Zt[rows] = np.asarray(X)
    counts = train.observed.T.astype(int) @ train.observed

    def block(s, t):
        if s != t:
            return Z[s].T @ Z[t] * np.sqrt(counts[s, s] * counts[t, t]) / counts[s, t] / (m - 1)
        S, X = view_graph(train, t, 5).toarray(), Z[t][train.rows[t]]
        return 2 * X.T @ (S / np.sqrt(np.outer(S.sum(axis=1), S.sum(axis=1)))) @ X

    A = np.block([[block(s, t) for t in range(m)] for s in range(m)])
    values, vectors = scipy.linalg.eigh(A, np.diag(np.concatenate(D)))
    directions, found = linked_directions(train, D, 2, 5)
    assert found[:4] == pytest.approx(values[::-1][:4], rel=1e-4)
    assert abs(np.vstack(directions)[:, :4]) == pytest.approx(abs(vectors[:, ::-1][:, :4]), abs=1e-4)


def test_neighbours_in_the_kernels_space_are_at_the_smallest_angles():
    space = kernel_space(trial().prepared().train, Kernel(100, 1, True, 0, 2, 7, 0))
    for t, X in enumerate(space.coordinates.views):
        cosines = cosine_similarity(np.asarray(X)) - 2 * np.eye(len(X))
        found = np.take_along_axis(cosines, space.coordinates.neighbours(t, 7)[0], 1)
        assert found == pytest.approx(-np.sort(-cosines)[:, :7], abs=1e-3)


def test_it_learns_the_same_whether_or_not_it_keeps_its_similarities(monkeypatch):
    kept = trial().fit(KPM2H(), 8, 0).codes
    monkeypatch.setattr("hashbench.hashing.numerics.anchors._MOST_KEPT", 0)
    assert np.array_equal(trial().fit(KPM2H(), 8, 0).codes, kept)


@pytest.mark.parametrize("density", [0.05, 0.5])
@pytest.mark.parametrize("offset", [-3, 50])
def test_an_offset_changes_nothing_but_the_rotation(density, offset):
    (images, tags), classes = tagged(density, 200)
    products = []
    for X in images, images + offset:
        train = trial(data=dataset([X, tags], classes)).prepared().train
        V = KPM2H(root=False).fit(train, 8, 0).codes
        products.append(V @ V.T)
    before, after = products
    assert np.linalg.norm(after - before) < 0.02 * np.linalg.norm(before)


def test_without_partial_examples_the_hash_functions_are_those_of_the_complete_ones():
    train = trial(data=dataset(*clusters(300))).prepared().train
    control, alone = (
        KPM2H(partial=False).fit_partial(train, 8, 0),
        KPM2H().fit(complete_examples(train), 8, 0),
    )
    whole = KPM2H().fit_partial(train, 8, 0)
    X, codes = train.views[0], np.asarray(control.codes) > 0
    assert np.array_equal(control.encode(X, 0), alone.encode(X, 0))
    assert not np.array_equal(control.encode(X, 0) > 0, whole.encode(X, 0) > 0)
    only_first = train.groups[0].rows
    assert np.array_equal(codes[only_first], alone.encode(X[only_first], 0) > 0)
    assert np.array_equal(codes[train.complete], alone.codes > 0)


def test_the_first_look_is_freed_without_the_garbage_collector():
    def spaces():
        return sum(type(thing) is KernelSpace for thing in gc.get_objects())

    train = trial().prepared().train
    gc.collect()
    gc.disable()
    try:
        before = spaces()
        KPM2H().fit(train, 8, 0)
        assert spaces() == before + 1
    finally:
        gc.enable()
