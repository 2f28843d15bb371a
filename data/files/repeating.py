"""The option `rows`, which repeats the rows of an array, as of images that have several captions each.

Row i of such an array becomes `array[rows[i]]`. The values of `rows` are row numbers, or else the ids of a
table's rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.core.options import matching
from hashbench.data.files.aligning import aligned
from hashbench.data.files.array import Array
from hashbench.data.files.formats.cells import parse_number
from hashbench.data.files.formats.tables import is_table
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.id_checks import check_distinct, ids_of
from hashbench.data.groups import first_rows
from hashbench.data.sparse import as_dense


@dataclass(frozen=True)
class Repeated:
    """An array with one row for each item, and the item that each example takes from it."""

    array: Array
    choices: Array
    """The row of `array` for each example, counted from 0. It is NaN for an example that has none."""
    is_by_id: bool

    @property
    def count(self) -> int:
        return int(self.array.values.shape[0])


def repeated(array: Array, rows: Array, first: int | None) -> Repeated:
    """Find the row of `array` that each value of `rows` stands for. `first` is the option `from`."""
    values = _as_vector(rows)
    if first is None and _has_ids_like(array, values):
        array = array.stating(array.how.examples or "rows")
        (array,) = aligned([[array]])[0]
        choices = _by_id(array, rows, values)
        is_by_id = True
    else:
        numbers = _as_numbers(rows, values, array)
        (array,) = aligned([[array.stating(_layout(array, numbers))]])[0]
        choices = numbers - _first_number(array, rows, numbers, first)
        is_by_id = False
    how = rows.how.model_copy(update={"examples": "rows", "column": None, "drop": None})
    column = replace(rows, values=choices[:, None], how=how, is_labels=False, headings=(), has_header=False)
    return Repeated(array, column, is_by_id)


def joined_by_heading(array: Array, rows: Array) -> Variable | None:
    """If a table has a column with the heading of its `rows`, return how to read that column as its ids."""
    if array.how.id is not None or array.how.first is not None or array.table_name == rows.table_name:
        return None
    dropped = array.how.drop or []
    headings = [*array.column_names, *array.possible_ids, *map(str, dropped)]
    heading = matching(rows.column_names[0], headings) if rows.column_names else None
    if not heading:
        return None
    still_dropped = [column for column in dropped if column != heading]
    return array.how.model_copy(update={"id": heading, "drop": still_dropped or None})


def _as_vector(rows: Array) -> np.ndarray:
    values = as_dense(rows.values)
    if values.ndim > 2 or values.size != max(values.shape, default=0) or not values.size:
        raise InputError(
            f"`rows` needs one value for each example, and {rows.name} has the shape {values.shape}. Name "
            "the array or the column that says which item each example belongs to."
        )
    return np.asarray(values.ravel())


def _are_names(values: np.ndarray) -> bool:
    return values.dtype.kind in "SUO"


def _has_ids_like(array: Array, values: np.ndarray) -> bool:
    """Return whether the values of `rows` are the table's ids, and not numbers of its rows."""
    if array.how.examples == "columns":
        return array.has_header and _are_names(values) and not all(map(str.isdecimal, _as_ids(values)))
    if not array.ids:
        return False
    if array.ids.is_index and not array.ids.only_count:
        raise InputError(
            f"{array.name} has an index that is not 0, 1, 2, ..., so the numbers in `rows` may be values of "
            f"that index or positions in the table. Write {array.with_option(f'id: {array.ids.heading}')} "
            f"for values of the index, or {array.with_option(f'drop: {array.ids.heading}')} for positions."
        )
    if array.ids.is_index:
        return False
    return all(map(str.isdecimal, array.ids.texts)) or not all(
        map(str.isdecimal, filter(None, _as_ids(values)))
    )


def _as_ids(values: np.ndarray) -> list[str]:
    if _are_names(values):
        return [str(text).strip() for text in values.astype(str)]
    return ["" if np.isnan(number) else f"{number:.17g}" for number in values.tolist()]


def _by_id(array: Array, rows: Array, values: np.ndarray) -> np.ndarray:
    check_distinct(array)
    row_of = {text: row for row, text in enumerate(ids_of(array))}
    wanted = _as_ids(values)
    unknown = [text for text in dict.fromkeys(wanted) if text and text not in row_of]
    if unknown:
        raise InputError(
            f"{rows.name} names ids that {array.name} lacks: {abridged(unknown)}. The ids in that table are "
            f"{abridged(list(row_of))}. Spell the ids the same way in both places, or leave a cell empty if "
            "the example lacks this modality."
        )
    return np.array([row_of.get(text, np.nan) for text in wanted], float)


def _as_numbers(rows: Array, values: np.ndarray, array: Array) -> np.ndarray:
    if _are_names(values):
        texts = _as_ids(values)
        if not all(map(str.isdecimal, filter(None, texts))):
            raise InputError(
                f"{rows.name} holds names such as {abridged(texts)}, and the rows of {array.name} have no "
                "ids to match them with. Give row numbers, or give that view as a table with a column of "
                "ids."
            )
        values = np.array([parse_number(text) for text in texts])
    numbers = values.astype(float)
    given = numbers[~np.isnan(numbers)]
    if not len(given) or values.dtype == bool or (given != np.round(given)).any() or given.min() < 0:
        raise InputError(
            f"{rows.name} must hold a row number of {array.name} for each example. Row numbers are whole "
            "numbers, counted from 0 or from 1. Use NaN for an example that lacks this modality."
        )
    return numbers


def _layout(array: Array, numbers: np.ndarray) -> str:
    """Return whether the items are the array's rows or its columns. The largest row number shows which."""
    shape = array.values.shape
    if array.how.examples or len(shape) != 2:
        return array.how.examples or "rows"
    largest = np.nanmax(numbers)
    fits_rows = shape[0] in (largest, largest + 1)
    fits_columns = shape[1] in (largest, largest + 1)
    if fits_rows and fits_columns and not is_table(array.source.name):
        raise InputError(
            f"the items of {array.name} may be its rows or its columns. Say which, as in "
            f"{array.with_option('examples: rows')}."
        )
    return "columns" if fits_columns and not fits_rows else "rows"


def _first_number(array: Array, rows: Array, numbers: np.ndarray, stated: int | None) -> int:
    """Return the number that the array's first row has, which is 0 or 1."""
    count = array.values.shape[0]
    lowest = np.nanmin(numbers)
    largest = np.nanmax(numbers)
    possible = [first for first in (0, 1) if first <= lowest and largest < count + first]
    possible = [first for first in possible if stated in (None, first)]
    if len(possible) == 1:
        return possible[0]
    described = f"{rows.name} has numbers from {lowest:.0f} to {largest:.0f}"
    if possible:
        raise InputError(
            f"{described}, which may count the {count:,} rows of {array.name} from 0 or from 1. Write "
            "`from: 0` for Python, or `from: 1` for MATLAB and R, beside `rows`."
        )
    raise InputError(
        f"{described}, which do not all lie among the {count:,} rows of {array.name}. Check `rows`, and any "
        "`from` beside it."
    )


def has_a_row_for_each_item(array: Array, view: Repeated) -> bool:
    """Return whether an array, such as the labels, has as many rows as a repeated view has items."""
    shape = array.values.shape
    return view.count in shape and len(view.choices.values) not in shape


def check_same_order(arrays: Sequence[Repeated]) -> None:
    """Refuse tables that are repeated by their row numbers, if their ids stand in different orders."""
    with_ids = [one.array for one in arrays if one.array.has_own_ids and not one.is_by_id]
    for array in with_ids[1:]:
        if list(ids_of(array)) != list(ids_of(with_ids[0])):
            raise InputError(
                f"{with_ids[0].name} and {array.name} have different ids, or have them in another order, and "
                "`rows` holds row numbers. Sort both tables alike, or let `rows` hold the ids."
            )


def expanded(array: Array, choices: Array) -> Array:
    """Return the array with a row for each example. One that chooses no row gets NaN, or an empty name."""
    is_absent = np.isnan(choices.values[:, 0])
    rows = np.where(is_absent, 0, choices.values[:, 0]).astype(int)
    values = array.values[rows]
    if is_absent.any() and array.is_labels:
        values = as_dense(values)
        values = values if _are_names(values) else values.astype(float)
        values[is_absent] = "" if _are_names(values) else np.nan
    lines = [array.lines[row] for row in rows] if array.lines else ()
    notes = [*array.notes, *choices.notes]
    unused = array.values.shape[0] - len(np.unique(rows[~is_absent]))
    if unused and not array.is_labels:
        notes.append(
            f"{unused:,} of the rows of {array.source.name} were left out, because `rows` never names them."
        )
    return replace(array, values=values, ids=choices.ids, lines=lines, notes=notes)


def item_numbers(choices: Sequence[Array], listed: int) -> np.ndarray:
    """Return each example's item, from the `choices` of the repeated views, whose arrays list so many items.

    An example that lacks those views is an item of its own, with a number past the `listed` ones.
    """
    numberings = []
    for array in choices:
        numbers = array.values[:, 0].copy()
        is_absent = np.isnan(numbers)
        numbers[is_absent] = np.nanmax(numbers, initial=listed - 1) + 1 + np.arange(is_absent.sum())
        numberings.append(numbers.astype(np.int64))
    for array, numbers in zip(choices, numberings, strict=True):
        if not np.array_equal(first_rows(numbers), first_rows(numberings[0])):
            raise InputError(
                f"two views are repeated in different ways, by {choices[0].name} and by {array.name}, so it "
                "is unclear which rows are one item. Give them the same `rows`, or keep `rows` for only one."
            )
    return numberings[0]
