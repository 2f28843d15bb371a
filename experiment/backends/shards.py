"""Running a part of an experiment, with no word passed between the parts."""

from hashbench.experiment.backends.schedule import bundles, share_out
from hashbench.experiment.planning.plan import Experiment
from hashbench.experiment.storage.plans import PlannedRun


def runs_of_shard(experiment: Experiment, shard: int, count: int) -> list[PlannedRun]:
    """It depends on the plan alone, so every machine divides the runs alike."""
    shares = share_out(bundles(experiment.jobs.values()), count)
    own = {job.key for job in shares[shard]} if shard < len(shares) else set()
    return [run for run in experiment.plan.runs if run.key in own]
