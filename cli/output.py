"""What the commands print about a report, a folder's runs, and a set of scores."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from hashbench.cli import messages
from hashbench.cli.messages import short_path, tell
from hashbench.core.files import cache_folder
from hashbench.evaluation.metrics import MEDIAN_RANK
from hashbench.evaluation.score import Scores
from hashbench.experiment.running.slurm import slurm_folder
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.status import (
    Statuses,
    are_all_well,
    damaged_records,
    run_statuses,
    runs_that_are,
)
from hashbench.experiment.storage.store import Store
from hashbench.report.words import counted, joined

_MAX_LISTED = 10


def show_report(store: Store, plan: Plan, statuses: Statuses | None = None, in_full: bool = False) -> None:
    """Write the report. Then print its main table and its warnings, and say what to open.

    With `in_full`, every figure is drawn again, and every table is printed with its whole note.
    """
    if not os.access(Path.home(), os.W_OK):
        os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))
    # Only a report needs all that these modules import.
    from hashbench.report.render import terminal
    from hashbench.report.write import write_report

    document, folder, is_written = write_report(store, plan, statuses or run_statuses(store, plan), in_full)
    for table in document.tables if in_full else document.tables[:1]:
        click.echo(f"\n{terminal.render(table, is_brief=not in_full)}\n")
    for warning in document.warnings:
        tell(f"Warning: {warning}")
    if not is_written:
        tell(f"The report in {short_path(folder)} has more finished runs, and was left as it is.")
        return
    contents = [counted(len(document.tables), "table")]
    if document.pictures:
        contents.append(counted(len(document.pictures), "figure"))
    tell(
        f"Open {short_path(folder / 'report.html')} for the whole report, which has {joined(contents)}. "
        "The files for your paper, and the scores as CSV, are in the same folder."
    )


def show_status(
    store: Store, plan: Plan, statuses: Statuses, say: Callable[[str], None] = messages.say
) -> None:
    done = runs_that_are("done", plan, statuses)
    failed = runs_that_are("failed", plan, statuses)
    missing = runs_that_are("missing", plan, statuses)
    total = len(done) + len(failed) + len(missing)
    say(f"{counted(total, 'run')}: {len(done)} done, {len(failed)} failed, {len(missing)} missing")
    failures = {key: status for key, status in statuses.items() if status.has_failed}
    logs = store.logs() if failures else {}
    for key, status in failures.items():
        if status.failure:
            what = "failed to make a kept file" if status.state == "done" else "failed"
            say(f"{what}: {plan.describe(plan.runs_by_key[key][0])}")
            say(f"  cause: {status.failure.cause}")
            if key in logs:
                say(f"  log: {logs[key]}")
    _list_some(say, "damaged", damaged_records(statuses))
    _list_some(say, "missing", [plan.describe(run) for run in missing])
    if not are_all_well(statuses):
        if failures:
            say("To see a failed run's traceback at once, run the config with --debug.")
        say("Run the config again to do the runs that are not done.")
        if slurm_folder(store).is_dir():
            say(f"SLURM's logs are in {slurm_folder(store)}.")


def _list_some(say: Callable[[str], None], kind: str, items: Sequence[object]) -> None:
    for item in items[:_MAX_LISTED]:
        say(f"{kind}: {item}")
    if len(items) > _MAX_LISTED:
        say(f"{kind}: {len(items) - _MAX_LISTED} more")


def show_scores(scores: Scores, warnings: Sequence[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")
    click.echo("metric,value")
    for metric, value in scores.values.items():
        click.echo(f"{metric},{value:.10g}")
    for metric, best in scores.perfect.items():
        if round(best, 9) != 1:
            tell(f"The best possible {metric} on these labels is {best:.4g}.")
    if scores.unanswerable_queries:
        tell(
            f"Queries with no relevant item: {scores.unanswerable_queries}. "
            "They score 0 and stay in the mean."
        )
        if MEDIAN_RANK in scores.values:
            tell(f"For {MEDIAN_RANK}, their rank is the size of the database plus one.")
    for radius, share in scores.empty_balls.items():
        tell(f"Queries with no item within radius {radius}: {share:.1%}. They score 0 and stay in the mean.")
    if scores.collapsed:
        tell("Warning: the codes collapsed to one value, so they tell nothing about the items.")
    if any(metric.startswith("map@") for metric in scores.values):
        tell("map@K divides each query's sum of precisions by the number of relevant items in its top K.")
