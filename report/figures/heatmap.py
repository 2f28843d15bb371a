"""A method's score over two swept parameters."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from hashbench.experiment.planning.entries import word
from hashbench.report.figures.drawing import COLUMN_INCHES, PAGE_INCHES, set_title
from hashbench.report.results import Point
from hashbench.report.statistics import summarise

Titled = tuple[str, Sequence[Point]]


def heatmap(panels: list[list[Titled | None]], x: str, y: str) -> Figure:
    """Every cell shows its number, and darker is higher, so it needs no colour."""
    sweeps = [point.row.swept for row in panels for panel in row if panel for point in panel[1]]
    xs, ys = (list(dict.fromkeys(word(swept[name]) for swept in sweeps)) for name in (x, y))
    columns = len(panels[0])
    width = COLUMN_INCHES if len(xs) * columns <= 8 else PAGE_INCHES
    figure = Figure((width, (0.7 + 0.26 * len(ys)) * len(panels)), layout="constrained")
    for (i, j), axes in np.ndenumerate(figure.subplots(len(panels), columns, squeeze=False, sharey=True)):
        if (panel := panels[i][j]) is None:
            axes.set_visible(False)
            continue
        title, points = panel
        means = np.full((len(ys), len(xs)), np.nan)
        for point in (point for point in points if point.values):
            means[ys.index(word(point.row.swept[y])), xs.index(word(point.row.swept[x]))] = summarise(
                point.values
            ).mean
        image = axes.imshow(means, cmap="Blues", origin="lower", aspect="auto")
        for (row, column), mean in np.ndenumerate(means):
            if not np.isnan(mean):
                colour = "white" if image.norm(mean) > 0.6 else "black"
                axes.text(column, row, f"{mean:.3f}", ha="center", va="center", color=colour, fontsize=5.5)
        axes.set_xticks(range(len(xs)), xs)
        axes.set_yticks(range(len(ys)), ys)
        axes.set(xlabel=x, ylabel=y if j == 0 else "")
        set_title(axes, title, width / columns)
    return figure
