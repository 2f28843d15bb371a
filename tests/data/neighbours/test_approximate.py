import numpy as np
import pytest

from hashbench.data.neighbours import approximate
from hashbench.data.neighbours.exact import search
from hashbench.data.sparse import compact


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
