"""Scores that a config quotes from other papers."""

from pathlib import Path

import pytest
import scipy.stats
from helpers import cli, config, rows, write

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
        ("dataset,bits,value\n", "lacks query, metric"),
        (
            "method,dataset,bits,query,metric,value\nOther,mfeat,8,1,map,0.9\n",
            "no score of Theirs. It has Other",
        ),
    ],
)
def test_a_faulty_quotation_is_refused_before_any_run(content, words):
    write("q.csv", content)
    assert words in cli("run", quoting(), status=2).stderr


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


def test_a_quoted_share_that_cannot_affect_its_task_is_pointed_out():
    lines = ["dataset,bits,query,metric,value,database,database_pdr"]
    lines += ["mfeat,8,1,map,0.9,cross,0.5", "mfeat,8,1,map,0.8,heldout,0.5"]
    methods = ["cvh", {"method": "quoted", "name": "Old", "scores": write("q.csv", "\n".join(lines))}]
    config(methods=methods, metrics="map", database=["heldout", "cross"], database_pdr=[0, 0.5])
    warnings = cli("run", "c.yaml", "--dry-run").stderr
    assert "line 3 (Database PDR 0.5, which does not affect that task)" in warnings
    assert "line 2" not in warnings
