"""From a fit's codes to the scores of its cells."""

from collections.abc import Mapping, Sequence

from hashbench.data.modalities import views_numbered
from hashbench.evaluation.codes import Codes
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.score import Scores, score
from hashbench.experiment.protocol.cells import Cell, Part, parts_of
from hashbench.experiment.protocol.hasher import Hasher
from hashbench.experiment.protocol.trial import Trial


def applicable(metrics: Sequence[str], cell: Cell, modalities: int, items: int) -> list[str]:
    """The metrics that have a meaning in a cell whose database has this many items."""
    has_partners = cell.database == "heldout" and len(views_numbered(cell.query)) < modalities
    parsed = {name: Metric.parse(name) for name in metrics}
    return [
        name
        for name, metric in parsed.items()
        if metric.fewest_items <= items and (has_partners or not metric.needs_partners)
    ]


def needed_parts(cells: Sequence[Cell], modalities: int, separate: bool) -> list[Part]:
    return sorted({part for cell in cells for part in parts_of(cell, modalities, separate) or ()})


def score_cells(
    trial: Trial,
    codes: Mapping[Part, Codes],
    separate: bool,
    cells: Sequence[Cell],
    metrics: Sequence[str],
    curves: Sequence[str] = (),
) -> dict[Cell, Scores]:
    """The scores of each cell that has a meaning."""
    labels, results = trial.dataset.labels, {}
    for cell in cells:
        if parts := parts_of(cell, len(trial.dataset.views), separate):
            queries, database = parts
            kept, rows = trial.searched(database)
            among_themselves = queries == database
            wanted = applicable(metrics, cell, len(trial.dataset.views), len(rows) - among_themselves)
            results[cell] = score(
                codes[queries],
                codes[database][kept],
                labels[trial.split.queries],
                labels[rows],
                wanted,
                curves,
                leave_out_self=among_themselves,
            )
    return results


def score_hasher(
    trial: Trial, hasher: Hasher, cells: Sequence[Cell], metrics: Sequence[str]
) -> dict[Cell, Scores]:
    separate = bool(hasher.separate)
    codes = {
        part: trial.codes(hasher, part) for part in needed_parts(cells, len(trial.dataset.views), separate)
    }
    return score_cells(trial, codes, separate, cells, metrics)
