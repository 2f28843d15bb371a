"""Hash functions of all the views that an item has, as data, so that they can be saved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hashbench.core.saveable import saveable
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks
from hashbench.hashing.functions import Step, apply_steps
from hashbench.hashing.method import Fused, Model


@saveable("summed views")
@dataclass(frozen=True)
class SummedViews:
    """Each of two views goes through its `own` steps, and the sum of the results goes through the `head`.

    If view t is missing, the other view goes through the steps `stand_ins[t]` to take its place.
    """

    own: Sequence[Sequence[Step]]
    stand_ins: Sequence[Sequence[Step]]
    head: Sequence[Step]

    def __call__(self, views: dict[int, View]) -> Any:
        return apply_steps(self.head, self._term(views, 0) + self._term(views, 1))

    def _term(self, views: dict[int, View], t: int) -> Any:
        if t in views:
            return apply_steps(self.own[t], views[t])
        return apply_steps(self.stand_ins[t], views[1 - t])


@saveable("constant")
@dataclass(frozen=True)
class Constant:
    """A step that gives the same row for every item."""

    row: np.ndarray

    def __call__(self, X: View) -> np.ndarray:
        return np.tile(self.row.astype(np.float32), (len(X), 1))


def fused_model(
    train: TrainingSet, encode: Callable[[dict[int, View]], Any], objective: Sequence[float] = ()
) -> Model:
    """Build the model of a method that learns no codes. Each training example is hashed from its views."""
    codes = []
    for group in train.groups:
        views = {t: train.views[t][train.within(t, group.rows)] for t in group.views}
        for block in blocks(group.rows.stop - group.rows.start, 1024):
            codes.append(encode({t: X[block] for t, X in views.items()}))
    return Model(np.vstack(codes), Fused(encode), objective)
