"""Steps of a hash function that have little or nothing to learn."""

from dataclasses import dataclass

import numpy as np

from hashbench.core.saveable import saveable


@saveable("relu")
@dataclass(frozen=True)
class Relu:
    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.maximum(X, 0)


@saveable("tanh")
@dataclass(frozen=True)
class Tanh:
    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.tanh(X)


@saveable("scale")
@dataclass(frozen=True)
class Scale:
    factor: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X * np.float32(self.factor)


@saveable("unit rows")
@dataclass(frozen=True)
class UnitRows:
    """A step that scales each row to length 1. A zero row stays zero."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        lengths = np.linalg.norm(X, axis=1, keepdims=True)
        return X / np.where(lengths > 0, lengths, 1)
