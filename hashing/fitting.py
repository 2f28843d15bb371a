"""Fitting a method, and checking what it returns. Experiments and Python's `fit` both come through here."""

from dataclasses import replace

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.training import TrainingSet
from hashbench.evaluation.codes import Codes
from hashbench.hashing.hasher import Hasher, checked_codes
from hashbench.hashing.method import Described, Method, Model, SeparateCodes, uses_labels

MAX_BITS = 4096
MIN_ROWS = 10
"""A fit needs this many examples of each view. A method that needs pairs needs this many with every view."""


def learn(method: Method, train: TrainingSet, labels: np.ndarray | None, bits: int, seed: int) -> Hasher:
    """Fit a method on a training set.

    `labels` are in the order of the rows that the training set was prepared from. Only a supervised method
    sees them.
    """
    name = type(method).__name__
    check_modalities(method, name, len(train.views))
    check_rows(method, name, train.size)
    method.check_installed()
    method.check_bits(bits)
    method.check_machine()
    method.check_widths([len(preprocessor.mean) for preprocessor in train.preprocessors])

    visible_labels = None
    if uses_labels(method) and labels is not None:
        visible_labels = labels[train.order]
    model = method.fit_partial(train.with_labels(visible_labels), bits, seed)
    if not isinstance(model, Model):
        raise InputError(
            f"the method's `fit` returned {type(model).__name__}, and not a Model. "
            "Return Model(codes, encode)."
        )

    if isinstance(model.codes, SeparateCodes):
        codes, separate = _summed_codes(model.codes, train, bits)
    else:
        codes = checked_codes(model.codes, train.size, bits, "fit")
        separate = []
    given_order = np.argsort(train.order)
    return Hasher(
        codes=codes[given_order],
        objective=[float(value) for value in model.objective],
        bits=bits,
        modalities=(),
        normalize=["none"] * len(train.views),
        preprocessors=train.preprocessors,
        model=replace(model, codes=None),
        separate=[searched[given_order] for searched in separate],
        about={"method": method.title, "parameters": repr(method), "seed": seed},
    )


def check_modalities(method: Described, name: str, count: int) -> None:
    if count > 2 and not method.many_modalities:
        raise InputError(
            f"{name} takes two modalities, and the data has {count}. Remove the method, or give the data "
            "set only two views. If the method is your own and can take more, set `many_modalities = True` "
            "in its class."
        )


def check_rows(method: Described, name: str, rows: int) -> None:
    if method.most_rows and rows > method.most_rows:
        raise InputError(
            f"{name} can be trained on at most {method.most_rows:,} examples, and there are {rows:,}. "
            "Train on a subset, as with the data set's option `train: 10000`."
        )


def check_space(method: Described, name: str, why_spaces_differ: str) -> None:
    if method.needs_shared_space and why_spaces_differ:
        raise InputError(
            f"{name} needs views that lie in one space, and this data's views do not: {why_spaces_differ}. "
            "Make all the features with one model, such as CLIP, or use another method. If the views do "
            "share a space, state `space: shared`."
        )


def _summed_codes(codes: SeparateCodes, train: TrainingSet, bits: int) -> tuple[Codes, list[Codes]]:
    """Return the sum of each example's codes, and for each view the codes that its queries search.

    A query searches the sum of the other views' codes. An example that has no other view keeps its own code.
    """
    count = len(train.views)
    if len(codes.by_view) != count:
        raise InputError(
            f"the method's `fit` returned separate codes for {len(codes.by_view)} views, but the data has "
            f"{count}. Give SeparateCodes one array for each view."
        )
    values = []
    has_code = np.zeros((count, train.size, 1), bool)
    for t, given in enumerate(codes.by_view):
        # A method on filled-in data has a code for every example, in every view.
        rows = slice(0, train.size) if len(given) == train.size else train.rows[t]
        has_code[t, rows] = True
        own = checked_codes(given, int(has_code[t].sum()), bits, "fit")
        values.append(np.zeros((train.size, own.real_values().shape[1]), np.float32))
        values[t][rows] = own.real_values()

    searched = []
    for t in range(count):
        others = [s for s in range(count) if s != t]
        others_sum = np.sum([values[s] for s in others], axis=0)
        has_other_view = has_code[others].any(axis=0)
        searched.append(own.from_real_values(np.where(has_other_view, others_sum, values[t])))
    return own.from_real_values(np.sum(values, axis=0)), searched
