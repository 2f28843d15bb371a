"""Ranking binary codes by Hamming distance, without sorting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hashbench.core.compiled import kernel
from hashbench.data.view import blocks
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.ties import Labels, Ties, grade_items, popcount

_STRETCH = 4096  # Items whose distances are computed together, inside the first-level cache.
_COPIES = 4  # Histograms filled in turn, so that equal neighbours do not wait on each other.


def rank(queries: Bits, database: Bits, labels: Labels) -> Iterator[tuple[Any, Ties]]:
    """Blocks of queries, each with its ties. Group d holds the items at distance d."""
    planes, groups = np.ascontiguousarray(database.stored.T), queries.bits + 1
    for rows in blocks(len(queries), 1 + 2**16 // (groups * labels.grades)):
        counts = np.zeros((rows.stop - rows.start, groups * labels.grades), np.uint32)
        _count(queries.stored[rows], planes, labels.queries[rows], labels.planes, labels.grades, counts)
        partners = database.stored[np.arange(rows.start, rows.stop) % len(database)]
        distances = np.bitwise_count(queries.stored[rows] ^ partners).sum(axis=1, dtype=np.int64)
        yield rows, Ties(counts.reshape(len(counts), groups, labels.grades), distances)


@kernel("u1[:, ::1], u1[:, ::1], u1[:, ::1], u1[:, ::1], u4, u4[:, ::1]")
def _count(queries: Any, planes: Any, labels: Any, label_planes: Any, grades: int, counts: Any) -> None:
    """Histogram (distance, grade). Plane p holds byte p of every item, so the loops run on vectors."""
    width, size = planes.shape
    grade = np.empty(size, np.uint8)
    partial = np.empty(_STRETCH, np.uint8)
    cells = np.empty(_STRETCH, np.uint32)
    copies = np.empty((_COPIES, counts.shape[1]), np.uint32)
    first, second, third, fourth = copies[0], copies[1], copies[2], copies[3]
    for q in range(len(queries)):
        grade_items(labels[q], label_planes, grades, grade)
        copies[:] = 0
        for start in range(0, size, _STRETCH):
            length = min(_STRETCH, size - start)
            flags = grade[start : start + length]
            for i in range(length):
                cells[i] = flags[i]
            for low in range(0, width, 31):  # A byte can sum 31 planes.
                partial[:] = 0
                for p in range(low, min(low + 31, width)):
                    byte, plane = queries[q, p], planes[p, start : start + length]
                    for i in range(length):
                        partial[i] += popcount(np.uint8(plane[i] ^ byte))
                for i in range(length):
                    cells[i] += np.uint32(grades * partial[i])
            for i in range(length // _COPIES):
                first[cells[_COPIES * i]] += 1
                second[cells[_COPIES * i + 1]] += 1
                third[cells[_COPIES * i + 2]] += 1
                fourth[cells[_COPIES * i + 3]] += 1
            for i in range(length - length % _COPIES, length):
                first[cells[i]] += 1
        for cell in range(counts.shape[1]):
            counts[q, cell] = first[cell] + second[cell] + third[cell] + fourth[cell]
