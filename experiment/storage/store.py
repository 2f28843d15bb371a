"""An experiment's folder. Each fact is one small file that is written whole, so it needs no locks."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from hashbench.core.digests import digest
from hashbench.core.errors import Damaged, InputError, newer_format
from hashbench.core.files import EARLIER, write_text
from hashbench.experiment.storage.migrations import plan_from
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.records import FORMAT_VERSION, Choice, Failure, Fit, Scoring, Stored

T = TypeVar("T")
Keyed = TypeVar("Keyed", Fit, Choice, Failure)
"""A key has at most one record of each of these kinds. It may have several of the kind `Scoring`."""

_FOLDERS = {Fit: "fits", Choice: "tuning", Failure: "failures", Scoring: "scores"}
_OUTDATED = "outdated"


@dataclass(frozen=True)
class Store:
    folder: Path

    def folder_of(self, kind: type[Stored]) -> Path:
        return self.folder / _FOLDERS[kind]

    def path(self, kind: type[Keyed], key: str) -> Path:
        return self.folder_of(kind) / f"{key}.json"

    def kept_path(self, what: str, key: str) -> Path:
        """Return the path of a fit's file under `codes` or `models`."""
        return self.folder / what / f"{key}.h5"

    def log_path(self, key: str, run_name: str) -> Path:
        return self.folder / "logs" / f"{run_name}.{key}.log"

    def logs(self) -> dict[str, Path]:
        """Return the log of each key whose method printed something. Of several, it is the latest."""
        with suppress(OSError):
            paths = sorted((self.folder / "logs").glob("*.log"), key=lambda path: path.stat().st_mtime)
            return {path.stem.rpartition(".")[2]: path for path in paths}
        return {}

    def save(self, record: Fit | Scoring | Choice | Failure) -> None:
        name = record.key
        if isinstance(record, Scoring):
            question = [record.fit_digest, record.scoring_digest, repr(record.tasks), record.measures]
            name += f".{digest(question)[:12]}"
        write_text(self.folder_of(type(record)) / f"{name}.json", as_text(record))

    def find(self, kind: type[Keyed], key: str) -> Keyed | None:
        """Return a key's record, unless it is absent or damaged."""
        with suppress(Damaged):
            record = read_json(self.path(kind, key), kind.model_validate)
            if record and record.key == key:
                return record
        return None

    def move_to_outdated(self, record: Fit | Choice) -> None:
        """Keep a record that no longer holds in a place where no plan finds it."""
        text = as_text(record)
        write_text(self.folder / _OUTDATED / f"{record.key}.{digest(text)[:12]}.json", text)
        (self.folder_of(type(record)) / f"{record.key}.json").unlink(missing_ok=True)

    def move_damaged(self, path: Path) -> None:
        """Put a file that cannot be read where it is not found, and not reported, again."""
        with suppress(OSError):  # Another shard may have moved it.
            (self.folder / _OUTDATED).mkdir(exist_ok=True)
            path.replace(self.folder / _OUTDATED / f"damaged-{path.name}")

    def forget_failure(self, key: str) -> None:
        with suppress(OSError):
            self.path(Failure, key).unlink()

    def stored_plan(self) -> Plan | None:
        with suppress(Damaged):
            return _read_plan(self.folder)
        return None


def open_experiment(folder: Path) -> tuple[Store, Plan]:
    """Return the store of a folder's runs, and its plan. A plan under earlier/ has its runs two levels up."""
    plan = _read_plan(folder) if folder.is_dir() else None
    if plan is None:
        cause = "it holds no plan.json" if folder.is_dir() else "there is no such folder"
        raise InputError(
            f"{folder} is not a results folder, since {cause}. Give the folder that `hashbench run` wrote "
            "to. For a config called mine.yaml, that is results/mine by default."
        )
    parent = folder.resolve().parent
    if parent.name == EARLIER and (parent.parent / "plan.json").exists():
        return Store(parent.parent), plan
    return Store(folder), plan


def _read_plan(folder: Path) -> Plan | None:
    return read_json(folder / "plan.json", plan_from)


def as_text(record: Stored) -> str:
    return record.model_dump_json(indent=1) + "\n"


def read_json(path: Path, build: Callable[[Any], T]) -> T | None:
    """Return what `build` makes of a file's content, or None if there is no such file."""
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
