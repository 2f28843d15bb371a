"""Sets of signed indices, ranked by sensitive Jaccard distance."""

from __future__ import annotations

from collections.abc import Iterator
from math import comb
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hashbench.core.compiled import kernel
from hashbench.core.errors import InputError
from hashbench.data.sparse import parts
from hashbench.data.view import blocks
from hashbench.evaluation.ties import Ties, mark_relevant

LARGEST_CODESET = 64


def storage_bits(atoms: int, size: int) -> int:
    """The bits that it takes to number every signed set of at most `size` out of `atoms` indices."""
    return (sum(comb(atoms, members) * 2**members for members in range(size + 1)) - 1).bit_length()


class Codesets:
    """For each row of coefficients, the signed indices of the `size` largest that are not zero.

    Two codesets are as similar as the mean of the Jaccard indices of their positive and of their
    negative parts; two empty parts count 0.
    """

    def __init__(self, coefficients: Any, size: int):
        A = np.asarray(coefficients)
        if A.ndim != 2 or A.dtype.kind not in "biuf" or not 1 <= size <= min(A.shape[1], LARGEST_CODESET):
            raise InputError(
                f"codesets need a real matrix and a size from 1 to its columns (at most {LARGEST_CODESET}), "
                f"but have shape {A.shape} and size {size}."
            )
        if not np.isfinite(A).all():
            raise InputError(
                "coefficients hold NaN or infinite values. Check the method for a division by zero."
            )
        self.atoms: int = A.shape[1]
        self.size = size
        self.bits = storage_bits(self.atoms, size)
        self._signs = np.zeros(A.shape, np.int8)
        for rows in blocks(len(A)):
            block = A[rows].astype(np.float64)
            largest = np.argsort(-np.abs(block), axis=1, kind="stable")[:, :size]
            np.put_along_axis(self._signs[rows], largest, np.sign(np.take_along_axis(block, largest, 1)), 1)

    def __len__(self) -> int:
        return len(self._signs)

    def __getitem__(self, rows: Any) -> Codesets:
        chosen = Codesets(self._signs[:0], self.size)
        chosen._signs = self._signs[rows]
        return chosen

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._signs, dtype)

    def _describe(self) -> str:
        return f"sets of {self.size} of {self.atoms} indices"

    def _informative(self) -> int:
        return self.bits if (self._signs != self._signs[0]).any() else 0

    def _members(self) -> tuple[csr_array, np.ndarray]:
        """Items x (positive indices, then negative ones), and each item's number of either."""
        sides = self._signs > 0, self._signs < 0
        return csr_array(np.hstack(sides)), np.column_stack([side.sum(axis=1) for side in sides])

    def _rank(
        self, database: Codesets, labels: np.ndarray, label_planes: np.ndarray
    ) -> Iterator[tuple[Any, Ties]]:
        members, sizes = self._members()
        held, item_sizes = database._members()
        inverted = parts(held.T.tocsr())[:2]
        classes, item_class = np.unique(item_sizes, axis=0, return_inverse=True)
        for positive, negative in np.unique(sizes, axis=0):
            groups = _groups(positive, negative, classes)
            origins = (item_class.ravel() * groups[0].size).astype(np.uint32)
            alike = np.flatnonzero((sizes == (positive, negative)).all(axis=1))
            width = 2 * (int(groups.max()) + 1)
            for block in blocks(len(alike), 1 + 2**18 // width):
                rows = alike[block]
                counts, partner = np.zeros((len(rows), width), np.uint32), np.zeros(len(rows), np.int64)
                starts, indices, _ = parts(members[rows])
                steps = np.where(indices < self.atoms, negative + 1, 1).astype(np.uint32)
                _count(
                    *(starts, indices, steps, *inverted, origins, groups.ravel()),
                    *(labels[rows], label_planes, rows % len(database), counts, partner),
                )
                yield rows, Ties.from_counts(counts, partner)


def _groups(positive: int, negative: int, classes: np.ndarray) -> np.ndarray:
    """The place in a query's ranking of each (item's sizes, shared positives, shared negatives).

    Each similarity is one division of two small integers, so equal fractions give equal numbers.
    """
    item_positive, item_negative = classes[:, 0, None, None], classes[:, 1, None, None]
    a = np.minimum(np.arange(positive + 1)[:, None], item_positive)
    b = np.minimum(np.arange(negative + 1), item_negative)
    u, v = np.maximum(positive + item_positive - a, 1), np.maximum(negative + item_negative - b, 1)
    similarity = (a * v + b * u) / (2 * u * v)
    return np.unique(-similarity, return_inverse=True)[1].reshape(similarity.shape).astype(np.uint32)


@kernel(
    "i4[::1], i4[::1], u4[::1], i4[::1], i4[::1], u4[::1], u4[::1],"
    "u1[:, ::1], u1[:, ::1], i8[::1], u4[:, ::1], i8[::1]"
)
def _count(
    starts: Any,
    indices: Any,
    steps: Any,
    holder_starts: Any,
    holders: Any,
    origins: Any,
    groups: Any,
    labels: Any,
    label_planes: Any,
    partner_rows: Any,
    counts: Any,
    partner: Any,
) -> None:
    """Histogram (group, relevant). Each shared index moves an item one step through the table of groups."""
    relevant, cells = np.empty(len(origins), np.uint8), np.empty_like(origins)
    copies = np.empty((4, counts.shape[1]), np.uint32)
    for q in range(len(counts)):
        mark_relevant(labels[q], label_planes, relevant)
        for item in range(len(cells)):
            cells[item] = origins[item]
        for entry in range(starts[q], starts[q + 1]):
            step, index = steps[entry], indices[entry]
            for at in range(np.uintp(holder_starts[index]), np.uintp(holder_starts[index + 1])):
                cells[np.uint32(holders[at])] += step
        copies[:] = 0
        for item in range(len(cells)):
            copies[item & 3, np.uint32(2 * groups[cells[item]] + relevant[item])] += 1
        for cell in range(counts.shape[1]):
            counts[q, cell] = copies[0, cell] + copies[1, cell] + copies[2, cell] + copies[3, cell]
        partner[q] = groups[cells[partner_rows[q]]]
