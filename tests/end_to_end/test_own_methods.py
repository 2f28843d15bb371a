"""Methods from a user's file and from an installed package."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, config, example, finish, in_ci, means, rows, slow, start, stored, write

from hashbench.experiment.storage.store import open_experiment


def test_the_example_of_the_docs_is_checked_tuned_and_tabled():
    example("guides/own-method.md", "mine.py")
    example("guides/own-method.md", "mine.yaml")
    only_mine = "--set", "methods.pm2h.tune=false", "--set", "methods.cca-itq.tune=false"
    out = cli("run", "mine.yaml", "--out", "o", "--set", "seeds=1", *only_mine).stdout
    assert "MyHash" in out and (means("o", method="MyHash") > 3 * means("o", method="Chance")).all()
    assert rows("o/tuning.csv", method="MyHash")
    assert (
        "Did you mean 'ridge'" in cli("run", "mine.yaml", "--set", "methods.myhash.rigde=1", status=2).stderr
    )


PLUGIN = """
    import numpy as np
    from hashbench.baselines import FilledMethod
    from hashbench.hashing import Method, Model

    def model(codes):
        return Model(codes, lambda X, view: np.ones((len(X), codes.shape[1])))

    class Equal(Method):
        layers: list[int] = [1]
        def fit(self, train, bits, seed):
            assert train.labels is None and len(train.views[0]) < train.size and self.layers == [3, 4]
            return model(np.ones((train.size, bits)))

    class Filled(FilledMethod):
        def fit(self, train, bits, seed):
            assert len(train.views[0]) == len(train.views[1]) == train.size
            return model(np.ones((train.size, bits)))

    class Broken(Method):
        fault: str
        def fit(self, train, bits, seed):
            if self.fault == "exit":
                raise SystemExit("gave up")
            codes = np.ones((train.size - (self.fault == "rows"), bits + (self.fault == "bits")))
            return codes if self.fault == "type" else model(codes * (np.nan if self.fault == "nan" else 1))
"""


def test_a_method_gets_the_form_of_data_it_declares_and_equal_codes_score_chance():
    write("mine.py", PLUGIN)
    config(methods=[{"method": "mine.py:Equal", "layers": [3, 4]}, "mine.py:Filled"], pdr=0.4)
    assert "The codes of Equal on mfeat collapsed" in cli("run", "c.yaml", "--out", "o").stderr
    assert means("o", method="Equal") == pytest.approx(means("o", method="Chance"))


def test_faults_are_reported_against_the_method_by_name():
    write("mine.py", PLUGIN)
    faults = {
        "rows": "wrong shape",
        "bits": "wrong shape",
        "nan": "NaN",
        "type": "Return Model",
        "exit": "gave up",
    }
    config(methods=["cvh", {"method": "mine.py:Broken", "fault": list(faults)}])
    lines = cli("run", "c.yaml", "--out", "o", status=1).stderr.splitlines()
    for fault, words in faults.items():
        assert (
            words in lines[lines.index(f"failed: Broken (fault={fault}) on mfeat, 8 bits, PDR 0, seed 0") + 1]
        )
    assert rows("o/runs.csv", method="CVH")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("class Other: pass", "has no class 'Mine'. The file defines these classes: Other"),
        ("class Mine: pass", "is not a method"),
        ("\nimport no_such_module", "line 2 raised ModuleNotFoundError"),
        ("def (", "SyntaxError"),
    ],
)
def test_a_file_that_is_no_method_exits_2(source, words):
    write("mine.py", source)
    assert words in cli("run", config(methods="mine.py:Mine"), status=2).stderr


DECLARING = """
    from typing import Literal
    import numpy as np
    from hashbench.hashing import Method, Model

    class Plain(Method):
        supervised = True
        def fit(self, train, bits, seed):
            return Model(train.labels[:, :bits], lambda X, view: np.asarray(X)[:, :bits])

    class Annotated(Plain):
        supervised: bool = True

    class Cased(Plain):
        norm: Literal["L1", "L2"] = "L2"
        k: int = 0
        K: int = 0
        weights: dict[str, float] = {}
        shape: tuple[int, int] | None = None
        def fit(self, train, bits, seed):
            assert (self.norm, self.k, self.K, self.weights, self.shape) == ("L1", 1, 3, {"Text": 2}, (4, 5))
            return super().fit(train, bits, seed)
"""


@slow
@in_ci
def test_declarations_and_parameters_reach_the_worker_as_they_were_written():
    write("mine.py", DECLARING)
    cased = {"method": "mine.py:Cased", "Norm": "l1", "k": 1, "weights": {"Text": 2}, "shape": [4, 5]}
    config(methods=["mine.py:Plain", "mine.py:Annotated", cased], keep="models")
    out, err = finish(start("run", "c.yaml", "--out", "o", "--set", "methods.cased.K=3"))
    assert all(row.supervised for row in open_experiment(Path("o"))[1].rows[:-1]) and "upervised" in out
    assert (
        "UserWarning" not in err and "models of Plain were not kept: its hash function is Python code" in err
    )
    assert "0 to do" in cli("run", "c.yaml", "--out", "o", "--set", "methods.cased.K=3").stderr


HELPED = """
    import {helper}
    from hashbench.baselines import CVH

    class Mine(CVH):
        def fit(self, train, bits, seed):
            return CVH(ridge={helper}.RIDGE).fit(train, bits, seed)
"""


@slow
def test_editing_a_method_or_its_helper_reruns_only_its_runs():
    write("mine.py", HELPED.format(helper="settings")), write("settings.py", "RIDGE = 0.1")
    finish(start("run", config(methods=["cvh", "mine.py:Mine"]), "--out", "o"))
    assert np.array_equal(means("o", method="Mine"), means("o", method="CVH"))
    write("settings.py", "RIDGE = 9.9")
    _, err = finish(start("run", "c.yaml", "--out", "o"))
    assert "1 stored, 1 to do" in err and "because the code changed" in err and len(stored("o", "fits")) == 3
    assert not np.array_equal(means("o", method="Mine"), means("o", method="CVH"))


@slow
@in_ci
def test_an_entry_point_is_a_method_by_name(monkeypatch):
    write("site/pack/__init__.py", "RIDGE = 1"), write("site/pack/hashes.py", HELPED.format(helper="pack"))
    write("site/pack-1.dist-info/METADATA", "Name: pack\nVersion: 1\n")
    write("site/pack-1.dist-info/entry_points.txt", "[hashbench.methods]\nmy-hash = pack.hashes:Mine\n")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("site"))
    assert "my-hash" in finish(start("list"))[0]
    finish(start("run", config(methods="My-Hash"), "--out", "o"))
    assert rows("o/runs.csv", method="Mine")
