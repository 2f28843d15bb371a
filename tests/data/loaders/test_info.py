import pytest
import trees
from helpers import cli

from hashbench.data.loaders.info import chance_precision

pytestmark = pytest.mark.usefixtures("home")


def test_info_says_what_is_found_and_what_is_missing(home):
    _, _, labels = trees.nuswide(home / "nuswide")
    assert chance_precision(labels) == pytest.approx((labels @ labels.T).mean())
    assert "Chance precision" in cli("data", "info", "NUSWIDE").stdout
    (home / "nuswide/deep/er/BoW_int.dat").unlink()
    result = cli("data", "info", "nuswide", status=2)
    assert "Found: Concepts81.txt" in result.stdout and result.output.count("- BoW_int.dat") == 1
    assert "unrar" in cli("data", "fetch", "nuswide", status=2).stderr
