"""The `tables:` and `figures:` of a config: which axes of the results go where."""

import re
from itertools import accumulate
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hashbench.core.errors import suggest
from hashbench.core.mathematics import PIECE, marked
from hashbench.core.options import Many, Name, Options, listed
from hashbench.experiment.axes import AXES, NUMERIC_AXES

Axis = Literal[*AXES]  # type: ignore[valid-type]
Axes = Annotated[list[Axis], BeforeValidator(listed)]
_Inches = Annotated[float, Field(ge=1, le=30)]
TIMES = ("tune_seconds", "fit_seconds", "encode_seconds")
"""The values of the axis `metric` in a table or figure of times."""


def _one_paragraph(text: str) -> str:
    text = " ".join(text.split())
    if not 1 <= len(text) <= 2000 or not text.isprintable():
        raise ValueError("it needs 1 to 2,000 printable characters. Change it.")
    return text


def _balanced(text: str) -> str:
    bare = re.sub(r"\\.", "", text)
    depths = list(accumulate(int(mark == "{") - int(mark == "}") for mark in f" {bare}"))
    if min(depths) < 0 or depths[-1] or bare.count("$") % 2 or set(bare) & set("%&#"):
        raise ValueError(
            "it would break the table: close every { and $, and put a backslash before %, & and #. "
            "In YAML, put it in single quotes."
        )
    return text


Latex = Annotated[str, AfterValidator(_one_paragraph), AfterValidator(_balanced)]
"""A name that goes into LaTeX as it is."""


def _with_mathematics(text: str) -> str:
    for piece in PIECE.findall(marked(text)):
        _balanced(piece)
    return text


Label = Annotated[Name, AfterValidator(_with_mathematics)]
"""Text, in which $...$ is mathematics."""
CiteKey = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_:./+-]*$", max_length=100)]


class Shown(Options):
    """How a row appears."""

    latex: Latex | None = None
    """The row's name in LaTeX."""
    cite: CiteKey | None = None
    """The BibTeX key of its paper."""
    ours: bool = False
    """Whether it stands out in figures."""
    ablation: bool = False
    """Whether it is a variant of yours, and no rival."""


def _rising(limits: tuple[float, float]) -> tuple[float, float]:
    if not limits[0] < limits[1]:
        raise ValueError("the lower limit comes first, as in [0.6, 0.9]. Correct it.")
    return limits


_Limits = Annotated[tuple[float, float], AfterValidator(_rising)]


def _by_axis(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    if unknown := [key for key in given if key not in (*AXES, "method")]:
        raise ValueError(f"unknown key '{unknown[0]}'. {suggest(unknown[0], [*AXES, 'method'])}")
    return {axis: values for axis, values in given.items() if values is not None}


Only = Annotated[dict[str, Many[Any]], BeforeValidator(_by_axis)]
"""The values of each axis, or of `method`, to keep; all if absent."""
Renames = Annotated[dict[str, dict[str, Label]], BeforeValidator(_by_axis)]


class _Layout(Options):
    kind: str
    only: Only = Field({})
    chance: bool = True
    """Whether the scores of a random ranking and, where it is below 1, of a perfect one are shown."""
    caption: Annotated[str, AfterValidator(_one_paragraph)] | None = None
    """Plain text. The protocol is then stated in a note."""


class TableLayout(_Layout):
    """Methods are the rows, in one block for each value of the axes in `blocks`."""

    name: Name = "table"
    kind: Literal["scores", "time"] = "scores"
    blocks: Axes = Field([])
    columns: Annotated[Axes, Field(min_length=1)] | None = None
    std: bool = False
    digits: int | None = Field(None, ge=0, le=10)
    second: bool = False
    """Whether the second best is underlined."""
    average: bool = False
    """Whether a last column has each row's mean."""

    @property
    def decimals(self) -> int:
        if self.digits is not None:
            return self.digits
        return 3 if self.kind == "scores" else 2

    @property
    def column_axes(self) -> list[Axis]:
        if self.columns:
            return self.columns
        usual: list[Axis] = ["query"] if self.kind == "scores" else ["metric", "bits"]
        return [axis for axis in usual if axis not in self.blocks] or ["dataset"]

    @model_validator(mode="after")
    def _distinct(self) -> "TableLayout":
        _each_once([*self.blocks, *self.column_axes])
        return self


class FigureLayout(_Layout):
    """Methods are the lines.

    `x` is pdr, bits, train or a swept parameter; `panels` are rows, then columns.
    """

    name: Name = "figure"
    kind: Literal["lines", "pr", "topn", "radius", "convergence", "heatmap", "time", "examples"] = "lines"
    x: Name | None = None
    y: Name | None = None
    """A heat map's second swept parameter."""
    panels: Annotated[Axes, Field(max_length=2)] | None = None
    bands: bool = True
    """Whether 95% intervals are shaded."""
    lines: Axis | None = None
    """An axis whose values each get a line."""
    xscale: Literal["linear", "log"] | None = None
    yscale: Literal["linear", "log"] | None = None
    xlabel: Label | None = None
    ylabel: Label | None = None
    xlim: _Limits | None = None
    ylim: _Limits | None = None
    size: tuple[_Inches, _Inches] | None = None
    queries: int = Field(3, ge=1, le=20)
    top: int = Field(6, ge=1, le=20)
    """How many queries a figure of examples has, and how many items for each."""

    @property
    def panel_axes(self) -> list[Axis]:
        if self.panels is not None:
            return self.panels
        usual = "dataset" if self.kind in ("convergence", "time") else "query"
        return [] if usual == self.lines else [usual]

    @property
    def along(self) -> str:
        """The x axis of lines and times."""
        x = self.x or ("train" if self.kind == "time" else "")
        return x.lower() if x.lower() in NUMERIC_AXES else x

    @model_validator(mode="after")
    def _suits_its_kind(self) -> "FigureLayout":
        if self.kind == "lines" and not self.x:
            raise ValueError("`x` is missing. Give pdr, bits, train or a swept parameter, or another `kind`.")
        if self.x and self.kind not in ("lines", "time", "heatmap"):
            raise ValueError(f"a figure of kind {self.kind} has its own x axis. Remove `x`.")
        if self.y and self.kind != "heatmap":
            raise ValueError("only a heat map takes `y`. Remove it.")
        drawn = {"lines", "xscale", "yscale", "xlim", "ylim"}
        if self.kind in ("heatmap", "examples") and (
            given := [key for key in sorted(drawn) if getattr(self, key)]
        ):
            raise ValueError(f"a figure of kind {self.kind} has no lines. Remove `{given[0]}`.")
        for scale, limits in (self.xscale, self.xlim), (self.yscale, self.ylim):
            if scale == "log" and limits and limits[0] <= 0:
                raise ValueError("a logarithmic axis cannot begin at 0. Raise its lower limit.")
        _each_once([*filter(None, [self.along, self.y, self.lines]), *self.panel_axes])
        return self


def _each_once(axes: list[str]) -> None:
    if repeated := [axis for axis in axes if axes.count(axis) > 1]:
        raise ValueError(f"the axis '{repeated[0]}' is used twice. Remove one.")
