"""How a config names an array, and says what the file's content cannot."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StrictBool, StrictInt, field_validator

from hashbench.core.errors import InputError, suggest
from hashbench.core.options import Options, listed, matching

Column = StrictInt | str
"""A heading, or a number from 1."""
Columns = Annotated[list[Column], BeforeValidator(listed)]


class Variable(Options):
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
        columns = self.column if self.column and len(self.column) == 1 else [""]
        return self.variable or str(columns[0]) or Path(self.path or "").stem

    @staticmethod
    def places(columns: list[Any], names: dict[int, str], where: object) -> list[int]:
        """`names` has the heading at each place, counted from 0."""
        known: dict[Any, int] = {name: place for place, name in names.items() if name}
        numbers = {place + 1: place for place in names}
        found = [
            numbers.get(given) if isinstance(given, int) else known.get(matching(given, known))
            for given in columns
        ]
        if None in found:
            wrong = columns[found.index(None)]
            advice = suggest(str(wrong), known) if known else ""
            raise InputError(
                f"{where} has no column {wrong!r}. {advice} Numbers go from 1 to {max(numbers)}."
            )
        return [place for place in found if place is not None]
