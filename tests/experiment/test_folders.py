"""A folder never misleads: whoever else writes to it, wherever it is moved, and whichever release made it."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import ROOT, cli, config, finish, rows, start, until, write

from hashbench.data.loaders.mfeat import Mfeat
from hashbench.experiment import load

HELD = """
    import os, time
    from hashbench.baselines import CVH

    class Held(CVH):
        def fit(self, train, bits, seed):
            if os.environ.get("HOLD"):
                open("started", "w").close()
                while not os.path.exists("go"):
                    time.sleep(0.05)
            return super().fit(train, bits, seed)
"""


def test_a_command_prints_its_own_results_when_another_takes_the_folder(monkeypatch):
    write("mine.py", HELD), config(methods="mine.py:Held")
    alone = cli("run", "c.yaml", "--out", "alone").stdout
    with monkeypatch.context() as patch:
        patch.setenv("HOLD", "1")
        first = start("run", "c.yaml", "--out", "o")
    until(Path("started").exists)
    assert cli("run", "c.yaml", "--out", "o", "--set", "methods.held.ridge=50").stdout != alone
    second = Path("o/runs.csv").read_bytes()
    write("go", "")
    assert finish(first)[0] == alone and Path("o/runs.csv").read_bytes() == second
    assert next(Path("o/earlier").glob("*/runs.csv")).read_bytes() == Path("alone/runs.csv").read_bytes()


def test_a_second_config_sets_the_first_ones_tables_aside():
    for name, method in ("a", "cvh"), ("b", "cmfh"):
        config(f"{name}/config.yaml", methods=method, tables={"name": f"table-{name}"}, metrics="map")
    first = cli("run", "a/config.yaml").stdout
    write("results/config/mine.tex", "The user's own file.")
    message = cli("run", "b/config.yaml").stderr
    (shelf,) = Path("results/config/earlier").iterdir()
    assert str(shelf) in message and (shelf / "table-a.tex").exists()
    assert sorted(path.name for path in Path("results/config").glob("*.tex")) == ["mine.tex", "table-b.tex"]
    assert cli("report", shelf).stdout == first


def test_tables_older_than_the_plan_are_gone():
    cli("run", config(seeds=2), "--out", "o")
    cli("run", config(seeds=2, bits=9), "--out", "o", "--shard", "0/2")
    assert [path.name for path in Path("o").glob("[!.]*") if path.is_file()] == ["plan.json"]


def test_a_folder_can_be_moved_with_or_without_its_config(monkeypatch):
    cli("run", config("here/c.yaml", keep=["codes", "models"]), "--out", "here/o")
    expected = Path("here/o/runs.csv").read_bytes()
    shutil.move("here", "there")
    monkeypatch.setenv("HASHBENCH_CACHE", "empty")
    cli("status", "there/o")
    assert "0 to do" in cli("run", "there/c.yaml", "--out", "there/o").stderr
    assert Path("there/o/runs.csv").read_bytes() == expected and not Path("there/o/earlier").exists()


@pytest.mark.parametrize(
    "fixture", sorted((ROOT / "tests/stored").glob("format-*")), ids=lambda path: path.name
)
def test_a_stored_experiment_gives_the_same_rows(fixture):
    shutil.copytree(fixture, "o", ignore=shutil.ignore_patterns("*.csv", "*.tex"))
    assert "0 failed, 0 missing" in cli("status", "o").stdout
    cli("report", "o")
    for name in "runs.csv", "summary.csv", "tuning.csv":
        expected, found = rows(fixture / name), rows(f"o/{name}")
        assert len(found) == len(expected) > 0
        for old, new in zip(expected, found, strict=True):
            assert list(new.items())[: len(old)] == list(old.items())


def test_a_run_on_a_folder_of_format_1_destroys_nothing():
    fixture = ROOT / "tests/stored/format-1"
    shutil.copytree(fixture, "o")
    config("small.yaml", methods=["pm2h"], pdr=0.4, seeds=3, database="unified")
    assert "format 1" in cli("run", "small.yaml", "--out", "o").stderr
    kept = {path.read_bytes() for path in Path("o").rglob("*") if path.is_file()}
    assert {path.read_bytes() for path in fixture.rglob("*") if path.is_file()} <= kept
    (shelf,) = Path("o/earlier").iterdir()
    assert "6 done" in cli("status", shelf).stdout
    old, new = (
        [float(row["value"]) for row in rows(f / "runs.csv", method="PM2H")] for f in (fixture, Path("o"))
    )
    assert new == pytest.approx(old, abs=0.02)


@pytest.mark.parametrize(("version", "fits"), [(2, 4), (3, 3)])
def test_stored_codes_and_models_belong_together(version, fits):
    folder, digits = ROOT / f"tests/stored/format-{version}", Mfeat().load().views[0]
    names = [path.name for path in folder.glob("codes/*.h5")]
    assert len(names) == fits
    for name in names:
        with h5py.File(folder / "codes" / name) as file:
            queries = digits[file["is_query"][()].astype(bool)]
            assert np.array_equal(
                load(folder / "models" / name).encode(queries, 0).packed(), file["query_codes_1"]
            )
