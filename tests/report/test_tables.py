"""Tables with quoted rows, groups and times, in each form."""

import html
from pathlib import Path

import pytest
import scipy.stats
from helpers import cli, config, means, pdflatex, rows, write

from hashbench.data.neighbours import exact

QUOTED = "dataset,bits,query,metric,value\nmfeat,8,1,map,0.9\nDigits,16,KL→Fou,mAP,0.25\n"


def quoting(**keys):
    entry = {"method": "quoted", "name": "Theirs", "scores": "q.csv", "cite": "jiang2017"}
    usual = {"methods": ["cvh", "cca-itq", entry], "bits": [8, 16], "metrics": "map", "database": "cross"}
    return config(**usual | {"seeds": 3} | keys)


def line(name, path="o/table.tex"):
    (found,) = [text for text in Path(path).read_text().splitlines() if text.startswith(name)]
    return [cell.strip(" \\") for cell in found.split("&")]


def test_a_quoted_row_is_marked_cited_left_untested_and_has_gaps():
    write("q.csv", QUOTED + "wiki,8,1,map,0.3\nmfeat,16,1,map,-\n")
    assert "line 4 (data set wiki)" in cli("run", quoting(), "--out", "o").stderr
    assert line("Theirs") == [
        r"Theirs\textsuperscript{\dag{}}~\cite{jiang2017}",
        "textbf{0.900}",
        "--",
        "--",
        "0.250",
    ]
    assert "textbf" not in line("CCA-ITQ")[1] and "textbf" in line("CCA-ITQ")[2]
    assert "Theirs" not in Path("o/tests.csv").read_text() + Path("o/runs.csv").read_text()
    bibliography = Path("o/references.bib").read_text()
    assert (
        all(key in bibliography for key in ("jiang2017", "kumar2011", "duin1998"))
        and "ding2014" not in bibliography
    )

    (test,) = rows("o/tests.csv", bits=16, query=1)
    samples = [
        [float(row["value"]) for row in rows("o/runs.csv", method=test[side], bits=16, query=1)]
        for side in ("method", "other")
    ]
    expected = scipy.stats.ttest_rel(*samples)
    assert float(test["difference"]) == pytest.approx(sum(expected.confidence_interval()) / 2, rel=1e-5)
    assert 0 < float(test["ci_low"]) < float(test["difference"]) < float(test["ci_high"])

    table = Path("o/table.tex").read_text()
    saved = 'My table;;;;\r\n"Dataset";Bits;Query;Metric;Value;\r\n'
    saved += "mfeat;8;Fou;map;0,9;\r\n;;;;\r\nMFEAT;16;2;map;0,25;\r\n"
    Path("q.csv").write_bytes(saved.encode("utf-8-sig"))
    assert "0 to do" in cli("run", "c.yaml", "--out", "o").stderr and Path("o/table.tex").read_text() == table


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            QUOTED.replace("0.9", "90.1"),
            "line 2: the value 90.1 is not a share from 0 to 1. If it is in percent",
        ),
        (QUOTED.replace("0.9", "0.9%"), "in percent"),
        (QUOTED + "mfeat,8,1,map,0.8\n", "two values for a cell, on lines 2 and 4"),
        (QUOTED.replace(",8,", ",9,").replace(",16,", ",17,"), "line 2 (Bits 9)"),
        ("dataset,bits,value\n", "no header line"),
        (
            "method,dataset,bits,query,metric,value\nOther,mfeat,8,1,map,0.9\n",
            "no score of Theirs. It has Other",
        ),
    ],
)
def test_a_faulty_quotation_is_refused_before_any_run(content, words):
    write("q.csv", content)
    assert words in cli("run", quoting(), status=2).stderr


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
    assert "Mine & 100%" in text and "codesets have no Hamming radius" in text and "Database: unified" in text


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
        and "shared no work" in " ".join(timed.stdout.split())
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
    assert "the query I+T leaves no modality for `cross`" in result.stderr


def test_the_edge_of_a_grid_is_pointed_out():
    methods = [
        {"method": "cca-itq", "name": name, "tune": {"power": grid}}
        for name, grid in (("Edge", [20, 40, 80]), ("Inside", [0, 1, 80]))
    ]
    message = cli("run", config(methods=methods, tuning={"rows": 400, "folds": 2}), "--out", "o").stderr
    assert "Tuning Edge on mfeat chose the edge of its grid: power=20" in message and "Inside" not in message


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


@pytest.mark.parametrize(
    ("keys", "column", "query", "words"),
    [
        ({"pdr": 0.8}, {}, "1", "PDR 0, which a line with no `pdr` means"),
        ({"database": ["heldout", "cross"]}, {}, "1", "Add a `database` column"),
        ({"pdr": 0.4, "missing": ["even", "KL"]}, {"pdr": 0.4}, "1", "Add a `missing` column"),
        ({"datasets": {"loader": "mfeat", "train": [100, 200]}}, {}, "1", "Add a `train` column"),
        ({}, {}, "Fou→Fou", "query Fou→Fou on the database cross"),
        ({"database": "Fou"}, {}, "1->2", "query 1→2"),
        ({"database": "cross"}, {}, "Fou→all", "query Fou→all"),
    ],
)
def test_a_quoted_score_is_given_nothing_that_its_file_did_not_state(keys, column, query, words):
    cells = {"dataset": "mfeat", "bits": 8, "query": query, "metric": "map", "value": 0.9} | column
    write("q.csv", f"{','.join(cells)}\n{','.join(map(str, cells.values()))}\n")
    assert words in cli("run", quoting(**keys), status=2).stderr


def test_a_quoted_cell_may_hold_a_line_break():
    write(
        "q.csv",
        'method,dataset,bits,query,metric,value,database\n"DCMH\n(CVPR 17)",mfeat,8,1,map,0.611,heldout\n',
    )
    text = cli("run", config(methods=["cvh", {"method": "quoted", "scores": "q.csv"}], metrics="map")).stdout
    assert "DCMH (CVPR 17)" in text


def test_a_quoted_score_with_no_pdr_stands_at_pdr_0():
    write("q.csv", "dataset,bits,query,metric,value\nmfeat,8,Fou→KL,map,0.9\n")
    cli("run", quoting(bits=8, seeds=1, pdr=[0, 0.5], database="unified", query=1), "--out", "o")
    assert line("Theirs")[1:] == ["textbf{0.900}", "--"]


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
