"""What a run needs, and what this process may use."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from hashbench.experiment.running.jobs import Job
from hashbench.experiment.storage.plans import Plan

_LIBRARY_BYTES = 300e6
_ROOT = Path("/")


def memory_need(jobs: Iterable[Job]) -> float:
    """Return a rough peak, in bytes, for a worker that carries out the largest of these jobs."""
    return _LIBRARY_BYTES + max((job.estimate.bytes for job in jobs), default=0)


def default_workers(plan: Plan, jobs: Sequence[Job], cores: int | None = None) -> int:
    """Return as many workers as the cores, the memory and the GPUs that this process may use allow."""
    if plan.timing:
        return 1  # Runs side by side would slow each other down.
    usable_cores = min(cores, _cores()) if cores else _cores()
    limits = [usable_cores // plan.threads, int(_free_memory() // memory_need(jobs))]
    gpu_jobs = [job for job in jobs if job.estimate.gpu]
    if any(job.estimate.gpu != "cuda" for job in gpu_jobs):
        limits.append(1)  # All the workers would share the GPU that is named.
    elif gpu_jobs:
        limits.append(gpu_jobs[0].variant.kind.gpu_count())  # Plain `cuda` gives each a GPU of its own.
    return max(1, min(limits))


def _cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits.append(_setting("SLURM_CPUS_PER_TASK"))
    for folder in _control_groups("cpu"):
        # Version 2 of control groups has the quota and the period in one file, and version 1 in two.
        numbers = _numbers(folder / "cpu.max")
        if not numbers:
            numbers = _numbers(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
        if len(numbers) == 2:
            quota, period = numbers
            limits.append(math.ceil(quota / period))
    return min(limit for limit in limits if limit > 0)


def _free_memory() -> float:
    cpus = _setting("SLURM_CPUS_ON_NODE") or _setting("SLURM_CPUS_PER_TASK") or 1
    limits = [psutil.virtual_memory().available]
    limits += [_setting("SLURM_MEM_PER_NODE") * 2**20, _setting("SLURM_MEM_PER_CPU") * cpus * 2**20]
    for folder in _control_groups("memory"):
        limits += _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")
    return min(limit for limit in limits if limit > 0)


def _setting(name: str) -> int:
    """Return the number in an environment variable, or 0 if it is not set."""
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else 0


def _control_groups(controller: str) -> list[Path]:
    """Return the folders in which a Linux container or scheduler may have set this process's limits."""
    folders = []
    with suppress(OSError, ValueError):
        for line in (_ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                folders += [_ROOT / "sys/fs/cgroup" / controllers / group for group in (own, *own.parents)]
    return folders


def _numbers(*files: Path) -> list[int]:
    """Return the numbers in these files. There are none if a file is absent or says `max`."""
    with suppress(OSError, ValueError):
        return [int(word) for file in files for word in file.read_text().split()]
    return []
