import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from hashbench.evaluation.curves import Curve
from hashbench.report.statistics import mean_curve, summarise


@given(st.integers(0, 10**6), st.integers(2, 10))
def test_intervals_agree_with_scipy(seed, seeds):
    values = np.random.default_rng(seed).normal(size=seeds)
    expected = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert summarise(values)[3:] == pytest.approx(tuple(expected))


def test_curves_of_databases_of_other_sizes_are_averaged_at_the_same_k():
    short = Curve([1, 10, 30], [0.1, 0.5, 1.0], [0.9, 0.6, 0.4])
    long = Curve([1, 10, 20, 40], [0.1, 0.3, 0.65, 1.0], [0.7, 0.4, 0.3, 0.2])
    at, x, y = mean_curve([short, long])
    assert at == [1, 10, 20, 40]
    assert x == pytest.approx([0.1, 0.4, 0.7, 1.0])
    assert [value.mean for value in y] == pytest.approx([0.8, 0.5, 0.4, 0.3])
