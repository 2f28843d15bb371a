"""Working out what is left of an experiment, and running it on this machine."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hashbench.experiment.backends.executor import Job
from hashbench.experiment.backends.schedule import bundles, deal
from hashbench.experiment.backends.steps import FindNeighbours, Run
from hashbench.experiment.backends.workers import Step, run_phases
from hashbench.experiment.planning.plan import Experiment
from hashbench.experiment.storage.records import PlannedRun, Result
from hashbench.experiment.storage.store import Store


@dataclass(frozen=True)
class Work:
    runs: list[PlannedRun]
    """Those that this command answers for: all, or one shard's."""
    jobs: list[Job]
    """Those of them that are not stored yet."""
    notes: list[str]


def remaining(experiment: Experiment, store: Store, shard: tuple[int, int] | None = None) -> Work:
    runs = experiment.plan.runs
    if shard:
        hands = deal(bundles(experiment.jobs.values()), shard[1])
        own = {job.key for hand in hands[shard[0] : shard[0] + 1] for bundle in hand for job in bundle}
        runs = [run for run in runs if run.key in own]
    earlier = store.earlier_plan()
    survey = store.survey(runs)
    notes = [f"{path} is damaged or cut short, and will be computed again." for path in survey.damaged]
    if survey.failed:
        notes.append(f"Failed before, and will be tried again: {len(survey.failed)}.")
    old_keys = {str(run): run.key for run in earlier.runs} if earlier else {}
    reasons: Counter[str] = Counter()
    for run in survey.missing:
        if (old := old_keys.get(str(run), run.key)) != run.key and store.path(Result, old).exists():
            parts = zip(("settings", "data", "code"), old.split("-"), run.key.split("-"), strict=False)
            reasons[" and ".join(name for name, before, now in parts if before != now)] += 1
    notes += [f"To be done again because the {reason} changed: {count}." for reason, count in reasons.items()]
    keys = dict.fromkeys(run.key for run in [*survey.missing, *(run for run, _ in survey.failed)])
    return Work(runs, [experiment.jobs[key] for key in keys], notes)


def preparation(jobs: Sequence[Job]) -> list[FindNeighbours]:
    needed = {job.data.digest: job.data for job in jobs if job.searches_neighbours}
    return [FindNeighbours(data, view) for data in needed.values() for view in (0, 1)]


def run_here(
    prepare: Sequence[FindNeighbours],
    jobs: Sequence[Job],
    store: Store,
    workers: int,
    advance: Callable[[], None] = lambda: None,
) -> None:
    def finished(step: Step) -> None:
        if isinstance(step, Run):
            advance()

    batches = [[Run(job, store) for job in bundle] for bundle in bundles(jobs)]
    run_phases([[[step] for step in prepare], batches], workers, finished)
