"""Running an encoder over the items that have no stored vector."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.raw.encoders import load_encoder
from hashbench.data.raw.photos import photo
from hashbench.data.raw.vectors import Vectors

_CPU_BATCH_SIZE = {"image": 8, "text": 64}
_GPU_BATCH_FACTOR = 8
# The new vectors are saved to a file as soon as either of these limits is reached.
_MAX_UNSAVED_SECONDS = 20
_MAX_UNSAVED_ITEMS = 4096


def extract(store: Vectors, todo: list[str], device: str, advance: Callable[[int], None]) -> list[str]:
    """Encode and store some items, and return a message for each unreadable one.

    `advance` is called with the number of items in each finished batch.
    """
    encoder = load_encoder(store, device)
    batches = in_batches(todo, store.kind, device)
    faults: list[str] = []
    unsaved: dict[str, np.ndarray] = {}

    def read_batch(batch: list[str]) -> tuple[list[str], Any]:
        """Return the items that can be read, and the model's input for those items."""
        readable = {}
        for item in batch:
            try:
                readable[item] = photo(item) if store.kind == "image" else item
            except InputError as error:
                faults.append(str(error))
        if not readable:
            return [], None
        return list(readable), encoder.prepared(list(readable.values()))

    def save() -> None:
        if unsaved:
            store.add(encoder.about, list(unsaved), np.array(list(unsaved.values())))
        unsaved.clear()

    # The next batch is read while the model works on this one.
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(read_batch, batches[0])
        last_save = time.monotonic()
        try:
            for batch, next_batch in pairwise([*batches, []]):
                names, inputs = reading.result()
                reading = reader.submit(read_batch, next_batch)
                if names:
                    unsaved.update(zip(names, encoder.vectors(inputs), strict=True))
                advance(len(batch))
                if len(unsaved) >= _MAX_UNSAVED_ITEMS or time.monotonic() - last_save > _MAX_UNSAVED_SECONDS:
                    save()
                    last_save = time.monotonic()
        finally:
            save()
    return faults


def in_batches(items: list[str], kind: str, device: str) -> list[list[str]]:
    if kind == "text":
        items = sorted(items, key=len)  # Texts of about one length need the least padding.
    size = _CPU_BATCH_SIZE[kind]
    if device != "cpu":
        size *= _GPU_BATCH_FACTOR
    return [items[start : start + size] for start in range(0, len(items), size)]
