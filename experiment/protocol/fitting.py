"""Fitting a method and checking what it returns. Experiments and Python callers both come through here."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.dataset import features
from hashbench.data.labels import label_matrices
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.training import Prepared
from hashbench.data.view import Matrix
from hashbench.evaluation import Bits
from hashbench.evaluation.score import Codes, as_codes
from hashbench.hashing import Method, Model

MOST_BITS = 4096
FEWEST_COMPLETE = 10


class Hasher:
    """A fitted method. `codes` has one code for each training example, in the order given."""

    def __init__(self, method: Method, prepared: Prepared, labels: np.ndarray | None, bits: int, seed: int):
        method._check(bits)
        visible = labels[prepared.order] if method.supervised and labels is not None else None
        model = method._learn(prepared.train._with_labels(visible), bits, seed)
        if not isinstance(model, Model):
            raise InputError(f"fit returned {type(model).__name__}. Return Model(codes, encode).")
        self._model, self._preprocessors, self._bits = model, prepared.preprocessors, bits
        self.codes = self._checked(model.codes, prepared.train.size, "fit")[np.argsort(prepared.order)]
        self.objective = [float(value) for value in model.objective]

    def encode(self, X: Any, view: int) -> Codes:
        """The codes of new items, from their raw features in view 0 or 1."""
        if view not in (0, 1):
            raise InputError(f"view must be 0 or 1, not {view!r}.")
        matrix, present = features(X, "X")
        width = len(self._preprocessors[view].mean)
        if matrix.shape[1] != width or not present.all():
            raise InputError(
                f"X must have view {view}'s {width} columns and no NaN row; its shape is {matrix.shape}."
            )
        return self._encode(matrix, view)

    def _encode(self, matrix: Matrix, view: int) -> Codes:
        values = self._model.encode(self._preprocessors[view](matrix), view)
        return self._checked(values, matrix.shape[0], "encode")

    def _checked(self, values: Any, rows: int, step: str) -> Codes:
        try:
            codes = as_codes(values)
        except InputError as error:
            raise InputError(f"{step}: {error}") from None
        if (
            len(codes) != rows
            or codes.bits > self._bits
            or (isinstance(codes, Bits) and codes.bits < self._bits)
        ):
            raise InputError(
                f"{step} gave codes of the wrong shape: {len(codes)} rows of {codes.bits} bits, "
                f"where {rows} rows of {self._bits} bits are needed."
            )
        return codes


def fit(
    method: Method,
    views: Sequence[Any],
    bits: int,
    *,
    observed: Any = None,
    labels: Any = None,
    seed: int = 0,
    scale: bool = True,
) -> Hasher:
    """Fit `method` on two matrices, dense or sparse, with one row an example.

    A view is missing where `observed` (booleans, examples x 2) is false or its row is all NaN.
    Only a supervised method sees `labels`. Views are centred and, with `scale`, given equal weight.
    """
    shapes = [np.shape(view) for view in views]
    if len(views) != 2 or any(len(shape) != 2 for shape in shapes) or shapes[0][0] != shapes[1][0]:
        raise InputError(f"views must be two matrices with equal row counts, but their shapes are {shapes}.")
    if not 1 <= bits <= MOST_BITS:
        raise InputError(f"bits must be from 1 to {MOST_BITS}, not {bits}.")
    size = shapes[0][0]
    mask = np.ones((size, 2), bool) if observed is None else np.asarray(observed, bool)
    if mask.shape != (size, 2):
        raise InputError(f"observed must have shape ({size}, 2), not {mask.shape}.")
    matrices, present = zip(*(features(views[t], f"view {t}", ~mask[:, t]) for t in (0, 1)), strict=True)
    mask = np.column_stack(present)
    if not mask.any(axis=1).all():
        raise InputError(f"row {np.flatnonzero(~mask.any(axis=1))[0]} has neither view. Remove such rows.")
    if (complete := mask.all(axis=1).sum()) < FEWEST_COMPLETE:
        raise InputError(f"{complete} examples have both views, and at least {FEWEST_COMPLETE} are needed.")
    flags = None if labels is None else label_matrices(("labels", labels))[0]
    if method.supervised and (flags is None or len(flags) != size):
        raise InputError(f"this method is supervised: pass labels for all {size} examples.")
    prepared = Prepared(
        matrices, [NeighbourIndex(matrix) for matrix in matrices], np.arange(size), mask, scale
    )
    return Hasher(method, prepared, flags, bits, seed)
