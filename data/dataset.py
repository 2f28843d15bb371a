"""A data set in memory: two views, labels, and which views each example really has."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse

from hashbench.core.cache import Arrays, array_digest
from hashbench.core.errors import InputError
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.sparse import compact
from hashbench.data.view import Matrix, squared_row_norms

_SPARSE_BELOW = 0.1
_LARGEST = 1e15  # Squares, and sums of them, must fit single precision.


@dataclass(frozen=True)
class Dataset:
    views: tuple[Matrix, ...]
    labels: np.ndarray
    """Booleans, examples x labels."""
    observed: np.ndarray
    """Booleans, examples x 2. The row of a missing view holds zeros."""
    fixed_queries: np.ndarray
    """One boolean an example; all false where queries are drawn at random."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What a reader of the results should know: `notes`, `synthetic`, `paper`."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> Dataset:
        views = tuple(view[rows] for view in self.views)
        return Dataset(views, self.labels[rows], self.observed[rows], self.fixed_queries[rows], self.facts)

    def noting(self, note: str) -> Dataset:
        return replace(self, facts=self.facts | {"notes": [*self.facts.get("notes", []), note]})

    @cached_property
    def _view_digests(self) -> list[str]:
        return [array_digest(_pack_view(view)) for view in self.views]

    @cached_property
    def digest(self) -> str:
        rest = {"labels": self.labels, "observed": self.observed, "fixed_queries": self.fixed_queries}
        return array_digest(rest | {"views": np.array(self._view_digests, "S")})

    @cached_property
    def indexes(self) -> tuple[NeighbourIndex, ...]:
        return tuple(map(NeighbourIndex, self.views, self._view_digests))

    def pack(self) -> Arrays:
        arrays = {"labels": self.labels, "observed": self.observed, "fixed_queries": self.fixed_queries}
        for t, view in enumerate(self.views):
            arrays |= {f"view{t}_{name}": part for name, part in _pack_view(view).items()}
        return arrays | {"facts": np.frombuffer(json.dumps(self.facts).encode(), np.uint8)}

    @classmethod
    def unpack(cls, arrays: Arrays) -> Dataset:
        def view(name: str) -> Matrix:
            if f"{name}_dense" in arrays:
                return arrays[f"{name}_dense"]
            parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
            return csr_array(parts, shape=tuple(arrays[f"{name}_shape"]))

        rest = arrays["labels"], arrays["observed"], arrays["fixed_queries"]
        return cls((view("view0"), view("view1")), *rest, json.loads(arrays["facts"].tobytes()))


def _pack_view(view: Matrix) -> Arrays:
    if not issparse(view):
        return {"dense": view}
    view = compact(view)
    return {"data": view.data, "indices": view.indices, "indptr": view.indptr, "shape": np.array(view.shape)}


def features(matrix: Any, name: str, hidden: np.ndarray | None = None) -> tuple[Matrix, np.ndarray]:
    """Checked features, and which rows are present: those that are neither all NaN nor `hidden`.

    Storage follows the share of zeros, not the source, so a dense and a sparse copy give one result.
    """
    matrix = csr_array(matrix) if issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be a matrix of real numbers, one row an example, but has shape {matrix.shape} "
            f"and type {matrix.dtype}."
        )
    with np.errstate(over="ignore"):
        matrix = compact(matrix) if issparse(matrix) else np.array(matrix, np.float32, order="C")
    lengths = np.diff(matrix.indptr) if issparse(matrix) else None
    values = matrix.data if issparse(matrix) else matrix

    def per_row(flags: np.ndarray) -> np.ndarray:
        if lengths is None:
            return flags.sum(axis=1)
        return np.bincount(np.repeat(np.arange(len(lengths)), lengths)[flags], minlength=len(lengths))

    present = per_row(np.isnan(values)) < matrix.shape[1]
    if hidden is not None:
        present &= ~hidden
    values[~present if lengths is None else np.repeat(~present, lengths)] = 0
    if not (values.max(initial=0) < _LARGEST and values.min(initial=0) > -_LARGEST):
        row = np.flatnonzero(per_row(~(np.abs(values) < _LARGEST)))[0]
        raise InputError(
            f"{name} has an infinite, NaN or huge (over {_LARGEST:g}) value in example {row + 1}. "
            "Correct it, or make the whole example NaN to mark this view as missing."
        )
    if np.count_nonzero(values) < _SPARSE_BELOW * present.sum() * matrix.shape[1]:
        return compact(matrix), present
    dense = matrix.toarray() if issparse(matrix) else matrix
    dense += 0  # Turns -0.0, which sparse storage drops, into 0.0.
    return dense, present


def assemble(
    views: list[tuple[str, Any]], labels: np.ndarray, last: int = 0, facts: dict[str, Any] | None = None
) -> Dataset:
    """A data set from two named matrices and boolean labels. The `last` rows are fixed queries."""
    checked, present = zip(*(features(matrix, name) for name, matrix in views), strict=True)
    if any(view.shape[0] != len(labels) for view in checked):
        counts = ", ".join(f"{name} has {matrix.shape[0]:,}" for name, matrix in views)
        raise InputError(
            f"unequal row counts: {counts}, and the labels have {len(labels):,}. Each needs one row an "
            "example; a file may be cut short, so copy or download it again."
        )
    fixed = np.arange(len(labels)) >= len(labels) - last
    return Dataset(checked, labels, np.column_stack(present), fixed, facts or {})


def normalise_rows(matrix: Matrix, kind: str) -> Matrix:
    """Rows of unit `l1` or `l2` norm, or the signed square root of `l1` rows (`sqrt`)."""
    if kind == "none":
        return matrix
    norms = np.sqrt(squared_row_norms(matrix)) if kind == "l2" else abs(matrix).sum(axis=1, dtype=np.float64)
    matrix = diags_array((1 / np.where(norms > 0, norms, 1)).astype(np.float32)) @ matrix
    matrix = compact(matrix) if issparse(matrix) else matrix
    if kind == "sqrt":
        values = matrix.data if issparse(matrix) else matrix
        np.copysign(np.sqrt(np.abs(values)), values, out=values)
    return matrix
