"""Figures at the width of a paper's column, whose lines differ in dash and marker as well as colour."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from hashbench.core.mathematics import PIECE, around_mathematics, as_typed, marked
from hashbench.experiment.config.layout import FigureLayout
from hashbench.report.figures.shapes import COLUMN_INCHES, PAGE_INCHES, Line, Panel

_COLOURS = "#000000", "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#B07800", "#3E9BD1"  # After Okabe and Ito
_OURS = "#C1001F"
_MARKERS = "os^Dv*PX<p>hd"
_DASHES = "-", (0, (4, 1.5)), "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (2, 1))
_MOST_MARKERS = 8
_STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 0.9,
    "lines.markersize": 3.4,
    "lines.markeredgewidth": 0.6,
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
}


@contextmanager
def paper_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


def line_figure(panels: list[list[Panel | None]], layout: FigureLayout) -> Figure:
    """Panels in rows, with one legend below."""
    lines = {line.name: line for row in panels for panel in row if panel for line in panel.lines}
    columns = len(panels[0])
    width = layout.size[0] if layout.size else COLUMN_INCHES if columns <= 2 else PAGE_INCHES
    only_ours = sum(line.ours for line in lines.values()) == 1
    order = sorted(lines.values(), key=lambda line: math.inf if line.style is None else line.style)
    legend_columns = _legend_columns([line.name for line in order], width)
    # Many lines need taller panels to be told apart.
    panel_height = 1.5 + 0.06 * min(max(len(lines) - 7, 0), 10) + (0.4 if columns == 1 else 0)
    height = panel_height * len(panels) + 0.25 + 0.14 * math.ceil(len(lines) / legend_columns)
    figure = Figure(layout.size or (width, height), layout="constrained")
    handles: dict[str, Any] = {}
    for (i, j), axes in np.ndenumerate(figure.subplots(len(panels), columns, squeeze=False)):
        if (panel := panels[i][j]) is None:
            axes.set_visible(False)
            continue
        handles |= {line.name: _draw(axes, line, only_ours) for line in panel.lines}
        _scale(axes, panel, layout, width / columns)
        set_title(axes, panel.title, width / columns)
        left = panels[i][j - 1] if j else None
        if not (left and left.y_label == panel.y_label):
            write(axes.yaxis.label, marked(layout.ylabel or "") or panel.y_label)
        if i == len(panels) - 1:
            write(axes.xaxis.label, marked(layout.xlabel or "") or panel.x_label)

    options: dict[str, Any] = {
        "frameon": False,
        "handlelength": 2.8,
        "columnspacing": 1,
        "ncols": legend_columns,
    }
    legend = figure.legend(
        [handles[line.name] for line in order],
        [line.name for line in order],
        loc="outside lower center",
        **options,
    )
    for text, line in zip(legend.get_texts(), order, strict=True):
        write(text, line.name)
        if line.latex and _is_drawable(as_typed(line.latex)):
            text.set(text=as_typed(line.latex), parse_math=True)
    return figure


def write(place: Text, words: str) -> None:
    """Marked mathematics is set as such, if matplotlib knows it. All else stays text."""
    drawn = bool(PIECE.search(words)) and all(_is_drawable(as_typed(piece)) for piece in PIECE.findall(words))
    escaped = around_mathematics(words, lambda plain: plain.replace("$", r"\$"))
    place.set(text=escaped if drawn else as_typed(words), parse_math=drawn)


def _legend_columns(names: Sequence[str], inches: float) -> int:
    """The most that fit. A column is as wide as its longest name, and a sample line takes 7 letters."""
    for count in range(len(names), 1, -1):
        columns = np.array_split([len(name) for name in names], count)
        if sum(column.max() + 7 for column in columns) <= 17 * inches:
            return count
    return 1


def set_title(axes: Axes, title: str, inches: float) -> None:
    write(axes.title, title if PIECE.search(title) else textwrap.fill(title, max(10, int(15.5 * inches))))


def _draw(axes: Axes, line: Line, only_ours: bool) -> Any:
    if line.style is None:
        return axes.plot(line.x, line.y, color="0.45", linestyle=":")[0]
    k = line.style
    colour, marker = _COLOURS[k % len(_COLOURS)], _MARKERS[k % len(_MARKERS)]
    # On a long curve a few markers are spread along it, each line's at its own places.
    every = ((k * 0.037) % 0.2, 0.2) if len(line.x) > _MOST_MARKERS else None
    face = colour if k < len(_COLOURS) else "white"
    look: dict[str, Any] = {
        "color": colour,
        "marker": marker,
        "markerfacecolor": face,
        "linestyle": _DASHES[k % len(_DASHES)],
    }
    if line.ours:
        colour = _OURS if only_ours else colour
        look |= {"color": colour, "markerfacecolor": colour, "linewidth": 1.9, "markersize": 4.8, "zorder": 3}
        look |= {"linestyle": "-"} if only_ours else {}
    (handle,) = axes.plot(line.x, line.y, markevery=every, **look)
    if line.band:
        axes.fill_between(line.x, *line.band, color=colour, alpha=0.13, linewidth=0)
    if any(line.unfinished):
        x, y = np.compress(line.unfinished, line.x), np.compress(line.unfinished, line.y)
        axes.scatter(x, y, s=45, facecolors="none", edgecolors="red", linewidths=0.6)
    if any(line.collapsed):
        x, y = np.compress(line.collapsed, line.x), np.compress(line.collapsed, line.y)
        axes.scatter(x, y, s=45, marker="x", color="red", linewidths=0.9, zorder=4)
    return handle


def _scale(axes: Axes, panel: Panel, layout: FigureLayout, inches: float) -> None:
    plain, xs = FuncFormatter(lambda value, _: f"{value:g}"), [x for line in panel.lines for x in line.x]
    log_x = (layout.xscale == "log" if layout.xscale else panel.log_x) and max(xs, default=0) > 0
    if log_x:
        # A 0 stands one decade before the least of the others.
        with_zero = {"value": "symlog", "linthresh": min(abs(x) for x in xs if x), "linscale": 0.9}
        axes.set_xscale(**with_zero) if min(xs) <= 0 else axes.set_xscale("log")  # type: ignore[arg-type]
        axes.xaxis.set_major_formatter(plain)
    if layout.yscale == "log" if layout.yscale else panel.log_y:
        axes.set_yscale("log")
        low, high = layout.ylim or axes.get_ylim()
        steps = LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,))
        axes.yaxis.set_major_locator(steps if high > 4 * low else MaxNLocator(5))
        axes.yaxis.set_major_formatter(plain)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.minorticks_off()
    axes.set(xlim=layout.xlim or axes.get_xlim(), ylim=layout.ylim or axes.get_ylim())
    if panel.ticks:
        ticks = _apart(axes, panel.ticks, inches - 0.55)
        axes.set_xticks(list(ticks), list(map(as_typed, ticks.values())))
        for text, words in zip(axes.get_xticklabels(), ticks.values(), strict=True):
            write(text, words)
    elif not log_x:
        whole = all(float(x).is_integer() for x in xs)
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], integer=whole))


def _apart(axes: Axes, ticks: dict[float, str], inches: float) -> dict[float, str]:
    """Those whose labels have room on an axis of this length: all, or every second one, and so on."""
    low, high = axes.get_xlim()
    shown = [tick for tick in ticks if low <= tick <= high]
    start, end, *places = axes.xaxis.get_transform().transform(np.array([low, high, *shown], float))
    middles, halves = (
        np.array(places) * inches / (end - start),
        np.array([0.031 * len(ticks[x]) + 0.02 for x in shown]),
    )
    for step in range(1, len(shown)):
        if (np.diff(middles[::step]) >= halves[::step][1:] + halves[::step][:-1]).all():
            return {tick: ticks[tick] for tick in shown[::step]}
    return {tick: ticks[tick] for tick in shown[:1]}


def _is_drawable(latex: str) -> bool:
    """Whether matplotlib, which knows LaTeX's mathematics only, would set it as LaTeX does."""
    try:
        MathTextParser("path").parse(latex)
    except ValueError:
        return False
    return not set("".join(latex.split("$")[::2])) & set("\\{}~")


def saved(figure: Figure, stamps: Sequence[str]) -> tuple[bytes, bytes]:
    """As PDF and as PNG, with any warnings across the top."""
    if stamps:
        figure.suptitle("\n".join(stamps), fontsize=7, fontweight="bold")
    pdf, png = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=220)
    figure.set_layout_engine(None)  # It is laid out now, and doing that again is half the time.
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return pdf.getvalue(), png.getvalue()
