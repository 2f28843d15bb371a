"""A user's own data set, in any of the formats that `ArrayFile` reads."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from pydantic import model_validator

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset, Facts, assemble
from hashbench.data.doubts import feature_doubts
from hashbench.data.features import zero_rows
from hashbench.data.formats.aligning import Named, Wanted, aligned
from hashbench.data.formats.arrays import ArrayFile
from hashbench.data.formats.sources import Source, abridged
from hashbench.data.labels import label_doubts, label_matrices
from hashbench.data.loaders.loader import Loader
from hashbench.data.loaders.variables import (
    Array,
    Part,
    Parts,
    Variable,
    Views,
    common_parts,
    guessed_parts,
    stem,
)
from hashbench.data.modalities import is_usable

_LONGEST_NAME = 12
Opener = Callable[[str | None], ArrayFile]


class File(Loader):
    """Your own .mat, .h5, .npz, .npy, .csv, .tsv or .txt files. An all-NaN row is a missing view."""

    title = "File"

    path: str | None = None
    """The file that holds the variables, relative to the config."""
    views: Views | None = None
    """Two or more variables or files. XAll and YAll, or I_tr, T_tr and so on, need not be named."""
    labels: Array | None = None
    """A column of class numbers or names, or a 0/1 matrix."""
    observed: Array | None = None
    """A 0/1 variable, examples x views, that is 0 where a view is really missing."""
    zero_is_missing: bool = False
    """Whether an all-zero example is a missing view."""
    parts: Parts | None = None
    """A fixed split: the `views` and `labels` of `query`, and of `database` or `train` or both."""

    @model_validator(mode="after")
    def _is_complete(self) -> "File":
        if self.parts:
            if self.views or self.labels or self.observed:
                raise ValueError("with `parts`, each part names its own views and labels. Remove the others.")
            if len(self.parts.by_role()) < 2:
                raise ValueError("`parts` needs a `database` or a `train` beside its `query`. Add one.")
            if len({len(part.views) for part in self.parts.by_role().values()}) > 1:
                raise ValueError("the `parts` have unequal numbers of views. Give each the same ones.")
        named = self.parts or (self.views and self.labels)
        if self.path is None and not (named and all(item.path for item in self._variables())):
            raise ValueError("`path` is missing. Give the file's path, relative to the config.")
        return self

    def _variables(self) -> list[Variable]:
        if self.parts:
            return [item for part in self.parts.by_role().values() for item in part.arrays()]
        return [*(self.views or []), *filter(None, [self.labels, self.observed])]

    def view_names(self) -> list[str]:
        """The variables' own names, where those are short and distinct."""
        views = self.parts.query.views if self.parts else self.views or []
        names = [stem(view.short_name) for view in views]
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
        opened: Opener = cache(lambda path: ArrayFile(sources[str(path or self.path)]))
        parts, warnings = self._parts(opened)
        count = len(self.view_names())
        views: list[list[Named]] = []
        labels, masks = [], []
        for part in parts.values():
            arrays, doubts = aligned([Wanted(opened(item.path), item.variable) for item in part.arrays()])
            warnings += doubts
            views.append(arrays[:count])
            labels.append(arrays[count])
            masks.append(
                _mask(arrays[-1], count) if part.observed else np.ones((arrays[0][1].shape[0], count), bool)
            )

        flags = label_matrices(*labels)
        roles = np.repeat(list(parts), [len(part) for part in flags])
        stacked = [_stacked(named) for named in zip(*views, strict=True)]
        del views, arrays
        dataset = assemble(
            stacked, np.vstack(flags), int((roles == "query").sum()), Facts(), np.vstack(masks)
        )
        if "train" in parts and "database" in parts:
            dataset = replace(dataset, train_only=roles == "train")
        if self.zero_is_missing:
            dataset = replace(
                dataset, observed=dataset.observed & ~np.column_stack([*map(zero_rows, dataset.views)])
            )
        for (name, _), view, present in zip(stacked, dataset.views, dataset.observed.T, strict=True):
            warnings += feature_doubts(name, view, present)
        warnings = [_without_folders(text, sources) for text in [*warnings, *label_doubts(*labels)]]
        return replace(dataset, facts=Facts(warnings=warnings))

    def _parts(self, opened: Opener) -> tuple[dict[str, Part], list[str]]:
        """The arrays to read for each role, and warnings about those that are left unread."""
        if self.parts:
            return self.parts.by_role(), []
        fixed = self._named_fixed_split(opened)
        if self.views and self.labels and not fixed:
            part = Part(views=self.views, labels=self.labels, observed=self.observed)
            return {"all": part}, []
        file = opened(None)
        parts = fixed or ({} if self.views or self.labels else guessed_parts(file))
        if not parts:
            raise InputError(
                f"name both the `views` and the `labels` in {file.source}, as in "
                f"views: [X1, X2], labels: Y. {file.contents()}"
            )
        if self.observed:
            if "all" not in parts:
                raise InputError("with a fixed split, name the `parts`, and give each its own `observed`.")
            parts = {"all": parts["all"].model_copy(update={"observed": self.observed})}
        return parts, _unread(file, parts)

    def _named_fixed_split(self, opened: Opener) -> dict[str, Part]:
        """The split of an I_tr file whose views are named, as I_tr, T_tr, P_tr or as I, T, P."""
        arrays = [*(self.views or []), *filter(None, [self.labels])]
        if not (self.path and self.views) or any(item.path or not item.variable for item in arrays):
            return {}
        file, names = opened(None), [item.short_name for item in arrays]
        if not all(name.lower().endswith("_tr") or not file.has(name) for name in names):
            return {}
        stems = list(map(stem, names))
        return common_parts(file, stems[: len(self.views)], stems[-1] if self.labels else "L")


def _unread(file: ArrayFile, parts: dict[str, Part]) -> list[str]:
    used = {
        file.entry(item.variable).name for part in parts.values() for item in part.arrays() if not item.path
    }
    left = [
        name for name, shape in file.shapes.items() if name not in used and len(shape) == 2 and min(shape) > 1
    ]
    if not left:
        return []
    database = "The database is the training set. " if "train" in parts and "database" not in parts else ""
    return [
        f"{file.source} also holds {abridged(left)}, left unread. {database}To use them, "
        "name `views` or `parts`."
    ]


def _mask(named: Named, views: int) -> np.ndarray:
    name, values = named
    values = values.toarray() if scipy.sparse.issparse(values) else values
    if values.shape[1:] != (views,) or not np.isin(values, (0, 1)).all():
        raise InputError(
            f"{name} must hold 0 or 1 for each example and each of the {views} views. Correct it."
        )
    return values.astype(bool)


def _stacked(parts: Sequence[Named]) -> Named:
    """One view's parts, one above the other."""
    (name, first), *others = parts
    for other, matrix in others:
        if first.ndim != 2 or matrix.shape[1:] != first.shape[1:]:
            raise InputError(
                f"{name} has shape {first.shape} and {other} {matrix.shape}. Give both the same columns."
            )
    if not others:
        return name, first
    matrices: list[Any] = [matrix for _, matrix in parts]
    name = f"{name} (followed by {', '.join(other.partition(' in ')[0] for other, _ in others)})"
    if any(map(scipy.sparse.issparse, matrices)):
        return name, scipy.sparse.vstack(list(map(scipy.sparse.csr_array, matrices)))
    return name, np.vstack(matrices)


def _without_folders(text: str, sources: dict[str, Source]) -> str:
    """A warning goes into the report, which should not depend on where the files lie."""
    for path in sorted(sources, key=len, reverse=True):
        text = text.replace(path, Path(path).name)
    return text
