"""Whether a config's tables and figures ask for what the experiment has."""

from collections.abc import Sequence
from typing import Any

from hashbench.core.errors import InputError, suggest
from hashbench.core.options import explaining, matching
from hashbench.experiment.axes import NUMERIC_AXES, spelled
from hashbench.experiment.config.layout import TIMES, FigureLayout, TableLayout, check_latex
from hashbench.experiment.config.schema import Config
from hashbench.experiment.storage.plans import PlannedData, PlannedRow
from hashbench.report.mathematics import PIECE, marked


def check_layouts(
    config: Config, metrics: list[str], datasets: Sequence[PlannedData], rows: Sequence[PlannedRow]
) -> None:
    for table in config.tables or []:
        where = f"tables.{table.name}"
        measures = _measures(table, metrics)
        if table.average and "metric" in table.column_axes and len(table.only.get("metric", measures)) > 1:
            raise InputError(
                f"{where}: `average` would mix metrics. Put `metric` in `blocks`, or keep one with `only`."
            )
        _check_only(where, table, metrics, datasets, rows)
    for figure in config.figures or []:
        where = f"figures.{figure.name}"
        with explaining(where):
            _check_axes(figure, rows)
        _check_mathematics(f"{where}.xlabel", figure.xlabel or "")
        _check_mathematics(f"{where}.ylabel", figure.ylabel or "")
        if figure.kind == "examples" and not any(data.facts.encoders for data in datasets):
            raise InputError(
                f"{where}: examples need photographs, and no data set names an `image` encoder. Remove it."
            )
        _check_only(where, figure, metrics, datasets, rows)


def with_renames(config: Config, metrics: list[str], datasets: Sequence[PlannedData]) -> list[PlannedData]:
    """Give each data set the labels that the config's `rename` has for its values."""
    renamed: dict[str, dict[str, dict[str, str]]] = {data.name: {} for data in datasets}
    for axis, labels in config.rename.items():
        if axis == "method":
            raise InputError("rename.method: give the method's own entry a `name`.")
        for word, label in labels.items():
            _check_mathematics(f"rename.{axis}.{word}", label)
            for data, value in _values_meant(f"rename.{axis}", word, axis, datasets, {"metric": metrics}):
                renamed[data.name].setdefault(axis, {})[spelled(value)] = marked(label)
    with_labels = []
    for data in datasets:
        own = renamed[data.name]
        title = own.get("dataset", {}).get(data.name, data.title)
        with_labels.append(data.replace(renamed=own, title=title))
    return with_labels


def _check_mathematics(where: str, label: str) -> None:
    try:
        for piece in PIECE.findall(marked(label)):
            check_latex(piece)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _measures(layout: TableLayout | FigureLayout, metrics: list[str]) -> list[str]:
    return list(TIMES) if layout.kind == "time" else metrics


def _check_only(
    where: str,
    layout: TableLayout | FigureLayout,
    metrics: list[str],
    datasets: Sequence[PlannedData],
    rows: Sequence[PlannedRow],
) -> None:
    others = {"method": [row.name for row in rows], "metric": _measures(layout, metrics)}
    for axis, words in layout.only.items():
        for word in words:
            _values_meant(f"{where}.only.{axis}", word, axis, datasets, others)
    if not any(_has_a_place(layout, row, data) for row in rows for data in datasets):
        raise InputError(
            f"{where}: its `only` and the `only` of its methods have no place in common, so it would be "
            "empty. Change one of them."
        )


def _has_a_place(layout: TableLayout | FigureLayout, row: PlannedRow, data: PlannedData) -> bool:
    """Return whether a row is run at some place of this data set that the layout shows."""
    values = data.axes | {"dataset": [data.name], "method": [row.name]}
    for axis in layout.only.keys() & values.keys():
        shown = [value for value in values[axis] if data.is_within(layout.only, {axis: value})]
        if not any(data.is_within(row.only, {axis: value}) for value in shown):
            return False
    return True


def _values_meant(
    where: str, word: Any, axis: str, datasets: Sequence[PlannedData], others: dict[str, list[str]]
) -> list[tuple[PlannedData, Any]]:
    """Return the values of an axis that a user's word stands for, and refuse a word that stands for none.

    `others` has the values of the axes that do not depend on the data set.
    """
    present = []
    for data in datasets:
        values = data.axes | others | {"dataset": [data.name]}
        present += [(data, value) for value in values[axis]]
    meant = [(data, value) for data, value in present if data.is_meant(axis, word, value)]
    if not meant:
        known = dict.fromkeys(data.spelled(value) for data, value in present)
        raise InputError(f"{where}: the config has no {word}. {suggest(str(word), known)}")
    return meant


def _check_axes(layout: FigureLayout, rows: Sequence[PlannedRow]) -> None:
    if layout.kind in ("lines", "time"):
        numbers = {name for row in rows for name, value in row.swept.items() if type(value) in (int, float)}
        axes = [*NUMERIC_AXES, *sorted(numbers)]
        if not matching(layout.along, axes):
            raise InputError(
                f"x: '{layout.along}' is neither an axis of numbers nor a swept number. "
                f"{suggest(layout.along, axes)}"
            )
    if layout.kind == "heatmap":
        named = [name for name in (layout.x, layout.y) if name]
        sweeps = [row.swept for row in rows if len(row.swept) >= 2]
        if not any(all(matching(name, swept) for name in named) for swept in sweeps):
            which = f" ({', '.join(named)})" if named else ""
            raise InputError(
                f"a heat map needs a method that sweeps two parameters{which}, as in "
                "{method: pm2h, alpha: [1, 10], lambda: [0.01, 0.1]}. Add one."
            )
