"""Loading a saved model, from its file or from a results folder."""

import os
from pathlib import Path
from typing import Any

import hashbench.experiment.methods.registry  # Each method registers the steps of its hash functions.
import hashbench.hashing.stored_steps  # noqa: F401
from hashbench.core.errors import InputError, suggest
from hashbench.core.options import matching
from hashbench.experiment.axes import spelled
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.store import Store, open_experiment
from hashbench.hashing.hasher import Hasher, read_hasher


def load(
    path: str | os.PathLike[str],
    method: str | None = None,
    *,
    dataset: str | None = None,
    bits: int | None = None,
    pdr: float | None = None,
    seed: int | None = None,
) -> Hasher:
    """Return a model that `Hasher.save`, or an experiment with `keep: models`, has written.

    No code is run from the file. A file that is damaged, or from a newer hashbench, raises ValueError.

    Args:
        path: A model's file, or a results folder. The other arguments choose among a folder's models.
        method: The method's name in the tables. It is needed if the experiment has several.
        dataset: By default, the first data set of photographs, or else the first of all.
        bits: By default, the longest code.
        pdr: By default, the lowest PDR.
        seed: By default, the first seed.
    """
    wanted = {"method": method, "dataset": dataset, "bits": bits, "pdr": pdr, "seed": seed}
    hasher, _ = chosen_model(Path(path), wanted)
    return hasher


def chosen_model(path: Path, wanted: dict[str, Any]) -> tuple[Hasher, str]:
    """Return the model that `load` would, and words for its run if it is from a results folder."""
    if not path.is_dir():
        stated = [key for key, value in wanted.items() if value is not None]
        if stated and path.exists():
            raise InputError(f"{path} is one model, so there is no {stated[0]} to choose. Leave that out.")
        return read_hasher(path), ""
    store, plan = open_experiment(path)
    run = chosen_run(plan, wanted)
    return model_of(store, plan, run), plan.describe(run)


def chosen_run(plan: Plan, wanted: dict[str, Any]) -> PlannedRun:
    """Return the run that has the `wanted` values. Where one is None, the default of `load` holds."""
    runs = plan.runs
    for key, given in wanted.items():
        places = [{"method": plan.rows[run.row].name, "seed": run.seed, **run.at} for run in runs]
        words = [spelled(place[key]) for place in places]
        if given is None:
            if key == "method" and len(set(words)) > 1:
                raise InputError(
                    f"the experiment has the methods {', '.join(dict.fromkeys(words))}. Name one of them, "
                    "with --method in a command or with `method` in Python."
                )
            continue
        meant = matching(spelled(given), words)
        if not meant:
            known = suggest(spelled(given), dict.fromkeys(words))
            raise InputError(f"the experiment has no {key} {spelled(given)}. {known}")
        runs = [run for run, word in zip(runs, words, strict=True) if word == meant]

    preferred_data = sorted(plan.data, key=lambda name: not plan.data[name].facts.encoders)

    def preference(run: PlannedRun) -> tuple[float, ...]:
        at = run.at
        return preferred_data.index(at["dataset"]), run.seed, -at["bits"], at["pdr"], -at["train"]

    return min(runs, key=preference)


def model_of(store: Store, plan: Plan, run: PlannedRun) -> Hasher:
    path = store.kept_path("models", run.key)
    if not path.exists():
        raise InputError(
            f"{plan.describe(run)} has no saved model. Run its config with `keep: [codes, models]`, or name "
            "a method that can be saved."
        )
    return read_hasher(path)
