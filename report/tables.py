"""Arranging results as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from hashbench.experiment.config.layout import TIMES, TableLayout
from hashbench.report.captions import caption_and_note
from hashbench.report.document import GAP, Block, Cell, Row, Table
from hashbench.report.results import CHANCE_ROW, Point, Results, distinct, grouped, split_up, varying
from hashbench.report.statistics import beats_all, summarise
from hashbench.report.words import FROM_LABELS, QUOTED, details, label

_WIDEST = 10
_CORNERS = {"bits": "Bits", "pdr": "PDR", "train": "Training rows"}
_CELL_MARKS = {
    "*": "*: above every method of its group in the experiment (paired t-tests, Holm's correction, 5%).",
    "b": "A mark such as 9b: only that many bits are informative.",
    "c": "c: codes collapsed to one value in some seed.",
    "n": "UNFINISHED: a mark n= gives the seeds so far.",
}
_ROW_MARKS = {
    QUOTED: f"{QUOTED}: quoted from another paper, whose protocol may differ.",
    FROM_LABELS: f"{FROM_LABELS}: its unified codes are learned from the database's own labels.",
}
RowKey = tuple[str, str]


def default_layouts(results: Results) -> list[TableLayout]:
    points = results.select(results.plan.metrics)
    inner = varying(points, ["bits", "pdr", "train", "missing"])[:1]
    layout: dict[str, object]
    if not inner:
        few = len(distinct(points, ["metric", "query"])) <= _WIDEST // 2
        layout = {"blocks": "dataset", "columns": ["metric", "query"] if few else ["query"], "std": True}
    elif len(distinct(points, ["query", *inner])) <= _WIDEST:
        layout = {"blocks": "metric", "columns": ["query", *inner]}
    else:
        layout = {"blocks": "query", "columns": inner}
    times = [{"name": "times", "kind": "time"}] if results.plan.timing else []
    return [TableLayout.model_validate(item) for item in (layout, *times)]


def tables(results: Results) -> Iterator[Table]:
    for layout in default_layouts(results) if results.plan.tables is None else results.plan.tables:
        measures = results.plan.metrics
        if layout.kind == "time":
            measures = list(TIMES if any(method.grid for method in results.plan.methods) else TIMES[1:])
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
        at = {(point.row, point.at(across)): point for point in inside}
        title = [label(results, axis, inside) for axis in titled]
        for place, (group, rows) in enumerate(_groups(results, inside)):
            cells = [_column(results, [at.get((row, column)) for row in rows], layout) for column in columns]
            lines = [
                _row(results, row, list(line), inside)
                for row, line in zip(rows, zip(*cells, strict=True), strict=True)
            ]
            heading = ", ".join(filter(None, [*title, group])) if title else group.capitalize()
            blocks.append(Block(heading if group or place == 0 else "", lines, continues=place > 0))

    caption, note = caption_and_note(results, points, layout.caption)
    note = " ".join([note, *legend(blocks), *_blank_notes(results, points), *_empty_balls(results, points)])
    return Table(
        name, caption, note, _headings(results, points, across), blocks, _CORNERS.get(across[-1], "")
    )


def _headings(results: Results, points: Sequence[Point], axes: Sequence[str]) -> list[tuple[str, ...]]:
    """For each column, its heading at each level. The corner names a numeric last level."""
    headings: list[tuple[str, ...]] = []
    for (value,), inside in grouped(points, axes[:1]).items():
        if len(axes) > 1:
            headings += [
                (label(results, axes[0], inside), *rest) for rest in _headings(results, inside, axes[1:])
            ]
        else:
            headings.append((f"{value:,.9g}" if axes[0] in _CORNERS else label(results, axes[0], inside),))
    return headings


def _nested(points: Sequence[Point], axes: Sequence[str]) -> list[tuple[object, ...]]:
    """The columns, in the order of `_headings`."""
    if not axes:
        return [()]
    return [
        key + rest for key, inside in grouped(points, axes[:1]).items() for rest in _nested(inside, axes[1:])
    ]


def _groups(results: Results, points: Sequence[Point]) -> list[tuple[str, list[RowKey]]]:
    """Methods that used labels stand apart from those that did not. Chance comes last."""
    rows = [row for row in distinct(points, ["method", "params"]) if row != CHANCE_ROW]
    # A quoted method is shown only where it has a score.
    rows = [
        row
        for row in rows
        if row not in results.quoted or any(results.values(p) for p in points if p.row == row)
    ]
    chance = [CHANCE_ROW] if any(point.row == CHANCE_ROW for point in points) else []
    supervised = [row for row in rows if results.is_supervised(row)]
    if not supervised:
        return [("", rows + chance)] if rows + chance else []
    others = [row for row in rows if row not in supervised]
    groups = ("unsupervised", others), ("supervised", supervised), ("", chance)
    return [(name, members) for name, members in groups if members]


def _row(results: Results, row: RowKey, cells: list[Cell], points: Sequence[Point]) -> Row:
    if quoted := results.quoted.get(row):
        return Row(row[0], cells, QUOTED, quoted.latex, cite=quoted.cite)
    method = results.methods.get(row)
    flagged = (
        method and method.codes_from_labels and any(_has_learned_codes(results, point) for point in points)
    )
    return Row(row[0], cells, FROM_LABELS if flagged else "", method.latex if method else None, details(row))


def _has_learned_codes(results: Results, point: Point) -> bool:
    return point.database == "unified" and not results.datasets[point.dataset].summary.separate_train


def _column(results: Results, points: Sequence[Point | None], layout: TableLayout) -> list[Cell]:
    """One cell for each method of a group. Nothing is called best while one of them lacks seeds."""
    digits = (3 if layout.kind == "scores" else 2) if layout.digits is None else layout.digits
    cells = [cell(results, point, digits, layout.std) if point else Cell("") for point in points]
    entered = {place: point for place, point in enumerate(points) if point and point.row != CHANCE_ROW}
    means = {place: summarise(values).mean for place, p in entered.items() if (values := results.values(p))}
    if layout.kind == "time" or len(means) < 2 or any(map(results.unfinished, entered.values())):
        return cells

    # Scores that print alike share their place.
    printed = {place: float(f"{mean:.{digits}f}") for place, mean in means.items()}
    ranking = sorted(set(printed.values()), reverse=True)
    for place, value in printed.items():
        rank = ranking.index(value)
        cells[place] = replace(cells[place], bold=rank == 0, underlined=layout.second and rank == 1)
    best = max(means, key=means.__getitem__)
    if _beats_all_that_ran(results, entered[best]):
        cells[best] = replace(cells[best], mark=",".join(filter(None, ["*", cells[best].mark])))
    return cells


def _beats_all_that_ran(results: Results, point: Point) -> bool:
    """Among the methods of its group, those that this table leaves out too."""
    if point.row not in results.methods:
        return False
    rivals = [
        point._replace(method=row[0], params=row[1])
        for row in results.methods
        if row != point.row and results.is_supervised(row) == results.is_supervised(point.row)
    ]
    if any(map(results.unfinished, rivals)):
        return False
    return beats_all(results.values(point), list(filter(None, map(results.values, rivals))))


def cell(results: Results, point: Point, digits: int = 3, std: bool = False) -> Cell:
    sample, values = results.samples[point], results.values(point)
    if not values:
        return Cell(GAP, mark="n=0" if results.unfinished(point) and not sample.finished else "")
    summary, marks = summarise(values), []
    text = f"{summary.mean:.{digits}f}"
    if point.metric in TIMES and float(text) == 0:
        text = f"<{10.0**-digits:.{digits}f}"
    if std and summary.std is not None:
        text += f" ± {summary.std:.{digits}f}"
    if sample.collapsed or sample.informative:
        marks.append("c" if sample.collapsed else f"{sample.informative}b")
    if results.unfinished(point):
        marks.append(f"n={summary.n}")
    return Cell(text, mark=",".join(marks))


def legend(blocks: Sequence[Block]) -> list[str]:
    rows = [row for block in blocks for row in block.rows]
    cells = [cell for row in rows for cell in row.cells]
    notes = []
    if any("±" in cell.text for cell in cells):
        notes.append("±: standard deviation.")
    if any(cell.bold for cell in cells):
        notes.append("Best in bold.")
    if any(cell.underlined for cell in cells):
        notes.append("Second best underlined.")
    notes += [note for mark, note in _CELL_MARKS.items() if any(mark in cell.mark for cell in cells)]
    return notes + [note for mark, note in _ROW_MARKS.items() if any(mark == row.mark for row in rows)]


def _blank_notes(results: Results, points: Sequence[Point]) -> list[str]:
    """Why cells are blank, and what a database means for methods with one code for each modality."""
    reasons = set()
    for point in points:
        if results.values(point) or results.unfinished(point):
            continue
        if point.row in results.quoted:
            if any(point.row == other.row and results.values(other) for other in points):
                reasons.add("not quoted")
        elif point.metric in TIMES:
            reasons.add("not measured")
        elif point.row == CHANCE_ROW:
            if point.metric.startswith("recall@r"):
                reasons.add("recall within a radius has no chance level")
        elif point.database == "unified" and "+" in point.query and point.row in results.separate:
            reasons.add("a joint query has no separate codes to search")
        else:
            reasons.add("codesets have no Hamming radius")
    notes = [f"{GAP}: {'; '.join(sorted(reasons))}."] if reasons else []
    if apart := dict.fromkeys(
        p.method for p in points if p.row in results.separate and p.database == "unified"
    ):
        notes.append(
            f"With one code for each modality ({', '.join(apart)}), a query searches the others' codes."
        )
    return notes


def _empty_balls(results: Results, points: Sequence[Point]) -> list[str]:
    shares = [fmean(balls) for point in points if (balls := results.samples[point].empty_balls)]
    if not any(shares):
        return []
    return [
        f"A query with no item inside the radius scores 0: up to {max(shares):.0%} of them (see summary.csv)."
    ]
