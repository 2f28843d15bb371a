"""Which of a plan's runs a folder holds."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from hashbench.core.archive import read_header
from hashbench.core.errors import Damaged, InputError
from hashbench.experiment.storage.migrations import result_from_format_1
from hashbench.experiment.storage.models import MODEL_FORMAT
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.records import FORMAT_VERSION, Failure, Fit, Result, Scores
from hashbench.experiment.storage.store import Store, read_json

T = TypeVar("T")


@dataclass
class Survey:
    """The state of some planned runs."""

    done: list[tuple[PlannedRun, Result]] = field(default_factory=list)
    failed: list[tuple[PlannedRun, Failure]] = field(default_factory=list)
    missing: list[PlannedRun] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not self.failed and not self.missing


def survey(store: Store, plan: Plan, runs: Sequence[PlannedRun] | None = None) -> Survey:
    # Folders are listed, and no file is asked for by name. NFS remembers that a name was absent for up to
    # a minute after another machine has written it, but opening a folder makes it look again.
    scores, fits, old_runs, failures = (
        _listing(store.folder / name) for name in ("scores", "fits", "runs", "failures")
    )
    found = Survey()
    for run in plan.runs if runs is None else runs:
        if plan.runs_format == 1:
            candidates = _intact(old_runs[run.key], result_from_format_1, found.damaged)
        else:
            candidates = [
                Result(fit, measured)
                for fit in _intact(fits[run.key], Fit.model_validate, found.damaged)
                for measured in _intact(scores[run.key], Scores.model_validate, found.damaged)
            ]
        if result := next((result for result in candidates if _answers(result, run, plan)), None):
            found.done.append((run, result))
        elif failures[run.key] and (failure := store.find(Failure, run.key)):
            found.failed.append((run, failure))
        else:
            found.missing.append(run)
    needed = {run.key for run in [*found.missing, *(run for run, _ in found.failed)]}
    found.damaged = [path for path in dict.fromkeys(found.damaged) if _key(path.name) in needed]
    return found


def _answers(result: Result, run: PlannedRun, plan: Plan) -> bool:
    fit, scores = result.fit, result.scores
    belongs = (fit.key, scores.key, scores.outcome) == (run.key, run.key, fit.outcome)
    return (
        belongs
        and scores.code == plan.scoring_code
        and scores.covers(plan.data[run.dataset].cells, plan.measures)
    )


def _key(name: str) -> str:
    return name.partition(".")[0]


def _listing(folder: Path) -> dict[str, list[Path]]:
    """A folder's files, by the key that their names begin with."""
    files = defaultdict(list)
    try:
        for name in sorted(os.listdir(folder)):
            files[_key(name)].append(folder / name)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}. Check its permissions.") from None
    return files


def _intact(paths: list[Path], build: Callable[[Any], T], damaged: list[Path]) -> list[T]:
    """The records of the files that can be read. The others are added to `damaged`."""
    records = []
    for path in paths:
        try:
            if record := read_json(path, build):
                records.append(record)
        except Damaged:
            damaged.append(path)
    return records


def unkept(store: Store, keep: Sequence[str], fit: Fit) -> list[Path]:
    """The files that `keep` asks for and that are absent, cut short or from another outcome of the fit."""
    lacking = []
    for what in keep:
        path = store.kept_path(what, fit.key)
        if not (what == "models" and fit.unsaveable) and not holds(path, fit):
            lacking.append(path)
    return lacking


def holds(path: Path, fit: Fit) -> bool:
    """Whether a file of codes or a model belongs to this fit."""
    newest = MODEL_FORMAT if path.parent.name == "models" else FORMAT_VERSION
    try:
        return path.exists() and read_header(path, newest).get("about", {}).get("outcome") == fit.outcome
    except Damaged:
        return False
