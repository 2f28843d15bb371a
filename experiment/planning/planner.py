"""From a config to its plan: the data sets, a row for each method, and the runs with their keys."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from hashbench.core.anonymous import anonymous
from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.core.sourcecode import source_digest
from hashbench.data.loaders.loader import Loader
from hashbench.experiment.axes import FIT_AXES, combinations
from hashbench.experiment.config.schema import Config
from hashbench.experiment.methods.registry import BUILT_IN
from hashbench.experiment.planning import checks
from hashbench.experiment.planning.datasets import has_enough_pairs, plan_datasets, setting_for
from hashbench.experiment.planning.keys import fit_key
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.protocol import scoring
from hashbench.experiment.protocol.external import External
from hashbench.experiment.storage.plans import Origin, Parameters, Plan, PlannedData, PlannedRow, PlannedRun
from hashbench.hashing.fitting import MIN_ROWS
from hashbench.hashing.method import uses_labels


def make_plan(
    config_path: Path,
    config: Config,
    loaders: dict[str, Loader],
    variants: list[Variant],
    origin: Origin | None = None,
    earlier: Plan | None = None,
) -> Plan:
    """Check a config, and plan its runs. Row i of the plan is that of `variants[i]`.

    A data set is not loaded if the `earlier` plan describes it and its files are unchanged.
    """
    checks.check_methods(config, variants)
    checks.check_modalities(loaders, variants)
    datasets = plan_datasets(config, loaders, earlier)
    metrics = _metrics(config, datasets)
    for variant in variants:
        checks.check_only(variant, datasets, metrics)
    checks.check_relevance(datasets, variants)
    checks.check_tasks(metrics, datasets, variants)
    as_written = config.model_dump(mode="json", exclude_unset=True, exclude={"slurm"})
    bases = [variant for variant in variants if not variant.swept and not variant.shown.ablation]
    plan = Plan(
        name=config_path.stem,
        origin=origin,
        config=anonymous(as_written, [config_path.parent]),
        datasets=datasets,
        rows=[_row(number, variant, bases, datasets) for number, variant in enumerate(variants)],
        seeds=config.seeds,
        metrics=metrics,
        names_metrics=bool(config.metrics),
        curves=config.all_curves,
        timing=config.is_timed,
        threads=config.threads,
        keep=_kept_files(config, datasets),
        scoring_digest=source_digest(scoring.__name__),
        section=config.section,
        tune=config.tune,
        tuning=config.tuning,
        published=config.published,
        tables=config.tables,
        figures=config.figures,
        runs=[],
    )
    return _with_runs(plan, loaders, variants)


def origin_of(config_path: Path, overrides: Sequence[str], folder: Path) -> Origin:
    """Return what tells this command's config from any other that writes to the folder."""
    path = config_path.resolve()
    folder = folder.resolve()
    is_on_same_drive = path.anchor == folder.anchor
    relative_path = os.path.relpath(path, folder) if is_on_same_drive else str(path)
    changes = [text for text in overrides if not text.strip().lower().startswith("slurm")]
    return Origin.of(str(path), relative_path, changes)


def _metrics(config: Config, datasets: Sequence[PlannedData]) -> list[str]:
    defaults = [name for data in datasets for name in scoring.default_metrics(data.relevance)]
    return config.metrics or list(dict.fromkeys(defaults))


def _kept_files(config: Config, datasets: Sequence[PlannedData]) -> list[str]:
    has_photographs = any(data.facts.encoders for data in datasets)
    if has_photographs and "keep" not in config.model_fields_set:
        return ["codes", "models"]  # `search` needs the models.
    return list(config.keep)


def _with_runs(plan: Plan, loaders: dict[str, Loader], variants: list[Variant]) -> Plan:
    runs = []
    for data in plan.datasets:
        for row, variant in enumerate(variants):
            with explaining(f"methods.{variant.name}"):
                runs += _runs_of_row(plan, data, loaders[data.name], row, variant.on(data.name))
    for row in set(range(len(variants))) - {run.row for run in runs}:
        raise InputError(
            f"methods.{variants[row].name}.only: no run of the experiment has all these values together, "
            "so this entry would never run. Remove one of the values."
        )
    if not any(run.key for run in runs):
        raise InputError(
            f"too few complete examples are left for any run: every method here needs {MIN_ROWS} training "
            "examples that have every view. Lower `pdr`. If the data has labels, you can also use gsph or "
            "amsh, which need no pairs."
        )
    return plan.replace(
        runs=[run for run in runs if run.key], without_pairs=[run for run in runs if not run.key]
    )


def _runs_of_row(
    plan: Plan, data: PlannedData, loader: Loader, row: int, variant: Variant
) -> list[PlannedRun]:
    runs = []
    for values in combinations(data.axes, FIT_AXES):
        at = {"dataset": data.name} | values
        if variant.only and not any(data.is_within(variant.only, task_at) for task_at, _ in data.tasks(at)):
            continue
        can_train = has_enough_pairs(data, at) or not variant.method.needs_pairs
        for seed in plan.seeds:
            setting = setting_for(variant, loader, data, at, seed)
            key = fit_key(plan, variant, setting, at) if can_train else ""
            runs.append(PlannedRun(key=key, row=row, seed=seed, at=at))
    return runs


def _row(
    number: int, variant: Variant, bases: Sequence[Variant], datasets: Sequence[PlannedData]
) -> PlannedRow:
    method = variant.method
    all_tried = [tried for data in datasets for tried in variant.on(data.name).tried]
    return PlannedRow(
        id=number,
        kind=_row_kind(variant),
        name=variant.name,
        place=variant.place,
        ours=variant.shown.ours,
        ablation=variant.shown.ablation,
        only=variant.only,
        swept=anonymous(variant.swept),
        params=variant.params,
        sweep_of=_sweep_of(variant, bases),
        latex=variant.shown.latex,
        builtin=variant.reference if variant.reference in BUILT_IN else None,
        citation=vars(variant.kind).get("citation", ""),  # A subclass does not inherit its parent's paper.
        is_published=method.is_published or bool(variant.shown.cite),
        cite=variant.shown.cite,
        supervised=any(uses_labels(tried) for tried in all_tried),
        codes_from_labels=any(uses_labels(tried) and tried.learns_codes for tried in all_tried),
        tuned_at_full_size=method.tunes_at_full_size,
        parameters={data.name: _parameters(variant.on(data.name)) for data in datasets},
    )


def _sweep_of(variant: Variant, bases: Sequence[Variant]) -> str:
    """Find the method behind an entry such as "PM2H swept", so that a caption can call it PM2H.

    `bases` are the entries that are neither a sweep nor an ablation. The method is the one of them which
    differs in the swept parameters alone. With no such entry, it is the method's usual name, if the entry's
    name begins with that name and the entry sets no other parameter.
    """
    if not variant.swept:
        return ""

    def other_parameters(entry: Variant) -> dict[str, object]:
        return {name: value for name, value in entry.given.items() if name not in variant.swept}

    for base in bases:
        if base.reference == variant.reference and other_parameters(base) == other_parameters(variant):
            return base.name
    title: str = variant.kind.title
    if variant.name.startswith(f"{title} ") and not other_parameters(variant):
        return title
    return ""


def _row_kind(variant: Variant) -> Literal["fitted", "external", "unhashed"]:
    if variant.is_unhashed:
        return "unhashed"
    return "external" if isinstance(variant.method, External) else "fitted"


def _parameters(variant: Variant) -> Parameters:
    return Parameters(
        values=anonymous(variant.method.model_dump(mode="json")),
        grid=anonymous(variant.grid_values),
        limits=variant.limits(),
        defaults=variant.defaults(),
    )
