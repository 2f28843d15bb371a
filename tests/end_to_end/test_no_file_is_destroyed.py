"""No command destroys a file that it did not write."""

import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from helpers import cli, clusters, config, write

from hashbench.baselines import CVH
from hashbench.experiment import fit

VIEWS, CLASSES = clusters()


def contents(folder):
    return {path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_manuscript_in_the_results_folder_is_set_aside_with_a_word():
    own = ["main.tex", "references.bib", "plan.json", "runs.csv", "section/main.tex", "codes/index.csv"]
    for name in [*own, "notes.tex"]:
        write(f"paper/{name}", f"my {name}")
    text = cli("run", config(metrics="map", tables={"name": "main"}, section=True), "--out", "paper").stderr
    assert {f"my {name}".encode() for name in own} <= contents("paper/earlier")
    assert text.count("was moved to") == len(own) and Path("paper/notes.tex").exists()


@pytest.mark.parametrize(
    "command",
    [
        ["report", "o"],
        ["run", "c.yaml", "--out", "o"],
        ["run", "renamed/../c.yaml", "--out", "o"],
        ["run", "c.yaml", "--out", "o", "--set", "bits=9"],
    ],
)
def test_an_edited_table_survives(command):
    cli("run", config(metrics="map", tables={"name": "first"}), "--out", "o")
    edited = Path("o/first.tex").read_text() + "% An hour of edits."
    Path("o/first.tex").write_text(edited)
    if "renamed" in command[1]:
        os.mkdir("renamed"), config(metrics="map", tables={"name": "second"})
    cli(*command)
    for bits in 8, 9, 10, 8:  # The folders under earlier/ are used again.
        cli("run", "c.yaml", "--out", "o", *(["--set", f"bits={bits}"] if bits != 8 else []))
    assert edited.encode() in contents("o/earlier")


def test_files_that_are_as_they_were_written_are_replaced_in_silence():
    for bits in 8, 9, 8:
        assert (
            "moved"
            not in cli(
                "run", config(bits=bits, metrics="map", tables={"name": f"t{bits}"}), "--out", "o"
            ).stderr
        )
    assert not Path("o/earlier").exists() and not Path("o/t9.tex").exists()


def test_export_never_replaces_its_input():
    scipy.io.savemat("mine.mat", {"A": VIEWS[0], "B": VIEWS[1], "Y": CLASSES})
    before = Path("mine.mat").read_bytes()
    config(datasets={"loader": "file", "path": "mine.mat", "views": ["A", "B"], "labels": "Y"})
    assert "would be lost" in cli("export", "c.yaml", "--out", ".", status=2).stderr
    assert Path("mine.mat").read_bytes() == before and not list(Path().glob(".*.tmp"))


@pytest.mark.parametrize("suffix", ["mat", "h5"])
def test_an_export_can_be_repeated_and_in_its_results_folder_changed(suffix, monkeypatch):
    export, other = ["export", config(), "--format", suffix], ["--set", "datasets.0.queries=9"]
    (
        cli(*export, "--out", "x"),
        monkeypatch.setattr("time.asctime", lambda: "later"),
        cli(*export, "--out", "x"),
    )
    cli(*export, "--out", "x", *other, status=2)
    cli(*export), cli(*export, *other)
    assert not Path("results/c/earlier").exists()


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "h5", "csv"])
def test_encode_writes_over_the_same_bytes_only(suffix):
    fit(CVH(), VIEWS, 8).save("m.h5"), np.savez("x.npz", A=VIEWS[0], B=VIEWS[1])
    for variable, modality, status in ("A", 1, 0), ("A", 1, 0), ("B", 2, 2):
        cli(
            "encode",
            "m.h5",
            f"x.npz:{variable}",
            "--modality",
            modality,
            "--out",
            f"c.{suffix}",
            status=status,
        )


def test_saving_a_model_replaces_a_model_and_nothing_else():
    for bits in 8, 4:
        fit(CVH(), VIEWS, bits).save("m.h5")
    with pytest.raises(ValueError, match="would be lost"):
        fit(CVH(), VIEWS, 8).save(write("data.h5", "mine"))
