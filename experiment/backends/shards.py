"""Running a part of an experiment, with no word passed between the parts."""

import time

from hashbench.core.files import write_text
from hashbench.experiment.backends.schedule import bundles, share_out
from hashbench.experiment.planning.planner import Experiment
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import survey

_PATIENCE = 70
"""Seconds. NFS remembers for up to 60 that a file was absent."""


def runs_of_shard(experiment: Experiment, shard: int, count: int) -> list[PlannedRun]:
    """It depends on the plan alone, so every machine divides the runs alike."""
    shares = share_out(bundles(experiment.recipes.values()), count)
    own = {recipe.key for recipe in shares[shard]} if shard < len(shares) else set()
    return [run for run in experiment.plan.runs if run.key in own]


def is_last_shard(store: Store, plan: Plan, shard: int, count: int) -> bool:
    """Note that this shard has ended, and say whether the report is its to write."""
    folder = store.folder / "shards" / f"{plan.identity[:12]}-of-{count}"
    write_text(folder / str(shard), "")
    deadline = time.monotonic() + _PATIENCE
    while survey(store, plan).missing and time.monotonic() < deadline:
        if sum(path.name.isdecimal() for path in folder.glob("*")) < count:
            return False
        time.sleep(1)  # Every shard has ended, so the missing files are on their way through a network.
    for mark in folder.glob("[0-9]*"):  # This round is over. A shard that is run again must not count it.
        mark.unlink(missing_ok=True)
    return True
