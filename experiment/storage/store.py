"""An experiment's folder: one small file for each fact, written whole, with no locks."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from hashbench.core.digests import digest
from hashbench.core.errors import Damaged, InputError, newer_format
from hashbench.core.files import EARLIER, write_text
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.storage.migrations import plan_from
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.records import FORMAT_VERSION, Choice, Failure, Fit, Scoring, Stored

T = TypeVar("T")
K = TypeVar("K", Fit, Choice, Failure)

FOLDERS = {Fit: "fits", Choice: "tuning", Failure: "failures", Scoring: "scores"}
_OUTDATED = "outdated"


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, kind: type[K], key: str) -> Path:
        return self.folder / FOLDERS[kind] / f"{key}.json"

    def scoring_path(self, key: str, outcome: str, code: str, tasks: list[Task], measures: list[str]) -> Path:
        what = digest([outcome, code, repr(tasks), measures])[:12]
        return self.folder / FOLDERS[Scoring] / f"{key}.{what}.json"

    def kept_path(self, what: str, key: str) -> Path:
        """Of a fit's `codes` or `models`."""
        return self.folder / what / f"{key}.h5"

    def log(self, key: str) -> Path:
        return self.folder / "logs" / f"{key}.log"

    def save(self, record: Fit | Scoring | Choice | Failure) -> None:
        if isinstance(record, Scoring):
            path = self.scoring_path(record.key, record.outcome, record.code, record.tasks, record.measures)
        else:
            path = self.folder / FOLDERS[type(record)] / f"{record.key}.json"
        write_text(path, as_text(record))

    def retire(self, record: Fit | Choice) -> None:
        """Keep a record that no longer holds where no plan finds it."""
        text, kind = as_text(record), type(record)
        write_text(self.folder / _OUTDATED / f"{record.key}.{digest(text)[:12]}.json", text)
        (self.folder / FOLDERS[kind] / f"{record.key}.json").unlink(missing_ok=True)

    def find(self, kind: type[K], key: str) -> K | None:
        """The record, unless it is absent or damaged."""
        with suppress(Damaged):
            record = read_json(self.path(kind, key), kind.model_validate)
            return record if record and record.key == key else None
        return None

    def forget_failure(self, key: str) -> None:
        with suppress(OSError):
            self.path(Failure, key).unlink()

    def stored_plan(self) -> Plan | None:
        with suppress(Damaged):
            return _read_plan(self.folder)
        return None


def open_experiment(folder: Path) -> tuple[Store, Plan]:
    """A folder's plan, and the store of its runs. A plan that was set aside has its runs two levels up."""
    plan = _read_plan(folder)
    if plan is None:
        raise InputError(f"{folder} holds no plan.json. Give the folder that `hashbench run` wrote to.")
    above = folder.resolve().parent
    set_aside = above.name == EARLIER and (above.parent / "plan.json").exists()
    return Store(above.parent if set_aside else folder), plan


def _read_plan(folder: Path) -> Plan | None:
    return read_json(folder / "plan.json", plan_from)


def as_text(record: Stored) -> str:
    return record.model_dump_json(indent=1) + "\n"


def read_json(path: Path, build: Callable[[Any], T]) -> T | None:
    """What `build` makes of a file's content, or None if there is no such file."""
    try:
        content = json.loads(path.read_bytes())
        version = content["format_version"]
        if version <= FORMAT_VERSION:
            return build(content)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check its permissions.") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Damaged(f"{path} is damaged or cut short. Run the config again to rewrite it.") from None
    raise newer_format(path, version, FORMAT_VERSION)
