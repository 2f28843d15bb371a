from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
import pytest
from helpers import clusters, dataset, python
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from hashbench.data.missingness import Missingness
from hashbench.data.neighbours import approximate, exact
from hashbench.data.neighbours.exact import search
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.preprocessing import normalise_rows, standardised
from hashbench.data.sparse import compact
from hashbench.data.split import draw_split
from hashbench.data.view import mix


@given(st.integers(0, 1000), st.floats(0, 1), st.floats(0, 1))
def test_splits_are_nested_and_even(seed, a, b):
    data = dataset(*clusters())
    low, high = (draw_split(data, 0.2, seed, Missingness(pdr)) for pdr in sorted([a, b]))
    assert sorted([*low.train, *low.queries]) == list(range(200))
    assert np.array_equal(low.queries, high.queries) and len(low.queries) == 40
    assert (high.observed <= low.observed).all() and high.observed.any(axis=1).all()
    lost = (~high.observed).sum(axis=0)
    assert lost.sum() == round(160 * max(a, b)) and abs(lost[0] - lost[1]) <= 1


def test_really_missing_views_are_never_queries():
    views, classes = clusters()
    views[0][:50] = np.nan
    split = draw_split(dataset(views, classes), 0.2, 0, Missingness(0.5))
    assert split.queries.min() >= 50 and len(split.queries) == 30
    assert split.observed.all(axis=1).sum() == 60


@given(st.integers(0, 1000), st.booleans(), st.integers(1, 9), st.floats(0.1, 1))
def test_cached_neighbours_equal_brute_force_with_ties_by_row(seed, sparse, k, share):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(300, 5)).astype(np.float32)
    among = np.sort(rng.permutation(300)[: int(300 * share)])
    queries = among if seed % 2 else np.arange(0, 300, 7)
    squared = ((X[queries, None] - X[among]) ** 2).sum(axis=2) + np.where(
        queries[:, None] == among, np.inf, 0
    )
    order = np.argsort(squared, axis=1, kind="stable")[:, :k]
    for key in None, f"{seed} {sparse}":
        found, distances = NeighbourIndex(compact(X) if sparse else X, key).nearest(queries, among, k)
        assert np.array_equal(found, among[order])
        assert np.array_equal(distances, np.take_along_axis(squared, order, 1))


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_search_agrees_with_faiss_across_tiles(scale):
    X = np.random.default_rng(0).normal(size=(2500, 20)).astype(np.float32)
    index = faiss.IndexFlatL2(20)
    index.add(X)
    found, _ = search(X * np.float32(scale), np.arange(2500), np.arange(2500), 5)
    assert np.mean(found == index.search(X, 6)[1][:, 1:]) > 0.999


@pytest.mark.parametrize("form", [np.asarray, compact])
def test_a_view_acts_as_the_centred_scaled_matrix(form):
    rng = np.random.default_rng(0)
    raw = (rng.random((60, 30)) * (rng.random((60, 30)) < 0.1)).astype(np.float32)
    X = standardised(form(raw))
    dense = raw - raw.mean(axis=0)
    dense /= np.sqrt((dense**2).sum(axis=1).mean())
    M, W = rng.normal(size=(30, 4)), csr_array(rng.random((60, 60)) * (rng.random((60, 60)) < 0.1))
    for found, expected in [
        (X, dense),
        (X @ M, dense @ M),
        (X.T @ (dense @ M), dense.T @ dense @ M),
        (X.T @ mix(W, X), dense.T @ (W @ dense)),
        (X[5:9], dense[5:9]),
        (X.squared_norms, (dense**2).sum(axis=1)),
    ]:
        assert np.asarray(found) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("form", [np.asarray, compact])
def test_row_normalisation_is_scikit_learns(form):
    X = np.array([[1, 3, 0], [0, 0, 0], [2, 2, 4]], np.float32)
    for kind, expected in {
        "l1": normalize(X, "l1"),
        "l2": normalize(X),
        "sqrt": normalize(X, "l1") ** 0.5,
    }.items():
        assert csr_array(normalise_rows(form(X), kind)).toarray() == pytest.approx(expected)


@pytest.mark.parametrize(
    "use",
    [
        lambda X: X.mean(axis=0),
        lambda X: np.eye(4) @ X,
        lambda X: X - 1,
        lambda X: X[:, 0],
        np.abs,
        lambda X: X.T.sum(),
    ],
)
def test_a_view_that_lacks_an_operation_says_what_to_use(use):
    with pytest.raises((AttributeError, TypeError), match=r"np\.asarray"):
        use(standardised(np.eye(4, dtype=np.float32)))


@pytest.mark.parametrize("form", [np.asarray, compact])
def test_approximate_neighbours_are_repeatable_true_and_mostly_the_nearest(form, monkeypatch):
    for kind in "DENSE", "SPARSE":
        monkeypatch.setattr(approximate, kind, approximate.Reach(16, 32))
    rng = np.random.default_rng(0)
    raw = np.maximum(rng.normal(size=(4000, 6)) @ rng.normal(size=(6, 80)) - 2, 0).astype(np.float32)
    X, everyone = form(raw), np.arange(4000)
    for queries, among in (everyone, everyone), (everyone[:2500], everyone[2000:]):
        found, distances = approximate.search(X, queries, among, 7)
        assert np.isin(found, among).all() and not (found == queries[:, None]).any()
        assert (np.diff(np.sort(found), axis=1) > 0).all()
        assert distances == pytest.approx(
            ((raw[queries, None] - raw[found]) ** 2).sum(axis=2), rel=1e-4, abs=1e-6
        )
        assert np.mean(distances <= search(X, queries, among, 7)[1][:, -1:]) > 0.95
        assert np.array_equal(found, approximate.search(X, queries, among, 7)[0])


@pytest.mark.parametrize("form", [np.asarray, compact])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_search_in_parts_equals_one_in_a_piece(form, threads, monkeypatch):
    X, everyone = np.random.default_rng(0).integers(4, size=(2500, 6)).astype(np.float32), np.arange(2500)
    asked = [(everyone, everyone), (everyone[:900], everyone[600:])]
    expected = [search(X, *rows, 5) for rows in asked]
    monkeypatch.setattr(exact, "_MAX_BLOCK_ROWS", 300)
    for rows, whole in zip(asked, expected, strict=True):
        assert all(map(np.array_equal, search(form(X), *rows, 5, threads), whole))


def test_processes_on_a_cold_cache_build_once_and_outlive_a_dead_builder(monkeypatch):
    monkeypatch.setenv("HASHBENCH_CACHE", "cache")
    script = "from hashbench.core.cache import cached; import numpy, os, time; cached('x', 1, 1, lambda: {})"
    dying = script.format("os._exit(0)")
    slow = script.format("(open('built', 'a').write('x'), time.sleep(1), {'a': numpy.ones(1)})[2]")
    python(dying)
    with ThreadPoolExecutor() as pool:
        list(pool.map(python, [slow] * 3))
    assert Path("built").read_text() == "x"
