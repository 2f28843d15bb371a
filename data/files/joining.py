"""Putting the rows of several tables in one order, by their ids."""

from collections import Counter
from dataclasses import replace

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.array import ABOUT_SEVERAL_CAPTIONS, Array
from hashbench.data.files.formats.cells import printable
from hashbench.data.files.formats.ids import are_counting_numbers
from hashbench.data.files.id_checks import (
    check_distinct,
    check_spellings,
    check_unnamed_ids,
    ids_of,
)


def joined_by_id(arrays: list[Array], absent_is_missing: bool) -> list[Array]:
    """Return arrays whose rows are the same examples in one order. Each has a row for each example already.

    With `absent_is_missing`, a table gets an empty row for each id that it lacks.
    """
    check_unnamed_ids(arrays)
    if _are_columns_of_one_table(arrays):
        return arrays
    if len({array.values.shape[0] for array in arrays}) > 1:
        _check_all_have_names(arrays)
        with_ids = arrays
    else:
        with_ids = _joinable(arrays)
    without_ids = [array for array in arrays if array not in with_ids]
    if len(with_ids) > 1:
        for array in with_ids:
            check_distinct(array)
    if len({frozenset(ids_of(array)) for array in with_ids}) > 1:
        return _joined_with_gaps(with_ids, without_ids, absent_is_missing)
    if without_ids:
        _check_in_one_order(with_ids, without_ids[0])
        return arrays
    return _in_commonest_order(arrays)


def _in_commonest_order(arrays: list[Array]) -> list[Array]:
    """Put tables that have the same ids in the order that most of them have already."""
    counts = Counter(tuple(ids_of(array)) for array in arrays)
    if len(counts) == 1:
        return arrays
    order = max(counts, key=lambda ids: (counts[ids], are_counting_numbers(ids)))
    return [array.reordered(order) for array in arrays]


def _check_in_one_order(with_ids: list[Array], without_ids: Array) -> None:
    """Refuse to pair an array that has no ids with tables whose order is in doubt."""
    orders = {tuple(ids_of(array)) for array in with_ids}
    if len(orders) > 1 or any(map(_are_shuffled_row_numbers, orders)):
        raise InputError(
            f"{without_ids.name} has no ids, so its rows can only be matched by position. That is unsafe, "
            f"because the rows of {' and '.join(array.name for array in with_ids)} are shuffled or in "
            f"different orders. Add the same ids to {without_ids.name}. "
            f"{_how_to_pair_by_position(with_ids[0])}"
        )


def _are_columns_of_one_table(arrays: list[Array]) -> bool:
    """Return whether the arrays have the same rows of one file, so that an id may stand in several rows."""
    first = arrays[0]
    origins = {array.table_name for array in arrays}
    have_same_rows = all(array.lines == first.lines and array.ids == first.ids for array in arrays)
    return len(origins) == 1 and have_same_rows


def _joinable(arrays: list[Array]) -> list[Array]:
    """Among some arrays of one length, return those that are joined by their ids.

    Ids such as 0, 1, 2, ... may only count the rows, so they need some more evidence.
    """
    joinable = [array for array in arrays if array.has_own_ids]
    # Under a heading such as `id`, they are ids if another table's ids are whole numbers too.
    numbered = [array for array in arrays if _has_numbered_ids(array)]
    if len(numbered) > 1 or any(all(map(str.isdecimal, ids_of(array))) for array in joinable):
        joinable += numbered
    id_sets = [frozenset(ids_of(array)) for array in arrays]
    accepted = {frozenset(ids_of(array)) for array in joinable}
    # Where no table has other ids, they are ids if two tables have the same ones.
    repeated = {ids for ids in id_sets if ids and id_sets.count(ids) > 1}
    if not accepted and len(repeated) == 1:
        accepted = repeated
    return [array for array, ids in zip(arrays, id_sets, strict=True) if ids in accepted]


def _has_numbered_ids(array: Array) -> bool:
    """Return whether the array has whole numbers under a heading such as `id`."""
    if not array.ids or array.ids.is_index or array.transposed:
        return False
    return all(map(str.isdecimal, array.ids.texts))


def _are_shuffled_row_numbers(ids: tuple[str, ...]) -> bool:
    rising = tuple(sorted(ids, key=lambda text: (len(text), text)))
    return ids != rising and are_counting_numbers(rising)


def _check_all_have_names(arrays: list[Array]) -> None:
    """Refuse arrays of unequal length unless their ids name the examples. A row counter names none."""
    sizes = "; ".join(f"{array.name} has {array.values.shape[0]:,}" for array in arrays)
    start = f"the arrays have unequal row counts: {sizes}. Check whether a file is cut short."
    if not any(array.is_labels for array in arrays):
        start += f" {ABOUT_SEVERAL_CAPTIONS}"
    all_only_count = all(array.ids and array.ids.only_count for array in arrays)
    for array in arrays:
        if not array.ids:
            cause = f"The tables cannot be joined by id, because {array.name} has no ids. {array.remark}"
        elif array.ids.is_index or all_only_count or (array.transposed and array.ids.only_count):
            cause = (
                f"The tables are not joined by id, because the ids of {array.name} may be mere row numbers."
            )
            if not array.transposed:
                stated = array.with_option(f"id: {array.ids.heading}")
                cause += f" If the ids name the same examples in every table, say so, as in {stated}."
        else:
            continue
        raise InputError(f"{start} {cause}".strip())


def _joined_with_gaps(arrays: list[Array], without_ids: list[Array], absent_is_missing: bool) -> list[Array]:
    """Join tables whose ids differ. The labels' examples come first, in the labels' order."""
    main = next((array for array in arrays if array.is_labels), arrays[0])
    others = [array for array in arrays if array is not main]
    for array in others:
        check_spellings(array, main, _how_to_pair_by_position(array))
    order = list(dict.fromkeys(text for array in [main, *others] for text in ids_of(array)))
    gaps = _describe_gaps(arrays, order)
    if without_ids:
        remedy = (
            f"The tables cannot be joined, because {without_ids[0].name} has no ids. Add ids to that array."
        )
        raise InputError(f"the ids differ: {gaps}. {remedy} {_how_to_pair_by_position(others[0])}")
    if not absent_is_missing:
        raise InputError(
            f"the ids differ: {gaps}. Check whether a file is cut short, or has a row that is not an "
            "example, such as a total. If those examples really lack a modality or a label, write `absent: "
            "missing` beside `loader: file` in the config."
        )
    joined = [array.reordered(order) for array in arrays]
    note = f"The tables were joined by id: {gaps}."
    joined[0] = replace(joined[0], notes=[*joined[0].notes, note])
    return joined


def _describe_gaps(arrays: list[Array], ids: list[str]) -> str:
    """Return words that say how many of the ids each file lacks, and that name some of them."""
    phrases = []
    for array in arrays:
        own = set(ids_of(array))
        lacking = [printable(text) for text in ids if text not in own]
        if lacking:
            name = array.table_name.replace(str(array.source), array.source.name)
            phrases.append(f"{name} lacks {len(lacking):,} of the {len(ids):,} ids ({abridged(lacking)})")
    return "; ".join(dict.fromkeys(phrases))


def _how_to_pair_by_position(array: Array) -> str:
    assert array.ids
    option = "id: false" if array.transposed else f"drop: {array.ids.heading}"
    return (
        "To match the rows by their position instead, leave out each table's ids, as in "
        f"{array.with_option(option)}."
    )
