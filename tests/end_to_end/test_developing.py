"""What the author of a method needs: the debugger, logs, and no needless fit."""

import re
import subprocess
from pathlib import Path

import pytest
from helpers import cli, config, finish, in_ci, rows, said, slow, start, write

OWN = """
    import os
    import numpy as np
    from hashbench.baselines import CVH
    from hashbench.hashing import Model

    class Mine(CVH):
        def fit(self, train, bits, seed):
            secret = 6 * bits + seed
            print("fitting with", os.environ.get("OPENBLAS_NUM_THREADS"), "thread")
            {body}
            model = super().fit(train, bits, seed)
            return Model(model.codes, lambda X, view: model.encode(X, view))
"""


def own(body="", **keys):
    write("mine.py", OWN.format(body=body))
    return config(methods="mine.py:Mine", seeds=2, **keys)


@slow
@in_ci
def test_a_debugger_session_gives_the_scores_of_a_plain_run(monkeypatch):
    own("breakpoint()")
    process = start("run", "c.yaml", "--out", "o", "--debug", stdin=subprocess.PIPE)
    assert process.stdout.readline() == "fitting with 1 thread\n"  # It comes while the debugger waits.
    out, err = process.communicate("p secret\nnext\ncontinue\np secret\ncontinue\n", timeout=120)
    assert process.returncode == 0 and sorted(re.findall(r"\(Pdb\) (\d+)\n", out)) == ["48", "49"]
    assert "Run 2 of 2: Mine on mfeat" in err and not Path("o/logs").exists()

    _, err = finish(start("run", "c.yaml", "--out", "p", "--jobs", 1), status=1)
    assert "stopped at a breakpoint, which works only with --debug" in err and "BdbQuit" not in err
    monkeypatch.setenv("PYTHONBREAKPOINT", "0")
    _, err = finish(start("run", "c.yaml", "--out", "p", "--jobs", 1))
    assert Path("o/runs.csv").read_bytes() == Path("p/runs.csv").read_bytes()

    assert "What 2 of the runs printed is in" in err
    (log,) = Path("p/logs").glob("mine_mfeat_*_seed1.*")
    assert (
        log.read_text() == "fitting with 1 thread\n"
        and rows("p/logs/index.csv", seed=1)[0]["file"] == log.name
    )


@pytest.mark.parametrize(("body", "has_traceback"), [("1 / 0", True), ("breakpoint()", False)])
@slow
@in_ci
def test_an_exception_or_quitting_stops_at_the_first_run(body, has_traceback):
    process = start("run", own(body), "--debug", stdin=subprocess.PIPE)
    _, err = process.communicate("quit\n", timeout=120)
    assert process.returncode == 1 and "Run 2" not in err
    assert ('mine.py", line' in err and "ZeroDivisionError" in err) == has_traceback


def test_a_failed_run_says_that_debug_exists():
    write("mine.py", "from hashbench.baselines import CVH\nclass Mine(CVH):\n def fit(self, *_): 1 / 0")
    assert "with --debug" in cli("run", config(methods="mine.py:Mine"), status=1).stderr
    assert "Leave out --slurm" in cli("run", "c.yaml", "--debug", "--jobs", 2, status=2).stderr


@pytest.mark.parametrize("keep", ["codes", "models"])
def test_a_model_that_cannot_be_kept_is_not_trained_for_another_database(keep):
    keys = {"keep": keep, "pdr": 0.4, "database_pdr": 0, "metrics": "map"}
    cli("run", own(**keys), "--out", "o")
    own(**keys, database=["heldout", "cross", "unified", "1+2"], query=[1, 2, "1+2"])
    assert "To be scored from stored codes, with no training: 2." in cli("run", "c.yaml", "--out", "o").stderr
    cli("run", "c.yaml", "--out", "p")
    assert Path("o/runs.csv").read_bytes() == Path("p/runs.csv").read_bytes()


def test_a_dry_run_goes_by_the_measured_times_even_after_an_edit():
    assert "very roughly 10 seconds" in cli("run", own(), "--dry-run").stdout
    cli("run", "c.yaml")
    for path in Path("results/c/fits").iterdir():
        path.write_text(re.sub(r'"fit_seconds": [\d.e-]+', '"fit_seconds": 600', path.read_text()))
    write("mine.py", Path("mine.py").read_text().replace("6 *", "7 *"))
    text = said(
        cli(
            "run",
            "c.yaml",
            "--dry-run",
            "--jobs",
            1,
            "--set",
            "seeds=3",
            "--set",
            "methods=[mine.py:Mine, cvh]",
        )
    )
    assert "about 30 minutes, going by the runs that were measured" in text and "No run of CVH" in text


def test_columns_keep_the_configs_order_where_the_first_entry_has_only_some():
    methods = [{"method": "cca-itq", "only": {"pdr": 0.5}}, "cvh"]
    cli(
        "run",
        config(
            methods=methods,
            pdr=[0, 0.5, 0.8],
            tables={"name": "t", "columns": "pdr", "blocks": ["metric", "query"]},
        ),
        "--out",
        "o",
    )
    assert "0 & 0.5 & 0.8" in Path("o/t.tex").read_text()
