"""Which of a plan's runs a folder holds."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from hashbench.core.archive import Header, read_archive, read_header
from hashbench.core.digests import files_digest
from hashbench.core.errors import Damaged, InputError
from hashbench.experiment.storage.migrations import fit_from, result_from_format_1, scoring_from
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.records import FORMAT_VERSION, Failure, Fit, Result, Scoring
from hashbench.experiment.storage.store import FOLDERS, Store, read_json
from hashbench.hashing.model_file import MODEL_FORMAT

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
    names = FOLDERS[Scoring], FOLDERS[Fit], FOLDERS[Failure], "runs"
    scorings, fits, failures, old_runs = (_listing(store.folder / name) for name in names)
    found = Survey()
    for run in plan.runs if runs is None else runs:
        data = plan.data[run.at["dataset"]]
        if plan.runs_format == 1:
            candidates = _intact(old_runs[run.key], result_from_format_1, found.damaged)
        else:
            read = partial(scoring_from, count=len(data.summary.features))
            candidates = [
                Result(fit, scoring)
                for fit in _intact(fits[run.key], fit_from, found.damaged)
                for scoring in _intact(scorings[run.key], read, found.damaged)
                if (fit.key, scoring.key, scoring.outcome) == (run.key, run.key, fit.outcome)
            ]
        tasks = [task for _, task in data.tasks(run.at)]
        if result := next((one for one in candidates if one.scoring.answers(plan.wanted, tasks)), None):
            found.done.append((run, result))
        elif failures[run.key] and (failure := store.find(Failure, run.key)):
            found.failed.append((run, failure))
        else:
            found.missing.append(run)
    needed = {run.key for run in [*found.missing, *(run for run, _ in found.failed)]}
    found.damaged = [path for path in dict.fromkeys(found.damaged) if _key(path.name) in needed]
    return found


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


def unkept(
    store: Store, keep: Sequence[str], fit: Fit, names: dict[str, Any], intact_codes: str = ""
) -> list[Path]:
    """The files that `keep` asks for and that are absent, damaged or from another outcome of the fit.

    So is any model of the fit that has other `names` for its modalities or columns. A file of codes with
    the digest `intact_codes` need not be opened.
    """
    codes, model = (store.kept_path(what, fit.key) for what in ("codes", "models"))
    has_codes = "codes" not in keep or files_digest([codes]) == intact_codes or header_of(codes, fit)
    lacking = [] if has_codes else [codes]
    if ("models" in keep or model.exists()) and not fit.unsaveable:
        header = header_of(model, fit)
        is_renamed = header and any(header.get(kind) != wanted for kind, wanted in names.items())
        if is_renamed or (not header and "models" in keep):
            lacking.append(model)
    return lacking


def header_of(path: Path, fit: Fit) -> Header:
    """Of a file of codes or a model, if all its bytes are intact and it belongs to this fit. Else empty."""
    with suppress(Damaged):
        newest = MODEL_FORMAT if path.parent.name == "models" else FORMAT_VERSION
        if path.exists() and read_header(path, newest).get("about", {}).get("outcome") == fit.outcome:
            return read_archive(path)[0]
    return {}
