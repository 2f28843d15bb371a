import numpy as np
import pytest
from scipy.sparse import csr_array

from hashbench.data.preprocessing import standardised
from hashbench.data.sparse import compact
from hashbench.data.view import mix


@pytest.mark.parametrize("form", [np.asarray, compact])
def test_a_view_acts_as_the_centred_scaled_matrix(form):
    rng = np.random.default_rng(0)
    raw = (rng.random((60, 30)) * (rng.random((60, 30)) < 0.1)).astype(np.float32)
    X = standardised(form(raw))
    dense = raw - raw.mean(axis=0)
    dense /= np.sqrt((dense**2).sum(axis=1).mean())
    M, W = rng.normal(size=(30, 4)), csr_array(rng.random((60, 60)) * (rng.random((60, 60)) < 0.1))
    for found, expected in [
        (X, dense),
        (X @ M, dense @ M),
        (X.T @ (dense @ M), dense.T @ dense @ M),
        (X.T @ mix(W, X), dense.T @ (W @ dense)),
        (X[5:9], dense[5:9]),
        (X.squared_norms, (dense**2).sum(axis=1)),
    ]:
        assert np.asarray(found) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "use",
    [
        lambda X: X.mean(axis=0),
        lambda X: np.eye(4) @ X,
        lambda X: X - 1,
        lambda X: X[:, 0],
        np.abs,
        lambda X: X.T.sum(),
    ],
)
def test_a_view_that_lacks_an_operation_says_what_to_use(use):
    with pytest.raises((AttributeError, TypeError), match=r"np\.asarray"):
        use(standardised(np.eye(4, dtype=np.float32)))
