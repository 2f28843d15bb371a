"""Fitting a method and checking what it returns. Experiments and Python callers both come through here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError
from hashbench.data.arrays import dataset_from_arrays
from hashbench.data.columns import headings_of
from hashbench.data.features import check_offset
from hashbench.data.labels import label_matrices
from hashbench.data.modalities import MAX_MODALITIES, checked_names
from hashbench.data.neighbours.index import MAX_EXACT_ROWS, NeighbourIndex
from hashbench.data.prepared import prepare
from hashbench.data.preprocessing import Normalisation, Preprocessing, Scaling, normalise_rows
from hashbench.data.spaces import why_spaces_differ
from hashbench.data.training import TrainingSet
from hashbench.data.units import check_units
from hashbench.evaluation.codes import Codes, Codesets, as_codes
from hashbench.experiment.protocol.hasher import Hasher, checked_codes
from hashbench.hashing.method import Described, Method, Model, SeparateCodes, uses_labels

MAX_BITS = 4096
MIN_ROWS = 10
"""Of each view and, for a method that needs pairs, with every view."""


def learn(method: Method, train: TrainingSet, labels: np.ndarray | None, bits: int, seed: int) -> Hasher:
    """`labels` are in the order of the rows that were prepared. Only a supervised method sees them."""
    check_modalities(method, type(method).__name__, len(train.views))
    check_rows(method, type(method).__name__, train.size)
    method.check_installed()
    method.check_bits(bits)
    method.check_machine()
    method.check_widths([len(preprocessor.mean) for preprocessor in train.preprocessors])
    visible = labels[train.order] if uses_labels(method) and labels is not None else None
    model = method.fit_partial(train.with_labels(visible), bits, seed)
    if not isinstance(model, Model):
        raise InputError(f"fit returned {type(model).__name__}. Return Model(codes, encode).")
    if isinstance(model.codes, SeparateCodes):
        learned = _from_separate(model.codes, train, bits)
    else:
        learned = [checked_codes(model.codes, train.size, bits, "fit")]
    codes, *separate = (codes[np.argsort(train.order)] for codes in learned)
    return Hasher(
        codes=codes,
        objective=[float(value) for value in model.objective],
        bits=bits,
        modalities=(),
        normalize=["none"] * len(train.views),
        preprocessors=train.preprocessors,
        model=replace(model, codes=None),
        separate=separate,
        about={"method": method.title, "parameters": repr(method), "seed": seed},
    )


def check_modalities(method: Described, name: str, count: int) -> None:
    if count > 2 and not method.many_modalities:
        raise InputError(
            f"{name} takes two modalities, and the data has {count}. Leave it out, or name two views. "
            "A method of your own that takes more sets many_modalities = True."
        )


def check_rows(method: Described, name: str, rows: int) -> None:
    if method.most_rows and rows > method.most_rows:
        raise InputError(
            f"{name} trains on at most {method.most_rows:,} examples, and there are {rows:,}. "
            "Train on a subset, as with the data set's option `train: 10000`."
        )


def check_space(method: Described, name: str, why_spaces_differ: str) -> None:
    if method.needs_shared_space and why_spaces_differ:
        raise InputError(
            f"{name} is for views in one space, and these are not: {why_spaces_differ}. Use one model for "
            "both, such as CLIP, or another method. If they do share a space, state `space: shared`."
        )


def _from_separate(codes: SeparateCodes, train: TrainingSet, bits: int) -> list[Codes]:
    """The sum of each example's codes, and then for each view the codes that its queries search.

    Those are the other views' codes. An example that has no other view keeps its own view's code.
    """
    if len(codes.by_view) != len(train.views):
        raise InputError(f"fit gave separate codes for {len(codes.by_view)} views, not {len(train.views)}.")
    values, has = [], np.zeros((len(train.views), train.size, 1), bool)
    for t, given in enumerate(codes.by_view):
        # A method on filled-in data has a code for every example, in every view.
        rows = slice(0, train.size) if len(given) == train.size else train.rows[t]
        has[t, rows] = True
        own = checked_codes(given, int(has[t].sum()), bits, "fit")
        values.append(np.zeros((train.size, own.real_values().shape[1]), np.float32))
        values[t][rows] = own.real_values()

    summed = [np.sum(values, axis=0)]
    for t in range(len(values)):
        others = [s for s in range(len(values)) if s != t]
        summed.append(
            np.where(has[others].any(axis=0), np.sum([values[s] for s in others], axis=0), values[t])
        )
    return [Codesets(total, own.size) if isinstance(own, Codesets) else as_codes(total) for total in summed]


def fit(
    method: Method,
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
    """Fit a method on training examples.

    Args:
        method: A method with its parameters, such as `PM2H(alpha=10)`.
        views: Two or more matrices, dense or sparse, with one row for each example.
        bits: The length of the codes.
        observed: Booleans, examples x views: false where a view is missing. So is an all-NaN row.
        labels: A column of classes or a 0/1 matrix. Only a supervised method sees them.
        seed: The source of all that is random.
        scale: True brings each view to a mean squared row norm of 1, and "columns" first brings each column
            to one variance. If it is not given it is True, unless a few columns hold nearly all the variance.
        centre: Whether each view's training mean is subtracted.
        normalize: "l1", "l2" or "sqrt" rescales each row first; one value, or one for each view.
        modalities: Names for the views, which `Hasher.encode` then takes.
        neighbours: "exact", "approximate", or "auto", which is exact up to 300,000 examples.
        zero_is_missing: Whether an all-zero row is a missing view. By default it is, except among tags or
            small counts.
        space: "shared" states that the views lie in one space, as the two halves of CLIP do.
    """
    shapes, count = [np.shape(view) for view in views], len(views)
    matrices_alike = all(len(shape) == 2 and shape[0] == shapes[0][0] for shape in shapes)
    if not (2 <= count <= MAX_MODALITIES and matrices_alike):
        raise InputError(
            f"views must be two or more (at most {MAX_MODALITIES}) matrices with equal row counts, but "
            f"their shapes are {shapes}."
        )
    if not 1 <= bits <= MAX_BITS:
        raise InputError(f"bits must be from 1 to {MAX_BITS}, not {bits}.")
    kinds = [normalize] * count if isinstance(normalize, str) else list(normalize)
    if len(kinds) != count or not set(kinds) <= set(get_args(Normalisation)):
        raise InputError(f"normalize must be one of {get_args(Normalisation)}, or one of them for each view.")
    if neighbours not in ("auto", "exact", "approximate"):
        raise InputError(f"neighbours must be 'auto', 'exact' or 'approximate', not {neighbours!r}.")
    if scale not in (None, True, False, "columns"):
        raise InputError(f"scale must be True, False or 'columns', not {scale!r}.")
    names = checked_names(list(modalities), count) if modalities else []

    size = shapes[0][0]
    mask = np.ones((size, count), bool) if observed is None else np.array(observed, bool)
    if mask.shape != (size, count):
        raise InputError(f"observed must have shape ({size}, {count}), not {mask.shape}.")
    # The matrices are copied, since a data set may alter those that it is made from.
    named = [(f"view {t}", view if issparse(view) else np.array(view)) for t, view in enumerate(views)]
    dataset = dataset_from_arrays(named, np.zeros((size, 0), bool), mask, zero_is_missing)
    mask = dataset.observed
    offsets = dataset.facts.offsets
    matrices = list(map(normalise_rows, dataset.views, kinds))
    for t, matrix in enumerate(matrices):
        check_offset(f"view {t}", offsets[t], centre and kinds[t] == "none")
        if scale is None:
            check_units(f"view {t}", matrix, mask[:, t])
    if method.needs_shared_space and space != "shared":
        check_space(method, method.title, why_spaces_differ(dataset))
    if not mask.any(axis=1).all():
        raise InputError(f"row {np.flatnonzero(~mask.any(axis=1))[0]} has no view. Remove such rows.")
    if method.needs_pairs and (complete := mask.all(axis=1).sum()) < MIN_ROWS:
        raise InputError(f"{complete} examples have every view, and {method.title} needs {MIN_ROWS}.")
    if (fewest := mask.sum(axis=0).min()) < MIN_ROWS:
        raise InputError(f"a view has {fewest} examples, and at least {MIN_ROWS} are needed.")
    flags = None if labels is None else label_matrices(("labels", labels))[0]
    if uses_labels(method) and (flags is None or len(flags) != size):
        raise InputError(f"this method is supervised: pass labels for all {size} examples.")

    steps = method.adapt_preprocessing(Preprocessing.asked(centre, True if scale is None else scale))
    is_exact = size <= MAX_EXACT_ROWS if neighbours == "auto" else neighbours == "exact"
    indexes = [NeighbourIndex(matrix, None, is_exact) for matrix in matrices]
    train = prepare(matrices, indexes, np.arange(size), mask, steps)
    hasher = learn(method, train, flags, bits, seed)
    headings = list(map(headings_of, views))
    return replace(hasher, normalize=kinds, modalities=names, offsets=offsets, headings=headings)
