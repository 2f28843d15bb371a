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
    """The training codes of a method that gives an example a different code in each view.

    Pass `SeparateCodes([codes_0, codes_1])` to `Model` as its `codes`, and declare `separate_codes = True` in
    the method's class. The array for view t has one row for each row of `train.views[t]`.

    A query then searches the codes of the other views. With images and texts, an image query searches the
    texts' codes.
    """

    by_view: Sequence[Any]


@saveable("fused")
@dataclass(frozen=True)
class Fused:
    """A hash function that makes one code from all the views that an item has.

    Pass `Fused(function)` to `Model` as its `encode`. The function receives a dictionary from view numbers to
    preprocessed features, with the same items in each view. For items that have both of two views it gets
    `{0: X1, 1: X2}`, and for items that have only the second it gets `{1: X2}`. It returns one row of `bits`
    values for each item.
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
    """What a method has learned. A method's `fit` returns one.

    - `codes` has one row for each training example, in the order of the training set. A method that learns
      one code for each view passes `SeparateCodes` instead.
    - `encode` is a function `encode(X, view)`, which returns one row for each new item. `X` holds the items'
      preprocessed features, and `view` is the view's number, counted from 0. A method that hashes several
      views together passes `Fused` instead.
    - `objective` is optional. It holds the value of the method's objective after each round of training.

    The training codes and the results of `encode` both have `bits` columns, and a value above 0 is a set bit.
    A wrong shape or a NaN fails the run. For codes that are sets, use
    `hashbench.evaluation.Codesets(coefficients, size)` in place of an array.

    A model whose `encode` is a plain Python function cannot be saved. The models from `linear_model` and from
    `TorchMethod.model_of` can.
    """

    codes: Any
    encode: Callable[[View, int], Any] | Fused
    objective: Sequence[float] = ()


def linear_model(codes: Any, projections: Sequence[np.ndarray], objective: Sequence[float] = ()) -> Model:
    """Return a `Model` whose hash functions are linear. Such a model can be saved.

    `projections` holds a matrix for each view, with one row for each feature and one column for each bit. The
    code of an item `x` from view t has a bit set wherever `x @ projections[t]` is above 0. `codes` and
    `objective` are as for `Model`.
    """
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
    """What planning and reports know of a method. The docstring of `Method` explains each attribute."""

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
        """Return the `Preprocessing` that the method's features get, given the one that the config asks for.

        For example, `dataclasses.replace(asked, normalize="l2")` scales every row to length 1. Unless you
        override this, the method gets what the config asks for.
        """
        return replace(asked, drop_constant=self.drops_constant_columns)

    def check_installed(self) -> None:
        """Raise `ValueError` if a library that the method needs is not installed.

        hashbench calls this before any run starts.
        """

    def check_bits(self, bits: int) -> None:
        """Raise `ValueError` if the method, with its parameters, cannot make codes of this many bits.

        hashbench calls this before any run starts, once for each code length.
        """

    def check_widths(self, widths: Sequence[int]) -> None:
        """Raise `ValueError` if the method cannot take views with these numbers of features.

        hashbench calls this before any run starts. `widths` has one number for each view.
        """

    def check_machine(self) -> None:
        """Raise `ValueError` if this machine lacks something that a fit needs, such as a GPU.

        hashbench calls this before any run starts. It does not check a cluster's login node, which only
        submits the runs.
        """

    def trained_with(self) -> str:
        """Return the name of any library and device that can change the last digits of the results.

        An example is "torch 2.5.1 on cpu". The text is stored with each fit, and is empty by default.
        """
        return ""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        cls.title = vars(cls).get("title") or cls.__name__


class Method(Described):
    """The base class of a hashing method.

    To write a method, derive a class from `Method` and define `fit`. Each annotated field of the class is a
    parameter that a config can set, as in `rank: int = 10`. No parameter can be called `method`, `name`,
    `tune` or `per_dataset`, because a config uses those words itself.

    A view is one modality's features. `fit` receives the examples as they are, so some may lack a view. To
    have missing views filled in first, derive from `hashbench.baselines.FilledMethod`. For a PyTorch network,
    derive from `TorchMethod`.

    These class attributes say which data the method takes:

    - `supervised = True` gives the method `train.labels`, and tables mark it as supervised. `supervised` may
      also be a property or a parameter.
    - `skips_unlabelled = True` says that a supervised method has no use for examples with no label. Such
      examples are left out of `train`, and are hashed after the fit.
    - `many_modalities = True` says that the method takes more than two views. Otherwise such data is refused
      before any run.
    - `needs_pairs = False` says that the method can be trained when no example has every view, as at
      `pdr: 1`. Otherwise its cells for such data are left blank.
    - `needs_shared_space = True` says that all views must lie in one space, as CLIP's image and text features
      do.
    - `drops_constant_columns = True` removes the features that never vary in the training set.
    - `most_rows = 25_000` refuses a training set with more examples than that.

    These say how reports show the method:

    - `title = "My hash"` is the method's name in tables. The default is the class's name.
    - `citation = "@article{...}"` is the BibTeX entry of the method's paper.
    - `is_published = False` says that the cited paper has only an idea that the method builds on, and not the
      method itself.
    - `learns_codes = False` says that the training examples' codes are simply what the hash functions give.
      By default, hashbench assumes that a supervised method learns those codes from the labels, and tables of
      the `unified` database say so.
    - `separate_codes = True` says that `fit` returns `SeparateCodes`. It may also be a property.

    These say how the method is tuned:

    - `grid = {"rank": [5, 10], "ridge": [0.1, 10]}` holds the values that `tune: true` tries. Every
      combination is tried. For comparison, hashbench tries at most 16 sets of parameters when it tunes a
      built-in method over that method's own grid.
    - `growth = {"weight": 0.5}` is for a parameter whose best value grows as a power of the number of
      examples. Tuning usually trains on only n of the N training examples. To make up for that, tuning
      multiplies the parameter by n / N, raised to the power that you give. Here it multiplies `weight` by the
      square root of n / N.
    - `tunes_at_full_size = True` is for a method that a small sample would mislead. Tuning still draws its
      validation queries from the sample, but trains the method on all the training examples that a fold does
      not hold out.

    These help to schedule the fits, and never change a score:

    - `pace = Pace(digits_seconds=0.1, nus_wide_seconds=15)` gives the times of two fits, from which the times
      of other fits are estimated.
    - `factorises_wide_views = False` lowers the estimate of memory. By default, the estimate assumes that the
      method computes a matrix factorisation of each view, as principal component analysis does. For a view
      with very many features, that needs large dense matrices. Write `False` if your method computes no
      factorisation of such a view.

    A method may also override `adapt_preprocessing`, `check_installed`, `check_bits`, `check_widths`,
    `check_machine`, `trained_with`, `cost`, `working_columns`, `neighbours_needed`, `gpu` and `gpu_count`.
    Each has its own docstring.
    """

    @abstractmethod
    def fit(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """Learn codes of `bits` bits from the `TrainingSet` `train`, and return a `Model`.

        Take all randomness from `seed`, so that a run can be repeated.
        """

    def fit_partial(self, train: TrainingSet, bits: int, seed: int) -> Model:
        """Call `fit` on the form of the data that the method wants. hashbench calls this, and not `fit`.

        By default the data is passed on as it is. `FilledMethod` overrides this to fill in the missing views.
        """
        return self.fit(train, bits, seed)


def uses_labels(method: Described) -> bool:
    """`supervised`, whether the class gives it as a constant, a property or a parameter."""
    return bool(vars(method).get("supervised", method.supervised))
