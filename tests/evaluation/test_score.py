import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashbench.evaluation import Bits, Codesets, evaluate
from hashbench.evaluation.score import score

METRICS = ["map", "precision@3", "recall@2", "ndcg@4", "map@3", "map@100"]
SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.sampled_from([Bits, lambda values: Codesets(values, 2)]))
def test_a_query_among_the_queries_skips_its_whole_group(seed, kind):
    rng = np.random.default_rng(seed)
    codes = kind(rng.normal(size=(24, 5)))
    labels = rng.random((24, 3)) < 0.4
    groups = rng.integers(9, size=24)
    each = [
        score(codes[[q]], codes[groups != own], labels[[q]], labels[groups != own], METRICS)
        for q, own in enumerate(groups)
    ]
    found = score(codes, codes, labels, labels, METRICS, own_groups=groups)
    for field in "values", "chance", "perfect":
        expected = {name: np.mean([getattr(one, field)[name] for one in each]) for name in METRICS}
        assert getattr(found, field) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_perfect_score_is_the_best_over_all_orders(seed):
    rng = np.random.default_rng(seed)
    query = Bits(np.zeros((1, 5)))
    query_labels = np.array([[1, 1, 0]], bool)
    labels = rng.random((5, 3)) < 0.12 * seed
    metrics = [*METRICS, "precision@5"]
    by_order = [
        score(query, Bits(np.tri(5)[list(order)]), query_labels, labels, metrics)
        for order in itertools.permutations(range(5))
    ]
    best = {name: max(scores.values[name] for scores in by_order) for name in metrics}
    assert all(scores.perfect == pytest.approx(best) for scores in by_order)


def test_the_perfect_score_of_a_ball_and_of_a_partner():
    codes = Bits(np.eye(4))
    labels = np.array([[1, 0], [1, 0], [0, 1], [0, 0]], bool)
    found = score(
        codes, codes, labels, labels, ["precision@r1", "recall@r1", "percentage@0.1", "percentage@0.5"]
    )
    assert list(found.perfect.values()) == pytest.approx([0.75, 0.75, 0.4, 1])


@given(SEEDS)
def test_a_block_has_the_sum_of_its_own_queries(seed):
    rng = np.random.default_rng(seed)
    queries, items = Bits(rng.normal(size=(30, 6))), Bits(rng.normal(size=(40, 6)))
    query_labels, labels = rng.random((30, 3)) < 0.4, rng.random((40, 3)) < 0.4
    blocks = rng.integers(3, size=30)
    found = score(queries, items, query_labels, labels, ["map"], query_blocks=blocks).blocks["map"]
    for block in np.unique(blocks):
        inside = blocks == block
        alone = score(queries[inside], items, query_labels[inside], labels, ["map"]).values["map"]
        assert found.queries[block] == inside.sum()
        assert found.sums[block] == pytest.approx(alone * inside.sum(), abs=1e-8)


@pytest.mark.parametrize("form", [np.asarray, np.tanh, np.abs, lambda X: np.round(3 * X), np.ndarray.tolist])
def test_real_values_are_not_scored_by_their_signs_unasked(form):
    values = np.random.default_rng(0).normal(size=(20, 8))
    classes = np.arange(20) % 2
    with pytest.raises(ValueError, match=r"holds real values.*`database_codes > 0`"):
        evaluate(values > 0, form(values), classes, classes, "map")
    forms = values > 0, np.sign(values), (values > 0).astype(int), Bits(values)
    assert len({evaluate(codes, codes, classes, classes, "map")["map"] for codes in forms}) == 1
