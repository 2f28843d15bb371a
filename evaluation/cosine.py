"""Ranking real vectors by their cosine similarity, one block of queries at a time."""

import numpy as np

from hashbench.data.copies import row_hashes
from hashbench.data.groups import first_rows
from hashbench.data.view import blocks
from hashbench.evaluation.codes import UnitVectors
from hashbench.evaluation.relevance import Relevance
from hashbench.evaluation.ties import Ranking, Ties, in_larger_blocks

_BLOCK_QUERIES = 64
_BLOCK_COUNTS = 2**16
"""The queries that are scored together have about this many counts: queries x groups x grades."""


def rank(queries: UnitVectors, database: UnitVectors, relevance: Relevance) -> Ranking:
    """Rank the database for each query."""
    return in_larger_blocks(_rank_one_by_one(queries, database, relevance), _BLOCK_COUNTS)


def _rank_one_by_one(queries: UnitVectors, database: UnitVectors, relevance: Relevance) -> Ranking:
    # Equal items must tie, though a matrix product may round two equal columns differently.
    first_equal = first_rows(row_hashes([database.stored]))
    for block in blocks(len(queries), _BLOCK_QUERIES):
        products = queries.stored[block] @ database.stored.T
        for query, similarities in enumerate(products, block.start):
            grades = relevance.grades_for(query)
            ties = _ties(similarities[first_equal], grades, relevance.grades, partner=query % len(database))
            yield np.array([query]), ties


def _ties(similarities: np.ndarray, grades: np.ndarray, grade_count: int, partner: int) -> Ties:
    """Return one query's ranking, given the similarity and the grade of each item.

    No metric depends on the order of items that are not relevant. So the only similarities that matter are
    the *levels* at which a relevant item or the partner stands. The items at each level are one group, and
    so are all the items between two levels.
    """
    distances = -similarities
    levels = np.unique(np.append(distances[grades > 0], distances[partner]))
    counts = np.empty((2 * len(levels) + 1, grade_count), np.uint32)
    for grade in range(grade_count):
        ranked = np.sort(distances[grades == grade])
        level_starts = np.searchsorted(ranked, levels, side="left")
        level_ends = np.searchsorted(ranked, levels, side="right")
        boundaries = np.column_stack([level_starts, level_ends]).ravel()
        counts[:, grade] = np.diff(boundaries, prepend=0, append=len(ranked))
    partner_group = 2 * np.searchsorted(levels, distances[[partner]]) + 1
    return Ties(counts[None], partner_group)
