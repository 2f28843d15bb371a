"""Ranking codesets by sensitive Jaccard distance, without sorting."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hashbench.data.view import blocks
from hashbench.evaluation.codes import LARGEST_CODESET, Codesets
from hashbench.evaluation.overlaps import Masks
from hashbench.evaluation.ties import Labels, OwnRows, Ties

_CELLS = 2**17
"""Counts in a block of queries."""


def rank(
    queries: Codesets, database: Codesets, labels: Labels, own_rows: OwnRows | None = None
) -> Iterator[tuple[np.ndarray, Ties]]:
    """Blocks of queries, each with its ties. Small blocks are joined, since each has a fixed cost."""
    waiting: list[tuple[np.ndarray, Ties]] = []
    for rows, ties in _alike_queries(queries, database, labels, own_rows):
        if waiting and sum(block.counts.size for _, block in waiting) + ties.counts.size > _CELLS // 4:
            yield _joined(waiting)
            waiting = []
        waiting.append((rows, ties))
    yield _joined(waiting)


def _joined(parts: list[tuple[np.ndarray, Ties]]) -> tuple[np.ndarray, Ties]:
    """Empty groups at the end change no metric."""
    rows = np.concatenate([rows for rows, _ in parts])
    groups, grades = np.max([ties.counts.shape[1:] for _, ties in parts], axis=0)
    counts = np.zeros((len(rows), groups, grades), np.uint32)
    start = 0
    for _, ties in parts:
        counts[start : start + len(ties.counts), : ties.counts.shape[1]] = ties.counts
        start += len(ties.counts)
    return rows, Ties(counts, np.concatenate([ties.partner for _, ties in parts]))


def _alike_queries(
    queries: Codesets, database: Codesets, labels: Labels, own_rows: OwnRows | None
) -> Iterator[tuple[np.ndarray, Ties]]:
    """Queries with equally many members of each sign have the same groups, and go together."""
    query_members = _members(queries)
    item_members = _members(database)
    query_sizes = np.column_stack([members.sum(axis=1) for members in query_members])
    item_sizes = np.column_stack([members.sum(axis=1) for members in item_members])
    # Items with equally many members of each sign form a class.
    kinds, item_class = np.unique(item_sizes @ [LARGEST_CODESET + 1, 1], return_inverse=True)
    classes = np.column_stack(np.divmod(kinds, LARGEST_CODESET + 1))
    masks = Masks(np.hstack(item_members), item_class, labels)

    def group_of(groups: np.ndarray, query_rows: np.ndarray, item_rows: np.ndarray) -> np.ndarray:
        shared_positives, shared_negatives = (
            (own[query_rows] & other[item_rows]).sum(axis=1)
            for own, other in zip(query_members, item_members, strict=True)
        )
        return groups[item_class[item_rows], shared_positives, shared_negatives]

    for positive, negative in np.unique(query_sizes, axis=0):
        groups = _groups(positive, negative, classes)
        alike = np.flatnonzero((query_sizes == (positive, negative)).all(axis=1))
        for block in blocks(len(alike), 1 + _CELLS // (labels.grades * (int(groups.max()) + 1))):
            rows = alike[block]
            members = [side[rows] for side in query_members]
            unshared = np.tile(np.arange(len(classes)) * groups[0].size, (len(rows), 1))
            counts = masks.counts(labels.queries[rows], members, unshared, [negative + 1, 1], groups.ravel())
            if own_rows:
                own_rows.take_out(counts, rows, partial(group_of, groups))
            yield rows, Ties(counts, group_of(groups, rows, rows % len(database)))


def _members(codes: Codesets) -> list[np.ndarray]:
    """The positive indices and the negative ones, each as booleans, items x atoms."""
    return [codes.stored > 0, codes.stored < 0]


def _groups(positive: int, negative: int, classes: np.ndarray) -> np.ndarray:
    """The place in a query's ranking of each (item's sizes, shared positives, shared negatives).

    Each similarity is one division of two small integers, so equal fractions give equal numbers.
    """
    item_positive, item_negative = classes[:, 0, None, None], classes[:, 1, None, None]
    a = np.minimum(np.arange(positive + 1)[:, None], item_positive)
    b = np.minimum(np.arange(negative + 1), item_negative)
    u, v = np.maximum(positive + item_positive - a, 1), np.maximum(negative + item_negative - b, 1)
    similarity = (a * v + b * u) / (2 * u * v)
    return np.unique(-similarity, return_inverse=True)[1].reshape(similarity.shape)
