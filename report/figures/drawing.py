"""Drawing figures of lines at the width of a paper's column.

Lines differ in dash and marker as well as in colour, so that a figure can be printed in black and white.
"""

import io
import math
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from hashbench.experiment.config.layout import FigureLayout
from hashbench.report.figures.shapes import COLUMN_INCHES, PAGE_INCHES, Line, Panel, needs_error_bars
from hashbench.report.mathematics import PIECE, around_mathematics, as_typed, marked

_COLOURS = "#000000", "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#B07800", "#3E9BD1"
"""These follow the palette of Okabe and Ito, which colour-blind readers can tell apart."""
_OUR_COLOUR = "#C1001F"
_MARKERS = "os^Dv*PX<p>hd"
_DASHES = "-", (0, (4, 1.5)), "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (2, 1))
_MAX_MARKERS = 8
_MARKER_SPACING = 0.2
"""A line with over `_MAX_MARKERS` points has markers this far apart, as a share of the panel's diagonal."""
_LEGEND_LETTERS_PER_INCH = 17
_LEGEND_SAMPLE_LETTERS = 7
"""The sample of a line in the legend is as wide as this many letters."""
_TITLE_LETTERS_PER_INCH = 15.5
_Y_AXIS_INCHES = 0.55
"""The y axis and its labels take this much of a panel's width."""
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
    """Use a paper's small font and thin lines for the figures that are drawn inside this context."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


def line_figure(panels: list[list[Panel | None]], layout: FigureLayout) -> Figure:
    """Draw rows of panels, with one legend below them. A panel that is None leaves its place empty."""
    lines = _legend_lines(panels)
    has_one_line_of_ours = sum(line.ours for line in lines) == 1
    uses_error_bars = needs_error_bars(
        line for row in panels for panel in row if panel for line in panel.lines
    )
    row_count = len(panels)
    column_count = len(panels[0])

    width = _figure_width(layout, column_count)
    panel_width = width / column_count
    legend_columns = _count_legend_columns([line.name for line in lines], width)
    legend_rows = math.ceil(len(lines) / legend_columns)
    height = _panel_height(len(lines), column_count) * row_count + 0.25 + 0.14 * legend_rows
    figure = Figure(layout.size or (width, height), layout="constrained")

    handles: dict[str, Line2D] = {}
    grid = figure.subplots(row_count, column_count, squeeze=False)
    for (row, column), axes in np.ndenumerate(grid):
        panel = panels[row][column]
        if panel is None:
            axes.set_visible(False)
            continue
        for line in panel.lines:
            handles[line.name] = _draw_line(axes, line, has_one_line_of_ours, uses_error_bars)
        _set_up_axes(axes, panel, layout, panel_width)
        set_title(axes, panel.title, panel_width)

        # A y label is not repeated along a row, and only the bottom row has x labels.
        left_panel = panels[row][column - 1] if column > 0 else None
        if left_panel is None or left_panel.y_label != panel.y_label:
            write(axes.yaxis.label, marked(layout.ylabel) if layout.ylabel else panel.y_label)
        if row == row_count - 1:
            write(axes.xaxis.label, marked(layout.xlabel) if layout.xlabel else panel.x_label)

    for row_of_axes, row_of_panels in zip(grid, panels, strict=True):
        _give_one_y_range(row_of_axes, row_of_panels)
    _add_legend(figure, lines, handles, legend_columns)
    return figure


def write(place: Text, words: str) -> None:
    """Put words into a label or a title. Marked mathematics is typeset if matplotlib can draw all of it."""
    pieces = PIECE.findall(words)
    if pieces and all(_is_drawable(as_typed(piece)) for piece in pieces):
        escaped = around_mathematics(words, lambda plain: plain.replace("$", r"\$"))
        place.set(text=escaped, parse_math=True)
    else:
        place.set(text=as_typed(words), parse_math=False)


def set_title(axes: Axes, title: str, inches: float) -> None:
    """Give a title to a panel of this width. A long title is wrapped, unless it holds mathematics."""
    if not PIECE.search(title):
        letters_per_line = max(10, int(_TITLE_LETTERS_PER_INCH * inches))
        title = textwrap.fill(title, letters_per_line)
    write(axes.title, title)


def saved(figure: Figure, stamps: Sequence[str]) -> tuple[bytes, bytes]:
    """Return the figure as a PDF file and as a PNG file. The `stamps` are warnings to print at its top."""
    if stamps:
        figure.suptitle("\n".join(stamps), fontsize=7, fontweight="bold")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=220)
    # The figure is now laid out. Laying it out again would take half of the time that saving does.
    figure.set_layout_engine(None)
    pdf = io.BytesIO()
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return pdf.getvalue(), png.getvalue()


def _give_one_y_range(row_of_axes: Sequence[Axes], panels: list[Panel | None]) -> None:
    """Give neighbouring panels of one metric the same y range, so that their heights can be compared."""
    by_metric = defaultdict(list)
    for axes, panel in zip(row_of_axes, panels, strict=True):
        if panel and panel.lines and axes.get_yscale() == "linear":
            by_metric[panel.y_label].append(axes)
    for same in by_metric.values():
        low = min(axes.get_ylim()[0] for axes in same)
        high = max(axes.get_ylim()[1] for axes in same)
        for axes in same:
            axes.set_ylim(low, high)


def _figure_width(layout: FigureLayout, column_count: int) -> float:
    if layout.size:
        return layout.size[0]
    return COLUMN_INCHES if column_count <= 2 else PAGE_INCHES


def _panel_height(line_count: int, column_count: int) -> float:
    """Return a panel's height in inches. Many lines need a taller panel to be told apart."""
    extra_lines = min(max(line_count - 7, 0), 10)
    height = 1.5 + 0.06 * extra_lines
    if column_count == 1:
        height += 0.4
    return height


def _legend_lines(panels: list[list[Panel | None]]) -> list[Line]:
    """Return one line for each name. The methods are in the experiment's order, and chance is last."""
    line_by_name = {}
    for row in panels:
        for panel in row:
            if panel is not None:
                line_by_name.update({line.name: line for line in panel.lines})
    return sorted(line_by_name.values(), key=lambda line: math.inf if line.style is None else line.style)


def _count_legend_columns(names: Sequence[str], inches: float) -> int:
    """Return the most columns that fit in this width. A column is as wide as its longest name."""
    lengths = [len(name) for name in names]
    for count in range(len(names), 1, -1):
        columns = np.array_split(lengths, count)
        letters = sum(column.max() + _LEGEND_SAMPLE_LETTERS for column in columns)
        if letters <= _LEGEND_LETTERS_PER_INCH * inches:
            return count
    return 1


def _add_legend(figure: Figure, lines: list[Line], handles: dict[str, Line2D], column_count: int) -> None:
    names = [line.name for line in lines]
    legend = figure.legend(
        [handles[name] for name in names],
        names,
        loc="outside lower center",
        frameon=False,
        handlelength=2.8,
        columnspacing=1,
        ncols=column_count,
    )
    for text, line in zip(legend.get_texts(), lines, strict=True):
        write(text, line.name)
        if line.latex and _is_drawable(as_typed(line.latex)):
            text.set(text=as_typed(line.latex), parse_math=True)


def _draw_line(axes: Axes, line: Line, has_one_line_of_ours: bool, uses_error_bars: bool) -> Line2D:
    """Draw a line with its band and its warning marks, and return the handle that the legend needs."""
    if line.style is None:  # This is the score of a random ranking.
        (handle,) = axes.plot(line.x, line.y, color="0.45", linestyle=":")
        return handle

    options = _plot_options(line.style, len(line.x))
    if line.ours:
        if has_one_line_of_ours:
            options.update(color=_OUR_COLOUR, linestyle="-")
        options.update(markerfacecolor=options["color"], linewidth=1.9, markersize=4.8, zorder=3)
    (handle,) = axes.plot(line.x, line.y, **options)

    if line.band and uses_error_bars:
        step = math.ceil(len(line.x) / _MAX_MARKERS)
        lows, highs = line.band
        axes.vlines(line.x[::step], lows[::step], highs[::step], color=options["color"], linewidth=0.6)
    elif line.band:
        axes.fill_between(line.x, *line.band, color=options["color"], alpha=0.13, linewidth=0)
    _mark_points(axes, line, line.unfinished, facecolors="none", edgecolors="red", linewidths=0.6)
    _mark_points(axes, line, line.collapsed, marker="x", color="red", linewidths=0.9, zorder=4)
    return handle


def _plot_options(style: int, point_count: int) -> dict[str, Any]:
    """Return the colour, marker and dashes of the style with this number."""
    colour = _COLOURS[style % len(_COLOURS)]
    options: dict[str, Any] = {
        "color": colour,
        "marker": _MARKERS[style % len(_MARKERS)],
        # Once the colours begin to repeat, the markers are hollow.
        "markerfacecolor": colour if style < len(_COLOURS) else "white",
        "linestyle": _DASHES[style % len(_DASHES)],
    }
    if point_count > _MAX_MARKERS:
        # Each style starts its markers at another place, so that they do not hide those of other lines.
        start = (style * 0.037) % _MARKER_SPACING
        options["markevery"] = (start, _MARKER_SPACING)
    return options


def _mark_points(axes: Axes, line: Line, is_marked: Sequence[bool], **options: Any) -> None:
    if any(is_marked):
        x = np.compress(is_marked, line.x)
        y = np.compress(is_marked, line.y)
        axes.scatter(x, y, s=45, **options)


def _set_up_axes(axes: Axes, panel: Panel, layout: FigureLayout, inches: float) -> None:
    """Choose the scales, limits and ticks of a panel of this width. The config's choices come first."""
    x_values = [x for line in panel.lines for x in line.x]
    wants_log_x = (layout.xscale == "log") if layout.xscale else panel.log_x
    is_log_x = wants_log_x and any(x > 0 for x in x_values)
    is_log_y = (layout.yscale == "log") if layout.yscale else panel.log_y

    if is_log_x:
        _use_log_x(axes, x_values)
    if is_log_y:
        _use_log_y(axes, layout.ylim)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.minorticks_off()
    axes.set(xlim=layout.xlim or axes.get_xlim(), ylim=layout.ylim or axes.get_ylim())

    if panel.ticks:
        ticks = _ticks_that_fit(axes, panel.ticks, inches - _Y_AXIS_INCHES)
        axes.set_xticks(list(ticks), [as_typed(label) for label in ticks.values()])
        for text, label in zip(axes.get_xticklabels(), ticks.values(), strict=True):
            write(text, label)
    elif not is_log_x:
        are_integers = all(float(x).is_integer() for x in x_values)
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], integer=are_integers))


def _use_log_x(axes: Axes, x_values: list[float]) -> None:
    if min(x_values) > 0:
        axes.set_xscale("log")
    else:
        # Zero has no logarithm, so it is drawn one power of ten before the smallest other value.
        smallest = min(abs(x) for x in x_values if x != 0)
        axes.set_xscale("symlog", linthresh=smallest, linscale=0.9)
    axes.xaxis.set_major_formatter(_plain_numbers())


def _use_log_y(axes: Axes, limits: tuple[float, float] | None) -> None:
    """Make the y axis logarithmic. The wider its range is, the fewer ticks each power of ten has."""
    axes.set_yscale("log")
    low, high = limits or axes.get_ylim()
    if high <= 4 * low:
        axes.yaxis.set_major_locator(MaxNLocator(5))
    elif high < 300 * low:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        axes.yaxis.set_major_locator(LogLocator(subs=(1,)))
    axes.yaxis.set_major_formatter(_plain_numbers())


def _plain_numbers() -> FuncFormatter:
    """Return a formatter that labels a tick 0.01, where matplotlib would write a power of ten."""
    return FuncFormatter(lambda value, _: f"{value:g}")


def _ticks_that_fit(axes: Axes, ticks: dict[float, str], inches: float) -> dict[float, str]:
    """Return the ticks whose labels have room on an x axis of this length.

    All the ticks are tried first, then every second one, and so on.
    """
    low, high = axes.get_xlim()
    visible = [tick for tick in ticks if low <= tick <= high]
    scale = axes.xaxis.get_transform()
    start, end, *positions = scale.transform(np.array([low, high, *visible], float))

    # The centre and the half width of each label are in inches.
    centres = np.array(positions) * inches / (end - start)
    half_widths = np.array([0.031 * len(ticks[tick]) + 0.02 for tick in visible])
    for step in range(1, len(visible)):
        distances = np.diff(centres[::step])
        kept_half_widths = half_widths[::step]
        needed_distances = kept_half_widths[1:] + kept_half_widths[:-1]
        if (distances >= needed_distances).all():
            return {tick: ticks[tick] for tick in visible[::step]}
    return {tick: ticks[tick] for tick in visible[:1]}


def _is_drawable(latex: str) -> bool:
    """Return whether matplotlib would draw this as LaTeX does. It knows LaTeX only between dollar signs."""
    try:
        MathTextParser("path").parse(latex)
    except ValueError:
        return False
    outside_mathematics = "".join(latex.split("$")[::2])
    return not any(character in outside_mathematics for character in "\\{}~")
