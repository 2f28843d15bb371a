"""Codes and labels that were made elsewhere and saved in files."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.formats.aligning import Wanted, aligned
from hashbench.data.formats.arrays import ArrayFile, is_file_name, split_reference
from hashbench.data.formats.sources import Source
from hashbench.data.labels import label_doubts, label_matrices
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.score import Scores, refuse_ternary, score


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
    opened = cache(lambda file: ArrayFile(Source(Path(file))))

    def located(role: str) -> Wanted:
        text = names[role] or role
        file, variable = split_reference(text)
        if path and (not is_file_name(file) or opened(path).has(text)):
            return Wanted(opened(path), text)
        if not names[role]:
            raise InputError(
                f"give FILE, or say where the {role.replace('_', ' ')} are with --{role.replace('_', '-')}."
            )
        return Wanted(opened(file), variable)

    codes, labels, warnings = [], [], []
    for side in "query", "database":
        wanted = located(f"{side}_codes")
        (named_codes, named_labels), doubts = aligned([wanted, located(f"{side}_labels")])
        codes.append(checked_bits(*named_codes))
        labels.append(named_labels)
        warnings += doubts
        if codes[-1].shape[1] != wanted.readings[0].shape[1]:
            warnings.append(f"{wanted} was transposed, since its columns match the labels.")
    query_labels, database_labels = label_matrices(*labels)
    scores = score(codes[0], codes[1], query_labels, database_labels, metrics)
    return scores, [*warnings, *label_doubts(*labels)]
