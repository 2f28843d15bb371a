"""A bag of words takes its words from the training texts that a method may see, and from no others."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from albums import album, entry, needs_extra
from helpers import cli, config, rows, write
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from hashbench.data.loaders.manifest import Manifest
from hashbench.data.sparse import as_dense
from hashbench.experiment import load
from hashbench.experiment.protocol.trial import Setting

pytestmark = [pytest.mark.usefixtures("home"), needs_extra]


@pytest.mark.parametrize("size", [5, 12, 500])
def test_each_split_has_the_commonest_words_of_its_visible_training_texts(models, size):
    album(), cli("extract", config(datasets=entry(models)))
    loader = Manifest(path="items.csv", image=models["vit"], text={"bow": size}, normalize=["none", "l2"])
    texts = np.array([own[0] for own in loader.items().texts])
    for seed in range(3):
        trial = Setting(0.2, seed, 0.4).trial(loader.load())
        counter = CountVectorizer(binary=True, stop_words=["the"])
        counts = (
            counter.fit_transform(texts[trial.split.train[trial.split.observed[:, 1]]]).toarray().sum(axis=0)
        )
        chosen = np.argsort(-counts, kind="stable")[:size]
        expected = normalize(counter.transform(texts).toarray()[:, chosen])
        bag = as_dense(trial.dataset.views[1])
        assert bag[:, : len(chosen)] == pytest.approx(expected) and not bag[:, len(chosen) :].any()


def test_a_word_of_the_queries_alone_reaches_neither_a_model_nor_an_export(models):
    lines = Path(album()).read_text().splitlines()
    config(datasets=entry(models, queries={"last": 20}), methods="pm2h", metrics="map")
    cli("extract", "c.yaml"), cli("run", "c.yaml", "--out", "before")
    write("items.csv", "\n".join([*lines[:-20], *(line.replace(";The", ";zebra") for line in lines[-20:])]))
    cli("run", "c.yaml", "--out", "after")
    assert rows("before/runs.csv") == rows("after/runs.csv")

    (model,) = Path("after/models").glob("*.h5")
    vocabulary = load(model).about["encoders"][1]["vocabulary"]
    assert len(vocabulary) == 7 and "zebra" not in vocabulary
    cli("export", "c.yaml", "--out", "x")
    expected = [[word in line.replace(";", " ").split() for word in vocabulary] for line in lines[1:]]
    for name in "items", "items_pdr0_seed0":
        assert np.array_equal(as_dense(scipy.io.loadmat(f"x/{name}.mat")["X2"]), expected)


def test_an_edit_to_a_rare_word_is_noticed(models):
    album(), cli("extract", config(datasets=entry(models), metrics="map"))
    cli("run", "c.yaml")
    write("items.csv", Path("items.csv").read_text().replace("no44", "other"))
    assert "To be trained" in cli("run", "c.yaml", "--dry-run").output
