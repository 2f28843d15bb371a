import faiss
import numpy as np
import pytest

from hashbench.data.neighbours import exact
from hashbench.data.neighbours.exact import search
from hashbench.data.sparse import compact


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_search_agrees_with_faiss_across_tiles(scale):
    X = np.random.default_rng(0).normal(size=(2500, 20)).astype(np.float32)
    index = faiss.IndexFlatL2(20)
    index.add(X)
    found, _ = search(X * np.float32(scale), np.arange(2500), np.arange(2500), 5)
    assert np.mean(found == index.search(X, 6)[1][:, 1:]) > 0.999


@pytest.mark.parametrize("form", [np.asarray, compact])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_search_in_parts_equals_one_in_a_piece(form, threads, monkeypatch):
    X, everyone = np.random.default_rng(0).integers(4, size=(2500, 6)).astype(np.float32), np.arange(2500)
    asked = [(everyone, everyone), (everyone[:900], everyone[600:])]
    expected = [search(X, *rows, 5) for rows in asked]
    monkeypatch.setattr(exact, "_MAX_BLOCK_ROWS", 300)
    for rows, whole in zip(asked, expected, strict=True):
        assert all(map(np.array_equal, search(form(X), *rows, 5, threads), whole))
