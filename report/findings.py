"""Sentences that say what came out of a table. They only count its cells, and draw no conclusion."""

from collections import Counter
from collections.abc import Sequence

from hashbench.experiment.storage.plans import CHANCE
from hashbench.report.cells import cell
from hashbench.report.document import Block
from hashbench.report.points import Point, grouped
from hashbench.report.statistics import summarise
from hashbench.report.words import details, joined, label_in_sentence


def leaders(blocks: Sequence[Block], column_count: int) -> str:
    """Say which method of each group is most often the best. Only the first `column_count` columns count."""
    sentences = []
    for group in dict.fromkeys(block.group for block in blocks):
        text = _leaders_of_group([block for block in blocks if block.group == group], column_count)
        if text:
            sentences.append(f"Among the {group} methods, {text}." if group else f"{text}.")
    if sentences and any(_has_uneven_comparisons(block, column_count) for block in blocks):
        sentences.append("However, some methods have no score in some of these comparisons.")
    return " ".join(sentences)


def _has_uneven_comparisons(block: Block, column_count: int) -> bool:
    """Return whether a method was called the best in a column in which one of its rivals has no score."""
    for column in range(column_count):
        cells = [row.cells[column] for row in block.rows if row.name != CHANCE]
        if any(own.bold for own in cells) and not all(own.has_score for own in cells):
            return True
    return False


def _leaders_of_group(blocks: Sequence[Block], column_count: int) -> str:
    wins: Counter[str] = Counter()
    stars: Counter[str] = Counter()
    comparisons = 0
    for block in blocks:
        for column in range(column_count):
            best_rows = [row for row in block.rows if row.cells[column].bold]
            if best_rows:
                comparisons += 1
            for row in best_rows:
                wins[row.name + row.details] += 1
                if "*" in row.cells[column].mark:
                    stars[row.name + row.details] += 1
    if not wins:
        return ""

    most = max(wins.values())
    names = [name for name, count in wins.items() if count == most]
    has_ties = wins.total() > comparisons
    if len(names) == 1:
        text = f"{names[0]} {'has or shares' if has_ties else 'has'} the best score"
    elif most == comparisons:
        text = f"{joined(names)} tie for the best score"
    else:
        text = f"{joined(names)} each {'have or share' if has_ties else 'have'} the best score"
    if comparisons > 1:
        text += f" in {_so_many(most, comparisons)} comparisons"

    significant = stars[names[0]] if len(names) == 1 else 0
    if significant and most == 1:
        text += ", and that lead is significant"
    elif significant:
        text += f", and {_so_many(significant, most)} leads {'is' if significant == 1 else 'are'} significant"
    return text


def _so_many(count: int, total: int) -> str:
    if count < total:
        return f"{count} of the {total}"
    return "both" if total == 2 else f"all {total}"


def score_range(points: Sequence[Point]) -> str:
    """Give the best score on the first metric, beside that of a random ranking in the same setting."""
    first_metric, *_ = grouped(points, ["metric"]).values()
    finished = [point for point in first_metric if point.values and not point.unfinished]
    methods = [point for point in finished if not point.row.is_reference]
    if not methods:
        return ""
    pick = min if methods[0].is_a_rank else max
    best = pick(methods, key=lambda point: summarise(point.values).mean)
    score = cell(best).text
    names = dict.fromkeys(
        point.row.name + details(point.row) for point in methods if cell(point).text == score
    )
    measure = label_in_sentence("metric", [best])
    text = f"The best {measure} of any hashing method in that table is {score}, by {joined(list(names))}"
    for point in finished:
        if point.row.kind == "chance" and point.at == best.at:
            text += f", where a random ranking scores {cell(point).text}"
    return f"{text}."
