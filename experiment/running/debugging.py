"""Running jobs one after another in the command's own process, as `run --debug` does."""

import io
import os
import sys
from collections.abc import Callable, Sequence

from threadpoolctl import threadpool_limits

from hashbench.experiment.running.executor import Executor
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.schedule import batches
from hashbench.experiment.running.workers import thread_settings
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.status import run_status
from hashbench.experiment.storage.store import Store


def behave_as_a_worker(threads: int) -> None:
    """Give this process a worker's threads, which decide a run's last digits, and let prints appear at once.

    This must come before a plug-in is imported, since its libraries read their settings only once.
    """
    os.environ.update(thread_settings(threads))
    threadpool_limits(threads)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(write_through=True, line_buffering=True)


def run_in_this_process(plan: Plan, store: Store, jobs: Sequence[Job], say: Callable[[str], None]) -> None:
    """Do the jobs with no log. The first exception ends the work, and is left to the caller."""
    executor = Executor(plan, store)
    in_order = [job for batch in batches(jobs) for job in batch]
    with threadpool_limits(plan.threads):
        for number, job in enumerate(in_order, 1):
            say(f"Run {number} of {len(jobs)}: {plan.describe(job.run)}")
            executor.run(job, run_status(store, plan, job.key))
