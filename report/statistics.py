"""Intervals and significance over seeds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.stats

_LEVEL = 0.05
_NO_VARIANCE = 1e-12
FEWEST_SEEDS = 3


class Summary(NamedTuple):
    mean: float
    std: float | None
    n: int
    low: float | None
    high: float | None


def summarise(values: Iterable[float]) -> Summary:
    """The mean, the sample standard deviation and Student's 95% interval. One value has no spread."""
    sample = np.sort(np.fromiter(values, float))
    mean, n = float(sample.mean()), len(sample)
    if n == 1:
        return Summary(mean, None, n, None, None)
    std = float(sample.std(ddof=1)) if np.ptp(sample) > _NO_VARIANCE else 0.0
    half = float(scipy.stats.t.ppf(1 - _LEVEL / 2, n - 1)) * std / n**0.5
    return Summary(mean, std, n, mean - half, mean + half)


def beats_all(best: Sequence[float], others: Sequence[Sequence[float]]) -> bool:
    """Whether two-sided paired t-tests, with Holm's correction, all find `best` above the other."""
    if not others or len(best) < FEWEST_SEEDS:
        return False
    differences = np.asarray(best) - np.asarray(others)
    if (differences.std(axis=1) <= _NO_VARIANCE).any() or (differences.mean(axis=1) <= 0).any():
        return False
    p = np.sort(scipy.stats.ttest_1samp(differences, 0, axis=1).pvalue)
    return bool((p <= _LEVEL / np.arange(len(p), 0, -1)).all())
