"""The axes of an experiment. Plans, tables, figures, captions and CSV files all go by this table."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import TypeAdapter

from hashbench.data.missingness import EVEN, Losses
from hashbench.data.modalities import Modalities
from hashbench.experiment.protocol.tasks import Database

Coordinates = Mapping[str, Any]
"""A value for each of some axes."""

SAME = "same"
"""A share that follows the PDR."""


@dataclass(frozen=True)
class Axis:
    """Its values come from the config's key of its name.

    Attributes:
        kind: The type of a value. One that has `named` and `spelled` goes by a data set's modalities.
        of: What the axis changes: the data, a fit, or a task that the fit is scored on.
        label: What a value is called.
        heading: What stands over a numeric axis, and beside it in a figure. Empty for any other.
        default: The value where a stored plan or a quoted score lacks the axis.
    """

    name: str
    kind: Any
    of: Literal["data", "fit", "task", "score"]
    label: str = "{}"
    heading: str = ""
    default: Any = None

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)

    def value(self, given: Any, names: Sequence[str]) -> Any:
        """From a config's words."""
        return self.kind.named(given, names) if hasattr(self.kind, "named") else given


_SHARE = float | Literal["same"]
AXES = {
    axis.name: axis
    for axis in (
        Axis("dataset", str, "data"),
        Axis("database", Database, "task"),
        Axis("metric", str, "score"),
        Axis("pdr", float, "fit", "PDR {}", "PDR", default=0.0),
        Axis("bits", int, "fit", "{} bits", "Bits"),
        Axis("query", Modalities, "task"),
        Axis("missing", Losses, "fit", "{} missing", default=EVEN),
        Axis("train", int, "fit", "{} training rows", "Training rows"),
        Axis("query_pdr", _SHARE, "task", "Query PDR {}", "Query PDR", default=0.0),
        Axis("database_pdr", _SHARE, "task", "Database PDR {}", "Database PDR", default=0.0),
    )
}
NUMERIC_AXES, FIT_AXES, TASK_AXES = (
    [name for name, axis in AXES.items() if axis.heading],
    [name for name, axis in AXES.items() if axis.of == "fit"],
    [name for name, axis in AXES.items() if axis.of == "task"],
)


def combinations(values: Mapping[str, Sequence[Any]], axes: Iterable[str]) -> Iterator[dict[str, Any]]:
    names = list(axes)
    return (
        dict(zip(names, some, strict=True)) for some in itertools.product(*map(values.__getitem__, names))
    )


def plain(at: Coordinates, axis: str) -> Any:
    """An axis's value as a CSV file has it: a number, or text in which modalities are numbered."""
    value = at["pdr"] if at[axis] == SAME and AXES[axis].heading else at[axis]
    return value.spelled() if hasattr(value, "spelled") else value


def spelled(value: Any, names: Sequence[str] = ()) -> str:
    """A value of any axis as text, with modalities under these names."""
    if hasattr(value, "spelled"):
        return str(value.spelled(names))
    return f"{value:.9g}" if isinstance(value, float) else str(value)
