"""Ranking codesets by sensitive Jaccard distance, without sorting."""

from functools import partial

import numpy as np

from hashbench.data.view import blocks
from hashbench.evaluation.codes import MAX_CODESET_SIZE, Codesets
from hashbench.evaluation.overlaps import Masks
from hashbench.evaluation.relevance import Relevance
from hashbench.evaluation.ties import Ranking, Ties, in_larger_blocks

_BLOCK_COUNTS = 2**17
"""A block of queries has about this many counts: queries x groups x grades."""


def rank(queries: Codesets, database: Codesets, relevance: Relevance) -> Ranking:
    """Rank the database for each query."""
    return in_larger_blocks(_rank_by_sizes(queries, database, relevance), _BLOCK_COUNTS // 4)


def _rank_by_sizes(queries: Codesets, database: Codesets, relevance: Relevance) -> Ranking:
    """Yield blocks of queries that have equally many positive members and equally many negative members.

    Such queries can have the same similarities to an item, so one table of groups serves the whole block.
    """
    query_members = _members(queries)
    item_members = _members(database)
    query_sizes = np.column_stack([members.sum(axis=1) for members in query_members])
    item_sizes = np.column_stack([members.sum(axis=1) for members in item_members])
    # Items with equally many members of each sign form a class.
    kinds, item_class = np.unique(item_sizes @ [MAX_CODESET_SIZE + 1, 1], return_inverse=True)
    classes = np.column_stack(np.divmod(kinds, MAX_CODESET_SIZE + 1))
    masks = Masks(np.hstack(item_members), item_class, relevance)

    def group_of(groups: np.ndarray, query_rows: np.ndarray, item_rows: np.ndarray) -> np.ndarray:
        shared_positives, shared_negatives = (
            (own[query_rows] & other[item_rows]).sum(axis=1)
            for own, other in zip(query_members, item_members, strict=True)
        )
        return groups[item_class[item_rows], shared_positives, shared_negatives]

    for positive, negative in np.unique(query_sizes, axis=0):
        groups = _groups(positive, negative, classes)
        alike = np.flatnonzero((query_sizes == (positive, negative)).all(axis=1))
        group_count = int(groups.max()) + 1
        block_size = 1 + _BLOCK_COUNTS // (relevance.grades * group_count)
        for block in blocks(len(alike), block_size):
            rows = alike[block]
            members = [side[rows] for side in query_members]
            start_places = np.tile(np.arange(len(classes)) * groups[0].size, (len(rows), 1))
            # These are the steps along the last two axes of `groups`, once it is flattened.
            steps = [negative + 1, 1]
            counts = masks.counts(relevance.query_labels[rows], members, start_places, steps, groups.ravel())
            relevance.correct(counts, rows, partial(group_of, groups))
            partner_groups = group_of(groups, rows, rows % len(database))
            yield rows, Ties(counts, partner_groups)


def _members(codes: Codesets) -> list[np.ndarray]:
    """Return two boolean matrices, items x atoms, that mark the positive members and the negative members."""
    return [codes.stored > 0, codes.stored < 0]


def _groups(positive: int, negative: int, classes: np.ndarray) -> np.ndarray:
    """Return the table of groups for a query with this many positive and negative members.

    `table[c, a, b]` is the group of an item of class c that shares a positive and b negative members with
    the query. Group 0 is the most similar. `classes[c]` holds the item's own two numbers of members.
    """
    item_positive = classes[:, 0, None, None]
    item_negative = classes[:, 1, None, None]
    shared_positive = np.minimum(np.arange(positive + 1)[:, None], item_positive)
    shared_negative = np.minimum(np.arange(negative + 1), item_negative)
    union_positive = np.maximum(positive + item_positive - shared_positive, 1)
    union_negative = np.maximum(negative + item_negative - shared_negative, 1)
    # The mean of the two Jaccard indices is written as one division of small integers, so that equal
    # fractions give exactly equal numbers.
    numerator = shared_positive * union_negative + shared_negative * union_positive
    similarity = numerator / (2 * union_positive * union_negative)
    _, groups = np.unique(-similarity, return_inverse=True)
    return groups.reshape(similarity.shape)
