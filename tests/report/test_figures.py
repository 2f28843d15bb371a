"""What is plotted is what the CSV files say."""

import numpy as np
import pytest
from helpers import cli, config, rows
from matplotlib.figure import Figure


@pytest.fixture
def drawn(monkeypatch):
    """The figures that a report saves."""
    figures, save = [], Figure.savefig

    def keep(figure, *arguments, **options):
        if figure not in figures:
            figures.append(figure)
        save(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", keep)
    return figures


def test_lines_and_bands_are_the_means_and_intervals(drawn):
    cli(
        "run",
        config(methods=["cvh", "cmfh"], pdr=[0, 0.3, 0.6], seeds=3, metrics="map", figures=None),
        "--out",
        "o",
    )
    (figure,) = drawn
    for query, axes in enumerate(figure.axes, 1):
        lines = [line for line in axes.lines if len(line.get_xdata())]
        for line, method in zip(lines, ["CVH", "CMFH", "Chance"], strict=True):
            expected = [
                (row["pdr"], row["mean"]) for row in rows("o/summary.csv", method=method, query=query)
            ]
            assert line.get_xydata() == pytest.approx(np.array(expected, float))
        bounds = [
            float(row[end])
            for row in rows("o/summary.csv", method="CVH", query=query)
            for end in ("ci_low", "ci_high")
        ]
        assert np.unique(axes.collections[0].get_paths()[0].vertices[:, 1]) == pytest.approx(sorted(bounds))
    assert query == 2
