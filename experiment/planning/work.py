"""What is left to do of an experiment, and why."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from hashbench.experiment.methods.registry import method_named
from hashbench.experiment.planning.planner import Experiment
from hashbench.experiment.planning.recipes import Recipe
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.records import FORMAT_VERSION, Choice, Fit
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import survey, unkept


@dataclass(frozen=True)
class Work:
    runs: Sequence[PlannedRun]
    """Those that this command answers for: all, or one shard's."""
    recipes: list[Recipe]
    """Those of them that are not stored yet."""
    outdated: list[Fit | Choice]
    """Of the whole experiment: what was made from a file of the user's that has changed since."""
    notes: list[str]


def remaining(experiment: Experiment, store: Store, runs: Sequence[PlannedRun], earlier: Plan | None) -> Work:
    found, outdated = survey(store, experiment.plan, runs), _outdated(experiment, store)
    stale = {record.key for record in outdated} & {run.key for run in runs}
    keys = [run.key for run in [*found.missing, *(run for run, _ in found.failed)]]
    fitted = {key for key in keys if store.find(Fit, key)} - stale
    damaged, unsaved = list(found.damaged), set()
    for run, result in found.done:
        recipe = experiment.recipes[run.key]
        if lacking := unkept(store, recipe.keep, result.fit, recipe.names, result.scoring.codes_digest):
            unsaved.add(run.key)
            damaged += [path for path in lacking if path.exists()]
    notes = [
        f"{path} is damaged, cut short or out of date, and will be made again."
        for path in dict.fromkeys(damaged)
    ]
    counted = {
        "Failed before, and will be tried again": found.failed,
        "Already fitted, and scored with no training if the kept files suffice": fitted,
        "To be done again for the files that `keep` asks for": unsaved,
        "To be done again because a module or a file that the method used has changed": stale,
    }
    notes += [f"{what}: {len(some)}." for what, some in counted.items() if some]
    if earlier:
        notes += _changes(
            [run for run in found.missing if run.key not in fitted], experiment.plan, earlier, store
        )
    to_do = dict.fromkeys([*keys, *sorted(unsaved | stale)])
    return Work(runs, [experiment.recipes[key] for key in to_do], outdated, notes)


def _outdated(experiment: Experiment, store: Store) -> list[Fit | Choice]:
    found: dict[str, Fit | Choice] = {}
    for recipe in experiment.recipes.values():
        if used := method_named(recipe.reference).used:
            records = (
                store.find(Fit, recipe.key),
                store.find(Choice, recipe.search.key) if recipe.search else None,
            )
            found |= {record.key: record for record in records if record and used.have_changed(record.uses)}
    return list(found.values())


def _changes(runs: Sequence[PlannedRun], plan: Plan, earlier: Plan, store: Store) -> list[str]:
    """Why runs that the earlier plan had finished under the same names have other keys now."""
    if earlier.runs_format < FORMAT_VERSION:
        return [f"The folder's runs are of format {earlier.runs_format}. They stay, and these are made anew."]
    old_keys = {earlier.describe(run): run.key for run in earlier.runs}
    reasons: Counter[str] = Counter()
    for run in runs:
        old = old_keys.get(plan.describe(run), run.key)
        if old != run.key and store.path(Fit, old).exists():
            parts = zip(("settings", "data", "code"), old.split("-"), run.key.split("-"), strict=False)
            reasons[" and ".join(name for name, before, now in parts if before != now)] += 1
    return [f"To be done again because the {reason} changed: {count}." for reason, count in reasons.items()]
