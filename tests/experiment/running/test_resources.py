"""How many workers a machine or an allocation has room for."""

import os
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    cli,
    clusters,
    config,
    own_data,
    planned,
    write,
)
from scipy.sparse import random_array, save_npz

from hashbench.experiment.running import resources


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        ({"SLURM_CPUS_PER_TASK": "8", "SLURM_MEM_PER_NODE": "96"}, {}),
        ({"SLURM_CPUS_PER_TASK": "8", "SLURM_MEM_PER_CPU": "12"}, {}),
        (
            {},
            {
                "0::/job/step": {
                    "job/cpu.max": "750000 100000",
                    "job/step/cpu.max": "max 100000",
                    "job/memory.max": "99000000",
                }
            },
        ),
        (
            {},
            {
                "4:cpu,cpuacct:/job\n3:memory:/job": {
                    "cpu,cpuacct/job/cpu.cfs_quota_us": "800000",
                    "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
                    "cpu,cpuacct/cpu.cfs_quota_us": "-1",
                    "cpu,cpuacct/cpu.cfs_period_us": "100000",
                    "memory/job/memory.limit_in_bytes": "99000000",
                }
            },
        ),
    ],
    ids=["per node", "per cpu", "cgroup 2", "cgroup 1"],
)
def test_default_workers_respect_the_allocation(monkeypatch, settings, files):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(resources, "_ROOT", Path("root"))
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    for groups, limits in files.items():
        write("root/proc/self/cgroup", groups)
        for name, text in limits.items():
            write(f"root/sys/fs/cgroup/{name}", text)
    plan, jobs = planned(config())
    for need, workers in {1e6: 8, 30e6: 3, 1e12: 1}.items():
        monkeypatch.setattr(resources, "memory_need", lambda jobs, need=need: need)
        assert resources.default_workers(plan, jobs) == workers


def test_a_very_wide_sparse_view_takes_little_memory_and_the_estimate_says_so():
    (images, _), classes = clusters(300)
    words = random_array((300, 200_000), density=0.001, rng=0, format="csr", dtype=np.float32)
    save_npz("words.npz", words)
    entry = own_data([images], classes, name="wide") | {"views": ["A", "words.npz"]}
    config(datasets=entry, methods="pm2h", metrics="map")
    assert re.search(r"Memory: roughly 0\.\d GB", cli("run", "c.yaml", "--dry-run").stdout)
    tracemalloc.start()
    cli("run", "c.yaml")
    assert tracemalloc.get_traced_memory()[1] < 0.5e9
    tracemalloc.stop()
