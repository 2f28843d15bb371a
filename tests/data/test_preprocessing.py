import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from hashbench.data.preprocessing import normalise_rows
from hashbench.data.sparse import compact


@pytest.mark.parametrize("form", [np.asarray, compact])
def test_row_normalisation_is_scikit_learns(form):
    X = np.array([[1, 3, 0], [0, 0, 0], [2, 2, 4]], np.float32)
    for kind, expected in {
        "l1": normalize(X, "l1"),
        "l2": normalize(X),
        "sqrt": normalize(X, "l1") ** 0.5,
    }.items():
        assert csr_array(normalise_rows(form(X), kind)).toarray() == pytest.approx(expected)
