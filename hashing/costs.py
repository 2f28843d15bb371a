"""Rough estimates of a fit's time and memory. Expect each estimate to be within a factor of three."""

import math
from dataclasses import dataclass
from typing import NamedTuple

MAX_GRAM_FEATURES = 6000
"""For a view with more features than this, a method avoids the Gram matrix if it can."""


@dataclass(frozen=True)
class Shape:
    """The sizes of a training set that a fit's cost depends on."""

    rows: int
    widths: tuple[int, ...]
    """For each view, the number of features that are not always zero."""
    numbers: float
    """How many four-byte numbers it takes to store one example's features."""
    labels: int
    """How many labels the method is given, which is 0 unless it is supervised."""


class Cost(NamedTuple):
    """An estimate of one fit's time in `seconds`, and of its peak memory in `bytes`.

    A method's `cost` returns this, as in `Cost(seconds=60, bytes=2e9)`. The estimate is used to schedule the
    fits, and never changes a score.
    """

    seconds: float
    bytes: float


class Pace(NamedTuple):
    """The measured times of two fits of a method, from which its time on other data is estimated.

    A method declares it as `pace = Pace(digits_seconds=0.1, nus_wide_seconds=15)`. A plain pair of numbers
    serves too. The options `--shard`, `--jobs` and `--dry-run` use the estimates.

    - `digits_seconds` is the time of one fit on the bundled digits, with 1,600 training examples, at 32 bits.
    - `nus_wide_seconds` is the time of one fit on NUS-WIDE, with 100,000 training examples, at 64 bits.
    """

    digits_seconds: float
    nus_wide_seconds: float


def paced_seconds(pace: tuple[float, float], shape: Shape, bits: int) -> float:
    """Estimate a fit's time from a `Pace`, or from a plain tuple of the same two numbers.

    The time is taken to be a power of the work. The power is the one that gives both measured times.
    """
    digits_seconds, nus_wide_seconds = pace
    digits_work = _work(rows=1600, numbers=140, bits=32)
    nus_wide_work = _work(rows=100_000, numbers=530, bits=64)
    power = math.log(nus_wide_seconds / digits_seconds) / math.log(nus_wide_work / digits_work)
    return float(digits_seconds * (_work(shape.rows, shape.numbers, bits) / digits_work) ** power)


def peak_bytes(shape: Shape, columns: int, factorises: bool) -> float:
    """Estimate a fit's peak memory.

    `columns` is the width of the arrays that the fit keeps for each example and for each feature.
    `factorises` says whether the method factorises even a view that is wider than `MAX_GRAM_FEATURES`.
    """
    row_bytes = 4 * 3 * shape.numbers + 32 * (columns + 24) + 24 * shape.labels
    factor_bytes = 0
    for width in set(shape.widths):
        if factorises or width <= MAX_GRAM_FEATURES:
            rank = min(width, shape.rows)
            factor_bytes += (16 * width + 24 * rank) * rank
    return shape.rows * row_bytes + 16 * columns * sum(shape.widths) + factor_bytes


def _work(rows: int, numbers: float, bits: int) -> float:
    return rows * (numbers + 200) * (bits + 24)
