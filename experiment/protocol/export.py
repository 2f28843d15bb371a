"""The data, splits and masks of a config, for methods in other languages."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io
from scipy.sparse import csc_array, issparse

from hashbench.core.errors import InputError
from hashbench.core.files import ResultsFolder, writing
from hashbench.data.dataset import Dataset
from hashbench.data.missingness import Missingness
from hashbench.experiment.protocol.external import split_id
from hashbench.experiment.protocol.tasks import Items
from hashbench.experiment.protocol.trial import Trial

_MAX_MAT_VARIABLE_BYTES = 2**31
_MAT_HEADER = b"MATLAB 5.0 MAT-file, written by hashbench".ljust(116)
"""This replaces SciPy's header, which has the time, so that the same arrays give the same bytes."""


def write_data(path: Path, dataset: Dataset, results: ResultsFolder | None) -> Path:
    """`present` marks the views that really exist. The row of one that does not is zeros.

    Where an image has several rows, `item` numbers the images from 1.
    """
    views = {f"X{number}": view for number, view in enumerate(dataset.views, 1)}
    arrays = views | {"present": dataset.observed}
    if dataset.has_labels:
        arrays["labels"] = dataset.labels
    if dataset.repeats:
        arrays["item"] = dataset.item_numbers[:, None] + 1.0
    return write_arrays(path, arrays, results)


def write_split(path: Path, trial: Trial, results: ResultsFolder | None) -> Path:
    """Write a split's masks, and whatever it changes in the data. That takes the place of the data file's."""
    dataset = trial.dataset
    split = trial.split
    observed = dataset.observed.copy()
    observed[split.train] = split.observed
    masks = {name: mask[:, None] for name, mask in split.masks(len(dataset)).items()}
    arrays = masks | {"observed": observed, "split_id": np.float64(split_id(trial))}
    if dataset.words:
        arrays[f"X{dataset.words.view + 1}"] = dataset.views[dataset.words.view]
    if trial.seen.labels is not dataset.labels:
        arrays["labels"] = trial.seen.labels
    for number, (seen, true) in enumerate(zip(trial.seen.views, dataset.views, strict=True), 1):
        if seen is not true:
            arrays |= {f"X{number}": seen, f"X{number}_true": true}
    return write_arrays(path, arrays, results)


def write_sources(path: Path, trial: Trial, hidden: Sequence[Items], results: ResultsFolder | None) -> Path:
    """Write which views the queries and database items are hashed from, once some of theirs are hidden."""
    arrays = {}
    for items in hidden:
        name = replace(items, hiding=Missingness()).name.replace("codes", "observed")
        arrays[name] = trial.sources(items)
    return write_arrays(path, arrays, results)


def write_arrays(path: Path, arrays: dict[str, Any], results: ResultsFolder | None = None) -> Path:
    """Write a .mat file if the path ends in .mat, and otherwise an HDF5 file."""
    with writing(path, results) as temporary, temporary.open("w+b") as stream:
        if path.suffix.lower() == ".mat":
            _write_mat(stream, arrays)
        else:
            _write_hdf5(stream, arrays)
    return path


def _write_mat(stream: Any, arrays: dict[str, Any]) -> None:
    arrays = {name: csc_array(A, dtype=np.float64) if issparse(A) else A for name, A in arrays.items()}
    if any((A.data if issparse(A) else A).nbytes >= _MAX_MAT_VARIABLE_BYTES for A in arrays.values()):
        raise InputError(
            "an array is too large for a .mat file, which holds at most 2 GB in one array. Export HDF5 "
            "instead, with --format h5."
        )
    scipy.io.savemat(stream, arrays)
    stream.seek(0)
    stream.write(_MAT_HEADER)


def _write_hdf5(stream: Any, arrays: dict[str, Any]) -> None:
    with h5py.File(stream, "w") as file:
        for name, A in arrays.items():
            if issparse(A):
                for part in ("data", "indices", "indptr", "shape"):
                    file[f"{name}/{part}"] = getattr(A, part)
            else:
                file[name] = A.astype(np.uint8) if A.dtype == bool else A
