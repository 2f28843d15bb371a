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
        raise ValueError("this text must have from 1 to 2,000 printable characters. Change it.")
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
            "this LaTeX would break the table. Close every { and $, and put a backslash before %, & and #. "
            "In YAML, put it in single quotes."
        )
    return text


Latex = Annotated[str, AfterValidator(_as_one_paragraph), AfterValidator(check_latex)]
"""This is a name that goes into LaTeX without being escaped."""


Label = Name
"""A label is plain text, except that $...$ is mathematics."""
CiteKey = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_:./+-]*$", max_length=100)]


class Shown(Options):
    """These keys of an entry under `methods` say how the method appears in a report."""

    latex: Latex | None = None
    """The method's name in LaTeX, such as `'w/o $L_{txt}$'`. Unlike other text, it is not escaped."""
    cite: CiteKey | None = None
    """The BibTeX key of the method's paper. It must be a key in your `bibliography` file, or the key of a
    built-in method's paper."""
    ours: bool = False
    """Write `true` to mark the method as yours. Figures then draw it with a thick line, which is red unless
    several lines are yours. If you set `section: true`, hashbench writes a paper's experimental section, and
    that section compares your method with the others."""
    ablation: bool = False
    """Write `true` to mark this entry as a variant of your method. The experimental section then does not
    call the variant a rival. The variant still takes part in the significance tests, so it can keep your
    method from getting a star."""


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
    """The settings to show, as in `{bits: 32, method: [PM2H, CMFH]}`. By default all are shown."""
    chance: bool = True
    """With `false`, the scores of a random ranking and of the best possible one are left out."""
    caption: Annotated[str, AfterValidator(_as_one_paragraph)] | None = None
    """Your own caption, as plain text. The caption that hashbench would have written moves to the start of
    the explanatory note below the table or figure."""


class TableLayout(_Layout):
    """Each entry under `tables` lays out one table, in which each method is a row."""

    name: Name = "table"
    """The name of the table's file."""
    kind: Literal["scores", "time"] = "scores"
    """Whether the table shows `scores` or `time`. In a table of times, the metrics are `tune_seconds`,
    `fit_seconds` and `encode_seconds`."""
    blocks: Axes = Field([])
    """The settings whose values each get a block of rows, as in `blocks: query`."""
    columns: Annotated[Axes, Field(min_length=1)] | None = None
    """The settings whose values each get a column. The first setting gives the top row of headings, so
    `[dataset, bits]` puts the code lengths under each data set's name. By default, each kind of query has a
    column."""
    std: bool = False
    """With `true`, each cell also has the standard deviation over the seeds."""
    digits: int | None = Field(None, ge=0, le=10)
    """The number of decimals. The default is 3 for scores, 2 for times and 1 for median ranks."""
    second: bool = False
    """With `true`, the second best of three or more scores is underlined."""
    average: bool = False
    """With `true`, a last column has each row's mean. A row with a gap has no mean, and no mean gets a
    star."""
    marks: bool = True
    """Whether cells have marks that warn of poor codes. The mark `15b` means that only 15 bits varied between
    items, and `c` means that the codes collapsed to one value. With `false`, the marks are left out, and the
    note below the table names any method whose codes collapsed."""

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
    """Each entry under `figures` lays out one figure, in which each method is a line."""

    name: Name = "figure"
    """The name of the figure's files."""
    kind: Literal["lines", "pr", "topn", "radius", "convergence", "heatmap", "time", "examples"] = "lines"
    """What is drawn: `lines`, `pr`, `topn`, `radius`, `convergence`, `heatmap`, `time` or `examples`."""
    x: Name | None = None
    """What lies along the x axis. It is a setting such as `bits` or `pdr`, or a swept parameter. In a figure
    of times, the default is `train`, which is the size of the training set."""
    y: Name | None = None
    """The second swept parameter of a heat map."""
    panels: Annotated[Axes, Field(max_length=2)] | None = None
    """One or two settings whose values each get a panel. With two, the first gives the rows of panels and the
    second gives the columns."""
    bands: bool = True
    """With `false`, the 95% confidence intervals are left out. With `true`, each line's interval is drawn as
    a shaded band. If more than three lines have an interval, error bars are drawn in place of the bands."""
    lines: Axis | None = None
    """A setting whose values each get a line of their own, as in `lines: query`."""
    xscale: Literal["linear", "log"] | None = None
    """`linear` or `log`. By default, the axis is logarithmic if its values lie far apart. A logarithmic axis
    has no true place for 0, so 0 is drawn one power of ten to the left of the smallest other value."""
    yscale: Literal["linear", "log"] | None = None
    """`linear` or `log`. By default, times and median ranks get a logarithmic axis."""
    xlabel: Label | None = None
    """Your own label for the x axis. Text between two `$` is mathematics."""
    ylabel: Label | None = None
    """Your own label for the y axis."""
    xlim: _Limits | None = None
    """The ends of the x axis, as in `[0, 0.8]`."""
    ylim: _Limits | None = None
    """The ends of the y axis. By default, neighbouring panels of one metric have the same range."""
    size: tuple[_Inches, _Inches] | None = None
    """The width and the height, in inches."""
    queries: int = Field(3, ge=1, le=20)
    """How many queries a figure of examples shows."""
    top: int = Field(6, ge=1, le=20)
    """How many retrieved items a figure of examples shows for each query."""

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
                f"a figure of lines needs `x`, which says what lies along its x axis. Give a swept "
                f"parameter, or one of {', '.join(NUMERIC_AXES)}."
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
            raise ValueError(f"'{axis}' is given two places in this table or figure. Remove one of them.")
