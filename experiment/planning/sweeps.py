"""What an entry of `methods` sweeps and what it tunes.

A parameter with a list of values is swept: each value gets a row. A parameter in the grid is tuned:
cross-validation picks one value.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from pydantic import TypeAdapter

from hashbench.core.errors import InputError
from hashbench.core.options import listed
from hashbench.experiment.config.parameters import parameters_text
from hashbench.experiment.config.reading import Override
from hashbench.experiment.planning.variant import Variant, parameter_values
from hashbench.experiment.protocol.tuning import Grid, default_point, points
from hashbench.hashing.method import Described, Method, OneAtATime

MAX_GRID_POINTS = 10_000


@dataclass(frozen=True)
class Sweep:
    """One entry's parameters on one data set."""

    choices: Grid
    """The values that the config gives each parameter."""
    grid: Grid
    tunes_once: bool
    """Whether all the variants share one search, as `tune: once` asks."""
    one_at_a_time: bool

    @property
    def size(self) -> int:
        return math.prod(len(values) for values in self.choices.values())

    def variants(self, name: str, reference: str) -> list[Variant]:
        """Return one variant for each combination of the swept values. Equal combinations count once."""
        swept_keys = [key for key, values in self.choices.items() if len(values) > 1]
        variants = {}
        for point in points(self.choices):
            after_tuning = {key: point[key] for key in swept_keys} if self.tunes_once else {}
            given = {key: value for key, value in point.items() if key not in after_tuning}
            variant = Variant(name, reference, given, self.grid, after_tuning, self.one_at_a_time)
            used = parameter_values(variant.tried[-1])
            swept = {key: used[key] for key in swept_keys}
            variants[parameters_text(swept)] = replace(variant, swept=swept)
        return list(variants.values())


def read_sweep(
    kind: type[Described], options: dict[str, Any], changes: dict[str, Any], tune_all: bool | None
) -> Sweep:
    """Read an entry's `options`, with one data set's `changes` to them. `tune_all` is the config's `tune`."""
    choices = _choices(kind, _without_tune(options))
    changed = _choices(kind, _without_tune(changes))
    for key, values in changed.items():
        if len(values) > 1 or len(choices.get(key, [])) > 1:
            raise InputError(
                f"'{key}' is set under `per_dataset`, so it cannot also have a list of values. Give '{key}' "
                "a single value in the method's entry, and a single value for each data set."
            )
    choices |= changed

    tune = changes.get("tune", options.get("tune"))
    one_at_a_time = isinstance(kind.grid, OneAtATime) and not isinstance(tune, dict)
    if str(tune).lower() == "once":
        fixed = {key: values for key, values in choices.items() if len(values) == 1}
        grid = _grid(kind, True, tune_all, fixed)
        return Sweep(choices, grid, tunes_once=bool(grid), one_at_a_time=one_at_a_time)
    return Sweep(choices, _grid(kind, tune, tune_all, choices), tunes_once=False, one_at_a_time=one_at_a_time)


def _without_tune(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key != "tune"}


def _choices(kind: type[Described], options: dict[str, Any]) -> Grid:
    """Return the values that are given for each parameter, under the name that configs use for it."""
    choices: Grid = {}
    for key, value in options.items():
        field_name = kind.field_named(key)
        parameter = kind.model_fields[field_name]
        name = parameter.alias or field_name
        values = listed(value)
        is_sweep_of_lists = bool(values) and all(isinstance(item, list) for item in values)
        if isinstance(value, list) and _takes_list(parameter.annotation) and not is_sweep_of_lists:
            values = [value]
        is_repeated = name in choices and not isinstance(key, Override)
        if not values or is_repeated:
            raise InputError(f"'{key}' must be given once, with at least one value.")
        choices[name] = values
    return choices


def _takes_list(annotation: Any) -> bool:
    """Return whether a list is one value of a parameter, and not a sweep."""
    origin = get_origin(annotation) or annotation
    if origin in (Union, UnionType):
        return all(_takes_list(option) for option in get_args(annotation) if option is not NoneType)
    return origin in (list, tuple, set, frozenset, Sequence)


def _grid(kind: type[Described], tune: Any, tune_all: bool | None, fixed: Grid) -> Grid:
    """Return what is tuned, given the entry's `tune`, the config's, and the parameters that are set."""
    if isinstance(tune, dict):
        grid = _choices(kind, tune)
        both = sorted(grid.keys() & fixed.keys())
        if both:
            raise InputError(
                f"'{both[0]}' is both set and tuned. Remove its value from the method's entry, or remove "
                f"'{both[0]}' from `tune`."
            )
    else:
        grid = _default_grid(kind, tune, tune_all, fixed)
    if math.prod(len(values) for values in grid.values()) > MAX_GRID_POINTS:
        raise InputError(
            f"the tuning grid has over {MAX_GRID_POINTS:,} combinations. List fewer values under `tune`."
        )
    if tune_all is False:
        return {}
    if grid and not issubclass(kind, Method):
        raise InputError("external codes are read from files, so they cannot be tuned. Remove `tune`.")
    return dict(sorted(grid.items()))


def _default_grid(kind: type[Described], tune: Any, tune_all: bool | None, fixed: Grid) -> Grid:
    if str(tune).lower() not in ("none", "true", "yes", "on", "false", "no", "off"):
        raise InputError(f"`tune` is {tune!r}. Write true, false, once or a grid such as {{alpha: [2, 10]}}.")
    is_wanted = tune_all if tune is None else TypeAdapter(bool).validate_python(tune)
    if not is_wanted:
        return {}
    grid = {key: values for key, values in _own_grid(kind).items() if key not in fixed}
    if not grid and tune is not None and tune_all is not False:
        raise InputError(
            "`tune: true` finds no parameter left to tune. Either the method has no default grid, or the "
            "config sets every parameter in that grid. List the values to try, as in "
            "`tune: {alpha: [2, 10]}`, or remove `tune`."
        )
    return grid


def _own_grid(kind: type[Described]) -> Grid:
    """Return a method's own grid. In a built-in one, None is the default, which a subclass may change."""
    grid = _choices(kind, kind.grid)
    if not isinstance(kind.grid, OneAtATime):
        return grid
    for name, default in default_point(kind, grid).items():
        values = [default if value is None else value for value in grid[name]]
        grid[name] = list(dict.fromkeys(values))
    return grid
