"""From a fit's codes to the scores of its cells."""

from collections.abc import Mapping, Sequence

from hashbench.evaluation.codes import Codes
from hashbench.evaluation.metrics import Metric
from hashbench.evaluation.score import Scores, score
from hashbench.experiment.protocol.cells import Cell, Part, parts_of
from hashbench.experiment.protocol.hasher import Hasher
from hashbench.experiment.protocol.trial import Trial


def applicable(metrics: Sequence[str], database: str) -> list[str]:
    """A query's own partner is in the `heldout` database only."""
    return [name for name in metrics if database == "heldout" or not Metric.parse(name).needs_partners]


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
            wanted = applicable(metrics, cell.database)
            results[cell] = score(
                codes[queries],
                codes[database][kept],
                labels[trial.split.queries],
                labels[rows],
                wanted,
                curves,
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
