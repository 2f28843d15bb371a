"""The real command: spread over workers and shards, killed, and short of disk."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import h5py
import psutil
import pytest
from helpers import (
    COMMAND,
    KINDS,
    cli,
    config,
    example,
    finish,
    in_ci,
    rows,
    slow,
    start,
    stored,
    until,
    write,
)

from hashbench.core.archive import read_archive
from hashbench.core.digests import array_digest

KILLS = int(os.environ.get("HASHBENCH_TEST_KILLS", 3))
METHODS = ["pm2h", "sm2h", "cmfh", "cmssh", {"method": "cca-itq", "tune": {"ridge": [0.1, 1]}}]


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    """A config, and the runs.csv that one worker gives."""
    folder = tmp_path_factory.mktemp("experiment")
    path = config(
        folder / "c.yaml",
        methods=METHODS,
        bits=[8, 16],
        pdr=[0, 0.5],
        seeds=2,
        keep=["codes", "models"],
    )
    finish(start("run", path, "--jobs", 1, "--out", folder))
    return path, (folder / "runs.csv").read_bytes()


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kept(folder):
    """Digests of the stored codes and models. Reading them checks every byte."""
    found = {
        name: array_digest(read_archive(Path(folder, name))[1]) for name in stored(folder, "codes", "models")
    }
    assert len(found) == 80
    return found


@slow
@in_ci
def test_two_workers_give_the_same_bytes_and_a_second_run_fits_nothing(experiment):
    path, expected = experiment
    out, err = finish(start("run", path, "--jobs", 2, "--out", "o"))
    assert Path("o/runs.csv").read_bytes() == expected
    assert "Chance" in out and "40/40 runs" in err and len(err.splitlines()) < 16 and "it/s" not in err
    before = stored("o")
    assert "40 stored, 0 to do" in cli("run", path, "--out", "o").stderr and stored("o") == before
    provenance = json.loads(next(iter(before.values())))["provenance"]
    assert all(provenance[key] for key in ("versions", "cpu", "blas", "data_digest", "started"))


@slow
@in_ci
def test_a_run_does_not_depend_on_the_rest_of_its_config(experiment):
    path, _ = experiment
    cli("run", config(methods=["cvh", "cmfh", "pm2h"], bits=16, pdr=0.5, seeds=[1]), "--out", "o")
    for method in "CMFH", "PM2H", "Chance":
        assert rows("o/runs.csv", method=method) == rows(
            path.parent / "runs.csv", method=method, bits=16, pdr=0.5, seed=1
        )


@pytest.mark.parametrize(
    "extras",
    [pytest.param([[], []], marks=[slow, in_ci]), [["--shard", f"{i}/2"] for i in range(2)]],
    ids=["race", "shards"],
)
@slow
@in_ci
def test_commands_at_once_on_one_folder_with_a_cold_cache(experiment, monkeypatch, extras):
    monkeypatch.setenv("HASHBENCH_CACHE", "cold")
    for process in [start("run", experiment[0], "--out", "o", "--jobs", 1, *extra) for extra in extras]:
        finish(process)
    assert Path("o/runs.csv").read_bytes() == experiment[1] and kept("o") == kept(experiment[0].parent)


@slow
@in_ci
def test_folders_of_separate_machines_can_be_copied_together(experiment):
    for shard in "01":
        cli("run", experiment[0], "--out", shard, "--shard", f"{shard}/2")
        cli("status", shard, status=1)
        shutil.copytree(shard, "all", dirs_exist_ok=True)
    assert not set(stored("0")) & set(stored("1"))
    cli("report", "all")
    assert Path("all/runs.csv").read_bytes() == experiment[1]


@slow
@in_ci
def test_the_shell_script_of_the_docs(experiment):
    path = f"{Path(COMMAND).parent}:{os.environ['PATH']}"
    subprocess.run(
        ["sh", example("guides/cluster.md", "shards.sh"), experiment[0], "o"],
        check=True,
        env=os.environ | {"PATH": path},
    )
    assert Path("o/runs.csv").read_bytes() == experiment[1]


@pytest.mark.parametrize("trial", range(KILLS))
@slow
@in_ci
def test_a_kill_loses_nothing_and_leaves_nothing_behind(experiment, trial):
    how, rng = [signal.SIGKILL, signal.SIGTERM, signal.SIGINT][trial % 3], random.Random(trial)
    process = start(
        *("run", experiment[0], "--out", "o", "--jobs", 2),
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    progress = rng.choice([0, rng.randrange(20), rng.randrange(20)])
    command = psutil.Process(process.pid)
    until(lambda: command.children() and len(list(Path("o").glob("scores/*.json"))) >= progress)
    time.sleep(rng.random() * (1 if progress == 0 else 0.05))
    workers = command.children(recursive=True)
    os.killpg(process.pid, how)
    _, err = process.communicate(timeout=60)
    assert process.returncode in (-how, 128 + how) and "Traceback" not in err
    until(lambda: all(map(gone, workers)), 20)
    before = stored("o", "fits", "scores")
    assert len(stored("o", "scores")) < 40, "the run was not interrupted"
    assert "damaged" not in cli("run", experiment[0], "--out", "o").stderr
    assert before.items() <= stored("o").items() and Path("o/runs.csv").read_bytes() == experiment[1]
    assert kept("o") == kept(experiment[0].parent)


FLAKY = """
    import os, signal
    from threadpoolctl import threadpool_info
    from hashbench.baselines import CVH

    class Flaky(CVH):
        def fit(self, train, bits, seed):
            assert all(pool["num_threads"] == 1 for pool in threadpool_info())
            if os.environ.get("TROUBLE") and (bits, seed) == (8, 0):
                print("last words")
                os.kill(os.getpid(), signal.SIGKILL)
            if os.environ.get("TROUBLE") and (bits, seed) == (8, 1):
                raise ZeroDivisionError("no luck")
            return super().fit(train, bits, seed)
"""


@slow
@in_ci
def test_a_run_that_raises_or_is_killed_fails_alone_and_is_retried(monkeypatch):
    write("flaky.py", FLAKY)
    monkeypatch.setenv("TROUBLE", "1")
    config(methods=["flaky.py:Flaky", "cvh"], bits=[8, 16], seeds=3)
    out, _ = finish(start("run", "c.yaml", "--out", "o"), status=1)
    assert "last words" not in out and "UNFINISHED" in out
    text = cli("status", "o", status=1).stdout
    assert "10 done, 2 failed" in text and "signal 9" in text and "ZeroDivisionError: no luck" in text
    logs = [Path(line.split("log: ")[1]).read_text() for line in text.splitlines() if "log: " in line]
    assert "last words" in logs[0] and "flaky.py" in logs[1]
    monkeypatch.delenv("TROUBLE")
    assert "2 to do" in finish(start("run", "c.yaml", "--out", "o", "--jobs", 1))[1]
    cli("status", "o")


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_file_is_made_again(kind):
    cli("run", config(keep=["codes", "models"]), "--out", "o")
    expected, path = Path("o/runs.csv").read_bytes(), next(Path("o", kind).glob("*-*-*"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert f"{path.name} is damaged" in cli("run", "c.yaml", "--out", "o").stderr
    assert Path("o/runs.csv").read_bytes() == expected
    assert "0 to do" in cli("run", "c.yaml", "--out", "o", "--dry-run").stdout


def test_altered_codes_are_never_scored():
    cli("run", config(), "--out", "o")
    with h5py.File(next(Path("o/codes").glob("*.h5")), "r+") as file:
        file["query_codes_2"][:100] = 0
    for folder in "o", "fresh":
        cli("run", "c.yaml", "--out", folder, "--set", "metrics=map@9")
    assert Path("o/runs.csv").read_bytes() == Path("fresh/runs.csv").read_bytes()


def test_a_newer_file_is_left_alone():
    cli("run", config(), "--out", "o")
    for file in next(Path("o/fits").iterdir()), Path("o/plan.json"):
        file.write_text('{"format_version": 99}')
        for command in ["run", "c.yaml", "--out"], ["status"], ["report"]:
            assert f"{file.name} has format version 99" in cli(*command, "o", status=2).stderr
        assert file.read_text() == '{"format_version": 99}'


@pytest.fixture
def no_bytecode(monkeypatch):
    """Under a limit on file sizes, Python would leave cut-off .pyc files that break every later import."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.parametrize("keep", ["codes", "models"])
@slow
@in_ci
def test_a_disk_that_fills_under_codes_or_models_harms_nothing(keep, no_bytecode):
    cli("run", config(keep=keep, bits=64), "--out", "o")
    before = stored("o")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (12_000, 12_000))
    _, err = finish(start("run", "c.yaml", "--out", "o", "--set", "seeds=2", preexec_fn=limit), status=1)
    assert "Free some space" in err and f"/{keep}/" in err
    assert stored("o") == before and not list(Path("o").rglob("*.tmp"))
    assert "1 to do" in cli("run", "c.yaml", "--out", "o", "--set", "seeds=2").stderr


def test_a_full_disk_or_an_unwritable_folder_harms_nothing(no_bytecode):
    cli("run", config(), "--out", "o")
    before, plan = stored("o"), Path("o/plan.json").read_bytes()
    full = start(
        "run",
        "c.yaml",
        "--out",
        "o",
        "--set",
        "seeds=2",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert "Free some space" in finish(full, status=2)[1]
    assert (stored("o"), Path("o/plan.json").read_bytes()) == (before, plan) and not list(
        Path("o").rglob("*.tmp")
    )

    assert "cannot write" in cli("run", "c.yaml", "--out", "c.yaml/o", status=2).stderr
    write("p/fits", "a file in the way")
    assert "cannot write" in cli("run", "c.yaml", "--out", "p", status=1).stderr


PARENT = """
    import ctypes, os, subprocess
    from hashbench.hashing import Method

    class Parent(Method):
        def fit(self, train, bits, seed):
            forked = os.fork() or ctypes.PyDLL(None).sleep(100)  # It holds the worker's pipes open.
            apart = subprocess.Popen(["sleep", "100"], start_new_session=True).pid
            with open("part", "w") as file:
                print(os.getpid(), forked, apart, file=file)
            os.rename("part", "pids")
            ctypes.PyDLL(None).sleep(100)  # No other thread of the worker can run meanwhile.
"""


@pytest.mark.parametrize(("victim", "status"), [("worker", 1), ("command", -9)])
@slow
@in_ci
def test_no_process_of_a_run_outlives_a_kill(victim, status):
    write("mine.py", PARENT)
    process = start("run", config(methods="mine.py:Parent"), "--out", "o")
    until(Path("pids").exists)
    started = [psutil.Process(int(pid)) for pid in Path("pids").read_text().split()]
    (started[0] if victim == "worker" else process).kill()
    until(lambda: all(map(gone, started)), 20)
    finish(process, status)
