"""What a figure shows, as plain values. Drawing them needs matplotlib, and making them does not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

COLUMN_INCHES = 3.2
PAGE_INCHES = 6.5
_MAX_BANDS = 3


@dataclass(frozen=True)
class Line:
    name: str
    style: int | None
    """Its place among the experiment's methods, which gives it one look in every figure. None for chance."""
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None
    unfinished: Sequence[bool] = ()
    latex: str | None = None
    ours: bool = False
    collapsed: Sequence[bool] = ()


def needs_error_bars(lines: Iterable[Line]) -> bool:
    """Return whether a figure has so many intervals that shaded bands would hide each other."""
    return len({line.name for line in lines if line.band and line.style is not None}) > _MAX_BANDS


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    ticks: dict[float, str] = field(default_factory=dict)
    """Where x takes a few chosen values, and their labels."""
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True)
class Squares:
    """One panel of a heatmap: the mean score at each value of x and of y, where there is one."""

    title: str
    means: dict[tuple[str, str], float | None]
    collapsed: list[tuple[str, str]]
    """The places at which the codes collapsed."""
    are_ranks: bool = False
    """Whether the scores are ranks, of which the lowest is the best."""
