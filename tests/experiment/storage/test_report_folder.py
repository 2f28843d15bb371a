"""A folder never misleads, whoever else writes to it and wherever it is moved."""

import shutil
from pathlib import Path

from helpers import cli, config, finish, in_ci, rows, slow, start, until, write

HELD = """
    import os, time
    from hashbench.baselines import CVH

    class Held(CVH):
        def fit(self, train, bits, seed):
            if os.environ.get("HOLD"):
                open("started", "w").close()
                while not os.path.exists("go"):
                    time.sleep(0.05)
            return super().fit(train, bits, seed)
"""


@slow
@in_ci
def test_a_command_prints_its_own_results_when_another_takes_the_folder(monkeypatch):
    write("mine.py", HELD), config(methods="mine.py:Held")
    alone = cli("run", "c.yaml", "--out", "alone").stdout
    with monkeypatch.context() as patch:
        patch.setenv("HOLD", "1")
        first = start("run", "c.yaml", "--out", "o")
    until(Path("started").exists)
    assert cli("run", "c.yaml", "--out", "o", "--set", "methods.held.ridge=50").stdout != alone
    second = Path("o/runs.csv").read_bytes()
    write("go", "")
    assert finish(first)[0] == alone and Path("o/runs.csv").read_bytes() == second
    assert next(Path("o/earlier").glob("*/runs.csv")).read_bytes() == Path("alone/runs.csv").read_bytes()


def test_a_second_config_sets_the_first_ones_tables_aside():
    for name, method in ("a", "cvh"), ("b", "cmfh"):
        config(f"{name}/config.yaml", methods=method, tables={"name": f"table-{name}"}, metrics="map")
    cli("run", "a/config.yaml")
    first = cli("report", "results/config").stdout
    write("results/config/mine.tex", "The user's own file.")
    message = cli("run", "b/config.yaml").stderr
    (shelf,) = Path("results/config/earlier").iterdir()
    assert str(shelf) in message and (shelf / "table-a.tex").exists()
    assert sorted(path.name for path in Path("results/config").glob("*.tex")) == ["mine.tex", "table-b.tex"]
    assert cli("report", shelf).stdout == first


def test_tables_older_than_the_plan_are_gone():
    cli("run", config(seeds=2), "--out", "o")
    cli("run", config(seeds=2, bits=9), "--out", "o", "--shard", "0/2")
    assert {path.name for path in Path("o").glob("[!.]*") if path.is_file()} == {"plan.json", "config.yaml"}


def test_a_folder_can_be_moved_with_or_without_its_config(monkeypatch):
    cli("run", config("here/c.yaml", keep=["codes", "models"]), "--out", "here/o")
    expected = Path("here/o/runs.csv").read_bytes()
    shutil.move("here", "there")
    monkeypatch.setenv("HASHBENCH_CACHE", "empty")
    cli("status", "there/o")
    assert "0 to do" in cli("run", "there/c.yaml", "--out", "there/o").stderr
    assert Path("there/o/runs.csv").read_bytes() == expected and not Path("there/o/earlier").exists()


def test_a_report_under_earlier_keeps_its_index_of_models():
    cli("run", config(keep="models"), "--out", "o")
    expected = rows("o/models/index.csv")
    cli("run", "c.yaml", "--out", "o", "--set", "bits=9")
    (folder,) = Path("o/earlier").iterdir()
    cli("report", folder)
    assert rows(folder / "models/index.csv") == expected
