"""Ranking binary codes by Hamming distance, without sorting."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.extending import intrinsic

from hashbench.core.compiled import kernel
from hashbench.data.view import blocks
from hashbench.evaluation.codes import Bits
from hashbench.evaluation.ties import Ties, mark_relevant

_STRETCH = 4096  # Items whose distances are computed together, inside the first-level cache.
_COPIES = 4  # Histograms filled in turn, so that equal neighbours do not wait on each other.


def rank(
    queries: Bits, database: Bits, labels: np.ndarray, label_planes: np.ndarray
) -> Iterator[tuple[Any, Ties]]:
    """Blocks of queries, each with its ties. Group d holds the items at distance d."""
    planes = np.ascontiguousarray(database.stored.T)
    for rows in blocks(len(queries), 1 + 2**16 // queries.bits):
        counts = np.zeros((rows.stop - rows.start, 2 * queries.bits + 2), np.uint32)
        _count(queries.stored[rows], planes, labels[rows], label_planes, counts)
        partners = database.stored[np.arange(rows.start, rows.stop) % len(database)]
        distances = np.bitwise_count(queries.stored[rows] ^ partners).sum(axis=1, dtype=np.int64)
        yield rows, Ties.from_counts(counts, distances)


@intrinsic
def _popcount(typing_context: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel("u1[:, ::1], u1[:, ::1], u1[:, ::1], u1[:, ::1], u4[:, ::1]")
def _count(queries: Any, planes: Any, labels: Any, label_planes: Any, counts: Any) -> None:
    """Histogram (distance, relevant). Plane p holds byte p of every item, so the loops run on vectors."""
    width, size = planes.shape
    relevant = np.empty(size, np.uint8)
    partial = np.empty(_STRETCH, np.uint8)
    cells = np.empty(_STRETCH, np.uint16)
    copies = np.empty((_COPIES, counts.shape[1]), np.uint32)
    first, second, third, fourth = copies[0], copies[1], copies[2], copies[3]
    for q in range(len(queries)):
        mark_relevant(labels[q], label_planes, relevant)
        copies[:] = 0
        for start in range(0, size, _STRETCH):
            length = min(_STRETCH, size - start)
            flags = relevant[start : start + length]
            for i in range(length):
                cells[i] = flags[i]
            for low in range(0, width, 31):  # A byte can sum 31 planes.
                partial[:] = 0
                for p in range(low, min(low + 31, width)):
                    byte, plane = queries[q, p], planes[p, start : start + length]
                    for i in range(length):
                        partial[i] += _popcount(np.uint8(plane[i] ^ byte))
                for i in range(length):
                    cells[i] += 2 * partial[i]
            for i in range(length // _COPIES):
                first[cells[_COPIES * i]] += 1
                second[cells[_COPIES * i + 1]] += 1
                third[cells[_COPIES * i + 2]] += 1
                fourth[cells[_COPIES * i + 3]] += 1
            for i in range(length - length % _COPIES, length):
                first[cells[i]] += 1
        for cell in range(counts.shape[1]):
            counts[q, cell] = first[cell] + second[cell] + third[cell] + fourth[cell]
