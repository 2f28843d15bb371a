"""Ranking codesets by sensitive Jaccard distance, without sorting."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hashbench.core.compiled import kernel
from hashbench.data.sparse import parts
from hashbench.data.view import blocks
from hashbench.evaluation.codes import LARGEST_CODESET, Codesets
from hashbench.evaluation.ties import Labels, Ties, grade_items

_CELLS = 2**17
"""Counts in a block of queries."""


def rank(queries: Codesets, database: Codesets, labels: Labels) -> Iterator[tuple[Any, Ties]]:
    """Blocks of queries, each with its ties. Small blocks are joined, since each has a fixed cost."""
    waiting: list[tuple[np.ndarray, Ties]] = []
    for rows, ties in _alike_queries(queries, database, labels):
        if waiting and sum(block.counts.size for _, block in waiting) + ties.counts.size > _CELLS // 4:
            yield _joined(waiting)
            waiting = []
        waiting.append((rows, ties))
    yield _joined(waiting)


def _joined(parts: list[tuple[np.ndarray, Ties]]) -> tuple[np.ndarray, Ties]:
    """Empty groups at the end change no metric."""
    rows = np.concatenate([rows for rows, _ in parts])
    groups, grades = np.max([ties.counts.shape[1:] for _, ties in parts], axis=0)
    counts, start = np.zeros((len(rows), groups, grades), np.uint32), 0
    for _, ties in parts:
        counts[start : start + len(ties.counts), : ties.counts.shape[1]] = ties.counts
        start += len(ties.counts)
    return rows, Ties(counts, np.concatenate([ties.partner for _, ties in parts]))


def _alike_queries(
    queries: Codesets, database: Codesets, labels: Labels
) -> Iterator[tuple[np.ndarray, Ties]]:
    """Queries with equally many members of each sign have the same groups, and go together."""
    members, sizes = _members(queries)
    held, item_sizes = _members(database)
    inverted = parts(held.T.tocsr())[:2]
    kinds, item_class = np.unique(item_sizes @ [LARGEST_CODESET + 1, 1], return_inverse=True)
    classes = np.column_stack(np.divmod(kinds, LARGEST_CODESET + 1))
    for positive, negative in np.unique(sizes, axis=0):
        groups = _groups(positive, negative, classes)
        origins = (item_class.ravel() * groups[0].size).astype(np.uint32)
        alike = np.flatnonzero((sizes == (positive, negative)).all(axis=1))
        width = labels.grades * (int(groups.max()) + 1)
        for block in blocks(len(alike), 1 + _CELLS // width):
            rows = alike[block]
            counts, partner = np.zeros((len(rows), width), np.uint32), np.zeros(len(rows), np.int64)
            starts, indices, _ = parts(members[rows])
            steps = np.where(indices < queries.atoms, negative + 1, 1).astype(np.uint32)
            _count(
                *(starts, indices, steps, *inverted, origins, groups.ravel()),
                *(labels.queries[rows], labels.planes, labels.grades, rows % len(database), counts, partner),
            )
            yield rows, Ties(counts.reshape(len(rows), -1, labels.grades), partner)


def _members(codes: Codesets) -> tuple[csr_array, np.ndarray]:
    """Items x (positive indices, then negative ones), and each item's number of either."""
    sides = codes.stored > 0, codes.stored < 0
    return csr_array(np.hstack(sides)), np.column_stack([side.sum(axis=1) for side in sides])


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
    "u1[:, ::1], u1[:, ::1], u4, i8[::1], u4[:, ::1], i8[::1]"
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
    grades: int,
    partner_rows: Any,
    counts: Any,
    partner: Any,
) -> None:
    """Histogram (group, grade). Each shared index moves an item one step through the table of groups."""
    grade, cells = np.empty(len(origins), np.uint8), np.empty_like(origins)
    copies = np.empty((4, counts.shape[1]), np.uint32)
    for q in range(len(counts)):
        grade_items(labels[q], label_planes, grades, grade)
        for item in range(len(cells)):
            cells[item] = origins[item]
        for entry in range(starts[q], starts[q + 1]):
            step, index = steps[entry], indices[entry]
            for at in range(np.uintp(holder_starts[index]), np.uintp(holder_starts[index + 1])):
                cells[np.uint32(holders[at])] += step
        copies[:] = 0
        for item in range(len(cells)):
            copies[item & 3, np.uint32(grades * groups[cells[item]] + grade[item])] += 1
        for cell in range(counts.shape[1]):
            counts[q, cell] = copies[0, cell] + copies[1, cell] + copies[2, cell] + copies[3, cell]
        partner[q] = groups[cells[partner_rows[q]]]
