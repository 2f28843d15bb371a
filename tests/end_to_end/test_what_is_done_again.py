"""What is done again when a config, the data or the code changes, and what is not."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import ROOT, cli, clusters, config, finish, in_ci, means, rows, slow, start, write

from hashbench.data.files.file_loader import File
from hashbench.experiment import load


def sheets(folder):
    return [Path(folder, name).read_bytes() for name in ("runs.csv", "summary.csv")]


@slow
@in_ci
def test_an_edit_of_hashbench_reruns_the_methods_that_use_it(monkeypatch):
    for folder in "baselines cli configs core data evaluation experiment hashing report".split():  # noqa: SIM905
        shutil.copytree(ROOT / folder, f"copy/hashbench/{folder}")
    tuned = {"method": "cmfh", "tune": {"gamma": [0.1, 1]}}
    cli("run", config(methods=["pm2h", "cca-itq", "cvh", "cmssh", tuned]), "--out", "o")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("copy"))

    def after_appending(lines):
        originals = {name: Path("copy/hashbench", name).read_bytes() for name in lines}
        for name, line in lines.items():
            Path("copy/hashbench", name).write_bytes(originals[name] + f"\n{line}\n".encode())
        said = finish(start("run", "c.yaml", "--out", "o", "--dry-run"))[0]
        for name, original in originals.items():
            Path("copy/hashbench", name).write_bytes(original)
        return said

    statement = "ADDED = 1"
    harmless = {
        "hashing/pm2h.py": "# A comment.",
        "data/split.py": '"""A docstring."""',
        "hashing/sm2h.py": statement,
        "data/loaders/fetch.py": statement,
        "baselines/__init__.py": "from hashbench.baselines.stmh import STMH as Another",
    }
    assert "0 to do" in after_appending(harmless)
    refits = {
        "baselines/cmssh.py": 1,
        "hashing/numerics/rotation.py": 2,
        "experiment/protocol/tuning.py": 1,
        "data/split.py": 5,
        "experiment/storage/codes.py": 5,
    }
    for name, count in refits.items():
        assert f"the code changed: {count}." in after_appending({name: statement}), name
    said = after_appending({"evaluation/metrics.py": statement})
    assert "To be scored from stored codes, with no training: 4." in said
    assert "To be trained, hashed and scored: 1." in said  # Tuning chooses by a metric.


RIDGED = """
import importlib, runpy, sys, types
from hashbench.baselines import CVH

class Mine(CVH):
    def fit(self, train, bits, seed):
        {}
        return CVH(ridge=settings.RIDGE).fit(train, bits, seed)
"""


def run_afresh(*arguments):
    """In a process of its own, since a process imports a file once."""
    return finish(start("run", "c.yaml", "--out", "o", "--jobs", 1, *arguments))[0]


@pytest.mark.parametrize(
    ("loading", "helper"),
    [
        ("sys.path.append('lib'); import settings", "lib/settings.py"),
        ("settings = importlib.import_module('deep.' + 'settings')", "deep/settings.py"),
        ("settings = types.SimpleNamespace(**runpy.run_path('s.py'))", "s.py"),
        ("settings = types.SimpleNamespace(RIDGE=float(open('r.txt').read().split()[2]))", "r.txt"),
    ],
)
@slow
@in_ci
def test_a_plug_in_depends_on_the_files_that_it_uses(loading, helper):
    write("mine.py", RIDGED.format(loading)), write(helper, "RIDGE = 0.1"), write("unrelated.py", "X = 1")
    config(methods=["mine.py:Mine", {"method": "cvh", "ridge": [0.1, 99]}], metrics="map", tables=[])
    run_afresh()
    assert np.array_equal(means("o", method="Mine"), means("o", param_ridge=0.1))
    write(helper, "RIDGE = 0.1" + "  # A comment." * helper.endswith(".py")), write("unrelated.py", "X = 2")
    assert "0 to do" in run_afresh("--dry-run")
    write(helper, "RIDGE = 99")
    run_afresh()
    assert np.array_equal(means("o", method="Mine"), means("o", param_ridge=99))


@slow
@in_ci
def test_a_file_that_appears_later_makes_the_run_due_and_results_beside_it_do_not():
    loading = (
        "import os; names = [name for _, _, names in os.walk('.') for name in names]; "
        "ridge = 99 if 'strong.txt' in names else 0.1; settings = types.SimpleNamespace(RIDGE=ridge)"
    )
    write("mine.py", RIDGED.format(loading))
    config(methods=["mine.py:Mine", {"method": "cvh", "ridge": [0.1, 99]}], metrics="map", tables=[])
    run_afresh()
    cli("run", config("other.yaml", metrics="map", tables=[]))
    assert "0 to do" in run_afresh("--dry-run")
    write("strong.txt", "")
    run_afresh()
    assert np.array_equal(means("o", method="Mine"), means("o", param_ridge=99))
    assert "0 to do" in run_afresh("--dry-run")


@slow
@in_ci
def test_two_plug_ins_that_share_a_helper_both_follow_it():
    guarded = "import sys\nif 'lib' not in sys.path:\n    sys.path.append('lib')\nimport settings\n"
    for name in "one", "two":
        write(f"{name}.py", guarded + RIDGED.format(""))
    methods = [{"method": f"{name}.py:Mine", "name": name} for name in ("one", "two")]
    config(methods=[*methods, {"method": "cvh", "ridge": [0.1, 99]}], metrics="map", tables=[])
    for ridge in 0.1, 99:
        write("lib/settings.py", f"RIDGE = {ridge}")
        run_afresh()
        assert (
            list(means("o", method="one"))
            == list(means("o", method="two"))
            == list(means("o", param_ridge=ridge))
        )


def test_a_saved_model_has_the_names_of_todays_config():
    for names in ["text", "image"], ["image", "text"]:
        cli("run", config(datasets={"loader": "mfeat", "modalities": names}, keep="models"), "--out", "o")
        (path,) = Path("o/models").glob("*.h5")
        assert load(path).modalities == names


@pytest.mark.parametrize("kind", ["codes", "models"])
def test_a_file_whose_arrays_are_damaged_is_made_again(kind):
    cli("run", config(keep=["codes", "models"]), "--out", "o")
    (path,), before = Path("o", kind).glob("*.h5"), sheets("o")
    with h5py.File(path, "r+") as file:
        arrays = []
        file.visititems(lambda _, item: arrays.append(item) if isinstance(item, h5py.Dataset) else None)
        array = max(arrays, key=lambda item: item.size)
        name, values = array.name, array[()]
        array[...] = values + 1
    cli("run", "c.yaml", "--out", "o")
    with h5py.File(path) as file:
        assert np.array_equal(file[name], values) and sheets("o") == before


@slow
@in_ci
def test_a_damaged_cache_of_compiled_code_is_made_again(monkeypatch):
    monkeypatch.setenv("HASHBENCH_CACHE", os.path.abspath("cache"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    config(metrics="map", keep=[], tables=[])
    run_afresh()
    before, compiled = sheets("o"), list(Path("cache").rglob("*.nbc"))
    shutil.rmtree("o")
    for path in compiled:
        os.truncate(path, 600)
    run_afresh()
    assert compiled and sheets("o") == before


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
