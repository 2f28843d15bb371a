"""`hashbench run`: what it prints around the work, and its exit status."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from hashbench.cli.output import note, show_report, show_status
from hashbench.cli.progress import progress
from hashbench.core.errors import StorageError
from hashbench.experiment.backends import slurm as cluster
from hashbench.experiment.backends.local import Work, preparation, remaining, run_here
from hashbench.experiment.backends.resources import default_workers, memory_need
from hashbench.experiment.backends.workers import terminable
from hashbench.experiment.config.schema import load_config
from hashbench.experiment.planning.plan import Experiment, plan_experiment
from hashbench.experiment.storage.records import Result
from hashbench.experiment.storage.store import Store


@terminable()
def run_experiment(
    config: str,
    overrides: Sequence[str],
    out: Path | None,
    jobs: int | None,
    dry_run: bool,
    shard: tuple[int, int] | None,
    slurm: bool,
    wait: bool,
) -> int:
    name, loaded = load_config(config, overrides)
    if slurm and not dry_run:
        cluster.require_slurm()
    experiment = plan_experiment(name, loaded)
    store = Store((out or Path("results", name)).absolute())
    work = remaining(experiment, store, shard)
    need = memory_need(work.jobs or experiment.jobs.values())
    workers = jobs or default_workers(need)

    say = click.echo if dry_run else note
    total = len({run.key for run in work.runs})
    part = f", shard {shard[0]}/{shard[1]}" if shard else ""
    say(
        f"{name}{part}: {total} runs, {total - len(work.jobs)} stored, {len(work.jobs)} to do, in "
        f"{store.folder}"
    )
    for line in work.notes:
        say(line)
    if dry_run:
        _describe(experiment, work, need, workers)
        return 0

    store.save_plan(experiment.plan)
    if slurm and work.jobs:
        ids = cluster.submit(work.jobs, store, loaded.slurm, partial(show_report, store.folder))
        click.echo("Submitted jobs: " + ", ".join(f"{number} ({stage})" for stage, number in ids.items()))
        if not wait:
            note(f"Follow them with: hashbench status {store.folder}")
            return 0
        with progress(len(work.jobs)) as bar:
            paths = [store.path(Result, job.key) for job in work.jobs]
            cluster.wait(list(ids.values()), lambda: bar.reach(sum(path.exists() for path in paths)))
    elif work.jobs:
        if prepare := preparation(work.jobs):
            note("Finding nearest neighbours first, unless they are cached.")
        try:
            with progress(len(work.jobs)) as bar:
                run_here(prepare, work.jobs, store, workers, bar.advance)
        except StorageError as error:
            note(f"Error: {error}")
            return 1
    return _conclude(experiment, work, store, bool(shard))


def _describe(experiment: Experiment, work: Work, need: float, workers: int) -> None:
    for data in experiment.plan.datasets:
        sizes = f"{data.train:,} training examples, {data.queries:,} queries"
        click.echo(
            " ".join(
                [
                    f"{data.name}: {sizes}, {data.features[0]:,} and {data.features[1]:,} features.",
                    *data.notes,
                ]
            )
        )
    if searches := {job.search.key for job in work.jobs if job.search}:
        click.echo(f"Tuning: {len(searches)} searches of {experiment.config.tuning.folds} folds.")
    click.echo(f"Memory: roughly {need / 1e9:.1f} GB for each of {workers} workers.")


def _conclude(experiment: Experiment, work: Work, store: Store, sharded: bool) -> int:
    own = store.survey(work.runs)
    if sharded and not store.survey(experiment.plan.runs).complete:
        note(f"The shard that ends last writes the report; so does: hashbench report {store.folder}")
    else:
        show_report(store.folder)
    if not own.complete:
        show_status(store, own, note)
    return 0 if own.complete else 1
