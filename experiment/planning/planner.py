"""From a config to the runs that it asks for, each with a key that covers all that can change its codes."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from hashbench.baselines import FilledMethod
from hashbench.core.anonymous import anonymous
from hashbench.core.digests import digest
from hashbench.core.errors import InputError
from hashbench.core.files import slug
from hashbench.core.options import explaining
from hashbench.core.sourcecode import source_digest
from hashbench.data.loaders import photo_locations
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.preprocessing import Preprocessing
from hashbench.experiment.axes import FIT_AXES, Coordinates, combinations, spelled
from hashbench.experiment.config.schema import Config
from hashbench.experiment.planning import checks
from hashbench.experiment.planning.citations import with_citations
from hashbench.experiment.planning.datasets import pairs_at, plan_data, setting_of, summarise
from hashbench.experiment.planning.entries import CHANCE, DataEntry, Variant, data_entries, method_entries
from hashbench.experiment.planning.layout_checks import check_layouts, with_renames
from hashbench.experiment.planning.quoted import quoted_rows
from hashbench.experiment.planning.recipes import NO_NAMES, Data, Recipe
from hashbench.experiment.planning.soundness import Outline
from hashbench.experiment.protocol import scoring, tuning
from hashbench.experiment.protocol.external import External
from hashbench.experiment.protocol.tasks import HELDOUT, Task
from hashbench.experiment.protocol.trial import Lists, Setting
from hashbench.experiment.storage.plans import Origin, Parameters, Plan, PlannedData, PlannedRow, PlannedRun
from hashbench.experiment.storage.records import Wanted
from hashbench.hashing.costs import Cost, Shape
from hashbench.hashing.fitting import MIN_ROWS
from hashbench.hashing.method import uses_labels

_WORTH_LISTS = 5000
_PAIRS_SCORED_A_SECOND = 8e8


@dataclass(frozen=True)
class Experiment:
    config: Config
    plan: Plan
    recipes: dict[str, Recipe]
    """By key. Entries that differ in name alone share one."""
    entries: list[DataEntry]
    variants: list[Variant]
    """One for each of the plan's rows that is run."""
    outlines: dict[str, Outline]
    """Of the data sets that planning had to load."""

    def check_splits(self, recipes: Iterable[Recipe]) -> None:
        """Refuse what cannot work on the data sets that these use. The others are not loaded."""
        used = {recipe.data.summary.digest for recipe in recipes}
        for entry, data in zip(self.entries, self.plan.datasets, strict=True):
            if data.summary.digest in used:
                outline = self.outlines.get(entry.name) or Outline.of(entry.load())
                checks.check_splits(
                    self.config,
                    entry.loader,
                    data,
                    outline,
                    [variant.on(data.name) for variant in self.variants],
                )

    def check_machine(self, recipes: Iterable[Recipe]) -> None:
        """Refuse the methods among these that this machine cannot run."""
        keys = {recipe.key for recipe in recipes}
        used = {(run.row, run.at["dataset"]) for run in self.plan.runs if run.key in keys}
        checks.check_machine([self.variants[row].on(dataset) for row, dataset in used])


def origin_of(config: Path, overrides: Sequence[str], folder: Path) -> Origin:
    path = config.resolve()
    same_drive = path.anchor == folder.resolve().anchor
    relative = os.path.relpath(path, folder.resolve()) if same_drive else str(path)
    changes = [text for text in overrides if not text.strip().lower().startswith("slurm")]
    return Origin.of(str(path), relative, changes)


def plan_experiment(
    name: str,
    config: Config,
    origin: Origin | None = None,
    earlier: Plan | None = None,
    folders: Sequence[Path] = (),
) -> Experiment:
    """A data set is not loaded if the `earlier` plan describes it, and its files are unchanged.

    The plan shows the config's paths relative to the `folders`.
    """
    entries = data_entries(config)
    variants = method_entries(config, [entry.name for entry in entries])
    checks.check_methods(
        config, [form for variant in variants for form in (variant, *variant.per_dataset.values())]
    )
    datasets, outlines = _plan_datasets(config, entries, variants, earlier)
    checks.check_tasks(config, datasets, variants)
    rows = [_row(place, variant, datasets) for place, variant in enumerate(variants)]
    rows += quoted_rows(config, datasets, rows)
    rows.append(PlannedRow(id=len(rows), kind="chance", name=CHANCE, place=len(config.methods)))
    rows, datasets = with_citations(rows, config.bibliography), with_renames(config, datasets)
    check_layouts(config, datasets, rows)
    own: dict[str, object] = {
        "timing": config.is_timed,
        "curves": config.all_curves,
        "names_metrics": config.names_metrics,
    }
    if "keep" not in config.model_fields_set and any(data.summary.facts.encoders for data in datasets):
        own["keep"] = ["codes", "models"]  # `search` needs them.
    wanted = Wanted(**dict(config) | own, scoring_code=source_digest(scoring.__name__))
    runs, recipes = _runs(config, wanted, entries, datasets, variants)
    plan = Plan(
        **dict(config) | {"datasets": datasets, "tuning": dict(config.tuning)},
        name=name,
        origin=origin,
        config=anonymous(config.model_dump(mode="json", exclude_unset=True, exclude={"slurm"}), folders),
        rows=rows,
        wanted=wanted,
        runs=[run for run in runs if run.key],
        without_pairs=[run for run in runs if not run.key],
    )
    return Experiment(config, plan, recipes, entries, variants, outlines)


def _plan_datasets(
    config: Config, entries: list[DataEntry], variants: list[Variant], earlier: Plan | None
) -> tuple[list[PlannedData], dict[str, Outline]]:
    fingerprints = []
    for entry in entries:
        with explaining(f"datasets.{entry.name}"):
            fingerprints.append(digest([entry.loader.fingerprint(), source_digest(summarise.__module__)]))
        checks.check_modalities(entry, variants)
    known = {data.summary.fingerprint: data.summary for data in (earlier.datasets if earlier else [])}
    datasets, outlines = [], {}
    for entry, fingerprint in zip(entries, fingerprints, strict=True):
        if fingerprint not in known:
            dataset = entry.load()
            with explaining(f"datasets.{entry.name}"):
                known[fingerprint] = summarise(entry.loader, dataset, fingerprint)
            outlines[entry.name] = Outline.of(dataset)
            del dataset  # The next one may be as large.
        if isinstance(entry.loader, PhotoLoader) and entry.loader.image:
            photo_locations.save(entry.loader, known[fingerprint].identity)
        datasets.append(plan_data(config, entry, known[fingerprint]))
    return datasets, outlines


def _runs(
    config: Config,
    wanted: Wanted,
    entries: list[DataEntry],
    datasets: list[PlannedData],
    variants: list[Variant],
) -> tuple[list[PlannedRun], dict[str, Recipe]]:
    runs: list[PlannedRun] = []
    recipes: dict[str, Recipe] = {}
    for entry, data in zip(entries, datasets, strict=True):
        for row, variant in enumerate(variant.on(data.name) for variant in variants):
            for at in combinations(
                data.axes | {"dataset": [data.name], "seed": config.seeds}, ["dataset", *FIT_AXES, "seed"]
            ):
                seed, key = at.pop("seed"), ""
                if not variant.method.needs_pairs or pairs_at(data.summary, at) >= MIN_ROWS:
                    with explaining(f"methods.{variant.name}"):
                        recipe = _recipe(config, wanted, entry, data, variant, at, seed)
                    if twin := recipes.get(key := recipe.key):
                        names = recipe.names if recipe.names == twin.names else NO_NAMES
                        recipe = replace(recipe, tasks=sorted({*recipe.tasks, *twin.tasks}), names=names)
                    recipes[key] = recipe
                runs.append(PlannedRun(key=key, row=row, seed=seed, at=at))
    if not recipes:
        raise InputError(
            f"too few complete examples are left for any run: every method here needs {MIN_ROWS} with "
            "every view. Lower `pdr`, or add a method that needs no pairs, such as gsph or amsh."
        )
    return runs, recipes


def _recipe(
    config: Config,
    wanted: Wanted,
    entry: DataEntry,
    data: PlannedData,
    variant: Variant,
    at: Coordinates,
    seed: int,
) -> Recipe:
    registered, method, summary = variant.registered, variant.method, data.summary
    setting, tasks = setting_of(entry.loader, data, at, seed), [task for _, task in data.tasks(at)]
    code, identity, file = registered.code, variant.identity, None
    if isinstance(method, External):
        file = method.source(
            {key: spelled(value) for key, value in at.items()}
            | {"dataset": slug(data.name), "seed": str(seed)}
        )
        identity = file.content_digest()
    if variant.grid:
        code = digest([code, source_digest(tuning.__name__)])

    def key(*rest: object) -> str:
        settings = digest([identity, asdict(setting), wanted.threads, wanted.timing, rest])
        return f"{settings[:20]}-{summary.identity[:12]}-{code[:12]}"

    def cost(rows: int, bits: int) -> Cost:
        return method.cost(
            Shape(rows, tuple(summary.used_features), summary.numbers / summary.rows, summary.labels), bits
        )

    search, search_seconds = None, 0.0
    if variant.grid:
        how, full_size = config.tuning, method.tunes_at_full_size and at["train"] > config.tuning.rows
        search = tuning.Search(
            "",
            variant.grid,
            how.bits or at["bits"],
            how.rows,
            how.folds,
            _judged(tasks, method.separate_codes),
            full_size,
        )
        search = replace(search, key=key(asdict(search) | {"grid": variant.grid_identity}))
        rows, fits = (at["train"], 1) if full_size else (min(how.rows, at["train"]), how.folds)
        # About half of a grid's work is shared between its points.
        search_seconds = fits * len(tuning.points(search.grid)) * cost(rows, search.bits).seconds / 2
    seconds, size = cost(at["train"], at["bits"])
    pairs = summary.queries * sum(
        summary.queries if task.database == HELDOUT else summary.database for task in set(tasks)
    )
    searches = any(tried.neighbours_needed(at["pdr"] > 0 or not summary.whole) for tried in variant.tried)
    return Recipe(
        key=key(
            search and search.key.partition("-")[0], at["bits"], variant.swept if variant.after_tuning else {}
        ),
        data=Data(entry.loader, summary),
        names={"modalities": summary.modalities, "headings": summary.facts.headings},
        setting=setting,
        reference=registered.reference,
        code=registered.code,
        family=_family(variant),
        parameters=variant.given,
        search=search,
        after_tuning=variant.after_tuning,
        file=file,
        bits=at["bits"],
        tasks=sorted(set(tasks)),
        wanted=wanted,
        cost=Cost(
            seconds + pairs / _PAIRS_SCORED_A_SECOND,
            size + 4 * summary.numbers + 3 * summary.rows * summary.labels,
        ),
        search_seconds=search_seconds,
        gpu=max(tried.gpu() for tried in variant.tried),
        neighbour_lists="none"
        if wanted.timing
        else _neighbour_lists(config, data, setting, at["train"], bool(search)),
        needs_neighbours=searches,
    )


def _neighbour_lists(
    config: Config, data: PlannedData, setting: Setting, train: int, is_tuned: bool
) -> Lists:
    """Tuning searches a large training subset again and again, so that gets whichever lists cost less."""
    usual, rows = setting.usual_lists(data.summary.separate_train), data.summary.rows
    if usual == "data set" or not (is_tuned and setting.can_use_lists and train >= _WORTH_LISTS):
        return usual
    splits = len(config.seeds) * len(config.pdr)
    if splits * train**2 < rows**2:
        return "split"
    return "data set" if 3 * train >= rows else "none"  # Else a list would hold too few training rows.


def _judged(tasks: Sequence[Task], separate: bool) -> list[Task]:
    """Tuning scores the config's queries on its first database. It hides nothing more from either."""
    plain = [Task(task.query, task.database, task.count) for task in tasks if task.items(separate)] or [
        Task(task.query, HELDOUT, task.count) for task in tasks
    ]
    return sorted({task for task in plain if task.database == plain[0].database})


def _family(variant: Variant) -> str:
    if variant.registered.used:
        return variant.registered.code  # A plug-in could alter what it is given, so it shares with no other.
    if isinstance(variant.method, FilledMethod) and variant.method.tunes_at_full_size:
        # The linear baselines share the filling-in and the Gram matrices, and keep little else in memory.
        return f"linear, with {variant.method.adapt_preprocessing(Preprocessing())}"
    return variant.registered.reference


def _row(place: int, variant: Variant, datasets: Sequence[PlannedData]) -> PlannedRow:
    method, registered = variant.method, variant.registered
    all_tried = [tried for data in datasets for tried in variant.on(data.name).tried]
    return PlannedRow(
        id=place,
        kind="external" if isinstance(method, External) else "fitted",
        name=variant.name,
        swept=anonymous(variant.swept),
        params=variant.params,
        place=variant.place,
        **dict(variant.shown),
        builtin=None if registered.used else registered.reference,
        citation=vars(registered.kind).get("citation", ""),
        is_published=method.is_published or bool(variant.shown.cite),
        supervised=any(map(uses_labels, all_tried)),
        codes_from_labels=any(uses_labels(tried) and tried.learns_codes for tried in all_tried),
        tuned_at_full_size=method.tunes_at_full_size,
        parameters={data.name: _parameters(variant.on(data.name)) for data in datasets},
    )


def _parameters(variant: Variant) -> Parameters:
    values, grid = anonymous([variant.method.model_dump(mode="json"), variant.grid_identity])
    return Parameters(values=values, grid=grid, limits=variant.limits(), defaults=variant.defaults())
