"""The contract between a hashing method and the experiment that runs it."""

from __future__ import annotations

import inspect
import textwrap
import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from hashbench.core.options import Options, explanation
from hashbench.core.saveable import saveable
from hashbench.data.preprocessing import Preprocessing
from hashbench.data.training import TrainingSet
from hashbench.data.view import View
from hashbench.hashing.functions import HashFunctions, Linear
from hashbench.hashing.scheduling import SchedulingHints

# `supervised: bool = True` in a subclass is as welcome as `supervised = True`.
warnings.filterwarnings("ignore", 'Field name "supervised" .* shadows an attribute')


@dataclass(frozen=True)
class SeparateCodes:
    """Training codes of a method that learns one code for each modality of an example.

    `by_view[t]` has one code for each row of `train.views[t]`. A query searches the other views' codes.
    """

    by_view: Sequence[Any]


@saveable("fused")
@dataclass(frozen=True)
class Fused:
    """A hash function of all the views that an item has.

    `encode(views)` gets preprocessed features by view, such as {0: X1, 1: X2} or just {1: X2}, with the same
    items in each. It gives one row of `bits` values for each item.
    """

    encode: Callable[[dict[int, View]], Any]


@dataclass(frozen=True)
class Unsaveable:
    """A hash function that was meant to be saved, with the reason why it cannot be."""

    function: Callable[..., Any]
    reason: str

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


@dataclass(frozen=True)
class Model:
    """What a method has learned. Codes are `Codesets`, or arrays whose values above 0 are set bits.

    Args:
        codes: One code for each training example, in the training set's order; or `SeparateCodes`.
        encode: `encode(X, view)` gives the codes of preprocessed items of a view, counted from 0. Or `Fused`.
        objective: The objective after each round, for a method that iterates.
    """

    codes: Any
    encode: Callable[[View, int], Any] | Fused
    objective: Sequence[float] = ()


def linear_model(codes: Any, projections: Sequence[np.ndarray], objective: Sequence[float] = ()) -> Model:
    """The model whose hash function for view t is sign(x projections[t]). It can be saved."""
    return Model(codes, HashFunctions([[Linear(W)] for W in projections]), objective)


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(Options)


class _Documented(ModelMetaclass):
    @property
    def __doc__(cls) -> str:  # type: ignore[override]
        """What `help` shows: a method's own docstring, and those of its fields."""
        fields = cast("type[Options]", cls).model_fields
        lines = []
        for name, field in fields.items():
            default = "" if field.is_required() else f" (default {field.default!r})"
            text = f"{name}{default}: {explanation(field)}"
            lines.append(textwrap.fill(text, 100, initial_indent=" " * 4, subsequent_indent=" " * 8))
        docstring = inspect.cleandoc(vars(cls)["__doc__"] or "")
        if not lines:
            return docstring
        return docstring + "\n\nParameters:\n" + "\n".join(lines)


class OneAtATime(dict[str, list[Any]]):
    """A built-in method's grid, which is searched one parameter at a time, from the method's defaults.

    With as many fits, that reaches much further than trying every combination. The parameters are varied in
    this order. None stands for a default that follows the data.
    """


class Described(SchedulingHints, metaclass=_Documented):
    """What planning and reports know of a method. Its annotated fields are its parameters.

    Attributes:
        title: The name in tables; the class's name if empty. In lower case, it names a built-in method.
        citation: The BibTeX entry of its paper.
        is_published: False if that paper only has an idea that the method builds on, and not the method.
        grid: The values that `tune: true` tries.
        growth: For a parameter whose effect depends on the number of rows N, the power of N that keeps
            the effect.
        supervised: Whether `fit` needs `train.labels`. Tables mark such methods. It may be a property.
        skips_unlabelled: Whether a supervised method is given only the examples that have a label. The
            others are then hashed after the fit.
        needs_pairs: Whether it needs examples that have every view. Without them, its cells are blank.
        many_modalities: Whether `fit` takes more than two views.
        needs_shared_space: Whether the views must lie in one space, as the two halves of CLIP do.
        learns_codes: False if its training codes are only what its hash functions give. Otherwise, those of
            a supervised method come from the labels, and `unified` tables say so.
        separate_codes: Whether `fit` returns `SeparateCodes`. It may be a property.
        drops_constant_columns: Whether columns that never vary in training are left out of its views.
        most_rows: The largest training set that it takes, if it has a limit.
        tunes_at_full_size: Whether tuning fits on all the training rows, because a sample misleads it.
    """

    title: ClassVar[str] = ""
    citation: ClassVar[str] = ""
    is_published: ClassVar[bool] = True
    grid: ClassVar[dict[str, list[Any]]] = {}
    growth: ClassVar[dict[str, float]] = {}
    supervised: ClassVar[Any] = False
    skips_unlabelled: ClassVar[bool] = False
    needs_pairs: ClassVar[bool] = True
    many_modalities: ClassVar[bool] = False
    needs_shared_space: ClassVar[bool] = False
    learns_codes: ClassVar[bool] = True
    separate_codes: ClassVar[Any] = False
    drops_constant_columns: ClassVar[bool] = False
    most_rows: ClassVar[int | None] = None
    tunes_at_full_size: ClassVar[bool] = False

    def adapt_preprocessing(self, asked: Preprocessing) -> Preprocessing:
        """The preprocessing that the method gets, given what the config asks for."""
        return replace(asked, drop_constant=self.drops_constant_columns)

    def check_installed(self) -> None:
        """Raise ValueError, before any run, if a library that it needs is absent."""

    def check_bits(self, bits: int) -> None:
        """Raise ValueError, before any run, if the parameters do not suit this length."""

    def check_widths(self, widths: Sequence[int]) -> None:
        """Raise ValueError, before any run, if it cannot take views with these numbers of features."""

    def check_machine(self) -> None:
        """Raise ValueError if this machine lacks what a fit needs. A cluster's login node is not asked."""

    def trained_with(self) -> str:
        """Any library and device of its own that can change its last digits."""
        return ""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        cls.title = vars(cls).get("title") or cls.__name__


class Method(Described):
    __doc__ = "A method that takes partial data as it is. A subclass defines `fit`, and may declare more.\n\n"
    __doc__ += f"{Described.__doc__}\n\n{inspect.getdoc(SchedulingHints)}"

    @abstractmethod
    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """Learn codes of `bits` bits, taking all randomness from `seed`."""

    def fit_partial(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """What an experiment calls: `fit`, on the form of the partial data that the method wants."""
        return self.fit(train, bits, seed)


def uses_labels(method: Described) -> bool:
    """`supervised`, whether the class gives it as a constant, a property or a parameter."""
    return bool(vars(method).get("supervised", method.supervised))
