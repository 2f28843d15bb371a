"""The files of a results folder that no plan in it uses. Only hashbench's own names of files count."""

import re
from pathlib import Path

from hashbench.core.errors import Damaged, InputError
from hashbench.core.files import EARLIER, files_named
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.status import run_statuses
from hashbench.experiment.storage.store import Store, open_experiment

_KEY = r"(?P<key>[0-9a-f]{20}-[0-9a-f]{12}-[0-9a-f]{12})"
_DIGEST = r"\.[0-9a-f]{12}"
_NAMES = {
    "fits": rf"{_KEY}\.json",
    "scores": rf"{_KEY}{_DIGEST}\.json",
    "runs": rf"{_KEY}\.json",
    "tuning": rf"{_KEY}\.json",
    "failures": rf"{_KEY}\.json",
    "codes": rf"{_KEY}\.h5",
    "models": rf"{_KEY}\.h5",
    "logs": rf"([a-z0-9._-]+_seed\d+\.)?{_KEY}\.log",
    "outdated": rf"(damaged-)?{_KEY}({_DIGEST})?\.json",
}
"""The names that hashbench gives to the files in each folder. `runs` is the folder of format 1."""


def unused_files(folder: Path) -> dict[str, list[Path]]:
    """Return the files that can go, by the key of their run or of their search."""
    store, plan = open_experiment(folder)
    if store.folder != folder:
        raise InputError(
            f"{folder} only describes an earlier version of the experiment, and holds no runs. Clean the "
            f"results folder itself, which is {store.folder}."
        )
    plans = [plan, *_earlier_plans(folder)]
    used = {key for plan in plans for key in plan.runs_by_key}
    searches = _used_searches(store, plans)

    unused: dict[str, list[Path]] = {}
    for name, pattern in _NAMES.items():
        if name == "tuning" and searches is None:
            continue
        for path in files_named(folder / name, pattern):
            parts = re.fullmatch(pattern, path.name)
            if parts and parts["key"] not in used and parts["key"] not in (searches or ()):
                unused.setdefault(parts["key"], []).append(path)
    return unused


def _earlier_plans(folder: Path) -> list[Plan]:
    plans = []
    for path in sorted((folder / EARLIER).rglob("plan.json")):
        try:
            _, plan = open_experiment(path.parent)
            plans.append(plan)
        except Damaged:
            if not path.parent.name.startswith("kept-"):  # Such a folder holds a file that was in the way.
                raise InputError(
                    f"{path} is damaged. That file lists the runs of an earlier version of the experiment, "
                    "so hashbench cannot tell which runs are unused. Restore the file, or delete its folder."
                ) from None
    return plans


def _used_searches(store: Store, plans: list[Plan]) -> set[str] | None:
    """Return the keys of the searches that the plans use. A tuned run with no fit yet may use any: None."""
    keys = set()
    for plan in plans:
        for key, status in run_statuses(store, plan).items():
            run = plan.runs_by_key[key][0]
            if status.fit and status.fit.tuning:
                keys.add(status.fit.tuning.key)
            elif not status.fit and plan.rows[run.row].is_tuned:
                return None
    return keys
