"""Loading a pretrained encoder, and trying it. No program in a model's repository is run."""

import logging
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np

from hashbench.core.devices import has_device
from hashbench.core.errors import InputError
from hashbench.data.raw.model_files import ModelFiles, short_cause
from hashbench.data.raw.sentence_encoders import SentenceEncoder
from hashbench.data.raw.vectors import Vectors
from hashbench.data.raw.vision_encoders import ImageEncoder, PairedTextEncoder, is_pair

_LIBRARIES = ("torch", "transformers", "sentence_transformers")
_MAX_RELATIVE_DIFFERENCE = 1e-3
"""Round-off moves a vector by less than this share of its length."""


class Encoder(Protocol):
    """A model that turns photographs or texts into vectors."""

    about: dict[str, Any]
    """The encoder's name, revision and preprocessing."""

    def prepared(self, items: Sequence[Any]) -> Any:
        """Return the model's input for a batch of photographs or texts."""

    def vectors(self, inputs: Any) -> np.ndarray:
        """Return one vector for each item of a batch that `prepared` has made."""


def load_encoder(
    store: Vectors, device: str = "cpu", download: bool = True, revision: str | None = None
) -> Encoder:
    """Return the encoder whose vectors belong in this store.

    Args:
        store: It names the model, the kind of item and the prompt.
        device: Where the model runs, such as cpu or cuda.
        download: Whether files that are not on this machine may be downloaded.
        revision: By default, the revision that made the stored vectors, or else the latest.
    """
    if not all(map(find_spec, _LIBRARIES)):
        raise InputError(
            f"the encoder {store.encoder} needs the optional packages of hashbench[extract]. To install "
            "them, run this in your clone of hashbench:\n"
            "  pip install '.[extract]'"
        )
    device = device.lower()
    if not has_device(device):
        raise InputError(
            f"PyTorch finds no device '{device}' on this machine. Give cpu, or a GPU such as cuda."
        )
    _silence_libraries()
    stored = store.about()
    files = ModelFiles(store.encoder, revision or stored["revision"], download)
    with files.loading():
        kinds = _kinds_of_item(files)
        if store.kind not in kinds:
            raise InputError(
                f"{files.name} does not encode {store.kind}s. Name another model under `{store.kind}`."
            )
        if store.kind == "image":
            return ImageEncoder(files, device)
        if "image" in kinds:
            return PairedTextEncoder(files, device, store.prompt)
        encoder = SentenceEncoder(files, device, store.prompt)
        if encoder.about != stored:  # Otherwise it has the settings that were checked for the stored vectors.
            encoder.check_has_its_settings()
        return encoder


def _silence_libraries() -> None:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)


def _kinds_of_item(files: ModelFiles) -> list[str]:
    """Return which of `image` and `text` the model encodes."""
    import transformers

    if not files.find("config.json") and files.find("modules.json"):
        return ["text"]  # A sentence encoder may keep its network in a sub-folder.
    config = transformers.AutoConfig.from_pretrained(files.name, **files.options())
    model_class = transformers.MODEL_MAPPING[type(config)]
    if is_pair(model_class):
        return ["image", "text"]
    takes_images = getattr(model_class, "main_input_name", "") == "pixel_values"
    return ["image"] if takes_images else ["text"]


def try_encoder(store: Vectors, device: str) -> None:
    """Refuse an encoder unless it gives one vector for an item, and the same one when it is loaded again.

    Some models hide parts of an item at random, and a library fills any absent weights at random.
    """
    first, second = (_trial_vectors(store, device) for _ in range(2))
    remedy = f"Name another model under `{store.kind}`."
    if first.ndim != 2 or not np.isfinite(first).all():
        raise InputError(
            f"{store.encoder} does not give one vector of numbers for each {store.kind}. {remedy}"
        )
    if not are_alike(first, second):
        raise InputError(
            f"{store.encoder} gave two different vectors for the same {store.kind}. The model either draws "
            f"random numbers or lacks some of its weights. {remedy}"
        )


def _trial_vectors(store: Vectors, device: str) -> np.ndarray:
    encoder = load_encoder(store, device)
    item = _trial_image() if store.kind == "image" else "A red car beside a tree."
    try:
        return encoder.vectors(encoder.prepared([item]))
    except Exception as error:  # Each kind of model fails in its own way.
        raise InputError(
            f"{store.encoder} cannot encode a trial {store.kind}: {short_cause(error)}\nName another model "
            f"under `{store.kind}`."
        ) from None


def _trial_image() -> Any:
    from PIL import Image

    return Image.fromarray(np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8))


def are_alike(first: np.ndarray, second: np.ndarray) -> bool:
    """Return whether two matrices hold the same vectors, apart from round-off."""
    if first.shape != second.shape:
        return False
    distances = np.linalg.norm(first - second, axis=1)
    return bool((distances <= _MAX_RELATIVE_DIFFERENCE * np.linalg.norm(first, axis=1)).all())
