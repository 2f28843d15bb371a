from dataclasses import replace

import numpy as np
import pytest
from helpers import clusters, dataset
from hypothesis import given
from hypothesis import strategies as st

from hashbench.core.streams import stream
from hashbench.data.groups import draw_rows
from hashbench.data.missingness import Missingness
from hashbench.data.split import draw_split
from hashbench.experiment.protocol.tuning import folds

SEEDS = st.integers(0, 10**6)
ROWS = 300


def grouped_data(seed, views=2):
    """Groups of uneven sizes, in which some rows lack a view or a label, or have another class."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(80, size=ROWS)
    matrices = [rng.normal(size=(ROWS, 3)) for _ in range(views)]
    matrices[-1][rng.random(ROWS) < 0.15] = np.nan
    classes = np.where(rng.random(ROWS) < 0.9, groups % 6, rng.choice([0, 1, np.nan], ROWS))
    return dataset(matrices, classes).grouped_by(groups)


@given(SEEDS, st.sampled_from([0, 0.3, 1]), st.sampled_from([None, 0.5]), st.sampled_from([None, 2]))
def test_no_group_is_on_both_sides_and_no_hidden_view_is_visible_in_a_copy(seed, pdr, train, unseen):
    data = grouped_data(seed, views=2 + seed % 2)
    split = draw_split(data, 0.2, seed, Missingness(pdr), train, unseen)
    trained = data.groups[split.train]
    assert not np.isin(data.groups[split.queries], [*trained, *data.groups[split.database]]).any()
    if unseen:
        assert not np.isin(data.groups[split.database], trained).any()
    assert split.observed.any(axis=1).all()
    hidden = data.observed[split.train] & ~split.observed
    for view in range(len(data.views)):
        assert not np.isin(trained[hidden[:, view]], trained[split.observed[:, view]]).any()
    complete = data.observed[split.train].all(axis=1)
    assert abs(hidden[complete].any(axis=1).sum() - pdr * complete.sum()) <= np.bincount(trained).max()


@given(SEEDS, st.booleans())
def test_tuning_folds_take_whole_groups(seed, full_size):
    data = grouped_data(seed)
    split = draw_split(data, 0.2, seed, Missingness(0.3))
    for fold in folds(split, data.labelled, 120, 4, seed, full_size, data.groups):
        assert len(fold.queries) and not np.isin(data.groups[fold.queries], data.groups[fold.train]).any()


@given(SEEDS)
def test_smaller_training_sets_and_lower_pdrs_are_nested(seed):
    data = grouped_data(seed)
    small, large = (draw_split(data, 0.2, seed, Missingness(), size).train for size in (50, 120))
    assert np.isin(small, large).all()
    low, high = (Missingness(pdr).hide(data.observed, seed, groups=data.groups) for pdr in (0.3, 0.6))
    changed = (low != data.observed).any(axis=1)
    assert changed.any() and np.array_equal(low[changed], high[changed])


@pytest.mark.parametrize(("count", "rows"), [(20, 20), (22, 20), (23, 25), (1, 5), (0, 0), (500, 100)])
def test_a_count_of_rows_is_rounded_to_whole_groups(count, rows):
    assert draw_rows(np.arange(100) // 5, count, np.random.default_rng(0)).sum() == rows


def test_a_large_group_is_drawn_as_often_as_a_small_one():
    groups = np.r_[np.zeros(10, int), np.arange(1, 191)]
    share = np.mean([draw_rows(groups, 100, np.random.default_rng(seed))[0] for seed in range(600)])
    assert share == pytest.approx(0.5, abs=0.06)


@given(SEEDS)
def test_without_groups_each_draw_is_a_plain_permutation_of_the_rows(seed):
    data = replace(grouped_data(seed), groups=None)
    split = draw_split(data, 40, seed, Missingness(0.5), train=150)
    candidates = np.flatnonzero(data.observed.all(axis=1) & data.labelled)
    queries = np.sort(stream(seed, "split").permutation(candidates)[:40])
    train = np.sort(stream(seed, "training rows").permutation(np.setdiff1d(range(ROWS), queries))[:150])
    assert np.array_equal(split.queries, queries) and np.array_equal(split.train, train)
    observed = data.observed[train]
    order = stream(seed, "missing views").permutation(np.flatnonzero(observed.all(axis=1)))
    for turn, row in enumerate(order[: round(0.5 * len(order))]):
        observed[row, turn % 2] = False
    assert np.array_equal(split.observed, observed)


@given(st.integers(0, 1000), st.floats(0, 1), st.floats(0, 1))
def test_splits_are_nested_and_even(seed, a, b):
    data = dataset(*clusters())
    low, high = (draw_split(data, 0.2, seed, Missingness(pdr)) for pdr in sorted([a, b]))
    assert sorted([*low.train, *low.queries]) == list(range(200))
    assert np.array_equal(low.queries, high.queries) and len(low.queries) == 40
    assert (high.observed <= low.observed).all() and high.observed.any(axis=1).all()
    lost = (~high.observed).sum(axis=0)
    assert lost.sum() == round(160 * max(a, b)) and abs(lost[0] - lost[1]) <= 1


def test_really_missing_views_are_never_queries():
    views, classes = clusters()
    views[0][:50] = np.nan
    split = draw_split(dataset(views, classes), 0.2, 0, Missingness(0.5))
    assert split.queries.min() >= 50 and len(split.queries) == 30
    assert split.observed.all(axis=1).sum() == 60
