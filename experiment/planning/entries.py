"""The entries under `datasets:` and `methods:`, as loaders and as methods with their parameters."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_origin

from pydantic import TypeAdapter

from hashbench.core.errors import InputError
from hashbench.core.options import Name, explaining, listed
from hashbench.data.loaders.catalog import loader_named
from hashbench.data.loaders.loader import Loader
from hashbench.experiment.config.schema import MOST_RUNS, Config
from hashbench.experiment.planning.registry import Registered, method_named
from hashbench.experiment.protocol.tuning import Grid, points, with_values
from hashbench.hashing import Method

CHANCE = "Chance"
MOST_GRID_POINTS = 10_000


@dataclass(frozen=True)
class DataEntry:
    name: str
    title: str
    loader: Loader


@dataclass(frozen=True)
class Variant:
    """A method's entry at one point of its sweep."""

    name: str
    registered: Registered
    method: Method
    swept: dict[str, Any]
    grid: Grid
    """What tuning tries; empty if the variant is not tuned."""

    @property
    def params(self) -> str:
        return spelled(self.swept)

    @cached_property
    def tried(self) -> list[Method]:
        """The method at each value in the grid, one parameter at a time."""
        changes = [{key: value} for key, values in self.grid.items() for value in values]
        return [with_values(self.method, change) for change in changes] or [self.method]


def spelled(values: dict[str, Any]) -> str:
    def word(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.12g}"
        return str(value).lower() if isinstance(value, bool) else str(value)

    return ";".join(f"{key}={word(value)}" for key, value in sorted(values.items()))


def data_entries(config: Config) -> list[DataEntry]:
    entries = []
    for place, raw in enumerate(config.datasets):
        with explaining(f"datasets.{place}"):
            kind, name, options = _take(raw, "loader", "mfeat")
            loader = loader_named(kind).model_validate(options)
        path = getattr(loader, "path", None)
        default = _name(Path(path).stem[:100]) if path else kind.lower()
        entries.append(DataEntry(name or default, name or (default if path else loader.title), loader))
    _distinct([entry.name for entry in entries], "datasets")
    return entries


def method_entries(config: Config) -> list[Variant]:
    variants: list[Variant] = []
    names = [CHANCE]
    runs_each = len(config.datasets) * len(config.bits) * len(config.pdr) * len(config.seeds)
    for place, raw in enumerate(config.methods):
        with explaining(f"methods.{place}"):
            kind, name, options = _take(raw, "method", "pm2h")
            registered = method_named(kind)
        names.append(name or _name(registered.title))
        with explaining(f"methods.{names[-1]}"):
            own_tune = options.pop("tune", None)
            choices = _choices(registered.kind, options)
            grid = _grid(registered.kind, own_tune, config.tune, choices)
        if (runs := runs_each * (len(variants) + math.prod(map(len, choices.values())))) > MOST_RUNS:
            raise InputError(
                f"this config asks for at least {runs:,} runs, past the limit of {MOST_RUNS:,}. "
                "Use fewer seeds, bits, PDRs or swept values, or split it."
            )
        with explaining(f"methods.{names[-1]}"):
            variants += _sweep(names[-1], registered, choices, grid)
    _distinct(names, "methods")
    return variants


def _sweep(name: str, registered: Registered, choices: Grid, grid: Grid) -> list[Variant]:
    kind, variants = registered.kind, {}
    first = {key: values[0] for key, values in choices.items()}
    grid = {
        key: [kind.model_validate(first | {key: value}).model_dump(mode="json")[key] for value in values]
        for key, values in grid.items()
    }
    for point in points(choices):
        method = kind.model_validate(point)
        used = method.model_dump(mode="json")
        swept = {key: used[key] for key, values in choices.items() if len(values) > 1}
        variants[spelled(swept)] = Variant(name, registered, method, swept, grid)
    return list(variants.values())


def _choices(kind: type[Method], options: dict[str, Any]) -> Grid:
    """The values given for each parameter, under the name that configs use for it."""
    choices: Grid = {}
    for key, value in options.items():
        name = kind._field_named(key)
        field = kind.model_fields[name]
        takes_list = (get_origin(field.annotation) or field.annotation) in (list, tuple)
        values = (
            [value]
            if takes_list and not all(isinstance(item, list) for item in listed(value) or [0])
            else listed(value)
        )
        if not values or (field.alias or name) in choices:
            raise InputError(f"'{key}' must be given once, with at least one value.")
        choices[field.alias or name] = values
    return choices


def _grid(kind: type[Method], own: Any, overall: bool | None, fixed: Grid) -> Grid:
    if isinstance(own, dict):
        grid = _choices(kind, own)
        if both := sorted(set(grid) & set(fixed)):
            raise InputError(f"'{both[0]}' is both set and tuned. Remove one.")
    else:
        if str(own).lower() not in ("none", "true", "yes", "on", "false", "no", "off"):
            raise InputError(f"`tune` is {own!r}. Write true, false or a grid such as {{alpha: [2, 10]}}.")
        wanted = overall if own is None else TypeAdapter(bool).validate_python(own)
        grid = {
            key: values for key, values in _choices(kind, kind.grid).items() if wanted and key not in fixed
        }
        if own is not None and wanted and not grid and overall is not False:
            raise InputError("`tune: true` finds no parameter left to tune. Give a grid, or remove it.")
    if math.prod(map(len, grid.values())) > MOST_GRID_POINTS:
        raise InputError(f"the grid has over {MOST_GRID_POINTS:,} points. Try fewer values.")
    return {} if overall is False else dict(sorted(grid.items()))


def _take(raw: dict[str, Any], word: str, example: str) -> tuple[str, str | None, dict[str, Any]]:
    options = dict(raw)
    kind, name = options.pop(word, None), options.pop("name", None)
    if not isinstance(kind, str):
        raise InputError(
            f"`{word}` is missing or is not one name. Write {example}, or {{{word}: {example}, ...}}."
        )
    return kind.strip(), None if name is None else _name(name), options


def _name(given: Any) -> str:
    return TypeAdapter(Name).validate_python(str(given))


def _distinct(names: list[str], key: str) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"{key}: the name '{name}' is already taken. Give this entry another `name`.")
        seen.add(name.casefold())
