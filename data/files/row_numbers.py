"""A fixed split that is given as row numbers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.options import Options, explaining
from hashbench.data.dataset import Dataset
from hashbench.data.files.array import Array
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.parts import Named, role_of


class Rows(Options):
    """A fixed split may be stored as row numbers.

    Write the arrays under `queries`, as in `queries: {rows: indexQuery, from: 1}`. Each array holds row
    numbers, or else a 0 or a 1 for every example. Examples that are in no part are left out.
    """

    rows: Named
    """This names the variable, column or file that says which examples are the queries."""
    database: Named | None = None
    """This names the variable, column or file that says which examples are the database. By default the
    database is every example that is not a query."""
    train: Named | None = None
    """This names the variable, column or file that says which examples are used for training. By default the
    database is also the training set."""
    first: Literal[0, 1] | None = Field(None, alias="from")
    """This is the number of the first row, which is `0` for Python and `1` for MATLAB and R. By default
    hashbench works it out from the numbers, and asks for this option if both would fit."""

    def arrays(self) -> dict[str, Variable]:
        """Return the arrays that are given, by the part whose rows they hold."""
        named = {"query": self.rows, "database": self.database, "train": self.train}
        return {role: variable for role, variable in named.items() if variable}

    def applied(self, dataset: Dataset, read: Callable[[Variable], Array]) -> Dataset:
        """Return the data set with this split. Rows that are in no part are left out."""
        arrays = {role: read(variable) for role, variable in self.arrays().items()}
        for array in arrays.values():
            _check_order(array, dataset)
        rows = (
            self._rows_of_items(arrays, dataset)
            if dataset.repeats
            else self._counted_from_zero(arrays, len(dataset))
        )
        is_query = np.isin(np.arange(len(dataset)), rows["query"])
        database = rows.get("database", np.flatnonzero(~is_query))
        train = rows.get("train", database)
        items = dataset.item_numbers
        overlap = len(np.intersect1d(items[is_query], items[np.union1d(database, train)]))
        if overlap:
            raise InputError(
                f"{overlap:,} of the queries are also in the database or the training set. Remove the "
                "queries from the arrays that `database` and `train` name."
            )
        dataset = replace(dataset, fixed_queries=is_query)
        if np.array_equal(train, database):
            return dataset.take(np.union1d(database, rows["query"]))
        order = np.concatenate([train, database, rows["query"]])
        return replace(dataset.take(order), train_only=np.arange(len(order)) < len(train))

    def _rows_of_items(self, arrays: dict[str, Array], dataset: Dataset) -> dict[str, np.ndarray]:
        """Return each part's rows, where a view is repeated. Numbers are then those of that view's items."""
        assert dataset.repeats
        masks = {role: array for role, array in arrays.items() if _is_mask(array.values, len(dataset))}
        rows = self._counted_from_zero(masks, len(dataset))
        of_items = {role: array for role, array in arrays.items() if role not in masks}
        with explaining(
            "when a view has the option `rows`, the numbers under `queries` count that view's own rows "
            "(such as images, and not captions)"
        ):
            for role, items in self._counted_from_zero(of_items, dataset.repeats.listed).items():
                rows[role] = np.flatnonzero(np.isin(dataset.item_numbers, items))
        return rows

    def _counted_from_zero(self, arrays: dict[str, Array], size: int) -> dict[str, np.ndarray]:
        """Return each part's rows in rising order, counted from 0. The data set has `size` rows."""
        rows = {}
        numbered = {}
        for role, array in arrays.items():
            if _is_mask(array.values, size):
                rows[role] = np.flatnonzero(array.values)
            elif _are_rows(array.values, size):
                numbered[role] = array.values
            else:
                raise InputError(
                    f"{array.name} must hold different row numbers up to {size:,}, or else a 0 or a 1 for "
                    "each row. If the array holds names such as train and test, convert the names to 0 and "
                    "1."
                )
        possible = _possible_firsts(list(numbered.values()), size)
        firsts = [first for first in possible if self.first in (None, first)]
        if numbered and len(firsts) != 1:
            cause = "may count from 0 or from 1" if firsts else "do not all lie inside the data set"
            raise InputError(
                f"the row numbers {cause}. Under `queries`, write `from: 1` if the numbers come from MATLAB "
                "or R, or `from: 0` if they come from Python."
            )
        for role, numbers in numbered.items():
            rows[role] = np.sort(numbers.ravel()).astype(int) - firsts[0]
        return rows


def _check_order(array: Array, dataset: Dataset) -> None:
    """Refuse a table with a boolean for each example, if its ids are not in the data set's order."""
    if not (array.ids and array.ids.are_names and dataset.facts.ids_digest):
        return
    if _is_mask(array.values, len(dataset)) and digest(list(array.ids.texts)) != dataset.facts.ids_digest:
        raise InputError(
            f"{array.name} marks rows by their position, but its ids are in another order than the ids of "
            "the views. Sort all the tables in the same order."
        )


def _is_mask(values: Any, size: int) -> bool:
    """Return whether the values are a vector with a 0 or a 1 for each of `size` rows."""
    return bool(values.size == size == max(values.shape) and np.isin(values, (0, 1)).all())


def _are_rows(values: Any, size: int) -> bool:
    """Return whether the values are a vector of distinct whole numbers from 0 to `size`."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iuf":
        return False
    is_vector = values.size == max(values.shape, default=0)
    if not is_vector or not np.isin(values, np.arange(size + 1)).all():
        return False
    return len(np.unique(values)) == values.size


def _possible_firsts(arrays: list[np.ndarray], size: int) -> list[int]:
    """Return the numbers, out of 0 and 1, that the first row may have in these arrays of row numbers."""
    firsts = []
    for first in 0, 1:
        if all(first <= numbers.min() and numbers.max() < size + first for numbers in arrays):
            firsts.append(first)
    return firsts


def queries_option(file: ArrayFile, size: int, items: int | None = None) -> dict[str, object]:
    """Return the option `queries` that uses the row numbers in a file. It is empty if the file has none.

    The data set has `size` rows. If a view is repeated, that view's array lists so many `items`.
    """
    items = items or size

    def is_mask(values: Any) -> bool:
        return _is_mask(values, size) or _is_mask(values, items)

    names = {}
    for name, shape in file.shapes.items():
        role = role_of(name)
        if not role or file.entries[name].holds_names:
            continue
        is_vector = 1 < np.prod(shape) == max(shape) <= size
        if is_vector and (is_mask(file[name]) or _are_rows(file[name], size)):
            key = "rows" if role == "query" else role
            names[key] = name
    if "rows" not in names:
        return {}
    option: dict[str, object] = {"rows": names["rows"], **names}
    arrays = [file[name] for name in names.values()]
    firsts = _possible_firsts([values for values in arrays if not is_mask(values)], items)
    if len(firsts) == 1:
        option["from"] = firsts[0]
    return option
