"""The entries under `datasets:` and `methods:`, as loaders and as variants."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from hashbench.baselines.unhashed import Unhashed
from hashbench.core.errors import InputError, suggest
from hashbench.core.options import Name, check_distinct_names, explaining, listed, matching
from hashbench.data.loaders.catalog import loader_named
from hashbench.data.loaders.loader import Loader
from hashbench.experiment.axes import AXES, FIT_AXES
from hashbench.experiment.config.layout import Shown
from hashbench.experiment.config.reading import is_quoted
from hashbench.experiment.config.schema import MAX_RUNS, Config
from hashbench.experiment.methods.registry import method_class, reference_of
from hashbench.experiment.planning.sweeps import Sweep, read_sweep
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.storage.plans import CHANCE

MAX_SETTINGS = 100_000
"""The limit on swept values times tuned values, over all the entries."""

_ANY_DATA = ""
"""This stands for the data sets that an entry's `per_dataset` does not name."""


def data_entries(config: Config) -> dict[str, Loader]:
    """Return the loader of each data set, by the data set's name."""
    names = []
    loaders = []
    for place, entry in enumerate(config.datasets):
        with explaining(f"datasets.{place}"):
            kind, name, options = _split_entry(entry, "loader", example="mfeat")
            if options.get("relevance") is None:
                options["relevance"] = config.relevance
            loader = loader_named(kind).model_validate(options)
        names.append(name or _name_from_path(kind, loader) or kind.lower())
        loaders.append(loader)
    check_distinct_names(names, "datasets")
    return dict(zip(names, loaders, strict=True))


def data_titles(config: Config, loaders: dict[str, Loader]) -> dict[str, str]:
    """Return what tables call each data set. That is its name, if the user or a file gave it one."""
    titles = {}
    for entry, (name, loader) in zip(config.datasets, loaders.items(), strict=True):
        has_own_name = entry.get("name") is not None or _name_from_path(entry["loader"].strip(), loader)
        titles[name] = name if has_own_name else loader.title
    return titles


def _name_from_path(kind: str, loader: Loader) -> str | None:
    path = getattr(loader, "path", None)
    if not path or kind.lower() in ("coco", "flickr8k"):
        return None
    name = (
        os.path.basename(os.path.normpath(path))
        if kind.lower() == "folder"
        else Path(path.removesuffix(".gz")).stem
    )
    return _checked_name(name[:100])


def method_entries(config: Config) -> list[Variant]:
    """Return the variants of every method that is run."""
    loaders = data_entries(config)
    variants: list[Variant] = []
    names = [CHANCE]
    settings = 0
    runs = 0
    for place, entry in enumerate(config.methods):
        with explaining(f"methods.{place}"):
            given_method, name, options = _split_entry(entry, "method", example="pm2h")
            if is_quoted(entry):
                continue
            reference = reference_of(given_method)
            kind = method_class(reference)
            shown_keys = (Shown.model_fields.keys() & options.keys()) - kind.model_fields.keys()
            shown = Shown.model_validate({key: options.pop(key) for key in shown_keys})
            only = {} if "only" in kind.model_fields else _only(options.pop("only", None))
        name = name or _checked_name(kind.title)
        names.append(name)

        sweeps = _read_sweeps(name, kind, options, loaders, config.tune)
        size = sweeps[_ANY_DATA].size
        settings += size * sum(len(values) for sweep in sweeps.values() for values in sweep.grid.values())
        runs += size * _runs_of_a_variant(config, only)
        _check_limits(settings, runs)
        for variant in _variants(name, reference, sweeps):
            per_dataset = {dataset: replace(own, only=only) for dataset, own in variant.per_dataset.items()}
            variants.append(replace(variant, place=place, shown=shown, only=only, per_dataset=per_dataset))
    if not variants:
        raise InputError(
            "methods: every entry is quoted from a paper, so there is nothing to run. Add a method to run."
        )
    check_distinct_names(names, "methods")
    return variants


def _only(given: Any) -> dict[str, list[Any]]:
    """Check an entry's `only`, which maps some axes to one or more values each."""
    if given is None:
        return {}
    if not isinstance(given, dict):
        raise InputError(
            "`only` needs the settings that the method is limited to, as in "
            "`only: {bits: 32, pdr: [0, 0.4]}`."
        )
    only = {}
    for key, values in given.items():
        axis = matching(key, AXES)
        if not axis:
            raise InputError(f"only: unknown setting '{key}'. {suggest(key, AXES)}")
        if values in (None, []):
            raise InputError(
                f"only.{axis} has no value, so the method would never run. Give a value, or remove "
                f"`{axis}` from `only`."
            )
        only[axis] = listed(values)
    return only


def _read_sweeps(
    name: str, kind: type[Any], options: dict[str, Any], loaders: dict[str, Loader], tune_all: bool | None
) -> dict[str, Sweep]:
    """Return an entry's sweep on any data set, and on each one that has parameters of its own."""
    options = dict(options)
    with explaining(f"methods.{name}"):
        per_dataset = _per_dataset(options.pop("per_dataset", {}), list(loaders))
    if kind is Unhashed and not matching("space", options):
        for dataset, loader in loaders.items():
            if loader.has_shared_space():  # The features are then used as they are, with nothing to tune.
                per_dataset[dataset] = {"space": "shared", "tune": False} | per_dataset.get(dataset, {})
    all_changes: dict[str, dict[str, Any]] = {_ANY_DATA: {}, **per_dataset}
    sweeps = {}
    for dataset, changes in all_changes.items():
        with explaining(_config_key(name, dataset)):
            sweeps[dataset] = read_sweep(kind, options, changes, tune_all)
    return sweeps


def _per_dataset(given: Any, datasets: Sequence[str]) -> dict[str, dict[str, Any]]:
    if not (isinstance(given, dict) and all(isinstance(changes, dict) for changes in given.values())):
        raise InputError(
            "`per_dataset` needs parameters for each data set, as in `per_dataset: {wiki: {alpha: 2}}`."
        )
    per_dataset = {}
    for name, changes in given.items():
        dataset = matching(name, datasets)
        if not dataset:
            raise InputError(f"per_dataset: the config has no data set '{name}'. {suggest(name, datasets)}")
        per_dataset[dataset] = changes
    return per_dataset


def _variants(name: str, reference: str, sweeps: dict[str, Sweep]) -> list[Variant]:
    by_dataset = {}
    for dataset, sweep in sweeps.items():
        with explaining(_config_key(name, dataset)):
            by_dataset[dataset] = sweep.variants(name, reference)
    usual = by_dataset.pop(_ANY_DATA)
    return [
        replace(variant, per_dataset={dataset: own[point] for dataset, own in by_dataset.items()})
        for point, variant in enumerate(usual)
    ]


def _config_key(name: str, dataset: str) -> str:
    return f"methods.{name}" if dataset == _ANY_DATA else f"methods.{name}.per_dataset.{dataset}"


def _runs_of_a_variant(config: Config, only: dict[str, list[Any]]) -> int:
    # `train` is an option of each data set, where the other axes are keys of the config.
    training_sizes = sum(len(listed(entry.get("train"))) for entry in config.datasets)
    other_axes = [only.get(axis, getattr(config, axis)) for axis in FIT_AXES if axis != "train"]
    return training_sizes * math.prod(map(len, other_axes)) * len(config.seeds)


def _check_limits(settings: int, runs: int) -> None:
    """Refuse a config that is too large, before its variants are made."""
    if settings > MAX_SETTINGS:
        raise InputError(
            f"this config asks for {settings:,} combinations of a listed parameter value with a tuned value, "
            f"and the limit is {MAX_SETTINGS:,}. List fewer values for the methods' parameters, or fewer "
            "under `tune`."
        )
    if runs > MAX_RUNS:
        raise InputError(
            f"this config asks for at least {runs:,} runs, past the limit of {MAX_RUNS:,}. "
            "Use fewer seeds, fewer values of `bits` or `pdr`, or fewer parameter values. You can also split "
            "the config into several."
        )


def _split_entry(entry: dict[str, Any], key: str, example: str) -> tuple[str, str | None, dict[str, Any]]:
    """Return the loader or method that an entry names under `key`, its own name if any, and its options."""
    options = dict(entry)
    kind = options.pop(key, None)
    if not isinstance(kind, str):
        raise InputError(
            f"`{key}` is missing or is not one name. Write {example}, or {{{key}: {example}, ...}}."
        )
    name = options.pop("name", None)
    if name is not None:
        name = _checked_name(name)
    return kind.strip(), name, options


def _checked_name(given: Any) -> str:
    return TypeAdapter(Name).validate_python(str(given))
