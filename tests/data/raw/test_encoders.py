from pathlib import Path

import numpy as np
import pytest
from albums import album, entry, needs_extra
from helpers import cli, config, real, slow

from hashbench.data.loaders.coco import Coco
from hashbench.data.raw import encoders
from hashbench.data.raw.photos import photo

pytestmark = pytest.mark.usefixtures("home")


@needs_extra
@pytest.mark.parametrize(
    ("name", "kind"), [("clip", "image"), ("clip", "text"), ("vit", "image"), ("bert", "text")]
)
def test_a_vector_depends_on_neither_its_batch_nor_the_loading(models, name, kind):
    album(3)
    items = (
        [photo(f"photos/{i}.png") for i in range(3)]
        if kind == "image"
        else ["red", "a long " * 50, "blue hat"]
    )
    first, second = (encoders.Encoder(models[name], kind) for _ in range(2))
    alone = np.vstack([second.vectors(second.prepared([item])) for item in items])
    assert (
        first.vectors(first.prepared(items)) == pytest.approx(alone, abs=1e-5)
        and np.ptp(alone, axis=0).max() > 1e-3
    )


@needs_extra
@pytest.mark.parametrize(
    ("change", "arguments", "words"),
    [
        ({"image": "bert"}, [], "does not encode images"),
        (
            {"image": "nobody/nothing"},
            [],
            "Check the name on the Hugging Face hub, and this machine's network",
        ),
        ({}, ["--device", "cuda:99"], "no device 'cuda:99'"),
    ],
)
def test_an_encoder_that_cannot_be_had_exits_2(models, monkeypatch, change, arguments, words):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    album(3), config(datasets=entry(models) | {key: models.get(name, name) for key, name in change.items()})
    assert words in cli("extract", "c.yaml", *arguments, status=2).stderr


@needs_extra
@slow
@pytest.mark.parametrize(
    ("reference", "options"),
    [
        (
            "coco_resnet_minilm",
            {"image": "microsoft/resnet-50", "text": "sentence-transformers/all-MiniLM-L6-v2"},
        ),
        (
            "coco_siglip",
            dict.fromkeys(["image", "text"], "google/siglip-base-patch16-224") | {"captions": "first"},
        ),
    ],
)
def test_real_encoders_give_the_reference_features(reference, options):
    options, theirs = (
        options | {"path": str(real("coco")), "drop_unlabelled": True},
        np.load(real(f"small/{reference}.npz")),
    )
    cli("extract", config(datasets={"loader": "coco"} | options))
    names = [Path(name).name for name in theirs["files"]]
    places = [names.index(Path(name).name) for name in Coco(**options).items().images]
    for ours, key in zip(Coco(**options).load().views, ["image", "text"], strict=True):
        expected = theirs[key][places].astype(float)
        assert (
            (ours * expected).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(expected, axis=1)
        ).min() > 0.999
