from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rankings import names, over_all_orders

from hashbench.evaluation import Codesets, evaluate


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 7))
def test_codesets_rank_as_python_sets_do(seed, size, k):
    rng = np.random.default_rng(seed)
    A, labels = rng.normal(size=(10, 6)) * (rng.random((10, 6)) < 0.6), rng.integers(2, size=10)

    def similarity(a, b):
        total = Fraction(0)
        for sign in 1, -1:
            x, y = ({j for j in np.argsort(-abs(row))[:size] if sign * row[j] > 0} for row in (a, b))
            total += Fraction(len(x & y), max(len(x | y), 1))
        return total / 2

    expected = [
        over_all_orders([-similarity(A[q], item) for item in A[3:]], list(labels[3:] == labels[q]), k)
        for q in range(3)
    ]
    found = evaluate(Codesets(A[:3], size), Codesets(A[3:], size), labels[:3], labels[3:], names(k))
    assert list(found.values()) == pytest.approx(np.mean(expected, axis=0))
