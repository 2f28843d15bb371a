"""The config.yaml of a results folder."""

import os
import shutil
from pathlib import Path

import numpy as np
from helpers import cli, clusters, config, naming, write

from hashbench.experiment.config.portable import portable_text
from hashbench.experiment.config.reading import read, shipped


def project(monkeypatch):
    (A, B), classes = clusters()
    monkeypatch.setenv("HASHBENCH_DATA", os.path.abspath("sets"))
    write("sets/y.csv", "\n".join(["label", *(f"c{number}/all" for number in classes)]))
    os.mkdir("Jane"), monkeypatch.chdir("Jane")
    np.savez("d.npz", A=A, B=B)
    write("code/mine.py", "from hashbench.baselines import CVH\nclass Mine(CVH): pass")
    labels = {"path": "$HASHBENCH_DATA/y.csv", "split": False}
    data = {"loader": "file", "path": os.path.abspath("d.npz"), "views": ["A", "B"], "labels": labels}
    config("base.yaml", datasets=data, methods="code/mine.py:Mine", slurm={"account": "Jane"})
    return write("c.yaml", "extends: base.yaml\npdr: 0.4")


def test_a_colleague_runs_it_again_from_a_copy_of_the_project(monkeypatch):
    cli("run", project(monkeypatch), "--set", "methods.mine.ridge=3", "--set", "seeds=[4]")
    assert not naming("results", "Jane", str(Path.cwd().parent))
    monkeypatch.chdir("..")
    Path("Jane").rename("copy")
    cli("run", "copy/results/c/config.yaml", "--out", "again")
    assert Path("again/runs.csv").read_bytes() == Path("copy/results/c/runs.csv").read_bytes()
    assert "1 stored" in cli("run", "copy/results/c/config.yaml", "--out", "copy/results/c").stderr
    cli("run", "copy/results/c/config.yaml", "--dry-run")


def test_results_outside_the_project_list_the_files_to_copy(monkeypatch):
    cli("run", project(monkeypatch), "--out", "../o")
    text = Path("../o/config.yaml").read_text()
    assert "Jane" not in text and "needs d.npz to be put" in text and "needs code/mine.py to be put" in text
    shutil.copy("d.npz", "../o"), shutil.copytree("code", "../o/code")
    assert "1 stored" in cli("run", "../o/config.yaml", "--out", "../o").stderr


def test_a_file_in_a_parameter_is_the_one_beside_the_config(monkeypatch):
    entry = {"method": "mine.py:Mine", "weights": "w.npy", "tune": {"other": ["$HERE/w.npy", "v1.5"]}}
    config("project/c.yaml", methods=[entry])
    write("project/w.npy", "meant"), write("w.npy", "unrelated")
    monkeypatch.setenv("HERE", os.path.abspath("project"))
    stored = write(
        "project/o/config.yaml", portable_text(Path("project/c.yaml").absolute(), [], Path("project/o"))
    )
    for path in "project/c.yaml", stored:
        (found,) = read(Path(path).absolute())["methods"]
        assert Path(found["weights"]).read_text() == Path(found["tune"]["other"][0]).read_text() == "meant"
        assert found["tune"]["other"][1] == "v1.5"
    monkeypatch.chdir("project")
    assert read(Path("c.yaml").absolute())["methods"][0]["weights"] == "w.npy"
    assert "weights: ../w.npy" in portable_text(Path("c.yaml").absolute(), [], Path("o"))


def test_a_users_own_config_of_that_name_stays_where_it_is():
    text = Path(config("config.yaml")).read_text()
    assert "Warning" not in cli("run", "config.yaml", "--out", ".").stderr
    assert "is a file of your own" in cli("run", config(), "--out", ".").stderr
    assert Path("config.yaml").read_text() == text


def test_every_shipped_config_reads_back_as_it_was():
    for path in shipped().values():
        original = read(path)
        original.pop("slurm", None)
        again = read(Path(write("o/config.yaml", portable_text(path, [], Path("o")))).absolute())
        again.pop("slurm", None)
        assert again == original, path.name
