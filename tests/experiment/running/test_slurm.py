"""Against a stand-in sbatch, or the private SLURM of tests/with-slurm. These never submit to a cluster."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, cli, config, example, finish, naming, slow, start, stored, until, write

from hashbench.experiment.running.slurm import slurm_folder
from hashbench.experiment.storage.store import Store

private_slurm = pytest.mark.skipif(
    not os.environ.get("HASHBENCH_TEST_SLURM"), reason="needs tests/with-slurm"
)


def queued(ids):
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--jobs={','.join(ids)}"]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def local():
    cli("run", "c.yaml", "--out", "local")
    return Path("local/runs.csv").read_bytes()


def test_without_slurm_the_error_is_clear(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "`sbatch`, which is not on the PATH" in cli("run", config(), "--slurm", status=2).stderr
    assert not Path("results").exists()


def submitted(monkeypatch, **slurm):
    """Return the options of each stage, as a stand-in for sbatch saw them."""
    sbatch = 'for script; do :; done; cat "$script" >> scripts; echo "Submitted batch job $(wc -l < scripts)"'
    for name in "sbatch", "srun", "scontrol", "squeue", "sacct", "scancel":
        write(f"bin/{name}", f"#!/bin/sh\n{sbatch if name == 'sbatch' else ''}\n")
        os.chmod(f"bin/{name}", 0o755)
    monkeypatch.setenv("PATH", f"{os.path.abspath('bin')}:{os.environ['PATH']}")
    cli("run", config(methods="pm2h", pdr=0.4, slurm=slurm), "--slurm")
    scripts = Path("scripts").read_text().split("#!/bin/bash")[1:]
    stages = [dict(re.findall(r"#SBATCH --([\w-]+)=(.*)", script)) for script in scripts]
    return {stage["job-name"].removeprefix("hashbench-"): stage for stage in stages}


def test_every_stage_on_a_gpu_partition_asks_for_a_gpu(monkeypatch):
    stages = submitted(monkeypatch, partition="gpu", options={"gres": "gpu:1"})
    assert list(stages) == ["prepare", "runs", "report"]
    assert {(stage["partition"], stage["gres"]) for stage in stages.values()} == {("gpu", "gpu:1")}


def test_with_a_cpu_partition_only_the_runs_ask_for_gpu_nodes(monkeypatch):
    for_runs = {
        "partition": "gpu",
        "mem-per-gpu": "8G",
        "gres-flags": "enforce-binding",
        "constraint": "a100",
    }
    options = for_runs | {"gres": "gpu:a100:1,tmpfs:10G", "tres-per-task": "gres/gpu:1", "nice": "5"}
    stages = submitted(monkeypatch, cpu_partition="cpu", options=options, setup="#SBATCH --gpus=1")
    assert (options | {"gpus": "1"}).items() <= stages["runs"].items()
    for name in "prepare", "report":
        kept = {key: value for key, value in stages[name].items() if key in options or key == "gpus"}
        assert kept == {"partition": "cpu", "gres": "tmpfs:10G", "nice": "5"}


@private_slurm
def test_more_runs_than_the_largest_array_give_the_bytes_of_a_local_run():
    write("mine.py", "from hashbench.baselines import CCAITQ\nclass Mine(CCAITQ): pass")
    slurm = {"time": "1:00:00", "memory": "1G", "setup": f"echo $SLURM_JOB_NAME >> {Path('jobs').absolute()}"}
    config(methods=["pm2h", "cvh", "mine.py:Mine"], pdr=[0, 0.4], seeds=3, slurm=slurm)
    out, _ = finish(start("run", "c.yaml", "--slurm", "--wait", "--out", "a folder"))
    assert Path("jobs").read_text().split() == [
        "hashbench-prepare",
        *["hashbench-runs"] * 11,
        "hashbench-report",
    ]
    assert not naming("a folder", platform.node(), os.getcwd())
    assert "Chance" in out and Path("a folder/runs.csv").read_bytes() == local()


@private_slurm
def test_a_cancelled_task_is_made_up_by_submitting_again():
    hold = 'while [ "$SLURM_ARRAY_TASK_ID" = 1 ] && [ -e hold ]; do sleep 0.2; done'
    config(seeds=4, slurm={"array_size": 2, "setup": hold}), write("hold", "")

    def submit():
        return re.findall(r"(\d+) \(", finish(start("run", "c.yaml", "--slurm", "--out", "o"))[0])

    ids = submit()
    subprocess.run(["scancel", f"{ids[0]}_1"], check=True)
    until(lambda: not queued(ids), 240)
    assert "2 done, 0 failed, 2 missing" in cli("status", "o", status=1).stdout
    assert "UNFINISHED" in Path("o/report.md").read_text()
    before = stored("o")
    os.remove("hold")
    ids = submit()
    until(lambda: not queued(ids), 240)
    assert before.items() < stored("o").items() and Path("o/runs.csv").read_bytes() == local()


@private_slurm
def test_a_refusal_by_sbatch_is_passed_on():
    _, err = finish(start("run", config(), "--slurm", "--set", "slurm.partition=nowhere"), status=2)
    assert "invalid partition" in err.lower()


@private_slurm
def test_the_sbatch_script_of_the_docs(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(COMMAND).parent}:{os.environ['PATH']}")
    command = ["sbatch", "--parsable", example("guides/cluster.md", "shards.sbatch"), config(seeds=5), "o"]
    job = subprocess.check_output(command, text=True).strip()
    until(lambda: not queued([job]), 240)
    assert Path("o/runs.csv").read_bytes() == local()


@pytest.mark.parametrize("folder", ["o\necho TEXT", "100%j", "a\\b"])
def test_a_path_that_slurm_would_not_take_as_text_is_refused(monkeypatch, folder):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setenv("HASHBENCH_CACHE", folder)
    assert "Set HASHBENCH_CACHE" in cli("run", config(), "--slurm", status=2).stderr


@private_slurm
def test_own_options_and_dependencies_add_to_the_stages():
    held = subprocess.check_output(["sbatch", "--parsable", "--hold", "--wrap", "true"], text=True).strip()
    options = {"dependency": f"afterok:{held}", "exclusive": True, "requeue": False, "nice": 5}
    folder = "it's $(here) #1"
    out = cli("run", config(slurm={"options": options}), "--slurm", "--out", folder).stdout
    runs, report = re.findall(r"(\d+) \(", out)
    shown = subprocess.check_output(["scontrol", "show", "job", report], text=True)
    assert f"afterany:{runs}" in shown and f"afterok:{held}" in shown and "Nice=5" in shown
    script = (slurm_folder(Store(Path(folder))) / f"{report}_submission.sh").read_text()
    assert "#SBATCH --exclusive\n" in script and "wckey" not in script and "requeue" not in script
    subprocess.run(["scontrol", "release", held], check=True)
    until(lambda: not queued([report]), 240)
    cli("status", folder)


@private_slurm
@slow
def test_a_task_that_meets_its_time_limit_is_made_up():
    # The first task gives itself no more time, and waits for SLURM to end it.
    expire = [
        'if [ "$SLURM_JOB_NAME" = hashbench-runs ] && mkdir once; then',
        "scontrol update job=$SLURM_JOB_ID EndTime=now+2; sleep 200",
        "fi",
    ]
    config(slurm={"setup": expire})
    finish(start("run", "c.yaml", "--slurm", "--wait", "--out", "o"))
    assert any("TIME LIMIT" in log.read_text() for log in slurm_folder(Store(Path("o"))).glob("*.out"))
    assert Path("o/runs.csv").read_bytes() == local()
