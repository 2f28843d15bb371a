"""One code from what several modalities give for the same items."""

from typing import Any

import numpy as np

from hashbench.data.training import TrainingSet
from hashbench.evaluation.codes import Codes, Codesets, as_codes, placed
from hashbench.hashing.functions import HashFunctions
from hashbench.hashing.method import Model, SeparateCodes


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


def with_partial_examples(model: Model, train: TrainingSet) -> object:
    """The codes that were learned for the complete examples, with the others hashed from what they have."""

    def hashed(rows: slice, views: tuple[int, ...]) -> object:
        return combined({t: model.encode(train.views[t][train.within(t, rows)], t) for t in views}, model)

    def joined(learned: object, view: int | None) -> object:
        parts = []
        for rows, has in train.groups:
            views = (view,) if view in has else has
            parts.append((rows, as_codes(learned if rows == train.complete else hashed(rows, views))))
        return placed(parts, train.size)

    if isinstance(model.codes, SeparateCodes):
        return SeparateCodes([joined(codes, t) for t, codes in enumerate(model.codes.by_view)])
    return joined(model.codes, None)
