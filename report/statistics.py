"""Means and intervals over the seeds."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit  # Student's t. All of scipy.stats is slow to import.

from hashbench.evaluation.curves import Curve

CONFIDENCE = 0.95
NO_SPREAD = 1e-12


class Summary(NamedTuple):
    mean: float
    std: float | None
    n: int
    low: float | None
    high: float | None


class MeanCurve(NamedTuple):
    at: list[int]
    """Each K or radius."""
    x: list[float]
    y: list[Summary]


def summarise(values: Iterable[float]) -> Summary:
    """The mean, the sample standard deviation and Student's 95% interval. One value has no spread."""
    sample = np.sort(np.fromiter(values, float))
    mean = float(sample.mean())
    n = len(sample)
    if n == 1:
        return Summary(mean, None, n, None, None)
    std = float(sample.std(ddof=1)) if np.ptp(sample) > NO_SPREAD else 0.0
    margin = _critical_t(n) * std / n**0.5
    return Summary(mean, std, n, mean - margin, mean + margin)


@cache
def _critical_t(n: int) -> float:
    return float(stdtrit(n - 1, (1 + CONFIDENCE) / 2))


def mean_curve(curves: Sequence[Curve]) -> MeanCurve:
    """The mean of the seeds' curves, point by point.

    A curve's points depend on the database's size, which can differ between seeds. The mean then has the
    points of the largest database. The other curves are read off between their own points, and stay at their
    last point once their database is exhausted.
    """
    at = max((curve.at for curve in curves), key=lambda positions: positions[-1])
    xs = np.array([np.interp(at, curve.at, curve.x) for curve in curves])
    ys = np.array([np.interp(at, curve.at, curve.y) for curve in curves])
    return MeanCurve(at, [summarise(x).mean for x in xs.T], list(map(summarise, ys.T)))
