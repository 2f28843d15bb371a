"""Whether a config's tables and figures ask for what the experiment has."""

from collections.abc import Sequence

from hashbench.core.errors import InputError, suggest
from hashbench.experiment.config.layout import FigureLayout, TableLayout
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import CHANCE, Variant
from hashbench.experiment.storage.plans import PlannedData


def check_layouts(config: Config, datasets: Sequence[PlannedData], variants: Sequence[Variant]) -> None:
    swept = {key for v in variants for key, value in v.swept.items() if type(value) in (int, float)}
    layouts: list[TableLayout | FigureLayout] = [*(config.tables or []), *(config.figures or [])]
    for layout in layouts:
        where = f"{'figures' if isinstance(layout, FigureLayout) else 'tables'}.{layout.name}"
        if isinstance(layout, FigureLayout):
            axes = ["pdr", "bits", "train", *sorted(swept)]
            if layout.x.casefold() not in map(str.casefold, axes):
                raise InputError(
                    f"{where}.x: '{layout.x}' is not pdr, bits, train or a swept number. "
                    f"{suggest(layout.x, axes)}"
                )
        for axis, wanted in layout.only:
            for value in wanted or []:
                _check_value(f"{where}.only.{axis}", axis, value, config, datasets, variants)


def _check_value(
    where: str,
    axis: str,
    wanted: object,
    config: Config,
    datasets: Sequence[PlannedData],
    variants: Sequence[Variant],
) -> None:
    known = []
    for data in datasets:
        values: dict[str, Sequence[object]] = {
            "dataset": [data.name],
            "method": [*(variant.name for variant in variants), CHANCE],
            "database": [cell.database for cell in data.cells],
            "query": [cell.query for cell in data.cells],
            "metric": config.metrics,
            "pdr": config.pdr,
            "bits": config.bits,
            "missing": data.missing,
            "train": data.train,
        }
        if any(data.is_meant(axis, wanted, value) for value in values[axis]):
            return
        known += [data.spelled(axis, value) for value in values[axis]]
    raise InputError(f"{where}: the config has no {wanted}. {suggest(str(wanted), dict.fromkeys(known))}")
