"""The versions that a run records, and when runs are said to mix them."""

import json
import os
from importlib.metadata import version
from pathlib import Path

import pytest
from helpers import cli, config, finish, in_ci, slow, start, write

from hashbench.experiment.storage.provenance import count_mixed
from hashbench.experiment.storage.records import Provenance

METHOD = """
import importlib
from hashbench.baselines import CVH
{}
class Mine(CVH):
    def fit(self, train, bits, seed):
        {}
        return super().fit(train, bits, seed)
"""
ALWAYS = {"hashbench", "numpy", "scipy", "numba", "python"}


def further_versions(folder):
    fits = [json.loads(path.read_text()) for path in Path(folder, "fits").iterdir()]
    versions = [fit["provenance"]["versions"] for fit in fits]
    return sorted(sorted(item for item in one.items() if item[0] not in ALWAYS) for one in versions)


def test_each_plug_in_records_the_libraries_that_it_imported():
    write("top.py", METHOD.format("import h5py", ""))
    write("inside.py", METHOD.format("", "from sklearn.utils import check_array"))
    write("named.py", METHOD.format("", "importlib.import_module('sklearn')"))
    write("helped.py", METHOD.format("import some_helper", ""))
    write("some_helper.py", "import click")
    methods = [{"method": f"{name}.py:Mine", "name": name} for name in ("top", "inside", "named", "helped")]
    result = cli("run", config(methods=[*methods, "cvh"], metrics="map"), "--out", "o")
    libraries = ["click", "h5py", "scikit-learn", "scikit-learn"]
    assert further_versions("o") == [[], *([(name, version(name))] for name in libraries)]
    assert f"scikit-learn {version('scikit-learn')}" in Path("o/report.md").read_text()
    assert "These runs mix" not in result.stderr


@slow
@in_ci
def test_an_installed_plug_in_records_its_libraries_and_not_its_own_name(monkeypatch):
    write("site-packages/janes/__init__.py", "import click")
    write("site-packages/janes/hashes.py", METHOD.format("import janes", ""))
    write("site-packages/janes-1.dist-info/METADATA", "Name: janes\nVersion: 1\n")
    write("site-packages/janes-1.dist-info/top_level.txt", "janes\n")
    write("site-packages/janes-1.dist-info/entry_points.txt", "[hashbench.methods]\nmine = janes.hashes:Mine")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("site-packages"), prepend=os.pathsep)
    finish(start("run", config(methods="mine", metrics="map"), "--out", "o"))
    assert further_versions("o") == [[("click", version("click"))]]


def made(trained_with="", cpu="x86", **versions):
    rest = {"blas": "", "data_digest": "", "source_digest": "", "started": ""}
    return Provenance(versions={"numpy": "2"} | versions, cpu=cpu, trained_with=trained_with, **rest)


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        (made(), made(torch="2.4"), 1),
        (made(jax="1"), made(torch="2.4"), 1),
        (made("jax 1 on cpu"), made("torch 2.4 on cpu"), 1),
        (made("torch 2.4+cu121 on cpu"), made(torch="2.4"), 1),
        (made("torch 2.5 on cpu"), made(torch="2.4"), 2),
        (made("torch 2.4 on cpu"), made("torch 2.4 on A100"), 2),
        (made(torch="2.5"), made(torch="2.4"), 2),
        (made(), made(numpy="3"), 2),
        (made(), made(cpu="arm"), 2),
    ],
)
def test_two_methods_mix_only_what_both_use(one, other, count):
    assert count_mixed([(0, one), (1, other)]) == count


def test_one_method_mixes_whatever_it_says_that_it_trained_with():
    assert count_mixed([(0, made("one solver")), (0, made("another solver"))]) == 2
