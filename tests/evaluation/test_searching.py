import faiss
import numpy as np
import pytest

from hashbench.evaluation import Bits, Codesets, nearest


def test_the_distances_are_those_of_faiss():
    rng = np.random.default_rng(0)
    queries, items = rng.random((7, 24)) < 0.5, rng.random((300, 24)) < 0.5
    index = faiss.IndexBinaryFlat(24)
    index.add(Bits(items).packed())
    rows, distances = nearest(queries, Bits(items), k=5)
    assert np.array_equal(distances, index.search(Bits(queries).packed(), 5)[0])
    assert np.array_equal(distances, (queries[:, None] != items[rows]).sum(axis=2))
    assert nearest(queries, items[:3], k=5)[0].shape == (7, 3)


def test_ties_do_not_favour_the_first_rows():
    (rows,), _ = nearest([[1]], np.ones((100, 1)), k=10)
    assert len(set(rows)) == 10 and rows.max() > 50


def test_codesets_have_the_distance_that_they_are_scored_by():
    items = Codesets([[1, 1, 1, 0], [0, 0, 0, -1], [1, 1, 0, -1]], 3)
    rows, distances = nearest(items[[2]], items)
    assert rows.tolist() == [[2, 1, 0]] and distances[0] == pytest.approx([0, 1 / 2, 2 / 3])


@pytest.mark.parametrize(
    ("items", "k", "words"),
    [
        (np.ones((3, 8)), 1, "same model"),
        (np.ones((3, 4)), 0, "k must be"),
        (np.full((3, 4), 0.3), 1, "real values"),
    ],
)
def test_bad_arguments_are_refused(items, k, words):
    with pytest.raises(ValueError, match=words):
        nearest(np.ones((1, 4)), items, k)
