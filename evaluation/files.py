"""Scoring codes and labels that another program has saved in files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.files.aligning import aligned
from hashbench.data.files.array import Array
from hashbench.data.files.formats.arrays import is_file_name, split_reference
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import is_table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.reading import Reader
from hashbench.data.files.table_columns import ADVICE_ON_BITS
from hashbench.data.labels import label_matrices
from hashbench.data.sparse import as_dense
from hashbench.evaluation.arrays import refuse_ternary
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.score import Scores, score


def checked_bits(name: str, values: Any) -> Bits:
    """Return a matrix of 0/1 or -1/+1 as codes, and refuse any other. Messages call the matrix `name`."""
    values = as_dense(values)
    if values.shape[1:] == (1,) and not np.isin(values, (-1, 0, 1)).all():
        raise InputError(
            f"{name} has one number for each item, but the codes need one column for each bit. "
            f"{ADVICE_ON_BITS} If the number is a packed byte, unpack it into bits."
        )
    if values.ndim != 2 or not values.size or not np.isin(values, (-1, 0, 1)).all():
        raise InputError(
            f"{name} must be a matrix of 0/1 or -1/+1, with one row for each item and one column for each "
            "bit. If the matrix holds real values, save their signs. If it holds packed bytes, unpack them "
            "into bits."
        )
    refuse_ternary(name, values)
    return Bits(values)


def score_files(
    path: Path | None, names: dict[str, str | Variable | None], metrics: Sequence[str]
) -> tuple[Scores, list[str]]:
    """Read four arrays, and return their scores and any warnings.

    Args:
        path: A file that holds some or all of the arrays.
        names: Where to find `query_codes`, `query_labels`, `database_codes` and `database_labels`. Each
            value is a variable of the file at `path`, or FILE[:VARIABLE], or an array with
            its options. None means that the variable is named like its key.
        metrics: The names of the metrics.
    """
    reader = Reader()
    sides = []
    for side in "query", "database":
        roles = f"{side}_codes", f"{side}_labels"
        sides.append([_read_array(reader, path, role, names[role]) for role in roles])
    codes, labels = zip(*aligned(sides, rows_by_default=True), strict=True)
    queries, items = (checked_bits(array.name, array.values) for array in codes)
    stated = labels[0].how.model_dump() | labels[1].how.model_dump(exclude_none=True)
    query_labels, database_labels = label_matrices(
        *((array.name, array.values) for array in labels),
        split=stated["split"],
        unlabelled=stated["unlabelled"],
    )

    warnings = []
    for array in codes:
        if array.transposed:
            warnings.append(
                f"{array.name} was transposed, because it has one column for each row of the labels."
            )
    if query_labels.shape[1] == 1:
        warnings.append("The labels have one class only, so every item is relevant to every query.")
    return score(queries, items, query_labels, database_labels, metrics), warnings


def _read_array(reader: Reader, path: Path | None, role: str, name: str | Variable | None) -> Array:
    """Read the array that has this role, such as `query_codes`. `name` is where the user says it is."""
    how = name if isinstance(name, Variable) else _located(reader, path, name or role)
    file = how.path or path
    if not file:
        raise InputError(
            f"no file was given for the {role.replace('_', ' ')}. Name one with --{role.replace('_', '-')}, "
            "or give a FILE that holds all the arrays."
        )
    return reader.read(Source(Path(file)), how, as_labels=role.endswith("labels"))


def _located(reader: Reader, path: Path | None, reference: str) -> Variable:
    """Return the array that a text names, which is a variable of the file at `path` or FILE[:VARIABLE]."""
    file, variable = split_reference(reference)
    if not is_file_name(file):
        return Variable(path=file) if not path and Path(file).suffix else Variable(variable=reference)
    if path and not is_table(path.name) and reader.opened(Source(path)).has(reference):
        return Variable(variable=reference)
    return Variable(path=file, variable=variable)
