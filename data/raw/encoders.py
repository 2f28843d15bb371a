"""Pretrained encoders, from the Hugging Face hub or a folder. No program in a model's repository is run."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.devices import has_device
from hashbench.core.errors import InputError

_DEFAULT_MAX_TOKENS = 512
_MEAN_POOLING = "pooling_mode_mean_tokens"
_FIRST_TOKEN_POOLING = "pooling_mode_cls_token"


class Encoder:
    """A model that turns images or texts into vectors.

    Args:
        name: A name on the Hugging Face hub, or the absolute path of a folder.
        kind: `image` or `text`.
        revision: The revision on the hub. For a folder, it is only recorded in `about`.
        device: Where the model runs, such as cpu or cuda.
        download: Whether files that are not on this machine may be downloaded.

    Attributes:
        about: The encoder's name, revision and preprocessing.
        has_two_towers: Whether the model encodes both images and texts, as CLIP does.
    """

    def __init__(
        self, name: str, kind: str, revision: str | None = None, device: str = "cpu", download: bool = True
    ):
        if not all(map(find_spec, ("torch", "transformers"))):
            raise InputError(
                f"{name} needs the extra hashbench[extract]. In a clone, run: pip install '.[extract]'"
            )
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.kind = kind
        self.device = _checked_device(device)
        is_folder = Path(name).is_absolute()
        self._name = name
        self._hub_options = {"revision": None if is_folder else revision, "local_files_only": not download}
        with _loading(name):
            safe_options = self._hub_options | {"trust_remote_code": False}
            config_file = Path(transformers.utils.cached_file(name, "config.json", **self._hub_options))
            self.model, loading_info = transformers.AutoModel.from_pretrained(
                name, **safe_options, dtype=torch.float32, output_loading_info=True
            )
            towers = "get_image_features", "get_text_features"
            self.has_two_towers = all(hasattr(self.model, tower) for tower in towers)
            if not self.has_two_towers:
                takes_images = self.model.main_input_name == "pixel_values"
                if takes_images != (kind == "image"):
                    raise InputError(f"{name} does not encode {kind}s. Name another model under `{kind}`.")
            if kind == "image":
                self.processor = transformers.AutoImageProcessor.from_pretrained(name, **safe_options)
                preprocessing = self._describe_image_steps()
            else:
                self.processor = transformers.AutoTokenizer.from_pretrained(name, **safe_options)
                self.max_tokens = self._max_tokens()
                self.uses_first_token = self._uses_first_token()
                preprocessing = self._describe_text_steps()
        # A classifier's checkpoint, such as ViT's, has no pooler. transformers then makes up a random one,
        # which must not be used.
        missing_weights = loading_info["missing_keys"]
        self.has_pooler = not missing_weights
        if any("pooler" not in key for key in missing_weights):
            raise InputError(
                f"{name} lacks some of its weights, such as {min(missing_weights)}. Name another model."
            )
        self.model.eval().to(self.device)
        if kind == "image":
            self.model.to(memory_format=torch.channels_last)
        self.about = {
            "name": Path(name).name if is_folder else name,
            # The hub's cache keeps a model's files in a folder that is named for the revision.
            "revision": revision if is_folder else config_file.parent.name,
            "preprocessing": preprocessing,
        }

    def _describe_image_steps(self) -> str:
        settings = self.processor.to_dict()
        keys = ("size", "crop_size", "crop_pct", "resample", "image_mean", "image_std")
        shown = {key: settings[key] for key in keys if settings.get(key) is not None}
        processor = type(self.processor).__name__
        return f"upright RGB on white, then {processor} with {json.dumps(shown, default=str)}"

    def _describe_text_steps(self) -> str:
        if self.has_two_towers:
            pooling = "its text tower"
        elif self.uses_first_token:
            pooling = "the first token"
        else:
            pooling = "the tokens' mean"
        return f"cut at {self.max_tokens} tokens, then {pooling}, at length 1"

    def _max_tokens(self) -> int:
        """Return the length at which texts are cut. A sentence encoder states it in a file of its own."""
        text_config = self.model.config.get_text_config()
        positions = getattr(text_config, "max_position_embeddings", _DEFAULT_MAX_TOKENS)
        stated = self._read_json("sentence_bert_config.json").get("max_seq_length")
        return min(stated or positions, self.processor.model_max_length)

    def _uses_first_token(self) -> bool:
        """Return whether a text's vector is that of its first token, and not the mean over its tokens."""
        settings = self._read_json("1_Pooling/config.json")
        modes = [key for key, is_used in settings.items() if key.startswith("pooling_mode_") and is_used]
        has_more_layers = any("Dense" in module["type"] for module in self._read_json("modules.json"))
        if has_more_layers or modes not in ([], [_MEAN_POOLING], [_FIRST_TOKEN_POOLING]):
            raise InputError(
                f"{self._name} pools its tokens by neither their mean nor the first. Name another model."
            )
        return modes == [_FIRST_TOKEN_POOLING]

    def _read_json(self, name: str) -> Any:
        """Return the content of one of the model's files, or an empty dictionary if it has no such file."""
        from transformers.utils import cached_file

        quiet = {
            "_raise_exceptions_for_missing_entries": False,
            "_raise_exceptions_for_connection_errors": False,
        }
        path = cached_file(self._name, name, **self._hub_options, **quiet)
        return json.loads(Path(path).read_bytes()) if path else {}

    def prepared(self, items: Sequence[Any]) -> Any:
        """Return the model's input for a batch of photographs or texts."""
        if self.kind == "image":
            return self.processor(images=list(items), return_tensors="pt")
        # SigLIP was trained on texts of one length, and gives other vectors for any other padding.
        padding = "max_length" if self.has_two_towers else "longest"
        return self.processor(
            list(items), padding=padding, truncation=True, max_length=self.max_tokens, return_tensors="pt"
        )

    def vectors(self, inputs: Any) -> np.ndarray:
        """Return one vector for each item of a batch that `prepared` has made."""
        import torch

        with torch.inference_mode():
            inputs = inputs.to(self.device)
            if self.has_two_towers:
                tower = getattr(self.model, f"get_{self.kind}_features")
                values = tower(**inputs).pooler_output
            elif self.kind == "image":
                values = self._image_vectors(inputs)
            else:
                values = self._text_vectors(inputs)
            if self.has_two_towers or self.kind == "text":
                values = torch.nn.functional.normalize(values)
            return np.asarray(values.cpu().numpy())

    def _image_vectors(self, inputs: Any) -> Any:
        output = self.model(**inputs)
        pooled = getattr(output, "pooler_output", None)
        if self.has_pooler and pooled is not None:
            return pooled.flatten(1)
        return output.last_hidden_state[:, 0]

    def _text_vectors(self, inputs: Any) -> Any:
        tokens = self.model(**inputs).last_hidden_state
        is_token = inputs["attention_mask"][:, :, None]
        if self.uses_first_token:
            return tokens[:, 0]
        # The sum serves as the mean, because the vector is scaled to length 1 afterwards.
        return (tokens * is_token).sum(dim=1)


def _checked_device(device: str) -> str:
    if not has_device(device.lower()):
        raise InputError(
            f"PyTorch finds no device '{device}' on this machine. Give cpu, or a GPU such as cuda."
        )
    return device.lower()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Turn any failure to load the model into an InputError that says what to check."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The hub's client and transformers raise many kinds.
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"cannot load the encoder {name}: {cause}\nCheck the name on the "
            "Hugging Face hub, and this machine's network. With none, copy the model here and give its "
            "folder. A model that needs code of its own is not supported."
        ) from None
