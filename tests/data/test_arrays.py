import numpy as np
import pytest
from helpers import clusters, loaded

from hashbench.baselines import CVH
from hashbench.experiment import fit

(A, B), Y = clusters(400)
RNG = np.random.default_rng(0)
KEPT = (RNG.random((400, 1)) > 0.3).astype(float)
WIDE = RNG.normal(size=(400, 512))


def observed(view):
    np.savez("d.npz", A=view, B=B, Y=Y)
    return loaded(path="d.npz", views=["A", "B"], labels="Y").observed[:, 0]


@pytest.mark.parametrize(
    "view",
    [
        np.maximum(WIDE, 0),
        np.maximum(WIDE[:, :16], 0),
        np.maximum(WIDE - 1.5, 0),
        np.round(np.maximum(9 * WIDE, 0)),
    ],
    ids=["relu", "narrow", "sparse", "quantised"],
)
def test_zero_filled_rows_of_relu_features_are_missing(view):
    assert np.array_equal(observed(view * KEPT), KEPT[:, 0])


def test_one_zero_filled_row_is_missing_too():
    assert observed(np.maximum(WIDE, 0) * (np.arange(400) != 7)[:, None]).sum() == 399


@pytest.mark.parametrize("mean", [0.02, 0.1])
def test_empty_rows_among_small_counts_are_present(mean):
    counts = RNG.poisson(mean, size=(400, 40))
    assert not counts.any(axis=1).all() and observed(counts).all()
    assert observed(counts * RNG.random(40)).all()


@pytest.mark.parametrize("view", [A, np.maximum(WIDE, 0), A.astype(float) + 1e9])
def test_fit_reads_zero_rows_as_a_config_does_and_alters_no_input(view):
    filled = view * KEPT
    before = filled.copy()
    expected = fit(CVH(), [np.where(KEPT, view, np.nan), B], 8).codes
    assert np.array_equal(fit(CVH(), [filled, B], 8).codes, expected)
    assert np.array_equal(filled, before)
    assert not np.array_equal(fit(CVH(), [filled, B], 8, zero_is_missing=False).codes, expected)
