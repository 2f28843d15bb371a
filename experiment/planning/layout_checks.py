"""Whether a config's tables and figures ask for what the experiment has."""

from collections.abc import Sequence

from hashbench.core.errors import InputError, suggest
from hashbench.core.mathematics import marked
from hashbench.core.options import explaining, matching
from hashbench.experiment.axes import NUMERIC_AXES, spelled
from hashbench.experiment.config.layout import TIMES, FigureLayout, TableLayout
from hashbench.experiment.config.schema import Config
from hashbench.experiment.storage.plans import PlannedData, PlannedRow


def check_layouts(config: Config, datasets: Sequence[PlannedData], rows: Sequence[PlannedRow]) -> None:
    layouts: list[TableLayout | FigureLayout] = [*(config.tables or []), *(config.figures or [])]
    for layout in layouts:
        where = f"{'figures' if isinstance(layout, FigureLayout) else 'tables'}.{layout.name}"
        if isinstance(layout, FigureLayout):
            with explaining(where):
                _check_axes(layout, rows)
        if layout.kind == "examples" and not any(data.summary.facts.encoders for data in datasets):
            raise InputError(
                f"{where}: examples need photographs, and no data set names an `image` encoder. Remove it."
            )
        metrics = TIMES if layout.kind == "time" else config.metrics
        averaged = isinstance(layout, TableLayout) and layout.average and "metric" in layout.column_axes
        if averaged and len(layout.only.get("metric", metrics)) > 1:
            raise InputError(
                f"{where}: `average` would mix metrics. Put `metric` in `blocks`, or keep one with `only`."
            )
        others = {"method": [row.name for row in rows], "metric": list(metrics)}
        for axis, wanted in layout.only.items():
            present = [
                (data, value)
                for data in datasets
                for value in (data.axes | others | {"dataset": [data.name]})[axis]
            ]
            for one in wanted:
                if not any(data.is_meant(axis, one, value) for data, value in present):
                    known = dict.fromkeys(data.spelled(value) for data, value in present)
                    raise InputError(
                        f"{where}.only.{axis}: the config has no {one}. {suggest(str(one), known)}"
                    )


def with_renames(config: Config, datasets: Sequence[PlannedData]) -> list[PlannedData]:
    renamed: dict[str, dict[str, dict[str, str]]] = {data.name: {} for data in datasets}
    for axis, labels in config.rename.items():
        if axis == "method":
            raise InputError("rename.method: give the method's own entry a `name`.")
        present = [
            (data, value)
            for data in datasets
            for value in (data.axes | {"dataset": [data.name], "metric": config.metrics})[axis]
        ]
        for word, label in labels.items():
            if not (meant := [(data, value) for data, value in present if data.is_meant(axis, word, value)]):
                known = dict.fromkeys(data.spelled(value) for data, value in present)
                raise InputError(f"rename.{axis}: the config has no {word}. {suggest(word, known)}")
            for data, value in meant:
                renamed[data.name].setdefault(axis, {})[spelled(value)] = marked(label)
    return [
        data.model_copy(update={"renamed": own, "title": own.get("dataset", {}).get(data.name, data.title)})
        for data, own in zip(datasets, renamed.values(), strict=True)
    ]


def _check_axes(layout: FigureLayout, variants: Sequence[PlannedRow]) -> None:
    sweeps = [[key for key, value in v.swept.items() if type(value) in (int, float)] for v in variants]
    if layout.kind in ("lines", "time"):
        axes = [*NUMERIC_AXES, *sorted({key for sweep in sweeps for key in sweep})]
        if not matching(layout.along, axes):
            raise InputError(
                f"x: '{layout.along}' is not pdr, bits, train or a swept number. "
                f"{suggest(layout.along, axes)}"
            )
    if layout.kind == "heatmap":
        named = [name for name in (layout.x, layout.y) if name]
        if not any(len(v.swept) >= 2 and all(matching(name, v.swept) for name in named) for v in variants):
            raise InputError(
                "a heat map needs a method that sweeps two "
                f"parameters{' (' + ', '.join(named) + ')' if named else ''}, "
                "as in {method: pm2h, alpha: [1, 10], lambda: [0.01, 0.1]}. Add one."
            )
