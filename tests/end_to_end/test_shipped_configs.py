"""The shipped experiments on real data, against floors and other implementations' scores."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from helpers import (
    cli,
    clusters,
    config,
    example,
    in_ci,
    means,
    needs_torch,
    pdflatex,
    real,
    rows,
    slow,
)
from reference.scores import wiki_scores

from hashbench.experiment.config import yamlfile
from hashbench.experiment.config.reading import shipped

SIX = ["PM2H", "SM2H", "CMFH", "CCA-ITQ", "CVH", "CMSSH"]


def test_the_digits_at_pdr_04():
    seeds = 4
    cli("run", "pdr", "--out", "o", "--set", "pdr=0.4", "--set", f"seeds={seeds}", "--set", "figures=[]")
    setting = {"database": "unified", "metric": "precision@100"}
    scores = {name: means("o", method=name, **setting) for name in [*SIX, "Chance"]}
    assert (scores["PM2H"] >= [0.72, 0.79]).all() and (scores["SM2H"] >= 0.57).all()
    assert all((scores[name] > 3 * scores["Chance"]).all() for name in SIX)

    others = [{"method": "pm2h", "rotate": False}, "kpm2h"]
    config(methods=others, bits=32, pdr=0.4, seeds=seeds, database=["unified", "heldout"])
    cli("run", "c.yaml", "--out", "p")
    assert (means("p", method="PM2H", **setting) < scores["PM2H"] - 0.03).all()
    assert (means("p", method="KPM2H", **setting) > scores["PM2H"]).all()
    new_rows = {"database": "heldout", "metric": "map"}  # What KPM2H is designed for.
    assert (means("p", method="KPM2H", **new_rows) > means("o", method="PM2H", **new_rows) + 0.03).all()


@slow
def test_sm2h_is_no_worse_with_more_bits():
    cli("run", config(methods="sm2h", bits=[32, 64, 128], pdr=0.4, seeds=5, database="unified"), "--out", "o")
    short, *longer = (means("o", method="SM2H", bits=bits, metric="precision@100") for bits in (32, 64, 128))
    assert all((scores > short - 0.01).all() for scores in longer)


@slow
@in_ci
def test_wiki_agrees_with_other_implementations(monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(real("wiki").parent))
    cli("run", shipped()["wiki"], "--out", "o", "--set", "methods=[sm2h, cmfh, cca-itq, cvh, cmssh]")

    def ours(method, database, bits):
        return means("o", method=method, database=database, bits=bits, metric="map")

    for bits in 16, 32, 64:
        cmfh = wiki_scores("CMFH (authors' solver)", bits)
        assert ours("CMFH", "unified", bits) == pytest.approx(cmfh["unified"], abs=0.015)
    cmfh = wiki_scores("CMFH (authors' solver)", 32)
    assert ours("CMFH", "cross", 32) == pytest.approx(cmfh["cross"], abs=0.015)
    cvh = wiki_scores("CVH (as CCA)", 8)
    assert ours("CVH", "cross", 8) == pytest.approx(cvh["cross"], abs=0.015)
    cca_itq = wiki_scores("CCA-ITQ (ridge 1e-6)", 32)
    assert (ours("CCA-ITQ", "cross", 32) >= np.array(cca_itq["cross"]) - 0.015).all()
    published_cmssh = np.array([0.177, 0.161])  # For the supervised form, as Mandal and Biswas quote it.
    assert (ours("CMSSH", "cross", 32) >= published_cmssh - 0.015).all()
    assert (ours("SM2H", "cross", 32) >= 0.135).all()
    assert ours("Chance", "cross", 32) == pytest.approx([0.111] * 2, abs=0.001)
    assert "9b" in pdflatex("o")


def test_the_sm2h_experiment_has_percentages_and_marks_supervision(monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(real("wiki").parent))
    text = cli("run", "sm2h", "--out", "o", "--set", "seeds=1", "--set", "bits=16").stdout
    assert text.index("Supervised") < text.index("SM2H with label edges")
    assert {row["database"] for row in rows("o/runs.csv", metric="percentage@0.2")} == {"heldout"}
    assert means("o", method="Chance", metric="percentage@0.2") == pytest.approx([0.2] * 2)


def test_the_five_line_config_on_a_matlab_file():
    (X1, X2), Y = clusters()
    scipy.io.savemat("mine.mat", {"X1": X1, "X2": X2, "Y": Y})
    own_data = "datasets={loader: file, path: mine.mat, views: [X1, X2], labels: Y}"
    cli("run", example("../README.md", "mine.yaml"), "--set", own_data)
    assert (means("results/mine", method="PM2H") > means("results/mine", method="Chance") + 0.2).all()


@pytest.mark.parametrize("name", ["paper", "field", pytest.param("incomplete", marks=needs_torch)])
def test_the_configs_on_the_digits_pass_their_checks(name):
    assert " 0 stored" in cli("run", name, "--dry-run").stdout


@pytest.mark.parametrize(("name", "tables"), [("cich", 2), ("nch", 3)])
def test_the_protocols_of_papers_on_missing_views_run_on_the_digits(name, tables):
    cli("run", name, "--out", "o", "--set", "methods=cca-itq", "--set", "seeds=1", "--set", "bits=16")
    assert len(list(Path("o").glob("*.tex"))) == tables and "CCA-ITQ" in pdflatex("o")
    assert (means("o", method="CCA-ITQ") > 3 * means("o", method="Chance")).all()


def test_every_shipped_config_names_its_database():
    named = {name: yamlfile.parse(path.read_text("utf-8"))["database"] for name, path in shipped().items()}
    assert named["pdr"] == ["heldout", "unified"] and named["figure1"][0] == "unified"
    assert {named[name] for name in ("table1", "table2", "sensitivity")} == {"unified"}
