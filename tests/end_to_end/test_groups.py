"""Copies of an item stay on one side of every split."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, config, loaded, means, own_data, rows, said, slow
from scipy.io import loadmat

from hashbench.experiment.methods.registry import METHODS

IMAGE = np.arange(1000) // 5
CLASSES = IMAGE % 10
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(200, 256))[IMAGE]
TEXTS = RNG.normal(size=(10, 32))[CLASSES] + RNG.normal(size=(1000, 32))
SHALLOW = [
    name for name, kind in METHODS.items() if "device" not in kind.model_fields and name != "shared-itq"
]


def lifts(folder):
    """Each method's precision above chance, over both directions."""
    names = {row["method"] for row in rows(f"{folder}/summary.csv")} - {"Chance"}
    chance = means(folder, method="Chance").mean()
    return {name: means(folder, method=name).mean() - chance for name in names}


@pytest.mark.parametrize(
    ("methods", "tune"),
    [
        (["scm", "batch", "cca-itq"], False),
        (["scm"], True),
        pytest.param(SHALLOW, False, marks=slow),
        pytest.param(SHALLOW, True, marks=slow),
    ],
)
def test_repeated_noise_scores_chance(methods, tune):
    config(datasets=own_data([NOISE, TEXTS], CLASSES), methods=methods, tune=tune, seeds=3, bits=16, pdr=0.2)
    cli("run", "c.yaml", "--out", "o", "--set", "metrics=precision@20")
    # Three seeds have 120 query images, whose mean has a standard error of about 0.025.
    assert max(map(abs, lifts("o").values())) < 0.075
    if tune:
        assert all(float(row["validation_map"]) < 0.35 for row in rows("o/tuning.csv"))


def test_groups_false_splits_by_row_and_the_caption_says_what_that_means():
    config(datasets=own_data([NOISE, TEXTS], CLASSES, groups=False), methods="scm", metrics="precision@20")
    assert "100% of it has a duplicate in the training set" in said(cli("run", "c.yaml", "--out", "o"))
    assert lifts("o")["SCM"] > 0.3


def test_entries_that_differ_only_in_their_groups_share_no_run():
    data = own_data([NOISE, TEXTS], CLASSES)
    entries = [data | {"name": "apart"}, data | {"name": "leaky", "groups": False}]
    cli("run", config(datasets=entries, methods="scm", metrics="map"), "--out", "o")
    assert (
        means("o", dataset="leaky", method="SCM").min()
        > means("o", dataset="apart", method="SCM").max() + 0.3
    )


def test_a_joint_query_does_not_find_its_own_copies():
    config(datasets=own_data([NOISE, RNG.normal(size=(200, 8))[IMAGE]], CLASSES), query="1+2", seeds=3)
    cli("run", "c.yaml", "--out", "o", "--set", "metrics=precision@4")
    assert abs(lifts("o")["CVH"]) < 0.1


def test_groups_can_be_stated_in_each_form():
    patient = np.arange(1000) // 10
    images = NOISE + 1e-3 * RNG.normal(size=NOISE.shape)
    np.savez("d.npz", A=images, B=TEXTS, Y=CLASSES, patient=patient, C=images[patient * 10])
    np.save("a.npy", images), np.save("b.npy", TEXTS), np.save("patient.npy", patient)
    pd.DataFrame({"label": CLASSES, "Patient": [f"P{number}" for number in patient]}).to_csv("y.csv")
    pack = {"path": "d.npz", "views": ["A", "B"], "labels": "Y"}
    files = {"views": ["a.npy", "b.npy"], "labels": "y.csv"}
    assert loaded(**pack).groups is None
    for entry in (
        pack | {"groups": "patient"},
        pack | {"groups": "patient.npy"},
        pack | {"groups": {"path": "y.csv", "column": "patient"}},
        pack | {"views": ["C", "A"], "groups": "c"},
        files | {"groups": "patient"},
    ):
        assert np.array_equal(loaded(**entry).groups, patient * 10), entry
    for entry in pack, {"loader": "mfeat"}:
        refusal = cli(
            "run", config(datasets={"loader": "file"} | entry | {"groups": "ward"}), status=2
        ).stderr
        assert "'ward'" in refusal


def fixed_split(copied, **options):
    """The last 100 of 500 rows are queries, and the first `copied` of them have a training row's image."""
    images = RNG.normal(size=(500, 16))
    images[400 : 400 + copied] = images[:copied]
    return config(datasets=own_data([images, TEXTS[:500]], CLASSES[:500], queries={"last": 100}, **options))


def test_a_fixed_split_says_how_many_queries_have_a_copy_in_training():
    assert "Of the queries, 50 have a duplicate" in cli("run", fixed_split(50), "--dry-run").stdout
    cli("run", "c.yaml", "--out", "o")
    table = Path("o/table.tex").read_text()
    assert "Of the queries, 50 have a duplicate" in table and r"50\% of it has a duplicate" in table


def test_a_fixed_split_of_mostly_copies_is_refused_until_groups_is_false():
    refusal = cli("run", fixed_split(51), status=2).stderr
    assert "51 of the 100 queries equal a training row in A" in refusal and "`groups: false`" in refusal
    assert (
        "Of the queries, 51 have a duplicate" in cli("run", fixed_split(51, groups=False), "--dry-run").stdout
    )


def test_stated_groups_that_cross_a_fixed_split_are_refused():
    arrays = {"I": TEXTS[:, :9], "T": TEXTS[:, 9:], "L": CLASSES, "G": np.arange(1000) % 100}
    parts = {f"{name}_tr": values[:800] for name, values in arrays.items()}
    np.savez("d.npz", **parts, **{f"{name}_te": values[800:] for name, values in arrays.items()})
    refusal = cli("run", config(datasets={"loader": "file", "path": "d.npz", "groups": "G"}), status=2).stderr
    assert "200 of the 200 queries share their group with a training row" in refusal


def test_exported_splits_keep_the_groups():
    cli("export", config(datasets=own_data([NOISE, TEXTS], CLASSES), pdr=0.5), "--out", "x")
    split = loadmat("x/d_pdr0.5_seed0.mat")
    for name in "is_query", "is_train", "observed":
        assert np.array_equal(split[name], split[name][IMAGE * 5])
