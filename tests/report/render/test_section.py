"""A paper's experimental section."""

import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import cli, config, write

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
    assert "scores of Theirs are quoted" in text and "the variant ``w/o text''" in text
    assert text.count("mean of 2 runs") == 1 == Path("o/more.tex").read_text().count("mean of 2 runs")
    assert "Unused" not in (entries := Path("o/references.bib").read_text()) and "IEEE TIP" in entries
    for reference in (
        "Table~\\ref{tab:c-main} compares",
        "Table~\\ref{tab:c-more}",
        "Figure~\\ref{fig:c-figure}",
    ):
        assert reference in text
    main = Path("o/section/main.tex")
    main.write_text(main.read_text().replace("[twocolumn]{article}", kind))
    compiling = "pdflatex -halt-on-error main && bibtex main && pdflatex main && pdflatex main"
    subprocess.run(
        compiling, shell=True, check=True, cwd=main.parent, stdin=subprocess.DEVNULL, capture_output=True
    )
    log = main.with_suffix(".log").read_text(errors="replace")
    assert "Overfull" not in log and "undefined" not in log
