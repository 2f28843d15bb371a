"""Running a part of an experiment, with no word passed between the parts."""

import time
from collections.abc import Iterable

from hashbench.core.files import write_text
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.schedule import divide
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.status import run_statuses, runs_that_are
from hashbench.experiment.storage.store import Store

_MAX_WAIT_SECONDS = 70
"""NFS remembers for up to 60 seconds that a file was absent."""


def keys_of_shard(all_jobs: Iterable[Job], shard: int, count: int) -> list[str]:
    """The division does not depend on what is stored, so every machine divides the jobs alike."""
    parts = divide(all_jobs, count)
    if shard >= len(parts):
        return []
    return [job.key for job in parts[shard]]


def is_last_shard(store: Store, plan: Plan, shard: int, count: int) -> bool:
    """Record that this shard has ended, and return whether the report is its to write."""
    folder = store.folder / "shards" / f"{plan.identity[:12]}-of-{count}"
    write_text(folder / str(shard), "")
    deadline = time.monotonic() + _MAX_WAIT_SECONDS
    while runs_that_are("missing", plan, run_statuses(store, plan)) and time.monotonic() < deadline:
        ended = sum(path.name.isdecimal() for path in folder.glob("*"))
        if ended < count:
            return False
        time.sleep(1)  # Every shard has ended, so the missing files are on their way through a network.
    for mark in folder.glob("[0-9]*"):  # This round is over. A shard that is run again must not count it.
        mark.unlink(missing_ok=True)
    return True
