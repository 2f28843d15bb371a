"""Tables with groups, averages and times, in each form."""

import html
import re
from pathlib import Path

import pytest
from helpers import cli, config, means, pdflatex, rows, write

from hashbench.data.neighbours import exact
from hashbench.experiment.storage.records import Choice
from hashbench.report import warnings


def line(name, path="o/table.tex"):
    (found,) = [text for text in Path(path).read_text().splitlines() if text.startswith(name)]
    return [cell.strip(" \\") for cell in found.split("&")]


def test_groups_have_their_own_best_and_options_shape_the_table():
    labelled = {"method": "sm2h", "pairs": "labels"}
    methods = [
        "cvh",
        {"method": "cca-itq", "latex": r"w/o $\mathcal{L}_{txt}$"},
        "cmfh",
        labelled,
        {"method": "cmssh", "pairs": "labels"},
    ]
    layout = {
        "digits": 4,
        "second": True,
        "caption": "Mine & 100%",
        "chance": False,
        "columns": ["metric", "query"],
    }
    cli(
        "run",
        config(methods=methods, metrics=["map", "precision@r2"], tables=layout, database="unified"),
        "--out",
        "o",
    )
    source = Path("o/table.tex").read_text()
    unsupervised, supervised = source.split("Supervised")
    assert (unsupervised.count("textbf"), unsupervised.count(r"\underline"), supervised.count("textbf")) == (
        4,
        4,
        2,
    )
    assert f"{means('o', method='CVH', metric='map')[0]:.4f}" in line("CVH")[1]
    assert (
        line("SM2H")[0].endswith(r"\ddag{}}")
        and line("SM2H")[3:] == ["--", "--"]
        and line("CMSSH")[0] == "CMSSH"
    )
    assert r"{w/o $\mathcal{L}_{txt}$}" in source and "Chance" not in source and "phantom" not in source
    text = " ".join(pdflatex("o").split())
    assert (
        "Mine & 100%" in text
        and "codesets have no Hamming radius" in text
        and "holds only examples that were used for training" in text
    )


def test_a_table_of_any_size_fits_the_page():
    methods = [{"method": "cvh", "name": f"A method with number {number}"} for number in range(30)]
    layout = {"blocks": "metric", "columns": ["query", "bits"], "std": True}
    cli("run", config(methods=methods, bits=[2, 4, 6, 8, 100], seeds=2, tables=layout), "--out", "o")
    assert pdflatex("o").count("number 29") >= 4


def test_timed_runs_each_pay_for_their_neighbours(monkeypatch):
    searches, search = [], exact.search
    monkeypatch.setattr(exact, "search", lambda *arguments: searches.append(1) or search(*arguments))
    config(datasets={"loader": "mfeat", "train": 300}, methods=["cvh", "cmfh"], pdr=0.4)
    cli("run", "c.yaml", "--out", "o")
    assert len(searches) == 2 and not Path("o/times.csv").exists()
    assert "Fit times" not in Path("o/report.md").read_text() + Path("o/report.html").read_text()
    timed = cli("run", "c.yaml", "--out", "o", "--set", "tables={kind: time}")
    assert (
        "2 to do" in timed.stderr
        and "reused no work" in " ".join(timed.stdout.split())
        and len(searches) == 2 + 4
    )
    assert all(
        float(row[key]) > 0
        for row in rows("o/times.csv")
        for key in ("fit_seconds", "encode_seconds", "score_seconds")
    )


def test_headings_name_the_modalities():
    data = {"loader": "mfeat", "modalities": ["I", "T"]}
    layout = {"columns": ["database", "query"], "only": {"query": ["i", "T+I"]}}
    result = cli(
        "run",
        config(
            datasets=data,
            database=["unified", "cross", "T"],
            query=["I", "T", "I+T"],
            metrics="map",
            tables=layout,
        ),
        "--out",
        "o",
    )
    assert ["I→all", "I+T→all", "I→T", "I→T", "I+T→T"] in [
        text.split() for text in result.stdout.splitlines()
    ]
    assert "the query I+T uses every modality" in result.stderr


def test_the_edge_of_a_grid_is_pointed_out():
    methods = [
        {"method": "cca-itq", "name": name, "tune": {"power": grid}}
        for name, grid in (("Edge", [20, 40, 80]), ("Inside", [0, 1, 80]))
    ]
    message = cli("run", config(methods=methods, tuning={"rows": 400, "folds": 2}), "--out", "o").stderr
    assert "Tuning Edge on mfeat chose the edge of its grid: power=20" in message and "Inside" not in message


def test_an_edge_is_not_credited_with_what_other_parameters_gained():
    tried = [{"a": 2, "b": 1}, {"a": 1, "b": 1}, {"a": 3, "b": 1}, {"a": 3, "b": 2}]
    choice = Choice(key="", bits=8, tried=tried, scores=[0.5, 0.4, 0.501, 0.7], best_place=3, seconds=0)
    assert warnings._gain(choice, "a", 3) == pytest.approx(0.001)
    assert warnings._gain(choice, "b", 2) == pytest.approx(0.199)


def test_names_stay_text_in_the_page_and_the_sheets():
    name = "=<script>a_b & c</script>"
    write("q.csv", f"method,dataset,bits,query,metric,value,database\n<i>x</i>,{name},8,1,map,0.5,heldout\n")
    methods = [{"method": "cvh", "name": name}, "cmfh", {"method": "quoted", "scores": "q.csv"}]
    cli(
        "run",
        config(
            datasets={"loader": "mfeat", "name": name},
            methods=methods,
            metrics="map",
            curves="topn",
            figures=None,
        ),
        "--out",
        "o",
    )
    page = Path("o/report.html").read_text()
    assert html.escape(name) in page and "<script>a" not in page and "<i>x" not in page
    assert "http" not in page.replace("data:image", "").split("base64,")[0] and 'src="data:image/png' in page
    assert all(rows(f"o/{sheet}.csv", dataset=f"'{name}") for sheet in ("tests", "runs", "curves"))
    assert "script" not in Path("o/references.bib").read_text()


def test_a_star_is_tested_against_the_methods_that_a_table_leaves_out():
    tables = [{"name": name, "only": {"method": [name, "CVH"]}} for name in ("CMFH", "CCA-ITQ")]
    config(
        methods=["cca-itq", "cmfh", "cvh"], bits=32, seeds=4, metrics="map", database="cross", tables=tables
    )
    cli("run", "c.yaml", "--out", "o")
    assert all("textbf" in cell and "*" not in cell for cell in line("CMFH", "o/cmfh.tex")[1:])
    assert all("*" in cell for cell in line("CCA-ITQ", "o/cca-itq.tex")[1:])


def test_greek_letters_and_signs_are_set_as_themselves():
    greek = "".join(map(chr, [*range(0x391, 0x3A2), *range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA)]))
    names = [greek[:12], greek[12:24], greek[24:35], greek[35:], "Δ ≥ λ ≈ ∞", "L₂ x³ 5\u00b5 ½ \u2113 ϵ ά"]
    cli(
        "run",
        config(methods=[{"method": "cvh", "name": name} for name in names], metrics="map"),
        "--out",
        "o",
    )
    source = Path("o/table.tex").read_text()
    assert "U+" not in source and r"$\Delta$ $\geq$ $\lambda$" in source and r"L\textsubscript{2}" in source
    assert "≥" in pdflatex("o")


TWO = [
    {"loader": "mfeat", "name": name, "train": 200, "queries": count}
    for name, count in (("a", 60), ("b", 70))
]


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
