"""Counting the items by how many members they share with a query, 64 items at a time.

Both kinds of code are sets: of the bits that are 1, or of signed indices. So are an item's labels. A distance
follows from the sizes of two sets and of their overlap, and relevance from the overlap of their labels.

The database is held as one bit mask for each possible member, which marks the items that have it. Adding the
masks of a query's members, as one adds binary numbers on paper, gives the digits of every item's overlap. The
items are then split on one digit after another, and each split is counted by a popcount.
"""

from typing import Any

import numpy as np

from hashbench.core.compiled import inline, intrinsic, kernel
from hashbench.evaluation.ties import Labels

_WORDS = 256
"""Of 64 items each, in a stretch of the database. A stretch's masks fit the CPU's nearest caches."""
_CARRY = 63
"""The row of `digits` that holds carries, above all the digits that sums can have."""
_PRESENT, _EMPTY = 0, 1
"""The first two masks mark every item, and none. Those of the labels and of the members follow."""


class Masks:
    """The database. Items of one class, such as those with equally many members, stand together.

    Args:
        members: Booleans, items x possible members.
        classes: Each item's class, counted from 0 to at most 65,535.
    """

    def __init__(self, members: np.ndarray, classes: np.ndarray, labels: Labels):
        sizes = np.bincount(classes)
        words = -(-sizes // 64)  # Each class is filled up to whole words, with places that hold no item.
        firsts = words.cumsum() - words
        places = _runs(64 * firsts, sizes)
        items = np.zeros(64 * words.sum(), np.intp)
        items[places] = np.argsort(classes.astype(np.uint16), kind="stable")
        first_two = np.zeros((len(items), 2), bool)
        first_two[places, _PRESENT] = True
        self._masks = np.vstack(
            list(map(_columns_as_masks, (first_two, labels.items.take(items, 0), members.take(items, 0))))
        )
        self._stretches = np.array(
            [
                (kind, start, min(_WORDS, first + count - start))
                for kind, (first, count) in enumerate(zip(firsts.tolist(), words.tolist(), strict=True))
                for start in range(first, first + count, _WORDS)
            ]
        )
        self._grades = labels.grades

    def counts(
        self,
        labels: np.ndarray,
        members: list[np.ndarray],
        places: np.ndarray,
        steps: list[int],
        groups: np.ndarray,
    ) -> np.ndarray:
        """For some queries, the items of each group and grade.

        The queries' `members` come in one or more parts, which together have the database's columns. An item
        starts at `places[query, its class]` in the table `groups`. Each member that it shares with part p of
        the query moves it by `steps[p]`.
        """
        sizes = np.column_stack([part.sum(axis=1) for part in (labels, *members)])
        filled = -(-sizes // 8) * 8  # Each part is filled up to eights, with the empty mask.
        ends = filled.cumsum().reshape(sizes.shape)
        listed = np.full(ends[-1, -1], _EMPTY, np.uint32)
        listed[_runs(ends - filled, sizes)] = 2 + np.nonzero(np.hstack([labels, *members]))[1]
        _, binary_digits = np.frexp(sizes)
        parts = np.stack([ends - filled, ends, binary_digits], axis=2)
        counts = np.zeros((len(labels), int(groups.max()) + 1, self._grades), np.uint32)
        _count(self._masks, self._stretches, parts, listed, places, np.array([0, *steps]), groups, counts)
        return counts


def _runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Runs of consecutive numbers, one after the other."""
    starts, lengths = starts.ravel(), lengths.ravel()
    return np.arange(lengths.sum()) + np.repeat(starts - (lengths.cumsum() - lengths), lengths)


def _columns_as_masks(flags: np.ndarray) -> np.ndarray:
    """One row of words for each column. It is `np.packbits` down the columns, at several times the speed."""
    eights = flags.view(np.uint8).reshape(len(flags) // 8, 8, flags.shape[1])
    packed = eights[:, 0].copy()
    for bit in range(1, 8):
        packed |= eights[:, bit] * np.uint8(2**bit)
    return np.ascontiguousarray(packed.T).view(np.uint64)


@intrinsic
def _popcount(typing_context: Any, value: Any) -> Any:
    from numba import types

    return types.int64(value), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@inline
def _sum_and_carry(a: Any, b: Any, c: Any) -> Any:
    return a ^ b ^ c, a & b | (a ^ b) & c


@inline
def _add(masks: Any, first: int, words: int, members: Any, digits: Any, low: int, high: int) -> None:
    """Sum the members' masks in `digits[low:high]`, lowest digit first. The three rows above are overwritten.

    Eight are added at a time, so that the three lowest digits are seldom stored.
    """
    for digit in range(low, high + 3):
        for w in range(words):
            digits[digit, w] = 0
    for at in range(0, len(members), 8):
        m0, m1, m2, m3, m4, m5, m6, m7 = members[at : at + 8]
        for w in range(words):
            ones, twos, fours, x = digits[low, w], digits[low + 1, w], digits[low + 2, w], first + w
            ones, a = _sum_and_carry(ones, masks[m0, x], masks[m1, x])
            ones, b = _sum_and_carry(ones, masks[m2, x], masks[m3, x])
            ones, c = _sum_and_carry(ones, masks[m4, x], masks[m5, x])
            ones, d = _sum_and_carry(ones, masks[m6, x], masks[m7, x])
            twos, e = _sum_and_carry(twos, a, b)
            twos, f = _sum_and_carry(twos, c, d)
            fours, carry = _sum_and_carry(fours, e, f)
            digits[low, w], digits[low + 1, w], digits[low + 2, w] = ones, twos, fours
            digits[_CARRY, w] = carry
        for digit in range(low + 3, high):
            for w in range(words):
                before, carry = digits[digit, w], digits[_CARRY, w]
                digits[digit, w], digits[_CARRY, w] = before ^ carry, before & carry


@inline
def _split(sets: Any, about: Any, words: int, digits: Any, worth: Any, groups: Any, counts: Any) -> None:
    """`sets` is a stack that starts with all items. The top one is split on its next digit, or counted."""
    top = 0
    while top >= 0:
        digit, place, grade, items = about[top, 0] - 1, about[top, 1], about[top, 2], about[top, 3]
        if digit < 0 or items == 0:
            if items:
                counts[groups[place], grade] += items
            top -= 1
            continue
        ones = 0
        for w in range(words):
            sets[top + 1, w] = with_one = sets[top, w] & digits[digit, w]
            sets[top, w] ^= with_one
            ones += _popcount(with_one)
        about[top, 0], about[top, 3] = digit, items - ones
        top += 1
        about[top, 0], about[top, 3] = digit, ones
        about[top, 1], about[top, 2] = place + worth[digit, 0], grade + worth[digit, 1]


@kernel("u8[:, ::1], i8[:, ::1], i8[:, :, ::1], u4[::1], i8[:, ::1], i8[::1], i8[::1], u4[:, :, ::1]")
def _count(
    masks: Any, stretches: Any, parts: Any, members: Any, places: Any, steps: Any, groups: Any, counts: Any
) -> None:
    """`parts[q, p]` is a start and an end in `members`, and the digits of a sum. Part 0 is the labels."""
    digits, sets = np.empty((_CARRY + 1, _WORDS), np.uint64), np.empty((_CARRY, _WORDS), np.uint64)
    worth = np.empty((_CARRY, 2), np.int64)  # What each digit adds to an item's place and to its grade.
    about = np.empty((_CARRY, 4), np.int64)  # Of each set: its digits left, place, grade and size.
    for stretch in range(len(stretches)):
        kind, first, words = stretches[stretch, 0], stretches[stretch, 1], stretches[stretch, 2]
        first, words, size = np.uintp(first), np.uintp(words), 0
        for w in range(words):
            size += _popcount(masks[_PRESENT, first + w])
        for q in range(len(counts)):
            used = 0
            for part in range(parts.shape[1]):
                low, used = used, used + parts[q, part, 2]
                _add(masks, first, words, members[parts[q, part, 0] : parts[q, part, 1]], digits, low, used)
                if part == 0 and counts.shape[2] == 2:  # Any shared label gives grade 1.
                    for digit in range(1, used):
                        for w in range(words):
                            digits[0, w] |= digits[digit, w]
                    used = min(used, 1)
                for digit in range(low, used):
                    value = 1 << (digit - low)
                    worth[digit, 0], worth[digit, 1] = value * steps[part], value * (part == 0)
            for w in range(words):
                sets[0, w] = masks[_PRESENT, first + w]
            about[0, 0], about[0, 1], about[0, 2], about[0, 3] = used, places[q, kind], 0, size
            _split(sets, about, words, digits, worth, groups, counts[q])
