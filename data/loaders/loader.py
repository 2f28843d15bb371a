"""What every data set's loader shares: the protocol's options, caching and row filters."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from hashbench.core.cache import cached
from hashbench.core.errors import InputError
from hashbench.core.options import Many, Options
from hashbench.data.dataset import Dataset, normalise_rows
from hashbench.data.formats.sources import Download, Source


class Last(Options):
    last: int = Field(ge=1)


class Loader(Options):
    """A data set's options. A subclass finds its files and parses them."""

    title: ClassVar[str]
    default_queries: ClassVar[float] = 0.2
    downloads: ClassVar[tuple[Download, ...]] = ()

    queries: float | Last | None = None
    scale: bool = True
    normalize: Annotated[Many[Literal["none", "l1", "l2", "sqrt"]], Field(max_length=2)] = Field(["none"])
    drop_unlabelled: bool = False

    @field_validator("queries", mode="before")
    @classmethod
    def _share_count_or_last(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return Last.model_validate(given)
        if given is None or isinstance(given, Last):
            return given
        if isinstance(given, int | float) and (0 < given < 1 or (given >= 1 and isinstance(given, int))):
            return given
        raise ValueError(f"{given!r} is not a share between 0 and 1, a whole count, or {{last: N}}.")

    @abstractmethod
    def sources(self) -> dict[str, Source]:
        """The files that `parse` reads."""

    @abstractmethod
    def parse(self, sources: dict[str, Source]) -> Dataset:
        """The data set as its files hold it."""

    @property
    def query_size(self) -> float:
        """The share or count of queries, where they are drawn at random."""
        return self.queries if isinstance(self.queries, int | float) else self.default_queries

    def load(self) -> Dataset:
        sources = self.sources()
        own = self.model_dump(mode="json", exclude=set(Loader.model_fields))
        identity = [type(self).__name__, own, [str(source) for source in sources.values()]]
        stamps = [source.stamp() for source in sources.values()]
        dataset = Dataset.unpack(cached("data", identity, lambda: self.parse(sources).pack(), stamps))
        dataset = self._filtered(self._with_queries(dataset))
        kinds = self.normalize[0], self.normalize[-1]
        facts = dict(dataset.facts)
        if self.drop_unlabelled or isinstance(self.queries, Last) or self.query_size != self.default_queries:
            facts.pop("paper", None)
        return replace(dataset, views=tuple(map(normalise_rows, dataset.views, kinds)), facts=facts)

    def _with_queries(self, dataset: Dataset) -> Dataset:
        if self.queries is None:
            return dataset
        last = self.queries.last if isinstance(self.queries, Last) else 0
        if last >= len(dataset):
            raise InputError(
                f"queries: the last {last:,} of {len(dataset):,} rows leave none to train on. Lower it."
            )
        return replace(dataset, fixed_queries=np.arange(len(dataset)) >= len(dataset) - last)

    def _filtered(self, dataset: Dataset) -> Dataset:
        views, unlabelled = dataset.observed.sum(axis=1), ~dataset.labels.any(axis=1)
        keep = np.ones(len(dataset), bool)
        for dropped, what in (
            (views == 0, "examples with neither view"),
            ((views == 1) & dataset.fixed_queries, "queries that lack a view"),
            (unlabelled & self.drop_unlabelled, "examples with no label"),
        ):
            if count := (dropped & keep).sum():
                dataset = dataset.noting(f"{count:,} {what} were dropped.")
            keep &= ~dropped
        if dataset.fixed_queries.any() and not (dataset.fixed_queries & keep).any():
            raise InputError("none of the fixed queries is usable. Set `queries` to a share, such as 0.2.")
        if count := ((views == 1) & keep).sum():
            dataset = dataset.noting(
                f"{count:,} examples really lack one view; the PDR applies to the others."
            )
        if count := (unlabelled & keep).sum():
            dataset = dataset.noting(
                f"{count:,} examples have no label; `drop_unlabelled: true` removes them."
            )
        return dataset if keep.all() else dataset.take(keep)
