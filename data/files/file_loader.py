"""A user's own data set, in any of the formats that `ArrayFile` reads."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from pydantic import StrictBool, field_validator, model_validator

from hashbench.core.errors import InputError, abridged
from hashbench.core.options import Name
from hashbench.data.arrays import dataset_from_arrays
from hashbench.data.dataset import Dataset
from hashbench.data.files.aligning import aligned
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import SUFFIXES
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.leaks import check_columns
from hashbench.data.files.parts import (
    Named,
    Part,
    Parts,
    Views,
    fixed_parts,
    role_of,
    usual_parts,
    variable_of_part,
)
from hashbench.data.files.reading import Array, Reader
from hashbench.data.files.row_numbers import Rows, stated_in
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.grouping import stated_groups
from hashbench.data.loaders.loader import Last, Loader
from hashbench.data.modalities import is_usable

_LONGEST_NAME = 12


class File(Loader):
    """Your own .mat, .h5, .npz, .npy, .safetensors, .csv, .tsv or .txt files."""

    title = "File"
    parsed_by = ("queries",)

    queries: float | Last | Rows | None = None  # type: ignore[assignment]
    """A share, a count, {last: N}, or row numbers as in {rows: indexQuery, from: 1}."""
    path: str | None = None
    """The file that holds the variables, relative to the config."""
    views: Views | None = None
    """Two or more variables or files. XAll and YAll, or I_tr, T_tr and so on, need not be named."""
    labels: Named | None = None
    """A column of class numbers or names, or a 0/1 matrix."""
    observed: Named | None = None
    """A 0/1 variable, examples x views, that is 0 where a view is really missing."""
    zero_is_missing: bool | None = None
    """Whether an all-zero example is a missing view. By default it is, except among tags or small counts."""
    groups: StrictBool | Name | Variable = True  # type: ignore[assignment]
    """Which rows stay on one side of every split. By default, those that are copies of one item. Name a
    variable or column with each row's group, or a modality, or write `false` to let each row stand alone."""
    parts: Parts | None = None
    """A fixed split: the `views` and `labels` of `query`, and of `database` or `train` or both."""

    @field_validator("queries", mode="before")
    @classmethod
    def _share_count_or_last(cls, given: Any) -> Any:
        if isinstance(given, dict) and "last" not in given:
            return Rows.model_validate(given)
        return super()._share_count_or_last(given)

    @model_validator(mode="after")
    def _is_complete(self) -> "File":
        if self.parts:
            if self.views or self.labels or self.observed or isinstance(self.queries, Rows):
                raise ValueError("with `parts`, each part names its own views and labels. Remove the others.")
            with_groups = [part.groups is not None for part in self.parts.by_role().values()]
            if any(with_groups) and not (all(with_groups) and self.groups is True):
                raise ValueError("give `groups` for every one of the `parts` and nowhere else, or for none.")
            if len(self.parts.by_role()) < 2:
                raise ValueError("`parts` needs a `database` or a `train` beside its `query`. Add one.")
            if len({len(part.views) for part in self.parts.by_role().values()}) > 1:
                raise ValueError("the `parts` have unequal numbers of views. Give each the same ones.")
        named = self.parts or (self.views and self.labels)
        if self.path is None and not (named and all(item.path for item in self._variables())):
            raise ValueError("`path` is missing. Give the file's path, relative to the config.")
        return self

    def _variables(self) -> list[Variable]:
        """Every array that the config names."""
        if self.parts:
            return [item for part in self.parts.by_role().values() for item in part.arrays()]
        rows = self.queries.arrays().values() if isinstance(self.queries, Rows) else []
        others = [self.labels, self.observed, self._groups_variable()]
        return [*(self.views or []), *filter(None, others), *rows]

    def reads_groups(self) -> bool:
        return bool(self._groups_variable() or (self.parts and self.parts.query.groups))

    def _groups_variable(self) -> Variable | None:
        """A bare name is a variable or a column of the file at `path`, or else of the labels' file."""
        if isinstance(self.groups, Variable):
            return self.groups
        if isinstance(self.groups, bool) or self.grouping_view() is not None:
            return None
        path = self.path or (self.labels.path if self.labels else None)
        if path and path.lower().endswith(SUFFIXES):
            return Variable(path=path, column=[self.groups])
        return Variable(path=None if self.path else path, variable=self.groups)

    def view_names(self) -> list[str]:
        """The variables' own names, where those are short and distinct."""
        views = self.parts.query.views if self.parts else self.views or []
        names = [re.sub(r"(?i)(?<=.)_(tr|te|db|re)$", "", view.short_name) for view in views]
        if not names or [name.lower() for name in names] == ["xall", "yall"]:
            return ["I", "T"]
        suitable = all(
            is_usable(name) and len(name) <= _LONGEST_NAME and name.isprintable() for name in names
        )
        if suitable and len({name.casefold() for name in names}) == len(names):
            return names
        return [f"V{number}" for number in range(1, len(names) + 1)]

    def sources(self) -> dict[str, Source]:
        paths = [path for path in (self.path, *(item.path for item in self._variables())) if path]
        for path in paths:
            if not Path(path).is_file():
                raise InputError(f"{path} does not exist. Paths in a config are relative to that config.")
        return {path: Source(Path(path)) for path in paths}

    def parse(self, sources: dict[str, Source]) -> Dataset:
        reader = Reader()

        def read(item: Variable, as_labels: bool = False) -> Array:
            return reader.read(sources[str(item.path or self.path)], item, as_labels)

        file = None
        if self.path and not self.path.lower().endswith(SUFFIXES):
            file = reader.opened(sources[self.path])
        parts = self._parts(file)
        dataset = self._assembled(parts, read)
        if file:
            unread = _unread(file, parts, bool(self.parts))
            dataset = replace(dataset, facts=dataset.facts.adding(notes=unread))
        if isinstance(self.queries, Rows):
            return self.queries.applied(dataset, read)
        if file and "all" in parts and self.queries is None:
            _refuse_unused_split(file, len(dataset))
        return dataset

    def _assembled(self, parts: dict[str, Part], read: Callable[[Variable, bool], Array]) -> Dataset:
        """The rows of all the parts, one part after the other."""
        arrays = aligned(
            [
                [read(item, item is part.labels or item is part.groups) for item in part.arrays()]
                for part in parts.values()
            ]
        )
        first_part = next(iter(parts.values()))
        count = len(first_part.views)
        labels = label_matrices(
            *((own[count].name, own[count].values) for own in arrays),
            split=first_part.labels.split,
            unlabelled=first_part.labels.unlabelled,
        )
        roles = np.repeat(list(parts), [len(own) for own in labels])
        observed = np.vstack([_mask(part, own) for part, own in zip(parts.values(), arrays, strict=True)])
        groups = _group_values([own[-1] for own in arrays]) if first_part.groups else None
        notes = [note for own in arrays for array in own for note in array.notes]
        views = [_stacked([own[t] for own in arrays]) for t in range(count)]
        del arrays  # The stacked views are copies, and may be large.

        named = [(view.name, view.values) for view in views]
        dataset = dataset_from_arrays(named, np.vstack(labels), observed, self.zero_is_missing)
        for t, view in enumerate(views):
            check_columns(view, dataset, t)
        headings = [view.column_names for view in views]
        return replace(
            dataset,
            fixed_queries=roles == "query",
            train_only=(roles == "train") & ("database" in parts),
            facts=replace(dataset.facts, notes=notes, headings=headings if any(headings) else []),
            groups=None if groups is None else dataset.grouped_by(stated_groups(groups)).groups,
        )

    def _parts(self, file: ArrayFile | None) -> dict[str, Part]:
        """The arrays to read for each role."""
        parts = self.parts.by_role() if self.parts else {}
        if file and self.views and self._names_a_fixed_split(file):
            parts = fixed_parts(file, self.views, self.labels or Variable(variable="L"))
        if not parts and self.views and self.labels:
            parts = {"all": Part(views=self.views, labels=self.labels)}
        if not parts and file and not (self.views or self.labels):
            parts = usual_parts(file)
        if not parts:
            raise InputError(
                f"name both the `views` and the `labels` in {self.path}, as in "
                f"views: [X1, X2], labels: Y. {file.contents() if file else ''}"
            )
        if "all" not in parts and (self.observed or isinstance(self.queries, Rows)):
            raise InputError(
                "the file has a fixed split. Name its `parts`, each with any `observed` of its own."
            )
        return {role: self._with_shared_arrays(part, role, file) for role, part in parts.items()}

    def _with_shared_arrays(self, part: Part, role: str, file: ArrayFile | None) -> Part:
        """The part with the `observed` and `groups` that the config gives for the whole data set."""
        groups = self._groups_variable()
        if groups and role != "all":
            if not file or groups.path:
                raise InputError("the split is fixed. Name its `parts`, each with `groups` of its own.")
            groups = variable_of_part(file, groups, role)
        shared = {"observed": part.observed or self.observed, "groups": part.groups or groups}
        return part.model_copy(update=shared)

    def _names_a_fixed_split(self, file: ArrayFile) -> bool:
        """By their stems, as I and T; or as I_tr and T_tr, unless `queries` asks for another split."""
        named = [*(self.views or []), *filter(None, [self.labels])]
        if any(item.path or not item.variable for item in named):
            return False
        whole = [item.short_name for item in named if file.has(item.short_name)]
        are_parts = all(role_of(name)[0] in ("train", "database") for name in whole)
        return are_parts and (self.queries is None or len(whole) < len(named))


def _unread(file: ArrayFile, parts: dict[str, Part], stated: bool) -> list[str]:
    """A note on a fixed split's other matrices. Those that may be its database are refused."""
    used = [str(item.variable).lower() for part in parts.values() for item in part.arrays()]
    left = [
        name
        for name, shape in file.shapes.items()
        if name.lower() not in used and len(shape) == 2 and min(shape) > 1
    ]
    if "query" not in parts or not left:
        return []
    others = [
        name
        for name in left
        if name.lower().startswith(f"{role_of(used[0])[1]}_") and not re.search("(?i)va|dev", name)
    ]
    if others and "database" not in parts and not stated:
        raise InputError(
            f"{file.source} also holds {abridged(others)}, which may be the database. Name its `parts`."
        )
    return [f"{file.source.name} also holds {abridged(left)}, left unread."]


def _refuse_unused_split(file: ArrayFile, size: int) -> None:
    rows = stated_in(file, size)
    if rows:
        raise InputError(
            f"{file.source} holds a split as row numbers. To use it, write queries: {json.dumps(rows)}. "
            "To draw the queries at random, write `queries: 0.2`."
        )


def _group_values(parts: Sequence[Array]) -> np.ndarray:
    """The names or numbers of every part's groups, one part above the other."""
    matrices = [
        part.values.toarray() if scipy.sparse.issparse(part.values) else part.values for part in parts
    ]
    matrices = [values.reshape(len(values), -1) for values in matrices]
    if len({(values.shape[1], values.dtype.kind in "SUO") for values in matrices}) > 1:
        names = " and ".join(part.name for part in parts)
        raise InputError(f"{names} give the groups in different forms. Give them all in one form.")
    return np.vstack(matrices)


def _mask(part: Part, arrays: Sequence[Array]) -> np.ndarray:
    """Booleans, examples x views, from a part's `observed`. Without it, no view is marked as missing."""
    views = len(part.views)
    if not part.observed:
        return np.ones((arrays[0].values.shape[0], views), bool)
    name = arrays[views + 1].name
    values = arrays[views + 1].values
    values = values.toarray() if scipy.sparse.issparse(values) else values
    if values.shape[1:] != (views,) or not np.isin(values, (0, 1)).all():
        raise InputError(
            f"{name} must hold 0 or 1 for each example and each of the {views} views. Correct it."
        )
    return values.astype(bool)


def _stacked(parts: Sequence[Array]) -> Array:
    """One view's parts, one above the other."""
    first, *others = parts
    for other in others:
        if first.values.ndim != 2 or other.values.shape[1:] != first.values.shape[1:]:
            raise InputError(
                f"{first.name} has shape {first.values.shape} and {other.name} {other.values.shape}. Give "
                "both the same columns."
            )
    if not others:
        return first
    matrices = [part.values for part in parts]
    name = f"{first.name} (followed by {', '.join(other.name.partition(' in ')[0] for other in others)})"
    if any(map(scipy.sparse.issparse, matrices)):
        return replace(
            first, name=name, values=scipy.sparse.vstack(list(map(scipy.sparse.csr_array, matrices)))
        )
    return replace(first, name=name, values=np.vstack(matrices))
