"""The one reader of tables. Features, labels, manifests, quoted scores and the inputs of `encode` use it.

Only a table's own content and options decide how it is read. The row counts of other arrays play no part.
"""

from collections.abc import Sequence

from hashbench.core.errors import InputError, suggest
from hashbench.core.options import matching
from hashbench.data.files.formats.frames import read_json_lines, read_parquet, read_sheets, table_from_frame
from hashbench.data.files.formats.records import Sheet, TextFile
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.table import Table
from hashbench.data.files.formats.text_tables import table_from_records
from hashbench.data.files.formats.variables import Variable

_TEXT = (".csv", ".tsv", ".txt")
SUFFIXES = (*_TEXT, ".jsonl", ".xlsx", ".parquet")


def is_table(name: str) -> bool:
    """Return whether a file of this name holds a table. Text may be compressed, as in rna.tsv.gz."""
    return name.lower().endswith(SUFFIXES) or is_text(name)


def is_text(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith((*_TEXT, ".jsonl"))


def read_table(source: Source, how: Variable, headed: Sequence[str] | None = None) -> Table:
    """Read a table in any format. A file with an unknown suffix is read as text.

    Args:
        source: The file.
        how: What the config says about it. Its `variable` names a column, or a sheet of a workbook.
        headed: This is for a table of records, such as a manifest, and lists the headings that it should
            have. Such a table must have a header, and all its cells are read as text.
    """
    source.check_is_file()
    name = source.name.lower().removesuffix(".gz")
    if name.endswith(".xlsx"):
        _refuse_options(source, how, ["encoding"])
        sheet, how = _chosen_sheet(source, how)
        return table_from_records(sheet, source, _with_variable_as_column(source, how), headed)
    how = _with_variable_as_column(source, how)
    if name.endswith(".parquet"):
        _refuse_options(source, how, ["sheet", "header", "empty_rows", "encoding"])
        return table_from_frame(read_parquet(source), "row", source, how, headed)
    if name.endswith(".jsonl"):
        _refuse_options(source, how, ["sheet", "header", "empty_rows"])
        return table_from_frame(read_json_lines(source, how.encoding), "line", source, how, headed)
    _refuse_options(source, how, ["sheet"])
    return table_from_records(TextFile(source, how), source, how, headed)


def _refuse_options(source: Source, how: Variable, keys: list[str]) -> None:
    for key in keys:
        if getattr(how, key) is not None:
            raise InputError(f"`{key}` does not apply to a file such as {source}. Remove that option.")


def _with_variable_as_column(source: Source, how: Variable) -> Variable:
    if not how.variable:
        return how
    if how.column:
        raise InputError(f"both '{how.variable}' and `column` name columns of {source}. Remove one of them.")
    return how.model_copy(update={"variable": None, "column": [how.variable]})


def _chosen_sheet(source: Source, how: Variable) -> tuple[Sheet, Variable]:
    """Return the sheet that the options name, or else the only one, and the options that are left."""
    sheets = read_sheets(source)
    if how.variable and not how.sheet and matching(how.variable, sheets):
        how = how.model_copy(update={"variable": None, "sheet": how.variable})
    if not sheets:
        raise InputError(f"{source} is empty. Save it again.")
    first = next(iter(sheets))
    if not how.sheet and len(sheets) > 1:
        raise InputError(
            f"{source} has the sheets {', '.join(sheets)}. Say which to read, as in "
            f"{how.example(source, f'sheet: {first}')}."
        )
    name = matching(how.sheet or first, sheets)
    if name is None:
        raise InputError(
            f"{source} has no sheet '{how.sheet}', or that sheet is empty. {suggest(str(how.sheet), sheets)}"
        )
    title = f"{source}, sheet {name}" if len(sheets) > 1 else str(source)
    return Sheet(title, sheets[name]), how
