import numpy as np
import pytest
from helpers import BUILT_IN, clusters

from hashbench.baselines import CMSSH
from hashbench.evaluation import evaluate
from hashbench.experiment import fit
from hashbench.hashing import PLH, SM2H
from hashbench.hashing.method import uses_labels

VIEWS, CLASSES = clusters(240)
IS_KNOWN = np.random.default_rng(0).random(240) < 0.5
PARTLY_KNOWN = np.where(IS_KNOWN, CLASSES, np.nan)
OBSERVED = np.array([[True, True]] * 3 + [[True, False], [False, True]])[np.arange(240) % 5]
SKIPPING = [case for case in BUILT_IN if uses_labels(case.values[0]) and case.id != "plh"]


@pytest.mark.parametrize("method", [*SKIPPING, CMSSH(pairs="labels")])
def test_a_baseline_is_fitted_as_if_the_unlabelled_examples_were_new(method):
    hasher = fit(method, VIEWS, 8, labels=PARTLY_KNOWN, observed=OBSERVED)
    alone = fit(
        method, [X[IS_KNOWN] for X in VIEWS], 8, labels=CLASSES[IS_KNOWN], observed=OBSERVED[IS_KNOWN]
    )
    assert np.array_equal(hasher.encode(VIEWS[0], 0), alone.encode(VIEWS[0], 0))
    assert np.array_equal(hasher.codes_for(0)[IS_KNOWN], alone.codes_for(0))

    has_only_texts = ~IS_KNOWN & ~OBSERVED[:, 0]
    assert np.array_equal(hasher.codes_for(1)[has_only_texts], alone.encode(VIEWS[1][has_only_texts], 1))
    has_both = ~IS_KNOWN & OBSERVED.all(axis=1)
    searched = [1] if alone.separate else [0, 1]
    assert np.array_equal(
        hasher.codes_for(0)[has_both], alone.encode([VIEWS[t][has_both] for t in searched], searched)
    )


@pytest.mark.parametrize("method", [PLH(steps=50), SM2H(pairs="labels")], ids=["plh", "sm2h"])
def test_a_method_that_uses_them_puts_them_with_their_own_classes(method):
    hasher = fit(method, VIEWS, 32, labels=PARTLY_KNOWN)
    codes = hasher.codes[~IS_KNOWN]
    assert evaluate(codes, hasher.codes[IS_KNOWN], CLASSES[~IS_KNOWN], CLASSES[IS_KNOWN], "map")["map"] > 0.6
    assert evaluate(codes, hasher.codes, np.zeros(len(codes)), IS_KNOWN, "map")["map"] < 0.62
