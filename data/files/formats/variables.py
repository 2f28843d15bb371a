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
        raise ValueError(
            f"'{name}' is not a known text encoding. Give an encoding such as cp1252 or utf-16."
        ) from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]


class Variable(Options):
    """An array's options say where it is and how to read it.

    Wherever a config names an array, you can write these options in braces, as in
    `labels: {path: y.csv, header: true}`. The commands `encode`, `evaluate` and `data info` take the same
    braces, in quotes, in place of a file's name. A column is named by its heading, or by its number counted
    from 1.

    Most files need no options. If a file could be read in two ways, hashbench refuses it and names the option
    that settles the question.
    """

    path_key: ClassVar[str] = "path"
    """The key that names the file in a config."""

    variable: str | None = None
    """This names a variable of the file, a column of a table, or a sheet of a workbook. `X[0]` is the first
    element of a MATLAB cell, and `data.X1` is a field of a struct or a member of an HDF5 group. It can be
    left out to read a whole table, or a file that holds only one array."""
    path: str | None = None
    """This is the file that holds the array, relative to the config. By default it is the data set's own
    `path`."""
    sheet: str | None = None
    """This names the sheet to read from an Excel workbook. By default the workbook must have only one sheet
    that is not empty."""
    encoding: Encoding | None = None
    """This is the text encoding of a text table, such as `cp1252` or `utf-16`. By default the table is read
    with the data set's own option `encoding`. If that is not set either, the table is read as UTF-8."""
    examples: Literal["rows", "columns"] | None = None
    """This says whether each example is one of the array's `rows` or one of its `columns`. By default
    hashbench works that out from the ids and shapes of all the arrays. The option is needed only if a shape
    fits either way, as a square matrix may."""
    header: bool | None = None
    """With `true`, the first line of a text table or sheet is a header, and with `false` it is data. By
    default hashbench decides from the content. Write `true` for a header that looks like data, such as the
    `0` that pandas puts above a column of class numbers. Write `false` if the first line is a class name that
    occurs nowhere else, and so looks like a heading."""
    empty_rows: Literal["keep", "skip"] | None = None
    """With `keep`, each empty row of a text table or sheet is an example with no values, and with `skip`
    empty rows are ignored. By default, a line with nothing on it is ignored, but a row of empty cells, such
    as `,,,`, is an example. If the only such rows are at the end of the table, they are ignored too. In a
    table with ids, empty rows are always ignored."""
    id: StrictBool | Column | None = None
    """This names the column of a table that holds the examples' ids, as in `id: patient`, or is `false` if
    the table has no ids. Tables with ids are matched by id, so their rows may be in any order. By default the
    ids are a first column of distinct names, or a column with a heading such as `id`, `name` or
    `image_id`."""
    column: Columns | None = None
    """This names the column to read, or lists several, as in `column: tags` or `column: [2, 3]`. By default
    the features of a table are all its columns of numbers, apart from any ids. For labels, hashbench asks for
    this option if it cannot tell which column holds them."""
    drop: Columns | None = None
    """This lists the columns to leave out, as in `drop: [class]`. An empty list, `drop: []`, leaves nothing
    out and turns off the check that `allow` describes."""
    allow: Columns | None = None
    """hashbench refuses a column of features that equals the labels, or that numbers the rows 1, 2, 3 and so
    on. Such a column could give the labels away to every method. If the column is a real feature, list it
    here, as in `allow: [age]`. Otherwise, list it under `drop`."""
    split: Literal[False] | str | None = None
    """This is the text that separates several labels in one cell, as in `split: "|"` for `cat|dog`, or
    `false` if every cell is one class. By default a list such as `['cat', 'dog']` holds several labels, and
    any other cell is one class. Cells that could be read either way are refused until you set this option."""
    unlabelled: StrictBool | Column | None = None
    """This is the value among the labels that means "no label", such as `-1` or `unknown`. By default NaN, an
    empty cell or a mark such as `NA` means no label, and a `-1` among three or more classes is refused until
    you set this option. With `false`, even `NA` and `-1` are classes."""
    rows: "Variable | None" = None
    """Use this option when several examples share one row of the array, as when an image has several
    captions. It names a second array, which gives the row that each example uses. In
    `views: [{variable: image, rows: image_of_caption}, caption]`, the array `image_of_caption` gives the row
    of `image` that belongs to each caption. The second array holds row numbers or a table's ids, with NaN or
    an empty cell for an example that lacks this modality. By default every example has a row of its own."""
    first: Literal[0, 1] | None = Field(None, alias="from")
    """If the option `rows` names an array of row numbers, this says whether those numbers count from `0`, as
    in Python, or from `1`, as in MATLAB and R. By default hashbench works it out from the numbers, and asks
    for this option if both would fit."""

    @field_validator("rows", mode="before")
    @classmethod
    def _name_or_array(cls, given: object) -> object:
        if isinstance(given, str):
            return {"variable": given}
        if not (given is None or isinstance(given, dict | Variable)):
            raise ValueError(
                "`rows` must name a variable, a column or a file, which says which row of this array each "
                "example takes."
            )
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
            raise ValueError(
                "this option cannot be `true`. Give the name or number of the column (for `id`) or of the "
                "class (for `unlabelled`), or write `false`."
            )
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
                f"{where} has no column {column!r}. {advice} You can also give a column's number, from 1 to "
                f"{max(by_number)}."
            )
        places.append(place)
    return places


def _advice_on_headings(wanted: str, headings: list[str]) -> str:
    if not headings:
        return "The file was read with no header, so its columns have no names."
    if len(headings) > _MAX_LISTED:
        return f"Its headings are {abridged(headings, _MAX_LISTED)}."
    return suggest(wanted, headings)
