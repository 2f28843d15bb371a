"""A rough estimate of a fit's time and memory. Expect each to be within a factor of three."""

import math
from dataclasses import dataclass
from typing import NamedTuple

WIDEST_GRAM = 6000
"""Features. For a wider view, methods that can do without its Gram matrix do so."""


@dataclass(frozen=True)
class Shape:
    """Of a training set."""

    rows: int
    widths: tuple[int, ...]
    """The features of each view that are not always zero."""
    numbers: float
    """The four-byte numbers that one example's features take."""
    labels: int


class Cost(NamedTuple):
    seconds: float
    bytes: float


def paced_seconds(pace: tuple[float, float], shape: Shape, bits: int) -> float:
    """Time follows the power of the work that passes through the method's two measured fits."""
    small, large = _work(1600, 140, 32), _work(100_000, 530, 64)
    power = math.log(pace[1] / pace[0]) / math.log(large / small)
    return float(pace[0] * (_work(shape.rows, shape.numbers, bits) / small) ** power)


def peak_bytes(shape: Shape, columns: int, supervised: bool, factorises: bool) -> float:
    """`columns` is the width of what a fit keeps for each example, and for each feature."""
    for_each_row = 4 * 3 * shape.numbers + 32 * (columns + 24) + 24 * supervised * shape.labels
    ranks = {d: min(d, shape.rows) for d in shape.widths if factorises or d <= WIDEST_GRAM}
    factors = sum((16 * d + 24 * rank) * rank for d, rank in ranks.items())
    return shape.rows * for_each_row + 16 * columns * sum(shape.widths) + factors


def _work(rows: int, numbers: float, bits: int) -> float:
    return rows * (numbers + 200) * (bits + 24)
