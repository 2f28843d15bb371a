"""Loading a saved model, from its file or from a results folder."""

import json
import os
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from hashbench.core.errors import InputError, suggest
from hashbench.core.options import explaining, matching
from hashbench.experiment.axes import SHARE_AXES, spelled
from hashbench.experiment.config.reading import with_files_located
from hashbench.experiment.methods.registry import method_class, reference_of, used_files
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.records import Fit
from hashbench.experiment.storage.store import Store, open_experiment
from hashbench.hashing.hasher import Hasher, read_hasher
from hashbench.hashing.method import Method
from hashbench.hashing.networks import file_of, network_in, with_network_built

Code = str | type[Method] | None
"""The user's own class, if a model needs it: the class, FILE.py:Class or an installed method's name."""


def load(
    path: str | os.PathLike[str],
    method: str | None = None,
    *,
    dataset: str | None = None,
    bits: int | None = None,
    pdr: float | None = None,
    seed: int | None = None,
    code: Code = None,
) -> Hasher:
    """Read a saved model, and return it as a `Hasher`.

    `path` is either a file that `Hasher.save` wrote, or the results folder of an experiment with
    `keep: models`. A results folder holds many models, and these arguments choose one:

    - `method` is the method's name in the tables. It is needed if the experiment has several methods.
    - `dataset` is the data set's name. The default is the first data set of photographs or, if there is none,
      the first data set.
    - `bits` is the length of the codes. The default is the longest.
    - `pdr` is the partial data ratio, which is the share of training examples that lack a modality. The
      default is the lowest.
    - `seed` is the run's seed. The default is the first.

    No Python code is ever run from a model's file. A model with a PyTorch network of your own therefore needs
    `code`, which names the class that builds the network. Give the class itself, or a string such as
    "fusion.py:Fusion". The file that the string names is run.

    A file that is damaged, or that a newer hashbench wrote, raises `ValueError`.
    """
    wanted = {"method": method, "dataset": dataset, "bits": bits, "pdr": pdr, "seed": seed}
    hasher, _ = chosen_model(Path(path), wanted, code)
    return hasher


def chosen_model(path: Path, wanted: dict[str, Any], code: Code) -> tuple[Hasher, str]:
    """Return the model that `load` would, and words for its run if it is from a results folder."""
    if not path.is_dir():
        stated = [key for key, value in wanted.items() if value is not None]
        if stated and path.exists():
            raise InputError(
                f"{path} is one model, so there is no {stated[0]} to choose. Leave out `{stated[0]}`, or "
                "give a results folder."
            )
        return _with_network(read_hasher(path), code), ""
    store, plan = open_experiment(path)
    run = chosen_run(plan, wanted)
    return model_of(store, plan, run, code), plan.describe(run)


def chosen_run(plan: Plan, wanted: dict[str, Any]) -> PlannedRun:
    """Return the run that has the `wanted` values. Where one is None, the default of `load` holds."""
    runs = _runs_of_method(plan, wanted.get("method"))
    for key, given in wanted.items():
        if key == "method" or given is None:
            continue
        words = [spelled({"seed": run.seed, **run.at}[key]) for run in runs]
        meant = matching(spelled(given), words)
        if not meant:
            known = suggest(spelled(given), dict.fromkeys(words))
            raise InputError(f"the experiment has no {key} {spelled(given)}. {known}")
        runs = [run for run, word in zip(runs, words, strict=True) if word == meant]

    preferred_data = sorted(plan.data, key=lambda name: not plan.data[name].facts.encoders)

    def preference(run: PlannedRun) -> tuple[float, ...]:
        at = run.at
        shares = [at[axis] for axis in SHARE_AXES if axis in at]
        return preferred_data.index(at["dataset"]), run.seed, -at["bits"], *shares, -at["train"]

    return min(runs, key=preference)


def _runs_of_method(plan: Plan, given: str | None) -> list[PlannedRun]:
    """`given` is a method's name. Where its entry sweeps values, it must be as in PM2H (alpha=2)."""
    rows = {plan.rows[run.row].full_name: run.row for run in plan.runs}
    names = list(rows)
    if given is not None:
        names = [name for name, row in rows.items() if matching(given, [name, plan.rows[row].name])]
    if not names:
        raise InputError(f"the experiment has no method {given}. {suggest(str(given), rows)}")
    if len(names) > 1:
        raise InputError(
            f"the experiment has the methods {', '.join(names)}. Name one of them, with --method in a "
            "command or with `method` in Python."
        )
    return [run for run in plan.runs if run.row == rows[names[0]]]


def model_of(store: Store, plan: Plan, run: PlannedRun, code: Code) -> Hasher:
    path = store.kept_path("models", run.key)
    if path.exists():
        return _with_network(read_hasher(path), code)
    fit = store.find(Fit, run.key)
    if fit and fit.unsaveable:
        raise InputError(f"the model of {plan.describe(run)} could not be saved: {fit.unsaveable}.")
    raise InputError(f"{plan.describe(run)} has no saved model. Run its config with `keep: [codes, models]`.")


def _with_network(hasher: Hasher, code: Code) -> Hasher:
    """Build any network of the user's own again. Only the `code` that the user has named is run."""
    stored = network_in(hasher.model)
    if stored is None:
        return hasher
    if code is None:
        raise InputError(
            "this model has a PyTorch network, which the method's own class must build again. The model was "
            f"trained by {stored.source!r:.200}, and hashbench runs no Python file unless you name it. If "
            "you trust that file, name the class with --code FILE.py:Class, or in Python with "
            'code="FILE.py:Class".'
        )
    if isinstance(code, type):
        return _built(hasher, code, stored.parameters)
    file, _, name = code.rpartition(":")
    reference = f"{Path(file).expanduser().absolute()}:{name}" if file else reference_of(code)
    kind = method_class(reference)
    files = used_files(reference)
    with files.watching() if files else nullcontext():  # The method may import modules that lie beside it.
        return _built(hasher, kind, stored.parameters)


def _built(hasher: Hasher, kind: type[Method], parameters: str) -> Hasher:
    # A model's file names no folder. A file that a parameter names is looked for beside the class.
    values = json.loads(parameters.replace('".../', '"'))
    file = file_of(kind)
    values = with_files_located(values, file.parent if file else Path())
    try:
        with explaining("the model's parameters"):
            method = kind.model_validate(values)
        return replace(hasher, model=with_network_built(hasher.model, method))
    except InputError as error:
        raise InputError(
            f"{kind.__name__} does not build this model again: {str(error).rstrip('.')}. Name the same "
            "version of the class that trained the model. If the class reads a file, put that file beside "
            "the class's Python file or in the current folder."
        ) from None
