"""The figures that a config asks for, or that suit its axes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from hashbench.core.anonymous import anonymous_text
from hashbench.core.errors import InputError
from hashbench.core.options import matching
from hashbench.experiment.axes import NUMERIC_AXES
from hashbench.experiment.config.layout import FigureLayout
from hashbench.experiment.config.parameters import value_text
from hashbench.experiment.protocol.tasks import HELDOUT
from hashbench.experiment.storage.store import Store
from hashbench.report.captions import caption, generated_caption
from hashbench.report.cells import ABOUT_CHANCE
from hashbench.report.document import Note, Picture, Protocol
from hashbench.report.figures.drawn import EarlierFigures, draw, drawn_from
from hashbench.report.figures.panels import Panels, position
from hashbench.report.figures.shapes import Line, Panel, Squares, needs_error_bars
from hashbench.report.notes import note
from hashbench.report.points import Point, distinct, grouped, split_up, varying
from hashbench.report.results import NOT_MEASURED, OBJECTIVE, Results
from hashbench.report.statistics import summarise
from hashbench.report.studies import study_of
from hashbench.report.words import QUOTED, details, joined, label

if TYPE_CHECKING:  # Matplotlib is slow to import, so only a figure that must be drawn imports it.
    from matplotlib.figure import Figure

T = TypeVar("T")


def default_layouts(results: Results) -> list[FigureLayout]:
    """There is a figure for each numeric axis that varies, for each swept number and for each curve."""
    plan = results.plan
    points = results.select(plan.metrics)
    swept = [name for row in plan.rows for name, value in row.swept.items() if type(value) in (int, float)]
    layouts = []
    down = varying(points, ["database", "dataset", "metric"])[:1]
    for x in dict.fromkeys([*varying(points, NUMERIC_AXES), *swept]):
        layouts.append({"name": f"figure {x}"[:100], "x": x, "panels": [*down, "query"]})
    down = varying(points, ["database", "dataset"])[:1]
    for kind in plan.curves:
        layouts.append({"name": f"figure {kind}", "kind": kind, "panels": [*down, "query"]})
    return [FigureLayout.model_validate(layout) for layout in layouts]


def pictures(results: Results, store: Store, earlier: EarlierFigures) -> tuple[list[Picture], list[str]]:
    """Return the report's figures, and a warning for each that could not be drawn."""
    asked = results.plan.figures
    found: list[Picture] = []
    warnings: list[str] = []
    for layout in default_layouts(results) if asked is None else asked:
        own_warnings: list[str] = []
        if layout.kind == "examples":
            made, own_warnings = _examples(results, store, layout, earlier)
        elif layout.kind == "heatmap":
            made = list(_heatmaps(results, layout, earlier))
        else:
            made = list(_line_pictures(results, layout, earlier))
        if asked and results.is_complete and not (made or own_warnings):
            own_warnings = [
                f"The figure '{layout.name}' is not drawn: no method has more than one point in it. Give the "
                "setting on its x axis several values."
            ]
        found += made
        warnings += own_warnings
    return found, warnings


def _line_pictures(results: Results, layout: FigureLayout, earlier: EarlierFigures) -> Iterator[Picture]:
    measures = {
        "lines": results.plan.metrics,
        "time": layout.only.get("metric") or ["fit_seconds"],
        "convergence": [OBJECTIVE],
    }
    chosen = results.select(measures.get(layout.kind, [layout.kind]), layout.only, layout.chance)
    if layout.along:
        chosen = [
            point
            for point in chosen
            if point.row.kind == "chance" or position(point, layout.along) is not None
        ]
    used_axes = [layout.along, layout.lines or "", *layout.panel_axes]
    for name, points in split_up(layout.name, chosen, used_axes):
        panels = _panel_grid(layout, points, Panels(results, layout, points).panel)
        lines = [line for row in panels for panel in row if panel for line in panel.lines]
        method_lines = [line for line in lines if line.style is not None]
        if any(len(line.x) > 1 for line in method_lines):
            figure = partial(_line_figure, panels)
            swept = matching(layout.along, [key for point in points for key in point.row.swept])
            parameters = [swept] if swept and layout.along not in NUMERIC_AXES else []
            remarks = _about_lines(lines, points)
            yield _picture(results, layout, earlier, name, points, figure, remarks, parameters)


def _about_lines(lines: Sequence[Line], points: Sequence[Point]) -> list[str]:
    remarks = []
    if any(line.band for line in lines if line.style is not None):
        shown_as = "Error bars" if needs_error_bars(lines) else "Shaded bands"
        remarks.append(f"{shown_as} show 95% confidence intervals of the mean over the runs.")
    if any(line.style is None for line in lines):
        remarks.append(ABOUT_CHANCE)
    if any(QUOTED in line.name for line in lines):
        remarks.append(f"Scores marked {QUOTED} are quoted from another paper.")
    reasons = {point.blank for point in points if point.row.is_run and not point.by_seed}
    remarks += [f"Points are left out where {reason}." for reason in sorted(reasons - {"", NOT_MEASURED})]
    return remarks


def _heatmaps(results: Results, layout: FigureLayout, earlier: EarlierFigures) -> Iterator[Picture]:
    """Yield one for each method that sweeps both parameters, at each value of any third."""
    by_method = defaultdict(list)
    for point in results.select(results.plan.metrics, layout.only, chance=False):
        parameters = _heatmap_parameters(layout, list(point.row.swept))
        if parameters:
            method = point.row.name + details(point.row, without=parameters)
            by_method[method, *parameters].append(point)
    for (method, x, y), own in by_method.items():
        stem = layout.name if len(by_method) == 1 else f"{layout.name} {method}"
        for name, points in split_up(stem, own, layout.panel_axes):
            if any(point.by_seed for point in points):
                panels = _panel_grid(layout, points, partial(_squares, x, y))
                figure = partial(_heatmap, panels, x, y)
                remarks = ["Darker cells are better."]
                yield _picture(results, layout, earlier, name, points, figure, remarks, parameters=[x, y])


def _heatmap_parameters(layout: FigureLayout, swept: list[str]) -> tuple[str, str] | None:
    """Return the swept parameters on x and y. One that the layout does not name is the first that is left."""
    x = matching(layout.x or "", swept)
    y = matching(layout.y or "", swept)
    if len(swept) < 2 or (layout.x and not x) or (layout.y and not y):
        return None
    others = [name for name in swept if name not in (x, y)]
    return x or others.pop(0), y or others.pop(0)


def _squares(x: str, y: str, title: str, points: Sequence[Point]) -> Squares:
    means = {}
    collapsed = []
    for point in points:
        place = (value_text(point.row.swept[x]), value_text(point.row.swept[y]))
        means[place] = summarise(point.values).mean if point.by_seed else None
        if point.collapsed:
            collapsed.append(place)
    return Squares(title, means, collapsed, are_ranks=points[0].is_a_rank)


def _line_figure(panels: list[list[Panel | None]], layout: FigureLayout) -> "Figure":
    from hashbench.report.figures.drawing import line_figure

    return line_figure(panels, layout)


def _heatmap(panels: list[list[Squares | None]], x: str, y: str, layout: FigureLayout) -> "Figure":
    from hashbench.report.figures.heatmap import heatmap

    return heatmap(panels, x, y, layout)


def _examples(
    results: Results, store: Store, layout: FigureLayout, earlier: EarlierFigures
) -> tuple[list[Picture], list[str]]:
    """These figures need the photographs. Without them, a figure that the folder already has is kept."""
    from hashbench.report.figures import examples

    chosen = [
        point
        for point in results.select(results.plan.metrics, layout.only, chance=False)
        if point.by_seed and _has_kept_codes(point) and point.data.facts.encoders
    ]
    first_metrics = {point.data.name: point.at["metric"] for point in reversed(chosen)}
    of_one_metric = [point for point in chosen if point.at["metric"] == first_metrics[point.data.name]]
    made = []
    warnings = []
    for name, points in split_up(layout.name, of_one_metric, ["metric"]):
        try:
            _, pdf, png = draw(partial(examples.examples, results, store, layout, points))
        except InputError as error:
            cause = anonymous_text(str(error))
            pdf, png = earlier.files(name)
            if not (pdf or png):
                warnings.append(f"The figure '{layout.name}' is not drawn: {cause}")
                continue
            warnings.append(f"The figure '{layout.name}' is kept as it was, and not drawn again: {cause}")
        remarks = [examples.note(points[0].task)]
        collapsed = [point.row.name for point in points if point.collapsed]
        if collapsed:
            remarks.append(f"The codes of {joined(collapsed)} collapsed to one value in at least one run.")
        shown = [replace(point, at={**point.at, "metric": "examples"}) for point in points]
        study = study_of(shown)
        text = caption(shown, layout.caption or generated_caption("figure", study, shown))
        made.append(Picture(name, study, text, Note("", Protocol(), remarks), True, pdf, png))
    return made, warnings


def _has_kept_codes(point: Point) -> bool:
    """The reference `unhashed` keeps the vectors of the queries, and not those of a whole database."""
    return point.row.kind == "fitted" or (point.row.kind == "unhashed" and point.at["database"] == HELDOUT)


def _panel_grid(
    layout: FigureLayout, points: Sequence[Point], make_panel: Callable[[str, Sequence[Point]], T]
) -> list[list[T | None]]:
    """Make each panel from its title and points. The last axis runs across, and the one before it down."""
    axes = layout.panel_axes
    groups = grouped(points, axes)
    title_axes = varying(points, axes)
    if layout.kind != "heatmap":  # In other figures, the y axis names the metric.
        title_axes = [axis for axis in title_axes if axis != "metric"]

    def panel(values: tuple[object, ...]) -> T | None:
        if values not in groups:
            return None
        title = ", ".join(label(axis, groups[values]) for axis in title_axes)
        return make_panel(title, groups[values])

    columns = distinct(points, axes[-1:])
    return [[panel(down + across) for across in columns] for down in distinct(points, axes[:-1])]


def _picture(
    results: Results,
    layout: FigureLayout,
    earlier: EarlierFigures,
    name: str,
    points: list[Point],
    figure: "partial[Figure]",
    remarks: list[str],
    parameters: Sequence[str],
) -> Picture:
    """`figure` draws it, given the layout. Its other arguments are plain values, which are its content.

    `parameters` are the swept parameters on the figure's axes.
    """
    stamps = []
    if any(point.data.facts.synthetic for point in points):
        stamps.append("SYNTHETIC STAND-INS: not a result")
    if any(point.unfinished for point in points):
        stamps.append("UNFINISHED: some points lack seeds")
    content = repr([figure.args, layout.model_dump(exclude={"caption"}), stamps])
    drawn = earlier.unchanged(name, content) or draw(partial(figure, layout), stamps)
    study = study_of(points, parameters)
    generated = generated_caption("figure", study, points)
    return Picture(
        name=name,
        study=study,
        caption=caption(points, layout.caption or generated),
        note=note(results, points, generated if layout.caption else "", [*remarks, *_about_scores(points)]),
        wide=drawn.is_wide,
        pdf=drawn.pdf,
        png=drawn.png,
        drawn_from=drawn_from(content, drawn),
    )


def _about_scores(points: Sequence[Point]) -> list[str]:
    """Say what a table would say with a mark or a row."""
    remarks = []
    if any(point.collapsed for point in points):
        remarks.append("A cross marks a point at which the codes collapsed to one value in at least one run.")
    for same in grouped(points, ["metric"]).values():
        if any(point.has_ceiling for point in same):
            ceilings = [summarise(point.perfect.values()).mean for point in same if point.perfect]
            low = f"{min(ceilings):.3f}"
            high = f"{max(ceilings):.3f}"
            best = low if low == high else f"{low} to {high}"
            remarks.append(f"The best possible {label('metric', same)} is {best}.")
    return remarks
