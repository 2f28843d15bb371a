"""Tables in a terminal, and in a file."""

import re

import pytest
from helpers import cli, config, means, said
from terminal import in_terminal, screen_lines

LONG_NAME = "[bold]A name that is far too long for any terminal, with 漢字 in it too"


def wide_experiment():
    methods = ["cca-itq", {"method": "cvh", "name": LONG_NAME}]
    keys = {"pdr": [0, 0.2, 0.4, 0.6], "metrics": "map", "database": ["heldout", "cross"]}
    datasets = {"loader": "mfeat", "train": 200}
    return cli("run", config(datasets=datasets, methods=methods, **keys), "--out", "o")


def test_a_terminal_gets_every_score_within_its_width_and_the_best_in_bold():
    wide_experiment()
    status, printed = in_terminal("hashbench report o", columns=50)
    assert status == 0 and max(map(len, screen_lines(printed))) <= 50
    assert all(f"{mean:.3f}" in printed for mean in means("o"))
    bold = re.findall(r"\x1b\[1m(.*?)\x1b", printed)
    best = map(max, means("o", method="CCA-ITQ"), means("o", method=LONG_NAME))
    assert sorted(bold) == sorted(f"{mean:.3f}" for mean in best)
    assert "[bold]A name" in printed


@pytest.mark.parametrize("columns", [40, 80, 200])
def test_a_file_gets_plain_text(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    result = wide_experiment()
    assert max(map(len, result.stdout.splitlines())) <= columns
    assert "\x1b" not in result.stdout and "in bold" not in said(result) and "…" not in result.stdout


def test_a_run_shows_its_main_table_and_says_what_to_open():
    text = said(wide_experiment())
    assert "held-out database" in text and "cross database" not in text
    assert "Mean average precision (mAP) scores" in text
    assert "Open o/report.html for the whole report, which has 2 tables." in text
    assert "cross database" in said(cli("report", "o"))
