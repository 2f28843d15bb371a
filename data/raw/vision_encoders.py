"""Image encoders, and both halves of a pair such as CLIP. The library transformers runs them."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.raw.model_files import ModelFiles

_DEFAULT_MAX_TOKENS = 512


def is_pair(model: Any) -> bool:
    """Return whether a model, or its class, encodes both images and texts."""
    return hasattr(model, "get_image_features") and hasattr(model, "get_text_features")


def _load_model(files: ModelFiles, device: str) -> tuple[Any, bool]:
    """Return the model, and whether its pooler was trained.

    A classifier's checkpoint, such as ViT's, has no pooler. transformers then makes up a random one.
    """
    import torch
    import transformers

    model, loading_info = transformers.AutoModel.from_pretrained(
        files.name, **files.options(), dtype=torch.float32, output_loading_info=True
    )
    missing = loading_info["missing_keys"]
    if any("pooler" not in key for key in missing):
        raise InputError(
            f"{files.name} lacks some of its weights, such as {min(missing)}. Name another model."
        )
    return model.eval().to(device), not missing


def _at_length_one(values: Any) -> Any:
    import torch

    return torch.nn.functional.normalize(values)


class ImageEncoder:
    def __init__(self, files: ModelFiles, device: str):
        import torch
        import transformers

        self.device = device
        self.model, self.has_pooler = _load_model(files, device)
        self.model.to(memory_format=torch.channels_last)
        self.processor = transformers.AutoImageProcessor.from_pretrained(files.name, **files.options())
        weights = [name for name, _ in self.model.named_parameters()]
        self.has_class_token = any("cls_token" in name or "class_embedding" in name for name in weights)
        self.about = files.describe(self._describe_steps())

    def _describe_steps(self) -> str:
        settings = self.processor.to_dict()
        keys = ("size", "crop_size", "crop_pct", "resample", "image_mean", "image_std")
        shown = {key: settings[key] for key in keys if settings.get(key) is not None}
        processor = type(self.processor).__name__
        return f"upright RGB on white, then {processor} with {json.dumps(shown, default=str)}"

    def prepared(self, items: Sequence[Any]) -> Any:
        # A strip that is 1 or 3 pixels high could otherwise be taken for an array with its colours first.
        return self.processor(images=list(items), return_tensors="pt", input_data_format="channels_last")

    def vectors(self, inputs: Any) -> np.ndarray:
        import torch

        with torch.inference_mode():
            return np.asarray(self._pooled(inputs.to(self.device)).cpu().numpy())

    def _pooled(self, inputs: Any) -> Any:
        if is_pair(self.model):
            return _at_length_one(self.model.get_image_features(**inputs).pooler_output)
        output = self.model(**inputs)
        pooled = getattr(output, "pooler_output", None)
        if self.has_pooler and pooled is not None:
            return pooled.flatten(1)
        if self.has_class_token:
            return output.last_hidden_state[:, 0]
        return output.last_hidden_state.mean(dim=1)


class PairedTextEncoder:
    """The half of a pair that encodes texts."""

    def __init__(self, files: ModelFiles, device: str, prompt: str | None):
        import transformers

        self.device = device
        self.prompt = prompt or ""
        self.model, _ = _load_model(files, device)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(files.name, **files.options())
        text_config = self.model.config.get_text_config()
        positions = getattr(text_config, "max_position_embeddings", _DEFAULT_MAX_TOKENS)
        self.max_tokens = min(positions, self.tokenizer.model_max_length)
        # Every SigLIP model was trained on lower case, but the tokenizer of SigLIP 2 keeps capitals.
        self.needs_lower_case = self.model.config.model_type.startswith("siglip")
        steps = f"cut at {self.max_tokens} tokens, then its text tower, at length 1"
        if self.needs_lower_case:
            steps = f"in lower case, {steps}"
        if self.prompt:
            steps = f"after the prompt {self.prompt!r}, {steps}"
        self.about = files.describe(steps)

    def prepared(self, items: Sequence[str]) -> Any:
        texts = [self.prompt + text for text in items]
        if self.needs_lower_case:
            texts = [text.lower() for text in texts]
        # SigLIP was trained on texts of one length, and gives other vectors for any other padding.
        return self.tokenizer(
            texts, padding="max_length", truncation=True, max_length=self.max_tokens, return_tensors="pt"
        )

    def vectors(self, inputs: Any) -> np.ndarray:
        import torch

        with torch.inference_mode():
            values = self.model.get_text_features(**inputs.to(self.device)).pooler_output
            return np.asarray(_at_length_one(values).cpu().numpy())
