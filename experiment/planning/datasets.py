"""A data set's part of the plan: its summary, and the config's modalities and sizes as they apply to it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError, suggest
from hashbench.core.options import explaining
from hashbench.data.dataset import Dataset
from hashbench.data.loaders.loader import Loader
from hashbench.data.modalities import numbered, view_named, views_named
from hashbench.data.neighbours.index import EXACT_UP_TO
from hashbench.data.split import as_count, patterns, query_candidates, query_count
from hashbench.data.units import check_units
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning.entries import DataEntry
from hashbench.experiment.protocol.cells import CONVENTIONS, Cell, parts_of
from hashbench.experiment.protocol.fitting import FEWEST_COMPLETE
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.storage.plans import DataSummary, PlannedData


def summarise(loader: Loader, dataset: Dataset, fingerprint: str) -> DataSummary:
    queries, separate = query_count(dataset, loader.query_size), int(dataset.train_only.sum())
    database = ~dataset.fixed_queries & ~dataset.train_only
    candidates, is_drawn = len(query_candidates(dataset)), not dataset.fixed_queries.any()
    items = int(database.sum()) - is_drawn * queries
    if not 1 <= queries <= candidates or items < (1 if separate else FEWEST_COMPLETE):
        raise InputError(
            f"{queries:,} queries do not suit {len(dataset):,} examples, of which {candidates:,} can be one: "
            f"it takes at least 1 query, with a label, and {FEWEST_COMPLETE} examples to train on. Set the "
            "data set's `queries` option, as in `queries: 0.2`."
        )
    if loader.scale is None:
        for name, view, present in zip(
            loader.modality_names(), dataset.views, dataset.observed.T, strict=True
        ):
            check_units(name, view, present)
    counts = Counter(patterns(dataset.observed[database]).tolist())
    counts[2 ** len(dataset.views) - 1] -= is_drawn * queries
    trained_items = None
    if separate:
        identities = dataset.identities()
        trained_items = int(np.isin(identities[database], identities[dataset.train_only]).sum())
    return DataSummary(
        fingerprint=fingerprint,
        digest=dataset.digest,
        modalities=loader.modality_names(),
        features=[view.shape[1] for view in dataset.views],
        rows=len(dataset),
        queries=queries,
        database=items,
        trainable=separate or items,
        fixed_split=bool(dataset.fixed_queries.any()),
        separate_train=bool(separate),
        numbers=sum(2 * view.nnz if issparse(view) else view.size for view in dataset.views),
        whole=bool(dataset.observed.all()),
        facts=dataset.facts,
        patterns=counts,
        trained_items=trained_items,
    )


def plan_data(config: Config, entry: DataEntry, summary: DataSummary) -> PlannedData:
    names = summary.modalities
    with explaining(f"datasets.{entry.name}.train"):
        train = _training_sizes(entry.loader.train, summary)
    with explaining(f"missing, on {entry.name}"):
        missing = [word if word == "even" else numbered([view_named(word, names)]) for word in config.missing]
    with explaining(f"query, on {entry.name}"):
        queries = [numbered(views_named(text, names)) for text in config.query or names]
    with explaining(f"database, on {entry.name}"):
        databases = [database_named(text, names) for text in config.database]

    named = list(dict.fromkeys(Cell(database, query) for database in databases for query in queries))
    cells = [cell for cell in named if parts_of(cell, len(names), separate=False)]
    if not cells:
        raise InputError(
            f"on {entry.name}, every `query` uses all the modalities, which leaves none for the "
            f"`{databases[0]}` database. Use `heldout`, or name the database's modalities, as in "
            f"`database: {'+'.join(names)}`."
        )
    exact_up_to = {"auto": EXACT_UP_TO, "exact": summary.rows, "approximate": 0}
    return PlannedData(
        name=entry.name,
        title=entry.title,
        loader=entry.kind,
        summary=summary,
        centre=entry.loader.centre,
        scale=True if entry.loader.scale is None else entry.loader.scale,
        normalize=entry.loader.normalisations(),
        train=train,
        approximate=[size for size in train if size > exact_up_to[config.neighbours]],
        missing=list(dict.fromkeys(missing)),
        cells=cells,
        skipped=[cell for cell in named if cell not in cells],
    )


def database_named(text: str, names: Sequence[str]) -> str:
    """A convention, or modalities by their numbers."""
    if text in CONVENTIONS:
        return text
    try:
        return numbered(views_named(text, names))
    except InputError:
        if "+" in text:
            raise
        raise InputError(
            f"'{text}' is not 'unified', 'cross' or 'heldout', nor a modality. "
            f"{suggest(text, [*CONVENTIONS, *names])}"
        ) from None


def _training_sizes(given: Sequence[float] | None, summary: DataSummary) -> list[int]:
    sizes = sorted({as_count(size, summary.trainable) for size in given or [summary.trainable]})
    source = "training part" if summary.separate_train else "database"
    if given and not FEWEST_COMPLETE <= sizes[0] <= sizes[-1] <= summary.trainable:
        wrong = sizes[0] if sizes[0] < FEWEST_COMPLETE else sizes[-1]
        raise InputError(
            f"{wrong:,} training rows cannot be drawn from a {source} of {summary.trainable:,}. "
            "Set `train` to "
            f"a count from {FEWEST_COMPLETE} to {summary.trainable:,}, or remove it to train on all."
        )
    return sizes


def setting_of(loader: Loader, data: PlannedData, train: int, pdr: float, missing: str, seed: int) -> Setting:
    """Ways of asking for the same split give the same setting, and so share their fits."""
    return Setting(
        queries=float(loader.query_size),
        seed=seed,
        pdr=pdr,
        train=None if train == data.summary.trainable else train,
        missing=None if missing == "even" or pdr == 0 else int(missing) - 1,
        centre=data.centre,
        scale=data.scale,
        exact_neighbours=train not in data.approximate,
    )
