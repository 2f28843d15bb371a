"""What the runner asks of a method in order to schedule its fits. None of it can change a score."""

from typing import ClassVar

from hashbench.core.options import Options
from hashbench.hashing.costs import Cost, Pace, Shape, paced_seconds, peak_bytes


class SchedulingHints(Options):
    """Hints for shards, --jobs and --dry-run. A method works without stating any of them.

    Attributes:
        pace: The measured times of two fits, from which the time of any other fit is estimated.
        factorises_wide_views: Whether a very wide view costs the method a dense matrix of features x
            examples.
    """

    pace: ClassVar[tuple[float, float]] = Pace(digits_seconds=0.1, nus_wide_seconds=15)
    factorises_wide_views: ClassVar[bool] = True

    def cost(self, shape: Shape, bits: int) -> Cost:
        """Estimate the time and the peak memory of one fit."""
        seconds = paced_seconds(self.pace, shape, bits)
        memory = peak_bytes(shape, self.working_columns(bits), self.factorises_wide_views)
        return Cost(seconds, memory)

    def working_columns(self, bits: int) -> int:
        """Return the width of the arrays that a fit keeps for each example."""
        return bits

    def neighbours_needed(self, partial: bool) -> int:
        """Return how many neighbours a row needs. The runner then finds them once, before the runs."""
        return 0

    def gpu(self) -> str:
        """Return the GPU that the method trains on, such as cuda or cuda:1, or "" for none."""
        return ""

    @classmethod
    def gpu_count(cls) -> int:
        """Return how many GPUs of this machine answer to `cuda`."""
        return 1
