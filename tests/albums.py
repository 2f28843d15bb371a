"""A small manifest of made-up photographs, and config entries that load it."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, config, write
from PIL import Image

from hashbench.experiment.config import yamlfile
from hashbench.experiment.config.schema import load_config
from hashbench.experiment.planning.entries import data_entries

needs_extra = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the extra `extract`")


COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220)}
BOTH = {"image": "some/model", "text": {"bow": 5}}


def album(count=45):
    """A manifest of noisy patches of three colours."""
    rng, lines = np.random.default_rng(0), ["Image;Text;Labels"]
    Path("photos").mkdir()
    for i in range(count):
        name, colour = list(COLOURS.items())[i % 3]
        Image.fromarray(rng.normal(colour, 20, (20, 24, 3)).clip(0, 255).astype(np.uint8)).save(
            f"photos/{i}.png"
        )
        lines.append(f"photos/{i}.png;The {name} {rng.choice(['car', 'box', 'wall', 'hat'])} no{i};{name}")
    return write("items.csv", "\n".join(lines))


def entry(models, **options):
    return {"loader": "manifest", "path": "items.csv", "image": models["vit"], "text": {"bow": 7}} | options


def items_of(entry):
    """The items of a config's entry, which need not name its encoders."""
    _, read = load_config(config(datasets=entry | BOTH))
    (loader,) = data_entries(read).values()
    return loader.items()


def proposal(path):
    """The entry that `data info` proposes."""
    said = cli("data", "info", path).stdout
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    return entry


def sentence_model(network, folder, pooling, prompt=None):
    """Save a sentence encoder as its own library does, and return it."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    prompts = {"prompts": {"query": prompt}, "default_prompt_name": "query"} if prompt else {}
    model = SentenceTransformer(modules=[Transformer(network), Pooling(16, pooling)], device="cpu", **prompts)
    model.save(folder, create_model_card=False)
    return model
