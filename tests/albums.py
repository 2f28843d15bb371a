"""A small manifest of made-up photographs, and config entries that load it."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from helpers import write
from PIL import Image

needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra `extract`")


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
