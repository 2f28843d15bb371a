"""Running an encoder over the items that have no stored vector."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from tqdm import tqdm

from hashbench.core.errors import InputError
from hashbench.data.raw.encoders import Encoder
from hashbench.data.raw.photos import photo
from hashbench.data.raw.vectors import Vectors

_BATCH = {"image": 8, "text": 64}
_SECONDS_A_FILE, _ITEMS_A_FILE = 20, 4096


def extract(store: Vectors, items: Sequence[str], device: str, say: Callable[[str], None]) -> list[str]:
    """Gives what went wrong with each item that could not be read. The others are stored."""
    todo = store.absent(items)
    say(
        f"{store.kind.capitalize()}s, {store.encoder}: {len(items) - len(todo):,} stored, {len(todo):,} to "
        "do."
    )
    if not todo:
        return []
    encoder, faults = Encoder(store.encoder, store.kind, store.about()["revision"], device), []
    if store.kind == "text":
        todo.sort(key=len)  # Texts of one length need the least padding.
    size = _BATCH[store.kind] * (1 if device == "cpu" else 8)
    batches = [todo[start : start + size] for start in range(0, len(todo), size)]

    def prepared(batch: list[str]) -> tuple[list[str], Any]:
        readable = {}
        for item in batch:
            try:
                readable[item] = photo(item) if store.kind == "image" else item
            except InputError as error:
                faults.append(str(error))
        return list(readable), readable and encoder.prepared(list(readable.values()))

    done: dict[str, np.ndarray] = {}

    def save() -> float:
        if done:
            store.add(encoder.about, list(done), np.array(list(done.values())))
        done.clear()
        return time.monotonic()

    # The next batch is read while the model works on this one.
    with ThreadPoolExecutor(1) as reader, tqdm(total=len(todo), unit=store.kind, mininterval=1) as progress:
        coming, saved = reader.submit(prepared, batches[0]), save()
        try:
            for batch, following in zip(batches, [*batches[1:], []], strict=True):
                names, inputs = coming.result()
                coming = reader.submit(prepared, following)
                done |= zip(names, encoder.vectors(inputs), strict=True) if names else ()
                progress.update(len(batch))
                if len(done) >= _ITEMS_A_FILE or time.monotonic() - saved > _SECONDS_A_FILE:
                    saved = save()
        finally:
            save()
    return faults
