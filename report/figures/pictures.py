"""The figures that a config asks for, or that suit its axes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hashbench.core.anonymous import anonymous_text
from hashbench.core.errors import InputError
from hashbench.core.files import slug
from hashbench.core.options import matching
from hashbench.experiment.axes import NUMERIC_AXES
from hashbench.experiment.config.layout import FigureLayout
from hashbench.experiment.planning.entries import word
from hashbench.experiment.storage.store import Store
from hashbench.report.captions import caption_and_note, protocol
from hashbench.report.document import Picture
from hashbench.report.figures.drawn import drawn, drawn_once
from hashbench.report.figures.panels import Panels, position
from hashbench.report.figures.shapes import Panel, Squares
from hashbench.report.results import (
    OBJECTIVE,
    Point,
    Results,
    distinct,
    grouped,
    split_up,
    varying,
)
from hashbench.report.statistics import summarise
from hashbench.report.words import QUOTED, details, joined, label

if TYPE_CHECKING:  # Matplotlib is slow to import, so only a figure that must be drawn imports it.
    from matplotlib.figure import Figure

Titled = tuple[str, Sequence[Point]]


def default_layouts(results: Results) -> list[FigureLayout]:
    points = results.select(results.plan.wanted.metrics)
    swept = [key for m in results.plan.rows for key, value in m.swept.items() if type(value) in (int, float)]
    rows = varying(points, ["database", "dataset", "metric"])[:1]
    along = dict.fromkeys([*varying(points, NUMERIC_AXES), *swept])
    layouts = [{"name": f"figure {x}"[:100], "x": x, "panels": [*rows, "query"]} for x in along]
    rows = varying(points, ["database", "dataset"])[:1]
    layouts += [
        {"name": f"figure {kind}", "kind": kind, "panels": [*rows, "query"]}
        for kind in results.plan.wanted.curves
    ]
    return list(map(FigureLayout.model_validate, layouts))


def pictures(results: Results, store: Store, folder: Path) -> tuple[list[Picture], list[str]]:
    """The figures of the report in this folder, and a warning for each that could not be drawn."""
    found: list[Picture] = []
    warnings: list[str] = []
    asked = results.plan.figures
    for layout in default_layouts(results) if asked is None else asked:
        warnings_before = len(warnings)
        if layout.kind == "examples":
            made = list(_examples(results, store, layout, folder, warnings))
        elif layout.kind == "heatmap":
            made = list(_heatmaps(results, store, layout))
        else:
            made = list(_line_pictures(results, store, layout))
        if not made and asked and results.survey.complete and len(warnings) == warnings_before:
            warnings.append(
                f"The figure '{layout.name}' is not drawn: no method has more than one point in it."
            )
        found += made
    return found, warnings


def _line_pictures(results: Results, store: Store, layout: FigureLayout) -> Iterator[Picture]:
    measures = {
        "lines": results.plan.wanted.metrics,
        "time": layout.only.get("metric") or ["fit_seconds"],
        "convergence": [OBJECTIVE],
    }
    chosen = results.select(measures.get(layout.kind, [layout.kind]), layout.only, layout.chance)
    if layout.along:
        chosen = [p for p in chosen if p.row.kind == "chance" or position(p, layout.along) is not None]
    for name, points in split_up(layout.name, chosen, [layout.along, layout.lines or "", *layout.panel_axes]):
        builder = Panels(results, layout, points)
        panels = [[item and builder.panel(*item) for item in row] for row in _grid(layout, points)]
        lines = [line for row in panels for panel in row if panel for line in panel.lines]
        if any(len(line.x) > 1 for line in lines if line.style is not None):
            remarks = (
                ["Bands are 95% intervals of the mean over the seeds."]
                if any(line.band for line in lines)
                else []
            )
            if any(QUOTED in line.name for line in lines):
                remarks.append(f"{QUOTED}: quoted from another paper.")
            for reason in {p.blank for p in points if p.row.is_run and not p.values} - {"", "not measured"}:
                remarks.append(f"Left out where {reason}.")
            yield _picture(results, store, layout, name, points, partial(_line_figure, panels), remarks)


def _heatmaps(results: Results, store: Store, layout: FigureLayout) -> Iterator[Picture]:
    """One for each method that sweeps both parameters, at each value of any third."""
    by_method = defaultdict(list)
    for point in results.select(results.plan.wanted.metrics, layout.only, chance=False):
        swept = list(point.row.swept)
        named = [matching(name, swept) for name in (layout.x, layout.y) if name]
        if len(swept) >= 2 and all(named):
            others = [name for name in swept if name not in named]
            x = named[0] if layout.x else others.pop(0)
            y = named[-1] if layout.y else others.pop(0)
            assert x and y
            by_method[point.row.name + details(point.row, [x, y]), x, y].append(point)
    for (method, x, y), own in by_method.items():
        stem = layout.name if len(by_method) == 1 else f"{layout.name} {method}"
        for name, points in split_up(stem, own, layout.panel_axes):
            if any(point.values for point in points):
                panels = [[item and _squares(*item, x, y) for item in row] for row in _grid(layout, points)]
                figure = partial(_heatmap, panels, x, y)
                yield _picture(results, store, layout, name, points, figure, [], subject=f"{method}: ")


def _squares(title: str, points: Sequence[Point], x: str, y: str) -> Squares:
    places = [(word(point.row.swept[x]), word(point.row.swept[y])) for point in points]
    means = [summarise(point.values).mean if point.values else None for point in points]
    collapsed = [place for place, point in zip(places, points, strict=True) if point.collapsed]
    return Squares(title, dict(zip(places, means, strict=True)), collapsed)


def _line_figure(panels: list[list[Panel | None]], layout: FigureLayout) -> "Figure":
    from hashbench.report.figures.drawing import line_figure

    return line_figure(panels, layout)


def _heatmap(panels: list[list[Squares | None]], x: str, y: str, layout: FigureLayout) -> "Figure":
    from hashbench.report.figures.heatmap import heatmap

    return heatmap(panels, x, y, layout)


def _examples(
    results: Results, store: Store, layout: FigureLayout, folder: Path, warnings: list[str]
) -> Iterator[Picture]:
    """These need the photographs. Without them, a figure that the folder already has is kept."""
    from hashbench.report.figures import examples

    chosen = results.select(results.plan.wanted.metrics, layout.only, chance=False)
    chosen = [p for p in chosen if p.values and p.row.kind == "fitted" and p.data.summary.facts.encoders]
    chosen = [point for point in chosen if point.at["metric"] == chosen[0].at["metric"]]
    for name, points in split_up(layout.name, chosen, []):
        try:
            _, pdf, png = drawn(partial(examples.examples, results, store, layout, points), [])
        except InputError as error:
            cause = anonymous_text(str(error))
            paths = [folder / f"{slug(name)}.{suffix}" for suffix in ("pdf", "png")]
            if not any(path.is_file() for path in paths):
                warnings.append(f"The figure '{layout.name}' is not drawn: {cause}")
                continue
            warnings.append(f"The figure '{layout.name}' is kept as it was, and not drawn again: {cause}")
            pdf, png = (path.read_bytes() if path.is_file() else b"" for path in paths)
        shown = [replace(point, at={**point.at, "metric": "examples"}) for point in points]
        caption, _ = caption_and_note(results, shown, layout.caption)
        note = examples.NOTE
        if collapsed := [point.row.name for point in points if point.collapsed]:
            note += f" The codes of {joined(collapsed)} collapsed to one value in some seed."
        yield Picture(name, caption, note, True, pdf, png)


def _grid(layout: FigureLayout, points: Sequence[Point]) -> list[list[Titled | None]]:
    """Each panel's title and points. The last axis runs across, and the one before it down."""
    axes = layout.panel_axes
    inside, titled = grouped(points, axes), varying(points, axes)
    if layout.kind != "heatmap":  # There, the y axis names the metric.
        titled = [axis for axis in titled if axis != "metric"]

    def panel(key: tuple[object, ...]) -> Titled | None:
        if key not in inside:
            return None
        return ", ".join(label(axis, inside[key]) for axis in titled), inside[key]

    return [
        [panel(down + across) for across in distinct(points, axes[-1:])]
        for down in distinct(points, axes[:-1])
    ]


def _picture(
    results: Results,
    store: Store,
    layout: FigureLayout,
    name: str,
    points: list[Point],
    figure: "partial[Figure]",
    remarks: list[str],
    subject: str = "",
) -> Picture:
    stamps = []
    if any(point.data.summary.facts.synthetic for point in points):
        stamps.append("SYNTHETIC STAND-INS: not a result")
    if any(point.unfinished for point in points):
        stamps.append("UNFINISHED: some points lack seeds")
    caption, note = caption_and_note(results, points, layout.caption)
    caption, note = (caption, subject + note) if layout.caption else (subject + caption, note)
    remarks = [*remarks, *_about_scores(points)]
    shown = figure.args, layout.model_dump(exclude={"caption"})
    files = drawn_once(store.folder / name, shown, partial(figure, layout), stamps)
    return Picture(name, caption, " ".join([note, *remarks]), *files, protocol(results, points))


def _about_scores(points: Sequence[Point]) -> list[str]:
    """What a table would say with a mark or a row."""
    remarks = []
    if any(point.collapsed for point in points):
        remarks.append(
            "A cross marks where codes collapsed to one value in some seed, so the score says nothing."
        )
    for same in grouped(points, ["metric"]).values():
        if any(point.has_ceiling for point in same):
            ceilings = [summarise(point.perfect).mean for point in same if point.perfect]
            low, high = f"{min(ceilings):.3f}", f"{max(ceilings):.3f}"
            best = low if low == high else f"{low} to {high}"
            remarks.append(f"The best possible {label('metric', same)} is {best}.")
    return remarks
