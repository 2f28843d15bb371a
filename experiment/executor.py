"""One run, as a worker carries it out. It does the least that the stored files allow.

No key covers this file, so whatever can change a number is left to `protocol`.
"""

import gc
import math
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from pydantic_core import to_jsonable_python

from hashbench.core import clock
from hashbench.core.anonymous import anonymous, anonymous_text
from hashbench.core.digests import array_digest, digest
from hashbench.core.errors import InputError
from hashbench.core.sourcecode import source_digest
from hashbench.data.dataset import Dataset
from hashbench.experiment.methods.registry import Registered, method_named
from hashbench.experiment.planning.recipes import Data, Recipe
from hashbench.experiment.protocol import scoring, tuning
from hashbench.experiment.protocol.external import CodeFile
from hashbench.experiment.protocol.tasks import needed_items
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.storage.codes import Timed, read_codes, write_codes
from hashbench.experiment.storage.models import load
from hashbench.experiment.storage.provenance import environment, with_libraries
from hashbench.experiment.storage.records import Choice, Fit, Provenance, Scoring, TaskScores
from hashbench.experiment.storage.store import Store
from hashbench.experiment.storage.survey import header_of, unkept
from hashbench.hashing.hasher import Hasher


@dataclass
class _Shared:
    """What consecutive runs on one split have in common."""

    group: tuple[object, ...]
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
        if self._dataset is None or not data.summary.describes(self._dataset):
            self._dataset = self._shared = None
            gc.collect()
            self._dataset = data.loader.load()
        if not data.summary.describes(self._dataset):
            raise InputError("the data changed after the runs were planned. Run the command again.")
        return self._dataset

    def run(self, recipe: Recipe, store: Store) -> None:
        registered, wanted = method_named(recipe.reference), recipe.wanted
        if (registered.code, source_digest(scoring.__name__)) != (recipe.code, wanted.scoring_code):
            raise InputError("the code changed after the runs were planned. Run the command again.")
        dataset = self.dataset(recipe.data)
        if self._shared is None or self._shared.group != recipe.group or wanted.timing:
            self._shared = _Shared(recipe.group, recipe.setting.trial(dataset, recipe.neighbour_lists))
            gc.collect(1 if len(dataset) < 10_000 else 2)
        run = _Run(recipe, registered, self._shared, store)
        fit, timed = run.external() if recipe.file else run.own()
        codes, start, results = {name: codes for name, (codes, _) in timed.items()}, clock.now(), []
        for task in recipe.tasks:
            if task.items(fit.separate):
                scores = scoring.score_task(
                    run.trial, codes, fit.separate, task, sorted(wanted.metrics), wanted.curves
                )
                results.append(TaskScores(task=task, **to_jsonable_python(scores)))
        hashing = sum(timed[items.name][1] for items in needed_items(recipe.tasks, fit.separate))
        store.save(
            Scoring(
                key=recipe.key,
                outcome=fit.outcome,
                code=wanted.scoring_code,
                tasks=recipe.tasks,
                measures=wanted.measures,
                results=results,
                encode_seconds=None if recipe.file else round(hashing, 4),
                score_seconds=clock.since(start),
                codes_digest=run.codes_digest,
            )
        )


class _Run:
    def __init__(self, recipe: Recipe, registered: Registered, shared: _Shared, store: Store):
        self.recipe, self.kind, self.used = recipe, registered.kind, registered.used
        self.shared, self.trial, self.store = shared, shared.trial, store
        self.codes_digest = ""
        self.watching = self.used.watching if self.used else nullcontext

    def own(self) -> tuple[Fit, Timed]:
        """The fit and its codes: from stored codes, a stored model or training."""
        recipe, store = self.recipe, self.store
        codes_path, model_path = (store.kept_path(what, recipe.key) for what in ("codes", "models"))
        fit, hasher = store.find(Fit, recipe.key), None
        if fit:
            timed = read_codes(codes_path, fit.outcome)
            enough = timed.keys() >= {items.name for items in needed_items(recipe.tasks, fit.separate)}
            if enough and not unkept(store, recipe.keep, fit, recipe.names):
                return fit, timed
            hasher = load(model_path) if header_of(model_path, fit) else None
        if fit and hasher:
            new, is_trained = self._hash(hasher), False
        else:
            (fit, hasher, new), is_trained = self._train(), True
        timed = read_codes(codes_path, fit.outcome) | new  # One file also serves earlier configs.
        if "codes" in recipe.keep:
            masks = self.trial.split.masks(len(self.trial.dataset))
            self.codes_digest = write_codes(codes_path, fit.outcome, timed, masks)
        if model_path in unkept(store, recipe.keep, fit, recipe.names, self.codes_digest):
            if not header_of(model_path, fit):
                model_path.unlink(missing_ok=True)  # A damaged one would be taken for a user's file.
            replace(hasher, **recipe.names).save(model_path)
        if is_trained:
            store.save(fit)
        return fit, timed

    def _hash(self, hasher: Hasher) -> Timed:
        timed = {}
        for items in needed_items(self.recipe.tasks, bool(hasher.separate)):
            start = clock.now()
            timed[items.name] = self.trial.codes(hasher, items), clock.since(start)
        return timed

    def _train(self) -> tuple[Fit, Hasher, Timed]:
        recipe, choice = self.recipe, None
        point: dict[str, object] = {}
        if recipe.search:
            choice = self.store.find(Choice, recipe.search.key) or self._tune(recipe.search)
            _, point = tuning.chosen(recipe.search.grid, choice.scores)
        with self.watching():
            method = tuning.method_with(self.kind, recipe.parameters, point, recipe.after_tuning)
            method.check_machine()
            provenance = self._provenance(method.trained_with())
            start = clock.now()
            hasher = self.trial.fit(method, recipe.bits, recipe.setting.seed)
            seconds = clock.since(start)
            timed = self._hash(hasher)
        if self.used:
            provenance = with_libraries(provenance, self.used.libraries())
        uses = (choice.uses if choice else {}) | self._uses([method.model_dump(mode="json")])
        fit = Fit(
            key=recipe.key,
            outcome=digest([array_digest({"codes": hasher.codes.stored}), uses])[:16],
            parameters=anonymous(method.model_dump(mode="json")),
            separate=bool(hasher.separate),
            unsaveable=hasher.why_unsaveable,
            objective=list(filter(math.isfinite, hasher.objective)),
            tuning=choice,
            fit_seconds=seconds,
            provenance=provenance,
            uses=uses,
        )
        facts = recipe.data.summary.facts
        about = hasher.about | {"outcome": fit.outcome, "parameters": anonymous_text(repr(method))}
        about |= {"encoders": facts.encoders} if facts.encoders else {}
        return (
            fit,
            replace(
                hasher, normalize=recipe.data.loader.normalisations(), offsets=facts.offsets, about=about
            ),
            timed,
        )

    def _tune(self, search: tuning.Search) -> Choice:
        shared, given = self.shared, self.recipe.parameters
        start = clock.now()
        if search.key in shared.failed_searches:
            raise shared.failed_searches[search.key]
        if search.full_size not in shared.folds:
            shared.folds[search.full_size] = tuning.validation_trials(self.trial, search)
        trials = shared.folds[search.full_size]
        try:
            with self.watching():
                scores = tuning.cross_validate(self.kind, given, search, trials, len(self.trial.split.train))
                seconds = clock.since(start)
        except Exception as error:
            shared.failed_searches[search.key] = error
            raise
        used = [
            tuning.method_with(self.kind, given, point).model_dump(mode="json")
            for point in tuning.points(search.grid)
        ]
        choice = Choice(
            key=search.key,
            bits=search.bits,
            tried=anonymous([{key: values[key] for key in search.grid} for values in used]),
            scores=scores,
            best_place=tuning.chosen(search.grid, scores)[0],
            seconds=seconds,
            few_pairs=tuning.has_few_pairs(trials),
            uses=self._uses(used),
        )
        self.store.save(choice)
        return choice

    def _uses(self, parameters: list[dict[str, object]]) -> dict[str, str]:
        """A file that a parameter names counts too, since one that a C library opens is not seen."""
        if not self.used:
            return {}
        for value in (value for some in parameters for value in some.values() if isinstance(value, str)):
            self.used.note(value)
        return self.used.digests()

    def external(self) -> tuple[Fit, Timed]:
        assert self.recipe.file
        file = CodeFile(self.recipe.file, self.trial, self.recipe.bits)
        timed = {
            items.name: (file.read(items), 0.0) for items in needed_items(self.recipe.tasks, file.separate)
        }
        parameters, provenance = anonymous(self.recipe.parameters), self._provenance()
        fit = Fit(key=self.recipe.key, parameters=parameters, separate=file.separate, provenance=provenance)
        self.store.save(fit)
        return fit, timed

    def _provenance(self, trained_with: str = "") -> Provenance:
        digests = {"data_digest": self.recipe.data.summary.digest, "code_digest": self.recipe.code}
        started = datetime.now(UTC).isoformat(timespec="seconds")
        return Provenance(**environment(), **digests, started=started, trained_with=trained_with)
