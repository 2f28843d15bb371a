import csv
from pathlib import Path

import numpy as np
import pytest
from albums import COLOURS, items_of, needs_extra
from helpers import cli, rows, write
from PIL import Image

from hashbench.core.errors import InputError

pytestmark = pytest.mark.usefixtures("home")
NAMES = [f"{n}_ab.jpg" for n in range(10, 40)]
CAPTIONS = {
    name: [f'A "{list(COLOURS)[n % 3]} {word}, no {n} .' for word in ("car", "box", "hat", "wall", "dog")]
    for n, name in enumerate(NAMES)
}


def unpack(folder, layout):
    """Write the files as Kaggle has them, or as the authors' two archives unpack."""
    images = Path(folder, "Images" if layout == "kaggle" else "Flickr8k_Dataset/Flicker8k_Dataset")
    images.mkdir(parents=True)
    for n, name in enumerate(NAMES):
        Image.new("RGB", (20, 20), (8 * n, 90 * (n % 3), 0)).save(images / name)
    if layout == "kaggle":
        with open(Path(folder, "captions.txt"), "w", newline="") as file:
            lines = [(name, caption) for name in NAMES for caption in CAPTIONS[name]]
            csv.writer(file).writerows([("image", "caption"), *lines])
    else:
        captions = CAPTIONS | {"99_ab.jpg.1": ["It has no image ."]}
        lines = [f"{name}#{n}\t{text}\n" for name, texts in captions.items() for n, text in enumerate(texts)]
        write(Path(folder, "Flickr8k_text/Flickr8k.token.txt"), "".join(lines))


@pytest.mark.parametrize("layout", ["kaggle", "authors"])
def test_both_layouts_give_the_same_items(layout):
    unpack("f", layout)
    items = items_of({"loader": "flickr8k", "path": "f"})
    assert items.images == np.repeat(NAMES, 5).tolist() and Path(items.path(0)).is_file()
    assert items.texts == [[caption] for name in NAMES for caption in CAPTIONS[name]]


def test_the_published_lists_are_the_split_unless_queries_are_stated():
    unpack("f", "authors")
    write("f/Flickr8k_text/Flickr_8k.trainImages.txt", "\n".join(NAMES[10:]))
    write("f/Flickr8k_text/Flickr_8k.testImages.txt", "\r\n".join(NAMES[:4]))
    items = items_of({"loader": "flickr8k", "path": "f"})
    assert items.queries == [True] * 20 + [False] * 100
    assert len(items_of({"loader": "flickr8k", "path": "f", "queries": 5}).images) == 150


def test_absent_files_are_named():
    with pytest.raises(InputError, match=r"holds no Flickr8k\.token\.txt or captions\.txt"):
        items_of({"loader": "flickr8k"})


@needs_extra
def test_the_shipped_config(home, models):
    unpack(home / "flickr8k", "kaggle")
    changes = [
        f"datasets.0.image={models['vit']}",
        f"datasets.0.text={models['bert']}",
        "datasets.0.queries=6",
    ]
    changes = [f"--set={change}" for change in [*changes, "seeds=1", "figures=[]"]]
    cli("extract", "flickr8k", *changes)
    cli("run", "flickr8k", *changes)
    (chance,) = rows("results/flickr8k/runs.csv", method="Chance", metric="median_rank", query=2, bits=32)
    assert float(chance["value"]) == 3.5
