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

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.files import cache_folder, cannot_write, write_text
from hashbench.experiment.backends.local import preparation, run_here
from hashbench.experiment.backends.resources import default_workers, memory_need
from hashbench.experiment.backends.schedule import bundles, share_out
from hashbench.experiment.backends.steps import FindNeighbours, Run
from hashbench.experiment.backends.workers import terminable
from hashbench.experiment.config.schema import Slurm
from hashbench.experiment.planning.recipes import Recipe
from hashbench.experiment.storage.records import Failure
from hashbench.experiment.storage.store import Store

_GPU_OPTION = re.compile(r"gres([-_]flags)?|.*gpu.*")
_CUT_OFF = ("TIMEOUT", "PREEMPTED", "NODE_FAIL")


@dataclass(frozen=True)
class Submission:
    recipes: Sequence[Recipe]
    store: Store
    settings: Slurm
    report: Callable[[], object]
    attempt: int = 0
    name: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def listing(self) -> Path:
        """The file that holds the job ids of its latest attempt."""
        return slurm_folder(self.store) / f"{self.name}.jobs"


def slurm_folder(store: Store) -> Path:
    """Of SLURM's scripts and logs. They name folders and hosts, so they stay out of the results."""
    return cache_folder().absolute() / "slurm" / digest(str(store.folder.resolve()))[:12]


def require_slurm() -> None:
    if not shutil.which("sbatch"):
        raise InputError(
            "--slurm needs SLURM's `sbatch`, which is not on the PATH. Run this on a cluster's login node, "
            "or leave --slurm out. With another scheduler, use --shard I/N."
        )
    for path in str(cache_folder().absolute()), str(cache_folder().resolve()):
        if not path.isprintable() or set(path) & set("%\\"):
            raise InputError(
                f"SLURM does not take {path!r} as plain text: it has a %, a backslash or a line break. "
                "Choose another HASHBENCH_CACHE."
            )


def check_gpus(recipes: Sequence[Recipe], settings: Slurm) -> None:
    asked = any(_asks_for_gpu(key, value) for key, value in settings.options.items() if value is not False)
    if not asked and (gpu := max((recipe.gpu for recipe in recipes), default="")):
        raise InputError(
            f"a method has `device: {gpu}`, and the `slurm` block asks for no GPU. Add `options: "
            f"{{gpus: 1}}` or your cluster's `gres`, or set `device: cpu`."
        )


def _asks_for_gpu(key: str, value: object) -> bool:
    return bool(_GPU_OPTION.fullmatch(key)) and (key != "gres" or "gpu" in str(value))


def submit(submission: Submission) -> dict[str, str]:
    """Submit all stages, and return their job ids by name."""
    import submitit  # Slow to import, and for clusters only.

    recipes, store, settings = submission.recipes, submission.store, submission.settings
    shares = share_out(bundles(recipes), min(settings.array_size, _largest_array()))
    ids: dict[str, str] = {}

    def executor(stage: str) -> Any:
        made = submitit.SlurmExecutor(slurm_folder(store))
        parameters = _parameters(submission, list(ids.values()), with_gpus=stage == "runs")
        made.update_parameters(job_name=f"hashbench-{stage}", **parameters)
        return made

    try:
        if prepare := preparation(recipes):
            ids["prepare"] = executor("prepare").submit(_task, prepare, [], store, settings.cpus).job_id
        array = executor("runs")
        array.update_parameters(array_parallelism=len(shares))
        tasks = [partial(_task, [], share, store, settings.cpus) for share in shares]
        ids["runs"] = array.submit_array(tasks)[0].job_id.partition("_")[0]
        ids["report"] = executor("report").submit(_conclude, submission, ids["runs"]).job_id
    except (submitit.core.utils.FailedJobError, OSError) as error:
        if ids:
            _ask("scancel", *ids.values())
        if isinstance(error, OSError):
            raise cannot_write(slurm_folder(store), error, "HASHBENCH_CACHE") from error
        raise InputError(
            f"sbatch refused the job:\n{str(error).strip()}\nCorrect the config's `slurm` block."
        ) from None
    write_text(submission.listing, ",".join(ids.values()))
    return ids


def _parameters(submission: Submission, earlier_stages: list[str], with_gpus: bool) -> dict[str, Any]:
    settings = submission.settings
    options = {key: value for key, value in settings.options.items() if value is not False}
    options = {key: value for key, value in options.items() if with_gpus or not _asks_for_gpu(key, value)}
    own = options.pop("dependency", None)
    conditions = [f"afterany:{stage}" for stage in earlier_stages[-1:]]
    # SLURM cannot join "any of" (?) with "all of" (,), so the first stage alone waits for such a condition.
    if own and not submission.attempt and not (conditions and "?" in str(own)):
        conditions.append(str(own))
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


def _task(prepare: Sequence[FindNeighbours], recipes: Sequence[Recipe], store: Store, cpus: int) -> None:
    with terminable():  # submitit ignores SIGTERM, which would keep a cancelled task running.
        run_here(prepare, recipes, store, default_workers(memory_need(recipes), recipes, cpus))


def _conclude(submission: Submission, array: str) -> None:
    with terminable():
        submission.report()
        store = submission.store
        left = [
            recipe
            for recipe in submission.recipes
            if not (Run(recipe, store).is_stored() or store.find(Failure, recipe.key))
        ]
        if not (left and _was_cut_off(array)):
            return
        stuck = submission.attempt > 0 and len(left) == len(submission.recipes)
        if stuck or submission.attempt >= submission.settings.retries:
            print(f"{len(left)} runs are still missing after the time limit. Raise slurm.time.")
        else:
            ids = submit(replace(submission, recipes=left, attempt=submission.attempt + 1))
            print(f"Tasks were cut off, so {len(left)} runs were submitted again: {ids}")


def _was_cut_off(array: str) -> bool:
    """Not every cluster has `sacct`, and `squeue` forgets a job a few minutes after its end."""
    states = _ask("squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={array}").stdout
    states += _ask("sacct", "--noheader", "--allocations", "--format=State%20", f"--jobs={array}").stdout
    return any(state in states for state in _CUT_OFF)


def wait(submission: Submission, tick: Callable[[], None]) -> None:
    """Return once none of its jobs is queued or running."""
    pause = 1.0
    while True:
        ids = submission.listing.read_text()
        answer = _ask("squeue", "--noheader", "--format=%i", f"--jobs={ids}")
        tick()
        ended = not answer.stdout.strip() and (answer.returncode == 0 or "Invalid job id" in answer.stderr)
        if ended and submission.listing.read_text() == ids:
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
