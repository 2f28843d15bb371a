"""One run, as a worker carries it out. It does the least that the stored files allow."""

import gc
import math
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_jsonable_python

from hashbench.core import compiled
from hashbench.core.anonymous import anonymous, anonymous_text
from hashbench.core.digests import array_digest
from hashbench.core.errors import Damaged, InputError
from hashbench.core.sourcecode import own_code
from hashbench.data.dataset import Dataset
from hashbench.evaluation.codes import Codes
from hashbench.experiment.planning.jobs import Data, Job
from hashbench.experiment.planning.registry import method_named
from hashbench.experiment.protocol import scoring
from hashbench.experiment.protocol.cells import Part
from hashbench.experiment.protocol.external import CodeFile
from hashbench.experiment.protocol.hasher import Hasher
from hashbench.experiment.protocol.loading import load
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.protocol.tuning import Search, cross_validate, folds, points
from hashbench.experiment.storage.codes import read_codes, write_codes
from hashbench.experiment.storage.provenance import environment
from hashbench.experiment.storage.records import CellScores, Choice, Fit, Provenance, Scores
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import holds, unkept

Encoded = dict[Part, Codes]


@dataclass
class _Shared:
    """What consecutive runs on one split have in common."""

    group: tuple[Any, ...]
    trial: Trial
    folds: dict[bool, list[Trial]] = field(default_factory=dict)
    """By whether they are of the full size."""
    failed_searches: dict[str, Exception] = field(default_factory=dict)


class Executor:
    """Holds one data set and one split at a time."""

    def __init__(self) -> None:
        self._dataset: Dataset | None = None
        self._shared: _Shared | None = None

    def dataset(self, data: Data) -> Dataset:
        if self._dataset is None or self._dataset.digest != data.summary.digest:
            self._dataset = self._shared = None
            gc.collect()
            self._dataset = data.loader.load()
        if self._dataset.digest != data.summary.digest:
            raise InputError("the data changed after the runs were planned. Run the command again.")
        return self._dataset

    def run(self, job: Job, store: Store) -> None:
        if (method_named(job.reference).code, own_code(scoring.__name__)) != (job.code, job.scoring_code):
            raise InputError("the code changed after the runs were planned. Run the command again.")
        shared = self._split(job)
        fit, codes, encode_seconds = (
            _external(job, shared.trial, store) if job.file else _own(job, shared, store)
        )

        start = _clock()
        results = scoring.score_cells(shared.trial, codes, fit.separate, job.cells, job.metrics, job.curves)
        scores = Scores(
            key=job.key,
            outcome=fit.outcome,
            code=job.scoring_code,
            cells=job.cells,
            measures=job.measures,
            results=[CellScores(cell=cell, **to_jsonable_python(scores)) for cell, scores in results.items()],
            encode_seconds=encode_seconds,
            score_seconds=_since(start),
        )
        store.save(scores)

    def _split(self, job: Job) -> _Shared:
        dataset = self.dataset(job.data)
        if self._shared is None or self._shared.group != job.group or job.timing:
            self._shared = _Shared(job.group, job.setting.trial(dataset, alone=job.timing))
            gc.collect(1 if len(dataset) < 10_000 else 2)
        return self._shared


def _own(job: Job, shared: _Shared, store: Store) -> tuple[Fit, Encoded, float]:
    """The fit, its codes and the time that hashing took: from stored codes, a stored model or training."""
    trial, modalities = shared.trial, len(job.data.summary.features)
    codes_path, model_path = store.kept_path("codes", job.key), store.kept_path("models", job.key)
    fit, hasher = store.find(Fit, job.key), None
    stored, seconds = read_codes(codes_path, fit.outcome) if fit else ({}, 0.0)
    if fit:
        enough = stored.keys() >= set(scoring.needed_parts(job.cells, modalities, fit.separate))
        if enough and not unkept(store, job.keep, fit):
            return fit, stored, seconds
        hasher = _stored_model(store, fit)
    trained = hasher is None
    if fit is None or hasher is None:
        fit, hasher = _train(job, shared, store)

    # Parts that an earlier config needed are made again too, so that one file serves both.
    start = _clock()
    parts = {*stored, *scoring.needed_parts(job.cells, modalities, fit.separate)}
    codes = {part: trial.codes(hasher, part) for part in sorted(parts)}
    seconds = _since(start)
    if "codes" in job.keep:
        write_codes(codes_path, fit.outcome, codes, seconds, trial.split.masks(len(trial.dataset)))
    if trained:
        if "models" in job.keep and not fit.unsaveable:
            if _stored_model(store, fit) is None:
                model_path.unlink(missing_ok=True)  # A damaged one would be taken for a user's file.
            hasher.save(model_path)
        store.save(fit)
    return fit, codes, seconds


def _stored_model(store: Store, fit: Fit) -> Hasher | None:
    path = store.kept_path("models", fit.key)
    try:
        return load(path) if holds(path, fit) else None
    except Damaged:
        return None


def _train(job: Job, shared: _Shared, store: Store) -> tuple[Fit, Hasher]:
    kind, parameters, choice = method_named(job.reference).kind, job.parameters, None
    if job.search:
        choice = store.find(Choice, job.search.key) or _tune(job, job.search, shared, store)
        parameters = parameters | points(job.search.grid)[choice.best_place]
    method = kind.model_validate(parameters | job.after_tuning)

    method.check_machine()  # Any library that this imports is kept out of the time.
    provenance, start = _provenance(job), _clock()
    hasher = shared.trial.fit(method, job.bits, job.setting.seed)
    fit = Fit(
        key=job.key,
        outcome=array_digest({"codes": hasher.codes.stored})[:16],
        method=method_named(job.reference).title,
        parameters=anonymous(method.model_dump(mode="json")),
        separate=bool(hasher.separate),
        unsaveable=hasher.why_unsaveable(),
        objective=list(filter(math.isfinite, hasher.objective)),
        tuning=choice,
        fit_seconds=_since(start),
        provenance=provenance,
    )
    names, normalize = job.data.summary.modalities, job.data.loader.normalisations()
    about = hasher.about | {"outcome": fit.outcome, "parameters": anonymous_text(repr(method))}
    return fit, replace(hasher, modalities=names, normalize=normalize, about=about)


def _tune(job: Job, search: Search, shared: _Shared, store: Store) -> Choice:
    if search.key in shared.failed_searches:
        raise shared.failed_searches[search.key]
    start, whole, seed = _clock(), shared.trial, job.setting.seed
    if search.full_size not in shared.folds:
        splits = folds(whole.split, whole.dataset.labelled, search.rows, search.folds, seed, search.full_size)
        shared.folds[search.full_size] = list(map(whole.fold, splits))
    trials = shared.folds[search.full_size]
    kind = method_named(job.reference).kind
    try:
        scores = cross_validate(kind, job.parameters, search, trials, len(whole.split.train), seed)
    except Exception as error:
        shared.failed_searches[search.key] = error
        raise
    used = [
        kind.model_validate(job.parameters | point).model_dump(mode="json") for point in points(search.grid)
    ]
    tried = [{key: values[key] for key in search.grid} for values in used]
    choice = Choice(
        key=search.key, bits=search.bits, tried=anonymous(tried), scores=scores, seconds=_since(start)
    )
    store.save(choice)
    return choice


def _external(job: Job, trial: Trial, store: Store) -> tuple[Fit, Encoded, None]:
    assert job.file
    file = CodeFile(job.file, trial.dataset, trial.split, job.bits)
    parts = scoring.needed_parts(job.cells, len(trial.dataset.views), file.separate)
    codes: Encoded = {part: file.read(part) for part in parts}
    fit = Fit(
        key=job.key,
        outcome="",
        method="External",
        parameters=anonymous(job.parameters),
        separate=file.separate,
        unsaveable=None,
        objective=[],
        tuning=None,
        fit_seconds=None,
        provenance=_provenance(job),
    )
    store.save(fit)
    return fit, codes, None


def _provenance(job: Job) -> Provenance:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return Provenance(
        **environment(), data_digest=job.data.summary.digest, code_digest=job.code, started=started
    )


def _clock() -> float:
    """Seconds, without those spent on compiling, which a process does once for all its runs."""
    return time.perf_counter() - compiled.seconds_spent()


def _since(start: float) -> float:
    return round(_clock() - start, 4)
