"""Putting the rows of several tables in one order, by their ids."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.headings import are_counting_numbers
from hashbench.data.files.reading import Array


def joined_by_id(arrays: list[Array]) -> list[Array]:
    """Return the arrays with their rows in one order, which is the order that most of them have already."""
    has_ids = _which_have_ids(arrays)
    with_ids = [array for array, has in zip(arrays, has_ids, strict=True) if has]
    without_ids = [array for array, has in zip(arrays, has_ids, strict=True) if not has]
    if len(with_ids) > 1:
        _check_ids(with_ids)
    orders = Counter(tuple(array.ids) for array in with_ids)
    if without_ids and (len(orders) > 1 or any(map(_are_shuffled_row_numbers, orders))):
        raise InputError(
            f"the ids of {' and '.join(array.name for array in with_ids)} are not in one rising order, and "
            f"{without_ids[0].name} has none. Give it the same ids or, to pair the rows as they stand, "
            "`drop` each id column."
        )
    if len(orders) < 2:
        return arrays
    order = max(orders, key=lambda ids: (orders[ids], are_counting_numbers(ids)))
    return [_in_order(array, order) for array in arrays]


def _which_have_ids(arrays: list[Array]) -> list[bool]:
    """Return whether each array has ids by which its rows can be joined.

    Row numbers, and the headings of a transposed table, may not be meant as ids. They count only if an array
    with real ids has the same ones. Where no array has real ids, they count if two arrays have the same ones.
    """
    id_sets = [frozenset(array.ids) for array in arrays]
    accepted = {frozenset(array.ids) for array in arrays if _has_real_ids(array)}
    if not accepted:
        repeated = {ids for ids in id_sets if ids and id_sets.count(ids) > 1}
        if len(repeated) == 1:
            accepted = repeated
    return [ids in accepted for ids in id_sets]


def _has_real_ids(array: Array) -> bool:
    return bool(array.ids) and not array.transposed and not are_counting_numbers(array.ids)


def _are_shuffled_row_numbers(ids: tuple[str, ...]) -> bool:
    rising = tuple(sorted(ids, key=lambda text: (len(text), text)))
    return ids != rising and are_counting_numbers(rising)


def _in_order(array: Array, order: Sequence[str]) -> Array:
    row_of = {row_id: row for row, row_id in enumerate(array.ids)}
    return replace(array, values=array.values[[row_of[row_id] for row_id in order]])


def _check_ids(arrays: list[Array]) -> None:
    """Refuse an id that is repeated within an array, and an id that the first array lacks."""
    first = arrays[0]
    for array in arrays:
        repeated = [row_id for row_id, count in Counter(array.ids).items() if count > 1]
        if repeated:
            raise InputError(
                f"{array.name} repeats the ids {abridged(repeated)}. Give each example one row, with any "
                "several labels in one cell. If that column holds no ids, name the `id` column, or `drop` "
                "this one."
            )
        unknown = sorted(set(array.ids) - set(first.ids))
        if unknown:
            raise InputError(
                f"the ids differ: {array.name} has {abridged(unknown)}, and {first.name} has not. Give "
                "them the same ids or, to pair the rows as they stand, `drop` each id column."
            )
