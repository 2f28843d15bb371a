"""What a run needs, and what this process may use."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from hashbench.experiment.planning.jobs import Job

_LIBRARIES = 300e6


def memory_need(jobs: Iterable[Job]) -> float:
    """A rough peak, in bytes, for a worker that carries out the largest of these runs."""

    def need(job: Job) -> float:
        features = (
            4 * 4 * job.data.summary.numbers
        )  # As loaded, preprocessed, filled in, and one passing copy.
        codes = 4 * 8 * job.train_rows * (job.columns + 24)
        moments = 8 * 5 * sum(width**2 for width in job.data.summary.features)
        return _LIBRARIES + features + codes + moments * (3 if job.search else 1)

    return max(map(need, jobs), default=_LIBRARIES)


def default_workers(need: float) -> int:
    return max(1, min(_cores(), int(_free_memory() // need)))


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(KeyError, ValueError):
        cores = min(cores, int(os.environ["SLURM_CPUS_PER_TASK"]))
    for quota, period in _group_limits("cpu.max"):
        cores = min(cores, -(-quota // period))
    return cores


def _free_memory() -> float:
    limits = [psutil.virtual_memory().available, *(limit for (limit,) in _group_limits("memory.max"))]
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["SLURM_MEM_PER_NODE"]) * 2**20 or limits[0])
    return min(limits)


def _group_limits(name: str) -> list[list[int]]:
    """The limits that a container or a scheduler has set on this process's Linux control groups."""
    limits = []
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):
                limits.append([int(word) for word in Path("/sys/fs/cgroup", group, name).read_text().split()])
    return limits
