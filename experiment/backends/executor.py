"""One run, as a worker carries it out. Consecutive runs on one split share what they can."""

import gc
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from hashbench.core.errors import InputError
from hashbench.core.files import digest
from hashbench.data.dataset import Dataset
from hashbench.data.formats.sources import Source
from hashbench.data.loaders.loader import Loader
from hashbench.data.split import draw_split
from hashbench.evaluation import Bits
from hashbench.evaluation.score import Codes
from hashbench.experiment.planning.registry import method_named
from hashbench.experiment.protocol.external import CodeFile
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.protocol.tuning import Grid, cross_validate, folds, points, with_values
from hashbench.experiment.storage.provenance import environment
from hashbench.experiment.storage.records import Choice, Provenance, Result, Score
from hashbench.experiment.storage.store import Store
from hashbench.hashing import Method


@dataclass(frozen=True)
class Data:
    """How to load a data set, and what it was like when the runs were planned."""

    loader: Loader
    digest: str
    rows: int
    queries: int
    widths: tuple[int, ...]
    numbers: int
    """The four-byte numbers that its features take."""
    whole: bool
    """Whether every example has both views."""


@dataclass(frozen=True)
class Search:
    key: str
    grid: Grid
    bits: int
    rows: int
    folds: int
    database: str


@dataclass(frozen=True)
class Job:
    """All that another process needs to carry out one run."""

    key: str
    data: Data
    reference: str
    family: str
    parameters: dict[str, Any]
    search: Search | None
    file: Source | None
    bits: int
    pdr: float
    seed: int
    databases: Sequence[str]
    metrics: list[str]
    columns: int
    searches_neighbours: bool

    @property
    def group(self) -> tuple[Any, ...]:
        """Equal for runs that share work."""
        loader = self.data.loader
        return self.data.digest, loader.query_size, loader.scale, self.pdr, self.seed, self.family


@dataclass
class _Shared:
    group: tuple[Any, ...]
    trial: Trial
    folds: list[Trial] = field(default_factory=list)
    failed_searches: dict[str, Exception] = field(default_factory=dict)


class Executor:
    """Holds one data set and one split at a time."""

    def __init__(self) -> None:
        self._dataset: Dataset | None = None
        self._shared: _Shared | None = None

    def dataset(self, data: Data) -> Dataset:
        if self._dataset is None or self._dataset.digest != data.digest:
            self._dataset = self._shared = None
            gc.collect()
            self._dataset = data.loader.load()
        if self._dataset.digest != data.digest:
            raise InputError("the data changed after the runs were planned. Run the command again.")
        return self._dataset

    def run(self, job: Job, store: Store) -> Result:
        started, start = datetime.now(UTC), time.perf_counter()
        registered = method_named(job.reference)
        code = digest([registered.code, job.file.digest()]) if job.file else registered.code
        if not job.key.endswith(code[:12]):
            raise InputError("the code changed after the runs were planned. Run the command again.")
        method = registered.kind.model_validate(job.parameters)
        shared = self._split(job)
        trial, choice = shared.trial, None
        if job.search:
            choice = store.find(Choice, job.search.key) or _tune(method, job.search, shared, job.seed, store)
            method = with_values(method, choice.best)

        fit_start = time.perf_counter()
        unified: Codes | None
        if job.file:
            codes = CodeFile(job.file, trial.dataset, trial.split, job.bits)
            unified, objective = codes.unified() if "unified" in job.databases else None, []
            encode: Any = codes.encode
        else:
            hasher = trial.fit(method, job.bits, job.seed)
            unified, objective, encode = hasher.codes, hasher.objective, trial.encoder(hasher)
        fit_seconds = time.perf_counter() - fit_start
        results = trial.score(unified, encode, job.databases, job.metrics)
        return Result(
            key=job.key,
            method=registered.title,
            parameters=method.model_dump(mode="json"),
            bits=job.bits,
            pdr=job.pdr,
            seed=job.seed,
            scores=[
                Score(
                    database=database, query=query, metric=metric, value=value, chance=scores.chance[metric]
                )
                for (database, query), scores in results.items()
                for metric, value in scores.values.items()
            ],
            informative_bits=unified._informative() if isinstance(unified, Bits) else None,
            collapsed=any(scores.collapsed for scores in results.values()),
            unanswerable_queries=max(scores.unanswerable for scores in results.values()),
            objective=list(filter(math.isfinite, objective)),
            tuning=choice,
            provenance=Provenance(
                **environment(),
                data_digest=job.data.digest,
                code_digest=code,
                started=started.isoformat(timespec="seconds"),
                fit_seconds=round(fit_seconds, 3),
                total_seconds=round(time.perf_counter() - start, 3),
            ),
        )

    def _split(self, job: Job) -> _Shared:
        dataset, loader = self.dataset(job.data), job.data.loader
        if self._shared is None or self._shared.group != job.group:
            split = draw_split(dataset, loader.query_size, job.seed, job.pdr)
            self._shared = _Shared(job.group, Trial(dataset, split, loader.scale))
            gc.collect(1 if len(dataset) < 10_000 else 2)
        return self._shared


def _tune(method: Method, search: Search, shared: _Shared, seed: int, store: Store) -> Choice:
    if search.key in shared.failed_searches:
        raise shared.failed_searches[search.key]
    start, whole = time.perf_counter(), shared.trial
    shared.folds = shared.folds or [
        Trial(whole.dataset, split, whole.scale, reveal=False)
        for split in folds(whole.split, search.rows, search.folds, seed)
    ]
    try:
        scores = cross_validate(
            method, search.grid, shared.folds, len(whole.split.train), search.bits, search.database, seed
        )
    except Exception as error:
        shared.failed_searches[search.key] = error
        raise
    seconds = round(time.perf_counter() - start, 3)
    choice = Choice(
        key=search.key, bits=search.bits, tried=points(search.grid), scores=scores, seconds=seconds
    )
    store.save(choice)
    return choice
