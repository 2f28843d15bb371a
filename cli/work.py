"""What `hashbench run` says before it starts: which work is left, and why. It all comes from the statuses."""

from collections import Counter
from collections.abc import Collection, Sequence

from hashbench.experiment.planning.keys import KEY_PARTS
from hashbench.experiment.protocol.tasks import HELDOUT
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.measured import Measured, with_measured_times
from hashbench.experiment.running.resources import memory_need
from hashbench.experiment.running.schedule import estimated_duration
from hashbench.experiment.storage.plans import Plan, PlannedData
from hashbench.experiment.storage.records import Choice, Fit
from hashbench.experiment.storage.status import Need, RunStatus, Statuses, damaged_records
from hashbench.experiment.storage.store import Store
from hashbench.report.words import joined

_NEEDS: dict[Need, str] = {
    "training": "To be trained, hashed and scored",
    "hashing": "To be hashed with a kept model and scored, with no training",
    "scoring": "To be scored from stored codes, with no training",
}


def work_lines(plan: Plan, statuses: Statuses, outdated: Collection[str], earlier: Plan | None) -> list[str]:
    """Say what the runs need, and why. `outdated` has the keys whose plug-in's files have changed."""
    lines = []
    if plan.without_pairs:
        lines.append(
            "Runs that are left out, since their methods need examples with every view: "
            f"{len(plan.without_pairs)}."
        )
    to_do = [status for status in statuses.values() if status.need != "nothing"]
    needs = Counter(status.need for status in to_do)
    lines += [f"{words}: {needs[need]}." for need, words in _NEEDS.items() if needs[need]]

    damaged = damaged_records(statuses)
    damaged += [path for status in to_do for path in status.missing_files if path.exists()]
    lines += [f"{path} is damaged, cut short or out of date, and will be made again." for path in damaged]

    if earlier and earlier.migrated_from:
        lines.append(
            f"The folder's runs were stored by an earlier release, in format {earlier.migrated_from}. "
            "They are kept, but cannot be reused."
        )
        earlier = None
    changes = _changed_keys(plan, earlier) if earlier and to_do else {}
    reasons = Counter(_reason(status, outdated, changes) for status in to_do)
    lines += [f"{reason}: {count}." for reason, count in reasons.items() if reason]
    return lines


def _reason(status: RunStatus, outdated: Collection[str], changes: dict[str, tuple[str, str]]) -> str | None:
    """Say why a run is done again. `changes` is what `_changed_keys` gives."""
    if status.key in outdated:
        return "To be done again because a module or a file that the method used has changed"
    if status.failure:
        return "Failed before, and will be tried again"
    if status.state == "done":
        return "To be done again for the files that `keep` asks for"
    if status.fit:
        if status.need != "training":
            return None
        return "To be trained again because neither the codes that are needed nor the model were kept"
    if status.key in changes:
        earlier_key, what = changes[status.key]
        if status.store.path(Fit, earlier_key).exists():
            return f"To be done again because the {what} changed"
    return None


def _changed_keys(plan: Plan, earlier: Plan) -> dict[str, tuple[str, str]]:
    """For each run that had another key in the earlier plan, return that key and words for what changed."""
    earlier_runs = {earlier.describe(run): run for run in earlier.runs}
    changes = {}
    for run in plan.runs:
        before = earlier_runs.get(plan.describe(run))
        if before is None or before.key == run.key:
            continue
        parts = zip(KEY_PARTS, before.key.split("-"), run.key.split("-"), strict=True)
        changed = [name for name, old, new in parts if old != new]
        if plan.is_external(run.key) and changed == ["settings"]:
            changed = ["external codes or their settings"]
        elif plan.rows[run.row].is_tuned != earlier.rows[before.row].is_tuned:
            changed = [name for name in changed if name != "code"] or changed  # Tuning adds its own source.
        changes[run.key] = (before.key, " and ".join(changed))
    return changes


def data_line(data: PlannedData) -> str:
    """Describe a data set for --dry-run."""
    training_sizes = " or ".join(f"{size:,}" for size in data.axes["train"])
    widths = joined([f"{width:,}" for width in data.features])
    sentences = [
        f"{data.name}: {training_sizes} training examples, {data.queries:,} queries, {widths} features."
    ]
    if HELDOUT in data.axes["database"]:
        sentences.append("Under `heldout`, the queries search the test set itself.")
    others = [f"`{data.spelled(database)}`" for database in data.axes["database"] if database != HELDOUT]
    if others:
        may_shrink = not data.whole or any(data.axes["database_pdr"])
        size = f"up to {data.database:,}" if may_shrink else f"{data.database:,}"
        sentences.append(f"Under {joined(others)}, the queries search a database of {size} items.")
    if data.relevance == "pairs":
        sentences.append("Each query must find its own partner.")
    if data.facts.caveats:
        sentences.append(f"Captions will add: {'; '.join(data.facts.caveats)}.")
    return " ".join([*sentences, *data.copies_sentences(), *data.facts.notes])


def tuning_lines(plan: Plan, store: Store, training: Sequence[Job], outdated: Collection[str]) -> list[str]:
    """Say how many searches these jobs need that are not stored yet."""
    planned = {job.search.key: job.search for job in training if job.search}
    searches = [
        search for key, search in planned.items() if key in outdated or store.find(Choice, key) is None
    ]
    if not searches:
        return []
    noun = "search" if len(searches) == 1 else "searches"
    points = max(search.max_tries for search in searches)
    return [
        f"Tuning: {len(searches)} {noun} of {plan.tuning.folds} folds. "
        f"A search tries at most {points:,} sets of parameters."
    ]


def estimate_lines(
    to_do: Sequence[Job], all_jobs: Collection[Job], workers: int, measured: dict[str, list[Measured]]
) -> list[str]:
    """`measured` has the folder's finished runs, by the name of their method."""
    gigabytes = memory_need(to_do or all_jobs) / 1e9
    whom = "one worker" if workers == 1 else f"each of {workers} workers"
    lines = [f"Memory: roughly {gigabytes:.1f} GB for {whom}."]
    if not to_do:
        return lines
    known = [
        with_measured_times(job, measured[job.variant.name]) for job in to_do if job.variant.name in measured
    ]
    unknown = [job for job in to_do if job.variant.name not in measured]
    duration = estimated_duration(known + unknown, workers)
    if not known:
        return [*lines, f"Time: very roughly {duration}, including the search for nearest neighbours."]
    lines.append(f"Time: about {duration}, going by the runs that were measured in this folder.")
    if unknown:
        names = ", ".join(dict.fromkeys(job.variant.name for job in unknown))
        lines.append(f"No run of {names} was measured there, so that part is only a rough guess.")
    return lines
