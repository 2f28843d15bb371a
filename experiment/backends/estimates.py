"""A rough guess at an experiment's time, for `--dry-run`. Expect it to be within a factor of three."""

from collections.abc import Sequence

from hashbench.experiment.backends.local import preparation
from hashbench.experiment.backends.schedule import bundles
from hashbench.experiment.planning.jobs import Job
from hashbench.experiment.protocol.tuning import points

_FIT_SECONDS = {
    "cmfh": 3,
    "cvh": 3,
    "cmssh": 5,
    "cca-itq": 6,
    "scm": 6,
    "stmh": 10,
    "sm2h": 12,
    "pm2h": 15,
    "dlfh": 60,
    "kpm2h": 30,
    "batch": 35,
    "gsph": 70,
    "fsh": 50,
    "lssh": 60,
    "jimfh": 70,
    "amsh": 100,
    "djsrh": 10_000,
    "ucch": 20_000,
    "dcmh": 100_000,
    "external": 0,
}
"""For 100,000 rows of NUS-WIDE's shape at 64 bits, on one core. A user's own method counts as PM2H."""
_NUMBERS_A_ROW = 530
_PAIRS_A_SECOND = {"scoring": 8e8, "neighbours": 7e7}


def seconds_needed(jobs: Sequence[Job], workers: int) -> float:
    searches = [step.data.summary.rows**2 / _PAIRS_A_SECOND["neighbours"] for step in preparation(jobs)]
    runs = [sum(map(_run, bundle)) + _tuning(bundle) for bundle in bundles(jobs)]
    return 10 + sum(max(sum(phase) / workers, max(phase, default=0)) for phase in (searches, runs))


def _fit(job: Job, rows: int, bits: int) -> float:
    summary = job.data.summary
    width = 0.3 + 0.7 * summary.numbers / summary.rows / _NUMBERS_A_ROW
    return (
        _FIT_SECONDS.get(job.reference, _FIT_SECONDS["pm2h"])
        * (rows + 2000)
        / 1e5
        * width
        * (0.3 + 0.7 * bits / 64)
    )


def _run(job: Job) -> float:
    pairs = job.data.summary.queries * job.data.summary.database * len(job.cells)
    return _fit(job, job.train_rows, job.bits) + pairs / _PAIRS_A_SECOND["scoring"]


def _tuning(bundle: Sequence[Job]) -> float:
    """About half of a grid's work is shared between its points."""
    seconds = {}
    for job in bundle:
        if search := job.search:
            rows, fits = (
                (job.train_rows, 1) if search.full_size else (min(search.rows, job.train_rows), search.folds)
            )
            seconds[search.key] = fits * len(points(search.grid)) * _fit(job, rows, search.bits) / 2
    return sum(seconds.values())


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.0f} hours"
