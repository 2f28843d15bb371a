import pytest

from hashbench.hashing.costs import Pace, Shape, paced_seconds


@pytest.mark.parametrize("pace", [Pace(digits_seconds=0.1, nus_wide_seconds=15), (0.1, 15)])
def test_the_estimate_gives_both_measured_times(pace):
    digits = Shape(rows=1600, widths=(76, 64), numbers=140, labels=10)
    nus_wide = Shape(rows=100_000, widths=(500, 1000), numbers=530, labels=81)
    assert paced_seconds(pace, digits, 32) == pytest.approx(0.1)
    assert paced_seconds(pace, nus_wide, 64) == pytest.approx(15)
