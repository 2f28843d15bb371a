"""Training subsets, databases, queries and missing views, against a slow pipeline of the public functions."""

import functools
import itertools
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from helpers import BUILT_IN, cli, clusters, config, dataset, means, real, reported, rows, slow, write
from hypothesis import given
from hypothesis import strategies as st

from hashbench.baselines import CMFH
from hashbench.core.archive import read_archive
from hashbench.data.missingness import Losses, Missingness
from hashbench.data.neighbours import exact
from hashbench.evaluation import evaluate
from hashbench.experiment import fit
from hashbench.experiment.protocol.trial import Setting
from hashbench.hashing import PM2H, SM2H
from hashbench.hashing.numerics.cca import _of_many_views, _of_two_views

VIEWS, CLASSES = clusters(240, (12, 9, 7))


def three_views(**options):
    np.savez("d.npz", **dict(zip("ABC", VIEWS, strict=True)), Y=CLASSES)
    return {
        "loader": "file",
        "path": "d.npz",
        "views": list("ABC"),
        "labels": "Y",
        "modalities": list("ITS"),
    } | options


def slow_score(hasher, split, database, query):
    """One item at a time, as the documentation words it."""

    @functools.cache
    def every_row(*views):
        return hasher.encode([VIEWS[t] for t in views], list(views))

    def hashed(row, views):
        return every_row(*views)[row]

    def as_codes(codes):
        return hasher.codes.with_stored(
            np.packbits(codes, axis=1) if np.asarray(codes).dtype == bool else np.array(codes)
        )

    used = [int(number) - 1 for number in query.split("+")]
    unused = [t for t in range(3) if t not in used]
    queries, items = np.flatnonzero(split["is_query"]), np.flatnonzero(split["is_database"])
    if database == "heldout" and not unused:
        codes, others = as_codes([hashed(i, used) for i in queries]), ~np.eye(len(queries), dtype=bool)
        labels = CLASSES[queries]
        return np.mean(
            [
                evaluate(codes[[q]], codes[rest], labels[[q]], labels[rest], "map")["map"]
                for q, rest in enumerate(others)
            ]
        )
    if database == "unified":
        learned = dict(zip(np.flatnonzero(split["is_train"]), hasher.codes_for(used[0]), strict=True))
        codes = [
            learned[i] if i in learned else hashed(i, unused if hasher.separate else [0, 1, 2]) for i in items
        ]
    else:
        items = queries if database == "heldout" else items
        views = unused if database in ("cross", "heldout") else [int(n) - 1 for n in database.split("+")]
        codes = [hashed(i, views) for i in items]
    asking = as_codes([hashed(i, used) for i in queries])
    return evaluate(asking, as_codes(codes), CLASSES[queries], CLASSES[items], "map")["map"]


@pytest.mark.parametrize(
    ("entry", "method"),
    [
        ("pm2h", PM2H()),
        ({"method": "cmfh", "fill": "drop"}, CMFH(fill="drop")),
        ({"method": "sm2h", "codes": "separate"}, SM2H(codes="separate")),
    ],
)
def test_every_combination_equals_the_obvious_pipeline(entry, method):
    axes = {"query": ["I", "s", "T+I", "1+2+3"], "database": ["unified", "cross", "heldout", "T", "I+S"]}
    data = three_views(train=160, queries=20, centre=False)
    config(datasets=data, methods=entry, pdr=0.3, missing=["even", "T"], metrics="map", tables=[], **axes)
    cli("run", "c.yaml", "--out", "o"), cli("export", "c.yaml", "--out", "x")
    for missing, name in ("even", "d_pdr0.3_seed0"), ("2", "d_pdr0.3_missing2_seed0"):
        split = scipy.io.loadmat(f"x/{name}.mat", squeeze_me=True)
        train = split["is_train"] > 0
        assert train.sum() == 160 and split["observed"][~train].all()
        hasher = fit(method, [X[train] for X in VIEWS], 8, observed=split["observed"][train], centre=False)
        found = [row for row in rows("o/runs.csv", missing=missing, train=160) if row["method"] != "Chance"]
        # A query of all three leaves nothing for cross, and no joint one searches separate codes.
        assert len(found) == (17 if hasher.separate else 19)
        for row in found[:: 1 if missing == "even" else 5]:
            assert float(row["value"]) == pytest.approx(
                slow_score(hasher, split, row["database"], row["query"])
            )


def test_a_joint_code_is_the_sign_of_the_summed_outputs():
    hasher = fit(PM2H(), VIEWS, 16)
    outputs = [hasher.model.encode(hasher.preprocessors[t](VIEWS[t]), t) for t in (0, 2)]
    assert np.array_equal(hasher.encode([VIEWS[2], VIEWS[0]], [2, 0]), sum(outputs) > 0)


@pytest.mark.parametrize("method", BUILT_IN)
def test_nothing_outside_the_visible_training_views_is_learned_from(method):
    views = VIEWS if method.many_modalities else VIEWS[:2]
    setting = Setting(0.2, 0, 0.4, train=120)
    clean = setting.trial(dataset(views, CLASSES))
    rng, garbage, classes = np.random.default_rng(0), [], np.roll(CLASSES, 1)
    classes[clean.split.train] = CLASSES[clean.split.train]
    for t, view in enumerate(views):
        visible = clean.split.train[clean.split.observed[:, t]]
        garbage.append(view[rng.choice(visible, len(view))] * rng.choice([1, 1e4], (len(view), 1)))
        garbage[t][visible] = view[visible]
    first, second = (trial.fit(method, 8, 0) for trial in (clean, setting.trial(dataset(garbage, classes))))
    assert np.array_equal(first.codes, second.codes)
    assert all(np.array_equal(first.encode(X, t), second.encode(X, t)) for t, X in enumerate(views))


def test_with_a_subset_neighbours_are_sought_among_training_rows_only(monkeypatch):
    sizes, search = [], exact.search
    monkeypatch.setattr(
        exact, "search", lambda X, queries, among, k: sizes.append(len(among)) or search(X, queries, among, k)
    )
    cli(
        "run",
        config(datasets={"loader": "mfeat", "train": 300}, methods=["pm2h", "cvh"], pdr=0.2),
        "--out",
        "o",
    )
    assert 0 < max(sizes) <= 300


@given(st.integers(0, 1000), st.integers(2, 5), st.floats(0, 1), st.floats(0, 1), st.sampled_from([None, 1]))
def test_rows_that_lose_a_view_at_a_lower_pdr_lose_it_at_a_higher_one(seed, views, a, b, missing):
    losses, whole = (
        Losses.named("even" if missing is None else "B", "ABCDE"[:views]),
        np.ones((100, views), bool),
    )
    low, high = (Missingness(pdr, losses).hide(whole, seed) for pdr in sorted([a, b]))
    partial = ~low.all(axis=1)
    assert np.array_equal(low[partial], high[partial]) and high.any(axis=1).all()
    assert partial.sum() == round(100 * min(a, b))
    assert missing is None or np.delete(high, missing, axis=1).all()


def test_cca_of_many_views_is_ordinary_cca_for_two():
    M = np.random.default_rng(0).normal(size=(7, 4)) / 5
    (left, right), correlations = _of_two_views(M, 9)
    (first, second), general = _of_many_views({(0, 1): M}, [7, 4], 9)
    assert general == pytest.approx(correlations) and first @ second.T == pytest.approx(left @ right.T)


def test_a_separate_training_part_leaves_the_whole_database_to_be_hashed():
    cuts = {"tr": slice(100), "db": slice(50, 200), "te": slice(200, None)}
    np.savez(
        "d.npz",
        **{
            f"{n}_{part}": X[cut]
            for n, X in zip("ITL", (*VIEWS[:2], CLASSES), strict=True)
            for part, cut in cuts.items()
        },
    )
    out = cli(
        "run",
        config(
            datasets={"loader": "file", "path": "d.npz"}, methods="cmfh", metrics="map", database="unified"
        ),
        "--out",
        "o",
    ).stdout
    hasher = fit(CMFH(), [X[:100] for X in VIEWS[:2]], 8)
    database = hasher.encode([X[50:200] for X in VIEWS[:2]], [0, 1])
    expected = evaluate(hasher.encode(VIEWS[0][200:], 0), database, CLASSES[200:], CLASSES[50:200], "map")
    assert means("o", method="CMFH", query=1) == pytest.approx(expected["map"])
    assert "33% of them were used for training. Each database item is hashed from all" in " ".join(
        out.split()
    )


def test_stored_codes_of_three_views_score_alike_as_external_codes():
    outside = {"method": "external", "name": "Outside", "codes": "codes_{train}.npz"}
    axes = {"query": ["I", "I+T"], "database": ["unified", "cross"], "pdr": 0.3, "metrics": "map"}
    cli("run", config(datasets=three_views(train=100), methods="pm2h", **axes), "--out", "o")
    cli("export", "c.yaml", "--out", "x")
    with h5py.File(next(Path("o/codes").glob("*.h5"))) as file:
        codes = {name: np.unpackbits(file[name], axis=1) for name in file if "codes" in name}
    codes["split_id"] = scipy.io.loadmat("x/d_pdr0.3_seed0.mat")["split_id"]
    np.savez("codes_100.npz", **codes)
    cli("run", config(datasets=three_views(train=100), methods=["pm2h", outside], **axes), "--out", "o")
    assert np.array_equal(means("o", method="Outside"), means("o", method="PM2H"))
    del codes["query_codes_1_2"]
    np.savez("codes_100.npz", **codes)
    assert "no readable array 'query_codes_1_2'" in cli("run", "c.yaml", "--out", "o", status=1).stderr


@pytest.mark.parametrize(
    ("data", "keys", "words"),
    [
        ({"train": 500}, {}, "Set `train` to a count from 10 to 192"),
        ({"train": 1.5}, {}, "whole count"),
        ({}, {"query": "audio"}, "unknown modality 'audio'. Choose from: I, T, S, 1, 2, 3"),
        ({}, {"database": "I+4"}, "unknown modality '4'"),
        ({}, {"missing": "X"}, "unknown modality 'X'"),
        ({}, {"query": "I+i"}, "twice"),
        ({}, {"missing": "T", "pdr": 1}, "Lower `pdr`"),
        ({}, {"query": "I+T+S", "database": "cross"}, "leaves none"),
        (
            {},
            {"query": "I+T", "database": "unified", "methods": {"method": "sm2h", "codes": "separate"}},
            "one code for each modality",
        ),
        ({}, {"methods": "cmssh"}, "CMSSH takes two modalities"),
        ({}, {"methods": "old.py:Old"}, "Old takes two modalities"),
        ({"modalities": ["I", "T"]}, {}, "2 names for 3 modalities"),
        ({"modalities": ["I", "i", "S"]}, {}, "the same name"),
        *(({"modalities": ["I", "T", name]}, {}, "cannot name a modality") for name in ("2", "a+b", "Cross")),
    ],
)
def test_an_impossible_request_exits_2_before_any_run(data, keys, words):
    write(
        "old.py",
        "from hashbench.hashing import Method\nclass Old(Method):\n    def fit(self, train, bits, seed): ...",
    )
    assert words in cli("run", config(datasets=three_views(**data), **keys), status=2).stderr
    assert not Path("results").exists()


@slow
def test_three_real_views():
    data = {
        "loader": "file",
        "path": str(real("mat/uci_all.mat")),
        "views": ["I_tr", "T_tr", "P_tr"],
        "labels": "L_tr",
    }
    methods = [
        "pm2h",
        "sm2h",
        "kpm2h",
        "cmfh",
        "cca-itq",
        {"method": "cvh", "tune": {"affinity": ["identity", "neighbours"]}},
    ]
    cli(
        "run",
        config(datasets=data, methods=methods, bits=32, pdr=0.4, query=[1, 2, 3, "I+T+P"], metrics="map"),
        "--out",
        "o",
    )
    for method, query in itertools.product(["PM2H", "SM2H", "KPM2H", "CMFH", "CCA-ITQ", "CVH"], "123"):
        assert means("o", method=method, query=query) > 2 * means("o", method="Chance", query=query)
    assert means("o", method="PM2H", query="1+2+3") > max(means("o", method="PM2H", query=q) for q in "123")


def test_the_kind_of_search_is_in_the_key_and_the_caption():
    assert "approximate" not in cli("run", config(methods="pm2h"), "--out", "o").stdout
    assert "0 to do" in cli("run", "c.yaml", "--out", "o", "--set", "neighbours=exact").stderr
    result = cli("run", "c.yaml", "--out", "o", "--set", "neighbours=approximate")
    assert "1 to do" in result.stderr and "approximate neighbours" in reported("o")


@pytest.mark.parametrize(("seeds", "listed"), [(1, 680), (7, 2000)])
def test_tuning_on_a_large_subset_takes_the_cheaper_lists_and_gives_the_same_numbers(
    seeds, listed, monkeypatch
):
    monkeypatch.setenv("HASHBENCH_CACHE", "cache")
    methods = [
        {"method": "pm2h", "tune": {"gamma": [0.1, 1]}},
        {"method": "cvh", "tune": {"ridge": [0.1, 1]}},
    ]
    config(
        datasets={"loader": "mfeat", "train": 800}, methods=methods, pdr=0.3, seeds=seeds, tuning={"folds": 2}
    )
    cli("run", "c.yaml", "--out", "plain")
    assert not list(Path("cache").glob("neighbours-*"))
    monkeypatch.setattr("hashbench.experiment.running.jobs._MIN_ROWS_FOR_LISTS", 800)
    cli("run", "c.yaml", "--out", "listed")
    assert [len(read_archive(path)[1]["rows"]) for path in Path("cache").glob("neighbours-*")] == [listed] * 2
    assert Path("plain/runs.csv").read_bytes() == Path("listed/runs.csv").read_bytes()
