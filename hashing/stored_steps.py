"""Steps of hash functions that saved models can hold, and that no method makes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hashbench.core.saveable import saveable
from hashbench.data.view import View
from hashbench.hashing.layers import UnitRows
from hashbench.hashing.numerics.anchors import AnchorMap


@saveable("guided anchor map")
@dataclass(frozen=True)
class GuidedAnchorMap(AnchorMap):
    """A step of KPM2H's models in file format 1.

    The similarity of an item u and an anchor a mixes two cosines. That of u G and a G has the share `focus`,
    and that of u and a has the rest.
    """

    G: np.ndarray
    focus: float

    def cosines(self, U: View, times: np.float32) -> np.ndarray:
        total = super().cosines(U, times * np.float32(1 - self.focus))
        total += times * np.float32(self.focus) * UnitRows()(U @ self.G) @ self._guided_anchors
        return total

    @cached_property
    def _guided_anchors(self) -> np.ndarray:
        return UnitRows()(self.anchors.T @ self.G).T
