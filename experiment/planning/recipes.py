"""What a worker is told about one run."""

from dataclasses import dataclass
from typing import Any

from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.loader import Loader
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.protocol.trial import Lists, Setting
from hashbench.experiment.protocol.tuning import Search
from hashbench.experiment.storage.plans import DataSummary
from hashbench.experiment.storage.records import Wanted
from hashbench.hashing.costs import Cost

NO_NAMES: dict[str, Any] = {"modalities": [], "headings": []}


@dataclass(frozen=True)
class Data:
    """How to load a data set, and what it was like when the runs were planned."""

    loader: Loader
    summary: DataSummary


@dataclass(frozen=True)
class Recipe:
    """All that another process needs to make one fit and score it."""

    key: str
    data: Data
    names: dict[str, Any]
    """The `modalities` and `headings` that its model is saved with. None, if two entries share the fit and
    disagree."""
    setting: Setting
    reference: str
    """What finds the method again."""
    code: str
    """The digest of the method's code, which the worker must find too."""
    family: str
    """Runs of one family on one split share work."""
    parameters: dict[str, Any]
    """As the config gives them."""
    search: Search | None
    after_tuning: dict[str, Any]
    """Parameters that replace what tuning chose."""
    file: Source | None
    """Of external codes."""
    bits: int
    tasks: list[Task]
    wanted: Wanted
    cost: Cost
    """Of the fit and its scoring."""
    search_seconds: float
    gpu: str
    neighbour_lists: Lists
    needs_neighbours: bool

    @property
    def group(self) -> tuple[Any, ...]:
        """Equal for runs that share work."""
        return self.data.summary.identity, self.setting, self.family

    @property
    def keep(self) -> list[str]:
        return [] if self.file else self.wanted.keep
