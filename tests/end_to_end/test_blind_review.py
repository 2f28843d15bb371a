"""A results folder does not say who made it."""

import os
import platform
import shutil
from pathlib import Path

from helpers import ROOT, cli, clusters, config, naming, own_data, write

from hashbench.core.anonymous import anonymous_text

VIEWS, CLASSES = clusters()
FAILING = """
    import platform
    from hashbench.baselines import CVH

    class Mine(CVH):
        weights: str = ""

        def fit(self, train, bits, seed):
            print("On", platform.node(), "from", __file__)
            return open(self.weights) if seed else super().fit(train, bits, seed)
"""


def test_a_results_folder_names_no_host_and_no_folder(monkeypatch):
    os.mkdir("Jane Doe"), monkeypatch.chdir("Jane Doe")
    monkeypatch.setattr(platform, "node", lambda: "janes-laptop.example")
    data, here = own_data(VIEWS, CLASSES), os.getcwd()
    mine = {
        "method": write("code/mine.py", FAILING) + ":Mine",
        "weights": [f"{here}/a/w.npy", f"{here}/b/w.npy"],
    }
    config(datasets=data, methods=mine, seeds=2, keep=["codes", "models"], slurm={"account": "Jane"})
    with open(1, "w", closefd=False) as real_output:
        monkeypatch.setattr(
            "builtins.print", lambda *words, print=print, **_: print(*words, file=real_output, flush=True)
        )
        cli("run", "c.yaml", "--out", "../o", "--set", f"datasets.0.path={here}/d.npz", status=1)
    assert not naming("../o", "Jane", "Doe", "janes-laptop", str(Path(here).parent), str(ROOT))
    assert "code/mine.py:Mine" in Path("../o/report.html").read_text()
    assert any("On HOST from .../mine.py" in log.read_text() for log in Path("../o/logs").iterdir())


def test_text_that_is_no_absolute_path_is_left_alone():
    text = "1/2 of w/o a/b/c, see https://example.org/a/b and ./x/y.py"
    assert anonymous_text(text) == text
    assert anonymous_text('File "/a b/c.py", in /d/e/f.py') == 'File ".../c.py", in .../f.py'


def test_the_report_of_a_stored_folder_shows_no_path():
    shutil.copytree(ROOT / "tests/stored/format-2", "o")
    plan = Path("o/plan.json")
    plan.write_text(
        plan.read_text().replace('"loader": "mfeat"', '"loader": "mfeat", "path": "/home/jane/x.mat"', 1)
    )
    cli("report", "o")
    assert (
        ".../x.mat" in Path("o/report.html").read_text() and "jane" not in Path("o/report.html").read_text()
    )
