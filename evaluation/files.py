"""Codes that were made elsewhere and saved in a file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.formats.arrays import ArrayFile
from hashbench.data.formats.sources import Source
from hashbench.data.labels import label_matrices
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.score import Scores, score


def read_bits(file: ArrayFile, name: str) -> Bits:
    values = file[name]
    values = values.toarray() if issparse(values) else values
    if values.ndim != 2 or not values.size or not np.isin(values, (-1, 0, 1)).all():
        raise InputError(
            f"{file.describe(name)} must be a matrix of 0/1 or -1/+1, with one row an item and one column a "
            "bit. Take the sign of projections, and unpack packed bytes."
        )
    return Bits(values)


def score_file(path: Path, metrics: Sequence[str]) -> Scores:
    file = ArrayFile(Source(path))
    codes, named = [], []
    for side in ("query", "database"):
        codes.append(read_bits(file, f"{side}_codes"))
        labels = file[f"{side}_labels"]
        if labels.ndim == 2 and labels.shape[0] != len(codes[-1]) == labels.shape[1]:
            labels = labels.T
        named.append((file.describe(f"{side}_labels"), labels))
    query_labels, database_labels = label_matrices(*named)
    return score(codes[0], codes[1], query_labels, database_labels, metrics)
