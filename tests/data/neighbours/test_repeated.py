import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hashbench.data.neighbours.repeated import search_among_themselves


@given(st.integers(0, 1000), st.integers(1, 12))
def test_rows_with_many_copies_have_the_neighbours_of_brute_force(seed, k):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(40, 4)).astype(np.float32)[
        rng.integers(40, size=200) * rng.integers(2, size=200)
    ]
    rows = np.sort(rng.permutation(200)[:150])
    squared = ((X[rows, None] - X[rows]) ** 2).sum(axis=2) + np.diag(np.full(150, np.inf))
    order = np.argsort(squared, axis=1, kind="stable")[:, :k]
    found, distances = search_among_themselves(X, rows, k, threads=1)
    assert np.array_equal(found, rows[order])
    assert np.array_equal(distances, np.take_along_axis(squared, order, 1))
