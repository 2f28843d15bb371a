"""The axes of an experiment. Plans, tables, figures, captions and CSV files all go by this table."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import TypeAdapter

from hashbench.core.errors import InputError
from hashbench.data.missingness import EVEN, Losses
from hashbench.data.modalities import Modalities
from hashbench.data.split import as_count
from hashbench.experiment.protocol.tasks import Database

Coordinates = Mapping[str, Any]
"""A value for each of some axes, such as {"bits": 32, "pdr": 0.4}. A variable of this type is called `at`."""

SAME = "same"
"""The value of a share that follows the PDR."""


@dataclass(frozen=True)
class Axis:
    """Something that an experiment varies. Its values come from the config's key of the same name.

    Attributes:
        kind: The type of a value. A type with the methods `named` and `spelled` refers to a data set's
            modalities.
        changes: What another value changes. "split" is what a method trains on, "fit" is the training alone,
            and "task" is what the fit is scored on.
        label: What a value is called in a heading or a message.
        noun: What the axis is called in a caption, as in "the effect of the code length".
        heading: What stands over a numeric axis in a table, and beside it in a figure. Other axes have none.
        default: The value where a stored plan or a quoted score lacks the axis.
        is_share: Whether the values lie between 0 and 1.
        hides_views: Whether a value above 0 takes views away, in the way that the axis `missing` says.
        needs_labels: Whether a value above 0 changes the labels.
        explanation: The sentence by which the note of a table explains a value above 0.
    """

    name: str
    kind: Any
    changes: Literal["data", "split", "fit", "task", "score"]
    label: str = "{}"
    heading: str = ""
    noun: str = ""
    default: Any = None
    is_share: bool = False
    hides_views: bool = False
    needs_labels: bool = False
    explanation: str = ""

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)

    def value(self, given: Any, modalities: Sequence[str]) -> Any:
        """Return the value that a config's words stand for."""
        if hasattr(self.kind, "named"):
            return self.kind.named(given, modalities)
        return given


_ShareOrSame = float | Literal["same"]
_TABLE = [
    Axis("dataset", str, "data"),
    Axis("database", Database, "task"),
    Axis("metric", str, "score"),
    Axis(
        "pdr",
        float,
        "split",
        "PDR {}",
        "PDR",
        noun="partial data ratio (PDR)",
        default=0.0,
        is_share=True,
        hides_views=True,
        explanation="The partial data ratio (PDR) is the fraction of the complete training examples from "
        "which a modality is removed.",
    ),
    Axis("bits", int, "fit", "{} bits", "Bits", noun="code length"),
    Axis("query", Modalities, "task"),
    Axis("missing", Losses, "split", "{} missing", noun="missing modality", default=EVEN),
    Axis("train", int, "split", "{} training examples", "Training examples", noun="size of the training set"),
    Axis(
        "query_pdr",
        _ShareOrSame,
        "task",
        "query PDR {}",
        "Query PDR",
        noun="query PDR",
        default=0.0,
        is_share=True,
        hides_views=True,
    ),
    Axis(
        "database_pdr",
        _ShareOrSame,
        "task",
        "database PDR {}",
        "Database PDR",
        noun="database PDR",
        default=0.0,
        is_share=True,
        hides_views=True,
    ),
    Axis(
        "label_noise",
        float,
        "split",
        "label noise {}",
        "Label noise",
        noun="label noise rate",
        default=0.0,
        is_share=True,
        needs_labels=True,
        explanation="The label noise rate is the fraction of the labelled training examples whose labels "
        "are replaced by wrong ones. The scores use the true labels.",
    ),
    Axis(
        "pair_noise",
        float,
        "split",
        "pair noise {}",
        "Pair noise",
        noun="pair noise rate",
        default=0.0,
        is_share=True,
        explanation="The pair noise rate is the fraction of the complete training examples whose last "
        "modality is exchanged for that of another example.",
    ),
    Axis(
        "hidden_labels",
        float,
        "split",
        "hidden labels {}",
        "Hidden labels",
        noun="hidden-label rate",
        default=0.0,
        is_share=True,
        needs_labels=True,
        explanation="The hidden-label rate is the fraction of the labelled training examples whose labels "
        "are withheld from the methods. The scores use all the labels.",
    ),
]

AXES = {axis.name: axis for axis in _TABLE}
NUMERIC_AXES = [axis.name for axis in _TABLE if axis.heading]
SHARE_AXES = [axis.name for axis in _TABLE if axis.is_share]
HIDING_AXES = [axis.name for axis in _TABLE if axis.hides_views]
SPLIT_AXES = [axis.name for axis in _TABLE if axis.changes == "split"]
FIT_AXES = [axis.name for axis in _TABLE if axis.changes in ("split", "fit")]
"""Each combination of these axes' values is a run, for each method and seed."""
TASK_AXES = [axis.name for axis in _TABLE if axis.changes == "task"]
"""Each run is scored at every combination of these axes' values."""
TASK_SHARE_AXES = [name for name in TASK_AXES if name in SHARE_AXES]


def combinations(values: Mapping[str, Sequence[Any]], axes: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Yield every combination of the values of these axes. The last axis varies fastest."""
    names = list(axes)
    for combination in itertools.product(*(values[name] for name in names)):
        yield dict(zip(names, combination, strict=True))


def plain(at: Coordinates, axis: str) -> Any:
    """Return an axis's value as a CSV file has it: a number, or text in which modalities are numbered."""
    value = at[axis]
    if AXES[axis].is_share and value == SAME:
        return at["pdr"]
    if hasattr(value, "spelled"):
        return value.spelled()
    return value


def spelled(value: Any, modalities: Sequence[str] = ()) -> str:
    """Return a value of any axis as text. Modalities have these names, or else their numbers."""
    if hasattr(value, "spelled"):
        return str(value.spelled(modalities))
    if isinstance(value, float):
        return f"{value:.9g}"
    return str(value)


def is_meant(
    axis: str, wanted: Any, value: object, modalities: Sequence[str] = (), trainable: int = 0
) -> bool:
    """Return whether a user's words, as in `only`, stand for this value of an axis.

    The axes that name modalities need the data set's `modalities`, and a share under `train` needs its size.
    """
    with suppress(InputError, KeyError, ValueError, TypeError):
        wanted = AXES[axis].value(wanted, modalities)
        if AXES[axis].heading:
            wanted = float(wanted)
        if axis == "train":
            wanted = as_count(wanted, trainable)
    return spelled(wanted).casefold() == spelled(value).casefold()
