"""The command's options and its help."""

import os
import subprocess
import sys

import pytest
from helpers import cli, config, finish, start


@pytest.mark.parametrize(
    "arguments",
    [
        ["--set", "bits"],
        ["--set", "methods.x.alpha=1"],
        ["--set", "bits=["],
        ["--shard", "3/3"],
        ["--wait"],
        ["--jobs", "0"],
    ],
)
def test_bad_options_exit_2(arguments):
    assert arguments[0] in cli("run", config(), *arguments, status=2).stderr


def test_help_imports_nothing_heavy():
    code = "import sys, hashbench.cli.main; print(sorted({'numpy', 'pydantic', 'yaml'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_terminal_with_no_arrow_gets_a_plain_one():
    cli("run", config(), "--out", "o")
    table, _ = finish(
        start("report", "o", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252")
    )
    assert "Fou->KL" in table and "u2192" not in table


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["run", "c.yml"], "Did you mean 'c.yaml'?"),
        (["run", "c.yaml", "--set", "pdr=40%"], "such as 0.4 for 40%"),
        (["run", "c.yaml", "--set", "methods=pm2h, cmfh"], "in brackets: [pm2h, cmfh]"),
        (["run", "c.yaml", "--set", "query=Fou->KL"], "Name only one side"),
        (["run", "c.yaml", "--set", "datasets=digits"], "mfeat"),
        (["run", "c.yaml", "--dryrun"], "run --help"),
        (["report", "c.yaml"], "results/mine"),
    ],
)
def test_a_newcomers_mistake_gets_advice(arguments, advice):
    config()
    assert advice in cli(*arguments, status=2).stderr
