"""The lines of one panel, for each kind of figure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from hashbench.core.options import matching
from hashbench.experiment.axes import AXES, NUMERIC_AXES, SHARE_AXES, plain
from hashbench.experiment.config.layout import FigureLayout
from hashbench.report.figures.shapes import Line, Panel
from hashbench.report.points import NO_TASK, Point, grouped
from hashbench.report.results import Results, in_order
from hashbench.report.statistics import Summary, mean_curve, summarise
from hashbench.report.words import details, label, method_label, renamed

_X_LABELS = {name: AXES[name].heading for name in NUMERIC_AXES} | {"pdr": "Partial data ratio"}
_MAX_STYLES = 13


def position(point: Point, axis: str) -> float | None:
    """Return where a point lies along an axis or a swept parameter, or None if it has no such place."""
    if axis not in NUMERIC_AXES:
        return point.row.swept.get(matching(axis, point.row.swept) or "")
    if point.at[axis] == NO_TASK:
        return None
    return float(plain(point.at, axis))


class Panels:
    """Builds the panels of one figure, whose points are given."""

    def __init__(self, results: Results, layout: FigureLayout, points: Sequence[Point]):
        self._layout = layout
        method_points = [point for point in points if point.row.kind != "chance"]
        self._has_several_methods = len({point.row.name for point in method_points}) > 1
        self._line_labels = {}
        if layout.lines:
            for (value,), same in grouped(points, [layout.lines]).items():
                self._line_labels[value] = label(layout.lines, same)

        # A method keeps its look from figure to figure, unless sweeps make the rows too many for that.
        names = list(dict.fromkeys(self._name(point) for point in method_points))
        all_names = [method_label(row) for row in in_order(results.plan) if row.kind != "chance"]
        if set(names) <= set(all_names) and len(all_names) <= _MAX_STYLES:
            names = all_names
        self._styles = {name: place for place, name in enumerate(names)}

    def panel(self, title: str, points: Sequence[Point]) -> Panel:
        points = [point for point in points if point.by_seed]
        if self._layout.kind == "convergence":
            lines = [self._convergence(point) for point in points]
            return Panel(title, "Round", "Objective / its first value", lines)
        if self._layout.kind in ("lines", "time"):
            return self._along_an_axis(title, points)
        x_label = "Items retrieved" if self._layout.kind == "topn" else "Recall"
        return Panel(title, x_label, "Precision", [self._curve(point) for point in points])

    def _name(self, point: Point) -> str:
        """Return the name of a point's line. The parameter on the x axis is no part of it."""
        on_x_axis = [matching(self._layout.along, point.row.swept) or ""]
        name = method_label(point.row, without=on_x_axis)
        if not self._layout.lines or point.row.kind == "chance":
            return name
        line_label = self._line_labels[point.at[self._layout.lines]]
        if self._has_several_methods or details(point.row, without=on_x_axis):
            return f"{name}, {line_label}"
        return line_label

    def _line(self, points: Sequence[Point], x: Sequence[float], y: Sequence[Summary]) -> Line:
        """`points` holds the point of each x."""
        row = points[0].row
        name = self._name(points[0])
        band = None
        if self._layout.bands and any(value.low is not None for value in y):
            lows = [value.mean if value.low is None else value.low for value in y]
            highs = [value.mean if value.high is None else value.high for value in y]
            if self._layout.kind != "time":  # An interval from a few seeds can reach past any possible score.
                lows = [max(low, 1 if points[0].is_a_rank else 0) for low in lows]
                if not points[0].is_a_rank:
                    highs = [min(high, 1) for high in highs]
            band = (lows, highs)
        latex = None
        if row.latex and name.startswith(row.name):
            latex = row.latex + name.removeprefix(row.name)
        return Line(
            name=name,
            style=self._styles.get(name),
            x=x,
            y=[value.mean for value in y],
            band=band,
            unfinished=[point.unfinished for point in points],
            latex=latex,
            ours=row.ours,
            collapsed=[point.collapsed for point in points],
        )

    def _curve(self, point: Point) -> Line:
        curve = mean_curve(point.values)
        return self._line([point] * len(curve.x), curve.x, curve.y)

    def _convergence(self, point: Point) -> Line:
        """Runs stop after different numbers of rounds, so this is the first seed's objective."""
        objective = point.values[0]
        unit = abs(objective[0]) or 1
        y = [summarise([value / unit]) for value in objective]
        return self._line([point] * len(y), range(1, len(y) + 1), y)

    def _along_an_axis(self, title: str, points: Sequence[Point]) -> Panel:
        axis = self._layout.along
        positions = [position(point, axis) for point in points]
        ticks = sorted({x for x in positions if x is not None})
        series: defaultdict[object, dict[float, Point]] = defaultdict(dict)
        for point, x in zip(points, positions, strict=True):
            line = (self._name(point), point.at.get(self._layout.lines or ""))
            # Chance does not depend on a swept parameter, so it runs across all its values.
            for place in ticks if x is None else [x]:
                series[line][place] = point

        is_timed = self._layout.kind == "time"
        lines = []
        for point_at in series.values():
            xs = sorted(point_at)
            line_points = [point_at[x] for x in xs]
            lines.append(self._line(line_points, xs, [summarise(point.values) for point in line_points]))
            band = lines[-1].band
            if is_timed and band and min(band[0]) <= 0:  # A logarithmic axis cannot show such an interval.
                lines[-1] = replace(lines[-1], band=None)

        users_labels = {}
        if axis in AXES:
            users_labels = {x: renamed(axis, point) for point, x in zip(points, positions, strict=True)}
        return Panel(
            title=title,
            x_label=_X_LABELS.get(axis, axis),
            y_label=label("metric", points) if points else "",
            lines=lines,
            ticks={tick: users_labels.get(tick) or f"{tick:.9g}" for tick in ticks},
            log_x=axis not in SHARE_AXES and _suits_logarithm(ticks),
            log_y=is_timed or any(point.is_a_rank for point in points),
        )


def _suits_logarithm(ticks: list[float]) -> bool:
    """Return whether sorted values lie far enough apart for a logarithmic axis. With a 0, it takes more."""
    positive = [tick for tick in ticks if tick > 0]
    if not positive or ticks[0] < 0:
        return False
    min_ratio = 4 if positive == ticks else 30
    return positive[-1] >= min_ratio * positive[0]
