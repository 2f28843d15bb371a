from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import trees
from albums import BOTH
from helpers import cli, config, real, write
from scipy.sparse import issparse

from hashbench.data.files.formats.lines import read_flags, read_names
from hashbench.data.loaders.downloads import Folder
from hashbench.data.loaders.info import chance_precision
from hashbench.data.loaders.mirflickr import _LABEL_FILES
from hashbench.data.loaders.nuswide import NusWideFeatures, NusWidePhotos

pytestmark = pytest.mark.usefixtures("home")


def test_nuswide_keeps_well_tagged_images_and_the_commonest_tags(home):
    words, tags, labels = trees.nuswide(home / "nuswide")
    keep = np.array([len(own) >= 10 for own in tags])
    counts = Counter(tag for own in tags for tag in own)
    commonest = sorted(counts, key=lambda tag: (-counts[tag], tag))[:150]
    data = NusWideFeatures(tags=150).load()
    assert np.array_equal(data.views[0], words[keep]) and np.array_equal(data.labels, labels[keep])
    assert issparse(data.views[1]) and data.facts.paper is None
    assert np.array_equal(
        data.views[1].toarray(), np.array([[tag in own for tag in commonest] for own in tags])[keep]
    )
    top = labels[:, np.argsort(-labels.sum(axis=0), kind="stable")[:10]]
    assert np.array_equal(NusWideFeatures(min_tags=0, concepts=10).load().labels, top[top.any(axis=1)])


def test_a_short_tag_list_and_a_subset_of_concepts_are_named(home):
    trees.nuswide(home / "nuswide")
    result = cli(
        "run",
        config(datasets={"loader": "nuswide", "concepts": 21, "tags": 50, "min_tags": 0}, metrics="map"),
        "--out",
        "o",
    )
    assert "lists 2,100 tags, not the official 5,018" in result.stderr
    assert "the 21 commonest concepts" in Path("o/table.tex").read_text()


def test_the_real_labels_have_their_known_counts(monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(real("nuswide").parent))
    folder = Folder("nuswide")
    concepts = read_names(folder.find("Concepts81.txt"))
    labels = np.column_stack([read_flags(folder.find(f"Labels_{name}.txt")) for name in concepts])
    assert (*labels.shape, labels.sum(), (~labels.any(axis=1)).sum()) == (269_648, 81, 503_848, 60_301)
    commonest = np.argsort(-labels.sum(axis=0))
    assert [labels[:, commonest[:n]].any(axis=1).sum() for n in (10, 21)] == [186_577, 195_834]
    flickr = np.load(real("mirflickr25k/labels38.npz"))
    assert {f"{name}.txt" for name in flickr["names"]} == set(_LABEL_FILES)
    assert chance_precision(flickr["labels"] > 0) == pytest.approx(0.540, abs=5e-4)


def test_nuswides_photographs_with_a_concept_and_an_official_tag():
    top = Path("data/nuswide")
    _, tags, labels = trees.nuswide(top)
    write(top / "ImageList/Imagelist.txt", "".join(f"f{i % 4}\\{i}.jpg\n" for i in range(60)))
    (
        write(top / "TagList1k.txt", "sky\nsea\n"),
        write(top / "AllTags1k.txt", "".join(f"{i % 2}\t{int(i % 3 == 0)}\t\n" for i in range(60))),
    )
    for i in range(60):
        write(top / f"Flickr/f{i % 4}/{i}.jpg", "")
    assert [set(text.split()) for (text,) in NusWidePhotos(min_tags=0, **BOTH).items().texts] == tags
    items = NusWidePhotos(min_tags=0, concepts=5, common_tags=1000, **BOTH).items()
    commonest = [concept for concept, _ in Counter(dict(enumerate(labels.sum(axis=0)))).most_common(5)]
    kept = [i for i in range(60) if labels[i, commonest].any() and (i % 2 or i % 3 == 0)]
    assert items.images == [f"f{i % 4}/{i}.jpg" for i in kept]
    assert items.texts == [[" ".join(["sky"] * (i % 2) + ["sea"] * (i % 3 == 0))] for i in kept]
