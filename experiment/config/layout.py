"""The `tables:` and `figures:` of a config: which axes of the results go where."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from hashbench.core.options import Many, Name, Options, listed

Axis = Literal["dataset", "database", "metric", "pdr", "bits", "query", "missing", "train"]
Axes = Annotated[list[Axis], BeforeValidator(listed)]


class Only(Options):
    """The values of each axis to keep; all if absent."""

    dataset: Many[Name] | None = None
    method: Many[Name] | None = None
    database: Many[Name] | None = None
    metric: Many[Name] | None = None
    pdr: Many[float] | None = None
    bits: Many[int] | None = None
    query: Many[Name] | None = None
    missing: Many[Name] | None = None
    train: Many[float] | None = None


class TableLayout(Options):
    """Methods are the rows, in one block for each value of the axes in `blocks`."""

    name: Name = "table"
    blocks: Axes = Field([])
    columns: Annotated[Axes, Field(min_length=1)] = Field(["query"])
    only: Only = Only()
    std: bool = False

    @model_validator(mode="after")
    def _distinct(self) -> "TableLayout":
        _each_once([*self.blocks, *self.columns])
        return self


class FigureLayout(Options):
    """Methods are the lines. `x` is pdr, bits or a swept parameter; `panels` are rows, then columns."""

    name: Name = "figure"
    x: Name
    panels: Annotated[Axes, Field(max_length=2)] = Field(["query"])
    only: Only = Only()

    @model_validator(mode="after")
    def _distinct(self) -> "FigureLayout":
        _each_once([self.x.lower(), *self.panels])
        return self


def _each_once(axes: list[str]) -> None:
    if repeated := [axis for axis in axes if axes.count(axis) > 1]:
        raise ValueError(f"the axis '{repeated[0]}' is used twice. Remove one.")
