"""Python's `fit`, which fits a method on arrays with no config."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from scipy.sparse import issparse

from hashbench.baselines.unhashed import Unhashed
from hashbench.core.errors import InputError
from hashbench.data.arrays import dataset_from_arrays
from hashbench.data.columns import headings_of
from hashbench.data.dataset import Dataset, no_labels
from hashbench.data.features import check_offset
from hashbench.data.labels import label_matrices
from hashbench.data.modalities import MAX_MODALITIES, checked_names
from hashbench.data.neighbours.index import MAX_EXACT_ROWS, NeighbourIndex
from hashbench.data.prepared import prepare
from hashbench.data.preprocessing import Normalisation, Preprocessing, Scaling, normalise_rows
from hashbench.data.spaces import why_spaces_differ
from hashbench.data.units import check_units
from hashbench.experiment.methods.registry import method_class, reference_of
from hashbench.hashing.fitting import MAX_BITS, MIN_ROWS, check_space, learn
from hashbench.hashing.hasher import Hasher
from hashbench.hashing.method import Method, uses_labels
from hashbench.hashing.unlabelled import usable_examples, with_unused_examples


def fit(
    method: Method | str,
    views: Sequence[Any],
    bits: int,
    *,
    observed: Any = None,
    labels: Any = None,
    seed: int = 0,
    scale: Scaling | None = None,
    centre: bool = True,
    normalize: str | Sequence[str] = "none",
    modalities: Sequence[str] = (),
    neighbours: str = "auto",
    zero_is_missing: bool | None = None,
    space: str | None = None,
) -> Hasher:
    """Train a hashing method on arrays, and return a `Hasher`.

    A view is one modality's features. For example, `fit("pm2h", [images, texts], bits=32)` trains PM2H on two
    views. The first three arguments are required:

    - `method` is a method's name, such as "pm2h", or a method with its parameters, such as `PM2H(alpha=10)`.
      In Python, the parameter `lambda` is spelt `lambda_`.
    - `views` is a list of two or more matrices, dense or sparse. Each has one row for each example.
    - `bits` is the length of the codes.

    The others are optional:

    - `observed` holds booleans, with a row for each example and a column for each view. It is false where an
      example lacks a view. A row of features that is all NaN also counts as missing.
    - `labels` is a column of classes, or a 0/1 matrix with a column for each label. Only a supervised method
      sees the labels.
    - `seed` is the source of all randomness.
    - `scale` says how the features are scaled. True gives each view's rows a mean squared length of 1, and
      False leaves the scale as it is. "columns" first gives all columns the same variance. If you leave
      `scale` out, it is True, but a view in which a few columns hold nearly all the variance is refused until
      you choose.
    - `centre` says whether each view's training mean is subtracted.
    - `normalize` rescales each row before anything else is done. It is "none", "l1", "l2" or "sqrt". Give one
      value for all views, or a list with one value for each.
    - `modalities` gives the views names, which `Hasher.encode` then accepts in place of numbers.
    - `neighbours` says how nearest neighbours are found. It is "exact", "approximate" or "auto". With "auto",
      the search is exact for up to 300,000 examples.
    - `zero_is_missing` says whether a row of zeros is a missing view. By default it is, except in a view of
      tags or small counts, where an item can really have none.
    - `space="shared"` states that the views lie in one space, as CLIP's image and text features do.

    Bad input raises a `ValueError` that names the cause. `fit` writes nothing to hashbench's cache.

    The last digits of the results can differ from those of `hashbench run`, because rounding depends on the
    number of threads that multiply matrices. `hashbench run` takes that number from the config's key
    `threads`, whereas `fit` uses as many threads as NumPy already uses in your process.
    """
    if isinstance(method, str):
        method = _method_named(method, space)
    _check_shapes(views)
    _check_options(bits, neighbours, scale)
    normalisations = _normalisations(normalize, len(views))
    names = checked_names(list(modalities), len(views)) if modalities else []

    dataset = _dataset(views, observed, zero_is_missing)
    offsets = dataset.facts.offsets
    matrices = [normalise_rows(X, kind) for X, kind in zip(dataset.views, normalisations, strict=True)]
    for t, matrix in enumerate(matrices):
        check_offset(f"view {t}", offsets[t], centre and normalisations[t] == "none")
        if scale is None:
            check_units(f"view {t}", matrix, dataset.observed[:, t])
    if method.needs_shared_space and space != "shared":
        check_space(method, method.title, why_spaces_differ(dataset))
    if isinstance(method, Unhashed):
        method.check_offsets(offsets)
    _check_every_row_has_a_view(dataset.observed)

    label_matrix = None if labels is None else label_matrices(("labels", labels))[0]
    if not uses_labels(method):
        label_matrix = None
    elif label_matrix is None or len(label_matrix) != len(dataset):
        raise InputError(f"this method is supervised: pass labels for all {len(dataset)} examples.")

    is_used = usable_examples(method, label_matrix, len(dataset))
    _check_enough_examples(method, dataset.observed[is_used])

    asked = Preprocessing.asked(centre, True if scale is None else scale)
    is_exact = neighbours == "exact" or (neighbours == "auto" and len(dataset) <= MAX_EXACT_ROWS)
    indexes = [NeighbourIndex(matrix, None, is_exact) for matrix in matrices]
    rows = np.arange(len(dataset))
    steps = method.adapt_preprocessing(asked)
    train = prepare(matrices, indexes, rows[is_used], dataset.observed[is_used], steps)
    hasher = learn(method, train, None if label_matrix is None else label_matrix[is_used], bits, seed)
    hasher = with_unused_examples(hasher, is_used, matrices, rows, dataset.observed)
    headings = [headings_of(view) for view in views]
    return replace(hasher, normalize=normalisations, modalities=names, offsets=offsets, headings=headings)


def _method_named(name: str, space: str | None) -> Method:
    """Return the method that a config would name so, with its default parameters."""
    kind = method_class(reference_of(name.strip()))
    if not issubclass(kind, Method):
        raise InputError(f"'{name}' stands for codes that another program made, and cannot be fitted.")
    if kind is Unhashed and space == "shared":
        return Unhashed(space="shared")
    return kind()


def _check_shapes(views: Sequence[Any]) -> None:
    shapes = [np.shape(view) for view in views]
    have_equal_rows = all(len(shape) == 2 and shape[0] == shapes[0][0] for shape in shapes)
    if not (2 <= len(views) <= MAX_MODALITIES and have_equal_rows):
        raise InputError(
            f"views must be two or more (at most {MAX_MODALITIES}) matrices with equal row counts, but "
            f"their shapes are {shapes}. Give a list of matrices, each with one row for each example."
        )


def _check_options(bits: int, neighbours: str, scale: Scaling | None) -> None:
    if not 1 <= bits <= MAX_BITS:
        raise InputError(f"bits must be from 1 to {MAX_BITS}, not {bits}.")
    if neighbours not in ("auto", "exact", "approximate"):
        raise InputError(f"neighbours must be 'auto', 'exact' or 'approximate', not {neighbours!r}.")
    if scale not in (None, True, False, "columns"):
        raise InputError(f"scale must be True, False or 'columns', not {scale!r}.")


def _normalisations(normalize: str | Sequence[str], count: int) -> list[str]:
    """Return one normalisation for each view."""
    kinds = [normalize] * count if isinstance(normalize, str) else list(normalize)
    known = get_args(Normalisation)
    if len(kinds) != count or not set(kinds) <= set(known):
        raise InputError(f"normalize must be one of {known}, or a list with one such value for each view.")
    return kinds


def _dataset(views: Sequence[Any], observed: Any, zero_is_missing: bool | None) -> Dataset:
    """Make a data set of the arrays, by the same function that a config's files go through."""
    size = np.shape(views[0])[0]
    shape = (size, len(views))
    mask = np.ones(shape, bool) if observed is None else np.array(observed, bool)
    if mask.shape != shape:
        raise InputError(
            f"observed must have shape {shape}, not {mask.shape}. Give it a row for each example and a "
            "column for each view."
        )
    # The matrices are copied, since a data set may alter those that it is made from.
    named = [(f"view {t}", view if issparse(view) else np.array(view)) for t, view in enumerate(views)]
    return dataset_from_arrays(named, no_labels(size), mask, zero_is_missing)


def _check_every_row_has_a_view(observed: np.ndarray) -> None:
    empty_rows = np.flatnonzero(~observed.any(axis=1))
    if len(empty_rows):
        raise InputError(
            f"row {empty_rows[0]} has no view, since each of its views counts as missing. Remove such rows. "
            "If a row of zeros is real data, pass zero_is_missing=False."
        )


def _check_enough_examples(method: Method, observed: np.ndarray) -> None:
    complete = observed.all(axis=1).sum()
    if method.needs_pairs and complete < MIN_ROWS:
        raise InputError(
            f"only {complete} examples have every view, and {method.title} needs {MIN_ROWS}. Add complete "
            "examples, or use a method that needs none, such as PLH."
        )
    fewest = observed.sum(axis=0).min()
    if fewest < MIN_ROWS:
        raise InputError(
            f"a view has {fewest} examples, and at least {MIN_ROWS} are needed. Add examples with that view."
        )
