"""From a config to the runs that it asks for, each with a key that covers all that can change its codes."""

import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from hashbench.core.anonymous import anonymous
from hashbench.core.digests import digest
from hashbench.core.files import slug
from hashbench.core.options import explaining
from hashbench.core.sourcecode import own_code
from hashbench.data.dataset import Dataset
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning import checks
from hashbench.experiment.planning.datasets import database_named, plan_data, setting_of, summarise
from hashbench.experiment.planning.entries import DataEntry, Variant, data_entries, method_entries
from hashbench.experiment.planning.jobs import Data, Job
from hashbench.experiment.planning.layouts import check_layouts
from hashbench.experiment.planning.quoted import quoted_rows
from hashbench.experiment.planning.registry import METHODS
from hashbench.experiment.protocol import scoring, tuning
from hashbench.experiment.protocol.external import External
from hashbench.experiment.storage.plans import (
    Origin,
    Plan,
    PlannedData,
    PlannedMethod,
    PlannedRun,
    PlannedTuning,
)
from hashbench.hashing.method import uses_labels


@dataclass(frozen=True)
class Experiment:
    config: Config
    plan: Plan
    jobs: dict[str, Job]
    """By key. Entries that differ in name alone share one."""
    entries: list[DataEntry]
    variants: list[Variant]
    outlines: dict[str, checks.Outline]
    """The data sets that planning had to load, without their features."""

    def check_sizes(self, jobs: Iterable[Job]) -> None:
        """Refuse what cannot work on the data sets that these jobs use. The others are not loaded."""
        used = {job.data.summary.digest for job in jobs}
        for entry, data in zip(self.entries, self.plan.datasets, strict=True):
            if data.summary.digest in used:
                outline = self.outlines.get(entry.name) or checks.Outline.of(_load(entry))
                checks.check_sizes(self.config, entry.loader, data, outline, self.variants)


def check_machine(experiment: Experiment, jobs: Iterable[Job]) -> None:
    """Refuse the methods among these jobs that this machine cannot run."""
    keys = {job.key for job in jobs}
    names = {(run.method, run.params) for run in experiment.plan.runs if run.key in keys}
    checks.check_machine(
        [variant for variant in experiment.variants if (variant.name, variant.params) in names]
    )


def origin_of(config: Path, overrides: Sequence[str], folder: Path) -> Origin:
    path = config.resolve()
    same_drive = path.anchor == folder.resolve().anchor
    relative = os.path.relpath(path, folder.resolve()) if same_drive else str(path)
    changes = [text for text in overrides if not text.strip().lower().startswith("slurm")]
    return Origin.of(str(path), relative, changes)


def plan_experiment(
    name: str,
    config: Config,
    origin: Origin | None = None,
    earlier: Plan | None = None,
    folders: Sequence[Path] = (),
) -> Experiment:
    """A data set is not loaded if the `earlier` plan describes it, and its files are unchanged.

    The plan shows the config's paths relative to the `folders`.
    """
    entries, variants = data_entries(config), method_entries(config)
    checks.check_lengths(config, variants)
    fingerprints = []
    for entry in entries:
        with explaining(f"datasets.{entry.name}"):
            fingerprints.append(entry.loader.fingerprint())
        checks.check_modalities(entry, variants)

    known = {data.summary.fingerprint: data.summary for data in (earlier.datasets if earlier else [])}
    datasets, outlines = [], {}
    for entry, fingerprint in zip(entries, fingerprints, strict=True):
        if fingerprint not in known:
            dataset = _load(entry)
            with explaining(f"datasets.{entry.name}"):
                known[fingerprint] = summarise(entry.loader, dataset, fingerprint)
            outlines[entry.name] = checks.Outline.of(dataset)
            del dataset  # The next one may be as large.
        datasets.append(plan_data(config, entry, known[fingerprint]))
        checks.check_metrics(config, datasets[-1])
    checks.check_cells(datasets, variants)
    quoted = quoted_rows(config, datasets, [variant.name for variant in variants])
    check_layouts(config, datasets, variants, [row.name for row in quoted])

    runs, jobs = _runs(config, entries, datasets, variants)
    plan = Plan(
        name=name,
        origin=origin,
        config=anonymous(config.model_dump(mode="json", exclude_unset=True, exclude={"slurm"}), folders),
        datasets=datasets,
        methods=list(map(_describe_method, variants)),
        bits=config.bits,
        pdr=config.pdr,
        seeds=config.seeds,
        metrics=config.metrics,
        curves=config.all_curves,
        quoted=quoted,
        timing=config.is_timed,
        threads=config.threads,
        section=config.section,
        keep=config.keep,
        tune=config.tune,
        tuning=PlannedTuning(**config.tuning.model_dump()),
        published=config.published,
        tables=config.tables,
        figures=config.figures,
        scoring_code=own_code(scoring.__name__),
        runs=runs,
    )
    return Experiment(config, plan, jobs, entries, variants, outlines)


def _load(entry: DataEntry) -> Dataset:
    with explaining(f"datasets.{entry.name}"):
        return entry.loader.load()


def _runs(
    config: Config, entries: list[DataEntry], datasets: list[PlannedData], variants: list[Variant]
) -> tuple[list[PlannedRun], dict[str, Job]]:
    runs: list[PlannedRun] = []
    jobs: dict[str, Job] = {}
    for entry, data in zip(entries, datasets, strict=True):
        axes = variants, config.bits, config.pdr, data.missing, data.train, config.seeds
        for variant, bits, pdr, missing, train, seed in itertools.product(*axes):
            names = {"dataset": data.name, "method": variant.name, "params": variant.params}
            run = PlannedRun(key="0", bits=bits, pdr=pdr, seed=seed, missing=missing, train=train, **names)
            with explaining(f"methods.{variant.name}"):
                job = _job(config, entry, data, variant, run)
            if twin := jobs.get(job.key):
                job = replace(job, cells=sorted({*job.cells, *twin.cells}))
            jobs[job.key] = job
            runs.append(run.model_copy(update={"key": job.key}))
    return runs, jobs


def _job(config: Config, entry: DataEntry, data: PlannedData, variant: Variant, run: PlannedRun) -> Job:
    registered, method, summary = variant.registered, variant.method, data.summary
    setting = setting_of(entry.loader, data, run.train, run.pdr, run.missing, run.seed)
    code, identity, file = registered.code, variant.identity, None
    if isinstance(method, External):
        values = {key: str(value) for key, value in run} | {
            "dataset": slug(data.name),
            "pdr": f"{run.pdr:.9g}",
        }
        file = method.source(values)
        identity = file.content_digest()
    if variant.grid:
        code = digest([code, own_code(tuning.__name__)])

    def key(*rest: object) -> str:
        settings = digest([identity, asdict(setting), config.threads, config.is_timed, rest])
        return f"{settings[:20]}-{summary.digest[:12]}-{code[:12]}"

    search, how = None, None
    if variant.grid:
        judged_on = database_named(config.database[0], summary.modalities)
        full_size = config.tuning.full_size and method.tunes_at_full_size and run.train > config.tuning.rows
        how = config.tuning.bits or run.bits, config.tuning.rows, config.tuning.folds, judged_on, full_size
        search = tuning.Search(key("search", variant.grid_identity, how), variant.grid, *how)
    searches = any(tried.neighbours_needed(run.pdr > 0 or not summary.whole) for tried in variant.tried)
    return Job(
        key=key(variant.grid_identity, how, run.bits, variant.swept if variant.after_tuning else {}),
        data=Data(entry.loader, summary),
        setting=setting,
        reference=registered.reference,
        code=registered.code,
        family=registered.family,
        parameters=variant.given,
        search=search,
        after_tuning=variant.after_tuning,
        file=file,
        bits=run.bits,
        cells=sorted(data.cells),
        metrics=sorted(config.metrics),
        curves=config.all_curves,
        timing=config.is_timed,
        scoring_code=own_code(scoring.__name__),
        keep=[] if file else list(config.keep),
        threads=config.threads,
        columns=method.working_columns(run.bits),
        uses_neighbour_lists=searches
        and not config.is_timed
        and setting.shares_neighbours(summary.separate_train),
    )


def _describe_method(variant: Variant) -> PlannedMethod:
    reference = variant.registered.reference
    return PlannedMethod(
        name=variant.name,
        params=variant.params,
        swept=anonymous(variant.swept),
        builtin=reference if reference in METHODS else None,
        parameters=anonymous(variant.method.model_dump(mode="json")),
        grid=anonymous(variant.grid_identity),
        latex=variant.latex,
        codes_from_labels=any(uses_labels(method) and method.learns_codes for method in variant.tried),
        limits=variant.limits(),
        defaults=variant.defaults(),
        tuned_at_full_size=variant.method.tunes_at_full_size,
        supervised=any(map(uses_labels, variant.tried)),
    )
