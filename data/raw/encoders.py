"""Pretrained encoders, from the Hugging Face hub or a folder. No code from a model's repository is run."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.devices import has_device
from hashbench.core.errors import InputError

_LONGEST_TEXT = 512


class Encoder:
    """Of images or of texts.

    Attributes:
        about: Its name, revision and preprocessing.
    """

    def __init__(
        self, name: str, kind: str, revision: str | None = None, device: str = "cpu", download: bool = True
    ):
        """`kind` is image or text."""
        if not all(map(find_spec, ("torch", "transformers"))):
            raise InputError(
                f"{name} needs the extra hashbench[extract]. In a clone, run: pip install '.[extract]'"
            )
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.kind, self.device, is_folder = kind, _checked_device(device), Path(name).is_absolute()
        self._name, self._options = (
            name,
            {"revision": revision if not is_folder else None, "local_files_only": not download},
        )
        with _loading(name):
            safe = self._options | {"trust_remote_code": False}
            config = Path(transformers.utils.cached_file(name, "config.json", **self._options))
            self.model, found = transformers.AutoModel.from_pretrained(
                name, **safe, dtype=torch.float32, output_loading_info=True
            )
            self.is_pair = hasattr(self.model, "get_image_features") and hasattr(
                self.model, "get_text_features"
            )
            if not self.is_pair and (self.model.main_input_name == "pixel_values") != (kind == "image"):
                raise InputError(f"{name} does not encode {kind}s. Name another model under `{kind}`.")
            reader = transformers.AutoImageProcessor if kind == "image" else transformers.AutoTokenizer
            self.reader = reader.from_pretrained(name, **safe)
            steps = self._image_steps() if kind == "image" else self._text_steps()
        # A classifier's checkpoint, such as ViT's, has no pooler. A random one would be made up for it.
        self.has_pooler = not found["missing_keys"]
        if any("pooler" not in key for key in found["missing_keys"]):
            raise InputError(
                f"{name} lacks some of its weights, such as {min(found['missing_keys'])}. Name another model."
            )
        self.model.eval().to(self.device)
        if kind == "image":
            self.model.to(memory_format=torch.channels_last)
        self.about = {
            "name": Path(name).name if is_folder else name,
            "revision": revision if is_folder else config.parent.name,
            "preprocessing": steps,
        }

    def _image_steps(self) -> str:
        settings = self.reader.to_dict()
        shown = ("size", "crop_size", "crop_pct", "resample", "image_mean", "image_std")
        own = json.dumps({key: settings[key] for key in shown if settings.get(key) is not None}, default=str)
        return f"upright RGB on white, then {type(self.reader).__name__} with {own}"

    def _text_steps(self) -> str:
        """A sentence encoder's own files state its pooling and its longest text."""
        positions = getattr(self.model.config.get_text_config(), "max_position_embeddings", _LONGEST_TEXT)
        stated = self._file("sentence_bert_config.json").get("max_seq_length") or positions
        self.longest = min(stated, self.reader.model_max_length)
        modes = [
            key
            for key, used in self._file("1_Pooling/config.json").items()
            if key.startswith("pooling_mode_") and used
        ]
        has_layers = any("Dense" in module["type"] for module in self._file("modules.json"))
        if has_layers or modes not in ([], ["pooling_mode_mean_tokens"], ["pooling_mode_cls_token"]):
            raise InputError(
                f"{self._name} pools its tokens by neither their mean nor the first. Name another model."
            )
        self.first_token = modes == ["pooling_mode_cls_token"]
        pooling = (
            "its text tower"
            if self.is_pair
            else "the first token"
            if self.first_token
            else "the tokens' mean"
        )
        return f"cut at {self.longest} tokens, then {pooling}, at length 1"

    def _file(self, name: str) -> Any:
        from transformers.utils import cached_file

        quiet = {
            "_raise_exceptions_for_missing_entries": False,
            "_raise_exceptions_for_connection_errors": False,
        }
        path = cached_file(self._name, name, **self._options, **quiet)
        return json.loads(Path(path).read_bytes()) if path else {}

    def prepared(self, items: Sequence[Any]) -> Any:
        """The model's input for a batch of photographs or texts."""
        if self.kind == "image":
            return self.reader(images=list(items), return_tensors="pt")
        # SigLIP was trained on texts of one length, and gives other vectors for any other padding.
        padding = "max_length" if self.is_pair else "longest"
        return self.reader(
            list(items), padding=padding, truncation=True, max_length=self.longest, return_tensors="pt"
        )

    def vectors(self, inputs: Any) -> np.ndarray:
        import torch

        with torch.inference_mode():
            inputs = inputs.to(self.device)
            if self.is_pair:
                values = getattr(self.model, f"get_{self.kind}_features")(**inputs).pooler_output
            elif self.kind == "image":
                output = self.model(**inputs)
                pooled = getattr(output, "pooler_output", None) if self.has_pooler else None
                values = output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)
            else:
                tokens, mask = self.model(**inputs).last_hidden_state, inputs["attention_mask"][:, :, None]
                values = tokens[:, 0] if self.first_token else (tokens * mask).sum(dim=1)
            at_length_1 = self.is_pair or self.kind == "text"
            return np.asarray(
                (torch.nn.functional.normalize(values) if at_length_1 else values).cpu().numpy()
            )


def _checked_device(device: str) -> str:
    if not has_device(device.lower()):
        raise InputError(
            f"PyTorch finds no device '{device}' on this machine. Give cpu, or a GPU such as cuda."
        )
    return device.lower()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The hub's client and transformers raise many kinds.
        raise InputError(
            f"cannot load the encoder {name}: {' '.join(str(error).split())[:300]}\nCheck the name on the "
            "Hugging Face hub, and this machine's network. With none, copy the model here and give its "
            "folder. A model that needs code of its own is not supported."
        ) from None
