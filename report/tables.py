"""Arranging results as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from hashbench.experiment.axes import AXES
from hashbench.experiment.config.layout import TIMES, TableLayout
from hashbench.experiment.protocol.tasks import UNIFIED
from hashbench.experiment.storage.plans import PlannedRow
from hashbench.report.captions import caption_and_note, protocol
from hashbench.report.document import GAP, Block, Cell, Row, Table
from hashbench.report.results import Point, Results, distinct, grouped, split_up, varying
from hashbench.report.statistics import summarise
from hashbench.report.words import FROM_LABELS, QUOTED, STAR, details, label, number, renamed

PERFECT = "Perfect"
_WIDEST = 10
_CELL_MARKS = {
    "*": STAR,
    "b": "A mark such as 9b: only that many bits are informative.",
    "c": "c: codes collapsed to one value in some seed.",
    "n": "UNFINISHED: a mark n= gives the seeds so far.",
}
_ROW_MARKS = {
    QUOTED: f"{QUOTED}: quoted from another paper, whose protocol may differ.",
    FROM_LABELS: f"{FROM_LABELS}: its unified codes are learned from the database's own labels.",
}


def default_layouts(results: Results) -> list[TableLayout]:
    points = results.select(results.plan.wanted.metrics)
    inner = varying(points, ["bits", "pdr", "train", "missing", "query_pdr", "database_pdr"])[:1]
    layout: dict[str, object]
    if not inner:
        few = len(distinct(points, ["metric", "query"])) <= _WIDEST // 2
        layout = {"blocks": "dataset", "columns": ["metric", "query"] if few else ["query"], "std": True}
    elif len(distinct(points, ["query", *inner])) <= _WIDEST:
        layout = {"blocks": "metric", "columns": ["query", *inner]}
    else:
        layout = {"blocks": "query", "columns": inner}
    times = [{"name": "times", "kind": "time"}] if results.plan.wanted.timing else []
    return [TableLayout.model_validate(item) for item in (layout, *times)]


def tables(results: Results) -> Iterator[Table]:
    for layout in default_layouts(results) if results.plan.tables is None else results.plan.tables:
        measures = results.plan.wanted.metrics
        if layout.kind == "time":
            measures = list(TIMES if any(row.is_tuned for row in results.plan.rows) else TIMES[1:])
        chosen = results.select(measures, layout.only, layout.chance)
        for name, points in split_up(layout.name, chosen, [*layout.blocks, *layout.column_axes]):
            yield _table(results, layout, name, points)


def _table(results: Results, layout: TableLayout, name: str, points: list[Point]) -> Table:
    # Data sets of one size each share a column, though `train` differs between them.
    across = [axis for axis in layout.column_axes if axis != "train" or varying(points, [axis])] or ["metric"]
    columns = _nested(points, across)
    titled = varying(points, layout.blocks)
    blocks = []
    for inside in grouped(points, layout.blocks).values():
        at = {(point.row, point.on(across)): point for point in inside}
        title = [label(axis, inside) for axis in titled]
        for place, (group, rows) in enumerate(_groups(inside)):
            cells = [_column(results, [at.get((row, column)) for row in rows], layout) for column in columns]
            if layout.average:
                means = [_average([at.get((row, column)) for column in columns]) for row in rows]
                cells.append(_column(results, means, layout, tested=False))
            lines = [
                _row(row, list(line), inside)
                for row, line in zip(rows, zip(*cells, strict=True), strict=True)
            ]
            if rows[-1].kind == "chance":
                lines += _perfect_row([at.get((rows[-1], column)) for column in columns], layout)
            heading = ", ".join(filter(None, [*title, group])) if title else group.capitalize()
            blocks.append(Block(heading if group or place == 0 else "", lines, continues=place > 0))

    caption, note = caption_and_note(results, points, layout.caption)
    note = " ".join([note, *legend(blocks), *_remarks(results, points)])
    headings = _headings(points, across) + [("",) * (len(across) - 1) + ("Avg.",)] * layout.average
    return Table(name, caption, note, headings, blocks, AXES[across[-1]].heading, protocol(results, points))


def _average(row: Sequence[Point | None]) -> Point | None:
    """Seed by seed. A row with a gap has none, since it would be over other columns than its rivals'."""
    points = [point for point in row if point]
    if not points or any(point.unfinished or not point.values for point in points):
        return replace(points[0], values=[], blank="a gap") if points else None
    values = list(map(fmean, zip(*(point.values for point in points), strict=True)))
    return replace(
        points[0], values=values, collapsed=any(point.collapsed for point in points), informative=None
    )


def _headings(points: Sequence[Point], axes: Sequence[str]) -> list[tuple[str, ...]]:
    """For each column, its heading at each level. The corner names a numeric last level."""
    headings: list[tuple[str, ...]] = []
    for (value,), inside in grouped(points, axes[:1]).items():
        if len(axes) > 1:
            headings += [(label(axes[0], inside), *rest) for rest in _headings(inside, axes[1:])]
        else:
            headings.append(
                (
                    renamed(axes[0], inside[0]) or number(value)
                    if AXES[axes[0]].heading
                    else label(axes[0], inside),
                )
            )
    return headings


def _nested(points: Sequence[Point], axes: Sequence[str]) -> list[tuple[object, ...]]:
    """The columns, in the order of `_headings`."""
    if not axes:
        return [()]
    return [
        key + rest for key, inside in grouped(points, axes[:1]).items() for rest in _nested(inside, axes[1:])
    ]


def _groups(points: Sequence[Point]) -> list[tuple[str, list[PlannedRow]]]:
    """Methods that used labels stand apart from those that did not. Chance comes last."""
    # A quoted method is shown only where it has a score.
    rows = [
        row
        for (row,), own in grouped(points, ["row"]).items()
        if row.kind != "quoted" or any(p.values for p in own)
    ]
    supervised, chance = (
        [row for row in rows if row.supervised],
        [row for row in rows if row.kind == "chance"],
    )
    others = [row for row in rows if row not in (*supervised, *chance)]
    groups = (
        [("unsupervised", others), ("supervised", supervised), ("", chance)] if supervised else [("", rows)]
    )
    return [(name, members) for name, members in groups if members]


def _row(row: PlannedRow, cells: list[Cell], points: Sequence[Point]) -> Row:
    learned = any(
        point.at["database"] == UNIFIED and not point.data.summary.separate_train for point in points
    )
    mark = QUOTED if row.kind == "quoted" else FROM_LABELS if row.codes_from_labels and learned else ""
    return Row(row.name, cells, mark, row.latex, details(row), row.cite)


def _column(
    results: Results, points: Sequence[Point | None], layout: TableLayout, tested: bool = True
) -> list[Cell]:
    """One cell for each method of a group. Nothing is called best while one of them lacks seeds."""
    cells = [_column_cell(point, layout) for point in points]
    entered = {place: point for place, point in enumerate(points) if point and point.row.kind != "chance"}
    means = {place: summarise(point.values).mean for place, point in entered.items() if point.values}
    if layout.kind == "time" or len(means) < 2 or any(point.unfinished for point in entered.values()):
        return cells
    # Scores that print alike share their place.
    printed = {place: float(f"{mean:.{layout.decimals}f}") for place, mean in means.items()}
    ranking = sorted(set(printed.values()), reverse=True)
    for place, value in printed.items():
        rank = ranking.index(value)
        cells[place] = replace(cells[place], bold=rank == 0, underlined=layout.second and rank == 1)
    best = max(means, key=means.__getitem__)
    if tested and _beats_all_that_ran(results, entered[best]):
        cells[best] = replace(cells[best], mark=",".join(filter(None, ["*", cells[best].mark])))
    return cells


def _beats_all_that_ran(results: Results, point: Point) -> bool:
    tests = [test for _, test in results.comparisons(point)]
    return bool(tests) and all(test.is_a_clear_lead for test in tests)


def _perfect_row(points: Sequence[Point | None], layout: TableLayout) -> list[Row]:
    """The best possible scores beside these points of Chance, as a row, if any of them is below 1."""
    if not any(point and point.has_ceiling for point in points):
        return []
    best = [point and replace(point, values=point.perfect, blank="not stored") for point in points]
    cells = [_column_cell(point, layout) for point in best]
    if layout.average:
        cells.append(_column_cell(_average(best), layout))
    return [Row(PERFECT, cells, is_ceiling=True)]


def _column_cell(point: Point | None, layout: TableLayout) -> Cell:
    return cell(point, layout.decimals, layout.std) if point else Cell("")


def cell(point: Point, digits: int = 3, std: bool = False) -> Cell:
    if not point.values:
        return Cell(GAP, mark="" if point.blank else "n=0")
    summary, marks = summarise(point.values), []
    text = f"{summary.mean:.{digits}f}"
    if point.at["metric"] in TIMES and float(text) == 0:
        text = f"<{10.0**-digits:.{digits}f}"
    if std and summary.std is not None:
        text += f" ± {summary.std:.{digits}f}"
    if point.collapsed or point.informative:
        marks.append("c" if point.collapsed else f"{point.informative}b")
    if point.unfinished:
        marks.append(f"n={summary.n}")
    return Cell(text, mark=",".join(marks))


def legend(blocks: Sequence[Block]) -> list[str]:
    rows = [row for block in blocks for row in block.rows]
    cells = [cell for row in rows for cell in row.cells]
    notes = []
    if any(row.is_ceiling for row in rows):
        notes.append(f"{PERFECT} is the score of the best possible ranking.")
    if any("±" in cell.text for cell in cells):
        notes.append("±: standard deviation.")
    notes += [note for mark, note in _CELL_MARKS.items() if any(mark in cell.mark for cell in cells)]
    return notes + [note for mark, note in _ROW_MARKS.items() if any(mark == row.mark for row in rows)]


def _remarks(results: Results, points: Sequence[Point]) -> Iterator[str]:
    """Why cells are blank, and what else a reader of these points needs."""
    shown = [point for _, rows in _groups(points) for point in points if point.row in rows]
    if reasons := sorted({point.blank for point in shown if point.blank and not point.values}):
        yield f"{GAP}: {'; '.join(reasons)}."
    if apart := dict.fromkeys(
        p.row.name for p in points if p.row in results.separate and p.at["database"] == UNIFIED
    ):
        yield f"With one code for each modality ({', '.join(apart)}), a query searches the others' codes."
    if most := max((fmean(point.empty_balls) for point in points if point.empty_balls), default=0):
        yield f"A query with no item inside the radius scores 0: up to {most:.0%} of them (see summary.csv)."
