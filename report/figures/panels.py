"""The lines of one panel, for each kind of figure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hashbench.core.options import matching
from hashbench.experiment.axes import AXES, NUMERIC_AXES, plain
from hashbench.experiment.config.layout import FigureLayout
from hashbench.report.figures.shapes import Line, Panel
from hashbench.report.results import Point, Results, grouped, in_order
from hashbench.report.statistics import Summary, mean_curve, summarise
from hashbench.report.words import details, label, method_label, renamed

_X_LABELS = {name: axis.heading for name, axis in AXES.items() if axis.heading} | {
    "pdr": "Partial data ratio"
}


def position(point: Point, axis: str) -> float | None:
    """Along an axis or a swept parameter, if the point has it."""
    if axis in NUMERIC_AXES:
        return None if point.at[axis] == "" else float(plain(point.at, axis))
    return point.row.swept.get(matching(axis, point.row.swept) or "")


class Panels:
    """Builds the panels of one figure, whose points are given."""

    def __init__(self, results: Results, layout: FigureLayout, points: Sequence[Point]):
        self.layout = layout
        self._several = len({point.row.name for point in points if point.row.kind != "chance"}) > 1
        self._along_lines = (
            {value: label(layout.lines, same) for (value,), same in grouped(points, [layout.lines]).items()}
            if layout.lines
            else {}
        )
        own = list(dict.fromkeys(self._name(point) for point in points if point.row.kind != "chance"))
        everyone = [method_label(row) for row in in_order(results.plan)[:-1]]
        # A method keeps its look from figure to figure, unless sweeps make the rows too many for that.
        names = everyone if set(own) <= set(everyone) and len(everyone) <= 13 else own
        self._styles = {name: place for place, name in enumerate(names)}

    def panel(self, title: str, points: Sequence[Point]) -> Panel:
        points = [point for point in points if point.values]
        if self.layout.kind == "convergence":
            return Panel(title, "Round", "Objective / its first value", list(map(self._convergence, points)))
        if self.layout.kind in ("lines", "time"):
            return self._along_an_axis(title, points)
        x_label = "Items retrieved" if self.layout.kind == "topn" else "Recall"
        return Panel(title, x_label, "Precision", list(map(self._curve, points)))

    def _name(self, point: Point) -> str:
        swept = [matching(self.layout.along, point.row.swept) or ""]
        name = method_label(point.row, swept)
        if not self.layout.lines or point.row.kind == "chance":
            return name
        value = self._along_lines[point.at[self.layout.lines]]
        return f"{name}, {value}" if self._several or details(point.row, swept) else value

    def _line(self, points: Sequence[Point], x: Sequence[float], y: Sequence[Summary]) -> Line:
        """`points` holds the point of each x."""
        first, band = points[0], None
        if self.layout.bands and any(value.low is not None for value in y):
            band = (
                [v.mean if v.low is None else v.low for v in y],
                [v.mean if v.high is None else v.high for v in y],
            )
        name = self._name(first)
        is_named = first.row.latex and name.startswith(first.row.name)
        latex = f"{first.row.latex}{name.removeprefix(first.row.name)}" if is_named else None
        unfinished = [point.unfinished for point in points]
        return Line(
            name,
            self._styles.get(name),
            x,
            [value.mean for value in y],
            band,
            unfinished,
            latex,
            first.row.ours,
            [point.collapsed for point in points],
        )

    def _curve(self, point: Point) -> Line:
        _, x, y = mean_curve(point.values)
        return self._line([point] * len(x), x, y)

    def _convergence(self, point: Point) -> Line:
        """Runs stop after different numbers of rounds, so this is the first seed's."""
        objective = point.values[0]
        y = [summarise([value / (abs(objective[0]) or 1)]) for value in objective]
        return self._line([point] * len(y), range(1, len(y) + 1), y)

    def _along_an_axis(self, title: str, points: Sequence[Point]) -> Panel:
        axis = self.layout.along
        series: defaultdict[object, list[tuple[float, Point]]] = defaultdict(list)
        ticks = sorted({x for point in points if (x := position(point, axis)) is not None})
        for point in points:
            x = position(point, axis)
            # Chance does not depend on a swept parameter, so it runs across them all.
            series[self._name(point), point.at.get(self.layout.lines or "")] += [
                (place, point) for place in (ticks if x is None else [x])
            ]
        lines = []
        for members in filter(None, series.values()):
            xs, along = zip(*sorted(dict(members).items()), strict=True)
            lines.append(self._line(along, xs, [summarise(point.values) for point in along]))
        positive = [tick for tick in ticks if tick > 0]
        spread = 4 if positive == ticks else 30  # With a 0, it takes more to call for a logarithmic axis.
        is_share = axis in ("pdr", "query_pdr", "database_pdr")
        log_x = bool(positive) and not is_share and ticks[0] >= 0 and spread * positive[0] <= positive[-1]
        own = {position(point, axis): renamed(axis, point) for point in points} if axis in AXES else {}
        y_label = label("metric", points) if points else ""
        timed = self.layout.kind == "time"
        if timed:  # An interval can reach below 0, which a logarithmic axis cannot show.
            lines = [
                replace(line, band=None) if line.band and min(line.band[0]) <= 0 else line for line in lines
            ]
        return Panel(
            title,
            _X_LABELS.get(axis, axis),
            y_label,
            lines,
            {tick: own.get(tick) or f"{tick:.9g}" for tick in ticks},
            log_x,
            log_y=timed,
        )
