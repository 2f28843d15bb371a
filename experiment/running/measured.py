"""Estimates of a job's time, from the runs that a folder has already measured.

Only `--dry-run` uses them. Shards must divide the jobs alike on every machine, whatever it has stored.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from hashbench.experiment.running.estimates import fit_cost
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.storage.plans import Plan, PlannedData, PlannedRun
from hashbench.experiment.storage.records import Fit, Scoring
from hashbench.experiment.storage.status import run_statuses
from hashbench.experiment.storage.store import Store


class Measured(NamedTuple):
    data: PlannedData
    run: PlannedRun
    fit: Fit
    scoring: Scoring


def measured_runs(store: Store, plans: Sequence[Plan]) -> dict[str, list[Measured]]:
    """Return the finished runs of these plans, by the name of their method."""
    found: defaultdict[str, dict[str, Measured]] = defaultdict(dict)
    for plan in plans:
        for key, status in run_statuses(store, plan).items():
            if status.fit and status.scoring and status.fit.fit_seconds is not None:
                for run in plan.runs_by_key[key]:
                    found[plan.rows[run.row].name][key] = Measured(
                        plan.data_of(run), run, status.fit, status.scoring
                    )
    return {name: list(runs.values()) for name, runs in found.items()}


def with_measured_times(job: Job, runs: Sequence[Measured]) -> Job:
    """Return the job with times from its method's measured `runs`. Runs on its own data are preferred."""
    on_same_data = [measured for measured in runs if measured.data.name == job.data.name]

    def cost_of(data: PlannedData, run: PlannedRun) -> float:
        return max(fit_cost(data, job.variant, data.rows_in(run.at["train"]), run.at["bits"]).seconds, 1e-9)

    # The rough estimates still say how a run of another size or length compares with the measured one.
    own_cost = cost_of(job.data, job.run)
    fits = []
    searches = []
    scorings = []
    for data, run, fit, scoring in on_same_data or runs:
        fits.append((fit.fit_seconds or 0) * own_cost / cost_of(data, run))
        scorings.append((scoring.encode_seconds or 0) + (scoring.score_seconds or 0))
        if fit.tuning:
            searches.append(fit.tuning.seconds)

    rough = job.estimate
    fit_seconds = median(fits) if rough.fit_seconds else 0
    search_seconds = rough.search_seconds * median(fits) / own_cost
    if rough.search_seconds and searches and on_same_data:
        search_seconds = median(searches)
    scoring_seconds = median(scorings) if on_same_data else rough.scoring_seconds
    estimate = rough._replace(
        fit_seconds=fit_seconds, search_seconds=search_seconds, scoring_seconds=scoring_seconds
    )
    return replace(job, estimate=estimate)
