"""The data, splits and masks of a config, for methods in other languages."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io
from scipy.sparse import csc_array, issparse

from hashbench.core.errors import InputError
from hashbench.core.files import replacing, slug
from hashbench.core.options import explaining
from hashbench.data.split import draw_split
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.checks import check_queries
from hashbench.experiment.planning.entries import data_entries
from hashbench.experiment.protocol.external import split_id

_LARGEST_MAT_VARIABLE = 2**31


def export(config: Config, folder: Path, suffix: str) -> Iterator[Path]:
    """Write one file for each data set and a small one for each split, yielding their paths."""
    entries = data_entries(config)
    if len({slug(entry.name) for entry in entries}) < len(entries):
        raise InputError("two data sets' names give one file name. Make them differ in a letter or digit.")
    for entry in entries:
        with explaining(f"datasets.{entry.name}"):
            dataset = entry.loader.load()
            check_queries(dataset, entry.loader)
        X1, X2 = dataset.views
        yield _write(folder / f"{slug(entry.name)}.{suffix}", {"X1": X1, "X2": X2, "labels": dataset.labels})
        for pdr in config.pdr:
            for seed in config.seeds:
                split = draw_split(dataset, entry.loader.query_size, seed, pdr)
                is_query, observed = np.ones((len(dataset), 1), bool), dataset.observed.copy()
                is_query[split.train], observed[split.train] = False, split.observed
                arrays = {
                    "is_query": is_query,
                    "observed": observed,
                    "split_id": np.float64(split_id(dataset, split)),
                }
                yield _write(folder / f"{slug(entry.name)}_pdr{pdr:.9g}_seed{seed}.{suffix}", arrays)


def _write(path: Path, arrays: dict[str, Any]) -> Path:
    with replacing(path) as temporary, temporary.open("w+b") as stream:
        (_write_mat if path.suffix == ".mat" else _write_hdf5)(stream, arrays)
    return path


def _write_mat(stream: Any, arrays: dict[str, Any]) -> None:
    arrays = {name: csc_array(A, dtype=np.float64) if issparse(A) else A for name, A in arrays.items()}
    if any((A.data if issparse(A) else A).nbytes >= _LARGEST_MAT_VARIABLE for A in arrays.values()):
        raise InputError("a view is too large for a .mat file's 2 GB. Use --format h5.")
    scipy.io.savemat(stream, arrays)


def _write_hdf5(stream: Any, arrays: dict[str, Any]) -> None:
    with h5py.File(stream, "w") as file:
        for name, A in arrays.items():
            if issparse(A):
                for part in ("data", "indices", "indptr", "shape"):
                    file[f"{name}/{part}"] = getattr(A, part)
            else:
                file[name] = A.astype(np.uint8) if A.dtype == bool else A
