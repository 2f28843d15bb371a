import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.sparse import compact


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
