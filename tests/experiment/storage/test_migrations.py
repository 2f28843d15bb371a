"""The experiments that earlier releases stored still open, whole."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import ROOT, cli, config, rows

from hashbench.data.loaders.mfeat import Mfeat
from hashbench.experiment import load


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
    digits = {"loader": "mfeat", "groups": False}  # The stored runs split the digits by row.
    config("small.yaml", datasets=digits, methods=["pm2h"], pdr=0.4, seeds=3, database="unified")
    assert "format 1" in cli("run", "small.yaml", "--out", "o").stderr
    kept = {path.read_bytes() for path in Path("o").rglob("*") if path.is_file()}
    assert {path.read_bytes() for path in fixture.rglob("*") if path.is_file()} <= kept
    (shelf,) = Path("o/earlier").iterdir()
    assert "6 done" in cli("status", shelf).stdout
    old, new = (
        [float(row["value"]) for row in rows(f / "runs.csv", method="PM2H")] for f in (fixture, Path("o"))
    )
    assert new == pytest.approx(old, abs=0.02)


@pytest.mark.parametrize(("version", "fits"), [(2, 4), (3, 3), (4, 3)])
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
