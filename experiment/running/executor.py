"""How a worker carries out a job. It takes the steps that the run's status says are needed, and no others.

No key covers this file or `training.py`, so whatever can change a number is left to `protocol/`.
"""

import gc
import traceback
from bdb import BdbQuit
from contextlib import suppress
from dataclasses import replace

from hashbench.core import clock
from hashbench.core.anonymous import anonymous, anonymous_text
from hashbench.core.errors import InputError, StorageError
from hashbench.core.sourcecode import source_digest
from hashbench.data.dataset import Dataset
from hashbench.evaluation.codes import UnitVectors
from hashbench.experiment.methods.registry import BUILT_IN
from hashbench.experiment.planning.keys import external_file, source_part
from hashbench.experiment.protocol import scoring
from hashbench.experiment.protocol.external import CodeFile, External
from hashbench.experiment.protocol.tasks import needed_items
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.running.jobs import Job
from hashbench.experiment.running.logs import logged, tidy_log
from hashbench.experiment.running.neighbours import NeighbourSearch
from hashbench.experiment.running.spare_codes import spare_codes
from hashbench.experiment.running.training import Folds, hash_with_kept_model, provenance_of, train, tune
from hashbench.experiment.storage import kept_files
from hashbench.experiment.storage.codes import TimedCodes, read_codes, write_codes
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.records import Choice, Failure, Fit, Scoring
from hashbench.experiment.storage.status import RunStatus, run_status
from hashbench.experiment.storage.store import Store
from hashbench.hashing.hasher import Hasher

_MAX_CAUSE_LENGTH = 2000
_LARGE_DATA_ROWS = 10_000


class Executor:
    """Each worker has one. It holds one data set and one split at a time, for consecutive jobs to share."""

    def __init__(self, plan: Plan, store: Store):
        self.plan = plan
        self.store = store
        self._dataset: Dataset | None = None
        self._trial: Trial | None = None
        self._shared_work: tuple[object, ...] = ()
        self._folds: Folds = {}
        self._failed_searches: dict[str, Exception] = {}

    def carry_out(self, step: Job | NeighbourSearch) -> None:
        """Do one step. A job that fails is recorded, and only a folder that cannot be written stops all."""
        if isinstance(step, NeighbourSearch):
            self._find_neighbours(step)
            return
        status = run_status(self.store, self.plan, step.key)
        if status.need == "nothing":  # Another command has done it meanwhile.
            self.store.forget_failure(step.key)
            return
        log = self.store.log_path(step.key, self.plan.file_name(step.run))
        with logged(log):
            try:
                self.run(step, status)
            except StorageError:
                raise
            except BdbQuit:
                self._fail(step, "the method stopped at a breakpoint, which works only with --debug")
            except (Exception, SystemExit) as error:
                with suppress(OSError):
                    traceback.print_exc()
                is_explained = isinstance(error, InputError)
                self._fail(step, str(error) if is_explained else f"{type(error).__name__}: {error}")

    def died(self, step: Job | NeighbourSearch, how: str) -> None:
        """The command's own process calls this when a worker died during a step."""
        if isinstance(step, Job):
            tidy_log(self.store.log_path(step.key, self.plan.file_name(step.run)))
            if run_status(self.store, self.plan, step.key).need != "nothing":
                self._fail(step, f"the run's worker process {how}")

    def run(self, job: Job, status: RunStatus) -> None:
        """Do what a job still needs. Any exception is left to the caller."""
        self._check_source(job)
        trial = self._trial_of(job)
        tasks = self.plan.tasks_of(job.key)
        codes_digest = ""
        if isinstance(job.variant.method, External):
            fit, codes = self._read_external(job, job.variant.method, trial)
        elif status.fit and status.need == "scoring":
            fit = status.fit
            codes = read_codes(self.store.kept_path("codes", job.key), fit.digest)
        elif status.fit and status.need == "hashing":
            fit = status.fit
            hasher, codes = hash_with_kept_model(
                job, trial, tasks, fit, self.store.kept_path("models", job.key)
            )
            codes_digest = self._keep(fit, hasher, codes, trial)
        else:
            fit, hasher, codes = train(job, trial, tasks, self._choice_of(job, trial))
            if self._needs_spare_codes(job, fit):
                codes |= spare_codes(job, trial, hasher, codes)
            codes_digest = self._keep(fit, hasher, codes, trial)
            self.store.save(fit)
        self._score(fit, codes, trial, codes_digest)
        self.store.forget_failure(job.key)

    def _keeps_codes(self, fit: Fit) -> bool:
        """Codes also stand in for a model that `keep` asks for, and that cannot be saved."""
        return "codes" in self.plan.keep or ("models" in self.plan.keep and bool(fit.unsaveable))

    def _needs_spare_codes(self, job: Job, fit: Fit) -> bool:
        """A user's own method may take hours to train, so it must not train again for another database."""
        keeps_model = "models" in self.plan.keep and not fit.unsaveable
        return job.variant.reference not in BUILT_IN and self._keeps_codes(fit) and not keeps_model

    def _check_source(self, job: Job) -> None:
        same_method = job.key.endswith(source_part(job.variant))
        same_scoring = source_digest(scoring.__name__) == self.plan.scoring_digest
        if not (same_method and same_scoring):
            raise InputError("the source code changed after the command started. Run the command again.")

    def _dataset_of(self, job: Job) -> Dataset:
        if self._dataset is None or not job.data.describes(self._dataset):
            self._dataset = None
            self._forget_split()
            gc.collect()
            self._dataset = job.loader.load()
        if not job.data.describes(self._dataset):
            raise InputError("the data changed after the command started. Run the command again.")
        return self._dataset

    def _trial_of(self, job: Job) -> Trial:
        """Return the last job's trial if the two share work. Timed jobs share none."""
        dataset = self._dataset_of(job)
        if self._trial is None or self._shared_work != job.shared_work or self.plan.timing:
            self._forget_split()
            self._trial = job.setting.trial(dataset, job.neighbour_cache)
            self._shared_work = job.shared_work
            gc.collect(generation=1 if len(dataset) < _LARGE_DATA_ROWS else 2)
        return self._trial

    def _forget_split(self) -> None:
        self._trial = None
        self._folds = {}
        self._failed_searches = {}

    def _find_neighbours(self, search: NeighbourSearch) -> None:
        try:
            search.fill_cache(self._dataset_of(search.job))
        except StorageError:
            raise
        except (InputError, MemoryError):
            pass  # The jobs that need these neighbours will fail too, and report why.

    def _choice_of(self, job: Job, trial: Trial) -> Choice | None:
        """Return what tuning chooses for a job. Each search is made once, whether it succeeds or fails."""
        if job.search is None:
            return None
        if job.search.key in self._failed_searches:
            raise self._failed_searches[job.search.key]
        choice = self.store.find(Choice, job.search.key)
        if choice is None:
            try:
                choice = tune(job.variant, job.search, trial, self._folds)
            except Exception as error:
                self._failed_searches[job.search.key] = error
                raise
            self.store.save(choice)
        return choice

    def _read_external(self, job: Job, method: External, trial: Trial) -> tuple[Fit, TimedCodes]:
        file = CodeFile(external_file(method, job.run.at, job.run.seed), trial, job.run.at["bits"])
        all_items = needed_items(self.plan.tasks_of(job.key), file.separate)
        codes = {items.name: (file.read(items), 0.0) for items in all_items}
        parameters = anonymous(job.variant.given)
        fit = Fit(key=job.key, parameters=parameters, separate=file.separate, provenance=provenance_of(job))
        self.store.save(fit)
        return fit, codes

    def _keep(self, fit: Fit, hasher: Hasher, codes: TimedCodes, trial: Trial) -> str:
        """Write the files that `keep` asks for. Return the digest of the file of codes, if there is one."""
        codes_digest = ""
        if self._keeps_codes(fit):
            path = self.store.kept_path("codes", fit.key)
            all_codes = read_codes(path, fit.digest) | codes  # One file also serves earlier configs.
            if isinstance(hasher.codes, UnitVectors):
                # The real vectors of a whole database would take far more space than all the methods' codes.
                all_codes = {name: own for name, own in all_codes.items() if name.startswith("query")}
            codes_digest = write_codes(path, fit.digest, all_codes, trial.split.masks(len(trial.dataset)))
        if kept_files.model_needs_saving(self.store, self.plan, fit):
            path = self.store.kept_path("models", fit.key)
            if not kept_files.has_model(self.store, fit):
                path.unlink(missing_ok=True)  # A damaged model would be taken for a user's file.
            replace(hasher, **self.plan.model_names(fit.key)).save(path)
        return codes_digest

    def _score(self, fit: Fit, timed_codes: TimedCodes, trial: Trial, codes_digest: str) -> None:
        plan = self.plan
        tasks = plan.tasks_of(fit.key)
        codes = {name: some_codes for name, (some_codes, _) in timed_codes.items()}
        start = clock.now()
        scores = [
            scoring.score_task(trial, codes, fit.separate, task, sorted(plan.metrics), plan.curves)
            if task.items(fit.separate)
            else None
            for task in tasks
        ]
        score_seconds = clock.since(start)
        encode_seconds = sum(timed_codes[items.name][1] for items in needed_items(tasks, fit.separate))
        record = Scoring(
            key=fit.key,
            fit_digest=fit.digest,
            scoring_digest=plan.scoring_digest,
            measures=plan.measures,
            tasks=tasks,
            scores=scores,
            encode_seconds=None if plan.is_external(fit.key) else round(encode_seconds, 4),
            score_seconds=score_seconds,
            codes_digest=codes_digest,
        )
        self.store.save(record)

    def _fail(self, job: Job, cause: str) -> None:
        printable = cause[:_MAX_CAUSE_LENGTH].encode(errors="replace").decode()
        self.store.save(Failure(key=job.key, cause=anonymous_text(printable)))
