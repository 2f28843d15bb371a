"""When an iterative method stops."""

from collections.abc import Sequence


def settled(objective: Sequence[float], tolerance: float) -> bool:
    """Whether the last round lowered the objective by no more than the share `tolerance`."""
    return len(objective) > 1 and objective[-2] - objective[-1] <= tolerance * abs(objective[-2])
