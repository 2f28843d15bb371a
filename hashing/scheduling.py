"""What the runner asks of a method in order to schedule its fits. None of it can change a score."""

from typing import ClassVar

from hashbench.core.options import Options
from hashbench.hashing.costs import Cost, Pace, Shape, paced_seconds, peak_bytes


class SchedulingHints(Options):
    """Hints for --shard, --jobs and --dry-run. The docstring of `Method` explains the attributes."""

    pace: ClassVar[tuple[float, float]] = Pace(digits_seconds=0.1, nus_wide_seconds=15)
    factorises_wide_views: ClassVar[bool] = True

    def cost(self, shape: Shape, bits: int) -> Cost:
        """Return an estimate of one fit's time and peak memory, as `Cost(seconds, bytes)`.

        `shape.rows` is the number of training examples, `shape.widths` holds each view's number of features,
        and `shape.labels` is the number of labels that the method is given. Unless you override this, the
        time is estimated from `pace`.
        """
        seconds = paced_seconds(self.pace, shape, bits)
        memory = peak_bytes(shape, self.working_columns(bits), self.factorises_wide_views)
        return Cost(seconds, memory)

    def working_columns(self, bits: int) -> int:
        """Return how many numbers a fit keeps for each example. The default estimate of memory uses this."""
        return bits

    def neighbours_needed(self, partial: bool) -> int:
        """Return how many nearest neighbours of each example `fit` will ask for, or 0 for none.

        hashbench then finds the neighbours once, before the runs. `partial` says whether any training example
        lacks a view.
        """
        return 0

    def gpu(self) -> str:
        """Return the GPU that the method is trained on, such as "cuda" or "cuda:1", or "" for none."""
        return ""

    @classmethod
    def gpu_count(cls) -> int:
        """Return how many GPUs this machine has for the device "cuda"."""
        return 1
