"""A method's score over two swept parameters."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hashbench.experiment.config.layout import FigureLayout
from hashbench.report.figures.drawing import set_title, write
from hashbench.report.figures.shapes import COLUMN_INCHES, PAGE_INCHES, Squares
from hashbench.report.mathematics import marked


def heatmap(panels: list[list[Squares | None]], x: str, y: str, layout: FigureLayout) -> Figure:
    """Every cell shows its number, and darker is better, so it needs no colour."""
    places = [place for row in panels for panel in row if panel for place in panel.means]
    xs = list(dict.fromkeys(across for across, _ in places))
    ys = list(dict.fromkeys(up for _, up in places))
    columns = len(panels[0])
    usual_width = COLUMN_INCHES if len(xs) * columns <= 8 else PAGE_INCHES
    usual_height = (0.7 + 0.26 * len(ys)) * len(panels)
    width, height = layout.size or (usual_width, usual_height)
    panel_width = width / columns
    x_labels_collide = 0.065 * max(map(len, xs)) * len(xs) > panel_width - 0.6

    figure = Figure((width, height), layout="constrained")
    for (i, j), axes in np.ndenumerate(figure.subplots(len(panels), columns, squeeze=False, sharey=True)):
        panel = panels[i][j]
        if panel is None:
            axes.set_visible(False)
            continue
        _draw_squares(axes, panel, xs, ys)
        axes.set_xticks(range(len(xs)), xs, rotation=90 if x_labels_collide else 0)
        axes.set_yticks(range(len(ys)), ys)
        write(axes.xaxis.label, marked(layout.xlabel) if layout.xlabel else x)
        if j == 0:
            write(axes.yaxis.label, marked(layout.ylabel) if layout.ylabel else y)
        set_title(axes, panel.title, panel_width)
    return figure


def _draw_squares(axes: Any, panel: Squares, xs: list[str], ys: list[str]) -> None:
    means = np.array([[panel.means.get((across, up)) for across in xs] for up in ys], float)
    image = axes.imshow(means, cmap="Blues_r" if panel.are_ranks else "Blues", origin="lower", aspect="auto")
    for (row, column), mean in np.ndenumerate(means):
        if not np.isnan(mean):
            darkness = 1 - image.norm(mean) if panel.are_ranks else image.norm(mean)
            colour = "white" if darkness > 0.6 else "black"
            number = f"{mean:.1f}" if panel.are_ranks else f"{mean:.3f}"
            mark = " ×" if (xs[column], ys[row]) in panel.collapsed else ""
            axes.text(column, row, number + mark, ha="center", va="center", color=colour, fontsize=5.5)
