"""Text encoders. The library sentence-transformers knows each model's pooling, prompt and length."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.raw.model_files import ModelFiles

_SETTINGS_FILES = ("sentence_bert_config.json", "config_sentence_transformers.json")


class SentenceEncoder:
    """`prompt` is put before each text. With None, the model's own default prompt is used, if it has one."""

    def __init__(self, files: ModelFiles, device: str, prompt: str | None):
        import torch
        from huggingface_hub.constants import HF_HUB_CACHE
        from sentence_transformers import SentenceTransformer

        self.files = files
        self.model = SentenceTransformer(
            files.name,
            **files.options(),
            device=device,
            cache_folder=HF_HUB_CACHE,
            # A model's own settings could otherwise ask for its weights to be unpickled in full.
            model_kwargs={"dtype": torch.float32, "weights_only": True},
        )
        if prompt is None:
            prompt = self.model.prompts.get(self.model.default_prompt_name)
        self.prompt = prompt or ""
        self.about = files.describe(self._describe_steps())

    def _describe_steps(self) -> str:
        steps = [f"cut at {self.model.max_seq_length} tokens"]
        if self.prompt:
            steps.insert(0, f"after the prompt {self.prompt!r}")
        for module in self.model:
            if hasattr(module, "pooling_mode"):
                steps.append(f"then {module.pooling_mode} pooling")
            elif type(module).__name__ not in ("Transformer", "Normalize"):
                steps.append(f"then a {type(module).__name__} layer")
        return ", ".join([*steps, "at length 1"])

    def check_has_its_settings(self) -> None:
        """Refuse a model whose settings may be on the hub and are not here.

        The library would then use the mean and the longest length, whatever the model was trained with.
        """
        needed = ["modules.json", *_SETTINGS_FILES] if self.files.find("modules.json") else ["modules.json"]
        for file in needed:
            if self.files.is_unknown(file):
                raise InputError(
                    f"the settings of the encoder {self.files.name} are unknown, because its {file} is not "
                    "on this machine and the Hugging Face hub cannot be reached. Run `hashbench extract` "
                    "once with a network, or copy the model's whole folder to this machine and give that "
                    "folder in place of the name."
                )

    def prepared(self, items: Sequence[str]) -> Any:
        return list(items)

    def vectors(self, inputs: Any) -> np.ndarray:
        values = self.model.encode(
            inputs,
            prompt=self.prompt,
            batch_size=len(inputs),
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        return np.asarray(values)
