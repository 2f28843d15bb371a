"""Warnings about features that can be read, but may not mean what they seem to."""

import numpy as np
from scipy.sparse import issparse

from hashbench.data.features import zero_rows
from hashbench.data.view import Matrix

_SAMPLE = 300
_NOTICED = 1e-3
"""The share of a view's spread that rounding may take before it is worth a word."""


def feature_doubts(name: str, view: Matrix, present: np.ndarray) -> list[str]:
    doubts = []
    if count := int((zero_rows(view) & present).sum()):
        doubts.append(
            f"{count:,} examples are all zero in {name}, and are taken as present. If they lack this view, "
            "set `zero_is_missing: true`, or make them NaN."
        )
    rows = np.flatnonzero(present)
    if issparse(view) or len(rows) < 10:
        return doubts
    if (np.diff(view[rows, 0]) == 1).all():
        doubts.append(f"the first column of {name} counts the rows, and is taken as a feature. Remove it.")
    sample = view[rows[:: 1 + len(rows) // _SAMPLE]].astype(np.float64)
    varying = np.ptp(sample, axis=0) > 0
    rounding = np.spacing(np.abs(sample).max(axis=0).astype(np.float32))[varying].astype(np.float64)
    if not varying.any() and not np.ptp(view if present.all() else view[rows], axis=0).any():
        doubts.append(f"{name} is the same for every example, so it tells nothing about them.")
    elif np.linalg.norm(rounding) > _NOTICED * np.linalg.norm(sample.std(axis=0)):
        doubts.append(
            f"{name} lies so far from zero that single precision blurs it. Subtract its mean first."
        )
    return doubts
