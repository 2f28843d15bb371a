import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashbench.evaluation import Bits, Codesets
from hashbench.evaluation.codes import UnitVectors
from hashbench.evaluation.relevance import Relevance
from hashbench.evaluation.score import score, score_by_relevance

METRICS = [
    "hit@1",
    "hit@4",
    "median_rank",
    "map",
    "map@5",
    "precision@3",
    "recall@3",
    "ndcg@5",
    "precision@r1",
]


@given(st.integers(0, 10**6), st.sampled_from([Bits, lambda values: Codesets(values, 2), UnitVectors]))
def test_pairs_score_as_if_each_item_were_a_class(seed, kind):
    rng = np.random.default_rng(seed)
    queries, items = kind(rng.normal(size=(9, 4))), kind(rng.normal(size=(20, 4)))
    query_numbers, item_numbers = rng.integers(8, size=9), rng.integers(7, size=20)
    by_pairs = score_by_relevance(
        queries, items, Relevance.of_pairs(query_numbers, item_numbers), METRICS, ["pr"]
    )
    classes = np.eye(8, dtype=bool)
    assert by_pairs == score(queries, items, classes[query_numbers], classes[item_numbers], METRICS, ["pr"])


def test_pairs_in_a_database_that_is_ranked_by_shared_ones():
    codes = np.random.default_rng(0).integers(2, size=(40_000, 48))
    numbers = np.arange(40_000) // 2
    relevance = Relevance.of_pairs(numbers[:6], numbers)
    scores = score_by_relevance(Bits(codes[:6]), Bits(codes), relevance, ["hit@1", "recall@1"])
    assert scores.values == pytest.approx({"hit@1": 1, "recall@1": 0.5})
    assert scores.chance["hit@1"] == pytest.approx(2 / 40_000, abs=1e-9)
