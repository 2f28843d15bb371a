import os
from pathlib import Path

import pytest
import trees
from helpers import cli, in_ci, pdflatex, rows, slow, write
from trees import MAKERS

from hashbench.data.loaders.mirflickr import MirFlickrFeatures

pytestmark = pytest.mark.usefixtures("home")


def test_two_different_files_of_one_name_are_both_named(home):
    trees.mirflickr(home / "mirflickr25k")
    write(home / "mirflickr25k/copy/sky.txt", (home / "mirflickr25k/sky.txt").read_text())
    MirFlickrFeatures().load()
    write(home / "mirflickr25k/copy/sky.txt", "1\n")
    message = cli("data", "info", "mirflickr25k", status=2).stderr
    assert "mirflickr25k/sky.txt" in message and "copy/sky.txt" in message


@pytest.mark.parametrize("name", ["table1", "table2", pytest.param("figure1", marks=slow), "sensitivity"])
@slow
@in_ci
def test_paper_configs_run_on_stand_ins_and_say_so(home, name):
    for loader, make in MAKERS.items():
        make(home / loader, size=250)
        write(home / loader / "expected.json", "{}")
    assert "`queries` option" in cli("run", name, status=2).stderr
    small = [
        "datasets.mirflickr25k.queries=50",
        "datasets.nuswide.tags=200",
        "seeds=1",
        "tune=false",
        "figures=[]",
    ]
    cli("run", name, "--out", "o", *(word for item in small for word in ("--set", item)))
    assert {row["dataset"] for row in rows("o/runs.csv")} == set(MAKERS)
    assert not [file for file in os.listdir("o") if file.startswith("comparison")]
    assert pdflatex("o").count("SYNTHETIC") == len(list(Path("o").glob("*.tex"))) > 0
