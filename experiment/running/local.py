"""Running jobs on this machine's worker processes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hashbench.experiment.running.executor import Executor
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.neighbours import NeighbourSearch
from hashbench.experiment.running.schedule import batches
from hashbench.experiment.running.workers import run_phases
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.store import Store


def run_here(
    plan: Plan,
    store: Store,
    searches: Sequence[NeighbourSearch],
    jobs: Sequence[Job],
    workers: int,
    on_job_end: Callable[[], None] = lambda: None,
    on_progress: Callable[[str], None] = lambda text: None,
) -> None:
    """Do the searches for neighbours, and then the jobs. `on_progress` hears from inside a long step."""

    def on_step_end(step: object) -> None:
        if isinstance(step, Job):
            on_job_end()

    executor = Executor(plan.with_only({job.key for job in jobs}), store)
    # One view often takes far longer than the others, so each may use all the workers' cores.
    search_batches = [[replace(search, threads=workers)] for search in searches]
    run_phases(executor, [search_batches, batches(jobs)], workers, plan.threads, on_step_end, on_progress)
