"""The part of a config that names one array, and says how to read it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StrictBool, StrictInt, field_validator

from hashbench.core.errors import InputError, suggest
from hashbench.core.options import Options, listed, matching

Column = StrictInt | str
"""A column is named by its heading, or by its number counted from 1."""
Columns = Annotated[list[Column], BeforeValidator(listed)]


class Variable(Options):
    """Where one array is, and whatever its file leaves unclear. docs/datasets.md explains each key."""

    variable: str | None = None
    path: str | None = None
    examples: Literal["rows", "columns"] | None = None
    header: bool | None = None
    empty_rows: Literal["keep", "skip"] | None = None
    id: StrictBool | Column | None = None
    column: Columns | None = None
    drop: Columns | None = None
    allow: Columns | None = None
    split: Literal[False] | str | None = None
    unlabelled: StrictBool | Column | None = None

    @field_validator("id", "unlabelled")
    @classmethod
    def _not_true(cls, given: object) -> object:
        if given is True:
            raise ValueError("`true` does not say which. Give its name or number, or `false`.")
        return given

    @property
    def short_name(self) -> str:
        """The name of the variable, or else of its one column, or else of its file."""
        only_column = str(self.column[0]) if self.column and len(self.column) == 1 else ""
        return self.variable or only_column or Path(self.path or "").stem


def column_places(columns: list[Any], names: dict[int, str], where: object) -> list[int]:
    """Return the place, counted from 0, of each column that a config names by its heading or its number.

    `names` has the heading at each place, or an empty string. `where` names the table in messages.
    """
    by_heading = {name: place for place, name in names.items() if name}
    by_number = {place + 1: place for place in names}
    places = []
    for column in columns:
        if isinstance(column, int):
            place = by_number.get(column)
        else:
            place = by_heading.get(matching(column, by_heading) or "")
        if place is None:
            advice = suggest(str(column), by_heading) if by_heading else ""
            raise InputError(
                f"{where} has no column {column!r}. {advice} Numbers go from 1 to {max(by_number)}."
            )
        places.append(place)
    return places
