"""What `run` and --dry-run say that each run needs is what then happens to it."""

import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from helpers import cli, clusters, config, own_data, write

from hashbench.experiment.protocol import scoring, tuning
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.running.executor import Executor
from hashbench.experiment.running.jobs import Job
from hashbench.hashing.hasher import Hasher

SEEDS = 2
BOTH = ["codes", "models"]
TUNED = {"method": "cvh", "tune": {"ridge": [0.1, 1]}}
UNSAVEABLE = """
    from hashbench.baselines import CVH
    from hashbench.hashing import Model

    class Mine(CVH):
        def fit(self, train, bits, seed):
            model = super().fit(train, bits, seed)
            return Model(model.codes, lambda X, view: model.encode(X, view))
"""
PROMISES = {
    "training": r"To be trained.*: (\d+)\.",
    "hashing": r"To be hashed.*: (\d+)\.",
    "scoring": r"To be scored.*: (\d+)\.",
}


@pytest.fixture
def observed(monkeypatch):
    """Counts the searches of tuning, and the jobs by the first step that each really takes."""
    counts = Counter()
    calls = []

    def record(owner, name, step):
        original = getattr(owner, name)

        def recorded(*arguments):
            calls.append(step)
            return original(*arguments)

        monkeypatch.setattr(owner, name, recorded)

    record(tuning, "cross_validate", "tuning")
    record(Trial, "fit", "training")
    record(Hasher, "hash_rows", "hashing")
    record(scoring, "score_task", "scoring")
    carry_out = Executor.carry_out

    def counted(executor, step):
        calls.clear()
        carry_out(executor, step)
        if isinstance(step, Job):
            counts.update(call for call in calls if call == "tuning")
            counts[next(call for call in calls if call != "tuning")] += 1

    monkeypatch.setattr(Executor, "carry_out", counted)
    return counts


def promised(text):
    found = {need: re.search(pattern, text) for need, pattern in PROMISES.items()}
    return {need: int(match[1]) for need, match in found.items() if match}


def small_config(**keys):
    data = own_data(*clusters())
    return config(**{"datasets": data, "seeds": SEEDS, "metrics": "map", "tuning": {"folds": 2}} | keys)


def check_promise(observed, expected, searches=0):
    """Run c.yaml in the folder o, and compare what is said, what is done and what a new folder gives."""
    observed.clear()
    dry_run = cli("run", "c.yaml", "--out", "o", "--dry-run").stdout
    assert promised(dry_run) == expected
    assert re.findall(r"Tuning: (\d+) search", dry_run) == ([str(searches)] if searches else [])
    assert promised(cli("run", "c.yaml", "--out", "o").stderr) == expected
    assert observed == Counter(expected, tuning=searches)
    assert ", 0 to do" in cli("run", "c.yaml", "--out", "o", "--dry-run").stdout
    cli("run", "c.yaml", "--out", "fresh")
    assert Path("o/runs.csv").read_bytes() == Path("fresh/runs.csv").read_bytes()


@pytest.mark.parametrize(
    ("before", "change", "need"),
    [
        ({}, {"metrics": ["map", "recall@7"]}, "scoring"),
        ({}, {"curves": "pr"}, "scoring"),
        ({"keep": "models"}, {"curves": "pr"}, "hashing"),
        ({"keep": []}, {"metrics": ["map", "recall@7"]}, "training"),
        ({"metrics": ["map", "recall@7"]}, {"metrics": "map"}, None),
        ({}, {"database": ["heldout", "cross"]}, "training"),
        ({"keep": BOTH}, {"database": ["heldout", "cross"]}, "hashing"),
        ({"keep": BOTH, "methods": "mine.py:Mine"}, {"database": "cross"}, "scoring"),
        ({"keep": BOTH}, {"query": "A+B"}, "hashing"),
        ({"keep": BOTH, "query": "A+B"}, {"query_pdr": 0.5}, "hashing"),
        ({"database": "cross"}, {"database_pdr": 0.5}, "training"),
        ({"keep": BOTH, "database": "cross"}, {"database_pdr": 0.5}, "hashing"),
        ({"database": "cross"}, {"database": ["cross", "heldout"]}, "scoring"),
        ({}, {"keep": BOTH}, "training"),
        ({"keep": "models"}, {"keep": BOTH}, "hashing"),
        ({}, {"methods": {"method": "cvh", "ridge": 5}}, "training"),
        ({}, {"methods": ["cvh", "cmfh"]}, "training"),
        ({}, {"tables": {"kind": "time"}}, "training"),
        ({}, {"tables": {"columns": "metric"}, "rename": {"metric": {"map": "Score"}}}, None),
        ({}, {"methods": {"method": "cvh", "name": "Renamed"}}, None),
    ],
)
def test_a_change_to_the_config(observed, before, change, need):
    write("mine.py", UNSAVEABLE)
    cli("run", small_config(**before), "--out", "o")
    small_config(**before | change)
    check_promise(observed, {need: SEEDS} if need else {})


@pytest.mark.parametrize(
    ("change", "need", "searches"),
    [
        ({"database": ["heldout", "cross"]}, "hashing", 0),
        ({"database": ["cross", "heldout"]}, "training", SEEDS),
        ({"query": "A"}, "training", SEEDS),
        ({"bits": [8, 6]}, "training", 0),
    ],
)
def test_a_change_to_a_tuned_config(observed, change, need, searches):
    cli("run", small_config(methods=TUNED, keep=BOTH), "--out", "o")
    small_config(methods=TUNED, keep=BOTH, **change)
    check_promise(observed, {need: SEEDS}, searches)


@pytest.mark.parametrize(
    ("lost", "need"),
    [
        (["scores"], "scoring"),
        (["codes"], "hashing"),
        (["scores", "codes"], "hashing"),
        (["models"], "training"),
        (["fits"], "training"),
    ],
)
def test_a_lost_folder(observed, lost, need):
    cli("run", small_config(keep=BOTH), "--out", "o")
    for name in lost:
        shutil.rmtree(Path("o", name))
    check_promise(observed, {need: SEEDS})


def test_runs_can_differ_in_what_they_need(observed):
    cli("run", small_config(keep=BOTH), "--out", "o")
    next(Path("o/codes").glob("*.h5")).write_bytes(b"Damaged.")
    small_config(keep=BOTH, seeds=SEEDS + 1, curves="pr")
    check_promise(observed, {"training": 1, "hashing": 1, "scoring": 1})


def test_changed_data(observed):
    cli("run", small_config(), "--out", "o")
    own_data(*clusters(seed=1))
    check_promise(observed, {"training": SEEDS})


def test_external_codes_are_only_scored(observed):
    cli("export", small_config(), "--out", "splits")
    for seed in range(SEEDS):
        split = scipy.io.loadmat(f"splits/d_pdr0_seed{seed}.mat")
        codes = np.random.default_rng(seed).random((int(split["is_query"].sum()), 8)) > 0.5
        np.savez(f"{seed}.npz", split_id=split["split_id"], query_codes_1=codes, query_codes_2=codes)
    small_config(methods={"method": "external", "codes": "{seed}.npz"})
    check_promise(observed, {"scoring": SEEDS})


def test_a_failure_to_make_a_kept_file_is_not_passed_over(monkeypatch):
    cli("run", small_config(), "--out", "o")
    monkeypatch.setattr(Trial, "fit", lambda *arguments: 1 / 0)
    result = cli("run", small_config(keep=BOTH), "--out", "o", status=1)
    assert result.stderr.count("cause: ZeroDivisionError") == SEEDS
    assert cli("status", "o", status=1).stdout.count("failed to make a kept file") == SEEDS
