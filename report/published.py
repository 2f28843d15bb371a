"""Our results beside Tables 1 and 2 of Wang, Si and Shen, "Learning to Hash on Partial Multi-Modal Data"."""

from collections.abc import Iterator

from hashbench.experiment.planning.entries import CHANCE
from hashbench.report.grid import Block, Cell, Table
from hashbench.report.results import Point, Results, distinct
from hashbench.report.sheets import sheet
from hashbench.report.statistics import summarise
from hashbench.report.tables import cell, legend
from hashbench.report.words import caption, label

_SETTING = {"pdr": 0.4, "database": "unified", "metric": "precision@100"}
_BITS = 8, 16, 32, 64, 128
_PUBLISHED: dict[tuple[str, str, int], tuple[float | None, ...]] = {
    ("mirflickr25k", "CCA-ITQ", 1): (0.451, 0.475, 0.488, 0.496, 0.513),
    ("mirflickr25k", "CCA-ITQ", 2): (0.498, 0.515, 0.526, 0.535, 0.541),
    ("mirflickr25k", "CMFH", 1): (0.519, 0.533, 0.545, 0.56, 0.568),
    ("mirflickr25k", "CMFH", 2): (0.504, 0.521, 0.536, 0.547, 0.549),
    ("mirflickr25k", "CMSSH", 1): (0.402, 0.417, 0.421, 0.426, 0.429),
    ("mirflickr25k", "CMSSH", 2): (0.47, 0.493, 0.502, 0.499, 0.504),
    ("mirflickr25k", "CVH", 1): (0.438, 0.456, 0.472, 0.47, 0.475),
    ("mirflickr25k", "CVH", 2): (0.456, 0.468, 0.481, 0.475, 0.472),
    ("mirflickr25k", "PM2H", 1): (0.548, 0.567, 0.582, 0.601, 0.614),
    ("mirflickr25k", "PM2H", 2): (0.55, 0.571, 0.595, 0.608, 0.618),
    ("mirflickr25k", "PM2H before rotation", 1): (None, 0.552, 0.566, 0.587, None),
    ("nuswide", "CCA-ITQ", 1): (0.397, 0.415, 0.428, 0.436, 0.443),
    ("nuswide", "CCA-ITQ", 2): (0.347, 0.361, 0.377, 0.385, 0.392),
    ("nuswide", "CMFH", 1): (0.432, 0.448, 0.463, 0.476, 0.484),
    ("nuswide", "CMFH", 2): (0.386, 0.403, 0.414, 0.427, 0.431),
    ("nuswide", "CMSSH", 1): (0.368, 0.38, 0.403, 0.411, 0.414),
    ("nuswide", "CMSSH", 2): (0.353, 0.372, 0.391, 0.386, 0.382),
    ("nuswide", "CVH", 1): (0.285, 0.307, 0.324, 0.336, 0.331),
    ("nuswide", "CVH", 2): (0.312, 0.338, 0.348, 0.355, 0.351),
    ("nuswide", "PM2H", 1): (0.455, 0.476, 0.514, 0.522, 0.533),
    ("nuswide", "PM2H", 2): (0.422, 0.445, 0.462, 0.473, 0.479),
    ("nuswide", "PM2H before rotation", 1): (None, 0.463, 0.504, 0.515, None),
}


def published(results: Results) -> dict[Point, float]:
    """The published value of each point that has one and has been run."""
    found = {}
    for point, sample in results.samples.items():
        if not (results.plan.published and sample.values) or point.method == CHANCE:
            continue
        method, paper = results.methods[point.row], results.datasets[point.dataset].summary.facts.paper or ""
        name = (method.builtin or "").upper() + " before rotation" * (
            method.parameters.get("rotate") is False
        )
        same = point.at(_SETTING) == tuple(_SETTING.values()) and not (method.supervised or method.swept)
        values = dict(zip(_BITS, _PUBLISHED.get((paper, name, int(point.query[0])), ()), strict=False))
        if same and (value := values.get(point.bits)):
            found[point] = value
    return found


def _chance(results: Results, point: Point) -> float:
    return summarise(results.samples[point._replace(method=CHANCE, params="")].values.values()).mean


def comparison_sheet(results: Results) -> str | None:
    rows = []
    for point, value in sorted(published(results).items()):
        ours, chance = summarise(results.samples[point].values.values()), _chance(results, point)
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
                rows.append((label(results, "bits", bits), cells))
            blocks.append(Block(method, rows))
        headings = "Paper", "Ours [95% interval]", "Diff."
        columns = [(label(results, "query", query), heading) for query in queries for heading in headings]
        note = (
            "Paper: Wang, Si and Shen (IJCAI 2015), whose feature files may differ from these. Diff.: ours "
            f"minus theirs. †: below the precision of a random ranking, {_chance(results, points[0]):.3f}."
        )
        yield Table(
            f"comparison {dataset}",
            f"{caption(results, points)} {note} {legend(blocks)}".strip(),
            columns,
            blocks,
        )


def _cells(results: Results, point: Point, value: float | None) -> list[Cell]:
    if value is None:
        return [Cell("")] * 3
    ours, shown = summarise(results.samples[point].values.values()), cell(results, point)
    interval = f" [{ours.low:.3f}, {ours.high:.3f}]" if ours.low is not None else ""
    return [
        Cell(f"{value:.3f}", mark="†" if value < _chance(results, point) else ""),
        Cell(shown.text + interval, mark=shown.mark),
        Cell(f"{ours.mean - value:+.3f}"),
    ]
