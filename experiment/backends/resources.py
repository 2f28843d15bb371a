"""What a run needs, and what this process may use."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from hashbench.experiment.methods.registry import method_named
from hashbench.experiment.planning.recipes import Recipe

_LIBRARIES = 300e6
_ROOT = Path("/")


def memory_need(recipes: Iterable[Recipe]) -> float:
    """A rough peak, in bytes, for a worker that carries out the largest of these runs."""
    return _LIBRARIES + max((recipe.cost.bytes for recipe in recipes), default=0)


def default_workers(need: float, recipes: Sequence[Recipe] = (), cores: int | None = None) -> int:
    """As many as the cores, the memory and the GPUs that this process may use allow."""
    if any(recipe.wanted.timing for recipe in recipes):
        return 1  # Runs side by side would slow each other down.
    threads = max((recipe.wanted.threads for recipe in recipes), default=1)
    limits = [min(cores or _cores(), _cores()) // threads, int(_free_memory() // need)]
    if on_gpu := {recipe.gpu: recipe.reference for recipe in recipes if recipe.gpu}:
        # Plain `cuda` gives each worker a GPU of its own. Any other is one that all would share.
        limits.append(method_named(on_gpu["cuda"]).kind.gpu_count() if set(on_gpu) == {"cuda"} else 1)
    return max(1, min(limits))


def _cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits.append(_setting("SLURM_CPUS_PER_TASK"))
    for folder in _control_groups("cpu"):
        # Version 2 has the quota and the period in one file, and version 1 in two.
        numbers = _numbers(folder / "cpu.max") or _numbers(
            folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"
        )
        if len(numbers) == 2:
            limits.append(math.ceil(numbers[0] / numbers[1]))
    return min(limit for limit in limits if limit > 0)


def _free_memory() -> float:
    cpus = _setting("SLURM_CPUS_ON_NODE") or _setting("SLURM_CPUS_PER_TASK") or 1
    limits = [psutil.virtual_memory().available]
    limits += [_setting("SLURM_MEM_PER_NODE") * 2**20, _setting("SLURM_MEM_PER_CPU") * cpus * 2**20]
    for folder in _control_groups("memory"):
        limits += _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")
    return min(limit for limit in limits if limit > 0)


def _setting(name: str) -> int:
    """0 if it is not set."""
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else 0


def _control_groups(controller: str) -> list[Path]:
    """The folders in which a container or a scheduler may have set this process's limits, on Linux."""
    folders = []
    with suppress(OSError, ValueError):
        for line in (_ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                folders += [_ROOT / "sys/fs/cgroup" / controllers / group for group in (own, *own.parents)]
    return folders


def _numbers(*files: Path) -> list[int]:
    """Nothing, if a file is absent or says `max`."""
    with suppress(OSError, ValueError):
        return [int(word) for file in files for word in file.read_text().split()]
    return []
