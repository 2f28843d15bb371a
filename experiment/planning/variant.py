"""A method with its parameters, as one row of the tables runs it."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from pydantic_core import to_jsonable_python

from hashbench.baselines.unhashed import Unhashed
from hashbench.core.anonymous import anonymous
from hashbench.core.digests import digest
from hashbench.experiment.axes import is_meant
from hashbench.experiment.config.layout import Shown
from hashbench.experiment.config.parameters import parameters_text
from hashbench.experiment.methods.registry import method_class
from hashbench.experiment.protocol.tuning import Grid, default_point
from hashbench.hashing.method import Described, uses_labels


@dataclass(frozen=True)
class Variant:
    """An entry of `methods` at one point of its sweep. `{method: pm2h, alpha: [1, 10]}` has two variants."""

    name: str
    reference: str
    """What `methods/registry.py` finds the method's class by."""
    given: dict[str, Any]
    """The parameters as the config gives them."""
    grid: Grid
    """What tuning tries. It is empty if the variant is not tuned."""
    after_tuning: dict[str, Any] = field(default_factory=dict)
    """Under `tune: once`, the swept values. Tuning does not see them, and they replace what it chose."""
    one_at_a_time: bool = False
    """Whether tuning varies one parameter at a time, from the defaults."""
    swept: dict[str, Any] = field(default_factory=dict)
    """The values that tell it from the entry's other variants."""
    place: int = 0
    """The place of its entry in the config."""
    only: dict[str, list[Any]] = field(default_factory=dict)
    """The values of some axes that its entry is limited to."""
    shown: Shown = field(default_factory=Shown)
    per_dataset: dict[str, "Variant"] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        """A worker is not sent the cached methods, since it has not loaded a plug-in's class yet."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def on(self, dataset: str) -> "Variant":
        """Return the variant with any parameters that `per_dataset` gives for this data set."""
        return self.per_dataset.get(dataset, self)

    @property
    def kind(self) -> type[Any]:
        return method_class(self.reference)

    @property
    def is_unhashed(self) -> bool:
        """Whether it is the reference with no codes, of which one fit serves every code length."""
        return self.kind is Unhashed

    @property
    def is_supervised(self) -> bool:
        return any(map(uses_labels, self.tried))

    def runs_at(self, axis: str, value: object) -> bool:
        """Return whether `only` keeps a value of `dataset` or `bits`. Those need no facts of the data."""
        return axis not in self.only or any(is_meant(axis, word, value) for word in self.only[axis])

    @property
    def params(self) -> str:
        """The swept values as text, with no folder's name."""
        shown = anonymous(self.swept)
        if shown != self.swept:  # Two paths may end in one name.
            shown["id"] = digest(self.swept)[:6]
        return parameters_text(shown)

    @cached_property
    def method(self) -> Described:
        """The method at the grid's first point, which planning asks about its needs."""
        return self._method_with(self._first_point | self.after_tuning)

    @cached_property
    def tried(self) -> list[Described]:
        """The method at each value in the grid, one parameter at a time, and last `method` itself."""
        methods = [self._method_at(name, value) for name, values in self.grid.items() for value in values]
        return [*methods, self.method]

    @cached_property
    def fixed_values(self) -> dict[str, Any]:
        """All the parameters that are not tuned, alike for all ways of typing them."""
        values = parameter_values(self._method_with(self._first_point))
        return {name: value for name, value in values.items() if name not in self.grid}

    @cached_property
    def grid_values(self) -> Grid:
        """The grid, alike for all ways of typing it."""
        return {
            name: [parameter_values(self._method_at(name, value))[name] for value in values]
            for name, values in self.grid.items()
        }

    def limits(self) -> Grid:
        """Return the values in the grid that their parameter cannot go past."""
        limits = {}
        for name, values in self.grid_values.items():
            rules = self._field(name).metadata
            bounds = [getattr(rule, end, None) for rule in rules for end in ("ge", "le")]
            limits[name] = [value for value in values if value in bounds]
        return limits

    def defaults(self) -> dict[str, float]:
        """Return the defaults of the numbers that are tuned."""
        defaults = default_point(self.kind, self.grid)
        return {name: value for name, value in defaults.items() if isinstance(value, int | float)}

    @property
    def _first_point(self) -> dict[str, Any]:
        if self.one_at_a_time:
            return default_point(self.kind, self.grid)
        return {name: values[0] for name, values in self.grid.items()}

    def _method_at(self, name: str, value: Any) -> Described:
        return self._method_with(self._first_point | {name: value})

    def _method_with(self, values: dict[str, Any]) -> Described:
        return self.kind.model_validate(self.given | values)

    def _field(self, name: str) -> Any:
        return self.kind.model_fields[self.kind.field_named(name)]


def parameter_values(method: Described) -> dict[str, Any]:
    """Return a method's parameters as JSON. A set is sorted, since its order differs between processes."""
    values = {}
    for name, parameter in type(method).model_fields.items():
        value = getattr(method, name)
        if isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        values[parameter.alias or name] = to_jsonable_python(value, fallback=repr)
    return values
