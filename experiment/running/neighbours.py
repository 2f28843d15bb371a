"""The searches for nearest neighbours that many jobs need. They are done once, before the jobs."""

from collections.abc import Sequence
from dataclasses import dataclass

from hashbench.data.dataset import Dataset
from hashbench.experiment.running.jobs import Job


@dataclass(frozen=True)
class NeighbourSearch:
    """Fills the cache with the lists of one view, for this job and for all that are like it."""

    job: Job
    view: int
    threads: int = 1

    def fill_cache(self, dataset: Dataset) -> None:
        if dataset.words and self.view == dataset.words.view:
            return  # Each split has its own words, and so its own neighbours.
        if self.job.setting.spoiling.pair_noise and self.view == len(dataset.views) - 1:
            return  # The same holds where the rows of this view are exchanged.
        if self.job.neighbour_cache == "split":
            indexes = self.job.setting.trial(dataset, "split").indexes
        else:
            indexes = dataset.indexes
        indexes[self.view].deep_list(self.threads)


def neighbour_searches(jobs: Sequence[Job]) -> list[NeighbourSearch]:
    distinct = {}
    for job in jobs:
        if job.estimate.needs_neighbours and job.neighbour_cache != "none":
            split = job.setting if job.neighbour_cache == "split" else None
            distinct[job.data.identity, split, bool(job.setting.spoiling.pair_noise)] = job
    return [NeighbourSearch(job, view) for job in distinct.values() for view in range(len(job.data.features))]
