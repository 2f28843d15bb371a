"""Rows that a config quotes from other papers, matched to the experiment's cells."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter

from hashbench.core.errors import InputError
from hashbench.core.options import Name, Options, explaining
from hashbench.data.formats.sources import Source, abridged
from hashbench.data.formats.tables import records
from hashbench.data.modalities import numbered, views_numbered
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.config.layout import Latex
from hashbench.experiment.config.reading import is_quoted
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import CHANCE, distinct_names
from hashbench.experiment.protocol.cells import Cell
from hashbench.experiment.storage.plans import PlannedData, QuotedRow, QuotedScore

_COLUMNS = ("dataset", "bits", "query", "metric", "value")
_GAPS = ("", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "nan")
_MOST_BYTES = 2_000_000


class Quoted(Options):
    """Scores from another paper, marked with a dagger and left out of significance tests."""

    scores: str
    """A CSV file with dataset, bits, query, metric and value, and optionally method, pdr, database,
    missing and train."""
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
    pdr: float
    database: str
    query: str
    target: str
    """What stands after the arrow of a direction such as I→T, if there is one."""
    missing: str
    train: float | None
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
    pdr = _number(row, "pdr") / (100 if "%" in row["pdr"] else 1) if row.get("pdr") else 0
    query, _, target = row["query"].replace("->", "→").partition("→")
    return Quotation(
        line=line,
        dataset=row["dataset"],
        method=row.get("method", ""),
        bits=int(bits),
        pdr=round(pdr, 9),
        database=row.get("database", ""),
        query=query.strip().removesuffix(".0"),
        target=target.strip(),
        missing=row.get("missing", ""),
        train=_number(row, "train") if row.get("train") else None,
        metric=row["metric"],
        value=value,
    )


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
        with explaining(f"{entry.scores}, line {item.line}"):
            matches = _matched(item, config, datasets)
        if isinstance(matches, str):
            unmatched.append(f"line {item.line} ({matches})")
            continue
        for score in matches:
            cell = tuple(value for key, value in score if key != "value")
            line, first = scores.setdefault(cell, (item.line, score))
            if first.value != score.value:
                raise InputError(
                    f"{entry.scores} gives two values for one cell, on lines {line} and {item.line}. "
                    "Remove one."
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


def _matched(item: Quotation, config: Config, datasets: Sequence[PlannedData]) -> list[QuotedScore] | str:
    """The cells that a line is for, or else what the experiment lacks."""
    by_name = {data.title.casefold(): data for data in datasets} | {
        data.name.casefold(): data for data in datasets
    }
    if not (data := by_name.get(item.dataset.casefold())):
        return f"data set {item.dataset}"
    try:
        metric = str(Metric.parse(item.metric))
    except InputError:
        metric = item.metric
    if item.pdr not in config.pdr:
        return f"PDR {item.pdr:g}" if item.pdr else "PDR 0, which a line with no `pdr` means"
    for axis, value, present in ("bits", item.bits, config.bits), ("metric", metric, config.metrics):
        if value not in present:
            return f"{axis} {value}"
    databases = _stated("database", item.database, list(dict.fromkeys(c.database for c in data.cells)), data)
    # With no view missing, it does not matter which one would be.
    missing = _stated("missing", item.missing, data.missing, data) if item.pdr else data.missing
    whole = data.summary.trainable if data.summary.trainable in data.train else None
    sizes = _stated("train", item.train or whole, data.train, data)
    if not (missing and sizes):
        return f"train {item.train:g}" if missing else f"missing {item.missing}"
    cells = [cell for cell in data.cells if cell.database in databases and _has_direction(item, cell, data)]
    if not cells:
        direction = "→".join(filter(None, [item.query, item.target]))
        return f"query {direction} on the database {item.database or config.database[0]}"
    given = {"dataset": data.name, "bits": item.bits, "pdr": item.pdr, "metric": metric, "value": item.value}
    return [QuotedScore(**given, **cells[0]._asdict(), missing=lost, train=sizes[0]) for lost in missing]


def _stated(axis: str, stated: object, values: Sequence[Any], data: PlannedData) -> list[Any]:
    """The values of an axis that a line is for. It need not say, if the experiment has just one."""
    if not stated and len(values) > 1:
        spelled = ", ".join(data.spelled(axis, value) for value in values)
        raise InputError(f"it states no {axis}, and the experiment has {spelled}. Add a `{axis}` column.")
    return [value for value in values if not stated or data.is_meant(axis, stated, value)]


def _has_direction(item: Quotation, cell: Cell, data: PlannedData) -> bool:
    """Papers write I→T for unified codes too, where hashbench's tables have I→all."""
    used, views = views_numbered(cell.query), range(len(data.summary.features))
    others = numbered([view for view in views if view not in used]) or cell.query
    targets = {"unified": [others, "all"], "cross": [others], "heldout": [others]}.get(cell.database)
    return data.is_meant("query", item.query, cell.query) and (
        not item.target or any(data.is_meant("query", item.target, one) for one in targets or [cell.database])
    )
