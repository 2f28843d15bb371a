"""Running on SLURM: shared preparation, then an array of tasks, then a job that writes the report."""

import re
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import submitit

from hashbench.core.errors import InputError
from hashbench.core.files import cannot_write
from hashbench.experiment.backends.local import preparation, run_here
from hashbench.experiment.backends.resources import default_workers, memory_need
from hashbench.experiment.backends.schedule import bundles, share_out
from hashbench.experiment.backends.steps import FindNeighbours
from hashbench.experiment.backends.workers import terminable
from hashbench.experiment.config.schema import Slurm
from hashbench.experiment.planning.jobs import Job
from hashbench.experiment.storage.store import Store


def require_slurm() -> None:
    if not shutil.which("sbatch"):
        raise InputError(
            "--slurm needs SLURM's `sbatch`, which is not on the PATH. Run this on a cluster's login node, "
            "or leave --slurm out. With another scheduler, use --shard I/N."
        )


def submit(
    jobs: Sequence[Job], store: Store, settings: Slurm, report: Callable[[], object]
) -> dict[str, str]:
    """Submit all stages, and return their job ids by name."""
    shares = share_out(bundles(jobs), min(settings.array_size, _largest_array()))
    stages: dict[str, list[Callable[[], object]]] = {
        "prepare": [partial(_task, preparation(jobs), [], store, settings.cpus)] if preparation(jobs) else [],
        "runs": [partial(_task, [], share, store, settings.cpus) for share in shares],
        "report": [report],
    }
    ids: dict[str, str] = {}
    try:
        for stage, tasks in stages.items():
            if tasks:
                executor = _executor(store, settings)
                after = {"dependency": f"afterany:{list(ids.values())[-1]}"} if ids else {}
                executor.update_parameters(
                    job_name=f"hashbench-{stage}", array_parallelism=len(tasks), **after
                )
                first = executor.submit_array(tasks)[0] if stage == "runs" else executor.submit(tasks[0])
                ids[stage] = first.job_id.partition("_")[0]
    except (submitit.core.utils.FailedJobError, OSError) as error:
        if ids:
            _ask("scancel", *ids.values())
        if isinstance(error, OSError):
            raise cannot_write(store.folder / "slurm", error) from error
        raise InputError(
            f"sbatch refused the job:\n{str(error).strip()}\nCorrect the config's `slurm` block."
        ) from None
    return ids


def _executor(store: Store, settings: Slurm) -> submitit.SlurmExecutor:
    if "%" in str(store.folder):
        raise InputError(f"SLURM reads the % in {store.folder} as a placeholder. Choose another --out.")
    executor = submitit.SlurmExecutor(store.folder / "slurm")
    parameters: dict[str, Any] = {
        "partition": settings.partition,
        "account": settings.account,
        "time": settings.time,
        "mem": settings.memory,
        "cpus_per_task": settings.cpus,
        "setup": settings.setup,
        "additional_parameters": settings.options,
    }
    executor.update_parameters(
        stderr_to_stdout=True, use_srun=False, **{key: value for key, value in parameters.items() if value}
    )
    return executor


def _task(prepare: Sequence[FindNeighbours], jobs: Sequence[Job], store: Store, cpus: int) -> None:
    with terminable():  # submitit ignores SIGTERM, which would keep a cancelled task running.
        run_here(prepare, jobs, store, min(cpus, default_workers(memory_need(jobs))))


def wait(ids: Sequence[str], tick: Callable[[], None]) -> None:
    """Return once none of the jobs is queued or running. `sacct` may be absent, so this asks `squeue`."""
    pause = 1.0
    while True:
        answer = _ask("squeue", "--noheader", "--format=%i", f"--jobs={','.join(ids)}")
        tick()
        if not answer.stdout.strip() and (answer.returncode == 0 or "Invalid job id" in answer.stderr):
            return
        time.sleep(pause)
        pause = min(1.1 * pause, 30)


def _largest_array() -> int:
    found = re.search(r"MaxArraySize\s*=\s*(\d+)", _ask("scontrol", "show", "config").stdout)
    return max(int(found[1]), 1) if found else 1000


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which(command[0]):
        return subprocess.CompletedProcess(command, 0, "", "")
    return subprocess.run(command, capture_output=True, text=True, check=False)
