"""What `hashbench run` says before it starts: which work is left, and why. It all comes from the statuses."""

from collections import Counter
from collections.abc import Collection, Sequence

from hashbench.experiment.planning.keys import KEY_PARTS
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.resources import memory_need
from hashbench.experiment.running.schedule import estimated_duration
from hashbench.experiment.storage.plans import Plan, PlannedData
from hashbench.experiment.storage.records import Choice, Fit
from hashbench.experiment.storage.status import Need, RunStatus, Statuses, damaged_records
from hashbench.experiment.storage.store import Store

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
            f"Left out, since their methods need examples with every view: {len(plan.without_pairs)}."
        )
    to_do = [status for status in statuses.values() if status.need != "nothing"]
    needs = Counter(status.need for status in to_do)
    lines += [f"{words}: {needs[need]}." for need, words in _NEEDS.items() if needs[need]]

    damaged = damaged_records(statuses)
    damaged += [path for status in to_do for path in status.missing_files if path.exists()]
    lines += [f"{path} is damaged, cut short or out of date, and will be made again." for path in damaged]

    if earlier and earlier.migrated_from:
        lines.append(
            f"The folder's runs are of format {earlier.migrated_from}. They are kept, but cannot be reused."
        )
        earlier = None
    earlier_keys = {earlier.describe(run): run.key for run in earlier.runs} if earlier and to_do else {}
    reasons = Counter(_reason(status, outdated, earlier_keys) for status in to_do)
    lines += [f"{reason}: {count}." for reason, count in reasons.items() if reason]
    return lines


def _reason(status: RunStatus, outdated: Collection[str], earlier_keys: dict[str, str]) -> str | None:
    """Say why a run is done again. `earlier_keys` has the last plan's keys, by their runs' descriptions."""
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
    run = status.plan.runs_by_key[status.key][0]
    earlier_key = earlier_keys.get(status.plan.describe(run), status.key)
    if earlier_key == status.key or not status.store.path(Fit, earlier_key).exists():
        return None
    parts = zip(KEY_PARTS, earlier_key.split("-"), status.key.split("-"), strict=False)
    changed = [name for name, before, now in parts if before != now]
    return f"To be done again because the {' and '.join(changed)} changed"


def data_line(data: PlannedData) -> str:
    """Describe a data set for --dry-run."""
    training_sizes = " or ".join(f"{size:,}" for size in data.axes["train"])
    sizes = [f"{training_sizes} training examples"]
    if data.axes["train"] != [data.database] or data.separate_train:
        sizes.append(f"a database of {data.database:,}")
    sizes.append(f"{data.queries:,} queries")
    widths = " and ".join(f"{width:,}" for width in data.features)
    sizes.append(f"{widths} features")
    first_sentence = f"{data.name}: {', '.join([*sizes, *data.facts.caveats])}."
    return " ".join([first_sentence, *data.copies_sentences(), *data.facts.notes])


def tuning_lines(plan: Plan, store: Store, training: Sequence[Job], outdated: Collection[str]) -> list[str]:
    """Say how many searches these jobs need that are not stored yet."""
    keys = {job.search.key for job in training if job.search}
    searches = sum(key in outdated or store.find(Choice, key) is None for key in keys)
    return [f"Tuning: {searches} searches of {plan.tuning.folds} folds."] if searches else []


def estimate_lines(to_do: Sequence[Job], all_jobs: Collection[Job], workers: int) -> list[str]:
    gigabytes = memory_need(to_do or all_jobs) / 1e9
    lines = [f"Memory: roughly {gigabytes:.1f} GB for each of {workers} workers."]
    if to_do:
        lines.append(f"Time: very roughly {estimated_duration(to_do, workers)}, if no neighbours are cached.")
    return lines
