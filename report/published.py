"""Our results beside Tables 1 and 2 of Wang, Si and Shen, "Learning to Hash on Partial Multi-Modal Data"."""

from collections.abc import Iterator
from pathlib import Path

from hashbench.experiment.planning.quoted import read_quotations
from hashbench.report.captions import caption_and_note
from hashbench.report.document import Block, Cell, Row, Table
from hashbench.report.results import Point, Results, distinct, grouped
from hashbench.report.sheets import sheet
from hashbench.report.statistics import summarise
from hashbench.report.tables import cell, legend
from hashbench.report.words import label

PUBLISHED = Path(__file__).with_name("pm2h-published.csv")
_KEYS = ("bits", "pdr", "database", "query", "metric")


def published(results: Results) -> dict[Point, float]:
    """The published value of each point that has one and has been run."""
    if not results.plan.published:
        return {}
    values = {
        (line.dataset, line.method, *(getattr(line, key) for key in _KEYS)): line.value
        for line in read_quotations(PUBLISHED)
    }
    found = {}
    for point in results.select(results.plan.metrics):
        method = results.methods.get(point.row)
        if (
            method
            and results.values(point)
            and not (method.supervised or method.swept)
            and point.missing == "even"
        ):
            name = (method.builtin or "").upper()
            if method.parameters.get("rotate") is False:
                name += " before rotation"
            if value := values.get(
                (results.datasets[point.dataset].summary.facts.paper, name, *point.at(_KEYS))
            ):
                found[point] = value
    return found


def _chance(results: Results, point: Point) -> float:
    return summarise(results.values(point.by_chance())).mean


def comparison_sheet(results: Results) -> str | None:
    rows = []
    for point, value in sorted(published(results).items()):
        ours, chance = summarise(results.values(point)), _chance(results, point)
        numbers = value, ours.mean, ours.low, ours.high, ours.n, ours.mean - value, chance
        rows.append(
            (point.dataset, point.method, point.bits, point.query, *numbers, str(value < chance).lower())
        )
    header = (
        "dataset method bits query published ours ci_low ci_high n difference chance published_below_chance"
    )
    return sheet(header.split(), rows) if rows else None


def comparison_tables(results: Results) -> Iterator[Table]:
    values = published(results)
    for (dataset,) in distinct(values, ["dataset"]):
        points = [point for point in values if point.dataset == dataset]
        queries = sorted({point.query for point in points})
        blocks = []
        for (method,) in distinct(points, ["method"]):
            rows = []
            for bits in sorted({point.bits for point in points if point.method == method}):
                line = [points[0]._replace(method=method, bits=bits, query=query) for query in queries]
                cells = [item for point in line for item in _cells(results, point, values.get(point))]
                rows.append(Row(label(results, "bits", line), cells))
            blocks.append(Block(method, rows))
        headings = "Paper", "Ours [95% interval]", "Diff."
        columns = [
            (label(results, "query", same), heading)
            for _, same in sorted(grouped(points, ["query"]).items())
            for heading in headings
        ]
        note = (
            "Paper: Wang, Si and Shen (IJCAI 2015), whose feature files may differ from these. Diff.: ours "
            f"minus theirs. †: below the precision of a random ranking, {_chance(results, points[0]):.3f}."
        )
        caption, protocol = caption_and_note(results, points)
        yield Table(
            f"comparison {dataset}", caption, " ".join([protocol, note, *legend(blocks)]), columns, blocks
        )


def _cells(results: Results, point: Point, value: float | None) -> list[Cell]:
    if value is None:
        return [Cell("")] * 3
    ours, shown = summarise(results.values(point)), cell(results, point)
    interval = f" [{ours.low:.3f}, {ours.high:.3f}]" if ours.low is not None else ""
    return [
        Cell(f"{value:.3f}", mark="†" if value < _chance(results, point) else ""),
        Cell(shown.text + interval, mark=shown.mark),
        Cell(f"{ours.mean - value:+.3f}"),
    ]
