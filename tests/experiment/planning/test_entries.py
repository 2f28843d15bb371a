"""The entries under `methods`."""

import pytest
from helpers import cli, config, reported, rows

from hashbench.experiment.config.schema import load_config
from hashbench.experiment.planning.entries import method_entries


@pytest.mark.parametrize(
    ("overall", "tuned"),
    [("null", [True, False, False]), ("true", [True, True, False]), ("false", [False] * 3)],
)
def test_who_is_tuned(overall, tuned):
    config(methods=[{"method": "pm2h", "tune": {"alpha": [1, 2]}}, "cvh", {"method": "cmfh", "tune": False}])
    assert [
        bool(entry.grid) for entry in method_entries(load_config("c.yaml", [f"tune={overall}"])[1])
    ] == tuned


TWO = [
    {"loader": "mfeat", "name": name, "train": 200, "queries": count}
    for name, count in (("a", 60), ("b", 70))
]


def test_per_dataset_gives_the_scores_of_two_configs_and_refits_one():
    methods = {"method": "cmfh", "gamma": 0.1, "mu": [1, 100], "per_dataset": {"B": {"gamma": 5}}}
    cli("run", config(datasets=TWO, methods=methods, metrics="map"), "--out", "o")
    assert "The parameters of CMFH are set for each data set" in reported("o")
    for data, gamma in zip(TWO, [0.1, 5], strict=True):
        alone = {"method": "cmfh", "gamma": gamma, "mu": [1, 100]}
        cli("run", config("one.yaml", datasets=data, methods=alone, metrics="map"), "--out", data["name"])
        assert rows(f"{data['name']}/runs.csv") == rows("o/runs.csv", dataset=data["name"])
    changed = cli("run", "c.yaml", "--out", "o", "--set", "methods.cmfh.per_dataset.b.gamma=7").stderr
    assert "2 stored, 2 to do" in changed
