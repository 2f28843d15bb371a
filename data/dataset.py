"""A data set in memory: its views, its labels, and which views each example really has."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hashbench.core.digests import Arrays, array_digest
from hashbench.core.errors import InputError
from hashbench.data.features import features
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.sparse import compact
from hashbench.data.view import Matrix, blocks


@dataclass(frozen=True)
class Facts:
    """What a reader of the results should know about a data set."""

    caveats: list[str] = field(default_factory=list)
    """Short phrases that change what a score means. Captions have them."""
    warnings: list[str] = field(default_factory=list)
    """Sentences that every run prints."""
    notes: list[str] = field(default_factory=list)
    """Other sentences, for the report."""
    offsets: list[list[float]] = field(default_factory=list)
    """What was subtracted from each view, if it lay too far from zero for single precision."""
    encoders: list[dict[str, Any]] = field(default_factory=list)
    """If it was made from photographs and words, each view's encoder, its revision and its preprocessing."""
    synthetic: bool = False
    paper: str | None = None
    """The name under which PM2H's paper has results for it, if it has that paper's shape."""

    def adding(self, **more: list[str]) -> Facts:
        longer: dict[str, Any] = {kind: [*getattr(self, kind), *texts] for kind, texts in more.items()}
        return replace(self, **longer)


@dataclass(frozen=True)
class Dataset:
    views: tuple[Matrix, ...]
    labels: np.ndarray
    """Booleans, examples x labels."""
    observed: np.ndarray
    """Booleans, examples x views. The row of a missing view holds zeros."""
    fixed_queries: np.ndarray
    """One boolean for each example; all false where queries are drawn at random."""
    train_only: np.ndarray
    """One boolean for each example: whether it is in a training part that is not the database."""
    facts: Facts = field(default_factory=Facts)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def labelled(self) -> np.ndarray:
        """Whether each example has a label."""
        return np.asarray(self.labels.any(axis=1))

    def take(self, rows: np.ndarray) -> Dataset:
        views = tuple(view[rows] for view in self.views)
        return Dataset(
            views, **{name: flags[rows] for name, flags in self._flags().items()}, facts=self.facts
        )

    def _flags(self) -> Arrays:
        return {name: getattr(self, name) for name in ("labels", "observed", "fixed_queries", "train_only")}

    @cached_property
    def _view_digests(self) -> list[str]:
        return [array_digest(_pack_view(view)) for view in self.views]

    @cached_property
    def digest(self) -> str:
        """Exported splits carry this digest, so its recipe must not change."""
        flags = self._flags()
        if not self.train_only.any():
            del flags["train_only"]
        return array_digest(flags | {"views": np.array(self._view_digests, "S")})

    @cached_property
    def indexes(self) -> list[NeighbourIndex]:
        """For the exact neighbours in each view, backed by the cache."""
        return list(map(NeighbourIndex, self.views, self._view_digests))

    def identities(self) -> np.ndarray:
        """A number for each example, which is the same for those that are equal in every view."""
        rng = np.random.default_rng(0)
        return np.sum([_row_hashes(view, rng) for view in self.views], axis=0)

    def pack(self) -> Arrays:
        arrays = self._flags()
        for t, view in enumerate(self.views):
            arrays |= {f"view{t}_{name}": part for name, part in _pack_view(view).items()}
        return arrays | {"facts": np.frombuffer(json.dumps(asdict(self.facts)).encode(), np.uint8)}

    @classmethod
    def unpack(cls, arrays: Arrays) -> Dataset:
        views = tuple(_unpack_view(arrays, f"view{t}") for t in range(arrays["observed"].shape[1]))
        flags = arrays["labels"], arrays["observed"], arrays["fixed_queries"], arrays["train_only"]
        return cls(views, *flags, Facts(**json.loads(arrays["facts"].tobytes())))


def _row_hashes(view: Matrix, rng: np.random.Generator) -> np.ndarray:
    """The features' bits times a random number for each column, summed with wrap-around."""
    factors = rng.integers(2**63, size=view.shape[1], dtype=np.uint64)
    if issparse(view):
        return csr_array((view.data.view(np.uint32), view.indices, view.indptr), view.shape) @ factors
    return np.concatenate([view[rows].view(np.uint32) @ factors for rows in blocks(len(view))])


def _pack_view(view: Matrix) -> Arrays:
    if not issparse(view):
        return {"dense": view}
    view = compact(view)
    return {"data": view.data, "indices": view.indices, "indptr": view.indptr, "shape": np.array(view.shape)}


def _unpack_view(arrays: Arrays, name: str) -> Matrix:
    if f"{name}_dense" in arrays:
        return arrays[f"{name}_dense"]
    parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
    return csr_array(parts, shape=tuple(arrays[f"{name}_shape"]))


def assemble(
    views: list[tuple[str, Any]],
    labels: np.ndarray,
    last: int = 0,
    facts: Facts | None = None,
    observed: np.ndarray | None = None,
) -> Dataset:
    """A data set from named matrices and boolean labels. The `last` rows are fixed queries.

    It takes the matrices over, and may alter them.
    """
    if any(np.shape(matrix)[:1] != (len(labels),) for _, matrix in views):
        counts = ", ".join(f"{name} has {np.shape(matrix)[0]:,}" for name, matrix in views)
        raise InputError(
            f"unequal row counts: {counts}, and the labels have {len(labels):,}. Each needs one row for each "
            "example; a file may be cut short, so copy or download it again."
        )
    checked, present = [], []
    for t, (name, matrix) in enumerate(views):
        view, has_view = features(matrix, name, None if observed is None else ~observed[:, t], copy=False)
        checked.append(view)
        present.append(has_view)
    fixed_queries = np.arange(len(labels)) >= len(labels) - last
    nobody = np.zeros(len(labels), bool)
    return Dataset(tuple(checked), labels, np.column_stack(present), fixed_queries, nobody, facts or Facts())
