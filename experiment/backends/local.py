"""Running on this machine's worker processes."""

from collections.abc import Callable, Sequence

from hashbench.experiment.backends.schedule import bundles
from hashbench.experiment.backends.steps import FindNeighbours, Run
from hashbench.experiment.backends.workers import Step, run_phases
from hashbench.experiment.planning.jobs import Job
from hashbench.experiment.storage.store import Store


def preparation(jobs: Sequence[Job]) -> list[FindNeighbours]:
    """The work that many runs need, and that is done once before them."""
    needed = {job.data.summary.digest: job.data for job in jobs if job.uses_neighbour_lists}
    return [
        FindNeighbours(data, view) for data in needed.values() for view in range(len(data.summary.features))
    ]


def run_here(
    prepare: Sequence[FindNeighbours],
    jobs: Sequence[Job],
    store: Store,
    workers: int,
    advance: Callable[[], None] = lambda: None,
    inform: Callable[[str], None] = lambda news: None,
) -> None:
    """`advance` is called after each run, and `inform` with the progress of a long step."""

    def heard(event: Step | str) -> None:
        if isinstance(event, str):
            inform(event)
        elif isinstance(event, Run):
            advance()

    batches = [[Run(job, store) for job in bundle] for bundle in bundles(jobs)]
    threads = max((job.threads for job in jobs), default=1)
    run_phases([[[step] for step in prepare], batches], workers, heard, threads)
