"""What is done again when a config, the data or the code changes, and what is not."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import ROOT, cli, clusters, config, finish, means, python, rows, start, write

from hashbench.data.loaders.user_files import File

COUNTING = """
    from hashbench.hashing import PM2H

    class Counting(PM2H):
        def fit(self, train, bits, seed):
            with open("fits.log", "a") as log:
                log.write("x")
            return super().fit(train, bits, seed)
"""


def fits():
    return len(Path("fits.log").read_text())


def sheets(folder):
    return [Path(folder, name).read_bytes() for name in ("runs.csv", "summary.csv")]


@pytest.mark.parametrize(
    ("keep", "change", "refits"),
    [
        ("codes", "metrics=[map, recall@7]", 0),
        (["codes", "models"], "database=[unified, cross, heldout]", 0),
        ("models", "query=[1, 1+2]", 0),
        ("codes", "database=[unified, cross]", 2),
        ([], "metrics=[map, recall@7]", 2),
        ("codes", "keep=[codes, models]", 2),
    ],
)
def test_more_scores_take_no_training_where_the_kept_files_suffice(keep, change, refits):
    write("mine.py", COUNTING)
    config(methods="mine.py:Counting", pdr=0.4, seeds=2, metrics="map", keep=keep)
    cli("run", "c.yaml", "--out", "o", "--jobs", 1)
    cli("run", "c.yaml", "--out", "o", "--jobs", 1, "--set", change)
    assert fits() == 2 + refits
    cli("run", "c.yaml", "--out", "fresh", "--jobs", 1, "--set", change)
    assert sheets("o") == sheets("fresh")
    assert "0 to do" in cli("run", "c.yaml", "--out", "o", "--dry-run").stdout


def test_an_edit_of_hashbench_reruns_the_methods_that_use_it(monkeypatch):
    for folder in "baselines cli configs core data evaluation experiment hashing report".split():  # noqa: SIM905
        shutil.copytree(ROOT / folder, f"copy/hashbench/{folder}")
    cli("run", config(methods=["pm2h", "cca-itq", "cvh", "cmssh"]), "--out", "o")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("copy"))

    def after(*edits):
        originals = {}
        for name, old, new in edits:
            path = Path("copy/hashbench", name)
            originals.setdefault(path, path.read_text())
            assert old in path.read_text()
            path.write_text(path.read_text().replace(old, new, 1))
        said = finish(start("run", "c.yaml", "--out", "o", "--dry-run"))[0]
        for path, text in originals.items():
            path.write_text(text)
        return said

    assert "0 to do" in after(
        ("hashing/pm2h.py", "# Eq. 14", "# Another comment.\n\n"),
        ("hashing/pm2h.py", "The most rounds.", "Other words."),
        ("hashing/sm2h.py", "_CALIBRATION_ROUNDS = 8", "_CALIBRATION_ROUNDS = 9"),
        ("baselines/__init__.py", "__all__", "NEW_METHOD = 1\n__all__"),
        ("data/loaders/fetch.py", "2**16", "2**17"),
    )
    assert "the code changed: 1." in after(("baselines/cmssh.py", "_LEVELS = 16", "_LEVELS = 17"))
    assert "the code changed: 2." in after(("hashing/numerics/rotation.py", "_ROUNDS = 50", "_ROUNDS = 51"))
    assert "the code changed: 4." in after(("data/split.py", '"split"', '"other"'))
    assert "Already fitted" in after(("evaluation/metrics.py", "2**19", "2**18"))


@pytest.mark.parametrize(
    ("loading", "helper", "whole_folder"),
    [
        ("import settings", "settings.py", False),
        ("settings = importlib.import_module('settings')", "settings.py", False),
        ("sys.path.append('lib'); import settings", "lib/settings.py", False),
        ("settings = importlib.import_module('deep.' + 'settings')", "deep/settings.py", True),
        ("settings = types.SimpleNamespace(**runpy.run_path('settings.py'))", "settings.py", True),
    ],
)
def test_a_plug_in_depends_on_the_modules_that_it_loads(loading, helper, whole_folder):
    write(
        "mine.py",
        f"import importlib, runpy, sys, types\nfrom hashbench.baselines import CVH as Mine\n{loading}",
    )
    write(helper, "RIDGE = 0.1"), write("unrelated.py", "X = 1")
    # A process imports a file once, so each key is worked out in a fork of its own.
    script = f"""
import os, pathlib
from hashbench.experiment.planning.registry import method_named

def key_with(helper, unrelated):
    pathlib.Path({helper!r}).write_text(helper), pathlib.Path("unrelated.py").write_text(unrelated)
    if os.fork() == 0:
        print(method_named(os.path.abspath("mine.py:Mine")).code, flush=True)
        os._exit(0)
    os.wait()

key_with("RIDGE = 0.1", "X = 1")
key_with("RIDGE = 0.1  # A comment.", "X = {1 if whole_folder else 2}")
key_with("RIDGE = 9.99", "X = 1")
"""
    first, commented, changed = python(script).split()
    assert first == commented != changed


def test_classes_that_share_a_name_do_not_share_their_runs():
    source = """
        from hashbench.baselines import CVH

        def make(ridge):
            class Mine(CVH):
                def fit(self, train, bits, seed):
                    return CVH(ridge=ridge).fit(train, bits, seed)
            return Mine

        Low, High = make(0.1), make(100)
    """
    write("mine.py", source)
    methods = ["cvh", *({"method": f"mine.py:{name}", "name": name} for name in ("Low", "High"))]
    cli("run", config(methods=methods), "--out", "o")
    assert np.array_equal(means("o", method="Low"), means("o", method="CVH"))
    assert not np.array_equal(means("o", method="High"), means("o", method="CVH"))


@pytest.mark.parametrize("kind", ["link", "virtual"])
def test_the_target_of_an_hdf5_link_is_part_of_the_data(kind):
    (A, B), Y = clusters()
    with h5py.File("d.h5", "w") as file:
        file.update({"B": B, "Y": Y})
        if kind == "link":
            file["A"] = h5py.ExternalLink("far.h5", "X")
        else:
            layout = h5py.VirtualLayout(A.shape, A.dtype)
            layout[:] = h5py.VirtualSource("far.h5", "X", A.shape)
            file.create_virtual_dataset("A", layout)
    loader = File(path="d.h5", views=["A", "B"], labels="Y")
    for values in A, A[::-1]:
        with h5py.File("far.h5", "w") as file:
            file["X"] = values
        assert np.array_equal(loader.load().views[0], values)


def test_with_everything_stored_no_data_is_parsed(monkeypatch):
    (A, B), Y = clusters()
    np.savez("d.npz", A=A, B=B, Y=Y)
    config(datasets={"loader": "file", "path": "d.npz", "views": ["A", "B"], "labels": "Y"})
    cli("run", "c.yaml", "--out", "o")
    with monkeypatch.context() as patch:
        patch.setattr(File, "load", None)
        assert "0 to do" in cli("run", "c.yaml", "--out", "o").stderr
    np.savez("d.npz", A=A[::-1], B=B, Y=Y)
    assert "because the data changed" in cli("run", "c.yaml", "--out", "o").stderr
    assert len(list(Path("o/fits").iterdir())) == 2 and rows("o/runs.csv")
