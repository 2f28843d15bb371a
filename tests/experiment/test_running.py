"""The real command: spread over workers and shards, killed, and short of disk."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import COMMAND, ROOT, cli, clusters, config, example, finish, rows, start, stored, until, write

from hashbench.experiment.backends import resources
from hashbench.experiment.backends.schedule import bundles, cost, deal
from hashbench.experiment.config.schema import load_config
from hashbench.experiment.planning.plan import plan_experiment

KILLS = int(os.environ.get("HASHBENCH_TEST_KILLS", 3))
METHODS = ["pm2h", "sm2h", "cmfh", "cmssh", {"method": "cca-itq", "tune": {"ridge": [0.1, 1]}}]


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    """A config, and the runs.csv that one worker gives."""
    folder = tmp_path_factory.mktemp("experiment")
    path = config(folder / "c.yaml", methods=METHODS, bits=[8, 16], pdr=[0, 0.5], seeds=2, figures=[])
    cli("run", path, "--jobs", 1, "--out", folder)
    return path, (folder / "runs.csv").read_bytes()


def test_two_workers_give_the_same_bytes_and_a_second_run_fits_nothing(experiment):
    path, expected = experiment
    out, err = finish(start("run", path, "--jobs", 2, "--out", "o"))
    assert Path("o/runs.csv").read_bytes() == expected
    assert "Chance" in out and "40/40 runs" in err and len(err.splitlines()) < 16 and "it/s" not in err
    before = stored("o")
    assert "40 stored, 0 to do" in cli("run", path, "--out", "o").stderr and stored("o") == before
    provenance = json.loads(next(iter(before.values())))["provenance"]
    assert all(provenance[key] for key in ("versions", "cpu", "blas", "host", "data_digest", "started"))


def test_a_run_does_not_depend_on_the_rest_of_its_config(experiment):
    path, _ = experiment
    cli("run", config(methods=["cvh", "cmfh", "pm2h"], bits=16, pdr=0.5, seeds=[1]), "--out", "o")
    for method in "CMFH", "PM2H", "Chance":
        assert rows("o/runs.csv", method=method) == rows(
            path.parent / "runs.csv", method=method, bits=16, pdr=0.5, seed=1
        )


@pytest.mark.parametrize(
    "extras", [[[], []], [["--shard", f"{i}/3"] for i in range(3)]], ids=["race", "shards"]
)
def test_commands_at_once_on_one_folder_with_a_cold_cache(experiment, monkeypatch, extras):
    monkeypatch.setenv("HASHBENCH_CACHE", "cold")
    for process in [start("run", experiment[0], "--out", "o", "--jobs", 1, *extra) for extra in extras]:
        finish(process)
    assert Path("o/runs.csv").read_bytes() == experiment[1]


def test_folders_of_separate_machines_can_be_copied_together(experiment):
    for shard in "01":
        cli("run", experiment[0], "--out", shard, "--shard", f"{shard}/2")
        cli("status", shard, status=1)
        shutil.copytree(shard, "all", dirs_exist_ok=True)
    assert not set(stored("0")) & set(stored("1"))
    cli("report", "all")
    assert Path("all/runs.csv").read_bytes() == experiment[1]


def test_shards_have_similar_cost_and_keep_shared_work_together():
    jobs = plan_experiment(*load_config("pdr")).jobs
    hands = deal(bundles(jobs.values()), 7)
    assert sorted(job.key for hand in hands for bundle in hand for job in bundle) == sorted(jobs)
    loads = [sum(map(cost, hand)) for hand in hands]
    assert max(loads) < 1.1 * min(loads)
    assert sum(len({job.group for bundle in hand for job in bundle}) for hand in hands) == 10 * 5 * 3


def test_the_shell_script_of_the_docs(experiment):
    path = f"{Path(COMMAND).parent}:{os.environ['PATH']}"
    subprocess.run(
        ["sh", example("clusters.md", "shards.sh"), experiment[0], "o"],
        check=True,
        env=os.environ | {"PATH": path},
    )
    assert Path("o/runs.csv").read_bytes() == experiment[1]


@pytest.mark.parametrize("trial", range(KILLS))
def test_a_kill_loses_nothing_and_leaves_nothing_behind(experiment, trial):
    how, rng = [signal.SIGKILL, signal.SIGTERM, signal.SIGINT][trial % 3], random.Random(trial)
    process = start(
        *("run", experiment[0], "--out", "o", "--jobs", 2),
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    progress = rng.choice([0, rng.randrange(30), rng.randrange(30), 39])
    until(lambda: Path("o/plan.json").exists() and len(stored("o")) >= progress)
    time.sleep(rng.random() * (1 if progress == 0 else 0.05))
    workers, before = psutil.Process(process.pid).children(recursive=True), stored("o")
    os.killpg(process.pid, how)
    _, err = process.communicate(timeout=60)
    assert process.returncode in (-how, 128 + how, 0) and "Traceback" not in err

    def gone(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(gone, workers)), 20)
    assert "damaged" not in cli("run", experiment[0], "--out", "o").stderr
    assert before.items() <= stored("o").items() and Path("o/runs.csv").read_bytes() == experiment[1]


FLAKY = """
    import os, signal
    from threadpoolctl import threadpool_info
    from hashbench.baselines import CVH

    class Flaky(CVH):
        def fit(self, train, bits, seed):
            assert all(pool["num_threads"] == 1 for pool in threadpool_info())
            if os.path.exists("trouble") and (bits, seed) == (8, 0):
                print("last words")
                os.kill(os.getpid(), signal.SIGKILL)
            if os.path.exists("trouble") and (bits, seed) == (8, 1):
                raise ZeroDivisionError("no luck")
            return super().fit(train, bits, seed)
"""


def test_a_run_that_raises_or_is_killed_fails_alone_and_is_retried():
    write("flaky.py", FLAKY), write("trouble", "")
    config(methods=["flaky.py:Flaky", "cvh"], bits=[8, 16], seeds=3)
    out, _ = finish(start("run", "c.yaml", "--out", "o"), status=1)
    assert "last words" not in out and "UNFINISHED" in out
    text = cli("status", "o", status=1).stdout
    assert "10 done, 2 failed" in text and "signal 9" in text and "ZeroDivisionError: no luck" in text
    logs = [Path(line.split("log: ")[1]).read_text() for line in text.splitlines() if "log: " in line]
    assert "last words" in logs[0] and "flaky.py" in logs[1]
    os.remove("trouble")
    assert "2 to do" in cli("run", "c.yaml", "--out", "o").stderr
    cli("status", "o")


def test_a_truncated_run_is_recomputed_and_a_newer_one_is_left_alone():
    cli("run", config(seeds=2), "--out", "o")
    expected, path = Path("o/runs.csv").read_bytes(), next(Path("o/runs").iterdir())
    path.write_bytes(path.read_bytes()[:200])
    assert f"{path.name} is damaged" in cli("run", "c.yaml", "--out", "o").stderr
    assert Path("o/runs.csv").read_bytes() == expected
    for file in path, Path("o/plan.json"):
        file.write_text('{"format_version": 2}')
        for command in ["run", "c.yaml", "--out"], ["status"], ["report"]:
            assert f"{file.name} has format version 2" in cli(*command, "o", status=2).stderr
        assert file.read_text() == '{"format_version": 2}'


def test_a_full_disk_or_an_unwritable_folder_harms_nothing():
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
    write("p/runs", "a file in the way")
    assert "cannot write" in cli("run", "c.yaml", "--out", "p", status=1).stderr


def test_changed_data_is_given_as_the_reason_and_old_runs_stay():
    config(datasets={"loader": "file", "path": "d.npz", "views": ["A", "B"], "labels": "Y"})
    for seed in 0, 1:
        (A, B), Y = clusters(seed=seed)
        np.savez("d.npz", A=A, B=B, Y=Y)
        err = cli("run", "c.yaml", "--out", "o").stderr
    assert "because the data changed" in err and len(stored("o")) == 2


def test_an_edited_helper_of_hashbench_itself_is_given_as_the_reason(monkeypatch):
    for folder in (
        "baselines",
        "cli",
        "configs",
        "core",
        "data",
        "evaluation",
        "experiment",
        "hashing",
        "report",
    ):
        shutil.copytree(ROOT / folder, f"copy/hashbench/{folder}")
    cli("run", config(), "--out", "o")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("copy"))
    assert "0 to do" in finish(start("run", "c.yaml", "--out", "o", "--dry-run"))[0]
    with open("copy/hashbench/hashing/numerics/linalg.py", "a") as file:
        file.write("RANK_TOLERANCE = 1e-9\n")
    assert "because the code changed" in finish(start("run", "c.yaml", "--out", "o", "--dry-run"))[0]


def test_default_workers_respect_the_allocation_and_memory(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(resources, "_group_limits", lambda name: [])
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "8")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "100")
    assert [resources.default_workers(need) for need in (1e6, 30e6, 1e12)] == [8, 3, 1]
