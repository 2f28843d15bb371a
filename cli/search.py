"""`hashbench search`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.cli.output import note
from hashbench.core.errors import InputError, suggest
from hashbench.core.options import matching
from hashbench.data.loaders import photo_locations
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.encoders import Encoder
from hashbench.data.raw.photos import photo
from hashbench.data.raw.words import bag_of_words, words_of
from hashbench.evaluation.nearest import nearest
from hashbench.experiment import load
from hashbench.experiment.storage.plans import Plan, PlannedRun
from hashbench.experiment.storage.store import open_experiment


def search(folder: Path, text: str | None, image: Path | None, top: int, **wanted: Any) -> Iterator[str]:
    """A line for each item: its image's name, its distance and its first caption."""
    store, plan = open_experiment(folder)
    run = _chosen(plan, wanted)
    if not (path := store.kept_path("models", run.key)).exists():
        raise InputError(
            f"{plan.describe(run)} has no saved model. Run its config with `keep: [codes, models]`, or name "
            "a method that can be saved."
        )
    note(f"Searching with {plan.describe(run)}.")
    summary = plan.data[run.at["dataset"]].summary
    hasher = load(path)
    loader, dataset = photo_locations.load(summary.identity, summary.digest)
    asked = 0 if image else 1
    query = hasher.encode(_features(loader, dataset.facts.encoders[asked], text, image), asked)
    rows = np.flatnonzero(dataset.observed[:, 1 - asked])
    places, distances = nearest(query, hasher.hash_rows({1 - asked: dataset.views[1 - asked]}, rows), top)
    items = loader.items()
    for row, distance in zip(rows[places], distances, strict=True):
        caption = "".join(filter(str.isprintable, " ".join("".join(items.texts[row][:1]).split())))
        yield f"{items.images[row] or '(no image)'}\t{distance:.4g}\t{caption[:100]}"


def _chosen(plan: Plan, wanted: dict[str, Any]) -> PlannedRun:
    """Of the runs that are as `wanted`: the first seed, the longest code and the lowest PDR."""
    runs = [run for run in plan.runs if plan.data[run.at["dataset"]].summary.facts.encoders]
    if not runs:
        raise InputError(
            "this experiment has features only, and no photographs to show. Use `hashbench encode`."
        )
    for key, given in wanted.items():
        values = [{"method": plan.rows[run.row].name, "seed": run.seed, **run.at}[key] for run in runs]
        words = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
        if given is not None:
            word = f"{given:g}" if isinstance(given, float) else str(given)
            if not (found := matching(word, words)):
                raise InputError(
                    f"--{key}: the experiment has no {word}. {suggest(word, dict.fromkeys(words))}"
                )
            runs = [run for run, own in zip(runs, words, strict=True) if own == found]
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
    name, kind = (loader.image, "image") if image else (loader.text, "text")
    encoder = Encoder(str(name), kind, about["revision"], download=False)
    return encoder.vectors(encoder.prepared([item]))
