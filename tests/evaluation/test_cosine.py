import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity

from hashbench.evaluation import Bits, evaluate
from hashbench.evaluation.codes import UnitVectors
from hashbench.evaluation.score import score

METRICS = ["map", "map@4", "precision@3", "ndcg@6", "hit@2", "median_rank"]


@given(st.integers(0, 10**6), st.booleans())
def test_vectors_of_signs_rank_as_their_bits_do(seed, among_queries):
    rng = np.random.default_rng(seed)
    queries, items = rng.choice([-1, 1], size=(2, 14, 4))
    labels = rng.random((14, 4)) < 0.4
    groups = np.arange(14) // 2 if among_queries else None
    metrics = METRICS if among_queries else [*METRICS, "percentage@0.3"]
    expected, found = (
        score(kind(queries), kind(items), labels, labels, metrics, ["pr"], groups)
        for kind in (Bits, UnitVectors)
    )
    assert found.values == pytest.approx(expected.values) and found.perfect == pytest.approx(expected.perfect)
    assert found.curves["pr"].y == pytest.approx(expected.curves["pr"].y)


def test_map_is_scikit_learns():
    rng = np.random.default_rng(0)
    vectors, classes = rng.normal(size=(400, 6)) * rng.random((400, 1)), rng.integers(3, size=400)
    similarities = cosine_similarity(vectors[:100], vectors[100:])
    expected = [average_precision_score(classes[100:] == classes[q], similarities[q]) for q in range(100)]
    found = evaluate(
        UnitVectors(vectors[:100]), UnitVectors(vectors[100:]), classes[:100], classes[100:], "map"
    )
    assert found["map"] == pytest.approx(np.mean(expected), abs=1e-6)


def test_equal_items_tie_wherever_they_stand():
    rng = np.random.default_rng(0)
    items = UnitVectors(np.tile(rng.normal(size=301), (203, 1)))
    found = evaluate(
        UnitVectors(rng.normal(size=(7, 301))), items, np.ones(7), np.arange(203) == 202, "hit@1"
    )
    assert found["hit@1"] == pytest.approx(1 / 203)


def test_no_array_has_a_cell_for_each_query_and_item():
    rng = np.random.default_rng(0)
    vectors, classes = UnitVectors(rng.normal(size=(3000, 4))), rng.integers(20, size=3000)
    tracemalloc.start()
    evaluate(vectors, vectors, classes, classes, "map")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3000 * 3000
