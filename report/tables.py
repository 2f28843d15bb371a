"""Arranging results as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hashbench.experiment.config.layout import TableLayout
from hashbench.experiment.planning.entries import CHANCE
from hashbench.report.grid import Block, Cell, Table
from hashbench.report.results import Point, Results, distinct, split_up, varying
from hashbench.report.statistics import beats_all, summarise
from hashbench.report.words import caption, label, method_label

_WIDEST = 10
_LEGEND = {
    "*": "*: above every other method in its column (paired t-tests over seeds, Holm's correction, 5%).",
    "b": "A superscript such as 9b: only that many bits are informative.",
    "c": "c: codes collapsed to one value in some seed.",
    "n": "UNFINISHED: a superscript n= gives the seeds so far.",
}


def default_layout(results: Results) -> TableLayout:
    points = list(results.samples)
    inner = varying(points, ["bits", "pdr"])[:1]
    if not inner:
        few = len(distinct(points, ["metric", "query"])) <= _WIDEST // 2
        return TableLayout.model_validate(
            {"blocks": "dataset", "columns": ["metric"] * few + ["query"], "std": True}
        )
    if len(distinct(points, ["query", *inner])) <= _WIDEST:
        return TableLayout.model_validate({"blocks": "metric", "columns": ["query", *inner]})
    return TableLayout.model_validate({"blocks": "query", "columns": inner})


def tables(results: Results) -> Iterator[Table]:
    for layout in [default_layout(results)] if results.plan.tables is None else results.plan.tables:
        for name, points in split_up(
            layout.name, results.select(layout.only), layout.blocks + layout.columns
        ).items():
            yield _table(results, layout, name, points)


def _table(results: Results, layout: TableLayout, name: str, points: list[Point]) -> Table:
    axes = [*layout.blocks, *layout.columns]
    lookup = {(point.at(axes), point.row): point for point in points}
    rows, columns = distinct(points, ["method", "params"]), distinct(points, layout.columns)
    titled = varying(points, layout.blocks)
    blocks = []
    for block in distinct(points, layout.blocks):
        contests = [[lookup.get((block + column, row)) for row in rows] for column in columns]
        cells = [_column(results, contest, layout.std) for contest in contests]
        title = [
            label(results, axis, value)
            for axis, value in zip(layout.blocks, block, strict=True)
            if axis in titled
        ]
        lines = [
            (method_label(results, row), list(line))
            for row, line in zip(rows, zip(*cells, strict=True), strict=True)
        ]
        blocks.append(Block(", ".join(title), lines))

    *outer, inner = layout.columns
    corner = {"bits": "Bits", "pdr": "PDR"}.get(inner, "")
    headings = [
        (
            *(label(results, axis, value) for axis, value in zip(outer, column, strict=False)),
            f"{column[-1]:.9g}" if corner else label(results, inner, column[-1]),
        )
        for column in columns
    ]
    return Table(name, f"{caption(results, points)} {legend(blocks)}".strip(), headings, blocks, corner)


def _column(results: Results, points: Sequence[Point | None], std: bool) -> list[Cell]:
    """One cell a method. Nothing is called best while a method in the column lacks seeds."""
    cells = [cell(results, point, std) if point else Cell("") for point in points]
    rivals = {place: point for place, point in enumerate(points) if point and point.method != CHANCE}
    if len(rivals) < 2 or any(map(results.unfinished, rivals.values())):
        return cells
    samples = {
        place: [value for _, value in sorted(results.samples[point].values.items())]
        for place, point in rivals.items()
    }
    means = {place: summarise(sample).mean for place, sample in samples.items()}
    best = max(means, key=means.__getitem__)
    for place, mean in means.items():
        cells[place] = replace(cells[place], bold=f"{mean:.3f}" == f"{means[best]:.3f}")
    if beats_all(samples[best], [sample for place, sample in samples.items() if place != best]):
        cells[best] = replace(cells[best], mark=",".join(filter(None, ["*", cells[best].mark])))
    return cells


def cell(results: Results, point: Point, std: bool = False) -> Cell:
    sample = results.samples[point]
    if not sample.values:
        return Cell("-", mark="n=0")
    summary = summarise(sample.values.values())
    spread = f" ± {summary.std:.3f}" if std and summary.std is not None else ""
    marks = ["c"] if sample.collapsed else [f"{sample.informative}b"] if sample.informative else []
    marks += [f"n={summary.n}"] * results.unfinished(point)
    return Cell(f"{summary.mean:.3f}{spread}", mark=",".join(marks))


def legend(blocks: Sequence[Block]) -> str:
    cells = [cell for block in blocks for _, line in block.rows for cell in line]
    marks = "".join(cell.mark for cell in cells)
    notes = ["±: standard deviation."] * any("±" in cell.text for cell in cells)
    notes += ["Best in bold."] * any(cell.bold for cell in cells)
    return " ".join([*notes, *(note for mark, note in _LEGEND.items() if mark in marks)])
