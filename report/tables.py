"""Arranging points as the tables that a config asks for, or that suit its axes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from hashbench.experiment.axes import AXES, FIT_AXES, TASK_SHARE_AXES
from hashbench.experiment.config.layout import TIMES, TableLayout
from hashbench.experiment.protocol.tasks import UNIFIED
from hashbench.experiment.storage.plans import PlannedRow
from hashbench.report.captions import caption, generated_caption
from hashbench.report.cells import PERFECT, average, cell, column, legend
from hashbench.report.document import GAP, Block, Cell, Row, Table
from hashbench.report.findings import leaders, score_range
from hashbench.report.notes import note
from hashbench.report.points import Point, distinct, grouped, rows_of, split_up, varying
from hashbench.report.results import Results
from hashbench.report.studies import study_of
from hashbench.report.words import FROM_LABELS, QUOTED, details, joined, label, number, renamed

_MAX_DEFAULT_COLUMNS = 10
_PREFERRED_COLUMN_AXES = list(dict.fromkeys(["bits", "pdr", "train", *FIT_AXES, *TASK_SHARE_AXES]))
"""The first of these axes that varies gives the default table its columns."""


def default_layouts(results: Results) -> list[TableLayout]:
    points = results.select(results.plan.metrics)
    inner = varying(points, _PREFERRED_COLUMN_AXES)[:1]
    layout: dict[str, object]
    if not inner:
        # A cell with a standard deviation is twice as wide.
        metrics_fit = len(distinct(points, ["metric", "query"])) <= _MAX_DEFAULT_COLUMNS // 2
        columns = ["metric", "query"] if metrics_fit else ["query"]
        layout = {"blocks": "dataset", "columns": columns, "std": True}
        if all(point.data.relevance == "pairs" for point in points) and not results.plan.names_metrics:
            # This is the usual table of the image-text matching papers.
            layout = {"blocks": "dataset", "columns": ["query", "metric"]}
    elif len(distinct(points, ["query", *inner])) <= _MAX_DEFAULT_COLUMNS:
        layout = {"blocks": "metric", "columns": ["query", *inner]}
    else:
        layout = {"blocks": "query", "columns": inner}
    layouts = [TableLayout.model_validate(layout)]
    if results.plan.timing:
        layouts.append(TableLayout.model_validate({"name": "times", "kind": "time"}))
    return layouts


def tables(results: Results) -> Iterator[Table]:
    plan = results.plan
    layouts = default_layouts(results) if plan.tables is None else plan.tables
    any_is_tuned = any(row.is_tuned for row in plan.rows)
    times = [name for name in TIMES if any_is_tuned or name != "tune_seconds"]
    for layout in layouts:
        measures = times if layout.kind == "time" else plan.metrics
        chosen = results.select(measures, layout.only, layout.chance)
        for name, points in split_up(layout.name, chosen, [*layout.blocks, *layout.column_axes]):
            yield _table(results, layout, name, points)


def _table(results: Results, layout: TableLayout, name: str, points: list[Point]) -> Table:
    # Data sets of one size each share a column, though `train` differs between them.
    across = [axis for axis in layout.column_axes if axis != "train" or varying(points, [axis])]
    if not across:
        across = ["metric"]
    columns = _columns(points, across)
    title_axes = varying(points, layout.blocks)
    blocks = []
    for inside in grouped(points, layout.blocks).values():
        titles = [label(axis, inside) for axis in title_axes]
        point_at = {(point.row, point.on(across)): point for point in inside}
        for place, (group, rows) in enumerate(_groups(inside)):
            grid = [[point_at.get((row, values)) for values in columns] for row in rows]
            heading = _block_heading(titles, group) if group or place == 0 else ""
            table_rows = _rows(results, layout, rows, grid, inside)
            blocks.append(Block(heading, table_rows, continues=place > 0, group=group))

    headings = list(columns.values())
    if layout.average:
        upper_levels = [""] * (len(across) - 1)
        headings.append((*upper_levels, "Avg."))
    study = study_of(points)
    generated = generated_caption("table", study, points)
    remarks = [*legend(blocks), *_remarks(results, layout, points)]
    has_stars = any("*" in cell.mark for block in blocks for row in block.rows for cell in row.cells)
    return Table(
        name=name,
        study=study,
        caption=caption(points, layout.caption or generated),
        note=note(results, points, generated if layout.caption else "", remarks, has_stars),
        columns=headings,
        blocks=blocks,
        corner=AXES[across[-1]].heading,
        leaders=leaders(blocks, len(columns)),
        score_range=score_range(points) if layout.kind == "scores" else "",
    )


def _columns(points: Sequence[Point], axes: Sequence[str]) -> dict[tuple[Any, ...], tuple[str, ...]]:
    """Return each column's heading at each level, by the column's values on the axes."""
    axis, *inner_axes = axes
    columns: dict[tuple[Any, ...], tuple[str, ...]] = {}
    for (value,), inside in grouped(points, [axis]).items():
        if inner_axes:
            for inner_values, inner_headings in _columns(inside, inner_axes).items():
                columns[value, *inner_values] = (label(axis, inside), *inner_headings)
        elif AXES[axis].heading:  # The table's corner names the axis, so the number is enough.
            columns[value,] = (renamed(axis, inside[0]) or number(value),)
        else:
            columns[value,] = (label(axis, inside),)
    return columns


def _block_heading(titles: list[str], group: str) -> str:
    if not titles:
        return group.capitalize()
    return ", ".join(words for words in [*titles, group] if words)


def _groups(points: Sequence[Point]) -> list[tuple[str, list[PlannedRow]]]:
    """Methods that used labels stand apart from those that did not. The references come last."""
    rows = _shown_rows(points)
    groups = [("", rows)]
    if any(row.kind == "unhashed" for row in rows):
        groups = [
            ("", [row for row in rows if not row.is_reference]),
            ("", [row for row in rows if row.is_reference]),
        ]
    if any(row.supervised for row in rows):
        groups = [
            ("unsupervised", [row for row in rows if not row.supervised and not row.is_reference]),
            ("supervised", [row for row in rows if row.supervised]),
            ("", [row for row in rows if row.is_reference]),
        ]
    return [(name, members) for name, members in groups if members]


def _shown_rows(points: Sequence[Point]) -> list[PlannedRow]:
    """A quoted method is shown only where it has a score."""
    return rows_of(point for point in points if point.row.kind != "quoted" or point.by_seed)


def _rows(
    results: Results,
    layout: TableLayout,
    rows: list[PlannedRow],
    grid: list[list[Point | None]],
    block_points: Sequence[Point],
) -> list[Row]:
    """Return the table's rows for one group of methods. `grid` has their points, as rows x columns."""
    columns = [column(results, points, layout) for points in zip(*grid, strict=True)]
    if layout.average:
        filled_columns = max(Counter(point.row for point in block_points).values())
        averages = [average(points, filled_columns) for points in grid]
        columns.append(column(results, averages, layout, with_star=False))
    has_learned_codes = any(
        point.at["database"] == UNIFIED and not point.data.separate_train for point in block_points
    )
    table_rows = []
    for place, row in enumerate(rows):
        cells = [own_column[place] for own_column in columns]
        table_rows.append(_row(row, cells, has_learned_codes))
    if rows[-1].kind == "chance" and any(point and point.has_ceiling for point in grid[-1]):
        table_rows.append(_perfect_row(grid[-1], layout))
    return table_rows


def _row(row: PlannedRow, cells: list[Cell], has_learned_codes: bool) -> Row:
    mark = ""
    if row.kind == "quoted":
        mark = QUOTED
    elif row.codes_from_labels and has_learned_codes:
        mark = FROM_LABELS
    return Row(row.name, cells, mark, row.latex, details(row), row.cite)


def _perfect_row(chance_points: Sequence[Point | None], layout: TableLayout) -> Row:
    """Return the best possible scores, which the points of chance carry too."""
    points = [point and replace(point, by_seed=point.perfect, blank="not stored") for point in chance_points]
    if layout.average:
        points.append(average(points))
    return Row(PERFECT, [cell(point, layout.digits, layout.std) for point in points], is_ceiling=True)


def _remarks(results: Results, layout: TableLayout, points: Sequence[Point]) -> Iterator[str]:
    """Say why cells are blank, and what else a reader of these points needs."""
    shown = set(_shown_rows(points))
    reasons = {point.blank for point in points if point.row in shown and point.blank and not point.by_seed}
    if reasons:
        yield f"A dash ({GAP}) stands where {', or where '.join(sorted(reasons))}."

    for row in rows_of(points):
        if row.kind == "unhashed":
            yield f"{row.name} makes no binary codes, so it is only a reference and is not ranked."

    collapsed = list(dict.fromkeys(point.row.name for point in points if point.collapsed))
    if collapsed and not layout.marks:
        yield f"The codes of {joined(collapsed)} collapsed to one value in some runs."

    places = distinct(points, list(AXES))
    limited = [
        row.name for row in shown if row.only and sum(point.row is row for point in points) < len(places)
    ]
    if limited:
        yield f"The settings with empty cells were not run for {joined(sorted(set(limited)))}."

    separate_rows = {run.row for run, fit, _ in results.finished if fit.separate}
    unified_rows = rows_of(point for point in points if point.at["database"] == UNIFIED)
    names = list(dict.fromkeys(row.name for row in unified_rows if row.id in separate_rows))
    if names:
        yield (
            f"{joined(names)} {'learns' if len(names) == 1 else 'learn'} one code for each modality, so a "
            "query searches the learned codes of the other modality."
        )

    empty = max((fmean(point.empty_balls) for point in points if point.empty_balls), default=0)
    if empty:
        yield f"Up to {empty:.0%} of the queries have no item inside the radius, and score 0."
