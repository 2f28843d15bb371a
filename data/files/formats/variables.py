"""The part of a config that names one array, and says how to read it."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StrictInt,
    field_validator,
    model_validator,
)

from hashbench.core.errors import InputError, abridged, suggest
from hashbench.core.options import Options, listed, matching
from hashbench.data.files.formats.sources import Source

_MAX_LISTED = 40
Column = StrictInt | str
"""A column is named by its heading, or by its number counted from 1."""
Columns = Annotated[list[Column], BeforeValidator(listed)]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"'{name}' is no encoding of text. Give one such as cp1252 or utf-16.") from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]


class Variable(Options):
    """Where one array is, and whatever its file leaves unclear. docs/datasets.md explains each key."""

    path_key: ClassVar[str] = "path"
    """The key that names the file in a config."""

    variable: str | None = None
    path: str | None = None
    sheet: str | None = None
    encoding: Encoding | None = None
    examples: Literal["rows", "columns"] | None = None
    header: bool | None = None
    empty_rows: Literal["keep", "skip"] | None = None
    id: StrictBool | Column | None = None
    column: Columns | None = None
    drop: Columns | None = None
    allow: Columns | None = None
    split: Literal[False] | str | None = None
    unlabelled: StrictBool | Column | None = None
    rows: "Variable | None" = None
    first: Literal[0, 1] | None = Field(None, alias="from")

    @field_validator("rows", mode="before")
    @classmethod
    def _name_or_array(cls, given: object) -> object:
        if isinstance(given, str):
            return {"variable": given}
        if not (given is None or isinstance(given, dict | Variable)):
            raise ValueError("give the variable, column or file that holds each example's row of this array.")
        return given

    @model_validator(mode="after")
    def _check_rows(self) -> "Variable":
        if self.first is not None and not self.rows:
            raise ValueError("`from` says where the numbers in `rows` start. Write it beside `rows`.")
        if self.rows and self.rows.rows:
            raise ValueError("`rows` cannot have `rows` of its own. Remove the inner one.")
        return self

    @field_validator("id", "unlabelled")
    @classmethod
    def _not_true(cls, given: object) -> object:
        if given is True:
            raise ValueError("`true` does not say which. Give its name or number, or `false`.")
        return given

    @property
    def short_name(self) -> str:
        """The name of the variable, or else of its one column, of its sheet or of its file."""
        only_column = str(self.column[0]) if self.column and len(self.column) == 1 else ""
        file = Path(self.path or "")
        if file.suffix.lower() == ".gz":
            file = file.with_suffix("")
        return self.variable or only_column or self.sheet or file.stem

    def example(self, source: Source, option: str) -> str:
        """Return an entry for a message, which shows where an option such as `header: true` goes."""
        stated = {"variable": self.variable, "sheet": self.sheet}
        keys = [f"{key}: {value}" for key, value in stated.items() if value and not option.startswith(key)]
        return "{" + ", ".join([f"{self.path_key}: {source.name}", *keys, option]) + "}"


def column_places(columns: list[Any], names: dict[int, str], where: object) -> list[int]:
    """Return the place, counted from 0, of each column that a config names by its heading or its number.

    `names` has the heading at each place, or an empty string. `where` names the table in messages.
    """
    by_heading = {name: place for place, name in names.items() if name}
    by_number = {place + 1: place for place in names}
    repeated = {name for place, name in names.items() if name and by_heading[name] != place}
    places = []
    for column in columns:
        heading = matching(column, by_heading) if isinstance(column, str) else None
        if heading in repeated:
            raise InputError(f"{where} has several columns called '{heading}'. Rename all but one of them.")
        place = by_number.get(column) if isinstance(column, int) else by_heading.get(heading or "")
        if place is None:
            advice = _advice_on_headings(str(column), list(by_heading))
            raise InputError(
                f"{where} has no column {column!r}. {advice} Numbers go from 1 to {max(by_number)}."
            )
        places.append(place)
    return places


def _advice_on_headings(wanted: str, headings: list[str]) -> str:
    if not headings:
        return "It was read with no header."
    if len(headings) > _MAX_LISTED:
        return f"Its headings are {abridged(headings, _MAX_LISTED)}."
    return suggest(wanted, headings)
