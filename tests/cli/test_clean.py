import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, cli, config, said, stored, write

from hashbench.core import presence
from hashbench.experiment.running.slurm import slurm_folder
from hashbench.experiment.storage.store import Store


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_only_the_runs_of_no_plan_are_deleted():
    tuned = {"method": "cvh", "tune": {"ridge": [0.1, 1]}}
    cli("run", config("other.yaml", methods=tuned, keep=["codes", "models"]), "--out", "o")
    cli("run", config(), "--out", "o")
    used = stored("o", "fits", "scores", "codes", "models", "tuning")
    cli("run", config(methods=tuned, seeds=[5, 6], keep=["codes", "models"]), "--out", "o")
    cli("run", config(), "--out", "o")
    unused = next(path for path in Path("o/models").glob("*.h5") if f"models/{path.name}" not in used)
    mine = [
        write(name, "mine")
        for name in ("o/fits/notes.json", f"{unused}.bak", "o/logs/my.log", "o/models/best.h5")
    ]

    before = files("o")
    assert "uses: 2." in cli("clean", "o").stdout and files("o") == before
    assert "Deleted 10 files" in cli("clean", "o", "--yes").stdout
    assert (
        stored("o", "fits", "scores", "codes", "models", "tuning").keys() - {f"models/{unused.name}.bak"}
        == used.keys()
    )
    assert all(Path(name).read_text() == "mine" for name in mine)
    (earlier,) = Path("o/earlier").iterdir()
    cli("status", earlier)
    assert "Clean the results folder" in cli("clean", earlier, "--yes", status=2).stderr
    assert "Nothing to clean" in cli("clean", "o", "--yes").stdout


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_stored_experiment_keeps_its_runs_under_earlier(version):
    shutil.copytree(ROOT / f"tests/stored/format-{version}", "o")
    cli("run", config(), "--out", "o")
    assert "Nothing to clean" in cli("clean", "o", "--yes").stdout


@pytest.mark.parametrize("plan", ["o/plan.json", "o/earlier/*/plan.json"])
@pytest.mark.parametrize("content", ["{", '{"format_version": 99}'])
def test_a_plan_that_cannot_be_read_is_refused(plan, content):
    cli("run", config("other.yaml", seeds=[3]), "--out", "o")
    cli("run", config(), "--out", "o")
    next(Path().glob(plan)).write_text(content)
    before = files("o")
    cli("clean", "o", "--yes", status=2)
    assert files("o") == before


def test_a_folder_in_use_is_refused_until_its_command_has_died():
    write(
        "mine.py",
        "import subprocess, sys\nfrom hashbench.baselines import CVH\nclass Mine(CVH):\n"
        " def fit(self, *arguments):\n  from hashbench.core.presence import is_in_use\n"
        "  from pathlib import Path\n  assert is_in_use(Path('o'))\n  return super().fit(*arguments)",
    )
    cli("run", config(methods="mine.py:Mine"), "--out", "o")
    holding = "from hashbench.core.presence import *\nwith using(Path('o')): print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", holding], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        assert "another command is using o" in cli("clean", "o", "--yes", status=2).stderr
        other.kill()
    cli("clean", "o", "--yes")
    with presence.using(Path("o"), "clean"):
        assert "`hashbench clean` is working" in cli("run", "c.yaml", "--out", "o", status=2).stderr


def test_the_cache_may_be_any_folder(monkeypatch):
    monkeypatch.setenv("HASHBENCH_CACHE", os.path.abspath("any"))
    cli("run", config(methods="pm2h"), "--out", "o")
    names = (
        "data-mine.h5",
        "notes/todo.json",
        "compiled/a.o",
        "slurm/job.sh",
        "compiled/a/0123456789ab/b/c.txt",
    )
    mine = {Path(write(f"any/{name}", "mine")) for name in names}
    write("any/compiled/cpu-01234567/0123456789ab/data_01/sparse._gather-83.py311.1.nbc", "")
    jobs = slurm_folder(Store(Path("o")))
    script = write(jobs / "71_submission.sh", "").relative_to(Path.cwd())
    os.chmod(write("bin/squeue", "#!/bin/sh\necho 71"), 0o755)
    monkeypatch.setenv("PATH", f"{os.path.abspath('bin')}:{os.environ['PATH']}")

    before = files("any")
    assert "add --yes" in cli("clean", "--cache").stdout and files("any") == before
    assert "may still be queued" in said(cli("clean", "--cache", "--yes"))
    assert files("any").keys() == {*mine, script}
    assert "may still be queued" in cli("clean", "o", status=2).stderr
    write("bin/squeue", "#!/bin/sh\necho 72")
    cli("clean", "--cache", "--yes")
    assert files("any").keys() == mine
