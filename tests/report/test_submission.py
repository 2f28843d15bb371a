"""What an author needs to submit tables and figures as they come."""

import errno
import itertools
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import cli, clusters, config, means, pdflatex, rows, said, write

from hashbench.baselines import CVH
from hashbench.experiment import fit, load
from hashbench.report.figures import drawing

TWO = [
    {"loader": "mfeat", "name": name, "train": 200, "queries": count}
    for name, count in (("a", 60), ("b", 70))
]
BIB = """@string{tip = "IEEE TIP"}
% @article{old, title={Gone}}
@article{me2027, author={{The Authors}}, title={A {T}itle, with an @ sign}, journal=tip, year=2027}
@misc{them, author={{Another Group}}, title={Theirs}, year=2020}
@misc{unused, title={Unused}}
"""


@pytest.fixture
def drawn(monkeypatch):
    figures, saved = [], drawing.saved
    monkeypatch.setattr(
        drawing, "saved", lambda figure, stamps: figures.append(figure) or saved(figure, stamps)
    )
    return figures


def test_per_dataset_gives_the_scores_of_two_configs_and_refits_one():
    methods = {"method": "cmfh", "gamma": 0.1, "mu": [1, 100], "per_dataset": {"B": {"gamma": 5}}}
    text = said(cli("run", config(datasets=TWO, methods=methods, metrics="map"), "--out", "o"))
    assert "Parameters of CMFH are set for each data set" in text
    for data, gamma in zip(TWO, [0.1, 5], strict=True):
        alone = {"method": "cmfh", "gamma": gamma, "mu": [1, 100]}
        cli("run", config("one.yaml", datasets=data, methods=alone, metrics="map"), "--out", data["name"])
        assert rows(f"{data['name']}/runs.csv") == rows("o/runs.csv", dataset=data["name"])
    changed = cli("run", "c.yaml", "--out", "o", "--set", "methods.cmfh.per_dataset.b.gamma=7").stderr
    assert "2 stored, 2 to do" in changed


def test_rows_follow_the_config_and_the_average_is_of_whole_rows():
    write("q.csv", "dataset,bits,query,metric,value,database\nmfeat,8,1,map,0.9,heldout\n")
    methods = ["cvh", {"method": "quoted", "name": "Theirs", "scores": "q.csv"}, "cmfh"]
    cli("run", config(methods=methods, metrics="map", seeds=2, tables={"average": True}), "--out", "o")
    found = re.findall(r"^(\w+).* & \D*([\d.]+|--)\S* \\\\$", Path("o/table.tex").read_text(), re.M)
    expected = {name: f"{means('o', method=name).mean():.3f}" for name in ("CVH", "CMFH", "Chance")}
    assert found[-4:] == [(name, expected.get(name, "--")) for name in ("CVH", "Theirs", "CMFH", "Chance")]


def test_long_headings_leave_eight_columns_in_one_table_and_stay_text():
    names = {"a": "The first collection <b>& 5%", "b": r"Costs $5 or $6 at $\beta_1$"}
    shares = {
        share: f"({100 * share:g} percent partial, [equally] distributed)" for share in (0, 0.2, 0.4, 0.6)
    }
    keys = {"pdr": list(shares), "query": 1, "metrics": "map", "tables": {"columns": ["dataset", "pdr"]}}
    cli("run", config(datasets=TWO, rename={"dataset": names, "pdr": shares}, **keys), "--out", "o")
    source, page = (Path("o", name).read_text() for name in ("table.tex", "report.html"))
    assert source.count(r"\caption") == 1 and r"\$5 or \$6 at $\beta_1$" in source
    assert (
        "<b>&" not in page
        and "&lt;b&gt;&amp; 5%" in page
        and {row["dataset"] for row in rows("o/runs.csv")} == {"a", "b"}
    )
    assert "$5 or $6" in pdflatex("o")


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


@pytest.mark.parametrize("kind", ["[twocolumn]{article}", "{article}", "[journal]{IEEEtran}"])
def test_a_section_states_its_protocol_once_and_compiles(drawn, kind):
    needed = kind.rpartition("{")[2][:-1] + ".cls"
    if not shutil.which("bibtex") or subprocess.run(["kpsewhich", needed], capture_output=True).returncode:
        pytest.skip(f"needs pdflatex, bibtex and {needed}")
    (
        write("my.bib", BIB),
        write("q.csv", "dataset,bits,pdr,query,metric,value,database\na,8,0.2,1,map,0.3,heldout\n"),
    )
    methods = [
        "cvh",
        {"method": "quoted", "name": "Theirs", "scores": "q.csv", "cite": "them"},
        {"method": "cmfh", "name": "w/o text", "lambda": 0.99, "ablation": True},
        {"method": "cmfh", "name": "Ours", "ours": True, "cite": "me2027"},
    ]
    tables = [
        {"name": "main", "blocks": "query", "columns": ["dataset", "pdr"], "average": True},
        {"name": "more", "columns": "pdr", "only": {"dataset": "a", "query": 1}},
    ]
    keys = {"pdr": [0.2, 0.4, 0.6], "seeds": 2, "metrics": "map", "section": True, "bibliography": "my.bib"}
    cli(
        "run",
        config(
            datasets=TWO,
            methods=methods,
            tables=tables,
            figures={"x": "pdr", "panels": ["dataset", "query"]},
            **keys,
        ),
        "--out",
        "o",
    )
    *others, ours, _ = drawn[0].axes[0].lines
    assert all(ours.get_linewidth() > 2 * line.get_linewidth() for line in others)
    text = " ".join(Path("o/section/section.tex").read_text().split())
    assert r"compare Ours~\cite{me2027} with CVH~\cite{kumar2011learning} and Theirs~\cite{them}." in text
    assert "scores of Theirs are quoted" in text and "the variant w/o text" in text
    assert text.count("Means of 2 seeds") == 1 == Path("o/more.tex").read_text().count("Means of 2 seeds")
    assert "Unused" not in (entries := Path("o/references.bib").read_text()) and "IEEE TIP" in entries
    main = Path("o/section/main.tex")
    main.write_text(main.read_text().replace("[twocolumn]{article}", kind))
    compiling = "pdflatex -halt-on-error main && bibtex main && pdflatex main && pdflatex main"
    subprocess.run(
        compiling, shell=True, check=True, cwd=main.parent, stdin=subprocess.DEVNULL, capture_output=True
    )
    log = main.with_suffix(".log").read_text(errors="replace")
    assert "Overfull" not in log and "undefined" not in log


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"methods": {"method": "cvh", "per_dataset": {"wiki": {"ridge": 1}}}}, "no data set 'wiki'"),
        ({"methods": {"method": "cvh", "per_dataset": {"mfeat": {"ridg": 1}}}}, "Did you mean 'ridge'"),
        (
            {"methods": {"method": "cvh", "per_dataset": {"mfeat": {"ridge": -1}}}},
            "per_dataset.mfeat.ridge is -1",
        ),
        ({"methods": {"method": "cvh", "per_dataset": {"mfeat": {"ridge": [1, 2]}}}}, "is swept"),
        ({"methods": {"method": "cvh", "per_dataset": {"ridge": 1}}}, "as in {wiki: {alpha: 2}}"),
        ({"methods": {"method": "cvh", "cite": "me2028"}, "bibliography": "my.bib"}, "Did you mean 'me2027'"),
        ({"bibliography": "none.bib"}, "none.bib is no file"),
        ({"rename": {"pdr": {0.5: "Half"}}}, "the config has no 0.5"),
        ({"rename": {"pdrs": {0: "None"}}}, "Did you mean 'pdr'"),
        ({"rename": {"pdr": {0: "$x^{2$"}}}, "close every {"),
        ({"tables": {"columns": "metric", "average": True}}, "would mix metrics"),
        ({"figures": {"x": "pdr", "ylim": [1, 0]}}, "lower limit comes first"),
        ({"figures": {"x": "pdr", "lines": "pdr"}}, "used twice"),
        ({"figures": {"x": "pdr", "yscale": "log", "ylim": [0, 1]}}, "cannot begin at 0"),
    ],
)
def test_a_bad_key_or_value_gets_its_remedy(keys, words):
    write("my.bib", BIB)
    assert words in cli("run", config(**keys), status=2).stderr


def test_a_sound_model_is_never_called_damaged(monkeypatch):
    def failing(*arguments):
        raise OSError(errno.EIO, "")

    fit(CVH(), clusters()[0], 8).save("m.h5")
    with h5py.File("m.h5"):
        assert load("m.h5").bits == 8
    monkeypatch.setattr(Path, "open", failing)
    with pytest.raises(ValueError, match=r"^cannot read m\.h5: Input/output error"):
        load("m.h5")
