"""`hashbench run`: what it prints around the work, and its exit status."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from hashbench.cli.output import note, show_report, show_status
from hashbench.cli.progress import progress
from hashbench.core.errors import StorageError
from hashbench.experiment.backends import slurm as cluster
from hashbench.experiment.backends.local import preparation, run_here
from hashbench.experiment.backends.resources import default_workers, memory_need
from hashbench.experiment.backends.schedule import duration
from hashbench.experiment.backends.shards import is_last_shard, runs_of_shard
from hashbench.experiment.backends.workers import terminable
from hashbench.experiment.config.reading import locate
from hashbench.experiment.config.schema import load_config
from hashbench.experiment.planning.planner import Experiment, origin_of, plan_experiment
from hashbench.experiment.planning.work import Work, remaining
from hashbench.experiment.storage.shelf import adopt, forget_progress
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import survey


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
    store = Store((out or Path("results", name)).absolute())
    if slurm and not dry_run:
        cluster.require_slurm()
    earlier = store.stored_plan()
    path = locate(config)
    experiment = plan_experiment(
        name, loaded, origin_of(path, overrides, store.folder), earlier, [path.parent]
    )
    runs = runs_of_shard(experiment, *shard) if shard else experiment.plan.runs
    work = remaining(experiment, store, runs, earlier)
    experiment.check_splits(work.recipes)
    if slurm:
        cluster.check_gpus(work.recipes, loaded.slurm)
    else:
        experiment.check_machine(work.recipes)
    need = memory_need(work.recipes or experiment.recipes.values())
    workers = jobs or default_workers(need, work.recipes)

    say = click.echo if dry_run else note
    total = len({run.key for run in work.runs})
    part = f", shard {shard[0]}/{shard[1]}" if shard else ""
    say(
        f"{name}{part}: {total} runs, {total - len(work.recipes)} stored, {len(work.recipes)} to do, "
        f"in {store.folder}"
    )
    if skipped := experiment.plan.without_pairs:
        say(f"Left out, since their methods need examples with every view: {len(skipped)}.")
    for line in work.notes:
        say(line)
    if dry_run:
        _describe(experiment, work, need, workers)
        return 0

    if moved_to := adopt(store, experiment.plan):
        note(
            f"The folder showed another config, or other settings. Its plan and tables are now in {moved_to}"
        )
    for record in work.outdated:
        store.retire(record)
        forget_progress(store)
    if slurm and work.recipes:
        _on_cluster(experiment, work, store, wait)
        if not wait:
            return 0
    elif work.recipes:
        if prepare := preparation(work.recipes):
            note("Finding nearest neighbours first, unless they are cached.")
        try:
            with progress(len(work.recipes)) as bar:
                run_here(prepare, work.recipes, store, workers, bar.advance, bar.inform)
        except StorageError as error:
            note(f"Error: {error}")
            return 1
    return _conclude(experiment, work, store, shard)


def _on_cluster(experiment: Experiment, work: Work, store: Store, wait: bool) -> None:
    plan = experiment.plan
    submission = cluster.Submission(
        work.recipes, store, experiment.config.slurm, partial(show_report, store, plan)
    )
    ids = cluster.submit(submission)
    click.echo("Submitted jobs: " + ", ".join(f"{number} ({stage})" for stage, number in ids.items()))
    if not wait:
        note(f"Follow them with: hashbench status {store.folder}")
        return
    keys = {recipe.key for recipe in work.recipes}
    submitted = list({run.key: run for run in work.runs if run.key in keys}.values())
    with progress(len(submitted)) as bar:
        cluster.wait(submission, lambda: bar.reach(len(survey(store, plan, submitted).done)))


def _describe(experiment: Experiment, work: Work, need: float, workers: int) -> None:
    for data in experiment.plan.datasets:
        summary, facts = data.summary, data.summary.facts
        sizes = [f"{' or '.join(f'{size:,}' for size in data.axes['train'])} training examples"]
        if data.axes["train"] != [summary.database] or summary.separate_train:
            sizes.append(f"a database of {summary.database:,}")
        widths = " and ".join(f"{width:,}" for width in summary.features)
        sizes += [f"{summary.queries:,} queries", f"{widths} features"]
        notes = [*summary.copies_sentences(), *facts.notes]
        click.echo(" ".join([f"{data.name}: {', '.join([*sizes, *facts.caveats])}.", *notes]))
        for warning in facts.warnings:
            note(f"Warning: {data.name}: {warning}")
    for warning in (text for row in experiment.plan.rows for text in row.warnings):
        note(f"Warning: {warning}")
    if searches := {recipe.search.key for recipe in work.recipes if recipe.search}:
        click.echo(f"Tuning: {len(searches)} searches of {experiment.config.tuning.folds} folds.")
    click.echo(f"Memory: roughly {need / 1e9:.1f} GB for each of {workers} workers.")
    if work.recipes:
        click.echo(f"Time: very roughly {duration(work.recipes, workers)}, if no neighbours are cached.")


def _conclude(experiment: Experiment, work: Work, store: Store, shard: tuple[int, int] | None) -> int:
    plan = experiment.plan
    if shard and not is_last_shard(store, plan, *shard):
        note(f"The shard that ends last writes the report; so does: hashbench report {store.folder}")
    else:
        show_report(store, plan)
    own = survey(store, plan, work.runs)
    if not own.complete:
        show_status(store, plan, own, note)
    return 0 if own.complete else 1
