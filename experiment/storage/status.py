"""The status of a run: whether it is done, and what it still needs.

`run`, `--dry-run`, `status`, the report, shards, SLURM and each worker all ask here, and nowhere else.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Container
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from hashbench.core.errors import Damaged, InputError
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.protocol.tasks import Task, needed_items
from hashbench.experiment.storage import kept_files, migrations
from hashbench.experiment.storage.codes import read_codes
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.records import Failure, Fit, Scoring
from hashbench.experiment.storage.store import Store, read_json

T = TypeVar("T")
State = Literal["done", "failed", "missing"]
Need = Literal["nothing", "scoring", "hashing", "training"]
"""The first step that has to be taken. Hashing follows training, and scoring follows hashing."""


@dataclass
class RunStatus:
    """What a folder holds of the runs that have one key."""

    store: Store
    plan: Plan
    key: str
    fit: Fit | None = None
    scoring: Scoring | None = None
    """Scores of that fit which have all that the plan asks for."""
    failure: Failure | None = None
    """Why the last try failed, if it did."""
    damaged: list[Path] = field(default_factory=list)
    """The records that could not be read."""

    @property
    def state(self) -> State:
        """A run is done when its scores are stored, so that a table can show them."""
        if self.scoring:
            return "done"
        return "failed" if self.failure else "missing"

    @cached_property
    def need(self) -> Need:
        """What `hashbench run` has to do. A run that is done needs work only if a kept file is missing."""
        if self.scoring and not self.missing_files:
            return "nothing"
        if self.plan.is_external(self.key):
            return "scoring"
        if self.fit is None:
            return "training"
        if not self.missing_files and self._has_all_codes(self.fit):
            return "scoring"
        if kept_files.has_model(self.store, self.fit):
            return "hashing"
        return "training"

    @property
    def has_failed(self) -> bool:
        """Whether the last try failed. A run that is done can fail too, in a try to make a kept file."""
        return self.failure is not None and self.need != "nothing"

    @cached_property
    def missing_files(self) -> list[Path]:
        """The files that `keep` asks for, and that are absent, damaged or out of date."""
        if self.fit is None:
            return []
        codes_digest = self.scoring.codes_digest if self.scoring else ""
        return kept_files.missing_files(self.store, self.plan, self.fit, codes_digest)

    def _has_all_codes(self, fit: Fit) -> bool:
        kept = read_codes(self.store.kept_path("codes", self.key), fit.digest)
        needed = needed_items(self.plan.tasks_of(self.key), fit.separate)
        return all(items.name in kept for items in needed)


Statuses = dict[str, RunStatus]
"""The status of each key."""


def run_statuses(
    store: Store, plan: Plan, keys: Collection[str] | None = None, outdated: Container[str] = ()
) -> Statuses:
    """Return the status of these keys, or of all in the plan.

    The stored fits of the `outdated` keys no longer hold, since a plug-in's files have changed.
    """
    keys = dict.fromkeys(plan.runs_by_key if keys is None else keys)
    # Folders are listed, and no file is asked for by name. NFS remembers that a name was absent for up to
    # a minute after another machine has written it, but opening a folder makes it look again.
    scoring_files = _files_by_key(migrations.record_folder(plan, store.folder_of(Scoring)), keys)
    fit_files = _files_by_key(migrations.record_folder(plan, store.folder_of(Fit)), keys)
    failure_files = _files_by_key(store.folder_of(Failure), keys)

    statuses = {}
    for key in keys:
        status = RunStatus(store, plan, key)
        if key not in outdated:
            fits = _read_intact(fit_files[key], migrations.fit_from, status.damaged)
            status.fit = next((fit for fit in fits if fit.key == key), None)
        if status.fit:
            status.scoring = _find_scoring(plan, status.fit, scoring_files[key], status.damaged)
        if failure_files[key]:
            status.failure = store.find(Failure, key)
        statuses[key] = status
    return statuses


def run_status(store: Store, plan: Plan, key: str) -> RunStatus:
    """Return the status of one key. No folder is listed for a run that has no fit yet."""
    if not store.path(Fit, key).exists():
        return RunStatus(store, plan, key, failure=store.find(Failure, key))
    return run_statuses(store, plan, [key])[key]


def runs_that_are(state: State, plan: Plan, statuses: Statuses) -> list[PlannedRun]:
    """Return the runs that are in this state. Runs that share a key count as one."""
    return [
        runs[0] for key, runs in plan.runs_by_key.items() if key in statuses and statuses[key].state == state
    ]


def are_all_done(statuses: Statuses) -> bool:
    return all(status.state == "done" for status in statuses.values())


def are_all_well(statuses: Statuses) -> bool:
    """Return whether every run is done, and no try at a kept file has failed."""
    return are_all_done(statuses) and not any(status.has_failed for status in statuses.values())


def damaged_records(statuses: Statuses) -> list[Path]:
    """Return the damaged files that keep a run from being done."""
    return [path for status in statuses.values() if status.state != "done" for path in status.damaged]


def _find_scoring(plan: Plan, fit: Fit, paths: list[Path], damaged: list[Path]) -> Scoring | None:
    tasks = plan.tasks_of(fit.key)
    read = partial(migrations.scoring_from, modality_count=tasks[0].count)
    for scoring in _read_intact(paths, read, damaged):
        is_of_this_fit = scoring.key == fit.key and scoring.fit_digest == fit.digest
        if is_of_this_fit and _answers(scoring, plan, tasks):
            return scoring
    return None


def _answers(scoring: Scoring, plan: Plan, tasks: list[Task]) -> bool:
    """Return whether stored scores have all that the plan asks for.

    They may cover more than was asked, with two exceptions. A time is that of all the scoring, and a curve
    has a point at each metric's K.
    """
    if scoring.scoring_digest != plan.scoring_digest:
        return False
    if not (set(tasks) <= set(scoring.tasks) and set(plan.measures) <= set(scoring.measures)):
        return False
    if plan.timing and set(tasks) != set(scoring.tasks):
        return False
    if (plan.timing or plan.curves) and set(plan.measures) != set(scoring.measures):
        return False
    # A default metric is dropped where a database is too small for it. One that the config names is refused.
    return not (plan.names_metrics and _drops_a_metric(scoring, plan.metrics, tasks))


def _drops_a_metric(scoring: Scoring, metrics: list[str], tasks: list[Task]) -> bool:
    fewest_items = max(Metric.parse(name).fewest_items for name in metrics)
    for task in tasks:
        scores = scoring.scores_of(task)
        if scores and scores.items is not None and scores.items < fewest_items:
            return True
    return False


def _files_by_key(folder: Path, keys: Container[str]) -> defaultdict[str, list[Path]]:
    """Return the files of these keys. A file's name begins with its key."""
    try:
        names = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        names = []
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}. Check its permissions.") from None
    files = defaultdict(list)
    for name in sorted(names):
        key, _, _ = name.partition(".")
        if key in keys:
            files[key].append(folder / name)
    return files


def _read_intact(paths: list[Path], build: Callable[[Any], T], damaged: list[Path]) -> list[T]:
    """Return the records of the files that can be read, and add the other files to `damaged`."""
    records = []
    for path in paths:
        try:
            record = read_json(path, build)
        except Damaged:
            damaged.append(path)
            continue
        if record:
            records.append(record)
    return records
