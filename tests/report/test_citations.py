"""The entries that reach a results folder."""

from pathlib import Path

from helpers import cli, config, naming, write

ENTRY = "@article{%s, title = {Kept}, year = 2014, owner = {jane}, file = {:/Users/jane/a.pdf:PDF}}"


def test_no_private_field_reaches_a_results_folder():
    write("my.bib", ENTRY % "cited")
    write("mine.py", f"from hashbench.baselines import CVH\nclass Mine(CVH): citation = {ENTRY % 'pasted'!r}")
    methods = [{"method": "cvh", "cite": "cited"}, "mine.py:Mine"]
    cli("run", config(methods=methods, bibliography="my.bib", metrics="map", section=True), "--out", "o")
    references = Path("o/references.bib").read_text()
    assert "@article{cited, title={Kept}, year=2014}" in references
    assert "@article{pasted, title={Kept}, year=2014}" in references
    assert not naming("o", "jane")
