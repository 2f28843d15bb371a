"""Codes that no task needs yet. Where no model is kept, they spare a new database another fit."""

from contextlib import suppress

from hashbench.data.modalities import Modalities
from hashbench.experiment.protocol.tasks import CROSS, HELDOUT, UNIFIED, Database, needed_items
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.training import timed_codes, watching_files
from hashbench.experiment.storage.codes import TimedCodes
from hashbench.hashing.hasher import Hasher


def spare_codes(job: Job, trial: Trial, hasher: Hasher, made: TimedCodes) -> TimedCodes:
    """Hash what the usual databases and queries need, apart from the codes that are `made` already."""
    data = job.data
    views = tuple(range(len(data.modalities)))
    modalities = [*(Modalities((view,)) for view in views), Modalities(views)]
    databases = [HELDOUT, CROSS, UNIFIED, *(Database("", some) for some in modalities)]
    usual = {"query": [*data.axes["query"], *modalities], "database": databases}
    tasks = [task for _, task in data.replace(axes=data.axes | usual).tasks(job.run.at)]

    codes = {}
    with watching_files(job.variant):
        for items in needed_items(tasks, bool(hasher.separate)):
            if items.name not in made:
                with suppress(Exception):  # The method may be unable to hash these, and was not asked to.
                    codes[items.name] = timed_codes(trial, hasher, items)
    return codes
