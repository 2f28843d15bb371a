"""What a worker is told about one run."""

from dataclasses import dataclass
from typing import Any

from hashbench.data.formats.sources import Source
from hashbench.data.loaders.loader import Loader
from hashbench.experiment.protocol.cells import Cell
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.protocol.tuning import Search
from hashbench.experiment.storage.plans import DataSummary


@dataclass(frozen=True)
class Data:
    """How to load a data set, and what it was like when the runs were planned."""

    loader: Loader
    summary: DataSummary


@dataclass(frozen=True)
class Job:
    """All that another process needs to make one fit and score it."""

    key: str
    data: Data
    setting: Setting
    reference: str
    """What finds the method again."""
    code: str
    """The digest of the method's code, which the worker must find too."""
    family: str
    parameters: dict[str, Any]
    """As the config gives them."""
    search: Search | None
    after_tuning: dict[str, Any]
    """Parameters that replace what tuning chose."""
    file: Source | None
    """Of external codes."""
    bits: int
    cells: list[Cell]
    metrics: list[str]
    curves: list[str]
    timing: bool
    scoring_code: str
    keep: list[str]
    threads: int
    columns: int
    uses_neighbour_lists: bool

    @property
    def group(self) -> tuple[Any, ...]:
        """Equal for runs that share work."""
        return self.data.summary.digest, self.setting, self.family

    @property
    def measures(self) -> list[str]:
        return [*self.metrics, *self.curves]

    @property
    def train_rows(self) -> int:
        return self.setting.train or self.data.summary.trainable
