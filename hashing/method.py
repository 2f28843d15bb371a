"""The contract between a hashing method and the experiment that runs it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from hashbench.core.options import Options
from hashbench.data.training import TrainingSet
from hashbench.data.view import View


@dataclass(frozen=True)
class Model:
    """What a method has learned. Codes are `Codesets`, or arrays whose values above 0 are set bits."""

    codes: Any
    """One code for each training example, in the training set's order."""
    encode: Callable[[View, int], Any]
    """`encode(X, view)` gives the codes of preprocessed items of view 0 or 1."""
    objective: Sequence[float] = ()
    """The objective after each round, for a method that iterates."""


def linear_model(
    codes: np.ndarray, projections: Sequence[np.ndarray], objective: Sequence[float] = ()
) -> Model:
    """The model whose hash function for view t is sign(x projections[t])."""
    return Model(codes, lambda X, view: X @ projections[view], objective)


class Method(Options):
    """A method that takes partial data as it is. Its annotated fields are its parameters."""

    title: ClassVar[str] = ""
    """The name in tables; the class's name if empty."""
    grid: ClassVar[dict[str, list[Any]]] = {}
    """The values that `tune: true` tries."""
    growth: ClassVar[dict[str, float]] = {}
    """For a parameter whose effect depends on the number of rows N: the power of N that keeps the effect."""

    @property
    def supervised(self) -> bool:
        """Whether `fit` needs `train.labels`. Tables mark such methods."""
        return False

    @abstractmethod
    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """Learn codes of `bits` bits, taking all randomness from `seed`."""

    def _learn(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """What an experiment calls: `fit`, on the form of the data that the method wants."""
        return self.fit(train, bits, seed)

    def _check(self, bits: int) -> None:
        """Raise InputError if the parameters do not suit this length."""

    def _neighbours_needed(self, partial: bool) -> int:
        """How many neighbours a row needs, so that the search is done once and before the runs."""
        return 0

    def _columns(self, bits: int) -> int:
        """The width of the arrays that a fit keeps for each example, for estimates of time and memory."""
        return bits
