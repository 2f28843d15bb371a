"""Our results beside Tables 1 and 2 of Wang, Si and Shen, "Learning to Hash on Partial Multi-Modal Data"."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hashbench.experiment.axes import AXES, plain
from hashbench.report.captions import caption, generated_caption
from hashbench.report.cells import cell, legend
from hashbench.report.csv_files import csv_text, place_columns
from hashbench.report.document import Block, Cell, Row, Study, Table
from hashbench.report.notes import note
from hashbench.report.points import Point, grouped
from hashbench.report.quoted import read_quotations
from hashbench.report.results import Results
from hashbench.report.statistics import summarise
from hashbench.report.words import label

PUBLISHED = Path(__file__).with_name("pm2h-published.csv")
_PUBLISHED_AXES = ("bits", "pdr", "database", "query", "metric")
_CSV_HEADER = (
    "dataset method bits query published ours ci_low ci_high n difference chance published_below_chance"
)
_HEADINGS = ("Paper", "Ours [95% interval]", "Difference")


def published(results: Results) -> dict[Point, float]:
    """Return the published value of each point that has one and has been run."""
    if not results.plan.published:
        return {}
    values = {}
    for line in read_quotations(PUBLISHED):
        place = tuple(line.at.get(axis) for axis in _PUBLISHED_AXES)
        values[line.at["dataset"], line.method, place] = line.value
    found = {}
    for point in results.select(results.plan.metrics):
        if point.row.builtin and point.by_seed and _is_as_in_paper(point):
            name = point.row.builtin.upper()
            if point.row.parameters[point.data.name].values.get("rotate") is False:
                name += " before rotation"
            place = tuple(plain(point.at, axis) for axis in _PUBLISHED_AXES)
            value = values.get((point.data.facts.paper, name, place))
            if value:
                found[point] = value
    return found


def _is_as_in_paper(point: Point) -> bool:
    """The paper's methods use no labels, and every axis that its tables lack must be at its default."""
    others = [axis for axis in AXES.values() if axis.name not in _PUBLISHED_AXES and axis.default is not None]
    has_defaults = all(point.at[axis.name] == axis.default for axis in others)
    return has_defaults and not (point.row.supervised or point.row.swept)


def _chance(results: Results, point: Point) -> float:
    chance = results.beside(point, results.plan.rows[-1])
    assert chance, "Chance has a point wherever a method has one."
    return summarise(chance.values).mean


def comparison_csv(results: Results) -> str | None:
    lines = []
    for point, value in published(results).items():
        ours = summarise(point.values)
        chance = _chance(results, point)
        numbers = {
            "published": value,
            "ours": ours.mean,
            "ci_low": ours.low,
            "ci_high": ours.high,
            "n": ours.n,
            "difference": ours.mean - value,
            "chance": chance,
            "published_below_chance": str(value < chance).lower(),
        }
        lines.append(place_columns(point.row, point.at) | numbers)
    return csv_text(_CSV_HEADER, lines) if lines else None


def comparison_tables(results: Results) -> Iterator[Table]:
    """Yield one table for each data set, with a block for each method and a row for each length."""
    values = published(results)
    for (dataset,), points in grouped(values, ["dataset"]).items():
        queries = grouped(points, ["query"])
        blocks = []
        for (row,), own in grouped(points, ["row"]).items():
            rows = [_row(results, same, list(queries), values) for same in grouped(own, ["bits"]).values()]
            blocks.append(Block(row.name, rows))
        columns = [(label("query", same), heading) for same in queries.values() for heading in _HEADINGS]
        chance = _chance(results, points[0])
        remarks = [
            "The published scores are from Wang, Si and Shen (IJCAI 2015), whose features may differ.",
            "The difference is our score minus theirs.",
            f"A † marks a published score below that of a random ranking, which is {chance:.3f}.",
            *legend(blocks),
        ]
        title = f"Comparison with the PM2H paper on {points[0].data.title}"
        study = Study(title, f"compares the PM2H paper's {label('metric', points)} with ours")
        text = caption(points, generated_caption("table", study, points))
        yield Table(f"comparison {dataset}", study, text, note(results, points, "", remarks), columns, blocks)


def _row(
    results: Results, points: Sequence[Point], queries: list[tuple[object, ...]], values: dict[Point, float]
) -> Row:
    by_query = {point.on(["query"]): point for point in points}
    cells = []
    for query in queries:
        point = by_query.get(query)
        cells += _cells(results, point, values[point]) if point else [Cell("")] * len(_HEADINGS)
    return Row(label("bits", points), cells)


def _cells(results: Results, point: Point, value: float) -> list[Cell]:
    ours = summarise(point.values)
    usual = cell(point)
    interval = f" [{ours.low:.3f}, {ours.high:.3f}]" if ours.low is not None else ""
    return [
        Cell(f"{value:.3f}", mark="†" if value < _chance(results, point) else ""),
        Cell(usual.text + interval, mark=usual.mark),
        Cell(f"{ours.mean - value:+.3f}"),
    ]
