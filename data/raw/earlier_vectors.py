"""The migration of the vectors that hashbench 0.2.0 stored, in format 1.

That release prepared or pooled some kinds of item wrongly, and its files do not say which. So the items are
sorted into batches that it treated alike, and a few items of each batch are encoded again. If their vectors
agree, all the vectors of that batch are copied to today's store. The old files are left as they are.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.raw.encoders import Encoder, are_alike, load_encoder
from hashbench.data.raw.photos import is_plain, photo
from hashbench.data.raw.vectors import Vectors

_CHECKED_ITEMS = 4
_SPECIAL_TOKENS = 8
"""A tokenizer adds fewer than this many tokens of its own to a text."""


def earlier_store(store: Vectors) -> Vectors:
    return Vectors(store.encoder, store.kind, version=1)


def carry_over(store: Vectors, items: Sequence[str], device: str = "cpu", download: bool = False) -> None:
    """Copy the earlier vectors of these items to the store, if the encoder shows that they are right."""
    earlier = earlier_store(store)
    if not earlier.files():
        return
    revision = earlier.about()["revision"]
    if store.about()["revision"] not in (None, revision):
        return
    descriptions = earlier.descriptions(store.absent(items))
    if not descriptions:
        return
    try:
        encoder = load_encoder(store, device, download, revision)
    except InputError:
        return  # The items count as not extracted, and `extract` says why the encoder cannot be had.

    batches = defaultdict(list)
    for item, preprocessing in descriptions.items():
        if store.kind == "image" or _is_cut_alike(item, preprocessing, encoder.about["preprocessing"]):
            batches[preprocessing, _treatment(item, store.kind)].append(item)
    vectors = dict(zip(descriptions, earlier.read(list(descriptions)), strict=True))
    right = []
    for batch in batches.values():
        if _are_right(encoder, store.kind, batch, vectors):
            right += batch
    if right:
        store.add(encoder.about, right, np.array([vectors[item] for item in right]))


def _treatment(item: str, kind: str) -> str:
    """Return a name that is shared by the items whose earlier vectors are all right or all wrong."""
    if kind == "text":
        return "lower case" if item == item.lower() else "capitals"
    if is_plain(item):
        return "plain"
    return item  # An unusual image is checked on its own.


def _is_cut_alike(text: str, earlier: str, today: str) -> bool:
    """Return whether two descriptions of the preprocessing surely leave the same part of this text."""
    limits = {int(limit) for limit in re.findall(r"cut at (\d+) tokens", f"{earlier} {today}")}
    # Each remaining token covers at least one byte.
    return len(limits) == 1 or len(text.encode(errors="replace")) + _SPECIAL_TOKENS <= min(limits)


def _are_right(encoder: Encoder, kind: str, items: list[str], vectors: dict[str, np.ndarray]) -> bool:
    checked = items[:: 1 + len(items) // _CHECKED_ITEMS]
    try:
        inputs: list[Any] = [photo(item) if kind == "image" else item for item in checked]
    except InputError:
        return False
    return are_alike(encoder.vectors(encoder.prepared(inputs)), np.array([vectors[item] for item in checked]))
