"""Views that training rows, queries and the database lack, against a slow and obvious pipeline."""

import itertools
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import cli, config, example, means, needs_torch, own_data, reported, rows, said, separated, write
from hypothesis import given
from hypothesis import strategies as st

from hashbench.baselines import AMSH, CMFH, GSPH
from hashbench.data.files.file_loader import File
from hashbench.data.missingness import Losses, Missingness
from hashbench.data.split import draw_split
from hashbench.experiment import fit
from hashbench.experiment.protocol.trial import Setting, Trial
from hashbench.hashing import PM2H

K, BITS = 10, 8
METRIC = f"precision@{K}"


def data(count=2, size=150, **options):
    views, classes = separated(size, 3, (7, 6, 5)[:count], 0.8)
    views = [view.astype(np.float32) for view in views]
    return views, classes, own_data(views, classes, **options)


def expected_precision(query, relevant, items):
    """Each item at the last distance that the first K reach has the same chance of being among them."""
    distances = (np.array(items) != query).sum(axis=1)
    last = np.sort(distances)[K - 1]
    inside, tied = distances < last, distances == last
    return (relevant[inside].sum() + (K - inside.sum()) * relevant[tied].mean()) / K


def obvious(method, views, classes, split, losses, cell, present):
    """The score and chance of one line of runs.csv, with every item hashed on its own."""
    count, train = len(views), list(split.train)
    asked = [int(word) - 1 for word in cell["query"].split("+")]
    others = [t for t in range(count) if t not in asked]
    hasher = fit(method, [X[train] for X in views], BITS, observed=split.observed, labels=classes[train])

    def code(row, shown, allowed):
        used = [t for t in allowed if shown[t]]
        return np.asarray(hasher.encode([views[t][[row]] for t in used], used))[0] if used else None

    shown = present.copy()
    lost = Missingness(float(cell["query_pdr"]), losses).among(tuple(asked))
    shown[np.ix_(split.queries, asked)] = lost.hide(shown[np.ix_(split.queries, asked)], 0, "/queries")
    queries = {row: code(row, shown[row], asked) for row in split.queries}

    if cell["database"] == "heldout":
        items = {row: code(row, present[row], others or asked) for row in split.queries}
    else:
        untrained, hiding = (
            np.setdiff1d(split.database, train),
            Missingness(float(cell["database_pdr"]), losses),
        )
        shown[train] = hiding.hide(present[train], 0)
        shown[untrained] = hiding.hide(present[untrained], 0, "/database")
        searched = {"cross": others, "unified": range(count)}.get(cell["database"])
        searched = searched or [int(word) - 1 for word in cell["database"].split("+")]
        items = {row: code(row, shown[row], searched) for row in split.database}
        if cell["database"] == "unified":
            items |= dict(zip(train, np.asarray(hasher.codes), strict=True))
    scores = []
    for row, query in queries.items():
        found = [item for item in items if items[item] is not None and (item != row or others)]
        if query is not None:
            relevant = classes[found] == classes[row]
            scores.append(
                (expected_precision(query, relevant, [items[item] for item in found]), relevant.mean())
            )
    return np.mean(scores, axis=0)


def check_every_line(method, entry, views, classes, missing, **keys):
    name = method.title
    config(datasets=entry, methods=name, missing=missing, metrics=METRIC, bits=BITS, tables=[], **keys)
    cli("run", "c.yaml", "--out", "o")
    loader = File(**{key: value for key, value in entry.items() if key != "loader"})
    dataset, losses = loader.load(), Losses.named(missing, "ABC"[: len(views)])
    lines = rows("o/runs.csv", method=name)
    for cell, chance in zip(lines, rows("o/runs.csv", method="Chance"), strict=True):
        split = draw_split(dataset, 0.2, 0, Missingness(float(cell["pdr"]), losses), entry.get("train"))
        expected = obvious(method, views, classes, split, losses, cell, dataset.observed)
        assert [float(cell["value"]), float(chance["value"])] == pytest.approx(list(expected), abs=1e-6), str(
            cell
        )
    return lines


@pytest.mark.parametrize("missing", ["even", "B", {"A": 0.3, "B": 0.7}], ids=str)
def test_every_combination_of_two_modalities(missing):
    views, classes, entry = data(train=80)
    keys = {"query": ["A", "A+B"], "database": ["heldout", "cross", "unified", "A+B"], "pdr": 0.5}
    keys |= {"query_pdr": [0, "same"], "database_pdr": [0, 0.3]}
    lines = check_every_line(PM2H(), entry, views, classes, missing, **keys)
    assert len(lines) == 7 * 4 and {line["query_pdr"] for line in lines} == {"0", "0.5"}
    joint = [line["value"] for line in lines if (line["query"], line["database"]) == ("1+2", "1+2")]
    assert len(set(joint)) == 4


@pytest.mark.parametrize("missing", ["even", {"A+B": 0.5, "C": 0.3, "A": 0.2}], ids=str)
def test_every_combination_of_three_modalities(missing):
    views, classes, entry = data(3)
    keys = {"query": ["B", "A+C", "A+B+C"], "database": ["heldout", "cross", "B+C"], "pdr": 0.4}
    assert (
        len(
            check_every_line(
                CMFH(), entry, views, classes, missing, **keys, query_pdr=0.6, database_pdr="same"
            )
        )
        == 8
    )


@pytest.mark.parametrize("method", [GSPH(), AMSH()], ids=lambda method: method.title)
def test_training_with_no_pair(method):
    views, classes, entry = data()
    keys = {"pdr": 1, "database": "cross", "database_pdr": [0, "same"]}
    lines = check_every_line(method, entry, views, classes, "even", **keys)
    assert all(float(line["value"]) > 0.5 for line in lines)


def test_queries_that_really_lack_a_view_are_kept():
    views, classes, _ = data(size=200)
    views[0][[3, 170, 171, 172]] = views[1][[5, 180, 181]] = np.nan
    entry = own_data(views, classes, queries={"last": 50})
    keys = {"query": ["A", "B", "A+B"], "database": ["heldout", "A+B"], "query_pdr": [0, 0.5]}
    check_every_line(PM2H(), entry, views, classes, "even", **keys)
    assert "5 queries lack a modality" in Path("o/report.md").read_text()


@given(st.integers(0, 999), st.integers(0, 200), st.floats(0, 1), st.integers(1, 99))
def test_each_share_is_met_to_within_one_example(seed, size, share, percent):
    losses = Losses.named({"A": percent / 100, "B+C": 1 - percent / 100}, "ABC")
    observed = Missingness(share, losses).hide(np.ones((size, 3), bool), seed)
    counts = [(observed == kept).all(axis=1).sum() for kept in ([0, 1, 1], [1, 0, 0])]
    assert sum(counts) == round(share * size) == (~observed.all(axis=1)).sum()
    assert abs(counts[0] - sum(counts) * percent / 100) <= 1


def exported(pattern, *names):
    (path,) = Path("splits").glob(pattern)
    with h5py.File(path) as file:
        return [file[name][()].astype(bool).squeeze() for name in names]


@pytest.mark.parametrize("pdr", [0.6, 1])
def test_garbage_in_whatever_is_hidden_changes_no_score(pdr):
    views, classes, entry = data(size=300, train=200, scale=True)
    tuned = {"method": "gsph", "tune": {"anchors": [20, 40]}}
    methods = [tuned, "amsh", "pm2h", "kpm2h", "sm2h", "cmfh", {"method": "cvh", "fill": "zeros"}]
    keys = {"missing": {"A": 0.4, "B": 0.6}, "query": "A+B", "database": "A+B", "tuning": {"bits": BITS}}
    config(
        datasets=entry, methods=methods, pdr=pdr, query_pdr=0.5, database_pdr="same", metrics="map", **keys
    )
    cli("run", "c.yaml", "--out", "clean")
    cli("export", "c.yaml", "--out", "splits", "--format", "h5")
    trained, queries, items, in_training = exported(
        "*=0.6_seed0.h5", "is_train", "is_query", "is_database", "observed"
    )
    shown = np.zeros((300, 2), bool)
    shown[queries], shown[items] = exported("*query_pdr*", "query_observed_1_2", "database_observed_1_2")
    assert np.array_equal(shown[trained], in_training[trained])
    assert (~shown[queries]).sum() == 30 and (~shown[items & ~trained]).sum() == 40 * pdr

    for t, X in enumerate(views):
        X[~shown[:, t]] = np.random.default_rng(t).normal(50, 99, X[~shown[:, t]].shape)
    own_data(views, classes)
    cli("run", "c.yaml", "--out", "spoilt")
    for name in "runs.csv", "tuning.csv":
        assert Path("clean", name).read_bytes() == Path("spoilt", name).read_bytes()


@pytest.mark.parametrize("change", ["query_pdr=[0, 0.3, same]", "database_pdr=0.7"])
def test_hiding_more_at_search_time_trains_nothing(monkeypatch, change):
    methods = ["cvh", {"method": "cmfh", "tune": {"gamma": [0.1, 1]}}]
    config(
        datasets=data()[2],
        methods=methods,
        pdr=0.4,
        query="1+2",
        database="1+2",
        metrics="map",
        keep="models",
    )
    cli("run", "c.yaml", "--out", "fresh", "--set", change)
    cli("run", "c.yaml", "--out", "o")
    monkeypatch.setattr(Trial, "fit", None)
    cli("run", "c.yaml", "--out", "o", "--set", change)
    assert rows("o/runs.csv") == rows("fresh/runs.csv")


def test_with_no_pairs_a_method_that_needs_them_has_a_blank_cell_and_tuning_says_how_it_judged():
    methods = ["cvh", {"method": "gsph", "tune": {"anchors": [20, 40]}}]
    config(
        datasets=data()[2], methods=methods, pdr=[0, 1], metrics="map", figures=None, tuning={"bits": BITS}
    )
    text = said(cli("run", "c.yaml", "--out", "o"))
    assert "the method needs examples that have every modality" in text
    assert "At PDR 1 there were too few pairs to validate on" in reported("o") and "UNFINISHED" not in text
    assert {row["method"] for row in rows("o/runs.csv", pdr=1)} == {"GSPH", "Chance"}
    assert "0 failed, 0 missing" in cli("status", "o").stdout and Path("o/figure-pdr.pdf").exists()


def test_tuning_scores_the_configs_own_tasks():
    entry = data(size=300)[2]
    methods = {"method": "cmfh", "tune": {"gamma": [0.1]}}
    config(datasets=entry, methods=methods, metrics="map", database="cross", tuning={"bits": BITS})
    found = {}
    for query in "1", "2", "[1, 2]":
        cli("run", "c.yaml", "--out", "o", "--set", f"query={query}")
        found[query] = float(rows("o/tuning.csv")[0]["validation_map"])
    assert found["1"] != found["2"] and found["[1, 2]"] == pytest.approx((found["1"] + found["2"]) / 2)


def test_external_codes_lose_the_same_views_as_a_method_does():
    views, _, entry = data(train=80)
    outside = {"method": "external", "name": "Outside", "codes": "codes.npz"}
    keys = {
        "query": ["A", "A+B"],
        "database": ["cross", "A+B"],
        "query_pdr": [0, 0.5],
        "database_pdr": [0, 0.5],
    }
    config(datasets=entry, methods=["cmfh", outside], pdr=0.5, metrics="map", **keys)
    cli("export", "c.yaml", "--out", "splits", "--format", "h5")
    with h5py.File("splits/d_pdr0.5_seed0.h5") as file:
        masks, arrays = (
            {name: file[name][()].astype(bool).squeeze() for name in file},
            {"split_id": file["split_id"][()]},
        )
    train = masks["is_train"]
    hasher = fit(CMFH(), [X[train] for X in views], BITS, observed=masks["observed"][train])
    for side, used in itertools.product(["query", "database"], [[0], [1], [0, 1]]):
        name = "_".join([f"{side}_codes", *(str(t + 1) for t in used)])
        arrays[name] = np.asarray(hasher.encode([views[t][masks[f"is_{side}"]] for t in used], used))
    np.savez("codes.npz", **arrays)
    cli("run", "c.yaml", "--out", "o")
    assert len(means("o", method="CMFH")) == 12
    assert means("o", method="Outside") == pytest.approx(means("o", method="CMFH"), abs=1e-9)


PRODUCT = """
    import numpy as np
    from hashbench.hashing import Fused, Method, Model

    def encode(views):
        return np.prod([np.asarray(X)[:, :4] for X in views.values()], axis=0)

    class Product(Method):
        needs_pairs = False

        def fit(self, train, bits, seed):
            return Model(np.ones((train.size, bits)), Fused(encode))
"""


def test_a_fused_hash_function_gets_the_features_of_all_that_an_item_has():
    views, classes, entry = data(centre=False)
    write("mine.py", PRODUCT)
    keys = {"query": "A+B", "database": "A+B", "pdr": 1, "query_pdr": 0.5, "bits": 4}
    cli("run", config(datasets=entry, methods="mine.py:Product", metrics=METRIC, **keys), "--out", "o")
    split = Setting(0.2, 0, 1).split(File(path="d.npz", views=["A", "B"], labels="Y").load())
    shown = np.ones((150, 2), bool)
    shown[split.queries] = Missingness(0.5).hide(shown[split.queries], 0, "/queries")
    codes = np.prod([np.where(shown[:, [t]], X[:, :4], 1) for t, X in enumerate(views)], axis=0) > 0
    items, labels = codes[split.database], classes[split.database]
    expected = np.mean(
        [expected_precision(codes[row], labels == classes[row], items) for row in split.queries]
    )
    assert means("o", method="Product") == pytest.approx([expected])


@needs_torch
def test_the_fusion_example_of_the_docs():
    example("method-interface.md", "fusion.py")
    config(methods="fusion.py:Fusion", bits=32, pdr=0.5, query="1+2", query_pdr=[0, "same"], database="1+2")
    cli("run", "c.yaml", "--out", "o")
    whole, partial = means("o", method="Fusion", metric="map")
    assert whole > partial > 0.6


def test_the_new_axes_are_in_tables_figures_and_captions():
    keys = {"query": "1+2", "database": "1+2", "missing": {"Fou": 0.3, "KL": 0.7}, "pdr": 0.5}
    config(**keys, query_pdr=[0, 0.4, 0.8], database_pdr="same", metrics="map", figures=None)
    text = said(cli("run", "c.yaml", "--out", "o"))
    assert "Query PDR 0 0.4 0.8" in text and "database PDR equals" in text and "30%" in text
    assert Path("o/figure-query-pdr.pdf").exists()
    assert ",missing,train,query_pdr,database_pdr," in Path("o/runs.csv").read_text().splitlines()[0]
    assert {row["database_pdr"] for row in rows("o/summary.csv")} == {"0.5"}
