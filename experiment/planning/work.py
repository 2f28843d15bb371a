"""What is left to do of an experiment, and why."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from hashbench.experiment.planning.jobs import Job
from hashbench.experiment.planning.plan import Experiment
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.records import Fit
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import survey, unkept


@dataclass(frozen=True)
class Work:
    runs: Sequence[PlannedRun]
    """Those that this command answers for: all, or one shard's."""
    jobs: list[Job]
    """Those of them that are not stored yet."""
    notes: list[str]


def remaining(experiment: Experiment, store: Store, runs: Sequence[PlannedRun], earlier: Plan | None) -> Work:
    found = survey(store, experiment.plan, runs)
    keys = [run.key for run in [*found.missing, *(run for run, _ in found.failed)]]
    fitted = {key for key in keys if store.find(Fit, key)}
    damaged, unsaved = list(found.damaged), set()
    for run, result in found.done:
        if lacking := unkept(store, experiment.jobs[run.key].keep, result.fit):
            unsaved.add(run.key)
            damaged += [path for path in lacking if path.exists()]

    notes = [
        f"{path} is damaged or cut short, and will be computed again." for path in dict.fromkeys(damaged)
    ]
    if found.failed:
        notes.append(f"Failed before, and will be tried again: {len(found.failed)}.")
    if fitted:
        notes.append(f"Already fitted, and scored with no training if the kept files suffice: {len(fitted)}.")
    if unsaved:
        notes.append(f"To be done again for the files that `keep` asks for: {len(unsaved)}.")
    if earlier:
        unfitted = [run for run in found.missing if run.key not in fitted]
        notes += _changes(unfitted, earlier, store)
    return Work(runs, [experiment.jobs[key] for key in dict.fromkeys([*keys, *sorted(unsaved)])], notes)


def _changes(runs: Sequence[PlannedRun], earlier: Plan, store: Store) -> list[str]:
    """Why runs that the earlier plan had finished under the same names have other keys now."""
    if earlier.runs_format == 1:
        return ["The folder's runs are of format 1, which kept no codes. They stay, and these are made anew."]

    def names(run: PlannedRun) -> tuple[object, ...]:
        return run.dataset, run.method, run.params, run.bits, run.pdr, run.missing, run.train, run.seed

    old_keys = {names(run): run.key for run in earlier.runs}
    reasons: Counter[str] = Counter()
    for run in runs:
        old = old_keys.get(names(run), run.key)
        if old != run.key and store.path(Fit, old).exists():
            parts = zip(("settings", "data", "code"), old.split("-"), run.key.split("-"), strict=False)
            reasons[" and ".join(name for name, before, now in parts if before != now)] += 1
    return [f"To be done again because the {reason} changed: {count}." for reason, count in reasons.items()]
