import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rankings import first_ranks_over_all_orders, names, over_all_orders, problem
from sklearn.metrics import average_precision_score, ndcg_score

from hashbench.evaluation import Bits, evaluate
from hashbench.evaluation.score import score


def ranked(distances, relevant, *metrics):
    """One query, and items at these Hamming distances from it."""
    codes = np.arange(max(distances) + 1) < np.array(distances)[:, None]
    return list(evaluate(np.zeros((1, codes.shape[1])), codes, [1], np.array(relevant), metrics).values())


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1)), min_size=1, max_size=7), st.data())
def test_metrics_are_the_mean_over_all_tie_orders(items, data):
    distances, relevant = zip(*items, strict=True)
    k = data.draw(st.integers(1, len(items)))
    assert ranked(distances, relevant, *names(k)) == pytest.approx(over_all_orders(distances, relevant, k))


def test_rankings_worked_out_on_paper():
    for order in set(itertools.permutations([1, 1, 0, 0])):
        assert ranked([0] * 4, order, "map", "map@2") == pytest.approx([49 / 72, 2 / 3])
    assert ranked([0, 1, 1, 1, 2, 2], [1, 1, 0, 0, 1, 0], "map", "precision@2") == pytest.approx(
        [409 / 540, 2 / 3]
    )
    assert ranked(range(6), [1, 0, 0, 1, 1, 1], "map@3") == pytest.approx([1])


def test_a_query_with_no_hit_stays_in_the_mean():
    assert evaluate([[0], [1]], [[0], [1]], [0, 7], [0, 1], "map") == pytest.approx({"map": 0.5})


def test_without_ties_map_is_scikit_learns():
    rng = np.random.default_rng(0)
    distances, relevant = rng.permutation(300), rng.integers(2, size=300)
    assert ranked(distances, relevant, "map") == pytest.approx(
        [average_precision_score(relevant, -distances)]
    )


@given(st.integers(0, 10**6), st.integers(1, 10))
def test_percentage_is_the_chance_of_the_partner_in_the_first_places(seed, places):
    queries, items = np.random.default_rng(seed).integers(2, size=(2, 10, 3))
    expected = []
    for q in range(10):
        distances = (items != queries[q]).sum(axis=1)
        ranks = (distances < distances[q]).sum() + np.arange((distances == distances[q]).sum())
        expected.append(np.mean(ranks < places))
    (found,) = evaluate(queries, items, np.zeros(10), np.zeros(10), f"percentage@{places / 10}").values()
    assert found == pytest.approx(np.mean(expected))


def test_a_tiny_percentage_keeps_its_name():
    assert list(evaluate([[0], [1]], [[0], [1]], [0, 1], [0, 1], "percentage@0.00005")) == [
        "percentage@0.00005"
    ]


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 8))
def test_ndcg_is_the_mean_over_all_tie_orders(seed, items, k):
    arrays, distances, shared = problem(seed, items)

    def dcg(grades):
        return sum((2**grade - 1) / np.log2(rank + 2) for rank, grade in enumerate(grades[:k]))

    expected = []
    for d, grades in zip(distances, shared, strict=True):
        orders = [
            list(order)
            for order in itertools.permutations(range(items))
            if (np.diff(d[list(order)]) >= 0).all()
        ]
        expected.append(np.mean([dcg(grades[order]) for order in orders]) / (dcg(sorted(grades)[::-1]) or 1))
    found = evaluate(*arrays, [f"ndcg@{k}", "map"])
    assert found[f"ndcg@{k}"] == pytest.approx(np.mean(expected))
    assert found["map"] == evaluate(*arrays, "map")["map"]


def test_ndcg_with_many_labels_and_bits_is_scikit_learns():
    arrays, distances, shared = problem(0, 5000, bits=1000, labels=150)
    expected = ndcg_score(2.0**shared - 1, -distances, k=50)
    assert evaluate(*arrays, "ndcg@50")["ndcg@50"] == pytest.approx(expected)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(0, 5))
def test_the_ball_of_a_radius_by_counting(seed, items, radius):
    arrays, distances, shared = problem(seed, items)
    inside = distances <= radius
    hits = (inside & (shared > 0)).sum(axis=1)
    precision, recall = (np.mean(hits / np.maximum(flags.sum(axis=1), 1)) for flags in (inside, shared > 0))
    found = score(
        Bits(arrays[0]),
        Bits(arrays[1]),
        *arrays[2:],
        [f"precision@r{radius}", f"recall@r{radius}"],
        ["radius"],
    )
    assert list(found.values.values()) == pytest.approx([precision, recall])
    assert found.empty_balls == {radius: pytest.approx(np.mean(~inside.any(axis=1)))}
    curve = found.curves["radius"]
    assert (curve.y[min(radius, 3)], curve.x[min(radius, 3)]) == pytest.approx((precision, recall))


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 8))
def test_hits_and_the_median_rank_over_all_tie_orders(seed, items, k):
    arguments, distances, shared = problem(seed, items, bits=2)
    ranks = list(map(first_ranks_over_all_orders, distances, shared > 0))
    found = score(Bits(arguments[0]), Bits(arguments[1]), *arguments[2:], [f"hit@{k}", "median_rank"]).values
    assert found[f"hit@{k}"] == pytest.approx(np.mean([np.mean(own <= min(k, items)) for own in ranks]))
    assert found["median_rank"] == pytest.approx(np.median([own.mean() for own in ranks]))


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_the_chance_of_the_median_rank_is_that_of_all_random_orders(seed, items):
    arguments, _, shared = problem(seed, items)
    ranks = [first_ranks_over_all_orders([0] * items, relevant) for relevant in shared > 0]
    found = score(Bits(arguments[0]), Bits(arguments[1]), *arguments[2:], ["median_rank"]).chance
    assert found["median_rank"] == np.median(ranks)


def test_a_hit_and_a_first_rank_worked_out_on_paper():
    # The second group has four items, of which two are relevant.
    found = ranked([0, 1, 1, 1, 1], [0, 1, 0, 1, 0], "hit@1", "hit@2", "hit@3", "hit@4", "median_rank")
    assert found == pytest.approx([0, 1 / 2, 5 / 6, 1, 1 + 5 / 3])


def test_r_at_k_has_two_meanings():
    with pytest.raises(ValueError, match=r"Write hit@5 for .* or recall@5"):
        ranked([0], [1], "R@5")
