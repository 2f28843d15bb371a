"""Which changes to a user's folder make a plug-in's fits due again."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import config, needs_torch, write
from safetensors.numpy import save_file

from hashbench.core.files import ResultsFolder
from hashbench.experiment.methods import ownership, plugins
from hashbench.experiment.methods.used_files import UsedFiles

PRELUDE = """
import glob, importlib.metadata, importlib.util, os, shutil, tempfile
from contextlib import suppress
from pathlib import Path
home = Path(__file__).parent
"""


@pytest.fixture(autouse=True)
def plain_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def record_of(source, home="app"):
    """Run some code as a plug-in in `home`, and return the record that its fit would have."""
    path = Path(write(f"{home}/mine.py", "")).absolute()
    used = UsedFiles(path.parent)
    with used.watching():
        exec(compile(PRELUDE + source, path, "exec"), {"__file__": str(path), "__name__": "mine"})
    return used.digests()


def is_due(record, home="app"):
    return UsedFiles(Path(home).absolute()).have_changed(record)


def add_results(folder):
    ResultsFolder(Path(folder)).write(Path(folder, "summary.csv"), folder)
    write(f"{folder}/codes/key.npy", "")


@pytest.mark.parametrize(
    "home", ["usr/src/app", ".cache/app", ".config/app", "site-packages/app", "lib/dist-packages"]
)
@pytest.mark.parametrize("name", ["own_helper.py", "weights.txt", ".cache/weights.txt"])
def test_the_plug_ins_own_folder_counts_wherever_it_is(monkeypatch, home, name):
    monkeypatch.setattr(ownership, "_SYSTEM", [os.path.abspath("usr")])
    write(f"{home}/{name}", "X = 1")
    record = record_of(
        "import own_helper" if name.endswith(".py") else f"(home / {name!r}).read_text()", home
    )
    assert not is_due(record, home)
    write(f"{home}/{name}", "X = 22")
    assert is_due(record, home)


def test_the_working_folder_counts_and_the_rest_of_the_system_does_not(monkeypatch):
    monkeypatch.setattr(ownership, "_SYSTEM", [os.path.abspath("usr")])
    write("usr/share/zone", "")
    write("usr/src/weights", "")
    monkeypatch.chdir("usr/src")
    assert not record_of("Path('../share/zone').read_text()")
    assert record_of("Path('weights').read_text()")


@pytest.mark.parametrize(
    "name", [".venv/lib/site-packages/a.txt", "cache/a.txt", "out/summary.csv", "out/codes/key.npy"]
)
def test_packages_the_cache_and_results_in_the_own_folder_do_not_count(monkeypatch, name):
    monkeypatch.setenv("HASHBENCH_CACHE", os.path.abspath("app/cache"))
    write(f"app/{name}", "app/out")
    add_results("app/out")
    assert not record_of(f"(home / {name!r}).read_text()")


@pytest.mark.parametrize("name", ["out/weights.npy", "out/models/key.h5"])
def test_a_users_file_or_a_saved_model_in_a_results_folder_counts(name):
    add_results("app/out")
    write(f"app/{name}", "")
    assert record_of(f"(home / {name!r}).read_text()")


LOOKS = [
    "(home / 'secret/w.npy').exists()",
    "(home / 'secret/w.npy').is_file()",
    "os.path.exists('app/secret/w.npy')",
    "os.path.isfile(b'app/secret/w.npy')",
    "os.access(home / 'secret/w.npy', os.R_OK)",
    "with suppress(OSError): os.stat(home / 'secret/w.npy')",
    "with suppress(OSError): open(home / 'secret/w.npy').close()",
    "import numpy\nwith suppress(OSError, EOFError): numpy.load(home / 'secret/w.npy')",
    "glob.glob('app/secret/*.npy')",
    "glob.glob('*/w*', root_dir=home)",
    "glob.glob('app/**/*.np[yz]', recursive=True)",
    "list(home.glob('secret/w.npy'))",
    "list(home.rglob('*.npy'))",
    "with suppress(OSError): os.listdir(home / 'secret')",
    "with suppress(OSError): list((home / 'secret').iterdir())",
    "list(os.walk(home))",
]


@pytest.mark.parametrize("folder_exists", [False, True])
@pytest.mark.parametrize("look", LOOKS)
def test_a_file_that_was_looked_for_counts_when_it_comes_and_when_it_goes(look, folder_exists):
    if folder_exists:
        os.makedirs("app/secret")
    without = record_of(look)
    assert not is_due(without)
    write("app/secret/w.npy", "")
    assert is_due(without)
    with_file = record_of(look)
    assert not is_due(with_file)
    os.remove("app/secret/w.npy")
    assert is_due(with_file)
    assert not any(word in json.dumps([without, with_file]) for word in ("secret", "npy", "app"))


@pytest.mark.parametrize("look", [*LOOKS, "os.listdir(home)", "list(home.glob('*'))"])
def test_results_and_configs_beside_the_plug_in_do_not_count(look):
    add_results("app/results/first")
    record = record_of(look)
    add_results("app/results/second")
    add_results("app/out")
    write("app/results/first/fits/key.json", "")
    config("app/other.yaml")
    assert not is_due(record)
    shutil.move("app", "elsewhere")
    if "'app/" not in look:
        assert not is_due(record, "elsewhere")


@pytest.mark.parametrize(
    "look",
    [
        "list(home.glob('*.npy'))",
        "glob.glob('app/w_*')",
        "list(home.rglob('*.npy'))",
        "with suppress(ImportError): import optional_helper",
        "list(importlib.metadata.distributions())",
    ],
)
def test_a_file_that_was_not_looked_for_does_not_count(look):
    record = record_of(look)
    write("app/notes.txt", "")
    write("app/figures/a.png", "")
    assert not is_due(record)


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("import optional_helper", "optional_helper.py"),
        ("import optional_helper", "optional_helper/__init__.py"),
        ("from some_package import optional", "some_package/optional.py"),
        ("importlib.import_module('some_package.optional')", "some_package/optional.py"),
        ("importlib.util.find_spec('optional_helper')", "optional_helper.py"),
        ("import sys; sys.path.append('app/lib'); import optional_helper", "lib/optional_helper.py"),
        ("import sys; sys.path.append('app/some_package'); import shadowed", "shadowed.py"),
    ],
)
def test_a_module_that_was_sought_counts_when_it_comes(statement, name):
    write("app/some_package/__init__.py", "")
    write("app/some_package/shadowed.py", "")
    record = record_of(f"with suppress(ImportError): {statement}")
    assert not is_due(record)
    write(f"app/{name}", "")
    assert is_due(record)


@pytest.mark.parametrize(
    "source",
    [
        "if not (home / 'cache.npy').exists(): (home / 'cache.npy').write_text('')",
        "(home / 'a.pt').exists(); (home / 'tmp').write_text(''); os.replace(home / 'tmp', home / 'a.pt')",
        "if not os.path.isdir(home / 'logs'): os.mkdir(home / 'logs')",
        "os.makedirs(home / 'logs', exist_ok=True); n = len(os.listdir(home / 'logs'))\n"
        "(home / f'logs/{n}.txt').write_text('')",
        "list(os.walk(home)); Path(tempfile.mkdtemp(dir=home), 'a').parent.rmdir()",
        "with tempfile.TemporaryDirectory() as folder: os.listdir(folder); os.path.exists(folder + '/a')",
    ],
)
def test_what_the_method_writes_does_not_count(source):
    first = record_of(source)
    second = record_of(source)
    assert not is_due(first)
    assert not is_due(second)


@needs_torch
def test_a_checkpoint_that_pytorch_writes_does_not_count():
    source = (
        "from torch import load, save; best = home / 'best.pt'; best.exists(); save({}, best); load(best)"
    )
    records = [record_of(source.format(seed)) for seed in (0, 1)]
    assert not any(map(is_due, records))


def test_a_log_does_not_hide_a_new_file_beside_it():
    record = record_of("os.listdir(home); (home / 'log_0.txt').write_text('')")
    write("app/words.txt", "")
    assert is_due(record)


def test_a_parameter_may_name_a_file_that_comes_later():
    used = UsedFiles(Path("app").absolute())
    used.add_path("weights.h5")
    os.mkdir("app")
    assert not is_due(used.digests())
    write("weights.h5", "")
    assert is_due(used.digests())


def test_a_file_on_another_drive_is_followed(monkeypatch):
    def no_relative_path(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    write("secret/weights", "1")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", no_relative_path)
        record = record_of("Path('secret/weights').read_text()")
    assert not is_due(record)
    assert "secret" not in json.dumps(record)
    write("secret/weights", "22")
    assert is_due(record)


def test_the_record_of_a_file_that_was_read_keeps_its_format():
    write("weights.txt", "1")
    assert record_of("Path('weights.txt').read_text()") == {"../a7a51f5d": "16bd274ba14cad0b30ee"}


def test_watched_functions_still_serve_shutil_and_pickle():
    write("app/a", "")
    record_of(
        "import pickle; shutil.copy2('app/a', 'b', follow_symlinks=False); pickle.dumps(os.path.exists)"
    )
    assert Path("b").exists()


def record_of_file(source):
    """The same as `record_of`, for source that is loaded from its file as a config's plug-in is."""
    plugins._run_file.cache_clear()
    path = Path(write("app/mine.py", f"{PRELUDE}\nimport h5py, safetensors.numpy\n{source}")).absolute()
    return plugins.from_file(path, "home").used.digests()


@pytest.mark.parametrize("loading", ["home / 'w.safetensors'", "'app/w.safetensors'"])
def test_weights_that_a_compiled_library_reads_count_if_the_source_names_them(loading):
    os.mkdir("app")
    save_file({"w": np.zeros(3)}, "app/w.safetensors")
    record = record_of_file(f"safetensors.numpy.load_file({loading})")
    assert not is_due(record)
    save_file({"w": np.ones(4)}, "app/w.safetensors")
    assert is_due(record)


def test_a_named_file_that_a_compiled_library_writes_does_not_count():
    source = "import time; time.sleep(0.05); file = h5py.File('log.h5', 'w'); file['x'] = {}; file.close()"
    records = [record_of_file(source.format(number)) for number in range(3)]
    assert not any(map(is_due, records))
