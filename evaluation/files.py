"""Codes and labels that were made elsewhere and saved in files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.files.aligning import aligned
from hashbench.data.files.formats.arrays import is_file_name, split_reference
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.reading import Array, Reader
from hashbench.data.labels import label_matrices
from hashbench.evaluation.arrays import refuse_ternary
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.score import Scores, score


def checked_bits(name: str, values: Any) -> Bits:
    values = values.toarray() if issparse(values) else values
    if values.ndim != 2 or not values.size or not np.isin(values, (-1, 0, 1)).all():
        raise InputError(
            f"{name} must be a matrix of 0/1 or -1/+1, with one row an item and one column a "
            "bit. Take the sign of projections, and unpack packed bytes."
        )
    refuse_ternary(name, values)
    return Bits(values)


def score_files(
    path: Path | None, names: dict[str, str | None], metrics: Sequence[str]
) -> tuple[Scores, list[str]]:
    """The scores, and warnings. `names` says where `query_codes` and the other three arrays are.

    Each is a variable of the file at `path`, or FILE[:VARIABLE]. None stands for its own name.
    """
    reader = Reader()

    def read(role: str) -> Array:
        text, as_labels = names[role] or role, role.endswith("labels")
        file, variable = split_reference(text)
        if path and (not is_file_name(file) or reader.opened(Source(path)).has(text)):
            file, variable = str(path), text
        elif not names[role]:
            raise InputError(
                f"give FILE, or say where the {role.replace('_', ' ')} are with --{role.replace('_', '-')}."
            )
        return reader.read(Source(Path(file)), Variable(variable=variable), as_labels)

    sides = [[read(f"{side}_codes"), read(f"{side}_labels")] for side in ("query", "database")]
    codes, labels = zip(*aligned(sides, rows_by_default=True), strict=True)
    queries, items = (checked_bits(array.name, array.values) for array in codes)
    query_labels, database_labels = label_matrices(*((array.name, array.values) for array in labels))
    notes = [
        f"{array.name} was transposed, since its columns match the labels." for array in codes if array.across
    ]
    if query_labels.shape[1] == 1:
        notes.append("The labels have one class only, so every item is relevant to every query.")
    return score(queries, items, query_labels, database_labels, metrics), notes
