"""Python's `fit` prepares arrays as a config prepares the same arrays in a file."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import cli, clusters, config, own_data

from hashbench.baselines import CMFH
from hashbench.experiment import fit, load


@pytest.mark.parametrize(
    "options", [{}, {"normalize": "l2"}, {"scale": "columns"}, {"centre": False}, {"zero_is_missing": False}]
)
def test_fit_and_a_config_learn_the_same_codes(options):
    (images, texts), classes = clusters()
    images[:20] = 0
    texts[20:40] = np.nan
    data = own_data([images, texts], classes, **options)
    cli("run", config(datasets=data, methods="cmfh", metrics="map", keep=["codes", "models"]), "--out", "o")
    (path,) = Path("o/codes").glob("*.h5")
    with h5py.File(path) as file:
        is_train = file["is_train"][()].astype(bool)
    from_config = load(Path("o/models", path.name))

    from_python = fit(CMFH(), [images[is_train], texts[is_train]], 8, **options)
    assert np.array_equal(from_python.codes, from_config.codes)
    assert np.array_equal(from_python.encode(texts[40:], 1), from_config.encode(texts[40:], 1))
