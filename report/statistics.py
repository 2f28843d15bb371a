"""Means, intervals and significance over seeds."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit  # Student's t. All of scipy.stats is slow to import.

from hashbench.evaluation.curves import Curve

LEVEL = 0.05
FEWEST_SEEDS = 3
_NO_VARIANCE = 1e-12


class Summary(NamedTuple):
    mean: float
    std: float | None
    n: int
    low: float | None
    high: float | None


class Comparison(NamedTuple):
    """Of one method with another, over the same seeds. With too few, or no variance, there is no p."""

    difference: float
    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None


def summarise(values: Iterable[float]) -> Summary:
    """The mean, the sample standard deviation and Student's 95% interval. One value has no spread."""
    sample = np.sort(np.fromiter(values, float))
    mean, n = float(sample.mean()), len(sample)
    if n == 1:
        return Summary(mean, None, n, None, None)
    std = float(sample.std(ddof=1)) if np.ptp(sample) > _NO_VARIANCE else 0.0
    half = _critical_t(n) * std / n**0.5
    return Summary(mean, std, n, mean - half, mean + half)


@cache
def _critical_t(n: int) -> float:
    return float(stdtrit(n - 1, 1 - LEVEL / 2))


def mean_curve(curves: Sequence[Curve]) -> tuple[list[int], list[float], list[Summary]]:
    """The positions, the mean x and the y at each, over the seeds."""
    xs, ys = (
        zip(*(curve.x for curve in curves), strict=True),
        zip(*(curve.y for curve in curves), strict=True),
    )
    return curves[0].at, [summarise(x).mean for x in xs], list(map(summarise, ys))


def compare(own: Sequence[float], others: Sequence[Sequence[float]]) -> list[Comparison]:
    """Two-sided paired t-tests against each of the others, with Holm's correction over them all."""
    differences = np.asarray(own) - np.reshape(others, (len(others), len(own)))
    summaries = list(map(summarise, differences))
    raw = list(map(_p_value, summaries))
    p = np.array([1 if value is None else value for value in raw], float)
    order, holm = np.argsort(p), np.empty(len(p))
    holm[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    comparisons = []
    for place, (mean, _, _, low, high) in enumerate(summaries):
        tested = (float(p[place]), float(holm[place])) if raw[place] is not None else (None, None)
        comparisons.append(Comparison(mean, low, high, *tested))
    return comparisons


def _p_value(differences: Summary) -> float | None:
    """Of the two-sided t-test that their true mean is 0."""
    mean, std, n, _, _ = differences
    if n < FEWEST_SEEDS or not std:
        return None
    t = mean / (std / n**0.5)
    return float(2 * stdtr(n - 1, -abs(t)))


def beats_all(best: Sequence[float], others: Sequence[Sequence[float]]) -> bool:
    tests = compare(best, others)
    return bool(tests) and all(
        test.difference > 0 and test.p_holm is not None and test.p_holm <= LEVEL for test in tests
    )
