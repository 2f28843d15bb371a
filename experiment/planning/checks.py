"""What can be known to fail before any run starts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hashbench.baselines import FilledMethod
from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.groups import group_sizes
from hashbench.data.loaders.loader import Loader
from hashbench.data.split import Split
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.axes import FIT_AXES, combinations, plain
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.datasets import pairs_at, setting_of
from hashbench.experiment.planning.entries import DataEntry, Variant
from hashbench.experiment.planning.soundness import Outline, check_task, check_unseen
from hashbench.experiment.protocol.scoring import metrics_of
from hashbench.experiment.protocol.tasks import Task
from hashbench.experiment.protocol.trial import Trial
from hashbench.experiment.protocol.tuning import folds
from hashbench.experiment.storage.plans import PlannedData
from hashbench.hashing import fitting

_MOST_SEEDS = 100
_APPLIES_TO = {
    "query_pdr": "queries of several modalities, such as `query: 1+2`",
    "database_pdr": "`cross`, a database of named modalities, and the rows of `unified` that did not train",
}


def check_methods(config: Config, variants: Sequence[Variant]) -> None:
    for variant in variants:
        for method in variant.tried:
            with _refusal(f"methods.{variant.name}"):
                method.check_installed()
                for bits in config.bits:
                    method.check_bits(bits)
            if variant.grid and config.tuning.bits:
                with _refusal(f"methods.{variant.name}, at tuning.bits"):
                    method.check_bits(config.tuning.bits)


def check_machine(variants: Sequence[Variant]) -> None:
    for variant in variants:
        with _refusal(f"methods.{variant.name}"):
            variant.method.check_machine()


@contextmanager
def _refusal(where: str) -> Iterator[None]:
    """A method's own checks raise a plain ValueError."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def check_modalities(entry: DataEntry, variants: Sequence[Variant]) -> None:
    with explaining(f"datasets.{entry.name}"):
        for variant in variants:
            fitting.check_modalities(variant.method, variant.name, len(entry.loader.modality_names()))


def check_tasks(config: Config, datasets: Sequence[PlannedData], variants: Sequence[Variant]) -> None:
    """Refuse whatever the config asks for and no task has."""
    placed = []
    for data in datasets:
        own = [
            item for fit in combinations(data.axes, ["pdr", "missing", "train"]) for item in data.tasks(fit)
        ]
        if not own:
            raise InputError(
                f"on {data.name}, every `query` uses all the modalities, which leaves none for the `cross` "
                "database. Use `heldout`, or name the database's modalities, as in "
                f"`database: {'+'.join(data.summary.modalities)}`."
            )
        placed += own
    tasks = {task for _, task in placed}
    if all(method.separate_codes for variant in variants for method in variant.tried) and not any(
        task.items(separate=True) for task in tasks
    ):
        raise InputError(
            "every method learns one code for each modality, and a joint query has none to search under "
            "`unified`. Add single modalities to `query`, or name the database's modalities."
        )
    partnered = [name for name in config.metrics if Metric.parse(name).needs_partners]
    if partnered and not any(metrics_of(task, partnered) for task in tasks):
        raise InputError(f"metrics: {partnered[0]} ranks a query's own partner. Add `heldout` to `database`.")
    if not all(metrics_of(task, config.metrics) for task in tasks):
        raise InputError("metrics: these apply only to a query's partner under `heldout`. Add `map`.")
    hidden = {
        "query_pdr": [task.query_hiding for task in tasks],
        "database_pdr": [task.database_hiding for task in tasks],
    }
    for axis, hidings in hidden.items():
        if any(plain(at, axis) for at, _ in placed) and not any(hiding.share for hiding in hidings):
            raise InputError(
                f"{axis} affects no task of this config. It applies to {_APPLIES_TO[axis]}, where `missing` "
                "takes a modality that they use. Add such a task, or remove it."
            )


def check_splits(
    config: Config, loader: Loader, data: PlannedData, outline: Outline, variants: Sequence[Variant]
) -> None:
    with explaining(f"datasets.{data.name}"):
        for variant in variants:
            fitting.check_rows(variant.method, variant.name, data.axes["train"][-1])
            with _refusal(variant.name):
                variant.method.check_widths(data.summary.features)
            fitting.check_space(variant.method, variant.name, data.summary.why_spaces_differ)
    for seed in config.seeds[:_MOST_SEEDS]:
        checked: set[Task] = set()
        for at in combinations(data.axes | {"bits": [0]}, FIT_AXES):
            trial = outline.trial(setting_of(loader, data, at, seed))
            with explaining(f"datasets.{data.name}"):
                if loader.train and loader.unseen and _is_short(trial, at["train"]):
                    raise InputError(
                        f"seed {seed} leaves {len(trial.split.train):,} rows to train on. Lower `train`."
                    )
                if loader.groups is not False:
                    check_unseen(outline.identities, trial.split)
                for task in {task for _, task in data.tasks(at)} - checked:
                    check_task(trial, task, config.metrics, config.names_metrics, data.spelled(task.database))
                    checked.add(task)
            few = pairs_at(data.summary, at) < fitting.MIN_ROWS
            running = [variant for variant in variants if not (few and variant.method.needs_pairs)]
            where = f"pdr {at['pdr']:g} on {data.name}"
            remedy = (
                "Lower `pdr`" if at["train"] == data.summary.trainable else "Lower `pdr` or raise `train`"
            )
            with explaining(where):
                _check_split(trial.split, running, remedy)
            if tuned := [variant for variant in running if variant.grid]:
                how = config.tuning
                with explaining(f"tuning at {where}"):
                    labelled, groups = trial.dataset.labelled, trial.dataset.groups
                    for fold in folds(trial.split, labelled, how.rows, how.folds, seed, groups=groups):
                        _check_split(fold, tuned, f"{remedy}, raise `tuning.rows` or change `tuning.folds`")


def _is_short(trial: Trial, wanted: int) -> bool:
    """Whether the training set has fewer rows than rounding to whole groups explains."""
    largest_group = int(group_sizes(trial.dataset.group_numbers).max())
    return len(trial.split.train) + largest_group <= wanted


def _check_split(split: Split, variants: Sequence[Variant], remedy: str) -> None:
    complete, fewest = int(split.observed.all(axis=1).sum()), int(split.observed.sum(axis=0).min())
    for variant in variants:
        if (complete if variant.method.needs_pairs else fewest) < fitting.MIN_ROWS or not len(split.queries):
            raise InputError(
                f"too few examples are left for {variant.name}: {complete} with every view, {fewest} with "
                f"the rarest (it needs {fitting.MIN_ROWS}) and {len(split.queries)} as queries. {remedy}."
            )
        for method in variant.tried:
            offered = complete if isinstance(method, FilledMethod) else fewest - 1
            if (needed := method.neighbours_needed(complete < len(split.train))) > offered:
                raise InputError(
                    f"{variant.name} needs {needed} neighbours, and {offered} examples can serve. "
                    f"{remedy}, or ask for fewer neighbours."
                )
