"""The data sets' part of the plan: their facts, and the values that the config gives each axis on them."""

from collections.abc import Sequence
from dataclasses import fields, replace

from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.options import explaining
from hashbench.core.sourcecode import source_digest
from hashbench.data.dataset import Dataset
from hashbench.data.loaders import photo_locations
from hashbench.data.loaders.loader import Loader
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.missingness import EVEN
from hashbench.data.neighbours.index import MAX_EXACT_ROWS
from hashbench.data.split import as_count
from hashbench.data.spoiling import Spoiling
from hashbench.experiment.axes import AXES, FIT_AXES, TASK_AXES, Coordinates
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning import data_facts
from hashbench.experiment.planning.entries import data_titles
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.protocol.external import External
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.storage.plans import Plan, PlannedData
from hashbench.hashing.fitting import MIN_ROWS


def load_dataset(name: str, loader: Loader) -> Dataset:
    with explaining(f"datasets.{name}"):
        return loader.load()


def plan_datasets(config: Config, loaders: dict[str, Loader], earlier: Plan | None) -> list[PlannedData]:
    # Every data set's files are looked for first, since loading one can take minutes.
    fingerprints = {}
    for name, loader in loaders.items():
        with explaining(f"datasets.{name}"):
            fingerprints[name] = digest([loader.fingerprint(), source_digest(data_facts.__name__)])

    known = {data.fingerprint: data for data in earlier.datasets} if earlier else {}
    titles = data_titles(config, loaders)
    datasets = []
    for name, loader in loaders.items():
        fingerprint = fingerprints[name]
        if fingerprint not in known:
            with explaining(f"datasets.{name}"):
                known[fingerprint] = data_facts.describe(loader, loader.load(), fingerprint)
        data = known[fingerprint].replace(name=name, title=titles[name], renamed={})
        if isinstance(loader, PhotoLoader) and loader.image:
            photo_locations.save(loader, data.identity)
        datasets.append(_with_settings(data, config, loader))
    return datasets


def _with_settings(data: PlannedData, config: Config, loader: Loader) -> PlannedData:
    """Add what the config asks of a data set to its facts."""
    given = dict(config)
    given["query"] = config.query or data.modalities
    with explaining(f"datasets.{data.name}.train"):
        given["train"] = _training_sizes(loader.train, data)
    axes = {}
    for axis in [*FIT_AXES, *TASK_AXES]:
        with explaining(f"{axis}, on {data.name}"):
            values = [AXES[axis].value(word, data.modalities) for word in given[axis]]
        if AXES[axis].needs_labels and any(values) and not data.labels:
            raise InputError(
                f"{axis}: {data.name} has no labels. Remove `{axis}`, or add labels. To add noise to data "
                "with no labels, use `pair_noise`."
            )
        axes[axis] = list(dict.fromkeys(values))

    max_exact_rows = {"auto": MAX_EXACT_ROWS, "exact": data.rows, "approximate": 0}[config.neighbours]
    return data.replace(
        citation=loader.citation,
        centre=loader.centre,
        scale=True if loader.scale is None else loader.scale,
        normalize=loader.normalisations(),
        axes=axes,
        approximate=[size for size in axes["train"] if data.rows_in(size) > max_exact_rows],
    )


def _training_sizes(given: Sequence[float] | None, data: PlannedData) -> list[int]:
    if not given:
        return [data.trainable]
    sizes = sorted({as_count(size, data.trainable) for size in given})
    if sizes[0] < MIN_ROWS or sizes[-1] > data.trainable:
        wrong = sizes[0] if sizes[0] < MIN_ROWS else sizes[-1]
        source = "training part" if data.separate_train else "database"
        raise InputError(
            f"{wrong:,} training {data.unit} cannot be drawn from a {source} of {data.trainable:,}. Set "
            f"`train` to a count from {MIN_ROWS} to {data.trainable:,}, or remove `train` to use them all."
        )
    return sizes


def has_enough_pairs(data: PlannedData, at: Coordinates) -> bool:
    """Return whether enough training examples keep every view. A subset goes by the expected number."""
    complete = round(data.complete * at["train"] / data.trainable)
    made_partial = round(at["pdr"] * complete)
    return bool(complete - made_partial >= MIN_ROWS)


def setting_of(loader: Loader, data: PlannedData, at: Coordinates, seed: int) -> Setting:
    """Turn the axes that change a split into a `Setting`.

    All ways of asking for the same split give the same setting, and so share their fits.
    """
    # With unseen classes, seeds differ in their number of trainable rows, so a stated count is kept.
    trains_on_all = at["train"] == data.trainable and not (loader.unseen and loader.train)
    return Setting(
        queries=float(loader.query_size),
        seed=seed,
        pdr=at["pdr"],
        train=None if trains_on_all else at["train"],
        unseen=loader.unseen,
        missing=at["missing"] if at["pdr"] else EVEN,
        centre=data.centre,
        scale=data.scale,
        exact_neighbours=at["train"] not in data.approximate,
        spoiling=Spoiling(**{field.name: at[field.name] for field in fields(Spoiling)}),
    )


def setting_for(variant: Variant, loader: Loader, data: PlannedData, at: Coordinates, seed: int) -> Setting:
    """Return the setting of one run. A variant that reads no label has one fit, however they are spoilt."""
    setting = setting_of(loader, data, at, seed)
    tunes_on_labels = variant.grid and data.relevance == "labels"
    if tunes_on_labels or variant.is_supervised or isinstance(variant.method, External):
        return setting
    return replace(setting, spoiling=setting.spoiling.with_true_labels())
