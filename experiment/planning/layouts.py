"""Whether a config's tables and figures ask for what the experiment has."""

from collections.abc import Sequence

from hashbench.core.errors import InputError, suggest
from hashbench.core.options import explaining, matching
from hashbench.experiment.config.layout import NUMERIC_AXES, TIMES, FigureLayout, TableLayout
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import CHANCE, Variant
from hashbench.experiment.storage.plans import PlannedData


def check_layouts(
    config: Config, datasets: Sequence[PlannedData], variants: Sequence[Variant], quoted: Sequence[str]
) -> None:
    methods = [*(variant.name for variant in variants), *quoted, CHANCE]
    layouts: list[TableLayout | FigureLayout] = [*(config.tables or []), *(config.figures or [])]
    for layout in layouts:
        where = f"{'figures' if isinstance(layout, FigureLayout) else 'tables'}.{layout.name}"
        if isinstance(layout, FigureLayout):
            with explaining(where):
                _check_axes(layout, variants)
        metrics = TIMES if layout.kind == "time" else config.metrics
        for axis, wanted in layout.only:
            present = [(data, _values(axis, config, data, methods, metrics)) for data in datasets]
            for one in wanted or []:
                if not any(data.is_meant(axis, one, value) for data, values in present for value in values):
                    known = dict.fromkeys(
                        data.spelled(axis, value) for data, values in present for value in values
                    )
                    raise InputError(
                        f"{where}.only.{axis}: the config has no {one}. {suggest(str(one), known)}"
                    )


def _check_axes(layout: FigureLayout, variants: Sequence[Variant]) -> None:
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


def _values(
    axis: str, config: Config, data: PlannedData, methods: Sequence[str], metrics: Sequence[str]
) -> Sequence[object]:
    values: dict[str, Sequence[object]] = {
        "dataset": [data.name],
        "method": methods,
        "database": [cell.database for cell in data.cells],
        "query": [cell.query for cell in data.cells],
        "metric": metrics,
        "pdr": config.pdr,
        "bits": config.bits,
        "missing": data.missing,
        "train": data.train,
    }
    return values[axis]
