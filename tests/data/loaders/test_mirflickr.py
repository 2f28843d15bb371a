from pathlib import Path

import numpy as np
import pytest
import trees
from albums import BOTH
from helpers import write

from hashbench.data.loaders.mirflickr import MirFlickrFeatures, MirFlickrPhotos

pytestmark = pytest.mark.usefixtures("home")


def test_mirflickr_reads_features_and_either_set_of_labels(home):
    views, labels = trees.mirflickr(home / "mirflickr25k")
    data = MirFlickrFeatures().load()
    assert all(map(np.allclose, data.views, views)) and np.array_equal(data.labels, labels)
    assert np.array_equal(MirFlickrFeatures(labels=24).load().labels, labels[:, :24])
    assert len(MirFlickrFeatures(drop_unlabelled=True).load()) == labels.any(axis=1).sum() < 60


def test_mirflickrs_photographs_with_a_label_and_a_common_tag():
    top = Path("data/mirflickr25k")
    _, labels = trees.mirflickr(top)
    tags = [{f"t{i % 7}", f"rare{i}"} if i % 5 else set() for i in range(60)]
    for i, own in enumerate(tags):
        (
            write(top / f"mirflickr/meta/tags/tags{i + 1}.txt", "\r\n".join(own)),
            write(top / f"mirflickr/im{i + 1}.jpg", ""),
        )
    items = MirFlickrPhotos(labels=24, common_tags=7, drop_unlabelled=True, **BOTH).items()
    kept = [i for i in range(60) if tags[i] and labels[i, :24].any()]
    assert items.images == [f"im{i + 1}.jpg" for i in kept] and items.texts == [[f"t{i % 7}"] for i in kept]
    assert np.array_equal(items.labels, labels[kept, :24]) and Path(items.path(0)).exists()
