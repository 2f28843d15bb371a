"""When an iterative method stops."""

from collections.abc import Sequence


def has_converged(objective: Sequence[float], tolerance: float) -> bool:
    """Say whether the last round lowered the objective by no more than the share `tolerance`."""
    if len(objective) < 2:
        return False
    previous, latest = objective[-2:]
    return previous - latest <= tolerance * abs(previous)
