"""`hashbench run`, from the config to the report. docs/architecture.md walks through its steps."""

import traceback
from bdb import BdbQuit
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from hashbench.cli import work
from hashbench.cli.messages import say, short_path, tell
from hashbench.cli.output import show_report, show_status
from hashbench.cli.progress import progress
from hashbench.core import presence
from hashbench.core.errors import InputError, StorageError
from hashbench.experiment.config.portable import portable_text
from hashbench.experiment.config.reading import locate
from hashbench.experiment.config.schema import Slurm, load_config
from hashbench.experiment.planning.checks import check_machine
from hashbench.experiment.planning.entries import data_entries, method_entries
from hashbench.experiment.planning.planner import make_plan, origin_of
from hashbench.experiment.planning.split_checks import check_splits
from hashbench.experiment.running import slurm as cluster
from hashbench.experiment.running.debugging import behave_as_a_worker, run_in_this_process
from hashbench.experiment.running.jobs import Job, make_jobs, outdated_records
from hashbench.experiment.running.local import run_here
from hashbench.experiment.running.measured import measured_runs
from hashbench.experiment.running.neighbours import neighbour_searches
from hashbench.experiment.running.resources import default_workers
from hashbench.experiment.running.shards import is_last_shard, keys_of_shard
from hashbench.experiment.running.workers import terminable
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.records import Choice, Fit
from hashbench.experiment.storage.report_folder import forget_progress, put_config, switch_plan
from hashbench.experiment.storage.status import Statuses, are_all_well, damaged_records, run_statuses
from hashbench.experiment.storage.store import Store
from hashbench.report.rows import with_report_rows


@terminable()
def run_experiment(
    config_name: str,
    overrides: Sequence[str],
    out: Path | None,
    workers: int | None,
    dry_run: bool,
    shard: tuple[int, int] | None,
    slurm: bool,
    wait: bool,
    debug: bool,
    cleanup: ExitStack,
) -> int:
    """Run what is missing, write the report, and return the command's exit status.

    `cleanup` is closed when the command ends.
    """
    # 1. Read the config.
    name, config = load_config(config_name, overrides)
    config_path = locate(config_name)
    store = Store((out or Path("results", name)).absolute())
    if not dry_run:
        _show_presence(store, cleanup)
    if debug:
        behave_as_a_worker(config.threads)
    if slurm and not dry_run:
        cluster.require_slurm()
    loaders = data_entries(config)
    variants = method_entries(config)

    # 2. Plan the runs.
    earlier = store.stored_plan()
    origin = origin_of(config_path, overrides, store.folder)
    plan = make_plan(config_path, config, loaders, variants, origin, earlier)
    plan = with_report_rows(plan, config)

    # 3. Find what each run still needs.
    jobs = make_jobs(plan, loaders, variants)
    outdated = outdated_records(jobs.values(), store)
    outdated_keys = {record.key for record in outdated}
    own_keys = keys_of_shard(jobs.values(), *shard) if shard else list(jobs)
    statuses = run_statuses(store, plan, own_keys, outdated_keys)
    training = [jobs[key] for key in own_keys if statuses[key].need == "training"]
    to_do = training + [
        jobs[key].without_training() for key in own_keys if statuses[key].need in ("hashing", "scoring")
    ]

    # 4. Refuse what cannot work, and say what will be done.
    used_data = {job.data.digest for job in to_do}
    for data in plan.datasets:
        if data.digest in used_data:
            check_splits(plan, data, loaders[data.name], variants)
    if slurm:
        cluster.check_gpus(training, config.slurm)
    else:
        check_machine({id(job.variant): job.variant for job in training}.values())
    workers = 1 if debug else workers or default_workers(plan, to_do)
    lines = [_headline(plan, store, shard, len(own_keys), len(to_do))]
    lines += work.work_lines(plan, statuses, outdated_keys, earlier)
    if dry_run:
        lines += [work.data_line(data) for data in plan.datasets]
        lines += work.tuning_lines(plan, store, training, outdated_keys)
        lines += work.estimate_lines(
            to_do, jobs.values(), workers, measured_runs(store, [plan, earlier or plan])
        )
        say("\n".join(lines))
        _show_warnings(plan)
        return 0
    tell("\n".join(lines))

    # 5. Do the jobs.
    _take_folder(plan, store, statuses, outdated)
    _show_presence(store, cleanup)  # A new folder did not exist before.
    if not put_config(store, portable_text(config_path, overrides, store.folder)):
        _warn_about_config(store, config_path)
    if to_do and slurm:
        _run_on_cluster(plan, store, to_do, config.slurm, wait)
        if not wait:
            return 0
    elif to_do:
        try:
            if debug:
                run_in_this_process(plan, store, to_do, tell)
            else:
                _run_here(plan, store, to_do, workers)
        except StorageError as error:
            tell(f"Error: {error}")
            return 1
        except (Exception, SystemExit) as error:
            if not debug:
                raise
            if not isinstance(error, BdbQuit):
                traceback.print_exc()
            tell("Stopped. Finished runs are stored, and the same command goes on from there.")
            return 1

    # 6. Write the report.
    writes_report = not shard or is_last_shard(store, plan, *shard)
    if to_do or shard:
        statuses = run_statuses(store, plan)
    if writes_report:
        show_report(store, plan, statuses)
    else:
        tell(
            "The shard that ends last will write the report. To see the scores so far, "
            f"run: hashbench report {short_path(store.folder)}"
        )
    own_statuses = {key: statuses[key] for key in own_keys}
    if are_all_well(own_statuses):
        return 0
    show_status(store, plan, own_statuses, tell)
    return 1


def _show_presence(store: Store, cleanup: ExitStack) -> None:
    """Keep `hashbench clean` away from the folder until the command ends."""
    cleanup.enter_context(presence.using(store.folder))
    if presence.is_in_use(store.folder, "clean"):
        raise InputError(f"`hashbench clean` is working on {store.folder}. Run this again when it has ended.")


def _warn_about_config(store: Store, config_path: Path) -> None:
    path = store.folder / "config.yaml"
    if path.resolve() != config_path.resolve():
        tell(f"Warning: {path} is a file of your own, so this experiment's config was not written there.")


def _headline(plan: Plan, store: Store, shard: tuple[int, int] | None, total: int, to_do: int) -> str:
    name = f"{plan.name}, shard {shard[0]}/{shard[1]}" if shard else plan.name
    runs = "1 run" if total == 1 else f"{total} runs"
    return f"{name}: {runs}, {total - to_do} stored, {to_do} to do, in {short_path(store.folder)}"


def _show_warnings(plan: Plan) -> None:
    for data in plan.datasets:
        for warning in data.facts.warnings:
            tell(f"Warning: {data.name}: {warning}")
    for row in plan.rows:
        for warning in row.warnings:
            tell(f"Warning: {warning}")


def _take_folder(plan: Plan, store: Store, statuses: Statuses, outdated: Sequence[Fit | Choice]) -> None:
    """Save the plan, and move aside what can no longer be used."""
    moved_to = switch_plan(store, plan)
    if moved_to:
        tell(
            "The folder held the report of another config, of other --set options or of an earlier release. "
            f"That report is now in {short_path(moved_to)}"
        )
    for record in outdated:
        store.move_to_outdated(record)
        forget_progress(store)
    for path in damaged_records(statuses):
        store.move_damaged(path)


def _run_here(plan: Plan, store: Store, jobs: Sequence[Job], workers: int) -> None:
    searches = neighbour_searches(jobs)
    if searches:
        tell("First finding the training examples' nearest neighbours, which methods need.")
    with progress(len(jobs)) as bar:
        run_here(plan, store, searches, jobs, workers, bar.advance, bar.show_step)
    logs = store.logs().keys() & {job.key for job in jobs}
    if logs:
        folder = short_path(store.folder / "logs")
        tell(f"What {len(logs):,} of the runs printed is in {folder}")


def _run_on_cluster(plan: Plan, store: Store, jobs: Sequence[Job], settings: Slurm, wait: bool) -> None:
    submission = cluster.Submission(plan, store, jobs, settings, report=partial(show_report, store, plan))
    ids = cluster.submit(submission)
    say("Submitted jobs: " + ", ".join(f"{number} ({stage})" for stage, number in ids.items()))
    if not wait:
        tell(f"Follow them with: hashbench status {short_path(store.folder)}")
        return

    def count_done() -> int:
        statuses = run_statuses(store, plan, [job.key for job in jobs])
        return sum(status.state == "done" for status in statuses.values())

    with progress(len(jobs)) as bar:
        cluster.wait(submission, lambda: bar.reach(count_done()))
