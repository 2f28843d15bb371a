"""What is plotted is what the CSV files say."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, config, in_ci, means, python, rows, slow
from matplotlib.figure import Figure

from hashbench.experiment.protocol.trial import Trial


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


def lines_of(axes):
    return [line.get_xydata() for line in axes.lines]


def test_curves_are_added_with_no_training_and_drawn_as_their_csv_says(drawn, monkeypatch):
    cli("run", config(methods=["cvh", "sm2h"], seeds=2, metrics="precision@30", figures=None), "--out", "o")
    assert not drawn, "one point makes no figure"
    monkeypatch.setattr(Trial, "fit", None)
    cli("run", "c.yaml", "--out", "o", "--set", "curves=[pr, topn, radius]")
    for figure, curve in zip(drawn, ["pr", "topn", "radius"], strict=True):
        methods = ["CVH"] if curve == "radius" else ["CVH", "SM2H", "Chance"]
        for line, method in zip(lines_of(figure.axes[1]), methods, strict=True):
            points = rows("o/curves.csv", curve=curve, method=method, query=2)
            assert line == pytest.approx(np.array([(row["x"], row["y"]) for row in points], float))
    (at_30,) = rows("o/curves.csv", curve="pr", method="SM2H", query=1, at=30)
    assert float(at_30["y"]) == pytest.approx(means("o", method="SM2H", query=1)[0])
    assert "Points are left out where codesets have no Hamming radius" in Path("o/report.md").read_text()


def test_convergence_times_and_a_heat_map_show_their_csv(drawn):
    swept = {"method": "cmfh", "mu": [1, 100], "gamma": [0.01, 0.1, 1]}
    largest = {"train": 200}
    figures = [
        {"kind": "convergence", "only": largest},
        {"kind": "time", "bands": False},
        {"kind": "heatmap", "x": "gamma", "y": "mu", "only": largest},
    ]
    config(
        datasets={"loader": "mfeat", "train": [100, 200]},
        methods=swept,
        metrics="map",
        timing=True,
        figures=figures,
    )
    cli("run", "c.yaml", "--out", "o")
    convergence, times, heat = drawn
    first = {"param_mu": 1, "param_gamma": 0.01}
    objective = np.array([float(row["objective"]) for row in rows("o/objectives.csv", **first, **largest)])
    assert lines_of(convergence.axes[0])[0][:, 1] == pytest.approx(objective / objective[0])
    seconds = [(row["train"], row["fit_seconds"]) for row in rows("o/times.csv", **first)]
    assert (
        lines_of(times.axes[0])[0] == pytest.approx(np.array(seconds, float))
        and not times.axes[0].collections
    )
    expected = [
        [means("o", param_mu=mu, param_gamma=g, query=1, **largest)[0] for g in swept["gamma"]]
        for mu in swept["mu"]
    ]
    assert heat.axes[0].images[0].get_array().data == pytest.approx(np.array(expected))


def test_a_dozen_lines_differ_without_their_colours(drawn):
    methods = [{"method": "cvh", "name": f"M{number}"} for number in range(12)]
    cli(
        "run",
        config(methods=methods, bits=[4, 8], metrics="map", figures={"x": "bits", "chance": False}),
        "--out",
        "o",
    )
    lines = drawn[0].axes[0].lines
    assert len({line.get_marker() for line in lines}) == len(lines) == 12 and drawn[0].get_figwidth() < 3.5


def test_a_figure_is_drawn_again_only_if_what_it_shows_has_changed(drawn):
    def run(seeds=2, **change):
        figures = [
            {"name": "line", "x": "pdr"} | change,
            {"name": "map", "kind": "heatmap", "only": {"pdr": 0}},
        ]
        methods = {"method": "cvh", "ridge": [0.1, 1], "balance": [1, 2]}
        before = len(drawn)
        cli(
            "run",
            config(methods=methods, pdr=[0, 0.3], seeds=seeds, metrics="map", figures=figures),
            "--out",
            "o",
        )
        return len(drawn) - before, Path("o/line.png").read_bytes()

    count, first = run()
    assert count == 2
    assert run() == (0, first)
    Path("o/line.png").write_bytes(b"Not the figure.")
    assert run() == (1, first)
    _, relabelled = run(xlabel="Missing")
    assert relabelled != first
    before = len(drawn)
    cli("report", "o")
    assert len(drawn) == before + 2


def test_a_figure_gains_the_seeds_that_a_later_command_finishes():
    config(pdr=[0, 0.3], seeds=3, metrics="map", figures={"name": "line", "x": "pdr"})
    cli("run", "c.yaml", "--out", "whole")
    cli("run", "c.yaml", "--out", "o", "--shard", "0/2")
    cli("report", "o")
    assert Path("o/line.png").read_bytes() != Path("whole/line.png").read_bytes()
    cli("run", "c.yaml", "--out", "o")
    assert Path("o/line.png").read_bytes() == Path("whole/line.png").read_bytes()


@slow
@in_ci
def test_a_stored_experiment_needs_neither_matplotlib_nor_numba():
    cli("run", config(pdr=[0, 0.3], figures=None), "--out", "o")
    python(
        "import sys; from hashbench.cli.main import main\n"
        "try: main(['run', 'c.yaml', '--out', 'o'])\n"
        "except SystemExit as end: assert not end.code and not {'matplotlib', 'numba'} & set(sys.modules)"
    )


TWO = [
    {"loader": "mfeat", "name": name, "train": 200, "queries": count}
    for name, count in (("a", 60), ("b", 70))
]


def test_a_figure_takes_its_scale_labels_limits_size_and_lines(drawn):
    figure = {
        "x": "gamma",
        "lines": "query",
        "xlabel": r"$\gamma$ in US$",
        "ylim": [0.1, 0.9],
        "size": [3.3, 2],
    }
    swept = {"method": "cmfh", "gamma": [0.01, 1, 100]}
    cli(
        "run",
        config(datasets=TWO[0], methods=swept, metrics="map", figures=figure | {"xscale": "linear"}),
        "--out",
        "o",
    )
    ((axes,),) = [figure.axes for figure in drawn]
    assert (axes.get_xscale(), axes.get_ylim(), axes.get_xlabel()) == (
        "linear",
        (0.1, 0.9),
        r"$\gamma$ in US\$",
    )
    assert list(drawn[0].get_size_inches()) == [3.3, 2]
    assert [text.get_text() for text in drawn[0].legends[0].get_texts()] == ["Fou→KL", "KL→Fou", "Chance"]
    assert axes.lines[1].get_ydata() == pytest.approx(means("o", method="CMFH", query=2))


@pytest.mark.parametrize(
    "values", [[0, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000], [0, 0.5, 0.5001, 0.5002, 1]]
)
def test_a_sweep_with_0_is_spread_out_and_its_ticks_do_not_touch(drawn, values):
    cli(
        "run",
        config(datasets=TWO[0], methods={"method": "cvh", "ridge": values}, metrics="map", figures=None),
    )
    axes = drawn[0].axes[0]
    drawn[0].draw_without_rendering()
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert len(boxes) > 1 and all(left.x1 < right.x0 for left, right in itertools.pairwise(boxes))
    gaps = np.diff(axes.transData.transform(axes.lines[0].get_xydata())[:, 0])
    assert gaps.max() < 1.1 * gaps.min() if len(values) > 5 else axes.get_xscale() == "linear"
