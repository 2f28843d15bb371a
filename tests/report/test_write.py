import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, cli, config, pdflatex, rows

from hashbench.report.comparison import PUBLISHED
from hashbench.report.quoted import read_quotations

STORED = ROOT / "tests/stored/format-1"
THEIRS = {
    (q.at["dataset"], q.method, int(q.at["query"]), int(q.at["bits"])): q.value
    for q in read_quotations(PUBLISHED)
}


@pytest.fixture
def folder():
    return Path(shutil.copytree(STORED, "o", ignore=shutil.ignore_patterns("*.csv", "*.tex")))


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def first_run(folder):
    return folder / f"runs/{json.loads((folder / 'plan.json').read_text())['runs'][0]['key']}.json"


def test_the_summary_follows_from_the_runs(folder):
    cli("report", folder)
    header = (folder / "runs.csv").read_text().splitlines()[0]
    assert (
        header
        == "dataset,method,bits,pdr,seed,database,query,metric,value,params,missing,train,"
        + "query_pdr,database_pdr,label_noise,pair_noise,hidden_labels"
    )
    for row in rows(folder / "summary.csv"):
        values = [float(run["value"]) for run in rows(folder / "runs.csv", **dict(list(row.items())[:8]))]
        expected = [np.mean(values), np.std(values, ddof=1), 3]
        assert [float(row[key]) for key in ("mean", "std", "n")] == pytest.approx(expected, abs=1e-9)


def test_an_unfinished_experiment_is_never_passed_off_as_whole(folder):
    first_run(folder).write_text(first_run(folder).read_text()[:100])
    text = cli("status", folder, status=1).stdout
    assert "1 missing" in text and f"damaged: {first_run(folder)}" in text
    result = cli("report", folder)
    assert "(n=2)" in result.stdout and "UNFINISHED" in result.stderr
    assert {(row["n"], row["planned"]) for row in rows(folder / "summary.csv")} == {("2", "3"), ("3", "3")}
    assert "UNFINISHED" in pdflatex(folder)


def test_a_less_finished_report_never_replaces_a_more_finished_one(folder):
    cli("report", folder)
    whole = (folder / "runs.csv").read_bytes()
    first_run(folder).unlink()
    assert "was left as it is" in cli("report", folder).stderr and (folder / "runs.csv").read_bytes() == whole


def test_mixed_machines_are_pointed_out(folder):
    assert "mix" not in cli("report", folder).stderr
    edit(first_run(folder), lambda run: run["provenance"].update(blas="another kernel"))
    assert "mix 2 CPU types" in cli("report", folder).stderr
    assert "another kernel" in (folder / "report.md").read_text()


def test_published_values_stand_beside_ours_for_the_papers_data_only(folder):
    edit(folder / "plan.json", lambda plan: plan["config"].update(published=True))
    cli("report", folder)
    assert not list(folder.glob("comparison*"))

    edit(folder / "plan.json", lambda plan: plan["datasets"][0].update(paper="mirflickr25k"))
    for path in folder.glob("runs/*.json"):
        edit(path, lambda run: [score.update(chance=0.54) for score in run["scores"]])
    cli("report", folder)
    found = rows(folder / "comparison.csv")
    assert {row["method"] for row in found} == {"PM2H", "CVH"}
    for row in found:
        value = THEIRS["mirflickr25k", row["method"], int(row["query"]), int(row["bits"])]
        assert float(row["difference"]) == pytest.approx(float(row["ours"]) - value)
        assert row["published_below_chance"] == str(value < 0.54).lower()
    assert "95% interval" in pdflatex(folder)
    assert r"\dag" in (folder / "comparison-mfeat.tex").read_text().partition("toprule")[2]


def test_published_values_are_the_papers():
    expected = {
        (row["dataset"], row["method"], int(row["query"]), int(row["bits"])): float(row["value"])
        for row in rows(ROOT / "tests/reference/pm2h_published.csv")
    }
    assert expected == THEIRS


def test_names_stay_text_everywhere():
    names = ["a_b & 40% #1", "=1+1", r"\input{x} $\y$ ~^", "[x]|<b>*y*", '_é "λ" 東京']
    methods = [{"method": "cvh", "name": name} for name in names]
    datasets = [{"loader": "mfeat", "name": "../../up"}, {"loader": "mfeat", "name": "../../UP!"}]
    cli(
        "run",
        config(methods=methods, datasets=datasets, metrics="map", tables={"name": "/$(x)"}),
        "--out",
        "o",
    )
    assert {row["method"] for row in rows("o/runs.csv")} == {"Chance", "'=1+1", names[0], *names[2:]}
    assert sorted(path.name for path in Path().rglob("*.tex")) == ["x-..-..-up-2.tex", "x-..-..-up.tex"]
    assert r"| \[x\]\|&lt;b&gt;\*y\* |" in Path("o/report.md").read_text()
    text = pdflatex("o")
    assert all(part in text for part in ["b & 40% #1", "=1+1", r"\input{x}", "[x]|<b>*y*", "(U+6771)"])


def test_a_sweep_has_its_values_in_params_and_a_figure():
    cli(
        "run",
        config(methods={"method": "cvh", "ridge": [0.01, 1]}, metrics="map", figures=None),
        "--out",
        "o",
    )
    assert {row["params"] for row in rows("o/runs.csv", method="CVH")} == {"ridge=0.01", "ridge=1"}
    assert Path("o/figure-ridge.pdf").exists()


def test_a_folder_without_a_plan_is_refused():
    for command in "status", "report":
        assert "no such folder" in cli(command, "nowhere", status=2).stderr
        assert "no plan.json" in cli(command, ".", status=2).stderr
