"""Figures at the width of a paper's column, whose lines differ in dash and marker as well as colour."""

import io
import math
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hashbench.experiment.config.layout import FigureLayout
from hashbench.experiment.planning.entries import CHANCE
from hashbench.report.results import Point, Results, distinct, split_up, varying
from hashbench.report.statistics import summarise
from hashbench.report.words import caption, label, method_label

_COLUMN_INCHES, _PAGE_INCHES = 3.35, 6.9
_COLOURS = "#000000", "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"  # Okabe and Ito
_MARKERS = "os^DvPX<"
_DASHES = "-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (2, 1))
_STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 0.9,
    "lines.markersize": 2.8,
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
}


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    pdf: bytes
    png: bytes


def default_layouts(results: Results) -> list[FigureLayout]:
    points = list(results.samples)
    swept: dict[str, None] = {}
    for method in results.plan.methods:
        swept |= {key.lower(): None for key, value in method.swept.items() if type(value) in (int, float)}
    panels = [*varying(points, ["database", "dataset", "metric"])[:1], "query"]
    along = [*varying(points, ["pdr", "bits"]), *swept] or ["bits"]
    return [
        FigureLayout.model_validate({"name": f"figure {x}"[:100], "x": x, "panels": panels}) for x in along
    ]


def figures(results: Results) -> Iterator[Picture]:
    for layout in default_layouts(results) if results.plan.figures is None else results.plan.figures:
        chosen = [
            point
            for point in results.select(layout.only)
            if point.method == CHANCE or _x(results, point, layout.x) is not None
        ]
        for name, points in split_up(layout.name, chosen, [layout.x, *layout.panels]).items():
            if any(results.samples[point].values for point in points if point.method != CHANCE):
                with (
                    matplotlib.rc_context(_STYLE),
                    warnings.catch_warnings(action="ignore", category=UserWarning),
                ):
                    yield _picture(results, layout, name, points)


def _x(results: Results, point: Point, axis: str) -> float | None:
    if axis in ("pdr", "bits"):
        return getattr(point, axis)
    swept = results.methods[point.row].swept if point.method != CHANCE else {}
    return next((value for key, value in swept.items() if key.lower() == axis.lower()), None)


def _picture(results: Results, layout: FigureLayout, name: str, points: list[Point]) -> Picture:
    down, across = layout.panels[:-1], layout.panels[-1:]
    rows, columns = distinct(points, down), distinct(points, across)
    titled = [axis for axis in varying(points, layout.panels) if axis != "metric"]
    names = list(dict.fromkeys(method_label(results, point.row, layout.x) for point in points))
    width = _COLUMN_INCHES if len(columns) <= 2 else _PAGE_INCHES
    legend_columns = max(1, min(len(names), int(width * 17 / (max(map(len, names)) + 7))))
    height = 1.5 * len(rows) + 0.25 + 0.14 * math.ceil(len(names) / legend_columns)
    figure = Figure((width, height), layout="constrained")
    panels = figure.subplots(len(rows), len(columns), squeeze=False, sharex=True)
    handles: dict[str, Any] = {}
    for (i, j), axes in np.ndenumerate(panels):
        inside = [point for point in points if point.at(layout.panels) == rows[i] + columns[j]]
        if not inside:
            axes.set_visible(False)
            continue
        handles |= _draw(axes, results, layout.x, inside, names)
        title = ", ".join(label(results, axis, getattr(inside[0], axis)) for axis in titled)
        axes.set_title(textwrap.fill(title, max(10, int(15.5 * width / len(columns)))))
        if j == 0 or "metric" in across:
            axes.set_ylabel(label(results, "metric", inside[0].metric))
        if i == len(rows) - 1:
            axes.set_xlabel({"pdr": "Partial data ratio", "bits": "Bits"}.get(layout.x, layout.x))
    shown = [name for name in names if name in handles]
    figure.legend(
        [handles[name] for name in shown],
        shown,
        loc="outside lower center",
        ncols=legend_columns,
        frameon=False,
        handlelength=2.8,
        columnspacing=1,
    )
    stamps = ["SYNTHETIC STAND-INS: not a result"] * any(
        results.datasets[p.dataset].summary.facts.synthetic for p in points
    )
    stamps += ["UNFINISHED: hollow markers lack seeds"] * any(map(results.unfinished, points))
    if stamps:
        figure.suptitle("\n".join(stamps), fontsize=7, fontweight="bold")
    pdf, png = io.BytesIO(), io.BytesIO()
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    figure.savefig(png, format="png", dpi=220)
    bands = " Bands are 95% intervals of the mean." if results.seeds > 1 else ""
    return Picture(name, caption(results, points) + bands, pdf.getvalue(), png.getvalue())


def _draw(axes: Axes, results: Results, x: str, points: list[Point], names: list[str]) -> dict[str, Any]:
    series = defaultdict(list)
    for point in points:
        if results.samples[point].values:
            series[method_label(results, point.row, x)].append((_x(results, point, x) or 0, point))
    handles: dict[str, Any] = {}
    for name, members in series.items():
        members.sort()
        xs = np.array([place for place, _ in members])
        mean, _, _, low, high = np.array(
            [summarise(results.samples[p].values.values()) for _, p in members], float
        ).T
        if name == CHANCE:
            style: dict[str, Any] = {"color": "0.45", "linestyle": ":"}
            handles[name] = axes.plot(xs, mean, **style)[0] if len(xs) > 1 else axes.axhline(mean[0], **style)
            continue
        k = names.index(name)
        colour, marker = _COLOURS[k % len(_COLOURS)], _MARKERS[k % len(_MARKERS)]
        (handles[name],) = axes.plot(
            xs, mean, color=colour, marker=marker, linestyle=_DASHES[k % len(_DASHES)]
        )
        if len(xs) > 1:
            axes.fill_between(xs, low, high, color=colour, alpha=0.15, linewidth=0)
        else:
            axes.vlines(xs, low, high, color=colour)
        short = np.array([results.unfinished(point) for _, point in members])
        axes.plot(
            xs[short],
            mean[short],
            linestyle="",
            marker=marker,
            color=colour,
            markerfacecolor="white",
            markersize=4,
        )
    ticks = sorted({place for point in points if (place := _x(results, point, x)) is not None})
    if x != "pdr" and ticks and ticks[0] > 0 and ticks[-1] >= 4 * ticks[0]:
        axes.set_xscale("log")
        axes.minorticks_off()
    while len(ticks) > 5 or (len(ticks) > 3 and max(len(f"{tick:g}") for tick in ticks) > 5):
        ticks = ticks[::2]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return handles
