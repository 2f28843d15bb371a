"""Running on SLURM: shared preparation, then an array of tasks, then a job that writes the report.

If tasks met their time limit, that last job submits what is left, a bounded number of times.
"""

import re
import shutil
import subprocess
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from hashbench.core import presence
from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.files import cache_folder, cannot_write, files_named, write_text
from hashbench.experiment.config.schema import Slurm
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.local import run_here
from hashbench.experiment.running.neighbours import NeighbourSearch, neighbour_searches
from hashbench.experiment.running.resources import default_workers
from hashbench.experiment.running.schedule import divide
from hashbench.experiment.running.slurm_gpus import asks_for_gpu, for_cpu_partition
from hashbench.experiment.running.workers import terminable
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.status import run_statuses
from hashbench.experiment.storage.store import Store

_CUT_OFF_STATES = ("TIMEOUT", "PREEMPTED", "NODE_FAIL")
_DEFAULT_MAX_ARRAY_SIZE = 1000
_MAX_POLL_SECONDS = 30
_FILE_NAMES = r"\d+(_\d+)*_(submission\.sh|(submitted|result)\.pkl|log\.(out|err))|[0-9a-f]{12}\.jobs"
"""These are the names of the files that a submission leaves in the cache."""


@dataclass(frozen=True)
class Submission:
    plan: Plan
    store: Store
    jobs: Sequence[Job]
    settings: Slurm
    report: Callable[[], object]
    attempt: int = 0
    name: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def listing(self) -> Path:
        """Return the file that holds the job ids of the latest attempt."""
        return slurm_folder(self.store) / f"{self.name}.jobs"


def slurm_folder(store: Store) -> Path:
    """Return the folder of SLURM's scripts and logs. They name hosts, so they stay out of the results."""
    return cache_folder().absolute() / "slurm" / digest(str(store.folder.resolve()))[:12]


def may_be_queued(folder: Path) -> bool:
    """Return whether a job that has its script in this folder is queued or running, or SLURM cannot say."""
    ids = {path.name.partition("_")[0] for path in files_named(folder, r"\d+_.+")}
    for listing in files_named(folder, r"[0-9a-f]{12}\.jobs"):
        ids.update(listing.read_text(errors="replace").split(","))
    if not ids:
        return False
    if not shutil.which("squeue"):
        return True
    queue = _run_command("squeue", "--noheader", "--all", "--format=%F")
    return queue.returncode != 0 or bool(ids & set(queue.stdout.split()))


def scripts_and_logs() -> tuple[list[Path], list[Path]]:
    """Return the files in the cache of the jobs that have ended, and of those that may still be queued."""
    ended: list[Path] = []
    others: list[Path] = []
    for folder in sorted(cache_folder().resolve().glob(f"slurm/{'[0-9a-f]' * 12}/")):
        if folder.resolve() == folder:
            paths = files_named(folder, _FILE_NAMES)
            (others if may_be_queued(folder) else ended).extend(paths)
    return ended, others


def require_slurm() -> None:
    if not shutil.which("sbatch"):
        raise InputError(
            "--slurm needs SLURM's `sbatch`, which is not on the PATH. Run this on a cluster's login node, "
            "or leave --slurm out. With another scheduler, use --shard I/N."
        )
    for path in str(cache_folder().absolute()), str(cache_folder().resolve()):
        if not path.isprintable() or set(path) & set("%\\"):
            raise InputError(
                f"SLURM cannot use the path {path!r}, because the path has a %, a backslash or a line break. "
                "Set HASHBENCH_CACHE to a folder whose path has none."
            )


def check_gpus(jobs: Sequence[Job], settings: Slurm) -> None:
    device = max((job.estimate.gpu for job in jobs), default="")
    if device and not asks_for_gpu(settings):
        raise InputError(
            f"a method has `device: {device}`, and the `slurm` block asks for no GPU. Add `options: "
            f"{{gpus: 1}}` or your cluster's `gres`, or set `device: cpu`."
        )


def submit(submission: Submission) -> dict[str, str]:
    """Submit all stages, and return their job ids by name."""
    import submitit  # It is slow to import, and only clusters need it.

    store = submission.store
    settings = submission.settings
    parts = divide(submission.jobs, min(settings.array_size, _max_array_size()))
    ids: dict[str, str] = {}

    def slurm_executor(stage: str) -> Any:
        # A GPU partition may reject a job that asks for no GPU, or never start it. So the other stages ask
        # for the same as the runs, unless they have a partition of their own.
        has_own_partition = stage != "runs" and settings.cpu_partition
        stage_settings = for_cpu_partition(settings) if has_own_partition else settings
        parameters = _parameters(stage_settings, list(ids.values()), submission.attempt)
        stage_executor = submitit.SlurmExecutor(slurm_folder(store))
        stage_executor.update_parameters(job_name=f"hashbench-{stage}", **parameters)
        return stage_executor

    try:
        searches = neighbour_searches(submission.jobs)
        if searches:
            ids["prepare"] = slurm_executor("prepare").submit(_task(submission, searches, [])).job_id
        array = slurm_executor("runs")
        array.update_parameters(array_parallelism=len(parts))
        tasks = array.submit_array([_task(submission, [], part) for part in parts])
        ids["runs"] = tasks[0].job_id.partition("_")[0]
        ids["report"] = slurm_executor("report").submit(_conclude, submission, ids["runs"]).job_id
    except (submitit.core.utils.FailedJobError, OSError) as error:
        if ids:
            _run_command("scancel", *ids.values())
        if isinstance(error, OSError):
            raise cannot_write(slurm_folder(store), error, "HASHBENCH_CACHE") from error
        raise InputError(
            f"sbatch refused the job:\n{str(error).strip()}\nCorrect the config's `slurm` block."
        ) from None
    write_text(submission.listing, ",".join(ids.values()))
    return ids


def _parameters(settings: Slurm, earlier_jobs: list[str], attempt: int) -> dict[str, Any]:
    options = {key: value for key, value in settings.options.items() if value is not False}
    users_condition = options.pop("dependency", None)
    conditions = []
    if earlier_jobs:
        conditions.append(f"afterany:{earlier_jobs[-1]}")
    # SLURM cannot join "any of" (?) with "all of" (,), so the first stage alone waits for such a condition.
    cannot_be_joined = conditions and "?" in str(users_condition)
    if users_condition and attempt == 0 and not cannot_be_joined:
        conditions.append(str(users_condition))
    parameters = {
        "partition": settings.partition,
        "account": settings.account,
        "time": settings.time,
        "mem": settings.memory,
        "cpus_per_task": settings.cpus,
        "dependency": ",".join(conditions),
        "setup": settings.setup,
        "additional_parameters": options,
    }
    given = {key: value for key, value in parameters.items() if value}
    return given | {"stderr_to_stdout": True, "use_srun": False, "wckey": None}


def _task(
    submission: Submission, searches: Sequence[NeighbourSearch], jobs: Sequence[Job]
) -> Callable[[], None]:
    """Return what one of SLURM's tasks calls. It is pickled, so it holds only its own part of the plan."""
    plan = submission.plan.with_only({job.key for job in jobs})
    return partial(_run_task, plan, submission.store, searches, jobs, submission.settings.cpus)


def _run_task(
    plan: Plan, store: Store, searches: Sequence[NeighbourSearch], jobs: Sequence[Job], cpus: int
) -> None:
    # submitit ignores SIGTERM, which would keep a cancelled task running.
    with terminable(), presence.using(store.folder):
        run_here(plan, store, searches, jobs, default_workers(plan, jobs, cpus))


def _conclude(submission: Submission, array: str) -> None:
    with terminable():
        submission.report()
        statuses = run_statuses(submission.store, submission.plan, [job.key for job in submission.jobs])
        untried = {key for key, status in statuses.items() if status.need != "nothing" and not status.failure}
        left = [job for job in submission.jobs if job.key in untried]
        if not (left and _was_cut_off(array)):
            return
        is_stuck = submission.attempt > 0 and len(left) == len(submission.jobs)
        if is_stuck or submission.attempt >= submission.settings.retries:
            print(f"{len(left)} runs are still missing after the time limit. Raise slurm.time.")
        else:
            ids = submit(replace(submission, jobs=left, attempt=submission.attempt + 1))
            print(f"SLURM stopped some tasks early, so {len(left)} runs were submitted again: {ids}")


def _was_cut_off(array: str) -> bool:
    """Not every cluster has `sacct`, and `squeue` forgets a job a few minutes after its end."""
    queue = _run_command("squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={array}")
    accounts = _run_command("sacct", "--noheader", "--allocations", "--format=State%20", f"--jobs={array}")
    return any(state in queue.stdout + accounts.stdout for state in _CUT_OFF_STATES)


def wait(submission: Submission, tick: Callable[[], None]) -> None:
    """Return once none of the submission's jobs is queued or running."""
    pause = 1.0
    while True:
        ids = submission.listing.read_text()
        answer = _run_command("squeue", "--noheader", "--format=%i", f"--jobs={ids}")
        tick()
        has_answered = answer.returncode == 0 or "Invalid job id" in answer.stderr
        has_ended = has_answered and not answer.stdout.strip()
        if has_ended and submission.listing.read_text() == ids:
            return
        time.sleep(pause)
        pause = min(1.1 * pause, _MAX_POLL_SECONDS)


def _max_array_size() -> int:
    found = re.search(r"MaxArraySize\s*=\s*(\d+)", _run_command("scontrol", "show", "config").stdout)
    return max(int(found[1]), 1) if found else _DEFAULT_MAX_ARRAY_SIZE


def _run_command(*command: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which(command[0]):
        return subprocess.CompletedProcess(command, 0, "", "")
    return subprocess.run(command, capture_output=True, text=True, check=False)
