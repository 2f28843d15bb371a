"""Hash functions as data, so that they can be saved. A hash function is a few steps, taken in order.

A step is a `saveable` dataclass that maps a matrix to a matrix, row by row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hashbench.core.saveable import saveable
from hashbench.data.view import View

Step = Callable[[Any], Any]


@saveable("hash functions")
@dataclass(frozen=True)
class HashFunctions:
    """For each view, the steps from preprocessed items to real values whose signs are their bits."""

    steps: Sequence[Sequence[Step]]

    def __call__(self, X: View, view: int) -> Any:
        return apply_steps(self.steps[view], X)


def apply_steps(steps: Sequence[Step], values: Any) -> Any:
    for step in steps:
        values = step(values)
    return values


@saveable("linear")
@dataclass(frozen=True)
class Linear:
    """The step x W - offset, in single precision."""

    W: np.ndarray
    offset: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "W", np.ascontiguousarray(self.W, np.float32))

    def __call__(self, X: View | np.ndarray) -> np.ndarray:
        values = X @ self.W
        if self.offset is not None:
            values -= self.offset.astype(np.float32)
        return values
