"""A fixed split that is given as row numbers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from hashbench.core.errors import InputError
from hashbench.core.options import Options
from hashbench.data.dataset import Dataset
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.parts import Named, role_of
from hashbench.data.files.reading import Array


class Rows(Options):
    """Each array holds row numbers, or one boolean for each row."""

    rows: Named
    database: Named | None = None
    """By default, every row that is no query."""
    train: Named | None = None
    """By default, the database."""
    first: Literal[0, 1] | None = Field(None, alias="from")

    def arrays(self) -> dict[str, Variable]:
        named = {"query": self.rows, "database": self.database, "train": self.train}
        return {role: item for role, item in named.items() if item}

    def applied(self, dataset: Dataset, read: Callable[[Variable], Array]) -> Dataset:
        rows = self._from_zero({role: read(item) for role, item in self.arrays().items()}, len(dataset))
        is_query = np.isin(np.arange(len(dataset)), rows["query"])
        database = rows.get("database", np.flatnonzero(~is_query))
        train = rows.get("train", database)
        if both := np.count_nonzero(is_query[np.union1d(database, train)]):
            raise InputError(
                f"{both:,} of the queries are also in the database or train. Take them out of those."
            )
        dataset = replace(dataset, fixed_queries=is_query)
        if np.array_equal(train, database):
            return dataset.take(np.union1d(database, rows["query"]))
        order = np.concatenate([train, database, rows["query"]])
        return replace(dataset.take(order), train_only=np.arange(len(order)) < len(train))

    def _from_zero(self, arrays: dict[str, Array], size: int) -> dict[str, np.ndarray]:
        masks = {role: np.flatnonzero(a.values) for role, a in arrays.items() if _is_mask(a.values, size)}
        numbered = {role: array for role, array in arrays.items() if role not in masks}
        for array in numbered.values():
            if not _are_rows(array.values, size):
                raise InputError(
                    f"{array.name} must hold different row numbers up to {size:,}. Check the variable."
                )
        possible = _possible_firsts([array.values for array in numbered.values()], size)
        firsts = [first for first in possible if self.first in (None, first)]
        if numbered and len(firsts) != 1:
            cause = "may count from 0 or from 1" if firsts else "do not all lie inside the data"
            raise InputError(
                f"the row numbers {cause}. Write `from: 1` for MATLAB and R, or `from: 0` for Python."
            )
        return masks | {
            role: np.sort(a.values.ravel()).astype(int) - firsts[0] for role, a in numbered.items()
        }


def _is_mask(values: Any, size: int) -> bool:
    return bool(values.size == size == max(values.shape) and np.isin(values, (0, 1)).all())


def _are_rows(values: Any, size: int) -> bool:
    is_vector = (
        isinstance(values, np.ndarray)
        and values.dtype.kind in "iuf"
        and values.size == max(values.shape, default=0)
    )
    return (
        is_vector
        and bool(np.isin(values, np.arange(size + 1)).all())
        and len(np.unique(values)) == values.size
    )


def _possible_firsts(arrays: list[np.ndarray], size: int) -> list[int]:
    return [
        first for first in (0, 1) if all(first <= some.min() and some.max() < size + first for some in arrays)
    ]


def stated_in(file: ArrayFile, size: int) -> dict[str, object]:
    """The `queries` option for the row numbers that a file holds beside its data, if it has any."""
    found = {}
    for name, shape in file.shapes.items():
        role = role_of(name)[0]
        is_vector = role and 1 < np.prod(shape) == max(shape) <= size and not file.entries[name].holds_names
        if is_vector and (_is_mask(file[name], size) or _are_rows(file[name], size)):
            found["rows" if role == "query" else role] = name
    if "rows" not in found:
        return {}
    numbered = [values for name in found.values() if not _is_mask(values := file[name], size)]
    firsts = _possible_firsts(numbered, size)
    return {"rows": found["rows"], **found} | ({"from": firsts[0]} if len(firsts) == 1 else {})
