"""From a config to the runs that it asks for, each with a key that covers all that can change its numbers."""

import itertools
from dataclasses import dataclass

from scipy.sparse import issparse

from hashbench.core.files import digest
from hashbench.core.options import explaining
from hashbench.data.dataset import Dataset
from hashbench.data.split import query_count
from hashbench.experiment.backends.executor import Data, Job, Search
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.checks import check_layouts, check_lengths, check_sizes
from hashbench.experiment.planning.entries import DataEntry, Variant, data_entries, method_entries
from hashbench.experiment.planning.registry import METHODS
from hashbench.experiment.protocol.external import External
from hashbench.experiment.storage.records import Plan, PlannedData, PlannedMethod, PlannedRun


@dataclass(frozen=True)
class Experiment:
    config: Config
    plan: Plan
    jobs: dict[str, Job]
    """By key. Entries that differ in name alone share one."""


def plan_experiment(name: str, config: Config) -> Experiment:
    entries, variants = data_entries(config), method_entries(config)
    check_lengths(config, variants)
    check_layouts(config, entries, variants)
    for entry in entries:
        with explaining(f"datasets.{entry.name}"):
            entry.loader.sources()

    datasets, runs, jobs = [], [], {}
    for entry in entries:
        with explaining(f"datasets.{entry.name}"):
            dataset = entry.loader.load()
        check_sizes(config, entry, dataset, variants)
        datasets.append(_describe_data(entry, dataset))
        stored = [2 * view.nnz if issparse(view) else view.size for view in dataset.views]
        shape = len(dataset), datasets[-1].queries, tuple(datasets[-1].features), sum(stored)
        data = Data(entry.loader, dataset.digest, *shape, bool(dataset.observed.all()))
        del dataset
        for variant, bits, pdr, seed in itertools.product(variants, config.bits, config.pdr, config.seeds):
            with explaining(f"methods.{variant.name}"):
                job = _job(config, entry, data, variant, bits, pdr, seed)
            jobs[job.key] = job
            names = {"dataset": entry.name, "method": variant.name, "params": variant.params}
            runs.append(PlannedRun(key=job.key, bits=bits, pdr=pdr, seed=seed, **names))
    plan = Plan(
        name=name,
        config=config.model_dump(mode="json", exclude={"tables", "figures"}),
        datasets=datasets,
        methods=list(map(_describe_method, variants)),
        tables=config.tables,
        figures=config.figures,
        runs=runs,
    )
    return Experiment(config, plan, jobs)


def _job(
    config: Config, entry: DataEntry, data: Data, variant: Variant, bits: int, pdr: float, seed: int
) -> Job:
    registered, method = variant.registered, variant.method
    parameters, code, file = method.model_dump(mode="json"), registered.code, None
    identity: object = {key: value for key, value in parameters.items() if key not in variant.grid}
    if isinstance(method, External):
        file = method.source(entry.name, pdr, seed, bits)
        identity, code = None, digest([code, file.digest()])
    setting = [
        registered.kind.__name__,
        identity,
        float(entry.loader.query_size),
        entry.loader.scale,
        pdr,
        seed,
    ]

    def key(*rest: object) -> str:
        return f"{digest([setting, rest])[:20]}-{data.digest[:12]}-{code[:12]}"

    search = None
    if variant.grid:
        how = config.tuning.bits or bits, config.tuning.rows, config.tuning.folds, config.database[0]
        search = Search(key(variant.grid, how), variant.grid, *how)
    databases, metrics = sorted(config.database), sorted(config.metrics)
    return Job(
        key=key(search and search.key.partition("-")[0], bits, databases, metrics),
        data=data,
        reference=registered.reference,
        family=registered.family,
        parameters=parameters,
        search=search,
        file=file,
        bits=bits,
        pdr=pdr,
        seed=seed,
        databases=databases,
        metrics=metrics,
        columns=method._columns(bits),
        searches_neighbours=method._neighbours_needed(pdr > 0 or not data.whole) > 0,
    )


def _describe_data(entry: DataEntry, dataset: Dataset) -> PlannedData:
    queries, synthetic = query_count(dataset, entry.loader.query_size), dataset.facts.get("synthetic", False)
    return PlannedData(
        name=entry.name,
        title=entry.title,
        digest=dataset.digest,
        train=len(dataset) - queries,
        queries=queries,
        fixed_split=bool(dataset.fixed_queries.any()),
        features=[view.shape[1] for view in dataset.views],
        scale=entry.loader.scale,
        notes=dataset.facts.get("notes", []),
        synthetic=synthetic,
        paper=None if synthetic else dataset.facts.get("paper"),
    )


def _describe_method(variant: Variant) -> PlannedMethod:
    reference = variant.registered.reference
    return PlannedMethod(
        name=variant.name,
        params=variant.params,
        swept=variant.swept,
        builtin=reference if reference in METHODS else None,
        parameters=variant.method.model_dump(mode="json"),
        grid=variant.grid,
        supervised=any(method.supervised for method in variant.tried),
    )
