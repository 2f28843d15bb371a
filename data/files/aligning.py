"""Arrays that describe the same examples, each turned and ordered to have one row for each example."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.reading import Array, counts_rows, with_chosen_columns

_SAY_HOW = "Say how it lies, with {variable: ..., examples: rows} or `columns`."


def aligned(parts: Sequence[Sequence[Array]], rows_by_default: bool = False) -> list[list[Array]]:
    """Each part, such as the queries, has as many examples as the length that all its arrays share."""
    everywhere = set.intersection(*(_lengths(array) for part in parts for array in part))
    counts = [_examples(part, everywhere if len(parts) > 1 else set()) for part in parts]
    # Vectors are saved either way round, so only matrices show how the author laid the examples out.
    in_columns = [
        [_lies_in_columns(array, count) for array in part] for part, count in zip(parts, counts, strict=True)
    ]
    result = []
    for part, count, known in zip(parts, counts, in_columns, strict=True):
        turned = []
        for place, array in enumerate(part):
            across = array.values.shape[0] != count or array.how.examples == "columns"
            if array.values.shape == (count, count) and not array.how.examples:
                ways = {other[place] for other in in_columns} - {None} or set(known) - {None}
                across = _square_lies_in_columns(array, ways, rows_by_default)
            turned.append(_transposed(array) if across else array)
        result.append(_joined(list(map(with_chosen_columns, turned))))
    return [[*map(_with_columns_of, part, result[0]), *part[len(result[0]) :]] for part in result]


def _with_columns_of(array: Array, first: Array) -> Array:
    """Tables of two parts may have the same headings in another order."""
    headings = list(array.headings)
    if headings == list(first.headings) or not sorted(headings) == sorted(set(headings)) == sorted(
        first.headings
    ):
        return array
    return replace(
        array, values=array.values[:, list(map(headings.index, first.headings))], headings=first.headings
    )


def _lengths(array: Array) -> set[int]:
    shape = array.values.shape
    if not 1 <= len(shape) <= 2:
        raise InputError(
            f"{array.name} has the shape {shape}, and a matrix is needed, with one row for each example. "
            "Pool or flatten the other axes, as with X.mean(axis=1) or X.reshape(len(X), -1)."
        )
    return set({"rows": shape[:1], "columns": shape[-1:], None: shape}[array.how.examples])


def _examples(part: Sequence[Array], widths: set[int]) -> int:
    """`widths` are lengths that the other parts' arrays have too."""
    shared, shapes = set.intersection(*map(_lengths, part)), [array.values.shape for array in part]
    shared = shared - {1} - widths or shared - {1} or shared
    rows = {shape[0] for shape in shapes}
    count = shapes[0][0] if rows <= shared and len(rows) == 1 else max(shared, default=0)
    # All that they share is a width if, turned, there would be more labels than examples.
    only_a_width = all(shape[0] > count for shape in shapes) and not any(a.how.examples for a in part)
    if not count or only_a_width:
        sizes = "; ".join(f"{array.name} is {' x '.join(map(str, array.values.shape))}" for array in part)
        remarks = " ".join(array.remark for array in part if array.remark)
        raise InputError(
            f"unequal row counts: {sizes}. Each needs one row (or one column) for each example; check "
            "whether a "
            f"file is cut short. {remarks}".strip()
        )
    if max(shared) > count:
        raise InputError(f"{part[0].name} may hold {count:,} or {max(shared):,} examples. {_SAY_HOW}")
    return count


def _lies_in_columns(array: Array, count: int) -> bool | None:
    shape = array.values.shape
    if array.how.examples:
        return array.how.examples == "columns"
    return shape[0] != count if len(set(shape)) == 2 and 1 not in shape else None


def _square_lies_in_columns(array: Array, others: set[bool | None], rows_by_default: bool) -> bool:
    if len(others) == 1 and not array.ids:
        return others == {True}
    if rows_by_default or array.headings or not (array.values != array.values.T).sum():
        return False
    raise InputError(f"{array.name} is square, so its rows or its columns may be the examples. {_SAY_HOW}")


def _transposed(array: Array) -> Array:
    headings = [str(place + 1) for place in range(array.values.shape[0])] if array.headings else []
    return replace(array, values=array.values.T, ids=array.headings, headings=headings, across=True)


def _joined(arrays: list[Array]) -> list[Array]:
    """In the order of the ids that most of them have."""
    sets = [frozenset(array.ids) for array in arrays]
    own = [bool(a.ids) and not (a.across or counts_rows(a.ids)) for a in arrays]
    # Row numbers and headings count as ids only where another table has the same ones.
    named = [
        a for a, ids, sure in zip(arrays, sets, own, strict=True) if sure or (ids and sets.count(ids) > 1)
    ]
    if any(own):
        named = [
            a for a in named if frozenset(a.ids) in {ids for ids, sure in zip(sets, own, strict=True) if sure}
        ]
    elif len({frozenset(array.ids) for array in named}) > 1:
        return arrays
    orders = Counter(tuple(array.ids) for array in named)
    if len(named) > 1:
        _check_ids(named)
    is_shuffled = any(
        ids != (rising := tuple(sorted(ids, key=lambda id: (len(id), id)))) and counts_rows(rising)
        for ids in orders
    )
    if len(named) < len(arrays) and (len(orders) > 1 or is_shuffled):
        without = next(array for array in arrays if not any(array is other for other in named))
        raise InputError(
            f"the ids of {' and '.join(array.name for array in named)} are not in one rising order, and "
            f"{without.name} has none. Give it the same ids or, to pair the rows as they stand, `drop` each "
            "id column."
        )
    if len(orders) < 2:
        return arrays
    order = max(orders, key=lambda ids: (orders[ids], counts_rows(ids)))
    return [replace(a, values=a.values[np.argsort(a.ids)[np.argsort(np.argsort(order))]]) for a in arrays]


def _check_ids(named: list[Array]) -> None:
    for array in named:
        if repeated := [id for id, count in Counter(array.ids).items() if count > 1]:
            raise InputError(
                f"{array.name} repeats the ids {abridged(repeated)}. Give each example one row, with any "
                "several labels in one cell. If that column holds no ids, name the `id` column, or `drop` "
                "this one."
            )
        if others := sorted(set(array.ids) - set(named[0].ids)):
            raise InputError(
                f"the ids differ: {array.name} has {abridged(others)}, and {named[0].name} has not. Give "
                "them the same ids or, to pair the rows as they stand, `drop` each id column."
            )
