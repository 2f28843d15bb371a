"""Tuning, training and hashing for one job, with the records of what was done and how long it took."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hashbench.core import clock
from hashbench.core.anonymous import anonymous, anonymous_text
from hashbench.core.digests import array_digest, digest
from hashbench.evaluation.codes import Codes
from hashbench.experiment.methods.registry import method_digest, used_files
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.protocol import tuning
from hashbench.experiment.protocol.tasks import Items, Task, needed_items
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.storage.codes import FIT_DIGEST, TimedCodes
from hashbench.experiment.storage.provenance import environment, with_libraries
from hashbench.experiment.storage.records import Choice, Fit, Provenance
from hashbench.hashing.hasher import Hasher, read_hasher
from hashbench.hashing.method import Method
from hashbench.hashing.networks import with_network_built

Folds = dict[tuple[bool, bool], list[Trial]]
"""The folds of one trial, by whether they are of the full size and by whether they score pairs."""


def tune(variant: Variant, search: tuning.Search, trial: Trial, folds: Folds) -> Choice:
    """Cross-validate the points that a search tries.

    `folds` keeps the trial's folds for the next search.
    """
    start = clock.now()
    kind = search.full_size, search.by_pairs
    if kind not in folds:
        folds[kind] = tuning.validation_trials(trial, search)
    trials = folds[kind]
    with watching_files(variant):
        rows = len(trial.split.train)
        points, scores = tuning.cross_validate(variant.kind, variant.given, search, trials, rows)
        seconds = clock.since(start)
    methods = [tuning.method_with(variant.kind, variant.given, point) for point in points]
    tried = [method.model_dump(mode="json") for method in methods]
    return Choice(
        key=search.key,
        bits=search.bits,
        tried=anonymous([{name: parameters[name] for name in search.grid} for parameters in tried]),
        scores=scores,
        best_place=tuning.best_place(scores),
        seconds=seconds,
        few_pairs=tuning.has_few_pairs(trials),
        uses=_file_digests(variant, tried),
    )


def train(
    job: Job, trial: Trial, tasks: Sequence[Task], choice: Choice | None
) -> tuple[Fit, Hasher, TimedCodes]:
    """Fit a job's method, and hash all that its tasks search with or search through."""
    variant = job.variant
    with watching_files(variant):
        method = _method_of(variant, choice)
        method.check_machine()
        provenance = provenance_of(job, method.trained_with())
        start = clock.now()
        hasher = trial.fit(method, job.run.at["bits"])
        seconds = clock.since(start)
        codes = hash_items(trial, hasher, tasks)

    files = used_files(variant.reference)
    if files:
        provenance = with_libraries(provenance, files.libraries())
    parameters = method.model_dump(mode="json")
    uses = _file_digests(variant, [parameters])
    if choice:
        uses = choice.uses | uses
    fit = Fit(
        key=job.key,
        digest=digest([array_digest({"codes": hasher.codes.stored}), uses])[:16],
        parameters=anonymous(parameters),
        separate=bool(hasher.separate),
        unsaveable=hasher.why_unsaveable,
        objective=[value for value in hasher.objective if math.isfinite(value)],
        tuning=choice,
        fit_seconds=seconds,
        provenance=provenance,
        uses=uses,
    )
    return fit, _for_raw_features(hasher, job, trial, fit), codes


def _method_of(variant: Variant, choice: Choice | None) -> Method:
    if choice is None:
        return tuning.method_with(variant.kind, variant.given)
    # A record holds only JSON with no paths, so a value of a user's own grid is taken from that grid.
    chosen = choice.best if variant.one_at_a_time else tuning.points(variant.grid)[choice.best_place]
    return tuning.method_with(variant.kind, variant.given, chosen, variant.after_tuning)


def hash_with_kept_model(
    job: Job, trial: Trial, tasks: Sequence[Task], fit: Fit, path: Path
) -> tuple[Hasher, TimedCodes]:
    """Hash with the model at this path. A network of the user's own is built by the class in the config."""
    hasher = read_hasher(path)
    with watching_files(job.variant):
        model = with_network_built(hasher.model, _method_of(job.variant, fit.tuning))
        hasher = replace(hasher, model=model)
        return hasher, hash_items(trial, hasher, tasks)


def _for_raw_features(hasher: Hasher, job: Job, trial: Trial, fit: Fit) -> Hasher:
    """Add what the loader did to the features, so that a saved model can do the same to new items."""
    facts = trial.dataset.facts
    about = hasher.about | {FIT_DIGEST: fit.digest, "parameters": anonymous_text(hasher.about["parameters"])}
    if facts.encoders:
        about["encoders"] = facts.encoders
    return replace(hasher, normalize=job.loader.normalisations(), offsets=facts.offsets, about=about)


def hash_items(trial: Trial, hasher: Hasher, tasks: Sequence[Task]) -> TimedCodes:
    return {
        items.name: timed_codes(trial, hasher, items) for items in needed_items(tasks, bool(hasher.separate))
    }


def timed_codes(trial: Trial, hasher: Hasher, items: Items) -> tuple[Codes, float]:
    start = clock.now()
    codes = trial.codes(hasher, items)
    return codes, clock.since(start)


def provenance_of(job: Job, trained_with: str = "") -> Provenance:
    return Provenance(
        **environment(),
        trained_with=trained_with,
        data_digest=job.data.digest,
        source_digest=method_digest(job.variant.reference),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def watching_files(variant: Variant) -> AbstractContextManager[None]:
    """Record the user's files that a plug-in uses inside this block."""
    files = used_files(variant.reference)
    return files.watching() if files else nullcontext()


def _file_digests(variant: Variant, parameter_sets: list[dict[str, Any]]) -> dict[str, str]:
    """Return the digests of the files that a plug-in has used.

    A file that a parameter names counts too, since a file that a C library opens is not seen.
    """
    files = used_files(variant.reference)
    if files is None:
        return {}
    for parameters in parameter_sets:
        for value in parameters.values():
            if isinstance(value, str):
                files.add_path(value)
    return files.digests()
