"""Our results beside Tables 1 and 2 of Wang, Si and Shen, "Learning to Hash on Partial Multi-Modal Data"."""

from collections.abc import Iterator
from pathlib import Path

from hashbench.data.missingness import EVEN
from hashbench.experiment.axes import plain
from hashbench.experiment.planning.quoted import read_quotations
from hashbench.report.captions import caption_and_note
from hashbench.report.document import Block, Cell, Row, Table
from hashbench.report.results import Point, Results, grouped
from hashbench.report.sheets import keys_of, sheet
from hashbench.report.statistics import summarise
from hashbench.report.tables import cell, legend
from hashbench.report.words import label

PUBLISHED = Path(__file__).with_name("pm2h-published.csv")
_KEYS = ("bits", "pdr", "database", "query", "metric")


def published(results: Results) -> dict[Point, float]:
    """The published value of each point that has one and has been run."""
    lines = read_quotations(PUBLISHED) if results.plan.published else []
    values = {(line.at["dataset"], line.method, *map(line.at.get, _KEYS)): line.value for line in lines}
    found = {}
    for point in results.select(results.plan.wanted.metrics) if values else []:
        row, at = point.row, point.at
        as_in_paper = at["missing"] == EVEN and not (
            row.supervised or row.swept or at["query_pdr"] or at["database_pdr"]
        )
        if row.builtin and point.values and as_in_paper:
            unrotated = row.parameters[point.data.name].values.get("rotate") is False
            name = row.builtin.upper() + (" before rotation" if unrotated else "")
            if value := values.get(
                (point.data.summary.facts.paper, name, *(plain(at, key) for key in _KEYS))
            ):
                found[point] = value
    return found


def _chance(results: Results, point: Point) -> float:
    return summarise(results.beside(point, results.plan.rows[-1]).values).mean


def comparison_sheet(results: Results) -> str | None:
    header = (
        "dataset method bits query published ours ci_low ci_high n difference chance published_below_chance"
    )
    lines = []
    for point, value in published(results).items():
        ours, chance = summarise(point.values), _chance(results, point)
        numbers = (
            value,
            ours.mean,
            ours.low,
            ours.high,
            ours.n,
            ours.mean - value,
            chance,
            str(value < chance).lower(),
        )
        lines.append(keys_of(point.row, point.at) | dict(zip(header.split()[4:], numbers, strict=True)))
    return sheet(header, lines)


def comparison_tables(results: Results) -> Iterator[Table]:
    values = published(results)
    for (dataset,), points in grouped(values, ["dataset"]).items():
        queries, blocks = grouped(points, ["query"]), []
        for (row,), own in grouped(points, ["row"]).items():
            rows = []
            for line in grouped(own, ["bits"]).values():
                at = {point.on(["query"]): _cells(results, point, values[point]) for point in line}
                rows.append(
                    Row(
                        label("bits", line),
                        [cell for query in queries for cell in at.get(query, [Cell("")] * 3)],
                    )
                )
            blocks.append(Block(row.name, rows))
        headings = "Paper", "Ours [95% interval]", "Diff."
        columns = [(label("query", same), heading) for same in queries.values() for heading in headings]
        note = (
            "Paper: Wang, Si and Shen (IJCAI 2015), whose feature files may differ from these. Diff.: ours "
            f"minus theirs. †: below the precision of a random ranking, {_chance(results, points[0]):.3f}."
        )
        caption, protocol = caption_and_note(results, points)
        yield Table(
            f"comparison {dataset}", caption, " ".join([protocol, note, *legend(blocks)]), columns, blocks
        )


def _cells(results: Results, point: Point, value: float) -> list[Cell]:
    ours, shown = summarise(point.values), cell(point)
    interval = f" [{ours.low:.3f}, {ours.high:.3f}]" if ours.low is not None else ""
    return [
        Cell(f"{value:.3f}", mark="†" if value < _chance(results, point) else ""),
        Cell(shown.text + interval, mark=shown.mark),
        Cell(f"{ours.mean - value:+.3f}"),
    ]
