from pathlib import Path

import pytest
from albums import BOTH, album
from helpers import cli, config, write

from hashbench.data.raw import encoders

pytestmark = pytest.mark.usefixtures("home")


@pytest.mark.parametrize(
    ("datasets", "words"),
    [
        ({"loader": "manifest", "path": "items.csv"} | BOTH, "pip install '.[extract]'"),
        (
            {"loader": "manifest", "path": "elsewhere/items.csv"} | BOTH,
            "3 of the manifest's 3 images are absent",
        ),
        (
            {"loader": "manifest", "path": "c.yaml"} | BOTH,
            "no column called image or text",
        ),
        ({"loader": "coco", "path": "photos"} | BOTH, "has no folder train2017/"),
        ({"loader": "coco", "image": "some/model"}, "Name both encoders"),
        ({"loader": "mirflickr25k"} | BOTH, "lacks files"),
        ("mfeat", "nothing to extract"),
    ],
)
def test_a_wrong_setup_exits_2_with_the_remedy(monkeypatch, datasets, words):
    monkeypatch.setattr(encoders, "find_spec", lambda name: None)
    write("elsewhere/items.csv", Path(album(3)).read_text())
    assert words in cli("extract", config(datasets=datasets), status=2).stderr
