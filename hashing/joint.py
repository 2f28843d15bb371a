"""One code from what several modalities give for the same items."""

from typing import Any

import numpy as np

from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.evaluation.codes import Codes, as_codes, placed
from hashbench.hashing.functions import HashFunctions
from hashbench.hashing.method import Fused, Model, SeparateCodes


def hashed(model: Model, views: dict[int, View]) -> Any:
    """What any model gives for items that have these views.

    Unless the model is `Fused`, the views' real values are added before the sign is taken. For codesets,
    the coefficients are added, and the largest of the sums make the set.
    """
    if isinstance(model.encode, Fused):
        return model.encode.encode(views)
    outputs = {t: model.encode(X, t) for t, X in views.items()}
    first, *others = outputs.values()
    if not others:
        return first
    # Hash functions that are data give real values, even where those all happen to be 0.
    signed = isinstance(model.encode, HashFunctions)
    total = np.sum([_real_values(output, signed) for output in outputs.values()], axis=0)
    return first.from_real_values(total) if isinstance(first, Codes) else total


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

    def joined(learned: object, view: int | None) -> object:
        parts = []
        for rows, has in train.groups:
            views = {t: train.views[t][train.within(t, rows)] for t in ((view,) if view in has else has)}
            parts.append((rows, as_codes(learned if rows == train.complete else hashed(model, views))))
        return placed(parts, train.size)

    if isinstance(model.codes, SeparateCodes):
        return SeparateCodes([joined(codes, t) for t, codes in enumerate(model.codes.by_view)])
    return joined(model.codes, None)
