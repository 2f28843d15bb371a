import numpy as np
import pytest
from helpers import ROOT

from hashbench.data.raw.vectors import Vectors


@pytest.mark.parametrize(("version", "prompt"), [(1, None), (2, "query: ")])
def test_stored_features_still_open(monkeypatch, version, prompt):
    monkeypatch.setenv("HASHBENCH_DATA", str(ROOT / f"tests/stored/features-{version}"))
    store = Vectors("example/encoder", "text", prompt, version)
    assert store.about()["revision"] == "0123456789abcdef"
    assert np.array_equal(store.read(["the sea", "a red car"]), np.eye(3, 4)[[2, 0]])
