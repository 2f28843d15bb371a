import pytest
from hypothesis import given
from hypothesis import strategies as st
from rankings import problem

from hashbench.evaluation import Bits, Codesets
from hashbench.evaluation.score import score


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
