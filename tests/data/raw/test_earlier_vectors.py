"""Vectors of format 1 are used if they are right, and never if they are wrong."""

from pathlib import Path

import numpy as np
import pytest
from albums import album, entry, needs_extra, sentence_model
from helpers import cli, config
from PIL import Image

from hashbench.data.raw import encoders
from hashbench.data.raw.earlier_vectors import carry_over, earlier_store
from hashbench.data.raw.photos import photo
from hashbench.data.raw.vectors import Vectors

pytestmark = [pytest.mark.usefixtures("home"), needs_extra]
TEXTS = ["red", "A Blue hat", "green box", "a long green text " * 20]


def store_earlier(store, items, inputs, encoder=None, preprocessing=None):
    """Store the vectors that `inputs` give under the names of the `items`, in format 1."""
    own = encoders.load_encoder(store)
    encoder = encoder or own
    about = own.about | {"preprocessing": preprocessing or own.about["preprocessing"]}
    earlier_store(store).add(about, items, encoder.vectors(encoder.prepared(inputs)))


@pytest.mark.parametrize(
    ("pooling", "prompt", "wrong"), [("mean", None, []), ("cls", None, TEXTS), ("mean", "q ", TEXTS)]
)
def test_texts_that_were_all_pooled_by_the_mean_with_no_prompt(models, pooling, prompt, wrong):
    sentence_model(models["bert"], "model", pooling, prompt)
    store = Vectors(str(Path("model").absolute()), "text")
    store_earlier(store, TEXTS, TEXTS, encoders.load_encoder(Vectors(models["bert"], "text")))
    carry_over(store, TEXTS)
    assert store.absent(TEXTS) == wrong


def test_only_the_texts_that_another_length_may_have_cut_are_wrong(models):
    store = Vectors(models["bert"], "text")
    store_earlier(store, TEXTS, TEXTS, preprocessing="cut at 512 tokens, then the tokens' mean, at length 1")
    carry_over(store, TEXTS)
    assert store.absent(TEXTS) == TEXTS[3:]


def test_only_the_texts_with_capitals_are_wrong_for_siglip_2(models):
    store = Vectors(models["siglip2"], "text")
    keeps_case = encoders.load_encoder(store)
    keeps_case.needs_lower_case = False
    store_earlier(store, TEXTS, TEXTS, keeps_case)
    carry_over(store, TEXTS)
    assert store.absent(TEXTS) == ["A Blue hat"]


def test_run_uses_right_vectors_at_once_and_extract_does_only_the_wrong_ones(models):
    album(), config(datasets=entry(models), metrics="map")
    paths = [str(Path(f"photos/{i}.png").absolute()) for i in range(45)]
    store = Vectors(models["vit"], "image")
    store_earlier(store, paths, list(map(photo, paths)))
    before = {path: path.read_bytes() for path in earlier_store(store).files()}
    cli("run", "c.yaml")
    assert "45 stored, 0 to do" in cli("extract", "c.yaml").stderr

    Image.fromarray(np.tile(np.arange(0, 4096, 128, dtype="u2"), (20, 1))).save(paths[7])
    store_earlier(store, paths[7:8], [Image.new("RGB", (32, 20), "black")])
    assert "Run `hashbench extract`" in cli("run", "c.yaml", status=2).stderr
    assert "44 stored, 1 to do" in cli("extract", "c.yaml").stderr
    assert all(path.read_bytes() == content for path, content in before.items())


def test_vectors_that_cannot_be_checked_are_not_used(models, monkeypatch):
    store = Vectors(models["bert"], "text")
    store_earlier(store, TEXTS, TEXTS)
    monkeypatch.setattr(encoders, "find_spec", lambda name: None)
    carry_over(store, TEXTS)
    assert store.absent(TEXTS) == TEXTS
