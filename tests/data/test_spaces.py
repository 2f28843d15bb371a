import numpy as np
import pytest
from helpers import cli, config, dataset, own_data, real, separated

from hashbench.baselines import SharedITQ
from hashbench.data.dataset import Facts, assemble
from hashbench.data.files.file_loader import File
from hashbench.data.spaces import why_spaces_differ
from hashbench.evaluation import evaluate
from hashbench.experiment import fit


@pytest.mark.parametrize("width", [4, 16, 256])
def test_views_of_one_space_are_told_from_rotated_ones(width):
    rng = np.random.default_rng(0)
    (X,), classes = separated(300, 5, [width], distance=1)
    Y = 3 * X + 2 * rng.normal(size=X.shape) + 20
    assert not why_spaces_differ(dataset([X, Y], classes))
    rotations = (np.linalg.qr(rng.normal(size=(width, width)))[0] for _ in range(20))
    assert sum(bool(why_spaces_differ(dataset([X, Y @ Q], classes))) for Q in rotations) >= 19


def test_two_encoders_have_two_spaces():
    (X,), classes = separated(50, 5, [8], distance=1)

    def made_by(*names):
        facts = Facts(encoders=[{"name": name, "revision": "1"} for name in names])
        return assemble([("I", X.copy()), ("T", X.copy())], np.eye(5, dtype=bool)[classes], facts=facts)

    assert "different encoders, dino and minilm" in why_spaces_differ(made_by("dino", "minilm"))
    assert not why_spaces_differ(made_by("clip", "clip"))


def test_shared_itq_is_refused_until_the_space_is_stated():
    views, classes = separated(200, 4, (16, 16), distance=1)
    config(datasets=own_data(views, classes), methods="shared-itq")
    assert "`space: shared`" in cli("run", "c.yaml", "--dry-run", status=2).stderr
    cli("run", "c.yaml", "--dry-run", "--set", "datasets.0.space=shared")
    with pytest.raises(ValueError, match="needs views that lie in one space"):
        fit(SharedITQ(), views, 8)
    assert len(fit(SharedITQ(), views, 8, space="shared").codes) == 200


@pytest.mark.parametrize(
    ("file", "differ"), [("small/coco_siglip.npz", False), ("large/fashion41k.npz", True)]
)
def test_real_encoders(file, differ):
    data = File(path=str(real(file)), views=["image", "text"], labels="labels").load()
    assert bool(why_spaces_differ(data)) == differ


def test_shared_itq_closes_the_gap_between_views_with_no_pair():
    (X,), classes = separated(300, 5, [16], 1.5)
    views, observed = (
        [X, 3 * X + np.random.default_rng(1).normal(size=X.shape) + 20],
        np.eye(2, dtype=bool)[np.arange(300) % 2],
    )
    hasher = fit(SharedITQ(), views, 16, observed=observed)
    assert (
        evaluate(hasher.encode(views[0], 0), hasher.encode(views[1], 1), classes, classes, "map")["map"]
        > 0.85
    )
    assert "76 and 64 features" in cli("run", config(methods="shared-itq"), status=2).stderr
