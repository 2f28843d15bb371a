"""One code from what several modalities give for the same items."""

from typing import Any

import numpy as np

from hashbench.evaluation.codes import Codes, Codesets
from hashbench.hashing.functions import HashFunctions
from hashbench.hashing.method import Model


def combined(outputs: dict[int, Any], model: Model) -> Any:
    """Real values are summed before the sign is taken. Codesets sum their coefficients, then select."""
    first, *others = outputs.values()
    if not others:
        return first
    if model.combine:
        return model.combine(outputs)
    # Hash functions that are data give real values, even where those all happen to be 0.
    signed = isinstance(model.encode, HashFunctions)
    total = np.sum([_real_values(output, signed) for output in outputs.values()], axis=0)
    return Codesets(total, first.size) if isinstance(first, Codesets) else total


def _real_values(output: Any, signed: bool) -> np.ndarray:
    """Outputs of 0 and 1 count as -1 and +1."""
    if isinstance(output, Codes):
        return output.real_values()
    values = np.asarray(output)
    if values.dtype == bool or (not signed and np.isin(values, (0, 1)).all()):
        return np.where(values, 1.0, -1.0)
    return values
