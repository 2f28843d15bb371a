from pathlib import Path

import pytest
import trees
from trees import files

from hashbench.data.loaders.nuswide import NusWideFeatures

pytestmark = pytest.mark.usefixtures("home")


def test_the_cache_is_used_and_is_rebuilt_when_damaged(home, monkeypatch):
    trees.nuswide(home / "nuswide")
    before, clean = files(home), NusWideFeatures().load().digest
    with monkeypatch.context() as patch:
        patch.setattr(NusWideFeatures, "parse", None)
        assert NusWideFeatures().load().digest == clean
    (cached,) = Path("cache").glob("*.h5")
    content = cached.read_bytes()
    for damaged in content[:3000], content[:30_000] + b"\x55" * 64 + content[30_064:]:
        cached.write_bytes(damaged)
        assert NusWideFeatures().load().digest == clean and cached.read_bytes() != damaged
    assert files(home) == before
