"""Rows that a config quotes from other papers, matched to the experiment's cells."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from hashbench.core.errors import InputError, abridged
from hashbench.core.options import Name, check_distinct_names, explaining
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.tables import read_table
from hashbench.data.files.formats.variables import Encoding, Variable, column_places
from hashbench.data.files.text_columns import legible_texts
from hashbench.evaluation.metrics import MEDIAN_RANK, Metric
from hashbench.experiment.axes import (
    AXES,
    HIDING_AXES,
    NUMERIC_AXES,
    SHARE_AXES,
    TASK_SHARE_AXES,
    Coordinates,
    combinations,
    plain,
    spelled,
)
from hashbench.experiment.config.layout import Shown
from hashbench.experiment.config.reading import is_quoted
from hashbench.experiment.config.schema import Config
from hashbench.experiment.protocol.tasks import HELDOUT, UNIFIED, Task
from hashbench.experiment.storage.plans import CHANCE, Plan, PlannedData, PlannedRow

_COLUMNS = ("dataset", "bits", "query", "metric", "value")
_DASHES = ("--", "\N{EN DASH}", "\N{EM DASH}")
"""Papers print these where they have no score."""
_MAX_BYTES = 2_000_000


class Quoted(Shown):
    """Scores that are quoted from another paper.

    They get a row marked †. That row can be bold, but it takes part in no significance test and is not in
    `runs.csv`.

    The file of scores is a table with the columns `dataset`, `bits`, `query`, `metric` and `value`:

    - `value` is a fraction, and not a percentage. Only a median rank may be above 1.
    - `query` is a modality, or a direction such as `I→T`.
    - `metric` is written as in a config. Where each query must find its partner, `R@10` works too.
    - If your experiment searches the database `heldout`, the file also needs a column `database`, which says
      what the paper searched. Most papers search the training set, and such scores cannot be compared with
      those on `heldout`. The column is not needed where each query must find its partner.
    - A column for any other setting, such as `missing`, is needed if the config has several values of it. If
      there is no column for a setting such as `pdr` or `label_noise`, that setting is taken to be 0. With no
      column `train`, the scores are for the whole training set.

    A line of the file may be for something that your experiment does not have, such as another code length.
    hashbench leaves that line out, and prints a warning. If none of a method's lines can be used, the config
    is refused.
    """

    scores: str
    """The file of scores."""
    name: Name | None = None
    """The row's name. If the file has a column `method`, only the lines with this name are read. Without a
    `name`, each method in that column gets a row."""
    supervised: bool = False
    """Whether the quoted method used labels."""
    sheet: str | None = None
    """The sheet to read, if the file is a workbook with several."""
    encoding: Encoding | None = None
    """The file's encoding, such as cp1252. By default it is UTF-8."""


class _ScoresFile(Variable):
    path_key = "scores"


@dataclass(frozen=True)
class Quotation:
    """One line of a file of quoted scores."""

    line: int
    method: str
    at: dict[str, Any]
    """What it states of each axis."""
    target: str
    """What stands after the arrow of a direction such as I→T, if there is one."""
    value: float


def read_quotations(path: Path, sheet: str | None = None, encoding: str | None = None) -> list[Quotation]:
    """The lines that have a value."""
    source = Source(path)
    source.check_is_file()
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(
            f"{path} is larger than {_MAX_BYTES:,} bytes, the limit for quoted scores. Is it those?"
        )
    how = _ScoresFile(sheet=sheet, encoding=encoding)
    table = read_table(source, how, headed=_COLUMNS)
    names = table.columns.names
    found_headings = [name.lower() for name in names.values() if name]
    lacking = [heading for heading in _COLUMNS if heading not in found_headings]
    if lacking:
        raise InputError(
            f"{table.name} needs the columns {', '.join(_COLUMNS)}, and lacks {', '.join(lacking)}. Its "
            f"headings are {abridged(found_headings, 20)}. Correct its header."
        )
    headings = [
        heading for heading in dict.fromkeys([*_COLUMNS, "method", *AXES]) if heading in found_headings
    ]
    places = column_places(headings, names, table.name)
    columns = [legible_texts(source, table, how, place) for place in places]

    found = []
    for line, cells in zip(table.lines, zip(*columns, strict=True), strict=True):
        row = {heading: " ".join(cell.split()) for heading, cell in zip(headings, cells, strict=True)}
        if row["value"] and row["value"] not in _DASHES:
            with explaining(f"{table.name}, {table.unit} {line}"):
                found.append(_quotation(line, row))
    return found


def _quotation(line: int, row: dict[str, str]) -> Quotation:
    value = _number(row, "value")
    metric = row["metric"].lower().replace(" ", "_")
    if metric == MEDIAN_RANK:
        if value < 1:
            raise InputError(
                f"the median rank {row['value']} is below 1, which is the first rank. Correct it."
            )
    elif "%" in row["value"] or not 0 <= value <= 1:
        raise InputError(
            f"the value {row['value']} is not a share from 0 to 1. If it is in percent, divide by 100."
        )
    at: dict[str, Any] = {axis: row[axis] for axis in AXES if row.get(axis)}
    for axis in at.keys() & NUMERIC_AXES:
        unit = 100 if "%" in row[axis] else 1
        at[axis] = round(_number(row, axis) / unit, 9)
    query, _, target = row["query"].replace("->", "→").partition("→")
    at["query"] = query.strip().removesuffix(".0")
    with suppress(InputError):
        at["metric"] = str(Metric.parse(metric if metric == MEDIAN_RANK else row["metric"]))
    return Quotation(line, row.get("method", ""), at, target.strip(), value)


def _number(row: dict[str, str], column: str) -> float:
    try:
        number = float(row[column].replace(",", ".").rstrip("% "))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{column} is {row[column]!r}, which is not a number. Correct it.")
    return number


def quoted_rows(config: Config, plan: Plan) -> list[PlannedRow]:
    """Return the quoted rows. Their ids follow those of the methods that the plan runs."""
    others = plan.rows
    rows: list[PlannedRow] = []
    for place, raw in enumerate(config.methods):
        if not is_quoted(raw):
            continue
        with explaining(f"methods.{place}"):
            entry = Quoted.model_validate({key: value for key, value in raw.items() if key != "method"})
            for name, quotations in _by_method(entry).items():
                scores, warnings = _scores(entry.scores, name, quotations, plan.metrics, plan.datasets)
                row = PlannedRow(
                    id=len(others) + len(rows),
                    kind="quoted",
                    name=name,
                    place=place,
                    ours=entry.ours,
                    ablation=entry.ablation,
                    latex=entry.latex,
                    cite=entry.cite,
                    supervised=entry.supervised,
                    quoted=scores,
                    warnings=warnings,
                )
                rows.append(row)
    run_names = dict.fromkeys(row.name for row in others)
    check_distinct_names([CHANCE, *run_names, *(row.name for row in rows)], "methods")
    return rows


def _by_method(entry: Quoted) -> dict[str, list[Quotation]]:
    """Return the lines of each row that an entry gives, by the row's name."""
    quotations = read_quotations(Path(entry.scores), entry.sheet, entry.encoding)
    found = defaultdict(list)
    for item in quotations:
        if entry.name:
            if not item.method or item.method.casefold() == entry.name.casefold():
                found[entry.name].append(item)
        elif item.method:
            found[TypeAdapter(Name).validate_python(item.method)].append(item)
        else:
            raise InputError(f"{entry.scores}, line {item.line}, names no method. Give the entry a `name`.")
    if not found:
        methods = list(dict.fromkeys(item.method for item in quotations if item.method))
        others = f"It has {abridged(methods)}." if methods else "It has no values."
        raise InputError(
            f"{entry.scores} has no score of {entry.name or 'any method'}. {others} Correct one of them."
        )
    return found


def _scores(
    file: str, name: str, quotations: list[Quotation], metrics: list[str], datasets: Sequence[PlannedData]
) -> tuple[list[tuple[dict[str, Any], float]], list[str]]:
    """Return a row's scores with their places, and a warning about any lines that match no place."""
    cells: dict[tuple[Any, ...], Quotation] = {}
    unmatched = []
    for item in quotations:
        with explaining(f"{file}, line {item.line}"):
            places = _places(item, metrics, datasets)
        if isinstance(places, str):
            unmatched.append(f"line {item.line} ({places})")
            continue
        for at in places:
            first = cells.setdefault(tuple(at.items()), item)
            if first.value != item.value:
                raise InputError(
                    f"{file} has two values for a cell, on lines {first.line} and {item.line}. Remove one."
                )
    if not cells:
        raise InputError(
            f"no score of {name} in {file} matches the experiment: {abridged(unmatched)}. Correct them."
        )
    warnings = []
    if unmatched:
        warnings.append(
            f"Some scores of {name} in {Path(file).name} match nothing in the experiment: "
            f"{abridged(unmatched)}."
        )
    return [(dict(at), item.value) for at, item in cells.items()], warnings


def _places(item: Quotation, metrics: list[str], datasets: Sequence[PlannedData]) -> list[Coordinates] | str:
    """Return the places that a line is for or, if there are none, words for what the experiment lacks."""
    by_name = {data.title.casefold(): data for data in datasets}
    by_name |= {data.name.casefold(): data for data in datasets}
    data = by_name.get(item.at.get("dataset", "").casefold())
    if data is None:
        return f"data set {item.at.get('dataset')}"
    # A line that states no share means 0, and one that states no training size means all the rows.
    implied: dict[str, Any] = dict.fromkeys(SHARE_AXES, 0)
    if data.trainable in data.axes["train"]:
        implied["train"] = data.trainable
    if data.relevance == "pairs":  # No other database holds a query's partner.
        implied["database"] = "heldout"
    stated = implied | item.at
    if data.relevance == "pairs":  # The image-text matching papers write R@K for hit@K.
        stated["metric"] = re.sub(r"(?i)^r@", "hit@", stated.get("metric", ""))

    values = data.axes | {"dataset": [data.name], "metric": metrics}
    for axis in AXES:
        if axis == "dataset":
            continue
        if axis not in stated:
            _check_needs_no_column(axis, values[axis], stated, data)
            continue
        values[axis] = [
            value
            for value in values[axis]
            if data.is_meant(axis, stated[axis], plain(stated | {axis: value}, axis))
        ]
        if not values[axis]:
            named = f"{AXES[axis].heading or axis} {spelled(stated[axis])}"
            return named if axis in item.at else f"{named}, which a line with no `{axis}` means"
    places: list[Coordinates] = [
        at for at in combinations(values, AXES) if _has_target(item, data.task(at), data)
    ]
    for axis in TASK_SHARE_AXES:
        has_no_effect = [
            at for at in places if plain(at, axis) and data.task(at) == data.task({**at, axis: 0.0})
        ]
        if has_no_effect and 0 in data.axes[axis]:  # Tables show such a task once, at 0.
            return f"{AXES[axis].heading} {spelled(stated[axis])}, which does not affect that task"
    if not places:
        database = data.spelled(values["database"][0])
        return f"query {item.at['query']}→{item.target} on the database {database}"
    return places


def _check_needs_no_column(axis: str, values: list[Any], stated: dict[str, Any], data: PlannedData) -> None:
    """Refuse a line that does not state an axis, unless the experiment leaves no doubt about its value."""
    if axis == "database" and HELDOUT in values:
        raise InputError(
            "it states no database, and most papers search the training set, which `heldout` does not. "
            "Add a `database` column, with `cross`, `unified` or `heldout` as the paper has it, and run "
            "the config on that database."
        )
    has_no_effect = axis == "missing" and not any(stated[share] for share in HIDING_AXES)
    if len(values) > 1 and not has_no_effect:
        known = ", ".join(map(data.spelled, values))
        raise InputError(f"it states no {axis}, and the experiment has {known}. Add a `{axis}` column.")


def _has_target(item: Quotation, task: Task, data: PlannedData) -> bool:
    """Papers write I→T for unified codes too, where hashbench's tables have I→all."""
    if not task.items():
        return False
    if not item.target or (task.database == UNIFIED and item.target.lower() == "all"):
        return True
    return data.is_meant("query", item.target, task.target)
