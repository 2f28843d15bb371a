"""A config that states little gets a number that means what it seems to, or a refusal."""

import numpy as np
import pytest
from helpers import cli, config, dataset, means, own_data, reported, rows, said, separated

from hashbench.data.neighbours import approximate
from hashbench.evaluation import Bits, Codesets, evaluate
from hashbench.evaluation.score import score
from hashbench.experiment import fit, load
from hashbench.experiment.protocol.trial import Setting
from hashbench.hashing import PM2H

(A, B), Y = separated(400, 4, (12, 10), 2)
NOISE = np.random.default_rng(1).normal(size=(400, 30))


def test_only_the_default_database_scores_chance_on_noise():
    config(datasets=own_data([A, NOISE], Y), methods=["batch", "dlfh"], bits=16, query="A", seeds=3)
    text = said(cli("run", "c.yaml", "--out", "o"))
    assert "the test set, on which no method was trained" in text and "Precision@100" not in text
    assert {row["metric"] for row in rows("o/runs.csv")} == {"map"}
    assert means("o") == pytest.approx([means("o", method="Chance")[0]] * 3, abs=0.05)
    assert "only examples that were used for training" in said(
        cli("run", "c.yaml", "--out", "o", "--set", "database=unified")
    )
    assert (means("o", method="BATCH") > 0.75).all()


def test_a_small_database_loses_a_default_metric_and_refuses_a_named_one():
    config(datasets=own_data([A, B], Y, train=0.5), database=["heldout", "cross"])
    cli("run", "c.yaml", "--out", "o")
    assert "and 50% of them were used for training" in reported("o")
    assert {row["database"] for row in rows("o/runs.csv", metric="precision@100")} == {"cross"}
    named = cli("run", "c.yaml", "--out", "o", "--set", "metrics=[precision@100, map]", status=2)
    assert "needs 100 database items, and there are 80" in named.stderr


@pytest.mark.parametrize("kind", [Bits, lambda values: Codesets(values, 2)])
def test_queries_that_search_each_other_never_find_themselves(kind):
    rng, metrics = np.random.default_rng(0), ["map", "precision@5", "ndcg@7", "map@9"]
    codes, labels = (
        kind(rng.normal(size=(30, 5))),
        (rng.random((30, 4)) < 0.3) | np.eye(4, dtype=bool)[Y[:30]],
    )
    each = [
        evaluate(codes[[q]], codes[rest], labels[[q]], labels[rest], metrics)
        for q, rest in enumerate(~np.eye(30, dtype=bool))
    ]
    found = score(codes, codes, labels, labels, metrics, own_groups=np.arange(30)).values
    assert found == pytest.approx({name: np.mean([one[name] for one in each]) for name in metrics})


@pytest.mark.parametrize("queries", [0.2, {"last": 200}])
def test_a_query_needs_a_label(queries):
    unlabelled = np.arange(400) % 5 == 0
    views = [np.where(unlabelled[:, None], 9 + NOISE[:, : X.shape[1]], X) for X in (A, B)]
    data = own_data(views, np.where(unlabelled, np.nan, Y), queries=queries)
    config(
        datasets=data,
        methods={"method": "cca-itq", "tune": {"power": [1]}},
        bits=16,
        database="cross",
        metrics="map",
    )
    text = said(cli("run", "c.yaml", "--out", "o"))
    assert (means("o", method="CCA-ITQ") > 0.93).all() and float(
        rows("o/tuning.csv")[0]["validation_map"]
    ) > 0.93
    assert (
        "64 test queries" in reported("o")
        if queries == 0.2
        else "40 queries with no label were left out" in text
    )


def test_evaluate_counts_the_queries_with_no_relevant_item():
    with pytest.warns(UserWarning, match="1 queries have no relevant item"):
        evaluate([[0], [1]], [[0], [1]], [0, 7], [0, 1], "map")


@pytest.mark.parametrize(
    ("database", "words"),
    [
        ("cross", "nothing is relevant"),
        ("unified", "nothing is relevant"),
        ("heldout", "any ranking is perfect"),
    ],
)
def test_queries_of_one_class_that_never_trained_are_refused(database, words):
    order = np.argsort(Y)
    data = own_data([A[order], B[order]], Y[order], queries={"last": 100})
    assert words in cli("run", config(datasets=data, database=database), status=2).stderr


@pytest.mark.parametrize("form", [np.asarray, lambda X: np.pad(X, ((0, 0), (0, 200)))])
@pytest.mark.parametrize(("copies", "status"), [(30, 2), (16, 2), (15, 0)])
def test_queries_that_are_mostly_training_rows_are_refused(form, copies, status):
    order = np.r_[:100, :copies, 200 : 230 - copies]
    data = own_data([form(A[order]), B[order]], Y[order], queries={"last": 30})
    text = cli("run", config(datasets=data), "--dry-run", status=status).stderr
    assert (f"{copies} of the 30 queries equal a training row" in text) == bool(status)


def test_queries_that_share_only_one_view_with_training_rows_are_taken():
    cli("run", config(datasets=own_data([A, np.eye(4)[Y % 2]], Y)), "--dry-run")


@pytest.mark.parametrize(
    ("count", "words"), [(1, "column 13 of A holds 99.9%"), (2, "columns 13, 14 of A hold")]
)
def test_columns_that_drown_a_view_are_refused_until_scale_is_stated(count, words):
    views = [np.c_[X, 1000 * NOISE[:, t * 2 : t * 2 + count]] for t, X in enumerate((A, B))]
    config(datasets=own_data(views, Y), methods=["pm2h", "fsh"], bits=16, pdr=0.3)
    assert words in cli("run", "c.yaml", status=2).stderr
    with pytest.raises(ValueError, match="scale: columns"):
        fit(PM2H(), views, 16)
    cli("run", "c.yaml", "--dry-run", "--set", "datasets.0.scale=true")
    assert "scaled to equal variance" in said(
        cli("run", "c.yaml", "--out", "o", "--set", "datasets.0.scale=columns")
    )
    assert (means("o", method="PM2H") > 0.9).all() and (means("o", method="FSH") > 0.9).all()


@pytest.mark.parametrize("form", [np.asarray, lambda X: np.pad(X, ((0, 0), (0, 200)))])
def test_scaled_columns_make_units_irrelevant_and_are_saved(form):
    units = 2.0 ** np.arange(12)
    fit(PM2H(), [form(A * units), B], 8, scale="columns").save("m.h5")
    expected = fit(PM2H(), [form(A), B], 8, scale="columns").encode(form(A), 0)
    assert np.array_equal(load("m.h5").encode(form(A * units), 0), expected)


def test_queries_and_hidden_views_have_no_part_in_an_approximate_search(monkeypatch):
    monkeypatch.setattr(approximate, "DENSE", approximate.Reach(16, 4))
    monkeypatch.setattr(approximate, "_FEW_QUERIES", 0)
    setting, views = Setting(0.2, 0, 0.4, exact_neighbours=False), [NOISE.copy(), B]
    clean = setting.trial(dataset(views, Y))
    unseen = [*clean.split.queries, *clean.split.train[~clean.split.observed[:, 0]]]
    views[0][unseen] = 5 * np.roll(views[0][unseen], 1, axis=1)
    exact = Setting(0.2, 0, 0.4).trial(clean.dataset)
    found, spoiled, true = (
        t.training_set().neighbours(0, 7)[0] for t in (clean, setting.trial(dataset(views, Y)), exact)
    )
    assert np.array_equal(found, spoiled) and not np.array_equal(found, true)
