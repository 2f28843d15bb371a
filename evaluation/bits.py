"""Binary codes, ranked by Hamming distance."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.extending import intrinsic

from hashbench.core.compiled import kernel
from hashbench.core.errors import InputError
from hashbench.data.view import blocks
from hashbench.evaluation.ties import Ties, mark_relevant

MOST_BITS = 16_384
_STRETCH = 4096  # Items whose distances are computed together, inside the first-level cache.
_COPIES = 4  # Histograms filled in turn, so that equal neighbours do not wait on each other.


class Bits:
    """One binary code a row. A value above 0 is a set bit, so projections, 0/1 and -1/+1 all serve."""

    def __init__(self, values: Any):
        values = np.asarray(values)
        if values.ndim != 2 or values.dtype.kind not in "biuf" or not 1 <= values.shape[1] <= MOST_BITS:
            raise InputError(
                f"codes must be a real matrix with one row an item and 1 to {MOST_BITS:,} columns, but have "
                f"shape {values.shape} and type {values.dtype}."
            )
        if not np.isfinite(values).all():
            raise InputError("codes hold NaN or infinite values. Check the method for a division by zero.")
        self.bits: int = values.shape[1]
        self._packed = np.ascontiguousarray(np.packbits(values > 0, axis=1))

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, rows: Any) -> Bits:
        return Bits(np.asarray(self)[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(np.unpackbits(self._packed, axis=1, count=self.bits).view(bool), dtype)

    def _describe(self) -> str:
        return f"{self.bits} bits"

    def _informative(self) -> int:
        """How many bits differ between any two items."""
        return int(np.bitwise_count(np.bitwise_or.reduce(self._packed ^ self._packed[0])).sum())

    def _rank(
        self, database: Bits, labels: np.ndarray, label_planes: np.ndarray
    ) -> Iterator[tuple[Any, Ties]]:
        planes = np.ascontiguousarray(database._packed.T)
        for rows in blocks(len(self), 1 + 2**16 // self.bits):
            counts = np.zeros((rows.stop - rows.start, 2 * self.bits + 2), np.uint32)
            _count(self._packed[rows], planes, labels[rows], label_planes, counts)
            partners = database._packed[np.arange(rows.start, rows.stop) % len(database)]
            distances = np.bitwise_count(self._packed[rows] ^ partners).sum(axis=1, dtype=np.int64)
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
