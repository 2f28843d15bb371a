"""The axes that spoil the training data, and an entry's `only`."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from helpers import (
    cli,
    clusters,
    config,
    means,
    own_data,
    pdflatex,
    planned,
    reported,
    rows,
    said,
    write,
)

from hashbench.evaluation import evaluate
from hashbench.experiment import fit
from hashbench.experiment.config.reading import shipped

VIEWS, CLASSES = clusters(300)
SPY = """
    import json
    import numpy as np
    from hashbench.baselines import SCM

    class Spy(SCM):
        skips_unlabelled = False
        grid = {"ridge": [0.1, 10]}

        def fit(self, train, bits, seed):
            with open("seen.jsonl", "a") as file:
                file.write(json.dumps(train.labels.tolist()) + "\\n")
            return super().fit(train, bits, seed)
"""


@pytest.mark.parametrize("axis", ["label_noise", "pair_noise", "hidden_labels"])
def test_an_export_gives_the_scores_of_a_run(axis):
    outside = {"method": "external", "name": "Outside", "codes": f"codes{{{axis}}}.mat", "supervised": True}
    keys = {axis: [0, 0.4], "pdr": 0.3, "database": ["heldout", "cross"], "metrics": "map"}
    config(datasets=own_data(VIEWS, CLASSES), methods=["batch", outside], **keys)
    cli("export", "c.yaml", "--out", "x")
    expected = []
    for share, name in (0, "x/d_pdr0.3_seed0.mat"), (0.4, f"x/d_pdr0.3_{axis}0.4_seed0.mat"):
        files = scipy.io.loadmat("x/d.mat") | scipy.io.loadmat(name)
        trains, is_query = (files[mask].ravel() > 0 for mask in ("is_train", "is_query"))
        views = [files["X1"][trains], files["X2"][trains]]
        hasher = fit("batch", views, 8, labels=files["labels"][trains], observed=files["observed"][trains])
        codes = {"split_id": files["split_id"]}
        for t, X in enumerate([files["X1"], files.get("X2_true", files["X2"])]):
            codes[f"query_codes_{t + 1}"] = np.asarray(hasher.encode(X[is_query], t))
            codes[f"database_codes_{t + 1}"] = np.asarray(hasher.encode(X[~is_query], t))
        scipy.io.savemat(f"codes{share}.mat", codes)
        pair = codes["query_codes_1"], codes["database_codes_2"]
        expected.append(evaluate(*pair, CLASSES[is_query], CLASSES[~is_query], "map")["map"])
    cli("run", "c.yaml", "--out", "o")
    assert np.array_equal(means("o", method="Outside"), means("o", method="BATCH"))
    assert means("o", method="BATCH", database="cross", query=1) == pytest.approx(expected)
    assert expected[0] != expected[1] and " rate is the fraction of the " in reported("o")

    Path("codes0.4.mat").write_bytes(Path("codes0.mat").read_bytes())
    assert "split_id of another" in cli("run", "c.yaml", "--out", "o", status=1).stderr


def test_zero_changes_no_key_and_one_fit_serves_a_method_that_reads_no_label():
    methods = ["cvh", {"method": "cca-itq", "tune": True}, "scm"]
    plain, _ = planned(config(methods=methods))
    dirty, _ = planned(
        config(methods=methods, label_noise=[0, 0.2], hidden_labels=[0, 0.5], pair_noise=[0, 0.1])
    )
    assert set(plain.runs_by_key) < set(dirty.runs_by_key)
    assert [len({run.key for run in dirty.runs if run.row == row}) for row in range(3)] == [2, 8, 8]


def test_a_hidden_label_reaches_neither_a_method_nor_its_tuning():
    def run(classes, out):
        Path("seen.jsonl").unlink(missing_ok=True)
        config(
            datasets=own_data(VIEWS, classes),
            methods=write("spy.py", SPY) + ":Spy",
            tune=True,
            hidden_labels=0.5,
        )
        cli("run", "c.yaml", "--out", out)
        return Path("seen.jsonl").read_text(), Path(out, "tuning.csv").read_text()

    first = run(CLASSES, "o")
    cli("export", "c.yaml", "--out", "x")
    is_hidden = ~scipy.io.loadmat("x/d_pdr0_hidden_labels0.5_seed0.mat")["labels"].any(axis=1)
    assert is_hidden.sum() == 120 and run(np.where(is_hidden, 0, CLASSES), "p") == first


def test_tuning_is_judged_by_the_wrong_labels():
    # With two classes, replacing half of the labels leaves nothing of the true ones.
    config(datasets=own_data(VIEWS, CLASSES % 2), methods="cca-itq", tune=True, label_noise=[0, 0.5])
    cli("run", "c.yaml", "--out", "o")
    clean, noisy = (float(row["validation_map"]) for row in rows("o/tuning.csv"))
    assert clean > 0.65 and noisy < 0.6 and (means("o", method="CCA-ITQ", metric="map") > 0.6).all()


def test_the_shipped_config_draws_map_against_label_noise():
    assert len(shipped()["label-noise"].read_text().splitlines()) < 20
    cli("run", "label-noise", "--out", "o", "--set", "methods=[scm, cvh]", "--set", "seeds=1")
    assert (np.diff(means("o", method="SCM", query=1)) < 0).all() and len(
        set(means("o", method="CVH", query=1))
    ) == 1
    assert Path("o/label-noise.pdf").exists()


def test_only_leaves_cells_out_and_they_are_not_missing():
    limited = {"method": "cvh", "name": "Few", "only": {"bits": 8, "PDR": 0, "query": "KL"}}
    tables = [{"name": "t", "columns": ["bits", "query"], "average": True, "only": {"metric": "map"}}]
    config(methods=["cca-itq", limited], bits=[8, 16], pdr=[0, 0.4], tables=tables)
    result = cli("run", "c.yaml", "--out", "o")
    assert "5 runs" in result.stderr and "5 done, 0 failed, 0 missing" in cli("status", "o").stdout
    assert {(row["bits"], row["pdr"], row["query"]) for row in rows("o/runs.csv", method="Few")} == {
        ("8", "0", "2")
    }
    (line,) = [line for line in result.stdout.splitlines() if line.startswith("Few")]
    assert len(line.split()) == 3 and line.endswith("\N{EN DASH}") and "UNFINISHED" not in result.output
    assert "empty cells were not run for Few" in said(result) and "Few" in pdflatex("o")


def test_only_keeps_a_method_from_what_it_would_refuse():
    np.savez("d.npz", A=VIEWS[0], B=VIEWS[1])
    unlabelled = {"loader": "file", "path": "d.npz", "views": ["A", "B"]}
    methods = ["cvh", {"method": "scm", "only": {"dataset": "mfeat"}}]
    assert "3 runs" in cli("run", config(datasets=["mfeat", unlabelled], methods=methods)).stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"label_noise": [0, 20]}, "20 is outside 0..1. Give a share"),
        ({"pair_noise": -0.1}, "outside 0..1"),
        ({"methods": {"method": "cvh", "only": {"bits": 64}}}, "would never run. Add that value"),
        ({"methods": {"method": "cvh", "only": {"bit": 8}}}, "Did you mean 'bits'"),
        ({"methods": {"method": "cvh", "only": 8}}, "`only` needs the settings"),
        (
            {
                "methods": {"method": "cvh", "only": {"query": "1+2", "database": "cross"}},
                "query": [1, "1+2"],
                "database": ["cross", "heldout"],
            },
            "would never run",
        ),
        ({"methods": "plh", "hidden_labels": 1}, "too few labelled examples are left for PLH"),
        (
            {"datasets": {"loader": "file", "path": "d.npz", "views": ["A", "B"]}, "label_noise": 0.2},
            "d has no labels. Remove",
        ),
    ],
)
def test_refusals(keys, words):
    np.savez("d.npz", A=VIEWS[0], B=VIEWS[1])
    assert words in said(cli("run", config(**keys), status=2))
