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
from hashbench.experiment.protocol.cells import Cell
from hashbench.experiment.storage.migrations import plan_from_format_1, plan_from_format_2
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.records import FORMAT_VERSION, Choice, Failure, File, Fit, Scores

T = TypeVar("T")
K = TypeVar("K", Fit, Choice, Failure)

_FOLDERS = {Fit: "fits", Choice: "tuning", Failure: "failures"}


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, kind: type[K], key: str) -> Path:
        return self.folder / _FOLDERS[kind] / f"{key}.json"

    def scores_path(self, key: str, outcome: str, code: str, cells: list[Cell], measures: list[str]) -> Path:
        return self.folder / "scores" / f"{key}.{digest([outcome, code, cells, measures])[:12]}.json"

    def kept_path(self, what: str, key: str) -> Path:
        """Of a fit's `codes` or `models`."""
        return self.folder / what / f"{key}.h5"

    def log(self, key: str) -> Path:
        return self.folder / "logs" / f"{key}.log"

    def save(self, record: Fit | Scores | Choice | Failure) -> None:
        if isinstance(record, Scores):
            path = self.scores_path(record.key, record.outcome, record.code, record.cells, record.measures)
        else:
            path = self.folder / _FOLDERS[type(record)] / f"{record.key}.json"
        write_text(path, as_text(record))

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
    def build(content: dict[str, Any]) -> Plan:
        if content["format_version"] == 1:
            return plan_from_format_1(content)
        return Plan.model_validate(plan_from_format_2(content) if content["format_version"] == 2 else content)

    return read_json(folder / "plan.json", build)


def as_text(record: File) -> str:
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
