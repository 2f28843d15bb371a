"""A method's score over two swept parameters."""

import numpy as np
from matplotlib.figure import Figure

from hashbench.core.mathematics import marked
from hashbench.experiment.config.layout import FigureLayout
from hashbench.report.figures.drawing import set_title, write
from hashbench.report.figures.shapes import COLUMN_INCHES, PAGE_INCHES, Squares


def heatmap(panels: list[list[Squares | None]], x: str, y: str, layout: FigureLayout) -> Figure:
    """Every cell shows its number, and darker is higher, so it needs no colour."""
    places = [place for row in panels for panel in row if panel for place in panel.means]
    xs, ys = (list(dict.fromkeys(values)) for values in zip(*places, strict=True))
    columns = len(panels[0])
    width = layout.size[0] if layout.size else COLUMN_INCHES if len(xs) * columns <= 8 else PAGE_INCHES
    figure = Figure(layout.size or (width, (0.7 + 0.26 * len(ys)) * len(panels)), layout="constrained")
    for (i, j), axes in np.ndenumerate(figure.subplots(len(panels), columns, squeeze=False, sharey=True)):
        if (panel := panels[i][j]) is None:
            axes.set_visible(False)
            continue
        means = np.array([[panel.means.get((across, up)) for across in xs] for up in ys], float)
        image = axes.imshow(means, cmap="Blues", origin="lower", aspect="auto")
        for (row, column), mean in np.ndenumerate(means):
            if not np.isnan(mean):
                colour = "white" if image.norm(mean) > 0.6 else "black"
                mark = " ×" if (xs[column], ys[row]) in panel.collapsed else ""
                axes.text(
                    column, row, f"{mean:.3f}{mark}", ha="center", va="center", color=colour, fontsize=5.5
                )
        crowded = 0.065 * max(map(len, xs)) * len(xs) > width / columns - 0.6
        axes.set_xticks(range(len(xs)), xs, rotation=90 * crowded)
        axes.set_yticks(range(len(ys)), ys)
        write(axes.xaxis.label, marked(layout.xlabel or "") or x)
        write(axes.yaxis.label, (marked(layout.ylabel or "") or y) if j == 0 else "")
        set_title(axes, panel.title, width / columns)
    return figure
