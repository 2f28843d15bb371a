"""Reading arrays that describe the same examples, each with one row for each example."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hashbench.core.errors import InputError
from hashbench.data.formats.arrays import ArrayFile
from hashbench.data.formats.entries import Reading

Named = tuple[str, Any]


@dataclass(frozen=True)
class Wanted:
    file: ArrayFile
    variable: str | None

    def __str__(self) -> str:
        return self.file.describe(self.variable)

    @property
    def readings(self) -> Sequence[Reading]:
        return self.file.entry(self.variable).readings


def aligned(wanted: Sequence[Wanted]) -> tuple[list[Named], list[str]]:
    """The named arrays, and a warning for each thing that was a guess.

    The number of examples is the length that all the arrays share. One that has it across is transposed.
    """
    examples, doubts = _shared_length(wanted)
    readings = [_best(item.readings, examples) for item in wanted]
    # Vectors are saved either way round, so only matrices show how the author laid the examples out.
    shapes = [reading.shape for reading in readings]
    in_columns = {shape[0] != examples for shape in shapes if len(set(shape)) == 2 and 1 not in shape}
    arrays = []
    for item, reading in zip(wanted, readings, strict=True):
        transposed = reading.shape[0] != examples
        if reading.shape == (examples, examples):
            transposed = in_columns == {True}
            if in_columns != {False}:
                doubts.append(
                    f"{item} is square, and its {'columns' if transposed else 'rows'} were taken for the "
                    "examples. To be sure, save every array with one row for each example."
                )
        if reading.doubt:
            doubts.append(reading.doubt)
        array = item.file.read(item.variable, reading)
        arrays.append((str(item), array.T if transposed else array))
    return arrays, doubts


def _shared_length(wanted: Sequence[Wanted]) -> tuple[int, list[str]]:
    lengths = [{length for reading in item.readings for length in reading.shape} for item in wanted]
    shared = set.intersection(*lengths)
    if len(shared) > 1:
        shared -= {1}
    as_saved = [item.readings[0].shape for item in wanted]
    if not shared or (shared == {1} and any(shape[0] != 1 for shape in as_saved)):
        shapes = "; ".join(f"{item} is {' x '.join(map(str, item.readings[0].shape))}" for item in wanted)
        raise InputError(
            f"unequal row counts: {shapes}. Each needs one row (or one column) for each example; "
            "check whether a file is cut short or has a title."
        )

    def likelihood(length: int) -> tuple[int, int, int]:
        chosen = [_best(item.readings, length) for item in wanted]
        unlikeliness = sum(item.readings.index(reading) for item, reading in zip(wanted, chosen, strict=True))
        return sum(reading.shape[0] == length for reading in chosen), -unlikeliness, length

    examples = max(shared, key=likelihood)
    rivals = [length for length in shared - {examples} if all(length in shape for shape in as_saved)]
    if rivals and all(examples in shape for shape in as_saved) and rivals[0] > examples:
        return examples, [
            f"{wanted[0]} may hold {examples:,} or {rivals[0]:,} examples; {examples:,} were taken."
        ]
    return examples, []


def _best(readings: Sequence[Reading], examples: int) -> Reading:
    """The likeliest reading with this many rows or, failing that, columns."""
    fitting = [reading for reading in readings if examples in reading.shape]
    return next((reading for reading in fitting if reading.shape[0] == examples), fitting[0])
