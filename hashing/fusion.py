"""Hash functions of all the views that an item has, as data, so that they can be saved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hashbench.core.saveable import saveable
from hashbench.data.training import TrainingSet
from hashbench.data.view import View, blocks
from hashbench.hashing.functions import Step, through
from hashbench.hashing.method import Fused, Model


@saveable("summed views")
@dataclass(frozen=True)
class SummedViews:
    """Two views take their `own` steps, and their sum takes those of the `head`.

    In the place of a missing view t, the other view takes the steps `stand_ins[t]`.
    """

    own: Sequence[Sequence[Step]]
    stand_ins: Sequence[Sequence[Step]]
    head: Sequence[Step]

    def __call__(self, views: dict[int, View]) -> Any:
        first, second = (
            through(self.own[t], views[t]) if t in views else through(self.stand_ins[t], views[1 - t])
            for t in range(2)
        )
        return through(self.head, first + second)


@saveable("constant")
@dataclass(frozen=True)
class Constant:
    """The same row for every item."""

    row: np.ndarray

    def __call__(self, X: View) -> np.ndarray:
        return np.tile(self.row.astype(np.float32), (len(X), 1))


def fused_model(
    train: TrainingSet, encode: Callable[[dict[int, View]], Any], objective: Sequence[float] = ()
) -> Model:
    """For a method that learns no codes: each training example is hashed from the views that it has."""
    codes = []
    for rows, has in train.groups:
        views = {t: train.views[t][train.within(t, rows)] for t in has}
        codes += [
            encode({t: X[block] for t, X in views.items()}) for block in blocks(rows.stop - rows.start, 1024)
        ]
    return Model(np.vstack(codes), Fused(encode), objective)
