"""The contract between a hashing method and the experiment that runs it."""

from __future__ import annotations

import inspect
import textwrap
import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from hashbench.core.options import Options
from hashbench.data.preprocessing import Preprocessing
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.functions import HashFunctions, Linear

# `supervised: bool = True` in a subclass is as welcome as `supervised = True`.
warnings.filterwarnings("ignore", 'Field name "supervised" .* shadows an attribute')


@dataclass(frozen=True)
class SeparateCodes:
    """Training codes of a method that learns one code for each modality of an example.

    `by_view[t]` has one code for each row of `train.views[t]`. A query searches the other views' codes.
    """

    by_view: Sequence[Any]


@dataclass(frozen=True)
class Model:
    """What a method has learned. Codes are `Codesets`, or arrays whose values above 0 are set bits.

    Args:
        codes: One code for each training example, in the training set's order; or `SeparateCodes`.
        encode: `encode(X, view)` gives the codes of preprocessed items of a view, counted from 0.
        objective: The objective after each round, for a method that iterates.
        combine: The method's own rule for hashing several views together. It gets what `encode` gave for
            each, by view. Without it, those are summed.
    """

    codes: Any
    encode: Callable[[View, int], Any]
    objective: Sequence[float] = ()
    combine: Callable[[dict[int, Any]], Any] | None = None


def linear_model(codes: Any, projections: Sequence[np.ndarray], objective: Sequence[float] = ()) -> Model:
    """The model whose hash function for view t is sign(x projections[t]). It can be saved."""
    return Model(codes, HashFunctions([[Linear(W)] for W in projections]), objective)


class Method(Options):
    """A method that takes partial data as it is. Its annotated fields are its parameters.

    A subclass defines `fit`. It may override the other methods, and set these:

    Attributes:
        title: The name in tables; the class's name if empty.
        grid: The values that `tune: true` tries.
        growth: For a parameter whose effect depends on the number of rows N, the power of N that keeps
            the effect.
        supervised: Whether `fit` needs `train.labels`. Tables mark such methods. It may be a property.
        learns_codes: False if its training codes are only what its hash functions give. Otherwise, those of
            a supervised method come from the labels, and `unified` tables say so.
        many_modalities: Whether `fit` takes more than two views. A class that defines `fit` says so itself.
        separate_codes: Whether `fit` returns `SeparateCodes`. It may be a property.
        drops_constant_columns: Whether columns that never vary in training are left out of its views.
        most_rows: The largest training set that it takes, if it has a limit.
        tunes_at_full_size: Whether tuning fits on all the training rows, because a sample misleads it.
    """

    title: ClassVar[str] = ""
    grid: ClassVar[dict[str, list[Any]]] = {}
    growth: ClassVar[dict[str, float]] = {}
    supervised: ClassVar[Any] = False
    learns_codes: ClassVar[bool] = True
    many_modalities: ClassVar[bool] = False
    separate_codes: ClassVar[Any] = False
    drops_constant_columns: ClassVar[bool] = False
    most_rows: ClassVar[int | None] = None
    tunes_at_full_size: ClassVar[bool] = False

    @abstractmethod
    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """Learn codes of `bits` bits, taking all randomness from `seed`."""

    def fit_partial(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """What an experiment calls: `fit`, on the form of the partial data that the method wants."""
        return self.fit(train, bits, seed)

    def adapt_preprocessing(self, asked: Preprocessing) -> Preprocessing:
        """The preprocessing that the method gets, given what the config asks for."""
        return replace(asked, drop_constant=self.drops_constant_columns)

    def check_bits(self, bits: int) -> None:
        """Raise ValueError, before any run, if the parameters do not suit this length."""

    def check_machine(self) -> None:
        """Raise ValueError if this machine lacks what a fit needs. A cluster's login node is not asked."""

    def neighbours_needed(self, partial: bool) -> int:
        """How many neighbours a row needs, so that the search is done once and before the runs."""
        return 0

    def working_columns(self, bits: int) -> int:
        """The width of the arrays that a fit keeps for each example, for estimates of time and memory."""
        return bits

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "fit" in vars(cls) and "many_modalities" not in vars(cls):
            cls.many_modalities = False
        cls.__doc__ = inspect.cleandoc(cls.__doc__ or "") + _parameters_section(cls)


def uses_labels(method: Method) -> bool:
    """`supervised`, whether the class gives it as a constant, a property or a parameter."""
    return bool(vars(method).get("supervised", method.supervised))


def _parameters_section(kind: type[Method]) -> str:
    """The fields' own docstrings, gathered where `help` shows them."""
    lines = []
    for name, field in kind.model_fields.items():
        default = "" if field.is_required() else f" (default {field.default!r})"
        text = f"{name}{default}: {' '.join((field.description or '').split())}"
        lines.append(textwrap.fill(text, 100, initial_indent=" " * 4, subsequent_indent=" " * 8))
    return "\n\nParameters:\n" + "\n".join(lines) if lines else ""
