"""The lines of one panel, for each kind of figure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hashbench.core.options import matching
from hashbench.experiment.config.layout import NUMERIC_AXES, FigureLayout
from hashbench.report.figures.drawing import Line, Panel
from hashbench.report.results import CHANCE_ROW, Point, Results
from hashbench.report.statistics import Summary, mean_curve, summarise
from hashbench.report.words import measure_label, method_label

_X_LABELS = {"pdr": "Partial data ratio", "bits": "Bits", "train": "Training examples"}


def swept_name(results: Results, point: Point, name: str) -> str | None:
    """The parameter that a figure's axis names, as the point's method spells it."""
    method = results.methods.get(point.row)
    return matching(name, method.swept) if method else None


def position(results: Results, point: Point, axis: str) -> float | None:
    if axis in NUMERIC_AXES:
        return getattr(point, axis)
    name = swept_name(results, point, axis)
    return results.methods[point.row].swept[name] if name else None


class Panels:
    """Builds the panels of one figure, whose points are given."""

    def __init__(self, results: Results, layout: FigureLayout, points: Sequence[Point]):
        self.results, self.layout = results, layout
        own = list(dict.fromkeys(self._name(point) for point in points if point.row != CHANCE_ROW))
        everyone = [method_label(results, row) for row in (*results.methods, *results.quoted)]
        # A method keeps its look from figure to figure, unless sweeps make the rows too many for that.
        names = everyone if set(own) <= set(everyone) and len(everyone) <= 13 else own
        self._styles = {name: place for place, name in enumerate(names)}

    def panel(self, title: str, points: Sequence[Point]) -> Panel:
        points = [point for point in points if self.results.values(point)]
        if self.layout.kind == "convergence":
            return Panel(title, "Round", "Objective / its first value", list(map(self._convergence, points)))
        if self.layout.kind in ("lines", "time"):
            return self._along_an_axis(title, points)
        x_label = "Items retrieved" if self.layout.kind == "topn" else "Recall"
        return Panel(title, x_label, "Precision", list(map(self._curve, points)))

    def _without(self, point: Point) -> list[str]:
        return list(filter(None, [swept_name(self.results, point, self.layout.along)]))

    def _name(self, point: Point) -> str:
        return method_label(self.results, point.row, self._without(point))

    def _line(self, points: Sequence[Point], x: Sequence[float], y: Sequence[Summary]) -> Line:
        """`points` holds the point of each x."""
        first, band = points[0], None
        if self.layout.bands and any(value.low is not None for value in y):
            band = (
                [v.mean if v.low is None else v.low for v in y],
                [v.mean if v.high is None else v.high for v in y],
            )
        entry = self.results.methods.get(first.row) or self.results.quoted.get(first.row)
        name = self._name(first)
        latex = entry.latex + name.removeprefix(first.method) if entry and entry.latex else None
        unfinished = list(map(self.results.unfinished, points))
        return Line(name, self._styles.get(name), x, [value.mean for value in y], band, unfinished, latex)

    def _curve(self, point: Point) -> Line:
        _, x, y = mean_curve(self.results.values(point))
        return self._line([point] * len(x), x, y)

    def _convergence(self, point: Point) -> Line:
        """Runs stop after different numbers of rounds, so this is the first seed's."""
        objective = self.results.values(point)[0]
        y = [summarise([value / (abs(objective[0]) or 1)]) for value in objective]
        return self._line([point] * len(y), range(1, len(y) + 1), y)

    def _along_an_axis(self, title: str, points: Sequence[Point]) -> Panel:
        axis = self.layout.along
        series: defaultdict[str, list[tuple[float, Point]]] = defaultdict(list)
        ticks = sorted({x for point in points if (x := position(self.results, point, axis)) is not None})
        for point in points:
            x = position(self.results, point, axis)
            # Chance does not depend on a swept parameter, so it runs across them all.
            series[self._name(point)] += [(place, point) for place in (ticks if x is None else [x])]
        lines = []
        for members in filter(None, series.values()):
            xs, along = zip(*sorted(members), strict=True)
            lines.append(self._line(along, xs, [summarise(self.results.values(point)) for point in along]))
        log_x = axis != "pdr" and bool(ticks) and 0 < 4 * ticks[0] <= ticks[-1]
        y_label = measure_label(points[0].metric) if points else ""
        timed = self.layout.kind == "time"
        if timed:  # An interval can reach below 0, which a logarithmic axis cannot show.
            lines = [
                replace(line, band=None) if line.band and min(line.band[0]) <= 0 else line for line in lines
            ]
        return Panel(title, _X_LABELS.get(axis, axis), y_label, lines, ticks, log_x, log_y=timed)
