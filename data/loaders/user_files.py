"""A user's own data set, in .mat, HDF5 or .npz files."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import scipy.sparse
from pydantic import BeforeValidator, Field, model_validator

from hashbench.core.errors import InputError
from hashbench.core.options import Options
from hashbench.data.dataset import Dataset, assemble
from hashbench.data.formats.arrays import ArrayFile
from hashbench.data.formats.sources import Source
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.loader import Loader

_Named = tuple[str, Any]
_COMMON = [[f"{kind}_{part}" for kind in "ITL"] for part in ("tr", "te")]


class Variable(Options):
    variable: str
    path: str | None = None


_Variable = Annotated[Variable, BeforeValidator(lambda v: {"variable": v} if isinstance(v, str) else v)]


class File(Loader):
    """Your own .mat, .h5 or .npz file. An all-NaN row is a view that is really missing."""

    title = "File"

    path: str | None = None
    views: list[_Variable] | None = Field(None, min_length=2, max_length=2)
    labels: _Variable | None = None

    @model_validator(mode="after")
    def _has_paths(self) -> "File":
        if self.path is None and not (self.views and self.labels and all(v.path for v in self._variables())):
            raise ValueError("`path` is missing. Give the file's path, relative to the config.")
        return self

    def _variables(self) -> list[Variable]:
        return [*(self.views or []), *filter(None, [self.labels])]

    def sources(self) -> dict[str, Source]:
        paths = [path for path in (self.path, *(item.path for item in self._variables())) if path]
        for path in paths:
            if not Path(path).is_file():
                raise InputError(f"{path} does not exist. Paths in a config are relative to that config.")
        return {path: Source(Path(path)) for path in paths}

    def parse(self, sources: dict[str, Source]) -> Dataset:
        opened = cache(lambda path: ArrayFile(sources[str(path or self.path)]))
        if not (self.views and self.labels):
            return self._common_layout(opened(None))
        files = [(opened(item.path), item.variable) for item in self._variables()]
        *views, labels = _oriented([(file.describe(name), file[name]) for file, name in files])
        return assemble(views, label_matrices(labels)[0])

    def _common_layout(self, file: ArrayFile) -> Dataset:
        """I_tr, T_tr and L_tr are the training set, and I_te, T_te and L_te the queries."""
        present = {name.lower() for name in file.shapes}
        if self._variables() or not all(name.lower() in present for part in _COMMON for name in part):
            raise InputError(
                f"name both the two `views` and the `labels` in {file.source}, as in "
                f"views: [X1, X2], labels: Y. {file.contents()}"
            )
        if separate := [name for name in file.shapes if name.lower() in ("i_db", "t_db", "l_db")]:
            raise InputError(
                f"{file.source} holds a separate database ({', '.join(separate)}), which is not supported "
                "yet: the training set is the database. Name the `views` and `labels` to use instead."
            )
        train, test = (_oriented([(file.describe(name), file[name]) for name in part]) for part in _COMMON)
        views = []
        for (name, A), (other, B) in zip(train[:2], test[:2], strict=True):
            if A.ndim != 2 or A.shape[1:] != B.shape[1:]:
                raise InputError(
                    f"{name} has shape {A.shape} and {other} {B.shape}. Give both the same columns."
                )
            sparse = scipy.sparse.issparse(A) or scipy.sparse.issparse(B)
            stacked = (
                scipy.sparse.vstack(list(map(scipy.sparse.csr_array, (A, B))))
                if sparse
                else np.vstack([A, B])
            )
            views.append((f"{name} (followed by {other.partition(' ')[0]})", stacked))
        labels = label_matrices(train[2], test[2])
        return assemble(views, np.vstack(labels), last=len(labels[1]))


def _oriented(named: list[_Named]) -> list[_Named]:
    """The arrays with one row an example, told by the length that all share, or else left as they are."""
    shared = set.intersection(*(set(array.shape) for _, array in named)) - {1}
    if not shared:
        shapes = "; ".join(f"{name} is {' x '.join(map(str, array.shape))}" for name, array in named)
        raise InputError(f"unequal row counts: {shapes}. Each needs one row (or one column) an example.")
    examples = max(shared, key=lambda length: (sum(array.shape[0] == length for _, array in named), length))
    return [(name, array if array.shape[0] == examples else array.T) for name, array in named]
