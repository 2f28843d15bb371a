import numpy as np
from helpers import ROOT

from hashbench.data.raw.vectors import Vectors


def test_features_of_format_1_still_open(monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(ROOT / "tests/stored/features-1"))
    store = Vectors("example/encoder", "text")
    assert store.about()["revision"] == "0123456789abcdef"
    assert np.array_equal(store.read(["the sea", "a red car"]), np.eye(3, 4)[[2, 0]])
