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
from hashbench.evaluation.relevance import Relevance

_WORDS = 256
"""A word holds one bit for each of 64 items. The database is counted in chunks of this many words, so that
the masks of a chunk fit the CPU's fastest caches."""
_CARRY = 63
"""The row of `digits` that holds carries, above all the digits that sums can have."""
_PRESENT = 0
"""The first mask marks every item."""
_EMPTY = 1
"""The second mask marks no item. The masks of the labels follow, and then the masks of the members."""
_DIGITS_LEFT, _PLACE, _GRADE, _SIZE = range(4)
"""The columns of `stack`, which describes each set of items that waits to be split."""


class Masks:
    """The database as bit masks. The items of one class, such as those of one size, stand together.

    Args:
        members: Booleans, items x possible members.
        classes: Each item's class, counted from 0 to at most 65,535.
    """

    def __init__(self, members: np.ndarray, classes: np.ndarray, relevance: Relevance):
        sizes = np.bincount(classes)
        # Each class is padded to whole words, with places that hold no item.
        words = (sizes + 63) // 64
        first_words = words.cumsum() - words
        places = _runs(64 * first_words, sizes)
        items = np.zeros(64 * words.sum(), np.intp)
        items[places] = np.argsort(classes.astype(np.uint16), kind="stable")

        present_and_empty = np.zeros((len(items), 2), bool)
        present_and_empty[places, _PRESENT] = True
        matrices = present_and_empty, relevance.item_labels.take(items, axis=0), members.take(items, axis=0)
        self._masks = np.vstack([_columns_as_masks(flags) for flags in matrices])

        chunks = []
        for item_class, (first, count) in enumerate(zip(first_words.tolist(), words.tolist(), strict=True)):
            end = first + count
            for start in range(first, end, _WORDS):
                chunks.append((item_class, start, min(_WORDS, end - start)))
        self._chunks = np.array(chunks)
        self._grades = relevance.grades

    def counts(
        self,
        labels: np.ndarray,
        members: list[np.ndarray],
        places: np.ndarray,
        steps: list[int],
        groups: np.ndarray,
    ) -> np.ndarray:
        """Return the number of items for each query, group and grade.

        The queries' `members` come in one or more parts, which together have the database's columns. An item
        starts at `places[query, its class]` in the table `groups`. Each member that it shares with part p of
        the query moves it by `steps[p]`.
        """
        sizes = np.column_stack([part.sum(axis=1) for part in (labels, *members)])
        # One long list names the masks of each part of each query. Masks are added eight at a time, so the
        # empty mask pads each part to a multiple of eight.
        padded_sizes = (sizes + 7) // 8 * 8
        ends = padded_sizes.cumsum().reshape(sizes.shape)
        starts = ends - padded_sizes
        _, columns = np.nonzero(np.hstack([labels, *members]))
        listed = np.full(ends[-1, -1], _EMPTY, np.uint32)
        listed[_runs(starts, sizes)] = _EMPTY + 1 + columns
        _, binary_digits = np.frexp(sizes)
        parts = np.stack([starts, ends, binary_digits], axis=2)
        counts = np.zeros((len(labels), int(groups.max()) + 1, self._grades), np.uint32)
        _count(self._masks, self._chunks, parts, listed, places, np.array([0, *steps]), groups, counts)
        return counts


def _runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return runs of consecutive numbers. The starts [0, 10] and lengths [2, 3] give [0, 1, 10, 11, 12]."""
    starts = starts.ravel()
    lengths = lengths.ravel()
    starts_in_result = lengths.cumsum() - lengths
    return np.arange(lengths.sum()) + np.repeat(starts - starts_in_result, lengths)


def _columns_as_masks(flags: np.ndarray) -> np.ndarray:
    """Pack each column into a row of words. This is several times as fast as `np.packbits` down columns."""
    eights = flags.view(np.uint8).reshape(len(flags) // 8, 8, flags.shape[1])
    packed = eights[:, 0].copy()
    for bit in range(1, 8):
        packed |= eights[:, bit] * np.uint8(2**bit)
    return np.ascontiguousarray(packed.T).view(np.uint64)


@intrinsic
def _popcount(typing_context: Any, value: Any) -> Any:
    """Count the ones in a word, with one instruction of the CPU."""
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(value), generate


@inline
def _sum_and_carry(a: Any, b: Any, c: Any) -> Any:
    """Add three words bit by bit, and return the low digits and the carries of the 64 sums."""
    total = a ^ b ^ c
    carry = (a & b) | ((a ^ b) & c)
    return total, carry


@inline
def _add(masks: Any, first: int, words: int, members: Any, digits: Any, low: int, high: int) -> None:
    """Sum the members' masks in `digits[low:high]`, lowest digit first. The three rows above are overwritten.

    Eight masks are added at a time, so that the three lowest digits are seldom stored.
    """
    for digit in range(low, high + 3):
        for w in range(words):
            digits[digit, w] = 0
    for at in range(0, len(members), 8):
        m0, m1, m2, m3, m4, m5, m6, m7 = members[at : at + 8]
        for w in range(words):
            x = first + w
            ones = digits[low, w]
            twos = digits[low + 1, w]
            fours = digits[low + 2, w]
            ones, a = _sum_and_carry(ones, masks[m0, x], masks[m1, x])
            ones, b = _sum_and_carry(ones, masks[m2, x], masks[m3, x])
            ones, c = _sum_and_carry(ones, masks[m4, x], masks[m5, x])
            ones, d = _sum_and_carry(ones, masks[m6, x], masks[m7, x])
            twos, e = _sum_and_carry(twos, a, b)
            twos, f = _sum_and_carry(twos, c, d)
            fours, carry = _sum_and_carry(fours, e, f)
            digits[low, w] = ones
            digits[low + 1, w] = twos
            digits[low + 2, w] = fours
            digits[_CARRY, w] = carry
        for digit in range(low + 3, high):
            for w in range(words):
                before = digits[digit, w]
                carry = digits[_CARRY, w]
                digits[digit, w] = before ^ carry
                digits[_CARRY, w] = before & carry


@inline
def _split(sets: Any, stack: Any, words: int, digits: Any, worth: Any, groups: Any, counts: Any) -> None:
    """Split the items on one digit after another, and add the size of each final set to `counts`.

    `sets` holds the masks of the sets that wait, and `stack` describes them. At first there is one set, with
    all the items. The top set is split on its next digit. If it has no digit left, it is counted.
    """
    top = 0
    while top >= 0:
        digit = stack[top, _DIGITS_LEFT] - 1
        place = stack[top, _PLACE]
        grade = stack[top, _GRADE]
        items = stack[top, _SIZE]
        if digit < 0 or items == 0:
            if items:
                counts[groups[place], grade] += items
            top -= 1
            continue
        # The items whose digit is 1 move to a new set on top, and the others stay.
        ones = 0
        for w in range(words):
            with_one = sets[top, w] & digits[digit, w]
            sets[top + 1, w] = with_one
            sets[top, w] ^= with_one
            ones += _popcount(with_one)
        stack[top, _DIGITS_LEFT] = digit
        stack[top, _SIZE] = items - ones
        top += 1
        stack[top, _DIGITS_LEFT] = digit
        stack[top, _SIZE] = ones
        stack[top, _PLACE] = place + worth[digit, 0]
        stack[top, _GRADE] = grade + worth[digit, 1]


@kernel("u8[:, ::1], i8[:, ::1], i8[:, :, ::1], u4[::1], i8[:, ::1], i8[::1], i8[::1], u4[:, :, ::1]")
def _count(
    masks: Any, chunks: Any, parts: Any, members: Any, places: Any, steps: Any, groups: Any, counts: Any
) -> None:
    """Fill in `counts`, as `Masks.counts` describes.

    A row of `chunks` holds a class of items, a first word and a number of words. `parts[q, p]` holds the
    start and the end of a part in `members`, and the number of digits of its sum. Part 0 is the labels.
    """
    digits = np.empty((_CARRY + 1, _WORDS), np.uint64)
    worth = np.empty((_CARRY, 2), np.int64)  # What each digit adds to an item's place and to its grade.
    sets = np.empty((_CARRY, _WORDS), np.uint64)
    stack = np.empty((_CARRY, 4), np.int64)
    for chunk in range(len(chunks)):
        item_class = chunks[chunk, 0]
        first = np.uintp(chunks[chunk, 1])
        words = np.uintp(chunks[chunk, 2])
        size = 0
        for w in range(words):
            size += _popcount(masks[_PRESENT, first + w])
        for q in range(len(counts)):
            used = 0
            for part in range(parts.shape[1]):
                low = used
                used += parts[q, part, 2]
                _add(masks, first, words, members[parts[q, part, 0] : parts[q, part, 1]], digits, low, used)
                if part == 0 and counts.shape[2] == 2:  # Any shared label gives grade 1.
                    for digit in range(1, used):
                        for w in range(words):
                            digits[0, w] |= digits[digit, w]
                    used = min(used, 1)
                for digit in range(low, used):
                    value = 1 << (digit - low)
                    worth[digit, 0] = value * steps[part]
                    worth[digit, 1] = value if part == 0 else 0
            for w in range(words):
                sets[0, w] = masks[_PRESENT, first + w]
            stack[0, _DIGITS_LEFT] = used
            stack[0, _PLACE] = places[q, item_class]
            stack[0, _GRADE] = 0
            stack[0, _SIZE] = size
            _split(sets, stack, words, digits, worth, groups, counts[q])
