"""The cells of a table: a point's mean as text, its marks, and which cell of a column is the best."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from hashbench.experiment.config.layout import TIMES, TableLayout
from hashbench.experiment.storage.plans import CHANCE
from hashbench.report.document import GAP, Block, Cell
from hashbench.report.points import Point
from hashbench.report.results import Results
from hashbench.report.statistics import summarise
from hashbench.report.words import FROM_LABELS, QUOTED

PERFECT = "Perfect"
ABOUT_CHANCE = f"{CHANCE} is the score of a random ranking."
_CELL_MARKS = {
    "b": "A mark such as 9b means that, in the worst run, only 9 bits of the code varied between items.",
    "c": "The mark c means that the codes collapsed to one value in at least one run.",
    "n": "UNFINISHED: a mark such as n=2 gives the number of seeds that are done.",
}
_ROW_MARKS = {
    QUOTED: f"Scores marked {QUOTED} are quoted from another paper, whose protocol may differ.",
    FROM_LABELS: f"A method marked {FROM_LABELS} learns its unified codes from the database's own labels.",
}


def decimals(point: Point, stated: int | None) -> int:
    """Return how many digits follow the decimal point. `stated` is the table's key `digits`."""
    if stated is not None:
        return stated
    if point.is_a_rank:
        return 1
    return 2 if point.at["metric"] in TIMES else 3


def cell(
    point: Point | None, stated_digits: int | None = None, std: bool = False, marks_weak_bits: bool = True
) -> Cell:
    if point is None:
        return Cell("")
    if not point.values:
        return Cell(GAP, mark="" if point.blank else "n=0")
    summary = summarise(point.values)
    digits = decimals(point, stated_digits)
    text = f"{summary.mean:.{digits}f}"
    if point.at["metric"] in TIMES and float(text) == 0:
        text = f"<{10.0**-digits:.{digits}f}"
    if std and summary.std is not None:
        text += f" ± {summary.std:.{digits}f}"
    marks = []
    if marks_weak_bits and point.collapsed:
        marks.append("c")
    elif marks_weak_bits and point.informative:
        marks.append(f"{point.informative}b")
    if point.unfinished:
        marks.append(f"n={summary.n}")
    return Cell(text, mark=",".join(marks))


def column(
    results: Results, points: Sequence[Point | None], layout: TableLayout, with_star: bool = True
) -> list[Cell]:
    """Return one cell for each method of a group. Nothing is called best while one of them lacks seeds."""
    cells = [cell(point, layout.digits, layout.std, layout.marks) for point in points]
    rivals = {place: point for place, point in enumerate(points) if point and not point.row.is_reference}
    means = {place: summarise(point.values).mean for place, point in rivals.items() if point.values}
    if layout.kind == "time" or len(means) < 2 or any(point.unfinished for point in rivals.values()):
        return cells

    # Scores that print alike share their rank.
    first = next(iter(rivals.values()))
    printed = {place: float(f"{mean:.{decimals(first, layout.digits)}f}") for place, mean in means.items()}
    ranking = sorted(set(printed.values()), reverse=not first.is_a_rank)
    marks_second = layout.second and len(means) > 2  # Of two methods, the second best is the worst.
    for place, value in printed.items():
        rank = ranking.index(value)
        cells[place] = replace(cells[place], bold=rank == 0, underlined=marks_second and rank == 1)

    best = max(means, key=lambda place: means[place])
    if with_star and _beats_all_that_ran(results, rivals[best]):
        other_marks = cells[best].mark
        cells[best] = replace(cells[best], mark=f"*,{other_marks}" if other_marks else "*")
    return cells


def _beats_all_that_ran(results: Results, point: Point) -> bool:
    tests = [test for _, test in results.comparisons(point)]
    return bool(tests) and all(test.is_a_clear_lead for test in tests)


def average(row: Sequence[Point | None], columns: int = 0) -> Point | None:
    """Return the mean of a row's points, seed by seed.

    A row with a gap has no mean, since it would be over other columns than the means of its rivals.
    `columns` is how many points the rivals have.
    """
    points = [point for point in row if point]
    if not points:
        return None
    if len(points) < columns or any(point.unfinished or not point.by_seed for point in points):
        return replace(points[0], by_seed={}, blank="a gap")
    by_seed = {seed: fmean(point.by_seed[seed] for point in points) for seed in points[0].by_seed}
    collapsed = any(point.collapsed for point in points)
    return replace(points[0], by_seed=by_seed, collapsed=collapsed, informative=None)


def legend(blocks: Sequence[Block]) -> list[str]:
    """Return a sentence for each mark and each special row that these blocks have, apart from the star."""
    rows = [row for block in blocks for row in block.rows]
    cells = [cell for row in rows for cell in row.cells]
    sentences = []
    if any(row.is_ceiling for row in rows):
        sentences.append(
            f"{CHANCE} is the score of a random ranking, and {PERFECT} that of the best possible one."
        )
    elif any(row.name == CHANCE for row in rows):
        sentences.append(ABOUT_CHANCE)
    if any("±" in cell.text for cell in cells):
        sentences.append("The number after ± is the standard deviation over the runs.")
    for mark, sentence in _CELL_MARKS.items():
        if any(mark in cell.mark for cell in cells):
            sentences.append(sentence)
    for mark, sentence in _ROW_MARKS.items():
        if any(mark == row.mark for row in rows):
            sentences.append(sentence)
    return sentences
