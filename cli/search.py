"""`hashbench search`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.cli import new_items
from hashbench.cli.messages import tell
from hashbench.core.cache import cached
from hashbench.core.digests import Arrays
from hashbench.core.errors import InputError
from hashbench.core.sourcecode import source_digest
from hashbench.data.files.formats.cells import printable
from hashbench.data.loaders import photo_locations
from hashbench.data.raw.items import IMAGE_VIEW, TEXT_VIEW
from hashbench.data.raw.new_items import features_of
from hashbench.data.raw.vectors import image_stamp
from hashbench.evaluation.codes import Codes
from hashbench.evaluation.searching import nearest
from hashbench.experiment.storage.models import chosen_model, chosen_run, model_of
from hashbench.experiment.storage.store import open_experiment
from hashbench.hashing.hasher import Hasher

_MAX_CAPTION_LENGTH = 100


def search_new_items(
    model: Path,
    text: str | None,
    image: Path | None,
    among: str,
    top: int,
    device: str,
    code: str | None,
    **wanted: Any,
) -> Iterator[str]:
    """Yield a line for each photograph, with its distance, or for each text, with its number and distance."""
    hasher, run = chosen_model(model, wanted, code)
    if run:
        tell(f"Searching with {run}.")
    with new_items.showing_progress():
        if new_items.are_photographs(among):
            paths = new_items.image_paths([among])
            query = _query_code(hasher, text, image, device)
            codes = hasher.encode(_image_features(hasher, among, paths, device), IMAGE_VIEW)
            columns = [(_one_line(printable(path)), "") for path in paths]
        else:
            numbers, texts = new_items.texts_in(among)
            query = _query_code(hasher, text, image, device)
            codes = hasher.encode_texts(texts, device)
            columns = [(str(number), _shortened(found)) for number, found in zip(numbers, texts, strict=True)]
    (rows,), (distances,) = nearest(query, codes, top)
    for row, distance in zip(rows, distances, strict=True):
        name, caption = columns[row]
        yield f"{name}\t{distance:.4g}\t{caption}".rstrip()


def _image_features(hasher: Hasher, among: str, paths: list[str], device: str) -> np.ndarray:
    """The features are cached, so that another search of the same photographs is quick."""
    about = hasher.encoder_of(IMAGE_VIEW)

    def build() -> Arrays:
        return {"features": features_of(paths, "image", about, device)}

    stamps = [[path, image_stamp(path)] for path in paths]
    version = [stamps, source_digest(features_of.__module__)]
    return cached("photographs", [about, str(Path(among).absolute())], version, build)["features"]


def search_own_items(
    model: Path, text: str | None, image: Path | None, top: int, device: str, code: str | None, **wanted: Any
) -> Iterator[str]:
    """Yield a line for each of the experiment's items: its image, its distance and its caption."""
    if model.is_file():
        raise InputError(f"{model} is one model, with no photographs. Say what to search with --among.")
    store, plan = open_experiment(model)
    run = chosen_run(plan, wanted)
    data = plan.data_of(run)
    if not data.facts.encoders:
        raise InputError(
            f"{data.name} has features only, and no photographs to show. Use `hashbench encode`."
        )
    hasher = model_of(store, plan, run, code)
    tell(f"Searching with {plan.describe(run)}.")
    loader, dataset = photo_locations.load(data.identity, data.digest)
    if dataset.words:
        dataset = dataset.with_vocabulary(hasher.encoder_of(TEXT_VIEW)["vocabulary"])
    # The data set's encoders still give the features that the model was trained on, and are known to be here.
    encoders = list(dataset.facts.encoders)
    for view, vectors in enumerate(loader.stores()):
        encoders[view] = encoders[view] | {"name": vectors.encoder}
    hasher = replace(hasher, about=hasher.about | {"encoders": encoders})

    searched_view = TEXT_VIEW if image else IMAGE_VIEW
    rows = np.flatnonzero(dataset.observed[:, searched_view])
    if searched_view in dataset.repeated_views:
        rows = dataset.one_for_each_item(rows)
    database = hasher.hash_rows({searched_view: dataset.views[searched_view]}, rows)
    (places,), (distances,) = nearest(_query_code(hasher, text, image, device), database, top)
    items = loader.items()
    for row, distance in zip(rows[places], distances, strict=True):
        caption = _shortened(items.texts[row][0]) if items.texts[row] else ""
        yield f"{items.images[row] or '(no image)'}\t{distance:.4g}\t{caption}"


def _query_code(hasher: Hasher, text: str | None, image: Path | None, device: str) -> Codes:
    return hasher.encode_images([image], device) if image else hasher.encode_texts([text or ""], device)


def _shortened(caption: str) -> str:
    return _one_line(caption)[:_MAX_CAPTION_LENGTH]


def _one_line(text: str) -> str:
    return "".join(character for character in " ".join(text.split()) if character.isprintable())
