"""A key changes with whatever can change a fit's codes, and with nothing else."""

from pathlib import Path

import pytest
from helpers import config, planned, write


def keys(name, *overrides):
    plan, _ = planned(name, *overrides)
    return set(plan.runs_by_key)


CLEAN = """datasets: [mfeat]
methods:
  - {method: pm2h, lambda: 0.001, rotate: false}
  - cvh
bits: [8, 10]
seeds: 2
"""


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.upper().encode(),
        CLEAN.replace("\n", "  \n\n").encode(),
        CLEAN.replace("0.001", "1e-3").replace("false", "no").replace("10]", "010, 8]").encode(),
        b"seeds: [1, 0]\nbits: [10, 8]\ndatasets: mfeat\nmethods: [{method: cvh, name: B}, "
        b"{method: pm2h, rotate: False, lambda: [.001]}]",
    ],
)
def test_ways_of_typing_a_config_give_the_same_runs(content):
    Path("typed.yaml").write_bytes(content)
    assert keys("typed.yaml") == keys(write("clean.yaml", CLEAN))


@pytest.mark.parametrize(
    "change",
    [
        "datasets.mfeat.scale=false",
        "datasets.0.queries=0.3",
        "datasets.0.normalize=l2",
        "methods.cvh.fill=zeros",
        "methods.cvh.ridge=1",
        "datasets.0.centre=false",
        "datasets.0.train=500",
        "pdr=0.1",
        "bits=9",
        "seeds=[1]",
        "tune=true",
    ],
)
def test_whatever_can_change_a_code_changes_the_key(change):
    assert not keys(config()) & keys("c.yaml", change)
