"""Rows that a config quotes from other papers, matched to the experiment's cells."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, TypeAdapter

from hashbench.core.errors import InputError
from hashbench.core.options import Name, Options, explaining
from hashbench.data.formats.sources import Source, abridged
from hashbench.data.formats.tables import records
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.config.layout import Latex
from hashbench.experiment.config.reading import is_quoted
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import CHANCE, distinct_names
from hashbench.experiment.storage.plans import PlannedData, QuotedRow, QuotedScore

_COLUMNS = ("dataset", "bits", "query", "metric", "value")
_GAPS = ("", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "nan")
_MOST_BYTES = 2_000_000


class Quoted(Options):
    """Scores from another paper, marked with a dagger and left out of significance tests."""

    scores: str
    """A CSV file with dataset, bits, query, metric and value, and optionally method, pdr and database."""
    name: Name | None = None
    """The row's name, which also picks from a `method` column. Without it, each method there gets a row."""
    cite: str | None = Field(None, pattern=r"^[A-Za-z0-9][A-Za-z0-9_:./+-]*$", max_length=100)
    """The BibTeX key of the paper that the scores are from."""
    supervised: bool = False
    """Whether the method used labels."""
    latex: Latex | None = None
    """The row's name in LaTeX."""


@dataclass(frozen=True)
class Quotation:
    """One line of a file of quoted scores."""

    line: int
    dataset: str
    method: str
    bits: int
    pdr: float | None
    database: str
    query: str
    metric: str
    value: float


def read_quotations(path: Path) -> list[Quotation]:
    """The lines that have a value."""
    if not path.is_file():
        raise InputError(f"{path} does not exist. Paths in a config are relative to that config.")
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(
            f"{path} is larger than {_MOST_BYTES:,} bytes, the limit for quoted scores. Is it those?"
        )
    found = []
    for line, row in records(Source(path), _COLUMNS):
        if row["value"].lower() not in _GAPS:
            with explaining(f"{path}, line {line}"):
                found.append(_quotation(line, row))
    return found


def _quotation(line: int, row: dict[str, str]) -> Quotation:
    value, bits = _number(row, "value"), _number(row, "bits")
    if "%" in row["value"] or not 0 <= value <= 1:
        raise InputError(
            f"the value {row['value']} is not a share from 0 to 1. If it is in percent, divide by 100."
        )
    if bits != int(bits):
        raise InputError(f"bits is {row['bits']}. Give a whole number.")
    pdr = _number(row, "pdr") / (100 if "%" in row["pdr"] else 1) if row.get("pdr") else None
    # The query of I→T, or of I->T, is I.
    query = re.split(r"→|->", row["query"])[0].strip().removesuffix(".0")
    names = row["dataset"], row.get("method", "")
    return Quotation(line, *names, int(bits), pdr, row.get("database", ""), query, row["metric"], value)


def _number(row: dict[str, str], column: str) -> float:
    try:
        number = float(row[column].replace(",", ".").rstrip("% "))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{column} is {row[column]!r}, which is not a number. Correct it.")
    return number


def quoted_rows(config: Config, datasets: Sequence[PlannedData], taken: Sequence[str]) -> list[QuotedRow]:
    """`taken` holds the names of the methods that are run."""
    rows = []
    for place, raw in enumerate(config.methods):
        if is_quoted(raw):
            with explaining(f"methods.{place}"):
                entry = Quoted.model_validate({key: value for key, value in raw.items() if key != "method"})
                rows += [_row(entry, *item, config, datasets) for item in _by_method(entry).items()]
    distinct_names([CHANCE, *dict.fromkeys(taken), *(row.name for row in rows)], "methods")
    return rows


def _by_method(entry: Quoted) -> dict[str, list[Quotation]]:
    quotations, found = read_quotations(Path(entry.scores)), defaultdict(list)
    methods = list(dict.fromkeys(item.method for item in quotations if item.method))
    for item in quotations:
        if not (entry.name or item.method):
            raise InputError(f"{entry.scores}, line {item.line}, names no method. Give the entry a `name`.")
        if not (entry.name and item.method) or item.method.casefold() == entry.name.casefold():
            found[entry.name or TypeAdapter(Name).validate_python(item.method)].append(item)
    if not found:
        others = f"It has {abridged(methods)}." if methods else "It has no values."
        raise InputError(
            f"{entry.scores} has no score of {entry.name or 'any method'}. {others} Correct one of them."
        )
    return found


def _row(
    entry: Quoted, name: str, quotations: list[Quotation], config: Config, datasets: Sequence[PlannedData]
) -> QuotedRow:
    file, unmatched, warnings = Path(entry.scores).name, [], []
    scores: dict[tuple[object, ...], tuple[int, QuotedScore]] = {}
    for item in quotations:
        score = _matched(item, config, datasets)
        if isinstance(score, str):
            unmatched.append(f"line {item.line} ({score})")
            continue
        cell = tuple(value for key, value in score if key != "value")
        line, first = scores.setdefault(cell, (item.line, score))
        if first.value != score.value:
            raise InputError(
                f"{entry.scores} gives two values for one cell, on lines {line} and {item.line}. Remove one."
            )
        if item.pdr is None and len(config.pdr) > 1:
            warnings.append(f"{file} gives no pdr, so {name} is shown at PDR {score.pdr:g} only.")
        if not item.database and len(config.database) > 1:
            warnings.append(
                f"{file} gives no database, so {name} is shown under `{config.database[0]}` only."
            )
    if not scores:
        raise InputError(
            f"no score of {name} in {entry.scores} matches the experiment: {abridged(unmatched)}. "
            "Correct them."
        )
    if unmatched:
        warnings.append(
            f"Some scores of {name} in {file} match nothing in the experiment: {abridged(unmatched)}."
        )
    return QuotedRow(
        name=name,
        latex=entry.latex,
        cite=entry.cite,
        supervised=entry.supervised,
        scores=[score for _, score in scores.values()],
        warnings=list(dict.fromkeys(warnings)),
    )


def _matched(item: Quotation, config: Config, datasets: Sequence[PlannedData]) -> QuotedScore | str:
    """The cell that a line is for, or else what the experiment lacks."""
    by_name = {data.title.casefold(): data for data in datasets} | {
        data.name.casefold(): data for data in datasets
    }
    if not (data := by_name.get(item.dataset.casefold())):
        return f"data set {item.dataset}"
    try:
        metric = str(Metric.parse(item.metric))
    except InputError:
        metric = item.metric
    pdr = config.pdr[0] if item.pdr is None else round(item.pdr, 9)
    for axis, value, present in (
        ("bits", item.bits, config.bits),
        ("PDR", pdr, config.pdr),
        ("metric", metric, config.metrics),
    ):
        if value not in present:
            return f"{axis} {value}"
    database = item.database or config.database[0]
    for cell in data.cells:
        if data.is_meant("database", database, cell.database) and data.is_meant(
            "query", item.query, cell.query
        ):
            return QuotedScore(
                dataset=data.name, bits=item.bits, pdr=pdr, **cell._asdict(), metric=metric, value=item.value
            )
    return f"query {item.query} on the database {database}"
