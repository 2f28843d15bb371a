"""`hashbench search`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.cli.output import tell
from hashbench.core.errors import InputError, suggest
from hashbench.core.options import matching
from hashbench.data.loaders import photo_locations
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.encoders import load_encoder
from hashbench.data.raw.photos import photo
from hashbench.data.raw.words import bag_of_words, words_of
from hashbench.evaluation.nearest import nearest
from hashbench.experiment import load
from hashbench.experiment.axes import spelled
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.store import open_experiment

_IMAGE_VIEW = 0
_TEXT_VIEW = 1


def search(folder: Path, text: str | None, image: Path | None, top: int, **wanted: Any) -> Iterator[str]:
    """A line for each item: its image's name, its distance and its first caption."""
    store, plan = open_experiment(folder)
    run = _chosen_run(plan, wanted)
    path = store.kept_path("models", run.key)
    if not path.exists():
        raise InputError(
            f"{plan.describe(run)} has no saved model. Run its config with `keep: [codes, models]`, or name "
            "a method that can be saved."
        )
    tell(f"Searching with {plan.describe(run)}.")
    data = plan.data_of(run)
    hasher = load(path)
    loader, dataset = photo_locations.load(data.identity, data.digest)
    query_view = _IMAGE_VIEW if image else _TEXT_VIEW
    searched_view = _TEXT_VIEW if image else _IMAGE_VIEW
    encoders = hasher.about["encoders"]
    if dataset.words:
        dataset = dataset.with_vocabulary(encoders[_TEXT_VIEW]["vocabulary"])
    features = _features(loader, encoders[query_view], text, image)
    query = hasher.encode(features, query_view)
    rows = np.flatnonzero(dataset.observed[:, searched_view])
    database = hasher.hash_rows({searched_view: dataset.views[searched_view]}, rows)
    places, distances = nearest(query, database, top)
    items = loader.items()
    for row, distance in zip(rows[places], distances, strict=True):
        caption = _one_line(items.texts[row][0]) if items.texts[row] else ""
        yield f"{items.images[row] or '(no image)'}\t{distance:.4g}\t{caption[:100]}"


def _one_line(text: str) -> str:
    return "".join(character for character in " ".join(text.split()) if character.isprintable())


def _chosen_run(plan: Plan, wanted: dict[str, Any]) -> PlannedRun:
    """Among the runs that are as `wanted`, return that of the first seed, longest code and lowest PDR."""
    runs = [run for run in plan.runs if plan.data_of(run).facts.encoders]
    if not runs:
        raise InputError(
            "this experiment has features only, and no photographs to show. Use `hashbench encode`."
        )
    for option, given in wanted.items():
        if given is None:
            continue
        places = [{"method": plan.rows[run.row].name, "seed": run.seed, **run.at} for run in runs]
        words = [spelled(place[option]) for place in places]
        meant = matching(spelled(given), words)
        if not meant:
            known = suggest(spelled(given), dict.fromkeys(words))
            raise InputError(f"--{option}: the experiment has no {spelled(given)}. {known}")
        runs = [run for run, word in zip(runs, words, strict=True) if word == meant]
    return min(runs, key=lambda run: (run.seed, -run.at["bits"], run.at["pdr"], -run.at["train"]))


def _features(loader: PhotoLoader, about: dict[str, Any], text: str | None, image: Path | None) -> Any:
    if "vocabulary" in about:
        bag = bag_of_words([words_of([text or ""], about["are_tags"])], about["vocabulary"])
        if not bag.nnz:
            raise InputError(
                "the bag of words has none of these. Use its own, such as "
                f"{', '.join(about['vocabulary'][:5])}."
            )
        return bag
    item = photo(str(image)) if image else text
    store = loader.stores()[_IMAGE_VIEW if image else _TEXT_VIEW]
    encoder = load_encoder(store, download=False)
    return encoder.vectors(encoder.prepared([item]))
