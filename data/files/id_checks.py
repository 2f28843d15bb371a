"""Refusing ids by which tables would be joined wrongly."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.array import Array
from hashbench.data.files.formats.cells import has_stray_bytes, printable

MIN_SHARED = 0.5
"""Two lists name the same examples if over this share of the shorter one stands in the other."""


def ids_of(array: Array) -> Sequence[str]:
    return array.ids.texts if array.ids else ()


def loosely(text: str) -> str:
    """Return an id without what programs often change in one: case, accents, punctuation and padding.

    For example, R turns S-07 into S.07 and 7a into X7a, and a spreadsheet turns 007 into 7.
    """
    text = unicodedata.normalize("NFKD", text).casefold()
    text = re.sub(r"^x(?=\d)|(?<=\d)\.0$|\.(?:jpe?g|png)$", "", text)
    return " ".join(part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\W\d_]+", text))


def shared_share(first: Sequence[str], second: Sequence[str]) -> float:
    """Return the share of the shorter list of ids that stands in the other, however it is spelt."""
    smaller = min(len(set(first)), len(set(second)))
    if not smaller:
        return 0
    shared = len(set(first) & set(second))
    if 2 * shared <= smaller:
        shared = max(shared, len(set(map(loosely, first)) & set(map(loosely, second))))
    return shared / smaller


def check_distinct(array: Array) -> None:
    """Refuse an id that stands twice in a table."""
    counts = Counter(ids_of(array))
    repeated = [text or "(empty)" for text, count in counts.items() if count > 1]
    if repeated:
        raise InputError(
            f"{array.name} repeats the ids {abridged(repeated)}. Give each example one row, and put all of "
            "an example's labels in one cell. If the repeated values are not ids, name the right column "
            "with `id` beside the table's `path`, or leave the wrong column out with `drop`."
        )


def check_spellings(array: Array, other: Array, how_to_pair: str) -> None:
    """Refuse two tables whose unmatched ids are likely to be the same ids, spelt in two ways."""
    for one, another in (array, other), (other, array):
        _check_unmatched_ids_are_legible(one, set(ids_of(another)))
    shared = set(ids_of(array)) & set(ids_of(other))
    own = [text for text in ids_of(array) if text not in shared]
    others = {loosely(text): text for text in ids_of(other) if text not in shared}
    alike = [text for text in own if loosely(text) in others]
    if alike:
        raise InputError(
            f"the ids differ in spelling: {array.name} has {abridged(alike)}, where {other.name} has "
            f"{abridged([others[loosely(text)] for text in alike])}. Spell the ids the same way in both "
            "tables."
        )
    if 2 * len(shared) < min(len(ids_of(array)), len(ids_of(other))):
        raise InputError(
            f"the ids differ, and only {len(shared):,} appear in both tables: {array.name} has "
            f"{abridged(own)}, and {other.name} has {abridged(list(others.values()))}. Give both tables the "
            f"same ids. {how_to_pair}"
        )


def _check_unmatched_ids_are_legible(array: Array, known: set[str]) -> None:
    for line, text in zip(array.lines, ids_of(array), strict=True):
        if text in known:
            continue
        if not text:
            raise InputError(f"{array.name}, {line}: the id is empty. Fill it in.")
        if has_stray_bytes(text) or re.search(r"\\x[89a-f][0-9a-f]", text):
            raise InputError(
                f"{array.name}, {line}: the id {printable(text)} is not UTF-8. Save the file as UTF-8, or "
                f"state its encoding, as in {array.with_option('encoding: cp1252')}."
            )


def check_unnamed_ids(arrays: list[Array]) -> None:
    """Refuse tables that would be paired by position, although their ids show another pairing."""
    entries = []
    for array, other in permutations(arrays, 2):
        if array.table_name == other.table_name or array.has_own_ids:
            continue
        option = _option_to_join(array, other)
        if option:
            entries.append(array.with_option(option))
    if entries:
        raise InputError(
            "some tables seem to hold the ids of the examples in a place where hashbench does not look for "
            f"ids. To match the tables' rows by those ids, write {' and '.join(dict.fromkeys(entries))}. To "
            "match the rows by their position, give the same tables the option `id: false`."
        )


def _option_to_join(array: Array, other: Array) -> str:
    """Return the option with which an array gets the ids that the other has or may have, if there is one."""
    others = list(other.possible_ids.values())
    if other.has_own_ids:
        others.append(list(ids_of(other)))
    first_line = _first_line_as_ids(array)
    for known in others:
        for heading, cells in array.possible_ids.items():
            is_feature = heading in array.headings
            if shared_share(cells, known) > MIN_SHARED and (is_feature or cells != known):
                return f"id: {heading}"
        if shared_share(first_line, known) > MIN_SHARED:
            return "header: true"
    return ""


def _first_line_as_ids(array: Array) -> list[str]:
    """Return the first line of a transposed table with no ids, if that line holds distinct whole numbers."""
    if not (array.transposed and array.lines) or array.ids or array.how.id is False:
        return []
    numbers = {f"{value:.0f}" for value in array.values[:, 0] if value == np.round(value)}
    return list(numbers) if len(numbers) == array.values.shape[0] else []
