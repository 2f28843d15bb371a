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
from hashbench.core.streams import stream
from hashbench.data.copies import copies_in_view, joined
from hashbench.data.features import features
from hashbench.data.groups import first_rows, is_first, random_turns
from hashbench.data.neighbours.index import NeighbourIndex
from hashbench.data.preprocessing import normalise_rows
from hashbench.data.repeats import Repeats
from hashbench.data.sparse import compact
from hashbench.data.view import Matrix
from hashbench.data.vocabulary import Words

BLOCKS = 20
"""Significance tests divide the examples into this many blocks."""


@dataclass(frozen=True)
class Facts:
    """What a reader of the results should know about a data set."""

    caveats: list[str] = field(default_factory=list)
    """Short phrases about things that change what a score means. They are printed in captions."""
    warnings: list[str] = field(default_factory=list)
    """Sentences that every run prints."""
    notes: list[str] = field(default_factory=list)
    """Other sentences, for the report."""
    offsets: list[list[float]] = field(default_factory=list)
    """What was subtracted from each view, if it lay too far from zero for single precision."""
    encoders: list[dict[str, Any]] = field(default_factory=list)
    """For photographs and words: the name, the revision and the preprocessing of each view's encoder."""
    headings: list[list[str]] = field(default_factory=list)
    """The names of each view's columns, if the view was read from a table with a header."""
    column_numbers: list[list[int]] = field(default_factory=list)
    """The file's numbers for each view's columns, if these have no names and some were left out."""
    ids_digest: str = ""
    """A digest of the examples' ids in their order, if they were read from tables that have ids."""
    own_split: str = ""
    """The value of `queries` that would use the row numbers in a user's file, if the file has some."""
    unread_labels: list[str] = field(default_factory=list)
    """For a data set with no labels: the variables or columns that were not read, and that may be labels."""
    synthetic: bool = False
    paper: str | None = None
    """The data set's name in the results of the PM2H paper, if its size and options are the paper's."""

    def column_labels(self, view: int) -> list[str]:
        """Return what the user calls each column of a view. It is empty if that is just its number."""
        if self.headings and self.headings[view]:
            return self.headings[view]
        return list(map(str, self.column_numbers[view])) if self.column_numbers else []

    def adding(self, **more: list[str]) -> Facts:
        """Return a copy with more texts in some of the lists, as in `facts.adding(notes=["..."])`."""
        longer: dict[str, Any] = {kind: [*getattr(self, kind), *texts] for kind, texts in more.items()}
        return replace(self, **longer)


@dataclass(frozen=True)
class Dataset:
    views: tuple[Matrix, ...]
    labels: np.ndarray
    """Booleans, examples x labels. A data set with no labels has no columns here."""
    observed: np.ndarray
    """Booleans, examples x views. The row of a missing view holds zeros."""
    fixed_queries: np.ndarray
    """One boolean for each example; all false where queries are drawn at random."""
    train_only: np.ndarray
    """One boolean for each example: whether it is in a training part that is not the database."""
    facts: Facts = field(default_factory=Facts)
    groups: np.ndarray | None = None
    """A number for each example, shared by those that must stay together. None if each stands alone."""
    words: Words | None = None
    """All the words, if a view is a bag of words. No method sees that view before `with_vocabulary`."""
    repeats: Repeats | None = None
    """Which rows are one item. None if each row is an item of its own."""
    queries_need_labels: bool = True
    """Whether a row with no label has nothing to find. This is false under `relevance: pairs`."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def labelled(self) -> np.ndarray:
        """Whether each example has a label."""
        return np.asarray(self.labels.any(axis=1))

    @property
    def has_labels(self) -> bool:
        return self.labels.shape[1] > 0

    @property
    def can_be_query(self) -> np.ndarray:
        """Whether each example has something to find."""
        return self.labelled if self.queries_need_labels else np.ones(len(self), bool)

    @property
    def item_numbers(self) -> np.ndarray:
        """Each example's item. An item is one image with all its captions, or else one row."""
        return self.repeats.items if self.repeats else np.arange(len(self))

    @property
    def repeated_views(self) -> tuple[int, ...]:
        return self.repeats.views if self.repeats else ()

    def one_for_each_item(self, rows: np.ndarray) -> np.ndarray:
        """Among these rows, return the first of each item."""
        return rows[is_first(self.repeats.items[rows])] if self.repeats else rows

    def count_items(self, rows: np.ndarray) -> int:
        return len(self.one_for_each_item(rows))

    @property
    def has_fixed_split(self) -> bool:
        return bool(self.fixed_queries.any())

    @property
    def group_numbers(self) -> np.ndarray:
        """Each example's group. In a data set with no `groups`, every example is a group of its own."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def grouped_by(self, groups: np.ndarray) -> Dataset:
        """Return a copy with these groups, which are enlarged until each holds only whole items.

        Each group is renumbered with the number of its first row.
        """
        groups = first_rows(groups)
        if self.repeats:
            groups = joined(groups, first_rows(self.repeats.items))
        all_alone = np.array_equal(groups, np.arange(len(self)))
        return replace(self, groups=None if all_alone else groups)

    @cached_property
    def blocks(self) -> np.ndarray:
        """Each example's block, from 0 to 19. Significance tests compare methods block by block.

        A group lies in one block, which is the same for every seed and every method.
        """
        return random_turns(self.group_numbers, stream(0, "blocks")) % BLOCKS

    @cached_property
    def copies(self) -> list[np.ndarray]:
        """For each view, a number for each example, shared by those that are copies in that view."""
        return [self._copies_in(t) for t in range(len(self.views))]

    def _copies_in(self, view: int) -> np.ndarray:
        if view not in self.repeated_views:
            return copies_in_view(self.views[view], self.labels)
        # The rows of one item are known to be copies, so the search is for items that are equal.
        _, firsts, item_of_row = np.unique(self.item_numbers, return_index=True, return_inverse=True)
        equal_items = copies_in_view(self.views[view][firsts], self.labels[firsts])
        return first_rows(equal_items[item_of_row])

    def take(self, rows: np.ndarray) -> Dataset:
        """Return a data set of these rows only."""
        views = tuple(view[rows] for view in self.views)
        flags: dict[str, Any] = {name: values[rows] for name, values in self._flags().items()}
        words = self.words.take(rows) if self.words else None
        repeats = self.repeats.take(rows) if self.repeats else None
        taken = replace(self, views=views, words=words, repeats=repeats, **flags)
        return taken.grouped_by(self.group_numbers[rows])

    def with_vocabulary(self, vocabulary: list[str]) -> Dataset:
        """Return a copy whose bag of words has a column for each of these words."""
        assert self.words
        t = self.words.view
        bag, _ = features(self.words.bag(vocabulary), "the bag of words")
        views = list(self.views)
        views[t] = normalise_rows(bag, self.words.normalize)
        encoders = list(self.facts.encoders)
        encoders[t] = encoders[t] | {"vocabulary": vocabulary}
        return replace(self, views=tuple(views), facts=replace(self.facts, encoders=encoders))

    def _flags(self) -> Arrays:
        return {name: getattr(self, name) for name in ("labels", "observed", "fixed_queries", "train_only")}

    @cached_property
    def _view_digests(self) -> list[str]:
        return [array_digest(_pack_view(view)) for view in self.views]

    @cached_property
    def digest(self) -> str:
        """A digest of the content. Exported splits carry it, so the way it is computed must not change."""
        flags = self._flags()
        if not self.train_only.any():
            del flags["train_only"]
        return array_digest(flags | {"views": np.array(self._view_digests, "S")})

    @cached_property
    def indexes(self) -> list[NeighbourIndex]:
        """For each view, an index that finds exact neighbours and keeps its work in the cache."""
        return list(map(NeighbourIndex, self.views, self._view_digests))

    @cached_property
    def groups_digest(self) -> str:
        """A digest of the groups, or an empty string if each example stands alone."""
        return "" if self.groups is None else array_digest({"groups": self.groups.astype(np.int64)})

    @cached_property
    def words_digest(self) -> str:
        """A digest of all the words, or an empty string if no view is a bag of words."""
        return array_digest(self.words.pack()) if self.words else ""

    @cached_property
    def items_digest(self) -> str:
        """A digest of which rows are one item and which can be queries, or an empty string in the usual case.

        In the usual case, each row is an item and only rows with a label can be queries.
        """
        arrays = self.repeats.pack() if self.repeats else {}
        if not np.array_equal(self.can_be_query, self.labelled):
            arrays["can_be_query"] = self.can_be_query
        return array_digest(arrays) if arrays else ""

    def pack(self) -> Arrays:
        """Return the whole data set as named arrays, which the cache can hold. `unpack` is the reverse."""
        arrays = self._flags()
        for t, view in enumerate(self.views):
            arrays |= {f"view{t}_{name}": part for name, part in _pack_view(view).items()}
        if self.groups is not None:
            arrays["groups"] = self.groups
        if self.words:
            arrays |= self.words.pack()
        if self.repeats:
            arrays |= self.repeats.pack()
        arrays["facts"] = np.frombuffer(json.dumps(asdict(self.facts)).encode(), np.uint8)
        return arrays

    @classmethod
    def unpack(cls, arrays: Arrays) -> Dataset:
        return cls(
            views=tuple(_unpack_view(arrays, f"view{t}") for t in range(arrays["observed"].shape[1])),
            labels=arrays["labels"],
            observed=arrays["observed"],
            fixed_queries=arrays["fixed_queries"],
            train_only=arrays["train_only"],
            facts=Facts(**json.loads(arrays["facts"].tobytes())),
            groups=arrays.get("groups"),
            words=Words.unpack(arrays) if "words" in arrays else None,
            repeats=Repeats.unpack(arrays) if "items" in arrays else None,
        )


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


def no_labels(rows: int) -> np.ndarray:
    """Return the labels of a data set that has none."""
    return np.zeros((rows, 0), bool)


def assemble(
    views: list[tuple[str, Any]],
    labels: np.ndarray,
    last: int = 0,
    facts: Facts | None = None,
    observed: np.ndarray | None = None,
) -> Dataset:
    """Build a data set from pairs of a name and a matrix, and from boolean labels.

    The `last` rows are fixed queries. The matrices are not copied, and may be altered.
    """
    if any(np.shape(matrix)[:1] != (len(labels),) for _, matrix in views):
        counts = ", ".join(f"{name} has {np.shape(matrix)[0]:,}" for name, matrix in views)
        raise InputError(
            f"the arrays have unequal row counts: {counts}, and the labels have {len(labels):,}. Every "
            "array needs one row for each example. If a file is cut short, copy or download it again."
        )
    checked = []
    present = []
    for t, (name, matrix) in enumerate(views):
        hidden = None if observed is None else ~observed[:, t]
        view, has_view = features(matrix, name, hidden, copy=False)
        checked.append(view)
        present.append(has_view)
    return Dataset(
        views=tuple(checked),
        labels=labels,
        observed=np.column_stack(present),
        fixed_queries=np.arange(len(labels)) >= len(labels) - last,
        train_only=np.zeros(len(labels), bool),
        facts=facts or Facts(),
    )
