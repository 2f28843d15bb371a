import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from hashbench.evaluation.score import Blocks
from hashbench.report.significance import Sample, compare, holm, paired_test

SEEDS = st.integers(0, 10**6)


def sample(means, queries=10):
    """From each block's mean score, seeds x blocks."""
    blocks = [Blocks([queries] * len(row), (queries * row).tolist()) for row in means]
    return Sample(means.mean(axis=1).tolist(), blocks)


def against_zero(means, items_are_queries=False):
    return paired_test(sample(means), sample(0 * means), items_are_queries)


@given(SEEDS, st.integers(3, 10))
def test_with_one_source_of_luck_it_is_students_test(seed, seeds):
    rng = np.random.default_rng(seed)
    of_seeds, of_blocks = rng.normal(0.5, size=(seeds, 1)), rng.normal(0.3, size=(1, 20))
    for luck in of_seeds, of_blocks:
        found = against_zero(np.broadcast_to(luck, (seeds, 20)))
        expected = scipy.stats.ttest_1samp(luck.ravel(), 0)
        assert [found.p, found.ci_low, found.ci_high] == pytest.approx(
            [expected.pvalue, *expected.confidence_interval()]
        )


@given(SEEDS, st.booleans())
def test_with_both_it_is_welchs_test(seed, items_are_queries):
    means = np.random.default_rng(seed).normal(0.2, size=(5, 20))
    spread = means.mean(axis=0).std(ddof=1) * (2**0.5 if items_are_queries else 1)
    expected = scipy.stats.ttest_ind_from_stats(
        means.mean(), means.mean(axis=1).std(ddof=1), 5, 0, spread, 20, equal_var=False
    )
    assert against_zero(means, items_are_queries).p == pytest.approx(expected.pvalue)


def test_lucky_queries_earn_few_stars_however_steady_the_seeds_are():
    rng = np.random.default_rng(0)
    tests = [against_zero(rng.normal(size=20) + 0.01 * rng.normal(size=(10, 1))) for _ in range(1000)]
    assert 0.03 < np.mean([test.p <= 0.05 for test in tests]) < 0.07


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_a_lead_must_be_clear_and_tested():
    better = np.random.default_rng(0).normal(0.9, 0.01, size=(3, 20))
    worse = sample(np.full((3, 20), 0.1))

    def is_starred(own, other):
        return compare(own, [other], items_are_queries=True)[0].is_a_clear_lead

    assert is_starred(sample(better), worse)
    assert not is_starred(worse, sample(better))
    assert not is_starred(sample(better[:2]), sample(np.full((2, 20), 0.1)))
    assert not is_starred(sample(better[:, :4]), sample(np.full((3, 4), 0.1)))
    assert not is_starred(sample(np.full((3, 20), 0.9)), worse)
    assert not is_starred(Sample(better.mean(axis=1), blocks=[]), worse)
