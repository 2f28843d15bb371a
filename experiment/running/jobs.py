"""A job is a planned run together with what a plan cannot store: the loader and the method themselves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from hashbench.baselines import FilledMethod
from hashbench.core.options import explaining
from hashbench.data.loaders.loader import Loader
from hashbench.data.preprocessing import Preprocessing
from hashbench.experiment.methods.registry import method_digest, used_files
from hashbench.experiment.planning.datasets import setting_for
from hashbench.experiment.planning.keys import search_of
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.protocol.trial import NeighbourCache, Setting
from hashbench.experiment.protocol.tuning import Search
from hashbench.experiment.running.estimates import Estimate, estimate
from hashbench.experiment.storage.plans import Plan, PlannedData, PlannedRun
from hashbench.experiment.storage.records import Choice, Fit
from hashbench.experiment.storage.store import Store

_MIN_ROWS_FOR_LISTS = 5000


@dataclass(frozen=True)
class Job:
    """What a worker process is sent, so that it can make one fit and score it."""

    run: PlannedRun
    data: PlannedData
    loader: Loader
    variant: Variant
    setting: Setting
    search: Search | None
    neighbour_cache: NeighbourCache
    family: str
    """The jobs of one family on one split share work, such as a graph or filled-in views."""
    estimate: Estimate

    @property
    def key(self) -> str:
        return self.run.key

    @property
    def shared_work(self) -> tuple[object, ...]:
        """This is equal for jobs that share work."""
        return self.data.identity, self.setting, self.family

    def without_training(self) -> "Job":
        """Return the job as it is scheduled when its fit is stored."""
        return replace(self, estimate=self.estimate.without_training())


def make_jobs(plan: Plan, loaders: dict[str, Loader], variants: Sequence[Variant]) -> dict[str, Job]:
    """Return one job for each of the plan's keys."""
    jobs = {}
    for key, runs in plan.runs_by_key.items():
        run = runs[-1]
        data = plan.data_of(run)
        loader = loaders[data.name]
        variant = variants[run.row].on(data.name)
        setting = setting_for(variant, loader, data, run.at, run.seed)
        search = search_of(plan, variant, setting, run.at)
        with explaining(f"methods.{variant.name}"):
            jobs[key] = Job(
                run=run,
                data=data,
                loader=loader,
                variant=variant,
                setting=setting,
                search=search,
                neighbour_cache=_neighbour_cache(plan, run, setting, is_tuned=bool(search)),
                family=_family(variant),
                estimate=estimate(run, data, variant, search),
            )
    return jobs


def outdated_records(jobs: Iterable[Job], store: Store) -> list[Fit | Choice]:
    """Return the fits and searches that a plug-in made from a file which has changed since."""
    outdated: dict[str, Fit | Choice] = {}
    for job in jobs:
        files = used_files(job.variant.reference)
        if files is None:
            continue
        fit = store.find(Fit, job.key)
        choice = store.find(Choice, job.search.key) if job.search else None
        for record in fit, choice:
            if record and files.have_changed(record.uses):
                outdated[record.key] = record
    return list(outdated.values())


def _neighbour_cache(plan: Plan, run: PlannedRun, setting: Setting, is_tuned: bool) -> NeighbourCache:
    """A large training set gets whichever lists cost less. A subset needs lists only if it is tuned on."""
    if plan.timing:
        return "none"
    data = plan.data_of(run)
    training_rows = data.rows_in(run.at["train"])
    usual = setting.usual_neighbour_cache(data.separate_train)
    is_worth_lists = is_tuned or usual == "data set"
    if not (is_worth_lists and setting.can_cache_neighbours and training_rows >= _MIN_ROWS_FOR_LISTS):
        return usual
    splits = len(plan.seeds) * len(data.axes["pdr"]) * len(data.axes["missing"])
    if splits * training_rows**2 < data.rows**2:
        return "split"
    if usual == "data set" or 3 * training_rows >= data.rows:
        return "data set"
    return "none"  # A list of the whole data set would hold too few training rows.


def _family(variant: Variant) -> str:
    if used_files(variant.reference):
        # A plug-in could alter what it is given, so it shares with no other method.
        return method_digest(variant.reference)
    if isinstance(variant.method, FilledMethod) and variant.method.tunes_at_full_size:
        # The linear baselines share the filling-in and the Gram matrices, and keep little else in memory.
        return f"linear, with {variant.method.adapt_preprocessing(Preprocessing())}"
    return variant.reference
