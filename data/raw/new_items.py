"""The features of new photographs and texts, made exactly as those that a model was trained on.

A model describes each of its encoders in a mapping, here called `about`. That has the encoder's name, its
revision and its preprocessing, or else the vocabulary of a bag of words.
"""

import json
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.errors import InputError, StorageError, abridged
from hashbench.core.files import data_folder, slug, write_text
from hashbench.core.progress import report_progress
from hashbench.data.raw.encoders import Encoder, load_encoder
from hashbench.data.raw.extraction import in_batches
from hashbench.data.raw.photos import photo
from hashbench.data.raw.vectors import Vectors
from hashbench.data.raw.words import bag_of_words, words_of
from hashbench.data.view import Matrix

_FOLDER_REVISION_LENGTH = 64
"""The revision of an encoder in a folder is a digest of this length. A revision on the hub is shorter."""


class UnknownWordsWarning(UserWarning):
    """Some texts have no word that a bag of words knows."""


def features_of(items: Sequence[str], kind: str, about: dict[str, Any], device: str) -> Matrix:
    """Return a row for each item. `kind` is `image` if the items are paths of images, or else `text`."""
    if "vocabulary" in about:
        return _bag(items, about)
    store = Vectors(_located(about), kind, about.get("prompt"))
    distinct = list(dict.fromkeys(items))
    # An item that was extracted has its stored vector, which another batch might round differently.
    vectors = store.known(distinct, about["revision"], about["preprocessing"])
    todo = [item for item in distinct if item not in vectors]
    for batch in in_batches(todo, kind, device):
        encoder = _encoder(store.encoder, kind, store.prompt, about["revision"], device)
        _check_preprocessing(encoder.about, about)
        inputs = [photo(item) if kind == "image" else item for item in batch]
        vectors.update(zip(batch, encoder.vectors(encoder.prepared(inputs)), strict=True))
        report_progress(f"Encoding {kind}s", len(vectors), len(distinct))
    return np.array([vectors[item] for item in items])


def _bag(texts: Sequence[str], about: dict[str, Any]) -> Matrix:
    vocabulary = about["vocabulary"]
    bag = bag_of_words([words_of([text], about["are_tags"]) for text in texts], vocabulary)
    unknown = [repr(text[:40]) for text, count in zip(texts, np.diff(bag.indptr), strict=True) if not count]
    if len(unknown) == len(texts):
        raise InputError(
            "the model knows none of these words, because its bag of words holds only the commonest words "
            f"of the training texts. Use words that the model knows, such as {', '.join(vocabulary[:5])}."
        )
    if unknown:
        warnings.warn(
            f"{len(unknown):,} of the texts have no word that the model knows: {abridged(unknown)}. These "
            "texts all get the same code, which says nothing about their content.",
            UnknownWordsWarning,
            stacklevel=4,
        )
    return bag


@lru_cache(maxsize=2)
def _encoder(name: str, kind: str, prompt: str | None, revision: str, device: str) -> Encoder:
    """Load one revision of an encoder. It is downloaded only if this machine lacks it."""
    store = Vectors(name, kind, prompt)
    with suppress(InputError):
        return load_encoder(store, device, download=False, revision=revision)
    return load_encoder(store, device, download=True, revision=revision)


def _check_preprocessing(today: dict[str, Any], trained: dict[str, Any]) -> None:
    if today["preprocessing"] != trained["preprocessing"]:
        raise InputError(
            f"this machine would prepare the input of {trained['name']} in another way than was used for "
            "training.\n"
            f"In training: {trained['preprocessing']}\n"
            f"Here: {today['preprocessing']}\n"
            "Use the same versions of hashbench and its libraries as in training, or run `hashbench "
            "extract` and `hashbench run` again."
        )


def remember_folder(store: Vectors) -> None:
    """Record where an encoder's folder is, beside the stored features. A model's file holds no path."""
    if store.folder_revision:
        with suppress(StorageError):  # The data may be read-only.
            write_text(_record_of(store.folder_revision), json.dumps(store.encoder))


def _record_of(revision: str) -> Path:
    return data_folder() / "features" / ".encoders" / f"{slug(revision)}.json"


def _located(about: dict[str, Any]) -> str:
    """Return the encoder's name on the hub, or else the path of a folder that holds its very files."""
    if len(about["revision"]) != _FOLDER_REVISION_LENGTH:
        return str(about["name"])
    folders = [Path(about["name"]).absolute()]
    with suppress(OSError, ValueError):
        folders.insert(0, Path(json.loads(_record_of(about["revision"]).read_bytes())))
    for folder in folders:
        if folder.is_dir() and Vectors(str(folder), "image").folder_revision == about["revision"]:
            return str(folder)
    raise InputError(
        f"the model was trained with an encoder from a folder called {about['name']}, which has moved or "
        "changed, or is not on this machine. Put that folder, or a link to it, in the current folder."
    )
