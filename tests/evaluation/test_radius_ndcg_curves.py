"""The metrics within a radius, NDCG and the curves, against enumeration."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from hashbench.evaluation import Bits, Codesets, evaluate
from hashbench.evaluation.score import score


def problem(seed, items, bits=3, labels=4):
    rng = np.random.default_rng(seed)
    codes, flags = rng.random((items + 3, bits)) < 0.5, rng.random((items + 3, labels)) < 0.45
    distances = (codes[:3, None] != codes[3:]).sum(axis=2)
    return (codes[:3], codes[3:], flags[:3], flags[3:]), distances, flags[:3].astype(int) @ flags[3:].T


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


@given(st.integers(0, 10**6), st.integers(7, 60), st.booleans())
def test_every_point_of_a_curve_is_the_matching_metric(seed, items, sets):
    arrays, _, _ = problem(seed, items, bits=5)
    codes = [Codesets(X - 0.3, 3) if sets else Bits(X) for X in arrays[:2]]
    found = score(*codes, *arrays[2:], ["precision@7"], ["pr", "topn"])
    pr, top = found.curves["pr"], found.curves["topn"]
    assert 7 in pr.at and 7 in top.at and pr.at[-1] == items and top.x == top.at
    for family, curve, values in ("precision", "pr", "y"), ("recall", "pr", "x"), ("precision", "topn", "y"):
        at_each = score(*codes, *arrays[2:], [f"{family}@{k}" for k in found.curves[curve].at])
        assert getattr(found.curves[curve], values) == pytest.approx(list(at_each.values.values()))
        assert getattr(found.chance_curves[curve], values) == pytest.approx(list(at_each.chance.values()))


def test_codesets_have_no_radius():
    codes = Codesets(np.eye(4), 1)
    with pytest.warns(UserWarning, match="no Hamming radius"):
        found = evaluate(codes, codes, range(4), range(4), ["precision@r2", "ndcg@1"])
    assert np.isnan(found["precision@r2"]) and found["ndcg@1"] == 1
