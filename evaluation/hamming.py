"""Ranking binary codes by Hamming distance, without sorting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hashbench.core.compiled import inline, kernel
from hashbench.data.view import blocks
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.ties import Labels, Ties, grade_items, popcount

_STRETCH = 4096  # Items whose distances are computed together, inside the first-level cache.


def rank(queries: Bits, database: Bits, labels: Labels) -> Iterator[tuple[Any, Ties]]:
    """Blocks of queries, each with its ties. Group d holds the items at distance d."""
    planes, groups = np.ascontiguousarray(database.stored.T), queries.bits + 1
    for rows in blocks(len(queries), 1 + 2**16 // (groups * labels.grades)):
        counts = np.zeros((rows.stop - rows.start, groups * labels.grades), np.uint32)
        _count(queries.stored[rows], planes, labels.queries[rows], labels.planes, labels.grades, counts)
        partners = database.stored[np.arange(rows.start, rows.stop) % len(database)]
        distances = np.bitwise_count(queries.stored[rows] ^ partners).sum(axis=1, dtype=np.int64)
        yield rows, Ties(counts.reshape(len(counts), groups, labels.grades), distances)


@inline
def _fill_cells(
    query: Any, planes: Any, start: int, grade: Any, grades: int, partial: Any, cells: Any
) -> None:
    """The cell of each item from `start` on: grades * distance + grade."""
    length = len(cells)
    flags = grade[start : start + length]
    for low in range(0, len(query), 31):  # A byte can sum 31 planes.
        partial[:] = 0
        for p in range(low, min(low + 31, len(query))):
            byte, plane = query[p], planes[p, start : start + length]
            for i in range(length):
                partial[i] += popcount(np.uint8(plane[i] ^ byte))
        if low == 0:
            for i in range(length):
                cells[i] = np.uint32(grades * partial[i]) + flags[i]
        else:
            for i in range(length):
                cells[i] += np.uint32(grades * partial[i])


@kernel("u1[:, ::1], u1[:, ::1], u1[:, ::1], u1[:, ::1], u4, u4[:, ::1]")
def _count(queries: Any, planes: Any, labels: Any, label_planes: Any, grades: int, counts: Any) -> None:
    """Histogram (distance, grade). Plane p holds byte p of every item, so the loops run on vectors.

    Counting is the one step that does not. Where the cells are few, it takes two items at a time, in a
    table of pairs of cells whose row and column sums are the counts.
    """
    size, width = planes.shape[1], np.uint32(counts.shape[1])
    side = np.intp(width) if 4 * width * width <= size else 0
    table, joined = np.empty(side * side, np.uint32), np.empty(_STRETCH // 2, np.uint32)
    grade, partial, room = (
        np.empty(size, np.uint8),
        np.empty(_STRETCH, np.uint8),
        np.empty(_STRETCH, np.uint32),
    )
    for q in range(len(queries)):
        grade_items(labels[q], label_planes, grades, grade)
        histogram = counts[q]
        table[:] = 0
        for start in range(0, size, _STRETCH):
            cells = room[: min(_STRETCH, size - start)]
            _fill_cells(queries[q], planes, start, grade, grades, partial, cells)
            pairs = len(cells) // 2 if side else 0
            partners = cells[pairs:]
            for i in range(pairs):
                joined[i] = np.uint32(cells[i] * width) + partners[i]
            for pair in joined[:pairs]:
                table[pair] += 1
            for cell in cells[2 * pairs :]:
                histogram[cell] += 1
        for cell in range(side):
            row, total = table[cell * side : (cell + 1) * side], np.uint32(0)
            for other in range(side):
                histogram[other] += row[other]
                total += row[other]
            histogram[cell] += total
