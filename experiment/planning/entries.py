"""The entries under `datasets:` and `methods:`, as loaders and as methods with their parameters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from hashbench.core.anonymous import anonymous
from hashbench.core.digests import digest
from hashbench.core.errors import InputError, suggest
from hashbench.core.options import Name, explaining, listed, matching
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.catalog import loader_named
from hashbench.data.loaders.loader import Loader
from hashbench.experiment.config.layout import Shown
from hashbench.experiment.config.reading import Override, is_quoted
from hashbench.experiment.config.schema import MAX_RUNS, Config
from hashbench.experiment.methods.registry import Registered, method_named
from hashbench.experiment.protocol.tuning import Grid, points
from hashbench.hashing.method import Described, Method

CHANCE = "Chance"
MOST_GRID_POINTS = 10_000
MOST_SETTINGS = 100_000


@dataclass(frozen=True)
class DataEntry:
    name: str
    title: str
    loader: Loader

    def load(self) -> Dataset:
        with explaining(f"datasets.{self.name}"):
            return self.loader.load()


@dataclass(frozen=True)
class Variant:
    """A method's entry at one point of its sweep."""

    name: str
    registered: Registered
    given: dict[str, Any]
    """Its parameters as the config gives them."""
    swept: dict[str, Any]
    grid: Grid
    """What tuning tries; empty if the variant is not tuned."""
    after_tuning: dict[str, Any] = field(default_factory=dict)
    """Under `tune: once`, the swept values. Tuning does not see them, and they replace what it chose."""
    place: int = 0
    """Of its entry in the config."""
    shown: Shown = field(default_factory=Shown)
    per_dataset: dict[str, "Variant"] = field(default_factory=dict)

    def on(self, dataset: str) -> "Variant":
        return self.per_dataset.get(dataset, self)

    @property
    def params(self) -> str:
        shown = anonymous(self.swept)
        # Two paths may end in one name.
        return spelled(shown if shown == self.swept else shown | {"id": digest(self.swept)[:6]})

    @cached_property
    def method(self) -> Described:
        return self._with({key: values[0] for key, values in self.grid.items()} | self.after_tuning)

    @cached_property
    def tried(self) -> list[Described]:
        """The method at each value in the grid, one parameter at a time."""
        first = {key: values[0] for key, values in self.grid.items()}
        changes = [{key: value} for key, values in self.grid.items() for value in values]
        return [*(self._with(first | change) for change in changes), self.method]

    @cached_property
    def identity(self) -> Any:
        """The parameters that are not tuned, alike for all ways of typing them."""
        return {key: value for key, value in _plain(self.tried[0]).items() if key not in self.grid}

    @cached_property
    def grid_identity(self) -> Grid:
        """The same for the grid."""
        tried = iter(self.tried)
        return {key: [_plain(next(tried))[key] for _ in values] for key, values in self.grid.items()}

    def limits(self) -> Grid:
        """The values in the grid that their parameter cannot go past."""
        kind, found = self.registered.kind, {}
        for key, values in self.grid_identity.items():
            rules = kind.model_fields[kind.field_named(key)].metadata
            bounds = [getattr(rule, end, None) for rule in rules for end in ("ge", "le")]
            found[key] = [value for value in values if value in bounds]
        return found

    def defaults(self) -> dict[str, float]:
        """Of the numbers that are tuned."""
        kind = self.registered.kind
        found = {key: kind.model_fields[kind.field_named(key)].default for key in self.grid}
        return {key: value for key, value in found.items() if isinstance(value, int | float)}

    def _with(self, values: dict[str, Any]) -> Described:
        return self.registered.kind.model_validate(self.given | values)


def _plain(method: Described) -> dict[str, Any]:
    """The parameters as JSON. A set is sorted, since its order differs between processes."""
    values = {}
    for name, parameter in type(method).model_fields.items():
        value = getattr(method, name)
        value = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        values[parameter.alias or name] = to_jsonable_python(value, fallback=repr)
    return values


def spelled(values: dict[str, Any]) -> str:
    return ";".join(f"{key}={word(value)}" for key, value in sorted(values.items()))


def word(value: Any) -> str:
    """A parameter's value, as a config would write it."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def data_entries(config: Config) -> list[DataEntry]:
    entries = []
    for place, raw in enumerate(config.datasets):
        with explaining(f"datasets.{place}"):
            kind, name, options = _take(raw, "loader", "mfeat")
            loader = loader_named(kind).model_validate(options)
        path = None if kind.lower() == "coco" else getattr(loader, "path", None)
        default = _name(Path(path).stem[:100]) if path else kind.lower()
        entries.append(DataEntry(name or default, name or (default if path else loader.title), loader))
    distinct_names([entry.name for entry in entries], "datasets")
    return entries


def method_entries(config: Config, datasets: Sequence[str] = ()) -> list[Variant]:
    variants: list[Variant] = []
    names, settings = [CHANCE], 0
    sizes = sum(len(listed(entry.get("train"))) for entry in config.datasets)
    runs_each = sizes * len(config.bits) * len(config.pdr) * len(config.missing) * len(config.seeds)
    for place, raw in enumerate(config.methods):
        with explaining(f"methods.{place}"):
            kind, name, options = _take(raw, "method", "pm2h")
            if is_quoted(raw):
                continue
            registered = method_named(kind)
            looks = (Shown.model_fields.keys() & options.keys()) - registered.kind.model_fields.keys()
            shown = Shown.model_validate({key: options.pop(key) for key in looks})
        names.append(name or _name(registered.kind.title))
        with explaining(f"methods.{names[-1]}"):
            changes = _per_dataset(options.pop("per_dataset", {}), datasets)
            spaces = {"": _space(registered.kind, options, {}, config.tune)}
        for dataset, own in changes.items():
            with explaining(f"methods.{names[-1]}.per_dataset.{dataset}"):
                spaces[dataset] = _space(registered.kind, options, own, config.tune)
        choices = spaces[""].choices
        settings += math.prod(map(len, choices.values())) * sum(
            len(values) for space in spaces.values() for values in space.grid.values()
        )
        if settings > MOST_SETTINGS:
            raise InputError(
                f"swept values times tuned values come to {settings:,}, past the limit of {MOST_SETTINGS:,}. "
                "Use fewer of either."
            )
        if (runs := runs_each * (len(variants) + math.prod(map(len, choices.values())))) > MAX_RUNS:
            raise InputError(
                f"this config asks for at least {runs:,} runs, past the limit of {MAX_RUNS:,}. "
                "Use fewer seeds, bits, PDRs or swept values, or split it."
            )
        swept = {}
        for dataset, space in spaces.items():
            with explaining(f"methods.{names[-1]}" + (f".per_dataset.{dataset}" if dataset else "")):
                swept[dataset] = _sweep(names[-1], registered, *space)
        for point, variant in enumerate(swept.pop("")):
            others = {dataset: some[point] for dataset, some in swept.items()}
            variants.append(replace(variant, place=place, shown=shown, per_dataset=others))
    if not variants:
        raise InputError("methods: every entry is quoted. Add a method to run.")
    distinct_names(names, "methods")
    return variants


class _Space(NamedTuple):
    """What an entry sweeps and tunes."""

    choices: Grid
    grid: Grid
    once: bool


def _space(
    kind: type[Described], options: dict[str, Any], changes: dict[str, Any], tune: bool | None
) -> _Space:
    """`changes` are one data set's."""
    own_tune = changes.get("tune", options.get("tune"))
    choices, changed = (
        _choices(kind, {key: some[key] for key in some if key != "tune"}) for some in (options, changes)
    )
    for key, values in changed.items():
        if len(values) > 1 or len(choices.get(key, [])) > 1:
            raise InputError(
                f"'{key}' is swept, and a data set's own value cannot be. Give one value for each."
            )
    choices |= changed
    once = str(own_tune).lower() == "once"
    fixed = {key: values for key, values in choices.items() if not (once and len(values) > 1)}
    grid = _grid(kind, True if once else own_tune, tune, fixed)
    return _Space(choices, grid, once and bool(grid))


def _per_dataset(given: Any, datasets: Sequence[str]) -> dict[str, dict[str, Any]]:
    if not (isinstance(given, dict) and all(isinstance(own, dict) for own in given.values())):
        raise InputError(
            "`per_dataset` needs parameters for each data set, as in {wiki: {alpha: 2}}. Correct it."
        )
    for name in given:
        if not matching(name, datasets):
            raise InputError(f"per_dataset: the config has no data set '{name}'. {suggest(name, datasets)}")
    return {str(matching(name, datasets)): own for name, own in given.items()}


def _sweep(name: str, registered: Registered, choices: Grid, grid: Grid, once: bool) -> list[Variant]:
    variants = {}
    for point in points(choices):
        later = {key: value for key, value in point.items() if once and len(choices[key]) > 1}
        given = {key: value for key, value in point.items() if key not in later}
        variant = Variant(name, registered, given, {}, grid, later)
        used = _plain(variant.tried[-1])
        swept = {key: used[key] for key, values in choices.items() if len(values) > 1}
        variants[spelled(swept)] = replace(variant, swept=swept)
    return list(variants.values())


def _choices(kind: type[Described], options: dict[str, Any]) -> Grid:
    """The values given for each parameter, under the name that configs use for it."""
    choices: Grid = {}
    for key, value in options.items():
        name = kind.field_named(key)
        parameter = kind.model_fields[name]
        values = listed(value)
        is_sweep_of_lists = bool(values) and all(isinstance(item, list) for item in values)
        if isinstance(value, list) and _takes_list(parameter.annotation) and not is_sweep_of_lists:
            values = [value]
        repeated = (parameter.alias or name) in choices and not isinstance(key, Override)
        if not values or repeated:
            raise InputError(f"'{key}' must be given once, with at least one value.")
        choices[parameter.alias or name] = values
    return choices


def _takes_list(annotation: Any) -> bool:
    """Whether a list is one value of a parameter, and not a sweep."""
    origin = get_origin(annotation) or annotation
    if origin in (Union, UnionType):
        return all(_takes_list(option) for option in get_args(annotation) if option is not NoneType)
    return origin in (list, tuple, set, frozenset, Sequence)


def _grid(kind: type[Described], own: Any, overall: bool | None, fixed: Grid) -> Grid:
    if isinstance(own, dict):
        grid = _choices(kind, own)
        if both := sorted(set(grid) & set(fixed)):
            raise InputError(f"'{both[0]}' is both set and tuned. Remove one.")
    else:
        if str(own).lower() not in ("none", "true", "yes", "on", "false", "no", "off"):
            raise InputError(
                f"`tune` is {own!r}. Write true, false, once or a grid such as {{alpha: [2, 10]}}."
            )
        wanted = overall if own is None else TypeAdapter(bool).validate_python(own)
        grid = {
            key: values for key, values in _choices(kind, kind.grid).items() if wanted and key not in fixed
        }
        if own is not None and wanted and not grid and overall is not False:
            raise InputError("`tune: true` finds no parameter left to tune. Give a grid, or remove it.")
    if math.prod(map(len, grid.values())) > MOST_GRID_POINTS:
        raise InputError(f"the grid has over {MOST_GRID_POINTS:,} points. Try fewer values.")
    if grid and overall is not False and not issubclass(kind, Method):
        raise InputError("external codes are read from files, so they cannot be tuned. Remove `tune`.")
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


def distinct_names(names: list[str], key: str) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"{key}: the name '{name}' is already taken. Give this entry another `name`.")
        seen.add(name.casefold())
