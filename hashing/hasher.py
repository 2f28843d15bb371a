"""A fitted method, with all that it takes to hash new items."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.saveable import NotData, to_data
from hashbench.data.columns import headings_of, matched_columns
from hashbench.data.features import features, shifted
from hashbench.data.modalities import view_named
from hashbench.data.preprocessing import Preprocessor, normalise_rows
from hashbench.data.raw.items import IMAGE_VIEW, TEXT_VIEW
from hashbench.data.raw.new_items import features_of
from hashbench.data.view import Matrix, blocks
from hashbench.evaluation.codes import Bits, Codes, as_codes, from_stored, kind_of, placed
from hashbench.hashing.joint import hashed
from hashbench.hashing.method import Model, Unsaveable
from hashbench.hashing.model_file import read_model, write_model

_BLOCK_ROWS = 256


@dataclass(frozen=True, repr=False, eq=False)
class Hasher:
    """A trained method, which holds the training examples' codes and can hash new items.

    `fit` and `load` each return one. A view is one modality's features. A hasher has these attributes:

    - `codes` has one code for each training example, in the order in which the examples were given. Some
      methods learn a separate code for each view. `codes` then sets a bit if most of the example's codes set
      it. If the codes are `Codesets`, as SM2H's are, each atom's weights are added up over the views, and the
      atoms with the largest sums are kept. To search with a method that learns separate codes, use
      `codes_for`.
    - `objective` holds the value of the method's objective after each round of training. It is empty for a
      method that reports none.
    - `bits` is the length of the codes.
    - `modalities` holds the names of the views, if they were given names.
    """

    codes: Codes
    objective: list[float]
    bits: int
    modalities: Sequence[str]
    normalize: Sequence[str]
    preprocessors: Sequence[Preprocessor]
    model: Model
    separate: Sequence[Codes] = ()
    """For a method that learns one code for each modality: the codes that each view's queries search."""
    offsets: Sequence[Sequence[float]] = ()
    """What is subtracted from each view's raw features, if any lay too far from zero for single precision."""
    headings: Sequence[Sequence[str]] = ()
    """The names of each view's columns, if it was trained on a table that has any."""
    about: dict[str, Any] = field(default_factory=dict)
    """The method's name and parameters, for whoever opens a saved model."""

    def __repr__(self) -> str:
        return f"<Hasher: {self.about.get('method')}, {self.codes.describe()}, {len(self.normalize)} views>"

    def encode(self, X: Any, view: int | str | Sequence[int | str]) -> Codes:
        """Return the codes of new items, as in `hasher.encode(texts, view=1)`.

        `X` holds the items' raw features, dense or sparse, with one row for each item. The hasher applies the
        preprocessing itself. If `X` is a DataFrame, and the model was trained on a table with headings, the
        columns are matched by their headings.

        `view` says which view the features are from. Give its number, counted from 0, or its name.

        To make one code from several views of the same items, give a list for both arguments, as in
        `hasher.encode([images, texts], view=[0, 1])`.
        """
        if isinstance(view, list | tuple):
            views = [self._view_number(name) for name in view]
            given = list(X)
        else:
            views = [self._view_number(view)]
            given = [X]
        are_distinct = len(set(views)) == len(views)
        if not (views and are_distinct and len(views) == len(given)):
            raise InputError(
                "to hash views together, give `view` a list of different views, and give `X` a list with one "
                "matrix for each of those views."
            )
        matrices = {t: self._checked_input(matrix, t) for t, matrix in zip(views, given, strict=True)}
        sizes = {matrix.shape[0] for matrix in matrices.values()}
        if len(sizes) > 1:
            raise InputError("the matrices have unequal row counts. Give every matrix one row for each item.")
        in_view_order = dict(sorted(matrices.items()))
        return self.hash_rows(in_view_order, np.arange(sizes.pop()))

    def encode_images(self, paths: Iterable[str | os.PathLike[str]], device: str = "cpu") -> Codes:
        """Return the codes of new photographs, given the paths of their files.

        The model must come from an experiment on photographs. The new photographs go through the same encoder
        as the training photographs. `device` says where that encoder runs, such as "cpu" or "cuda".
        """
        given = _several(paths, "paths")
        if not all(isinstance(path, str | os.PathLike) for path in given):
            raise InputError(
                "`paths` holds something that is not a file's path. Save each photograph to a file, and give "
                "the files' paths."
            )
        files = [os.path.abspath(path) for path in given]
        for file in files:
            if not os.path.isfile(file):
                raise InputError(f"{file} is not a file. Give the path of each photograph.")
        return self.encode(features_of(files, "image", self.encoder_of(IMAGE_VIEW), device), IMAGE_VIEW)

    def encode_texts(self, texts: Iterable[str], device: str = "cpu") -> Codes:
        """Return the codes of new texts, given one string for each item.

        The model must come from an experiment on photographs. The new texts go through the same encoder or
        vocabulary as the training texts. `device` says where the encoder runs, such as "cpu" or "cuda".
        """
        given = _several(texts, "texts")
        for number, text in enumerate(given):
            if not (isinstance(text, str) and text.strip()):
                raise InputError(
                    f"texts[{number}] is {text!r:.40}. Give a string with some words for each item."
                )
        stripped = [text.strip() for text in given]
        return self.encode(features_of(stripped, "text", self.encoder_of(TEXT_VIEW), device), TEXT_VIEW)

    def encoder_of(self, view: int) -> dict[str, Any]:
        """The description of the encoder that made a view's features."""
        if not self.about.get("encoders"):
            raise InputError(
                "this model was trained on features that were made outside hashbench, so it cannot read "
                "photographs or texts. Make the new items' features in the same way as the training "
                "features, and encode the features."
            )
        return dict(self.about["encoders"][view])

    def codes_for(self, view: int | str) -> Codes:
        """Return the codes of the training examples that a query from this view should search.

        `view` is the query's view, as a number counted from 0 or as a name. For most methods the result is
        `codes`. For a method that learns one code for each view, it holds the codes of the other views.
        """
        return self.separate[self._view_number(view)] if self.separate else self.codes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one HDF5 file, which `load` and `hashbench encode` can read.

        The file holds the hash functions, their preprocessing and the training examples' codes. A model whose
        hash function is a plain Python function cannot be saved, and raises `ValueError`.
        """
        if self.why_unsaveable:
            raise InputError(f"this model cannot be saved: {self.why_unsaveable}.")
        content = {
            "bits": self.bits,
            "normalize": self.normalize,
            "offsets": [np.array(offset) for offset in self.offsets],
            "preprocessors": self.preprocessors,
            "functions": self.model.encode,
            "codes": [codes.stored for codes in (self.codes, *self.separate)],
            "objective": np.array(self.objective),
        }
        header = {
            "about": self.about,
            "modalities": list(self.modalities),
            "headings": [list(headings) for headings in self.headings],
            "kind": kind_of(self.codes),
        }
        write_model(Path(path), header, content)

    @cached_property
    def why_unsaveable(self) -> str | None:
        """The reason why the model cannot be saved, or None if it can."""
        try:
            to_data(self.model.encode, {})
        except NotData as error:
            if isinstance(error.value, Unsaveable):
                return error.value.reason
            return (
                "its hash function is Python code, and hashbench saves only arrays. A linear method can "
                "return linear_model(codes, projections), and a method with a PyTorch network can derive "
                "from TorchMethod"
            )
        return None

    def hash_rows(self, matrices: dict[int, Matrix], rows: np.ndarray) -> Codes:
        """Return the codes of some rows of the views' matrices, which are already checked and normalised."""
        if self.why_unsaveable:  # A user's own function gets all the rows at once, and no padding.
            return self._hash_batch(matrices, rows)
        # BLAS rounds differently for different shapes. With every block padded to one size, an item's
        # code does not depend on the items that come with it.
        parts = []
        for block in blocks(len(rows), _BLOCK_ROWS):
            padded_rows = np.resize(rows[block], _BLOCK_ROWS)
            codes = self._hash_batch(matrices, padded_rows)
            parts.append((block, codes[: block.stop - block.start]))
        return placed(parts, len(rows))

    def _hash_batch(self, matrices: dict[int, Matrix], rows: np.ndarray) -> Codes:
        views = {t: self.preprocessors[t](X[rows], overwrite=True) for t, X in matrices.items()}
        return checked_codes(hashed(self.model, views), len(rows), self.bits, "encode")

    def _view_number(self, given: object) -> int:
        count = len(self.preprocessors)
        if isinstance(given, str) and self.modalities and not given.strip().isdecimal():
            return view_named(given, self.modalities)
        if isinstance(given, int | np.integer) and 0 <= given < count:
            return int(given)
        raise InputError(f"view must be a number from 0 to {count - 1}, or a modality's name, not {given!r}.")

    def in_trained_order(self, X: Any, headings: Sequence[str], view: int) -> Any:
        """The columns of X, which have these headings, in the order that the model was trained on."""
        places = matched_columns(headings, self.headings[view] if self.headings else [])
        if places is None:
            return X
        return X.iloc[:, places] if hasattr(X, "iloc") else np.asarray(X)[:, places]

    def _checked_input(self, X: Any, view: int) -> Matrix:
        X = self.in_trained_order(X, headings_of(X), view)
        preprocessor = self.preprocessors[view]
        offset = self.offsets[view] if self.offsets else ()
        matrix, present = features(shifted(X, offset), "the input", sparse=preprocessor.sparse)
        name = self.modalities[view] if self.modalities else f"view {view}"
        width = len(preprocessor.mean)
        if matrix.shape[1] != width:
            is_transposed = matrix.shape[0] == width
            remedy = "Transpose the input" if is_transposed else f"Check that the input is from {name}"
            raise InputError(
                f"the input is {matrix.shape[0]} x {matrix.shape[1]}, and {name} has {width} columns. "
                f"{remedy}."
            )
        if not present.all():
            raise InputError(
                f"row {np.flatnonzero(~present)[0] + 1} of the input is all NaN. Remove that row."
            )
        return normalise_rows(matrix, self.normalize[view])


def _several(items: Iterable[Any], name: str) -> list[Any]:
    """Return a caller's items as a list. A single string is one item, and not a list of characters."""
    if isinstance(items, Mapping) or hasattr(items, "columns"):
        raise InputError(f"{name} is a whole table or mapping. Give a single column, or a list.")
    listed = [items] if isinstance(items, str | os.PathLike) else list(items)
    if not listed:
        raise InputError(f"{name} is empty. Give at least one.")
    return listed


def read_hasher(path: Path) -> Hasher:
    """Read what `Hasher.save` wrote. The modules that define its steps must have been imported."""
    header, content = read_model(path)
    codes, *separate = (from_stored(stored, header["kind"]) for stored in content["codes"])
    return Hasher(
        codes=codes,
        objective=content["objective"].tolist(),
        bits=content["bits"],
        modalities=header["modalities"],
        normalize=content["normalize"],
        preprocessors=content["preprocessors"],
        model=Model(None, content["functions"]),
        separate=separate,
        offsets=content["offsets"],
        headings=header["headings"],
        about=header["about"],
    )


def checked_codes(values: Any, rows: int, bits: int, step: str) -> Codes:
    """Return what a method's `step` gave, as codes. A codeset may take fewer bits than it is allowed."""
    try:
        codes = as_codes(values)
    except InputError as error:
        raise InputError(f"{step}: {error}") from None
    has_right_length = codes.bits == bits if isinstance(codes, Bits) else codes.bits <= bits
    if len(codes) != rows or not has_right_length:
        raise InputError(
            f"{step} gave codes of the wrong shape: {len(codes)} rows of {codes.bits} bits, "
            f"where {rows} rows of {bits} bits are needed."
        )
    return codes
