from dataclasses import replace

import numpy as np
import pytest
from helpers import clusters, dataset
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from hashbench.core.errors import InputError
from hashbench.core.streams import stream
from hashbench.data.missingness import Missingness
from hashbench.data.split import draw_split
from hashbench.data.spoiling import Spoiling


def split_of(data, seed=0, pdr=0.0, **options):
    return draw_split(data, 0.2, seed, Missingness(pdr), **options)


def first_drawn(rows, share, seed, purpose):
    """The first rows of a random order, as a slow and obvious program would take them."""
    order = stream(seed, purpose).permutation(len(rows))
    return [rows[place] for place in order[: round(share * len(rows))]]


@given(st.integers(0, 1000), st.floats(0.02, 1))
def test_each_fault_equals_an_obvious_loop(seed, share):
    views, classes = clusters(150)
    data = dataset(views, classes)
    split = split_of(data, seed, pdr=0.3)

    expected = np.eye(4, dtype=bool)[classes]
    for row, draw in zip(
        first_drawn(split.train, share, seed, "label noise"),
        stream(seed, "wrong labels").random(150),
        strict=False,
    ):
        others = [other for other in (3, 2, 1, 0) if other != classes[row]]
        expected[row] = np.arange(4) == others[int(3 * draw)]
    for row in first_drawn(split.train, share / 2, seed, "hidden labels"):
        expected[row] = False
    texts = views[1].copy()
    ring = first_drawn(split.train[split.observed.all(axis=1)], share, seed, "pair noise")
    for place, row in enumerate(ring):
        texts[row] = views[1][ring[(place + 1) % len(ring)]]

    spoilt = Spoiling(share, share, share / 2).applied(data, split, seed)
    assert np.array_equal(spoilt.labels, expected)
    assert np.array_equal(spoilt.views[0], views[0]) and np.array_equal(spoilt.views[1], texts)
    assert np.array_equal(data.labels.argmax(axis=1), classes) and np.array_equal(data.views[1], views[1])


@given(st.integers(0, 1000), st.floats(0.01, 0.9), st.booleans())
def test_faults_are_nested_and_strike_whole_groups(seed, share, has_several_labels):
    rng = np.random.default_rng(seed)
    groups = rng.integers(60, size=200)
    labels = (
        (rng.random((60, 5)) < 0.4) | np.eye(5, dtype=bool)[np.arange(60) % 5]
        if has_several_labels
        else np.arange(60) % 5
    )
    views = [rng.normal(size=(200, 3)), np.column_stack([np.arange(200.0), np.ones(200)])]
    data = dataset(views, labels[groups]).grouped_by(groups)
    split = split_of(data, seed)
    for fault in "label_noise", "hidden_labels", "pair_noise":
        low, high = (Spoiling(**{fault: value}).applied(data, split, seed) for value in (share, share + 0.1))
        sources = low.views[1][:, 0].astype(int)
        is_spoilt = (low.labels != data.labels).any(axis=1) | (sources != np.arange(200))
        assert (
            np.array_equal(is_spoilt, np.isin(groups, groups[is_spoilt]))
            and not is_spoilt[split.queries].any()
        )
        assert abs(is_spoilt.sum() - share * len(split.train)) < 20
        assert np.array_equal(high.labels[is_spoilt], low.labels[is_spoilt])
        assert len(np.unique(np.column_stack([groups, low.labels]), axis=0)) == len(set(groups))
        if fault == "pair_noise":
            assert sorted(sources) == list(range(200)) and (groups[sources] != groups)[is_spoilt].all()
            assert (high.views[1][:, 0] != np.arange(200))[is_spoilt].all()
        elif fault == "label_noise":
            assert {*map(bytes, low.labels[split.train])} <= {*map(bytes, data.labels[split.train])}


def test_a_wrong_class_is_drawn_evenly_from_those_that_train():
    classes = np.minimum(np.arange(6000) % 10, 4)
    data = dataset([np.ones((6000, 2))] * 2, classes)
    split = split_of(data, unseen=1)
    wrong = Spoiling(label_noise=1).applied(data, split, 0).labels.argmax(axis=1)
    trained = set(classes[split.train])
    for true in trained:
        found, counts = np.unique(wrong[split.train][classes[split.train] == true], return_counts=True)
        assert set(found) == trained - {true} and chisquare(counts).pvalue > 0.001


def test_what_cannot_be_spoilt_is_refused():
    data = dataset(*clusters(50))
    with pytest.raises(InputError, match="the same labels"):
        Spoiling(label_noise=0.5).applied(replace(data, labels=np.ones((50, 2), bool)), split_of(data), 0)
    with pytest.raises(InputError, match="too few training examples still have every modality"):
        Spoiling(pair_noise=1).applied(data, split_of(data, pdr=39 / 40), 0)
