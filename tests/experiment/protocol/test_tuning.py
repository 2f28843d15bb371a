import json
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, clusters, config, reported, rows, stored, trial

from hashbench.experiment.protocol.tuning import folds, search_one_at_a_time
from hashbench.experiment.storage.records import Choice

DATA = {"loader": "file", "path": "d.npz", "views": ["A", "B"], "labels": "Y"}


def choices(folder):
    found = [json.loads(path.read_text()) for path in Path(folder).glob("tuning/*.json")]
    return sorted((str(choice["tried"]), choice["scores"]) for choice in found)


@pytest.mark.parametrize("limit", [100, 1000])
def test_folds_partition_a_sample_of_the_training_rows(limit):
    split = trial().split
    parts = folds(split, np.ones(1000, bool), limit, 5, 0)
    sample = set(np.concatenate([part.train for part in parts]))
    complete = set(split.train[split.observed.all(axis=1)])
    assert len(sample) == min(limit, 160) and sample <= set(split.train)
    assert sorted(np.concatenate([part.queries for part in parts])) == sorted(sample & complete)
    for part in parts:
        assert not set(part.train) & set(part.queries)
        assert np.array_equal(part.observed, split.observed[np.searchsorted(split.train, part.train)])
        assert part.observed.all(axis=1).mean() == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize("database", ["unified", "cross", "heldout"])
def test_tuning_never_sees_a_query_or_a_hidden_view(database):
    (A, B), Y = clusters()
    split = trial().split
    methods = [{"method": name, "tune": {"gamma": [0.1, 10]}} for name in ("pm2h", "cmfh")]
    config(datasets=DATA, methods=methods, pdr=0.4, database=database, metrics="map", tuning={"bits": 8})

    def tuned(folder):
        np.savez("d.npz", A=A, B=B, Y=Y)
        cli("run", "c.yaml", "--out", folder, "--jobs", 1)
        return choices(folder)

    clean = tuned("clean")
    for t, view in enumerate((A, B)):
        unseen = [*split.queries, *split.train[~split.observed[:, t]]]
        view[unseen] = view[: len(unseen)] * 1.01
    Y[split.queries] = np.roll(Y[split.queries], 1)
    assert len(clean) == 2 and tuned("spoiled") == clean
    assert Path("clean/runs.csv").read_text() != Path("spoiled/runs.csv").read_text()


def test_the_best_point_is_used_stored_resumed_and_reported():
    tuned = {"method": "cca-itq", "name": "Tuned", "tune": {"ridge": [1e6, 0.5]}}
    config(methods=[tuned, {"method": "cca-itq", "ridge": 0.5}], tuning={"rows": 300})
    cli("run", "c.yaml", "--out", "o")
    assert "within the training set, using its labels" in reported("o")
    assert [row["chosen"] for row in rows("o/tuning.csv")] == ["ridge=0.5"]
    values = [[row["value"] for row in rows("o/runs.csv", method=name)] for name in ("Tuned", "CCA-ITQ")]
    assert values[0] == values[1]

    (choice,) = Path("o/tuning").iterdir()
    written = choice.stat().st_mtime_ns
    cli("run", "c.yaml", "--out", "o", "--set", "bits=[8, 16]")
    assert len(stored("o", "fits")) == 4 and choice.stat().st_mtime_ns == written

    cli("run", "c.yaml", "--out", "o", "--set", "tune=false")
    assert "No parameter was tuned" in reported("o")
    assert not Path("o/tuning.csv").exists()


def test_tune_once_sweeps_one_parameter_with_the_others_at_their_tuned_values():
    swept = {"method": "cca-itq", "name": "Swept", "tune": "once", "ridge": [0.1, 1, 10, 100]}
    cli(
        "run",
        config(
            methods=[swept, {"method": "cca-itq", "tune": True}], tuning={"rows": 200, "folds": 2, "bits": 8}
        ),
        "--out",
        "o",
    )
    (choice,) = Path("o/tuning").iterdir()
    chosen = Choice.model_validate_json(choice.read_text()).best
    used = [json.loads(path.read_text())["parameters"] for path in Path("o/fits").iterdir()]
    assert {(values["power"], values["balance"]) for values in used} == {(chosen["power"], chosen["balance"])}
    assert {values["ridge"] for values in used} == {0.1, 1, 10, 100, chosen["ridge"]}


def test_folds_at_full_size_have_the_samples_queries_and_never_train_on_them():
    split = trial(size=1000).split
    sampled, whole = (folds(split, np.ones(1000, bool), 200, 5, 0, full_size) for full_size in (False, True))
    assert sorted(np.concatenate([f.queries for f in whole])) == sorted(
        np.concatenate([f.queries for f in sampled])
    )
    for fold in whole:
        assert len(fold.train) >= 0.8 * len(split.train) and set(fold.train) <= set(split.train) - set(
            fold.queries
        )


def test_a_search_of_one_parameter_at_a_time_goes_round_until_its_tries_are_spent():
    def valley(points):
        return [-((point["a"] - point["b"]) ** 2) - 2 * (point["b"] - 3) ** 2 for point in points]

    grid = {"a": [0, 1, 2, 3], "b": [0, 1, 2, 3]}
    tried, scores = search_one_at_a_time(grid, {"a": 0, "b": 0}, valley)
    assert [(point["a"], point["b"]) for point in tried] == [
        *[(0, 0), (1, 0), (2, 0), (3, 0)],
        *[(0, 1), (0, 2), (0, 3)],
        *[(1, 2), (2, 2), (3, 2)],
        *[(2, 1), (2, 3)],
        *[(1, 3), (3, 3)],
        (3, 1),
    ]
    assert scores == valley(tried)
    wide = {"a": list(range(12)), "b": list(range(12))}
    assert len(search_one_at_a_time(wide, {"a": 0, "b": 0}, valley)[0]) == 16


def test_a_built_in_search_starts_at_the_defaults_and_a_stated_grid_is_used_as_it_is():
    stated = {
        "method": "cca-itq",
        "name": "Stated",
        "tune": {"ridge": [1, 2, 3, 4, 5], "power": [0, 1, 2, 3]},
    }
    cli("run", config(methods=["cca-itq", stated], tune=True, tuning={"rows": 200, "folds": 2}), "--out", "o")
    found = [Choice.model_validate_json(path.read_text()) for path in Path("o/tuning").iterdir()]
    built_in, own = sorted(found, key=lambda choice: len(choice.tried))
    assert (len(built_in.tried), len(own.tried)) == (16, 20)
    assert built_in.tried[0] == {"ridge": None, "power": 1, "balance": 1}
    used = [json.loads(path.read_text())["parameters"] for path in Path("o/fits").iterdir()]
    assert all(any(choice.best.items() <= values.items() for values in used) for choice in found)


def test_the_report_lists_what_a_subclass_with_another_default_tried():
    Path("low.py").write_text(
        "from hashbench.baselines import CCAITQ\n\n\nclass Low(CCAITQ):\n    ridge: float = 0.002\n"
    )
    stated = {"method": "cvh", "tune": {"ridge": [None, 2], "balance": [1, 2]}}
    methods = [{"method": "./low.py:Low", "balance": 1}, stated]
    cli("run", config(methods=methods, tune=True, tuning={"rows": 200, "folds": 2}), "--out", "o")
    report = Path("o/report.md").read_text().replace("\\", "")
    assert "points, one parameter at a time" in report
    assert "ridge: 0.002, 0.01, 0.3, 1, 3, 10, 100, 1000" in report
    assert "All 4 combinations | balance: 1, 2; ridge: null, 2" in report
