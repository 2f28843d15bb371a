"""Whether one method is better than another, beyond the luck of the seeds and the luck of the queries.

Two methods meet the same splits, so they are compared by the differences of their scores. The mean difference
is uncertain for two reasons, and the two variances are added:

- Other seeds would give other random starts, missing views and splits. The seeds' differences show how much.
- Other queries would favour one method or the other. More seeds do not show this, since they draw from the
  same rows. So the rows are divided into 20 fixed blocks, whose differences do show it.

The mean over its standard error is then a t statistic, with Welch and Satterthwaite's degrees of freedom.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit  # Student's t. All of scipy.stats is slow to import.

from hashbench.evaluation.score import Blocks

LEVEL = 0.05
MIN_SEEDS = 3
MIN_BLOCKS = 5
NO_SPREAD = 1e-9


@dataclass(frozen=True)
class Sample:
    """One method's scores in one column of a table, with one entry for each seed."""

    values: Sequence[float]
    blocks: Sequence[Blocks]


@dataclass(frozen=True)
class Comparison:
    """One method's mean score minus another's, with its 95% interval and its p-value.

    Those are None if there are too few seeds or blocks, or if the difference never varies.
    """

    difference: float
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    p_holm: float | None = None

    @property
    def is_a_clear_lead(self) -> bool:
        return self.difference > 0 and self.p_holm is not None and self.p_holm <= LEVEL


def compare(own: Sample, others: Sequence[Sample], items_are_queries: bool) -> list[Comparison]:
    """Two-sided tests of one method against each of the others, with Holm's correction over them all.

    `items_are_queries` says that the queries are also what is searched, as under `heldout`.
    """
    tests = [paired_test(own, other, items_are_queries) for other in others]
    corrected = holm([1.0 if test.p is None else test.p for test in tests])
    return [
        test if test.p is None else replace(test, p_holm=p) for test, p in zip(tests, corrected, strict=True)
    ]


def paired_test(own: Sample, other: Sample, items_are_queries: bool) -> Comparison:
    differences = np.subtract(own.values, other.values)
    seeds = len(differences)
    mean = float(differences.mean())
    if seeds < MIN_SEEDS or len(own.blocks) < seeds or len(other.blocks) < seeds:
        return Comparison(mean)
    shifts = _block_shifts(own.blocks, other.blocks)
    blocks = len(shifts)
    if blocks < MIN_BLOCKS:
        return Comparison(mean)

    seed_variance = differences.var(ddof=1) / seeds
    query_variance = blocks / (blocks - 1) * np.sum(shifts**2)
    if items_are_queries:
        # Other queries would bring other items too. Their luck is taken to be as large as the queries'.
        query_variance *= 2
    variance = seed_variance + query_variance
    error = np.sqrt(variance)
    if error < NO_SPREAD:
        return Comparison(mean)
    freedom = variance**2 / (seed_variance**2 / (seeds - 1) + query_variance**2 / (blocks - 1))
    margin = float(stdtrit(freedom, 1 - LEVEL / 2) * error)
    p = float(2 * stdtr(freedom, -abs(mean) / error))
    return Comparison(mean, mean - margin, mean + margin, p)


def _block_shifts(own: Sequence[Blocks], other: Sequence[Blocks]) -> np.ndarray:
    """For each block that has queries, how far those pull the mean difference up or down."""
    # Each of these is seeds x blocks.
    queries = np.array([blocks.queries for blocks in own])
    sums = np.array([blocks.sums for blocks in own]) - np.array([blocks.sums for blocks in other])
    totals = queries.sum(axis=1, keepdims=True)
    expected_sums = queries * sums.sum(axis=1, keepdims=True) / totals
    shifts = ((sums - expected_sums) / totals).mean(axis=0)
    return np.asarray(shifts[queries.any(axis=0)])


def holm(p_values: Sequence[float]) -> list[float]:
    """The least of m p-values is multiplied by m, the next by m - 1, and so on. They keep their order."""
    order = np.argsort(p_values)
    multiplied = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(multiplied), 1)
    return corrected.tolist()
