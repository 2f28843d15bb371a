"""The `tables:` and `figures:` of a config, which say where each axis of the results is shown.

An axis is a setting that an experiment can vary, such as `bits` or `dataset`. For example, a table with
`columns: bits` has one column for each code length.
"""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hashbench.core.errors import suggest
from hashbench.core.options import Many, Name, Options, listed
from hashbench.experiment.axes import AXES, NUMERIC_AXES

Axis = Literal[*AXES]  # type: ignore[valid-type]
Axes = Annotated[list[Axis], BeforeValidator(listed)]
_Inches = Annotated[float, Field(ge=1, le=30)]
TIMES = ("tune_seconds", "fit_seconds", "encode_seconds")
"""These are the values of the axis `metric` in a table or figure of times."""


def _as_one_paragraph(text: str) -> str:
    text = " ".join(text.split())
    if not 1 <= len(text) <= 2000 or not text.isprintable():
        raise ValueError("it needs 1 to 2,000 printable characters. Change it.")
    return text


def _braces_are_balanced(text: str) -> bool:
    open_braces = 0
    for character in text:
        if character == "{":
            open_braces += 1
        elif character == "}":
            open_braces -= 1
        if open_braces < 0:
            return False
    return open_braces == 0


def check_latex(text: str) -> str:
    """Refuse LaTeX that would break the table around it. A character after a backslash is harmless."""
    unescaped = re.sub(r"\\.", "", text)
    has_open_dollar = unescaped.count("$") % 2 == 1
    has_special_character = any(character in unescaped for character in "%&#")
    if has_open_dollar or has_special_character or not _braces_are_balanced(unescaped):
        raise ValueError(
            "it would break the table: close every { and $, and put a backslash before %, & and #. "
            "In YAML, put it in single quotes."
        )
    return text


Latex = Annotated[str, AfterValidator(_as_one_paragraph), AfterValidator(check_latex)]
"""This is a name that goes into LaTeX without being escaped."""


Label = Name
"""A label is plain text, except that $...$ is mathematics."""
CiteKey = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_:./+-]*$", max_length=100)]


class Shown(Options):
    """These options say how a method appears in a report. `hashbench list` prints their docstrings."""

    latex: Latex | None = None
    """The row's name in LaTeX."""
    cite: CiteKey | None = None
    """The BibTeX key of its paper."""
    ours: bool = False
    """Whether it stands out in figures."""
    ablation: bool = False
    """Whether it is a variant of yours, and no rival."""


def _check_lower_limit_first(limits: tuple[float, float]) -> tuple[float, float]:
    lower, upper = limits
    if not lower < upper:
        raise ValueError("the lower limit comes first, as in [0.6, 0.9]. Correct it.")
    return limits


_Limits = Annotated[tuple[float, float], AfterValidator(_check_lower_limit_first)]


def _check_axis_keys(given: Any) -> Any:
    """Check that each key of a mapping is an axis or `method`, and drop the keys that have no value."""
    if not isinstance(given, dict):
        return given  # Pydantic reports the wrong type.
    known = [*AXES, "method"]
    for key in given:
        if key not in known:
            raise ValueError(f"unknown key '{key}'. {suggest(key, known)}")
    return {axis: values for axis, values in given.items() if values is not None}


Only = Annotated[dict[str, Many[Any]], BeforeValidator(_check_axis_keys)]
"""This maps an axis, or `method`, to the values to show. An axis that is not named shows all its values."""
Renames = Annotated[dict[str, dict[str, Label]], BeforeValidator(_check_axis_keys)]
"""This maps an axis to the labels that are shown in place of its values."""


class _Layout(Options):
    """Tables and figures both have these keys."""

    kind: str
    only: Only = Field({})
    chance: bool = True
    """This shows the score of a random ranking, and the score of a perfect ranking where that is below 1."""
    caption: Annotated[str, AfterValidator(_as_one_paragraph)] | None = None
    """This plain text replaces the generated caption, which then moves into the note."""


class TableLayout(_Layout):
    """One entry of `tables:`. Each method is a row, and each value of the axes in `blocks` has a block."""

    name: Name = "table"
    kind: Literal["scores", "time"] = "scores"
    blocks: Axes = Field([])
    columns: Annotated[Axes, Field(min_length=1)] | None = None
    std: bool = False
    digits: int | None = Field(None, ge=0, le=10)
    second: bool = False
    """This underlines the second best score."""
    average: bool = False
    """This adds a last column with each row's mean."""

    @property
    def column_axes(self) -> list[Axis]:
        """Return the axes of the columns. The default is the usual axes that `blocks` has not taken."""
        if self.columns:
            return self.columns
        usual: list[Axis] = ["query"] if self.kind == "scores" else ["metric", "bits"]
        unused = [axis for axis in usual if axis not in self.blocks]
        return unused or ["dataset"]

    @model_validator(mode="after")
    def _check_axes(self) -> "TableLayout":
        _check_no_axis_repeats([*self.blocks, *self.column_axes])
        return self


class FigureLayout(_Layout):
    """One entry of `figures:`. Each method is a line.

    The key `x` is a numeric axis or a swept parameter. The first axis in `panels` gives the rows of
    panels, and the second axis gives the columns.
    """

    name: Name = "figure"
    kind: Literal["lines", "pr", "topn", "radius", "convergence", "heatmap", "time", "examples"] = "lines"
    x: Name | None = None
    y: Name | None = None
    """This is the second swept parameter of a heat map."""
    panels: Annotated[Axes, Field(max_length=2)] | None = None
    bands: bool = True
    """This shades the 95% interval around each line."""
    lines: Axis | None = None
    """Each value of this axis gets a line of its own."""
    xscale: Literal["linear", "log"] | None = None
    yscale: Literal["linear", "log"] | None = None
    xlabel: Label | None = None
    ylabel: Label | None = None
    xlim: _Limits | None = None
    ylim: _Limits | None = None
    size: tuple[_Inches, _Inches] | None = None
    queries: int = Field(3, ge=1, le=20)
    """A figure of examples shows this many queries."""
    top: int = Field(6, ge=1, le=20)
    """A figure of examples shows this many retrieved items for each query."""

    @property
    def panel_axes(self) -> list[Axis]:
        if self.panels is not None:
            return self.panels
        usual = "dataset" if self.kind in ("convergence", "time") else "query"
        return [] if usual == self.lines else [usual]

    @property
    def along(self) -> str:
        """Return the name of what a figure of lines or of times has along its x axis."""
        if not self.x:
            return "train" if self.kind == "time" else ""
        # An axis may be written in any letter case, but a swept parameter keeps its own.
        return self.x.lower() if self.x.lower() in NUMERIC_AXES else self.x

    @model_validator(mode="after")
    def _check_keys_agree(self) -> "FigureLayout":
        self._check_keys_suit_kind()
        _check_log_limits(self.xscale, self.xlim)
        _check_log_limits(self.yscale, self.ylim)
        axes = [axis for axis in (self.along, self.y, self.lines) if axis]
        _check_no_axis_repeats([*axes, *self.panel_axes])
        return self

    def _check_keys_suit_kind(self) -> None:
        if self.kind == "lines" and not self.x:
            raise ValueError(
                f"`x` is missing. Give {', '.join(NUMERIC_AXES)} or a swept parameter, or another `kind`."
            )
        if self.x and self.kind not in ("lines", "time", "heatmap"):
            raise ValueError(f"a figure of kind {self.kind} has its own x axis. Remove `x`.")
        if self.y and self.kind != "heatmap":
            raise ValueError("only a heat map takes `y`. Remove it.")
        if self.kind in ("heatmap", "examples"):
            for key in "lines", "xlim", "xscale", "ylim", "yscale":
                if getattr(self, key):
                    raise ValueError(f"a figure of kind {self.kind} has no lines. Remove `{key}`.")


def _check_log_limits(scale: str | None, limits: tuple[float, float] | None) -> None:
    if scale == "log" and limits and limits[0] <= 0:
        raise ValueError("a logarithmic axis cannot begin at 0. Raise its lower limit.")


def _check_no_axis_repeats(axes: list[str]) -> None:
    for axis in axes:
        if axes.count(axis) > 1:
            raise ValueError(f"the axis '{axis}' is used twice. Remove one.")
