"""An experiment's folder: one small file a fact, each written whole, with no locks."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from hashbench.core.errors import InputError
from hashbench.core.files import write_text
from hashbench.experiment.storage.records import (
    FORMAT_VERSION,
    Choice,
    Failure,
    File,
    Plan,
    PlannedRun,
    Result,
)

F = TypeVar("F", bound=File)
K = TypeVar("K", Result, Choice, Failure)

_FOLDERS = {Result: "runs", Choice: "tuning", Failure: "failures"}


class Damaged(InputError):
    """A stored file is cut short or is not what its name says."""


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


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, kind: type[K], key: str) -> Path:
        return self.folder / _FOLDERS[kind] / f"{key}.json"

    def log(self, key: str) -> Path:
        return self.folder / "logs" / f"{key}.log"

    def save(self, record: Result | Choice | Failure) -> None:
        write_text(self.folder / _FOLDERS[type(record)] / f"{record.key}.json", _text(record))

    def find(self, kind: type[K], key: str) -> K | None:
        """The record, unless it is absent or damaged."""
        with suppress(Damaged):
            record = _read(self.path(kind, key), kind)
            return record if record and record.key == key else None
        return None

    def forget_failure(self, key: str) -> None:
        with suppress(OSError):
            self.path(Failure, key).unlink()

    def save_plan(self, plan: Plan) -> None:
        write_text(self.folder / "plan.json", _text(plan))

    def earlier_plan(self) -> Plan | None:
        with suppress(Damaged):
            return _read(self.folder / "plan.json", Plan)
        return None

    def plan(self) -> Plan:
        if plan := _read(self.folder / "plan.json", Plan):
            return plan
        raise InputError(f"{self.folder} holds no plan.json. Give the folder that `hashbench run` wrote to.")

    def survey(self, runs: list[PlannedRun]) -> Survey:
        survey = Survey()
        for run in runs:
            path = self.path(Result, run.key)
            existed = path.exists()
            if existed and (result := self.find(Result, run.key)):
                survey.done.append((run, result))
                continue
            survey.damaged += [path] * existed
            if failure := self.find(Failure, run.key):
                survey.failed.append((run, failure))
            else:
                survey.missing.append(run)
        return survey


def _text(record: File) -> str:
    return record.model_dump_json(indent=1) + "\n"


def _read(path: Path, kind: type[F]) -> F | None:
    try:
        content = json.loads(path.read_bytes())
        version = content["format_version"]
        if version <= FORMAT_VERSION:
            return kind.model_validate(content)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check its permissions.") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Damaged(f"{path} is damaged or cut short. Run the config again to rewrite it.") from None
    raise InputError(
        f"{path} has format version {version}, and this hashbench reads up to {FORMAT_VERSION}. "
        "It was left untouched. Upgrade hashbench, or use another --out."
    )
