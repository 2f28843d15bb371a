"""What can be known to fail from the config and the data's facts alone. `split_checks.py` needs the data."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.data.loaders.loader import Loader
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.axes import SPLIT_AXES, Coordinates, combinations, plain
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.protocol.scoring import metrics_of
from hashbench.experiment.protocol.tasks import HELDOUT, Task
from hashbench.experiment.storage.plans import PlannedData
from hashbench.hashing import fitting

_APPLIES_TO = {
    "query_pdr": "queries of several modalities, such as `query: 1+2`",
    "database_pdr": (
        "the `cross` database, a database of named modalities, and any items of the `unified` database that "
        "were not used for training"
    ),
}


@contextmanager
def method_refusal(where: str) -> Iterator[None]:
    """Turn the plain ValueError of a method's own check into an error that says where in the config it is."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def check_methods(config: Config, variants: Sequence[Variant]) -> None:
    """Let each method refuse the code lengths, with every set of parameters that it may be given."""
    for usual in variants:
        for variant in [usual, *usual.per_dataset.values()]:
            for method in variant.tried:
                with method_refusal(f"methods.{variant.name}"):
                    method.check_installed()
                    for bits in config.bits:
                        if variant.runs_at("bits", bits):
                            method.check_bits(bits)
                if variant.grid and config.tuning.bits:
                    with method_refusal(f"methods.{variant.name}, at tuning.bits"):
                        method.check_bits(config.tuning.bits)


def check_machine(variants: Iterable[Variant]) -> None:
    """Refuse the variants that this machine cannot train."""
    for variant in variants:
        with method_refusal(f"methods.{variant.name}"):
            variant.method.check_machine()


def check_modalities(loaders: dict[str, Loader], variants: Sequence[Variant]) -> None:
    for name, loader in loaders.items():
        with explaining(f"datasets.{name}"):
            count = len(loader.modality_names())
            for variant in variants:
                if variant.runs_at("dataset", name):
                    fitting.check_modalities(variant.method, variant.name, count)


def check_only(variant: Variant, datasets: Sequence[PlannedData], metrics: Sequence[str]) -> None:
    """Refuse a value in an entry's `only` that the config does not have."""
    for axis, words in variant.only.items():
        present = []
        for data in datasets:
            values = data.axes | {"dataset": [data.name], "metric": list(metrics)}
            present += [(data, value) for value in values[axis]]
        for word in words:
            if not any(data.is_meant(axis, word, value) for data, value in present):
                known = ", ".join(dict.fromkeys(data.spelled(value) for data, value in present))
                raise InputError(
                    f"methods.{variant.name}.only: the config has no {axis} {word}, so the method would "
                    f"never run. Add that value to the config, or choose from: {known}."
                )


def check_relevance(datasets: Sequence[PlannedData], variants: Sequence[Variant]) -> None:
    """Refuse what cannot be done with no labels, or with queries that must find their own partners."""
    for data in datasets:
        for variant in variants:
            if (
                not data.labels
                and variant.on(data.name).is_supervised
                and variant.runs_at("dataset", data.name)
            ):
                raise InputError(
                    f"methods.{variant.name}: this method is supervised, and {data.name} has no labels. "
                    "Remove the method, add labels, or limit the method to other data sets with `only`."
                )
        if data.relevance == "pairs":
            _check_partners_are_searched(data)


def _check_partners_are_searched(data: PlannedData) -> None:
    why = f"on {data.name} each query must find its own partner, such as a caption's own image"
    for database in data.axes["database"]:
        if database != HELDOUT:
            raise InputError(
                f"database: {why}. The database `{data.spelled(database)}` does not hold the queries' "
                "partners. Write `database: heldout`."
            )
    for query in data.axes["query"]:
        if len(query.views) == len(data.modalities):
            raise InputError(
                f"query: {why}. The query {data.spelled(query)} uses every modality, so it leaves no "
                "modality to search. Remove that query."
            )


def check_tasks(metrics: Sequence[str], datasets: Sequence[PlannedData], variants: Sequence[Variant]) -> None:
    """Refuse whatever the config asks for and no task has."""
    placed_tasks = [placed for data in datasets for placed in _placed_tasks(data)]
    tasks = {task for _, task in placed_tasks}
    all_are_separate = all(method.separate_codes for variant in variants for method in variant.tried)
    if all_are_separate and not any(task.items(separate=True) for task in tasks):
        raise InputError(
            "every method in this config learns one code for each modality, so the `unified` database has no "
            "codes for a query of several modalities to search. Add single modalities to `query`, or name "
            "the database's modalities, as in `database: 1+2`."
        )
    _check_metrics(metrics, tasks, datasets)
    hides_something = {
        "query_pdr": any(task.query_hiding.share for task in tasks),
        "database_pdr": any(task.database_hiding.share for task in tasks),
    }
    for axis, has_effect in hides_something.items():
        if not has_effect and any(plain(at, axis) for at, _ in placed_tasks):
            raise InputError(
                f"`{axis}` has no effect in this config. It applies only to {_APPLIES_TO[axis]}. The "
                "config's `missing` must also take some of those items' modalities, and for a query not "
                f"all of them. Change `query`, `database` or `missing`, or remove `{axis}`."
            )


def _placed_tasks(data: PlannedData) -> list[tuple[Coordinates, Task]]:
    placed_tasks = [placed for at in combinations(data.axes, SPLIT_AXES) for placed in data.tasks(at)]
    if not placed_tasks:
        raise InputError(
            f"on {data.name}, every `query` uses all the modalities, which leaves none for the `cross` "
            "database. Write `database: heldout`, or name the database's modalities, as in "
            f"`database: {'+'.join(data.modalities)}`."
        )
    return placed_tasks


def _check_metrics(metrics: Sequence[str], tasks: set[Task], datasets: Sequence[PlannedData]) -> None:
    partner_metrics = [name for name in metrics if Metric.parse(name).needs_partners]
    for data in datasets:
        if partner_metrics and data.items:
            raise InputError(
                f"metrics: {partner_metrics[0]} needs one partner for each query, but an item of "
                f"{data.name} can have several, as an image can have several captions. Use the metric hit@K, "
                "with `relevance: pairs`."
            )
    if partner_metrics and not any(metrics_of(task, partner_metrics) for task in tasks):
        raise InputError(
            f"metrics: {partner_metrics[0]} measures the rank of a query's own partner, such as a caption's "
            "own image. Only the `heldout` database holds the partners. Add `heldout` to `database`."
        )
    if not all(metrics_of(task, metrics) for task in tasks):
        raise InputError(
            "metrics: every metric in this config measures the rank of a query's own partner, and some of "
            "the config's searches have no partner to find. Add a metric that suits every search, such as "
            "`map`."
        )
